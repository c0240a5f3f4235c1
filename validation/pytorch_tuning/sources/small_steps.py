#!/usr/bin/env python3
"""Many operators on small tensors, where starting a kernel is most of its time."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
x, y = torch.randn(32, 256).cuda(), torch.randn(32, 256).cuda()
for _ in range(12):
    x = F.gelu(F.layer_norm(x + y, (256,)))
    y = torch.softmax(x * 0.5, -1) - y.mean(0)
print(x[1, 2].item())
