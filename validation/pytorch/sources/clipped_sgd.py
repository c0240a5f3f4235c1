#!/usr/bin/env python3
"""Gradient clipping, SGD with momentum and a moving average of weights."""

import torch

torch.manual_seed(0)
weights = [torch.randn(size).cuda().requires_grad_() for size in [(768, 384), (384,), (384, 384), (96, 96)] * 3]
averages = [weight.detach().clone() for weight in weights]
optimiser = torch.optim.SGD(weights, lr=0.01, momentum=0.9, weight_decay=0.01)
for _ in range(2):
    for weight in weights:
        weight.grad = weight.detach().sin()
    torch.nn.utils.clip_grad_norm_(weights, 1.0)
    optimiser.step()
    for average, weight in zip(averages, weights, strict=True):
        average.lerp_(weight.detach(), 0.01)
print(averages[0][0, 0].item())
