#!/usr/bin/env python3
"""A step of training an autoencoder with tf32 and Adam."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
torch.set_float32_matmul_precision("high")
model = nn.Sequential(nn.Linear(1024, 640), nn.GELU(), nn.Linear(640, 64), nn.Tanh(), nn.Linear(64, 1024)).cuda()
optimiser = torch.optim.Adam(model.parameters())
x = torch.randn(384, 1024).cuda()
loss = F.mse_loss(model(x), x)
loss.backward()
optimiser.step()
print(loss.item())
