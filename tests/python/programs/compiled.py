"""torch.compile, a CUDA graph, and a Triton kernel that is autotuned and benchmarked."""

import json

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": 32}, num_warps=1), triton.Config({"BLOCK": 1024})], key=["n"])
@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < n)
    tl.store(y + offsets, 2 * values, mask=offsets < n)


def gated(x):
    return (torch.nn.functional.silu(x) * x).sum(-1)


torch.manual_seed(0)
host = torch.randn(512, 512)
x = host.cuda()
torch.testing.assert_close(torch.compile(gated)(x).cpu(), gated(host))

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x * 3
x += 1
with torch.cuda.nvtx.range("replay"):
    graph.replay()
assert torch.equal(y.cpu(), (host + 1) * 3)

milliseconds = triton.testing.do_bench(lambda: double[lambda meta: (x.numel() // meta["BLOCK"],)](x, y, x.numel()))
assert torch.equal(y.cpu(), (host + 1) * 2)
print(json.dumps({"block": double.best_config.kwargs["BLOCK"], "bench_ns": milliseconds * 1e6}))
