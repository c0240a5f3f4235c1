#!/usr/bin/env python3
"""Layer norm, softmax and cross entropy, forward and backward."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
x = torch.randn(1024, 1024).cuda().requires_grad_()
labels = torch.randint(1024, (1024,)).cuda()
norm = nn.LayerNorm(1024).cuda()
loss = F.cross_entropy(F.dropout(norm(x), 0.1) + x.softmax(-1), labels)
loss.backward()
print(loss.item())
