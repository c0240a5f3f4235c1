#!/usr/bin/env python3
"""Top-k and nucleus sampling from logits."""

import torch

torch.manual_seed(0)
logits = torch.randn(8, 32000).cuda()
best = logits.topk(50).values
probabilities = (logits.masked_fill(logits < best[:, -1:], -torch.inf) / 0.8).softmax(-1)
ordered, order = probabilities.sort(descending=True)
kept = ordered * (ordered.cumsum(-1) < 0.9)
print(order.gather(1, torch.multinomial(kept, 1)).tolist())
