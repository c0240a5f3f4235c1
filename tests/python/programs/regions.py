"""Three products of different sizes. The argument says how the middle one is chosen for timing."""

import contextlib
import sys
import time

import torch

import warpsim

CHOICES = {
    "range": lambda: torch.cuda.nvtx.range("middle"),
    "profiler": torch.cuda.profiler.profile,
    "timed": warpsim.timed,
    "nothing": contextlib.nullcontext,
}


class Scaled(torch.nn.Module):
    def forward(self, x):
        return x * 3


model = torch.nn.Sequential(torch.nn.Identity(), Scaled())
small, middle, large = (torch.ones(1024 * blocks).cuda() for blocks in (1, 64, 128))
total = (small * 2).cpu().sum()
model(middle)
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
with CHOICES[sys.argv[1]]():
    torch.cuda.synchronize()
    began = time.perf_counter()
    start.record()
    result = model(middle)
    end.record()
    end.synchronize()
    took = time.perf_counter() - began
total += result.cpu().sum() + (large * 4).cpu().sum()
assert total == 1024 * (2 + 64 * 3 + 128 * 4)
print(start.elapsed_time(end) * 1e6, took * 1e9)
