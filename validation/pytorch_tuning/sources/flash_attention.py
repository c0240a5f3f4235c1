#!/usr/bin/env python3
"""FlashAttention in fp16, forward and backward."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
q, k, v = (torch.randn(2, 8, 512, 64).half().cuda().requires_grad_() for _ in range(3))
with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
    out = F.scaled_dot_product_attention(q, k, v, is_causal=True)
out.backward(out.detach())
print(out[0, 0, 9, 9].item())
