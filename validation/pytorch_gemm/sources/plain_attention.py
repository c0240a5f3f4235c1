#!/usr/bin/env python3
"""Attention written out with batched products, in fp32."""

import torch
from torch import nn

torch.manual_seed(0)
x = torch.randn(2, 192, 384).cuda()
project, merge = nn.Linear(384, 1152).cuda(), nn.Linear(384, 384).cuda()
with torch.no_grad():
    q, k, v = project(x).view(2, 192, 3, 6, 64).permute(2, 0, 3, 1, 4)
    mixed = (q @ k.transpose(-1, -2) / 8).softmax(-1) @ v
    print(merge(mixed.transpose(1, 2).flatten(2))[0, 0, 0].item())
