#!/usr/bin/env python3
"""Steps of k-means, with distances by broadcasting."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
points = torch.randn(4096, 16).cuda()
centres = points[:24].clone()
for _ in range(2):
    nearest = (points[:, None] - centres).square().sum(-1).argmin(1)
    members = F.one_hot(nearest, 24).float()
    centres = (members[:, :, None] * points[:, None]).sum(0) / members.sum(0)[:, None]
print(centres[0, 0].item())
