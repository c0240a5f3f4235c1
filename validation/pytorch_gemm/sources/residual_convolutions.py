#!/usr/bin/env python3
"""A residual block of convolutions, for inference."""

import torch
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
block = nn.Sequential(
    nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64)
)
x = torch.randn(4, 64, 28, 28).cuda()
with torch.no_grad():
    print((block.cuda().eval()(x) + x).relu()[0, 0, 0, 0].item())
