#!/usr/bin/env python3
"""RMS norm, rotary embeddings and a gated activation, written out in bf16."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
x = torch.randn(4, 256, 1024).bfloat16().cuda()
angles = torch.outer(torch.arange(256.0), 1e4 ** -torch.linspace(0, 1, 64)).cuda()
wide = x.float()
normed = (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).bfloat16()
heads = normed.view(4, 256, 16, 64).transpose(1, 2)
turned = torch.cat([-heads[..., 32:], heads[..., :32]], -1)
rotated = heads * angles.cos().bfloat16() + turned * angles.sin().bfloat16()
print((F.silu(rotated) * heads)[0, 1, 2, 3].item())
