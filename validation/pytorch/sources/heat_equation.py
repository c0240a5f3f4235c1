#!/usr/bin/env python3
"""A stencil made of slices."""

import torch

torch.manual_seed(0)
grid = torch.rand(768, 768).cuda()
for _ in range(4):
    inner = grid[1:-1, 1:-1]
    inner += 0.1 * (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2] - 4 * inner)
print(grid.mean().item())
