#!/usr/bin/env python3
"""Arithmetic on whole tensors, with broadcasts, a transposed operand and casts."""

import torch

torch.manual_seed(0)
a, b = torch.randn(1024, 2048).cuda(), torch.randn(1024, 2048).cuda()
row = torch.randn(2048).cuda()
c = torch.tanh(a * b + row)
d = torch.where(c > 0, c, a).half()
e = d.t().contiguous().float().sigmoid_()
print(e[3, 5].item())
