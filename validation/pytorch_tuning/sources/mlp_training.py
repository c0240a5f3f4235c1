#!/usr/bin/env python3
"""Two steps of training an MLP."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
x, labels = torch.randn(128, 784).cuda(), torch.randint(10, (128,)).cuda()
for _ in range(2):
    optimiser.zero_grad()
    loss = F.cross_entropy(model(x), labels)
    loss.backward()
    optimiser.step()
print(loss.item())
