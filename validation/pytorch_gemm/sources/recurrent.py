#!/usr/bin/env python3
"""An LSTM over a short sequence."""

import torch
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = False
model = nn.LSTM(128, 256, num_layers=2).cuda()
with torch.no_grad():
    print(model(torch.randn(8, 16, 128).cuda())[0][-1, 0, 0].item())
