#!/usr/bin/env python3
"""Resizing, padding, normalising and pooling images."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)
images = torch.randint(256, (6, 3, 160, 160), dtype=torch.uint8).cuda()
resized = F.interpolate(images.float() / 255, size=(224, 224), mode="bilinear")
padded = F.pad(resized.flip(3), (4, 4, 4, 4), mode="reflect")
centred = (padded - padded.mean((2, 3), keepdim=True)) / 0.22
print(F.adaptive_avg_pool2d(F.avg_pool2d(centred, 3, 2), 7)[0, 0, 0, 0].item())
