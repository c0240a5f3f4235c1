#!/usr/bin/env python3
"""Gated feed-forward layers in bf16, for one token and then for eight."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
layers = [
    [nn.Linear(*size, bias=False).bfloat16().cuda() for size in [(1024, 2816)] * 2 + [(2816, 1024)]] for _ in "abc"
]
with torch.no_grad():
    for tokens in (1, 8):
        x = torch.randn(tokens, 1024).bfloat16().cuda()
        for gate, up, down in layers:
            x = x + down(F.silu(gate(x)) * up(x))
        print(x[0, 0].item())
