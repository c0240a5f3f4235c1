#!/usr/bin/env python3
"""Sums, extremes and variances along each dimension."""

import torch

torch.manual_seed(0)
x = torch.randn(1536, 1536).cuda()
results = [x.sum(), x.sum(0), x.sum(1), x.amax(1), x.argmax(0), x.var(1), x.norm(), x.half().mean(1), x.cumsum(1)]
print([result.flatten()[0].item() for result in results])
