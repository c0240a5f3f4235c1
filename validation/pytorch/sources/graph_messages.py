#!/usr/bin/env python3
"""Messages along a random graph, and its degrees."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
nodes = torch.randn(10000, 32).cuda()
sources, targets = torch.randint(10000, (2, 50000)).cuda()
degrees = torch.bincount(targets, minlength=10000).clamp(min=1)
for _ in range(2):
    sums = torch.zeros_like(nodes).scatter_add_(0, targets[:, None].expand(-1, 32), nodes.index_select(0, sources))
    nodes = F.normalize(F.leaky_relu(sums / degrees[:, None]))
print(nodes[nodes[:, 0] > 0].shape)
