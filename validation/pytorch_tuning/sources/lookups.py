#!/usr/bin/env python3
"""An embedding with its gradient, gathers, scatters and a sort."""

import torch
from torch import nn

torch.manual_seed(0)
table = nn.Embedding(8000, 256).cuda()
tokens = torch.randint(8000, (4096,)).cuda()
found = table(tokens)
found.sum().backward()
sums = torch.zeros(8000, 256, device="cuda").index_add_(0, tokens, found.detach())
print(sums[tokens].gather(1, tokens[:, None] % 256).flatten().sort().values[0].item())
