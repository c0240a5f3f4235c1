#!/usr/bin/env python3
"""Monte Carlo prices of an Asian option."""

import torch

torch.manual_seed(0)
steps = torch.randn(32768, 48, device="cuda") * 0.03 + 0.001
prices = 100 * steps.cumsum(1).exp()
payoffs = (prices.mean(1) - 100).clamp(min=0)
print(payoffs.mean().item(), payoffs.std().item())
