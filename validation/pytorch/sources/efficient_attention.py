#!/usr/bin/env python3
"""The memory-efficient attention kernel, with a mask, in fp32 and bf16."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
mask = torch.randn(384, 384).cuda()
for dtype in (torch.float32, torch.bfloat16):
    q, k, v = (torch.randn(2, 6, 384, 64).to(dtype).cuda() for _ in range(3))
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.EFFICIENT_ATTENTION):
        print(F.scaled_dot_product_attention(q, k, v, attn_mask=mask.to(dtype))[0, 0, 0, 0].item())
