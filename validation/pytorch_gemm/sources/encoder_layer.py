#!/usr/bin/env python3
"""A transformer encoder layer in fp16, forward and backward."""

import torch
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
layer = nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True).half().cuda()
loss = layer(torch.randn(4, 128, 512).half().cuda()).float().square().mean()
loss.backward()
print(loss.item())
