#!/usr/bin/env python3
"""Steps of AdamW on tensors of mixed sizes."""

import torch

torch.manual_seed(0)
parameters = [torch.randn(size).cuda().requires_grad_() for size in [(512, 512), (512,), (1024, 256), (1024,)] * 2]
for parameter in parameters:
    parameter.grad = torch.randn(parameter.shape).cuda()
optimiser = torch.optim.AdamW(parameters)
for _ in range(2):
    optimiser.step()
print(parameters[0][0, 0].item())
