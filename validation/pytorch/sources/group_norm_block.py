#!/usr/bin/env python3
"""Group norm, SiLU and upsampling, forward and backward in fp16."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
x = torch.randn(4, 64, 48, 48).half().cuda().requires_grad_()
norm = nn.GroupNorm(8, 64).half().cuda()
out = F.interpolate(F.silu(norm(x)) + x, scale_factor=2)
loss = F.mse_loss(out, torch.ones_like(out))
loss.backward()
print(loss.item())
