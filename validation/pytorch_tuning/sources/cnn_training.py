#!/usr/bin/env python3
"""A step of training a small CNN."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
model = nn.Sequential(
    nn.Conv2d(1, 16, 3), nn.ReLU(), nn.Conv2d(16, 32, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(4608, 10)
).cuda()
loss = F.cross_entropy(model(torch.randn(8, 1, 28, 28).cuda()), torch.randint(10, (8,)).cuda())
loss.backward()
print(loss.item())
