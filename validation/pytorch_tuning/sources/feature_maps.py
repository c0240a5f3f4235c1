#!/usr/bin/env python3
"""Batch norm, pooling and a depthwise convolution, forward and backward."""

import torch
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
x = torch.randn(8, 32, 40, 40).cuda().requires_grad_()
layers = nn.Sequential(nn.Conv2d(32, 32, 3, padding=1, groups=32), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2))
loss = layers.cuda()(x).square().mean()
loss.backward()
print(loss.item())
