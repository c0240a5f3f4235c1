"""Operators on the GPU against the CPU. Arguments: "quick" or "all", then the names of types."""

import sys

import torch
import torch.nn.functional as F

# Each takes two matrices of one shape. The quick ones come first.
OPERATORS = {
    "add": lambda a, b: a + b,
    "broadcast": lambda a, b: a * b[0],
    "gelu": lambda a, b: F.gelu(a),
    "sum": lambda a, b: a.sum(0),
    "softmax": lambda a, b: a.softmax(-1),
    "layer_norm": lambda a, b: F.layer_norm(a, a.shape[1:], b[0], b[1]),
    "matmul": lambda a, b: a @ b.T,
    "transpose": lambda a, b: a.T.contiguous(),
    "div": lambda a, b: a / (b.abs() + 1),
    "pow": lambda a, b: a.abs() ** 1.7,
    "exp": lambda a, b: a.exp(),
    "log1p": lambda a, b: a.abs().log1p(),
    "sin": lambda a, b: (a * 50).sin(),
    "tanh": lambda a, b: a.tanh(),
    "erf": lambda a, b: a.erf(),
    "lgamma": lambda a, b: (a.abs() + 3).lgamma(),
    "atan2": torch.atan2,
    "rsqrt": lambda a, b: (a.abs() + 0.5).rsqrt(),
    "floor": lambda a, b: a.floor(),
    "fmod": lambda a, b: a.fmod(0.75),
    "clamp": lambda a, b: a.clamp(-0.5, 0.25),
    "where": lambda a, b: torch.where(a > b, a, b),
    "lerp": lambda a, b: a.lerp(b, 0.25),
    "addcmul": lambda a, b: torch.addcmul(a, a, b),
    "silu": lambda a, b: F.silu(a),
    "mish": lambda a, b: F.mish(a),
    "to_integer": lambda a, b: (a * 8).long() // 3,
    "mean": lambda a, b: a.mean(),
    "var": lambda a, b: a.var(1),
    "norm": lambda a, b: a.norm(dim=1),
    "amax": lambda a, b: a.amax(1),
    "argmin": lambda a, b: a.gather(0, a.argmin(0, keepdim=True)),
    "any": lambda a, b: (a > 2).any(1),
    "logsumexp": lambda a, b: a.logsumexp(1),
    "cumsum": lambda a, b: a.cumsum(1),
    "cummax": lambda a, b: a.cummax(0).values,
    "sort": lambda a, b: a.sort().values,
    "long_sort": lambda a, b: a.flatten().repeat(3).sort().values,
    "topk": lambda a, b: a.topk(5).values,
    "median": lambda a, b: a.median(1).values,
    "unique": lambda a, b: a.round().abs().unique(),
    "nonzero": lambda a, b: (a > 1).nonzero(),
    "masked_select": lambda a, b: a[b > 0],
    "index": lambda a, b: a[(b[:, 0].abs() * 4).long()],
    "index_add": lambda a, b: a.index_add(0, torch.arange(len(a), device=a.device).flip(0), b),
    "embedding": lambda a, b: F.embedding((b.abs() * 4).long()[:3], a),
    "cat": lambda a, b: torch.cat([a, b, a[:, :5]], 1),
    "roll": lambda a, b: a.roll(7, 1),
    "triu": lambda a, b: a.triu(2),
    "pad": lambda a, b: F.pad(a[None], (3, 3), mode="reflect"),
    "log_softmax": lambda a, b: a.log_softmax(0),
    "cross_entropy": lambda a, b: F.cross_entropy(a, (b[:, 0].abs() * 4).long()),
    "rms_norm": lambda a, b: F.rms_norm(a, a.shape[1:]),
    "group_norm": lambda a, b: F.group_norm(a.view(2, 20, -1), 4),
    "batch_norm": lambda a, b: F.batch_norm(a.view(4, 10, 8, -1), None, None, training=True),
    "max_pool": lambda a, b: F.max_pool2d(a[None], 3, 2),
    "avg_pool": lambda a, b: F.adaptive_avg_pool2d(a[None], 7),
    "interpolate": lambda a, b: F.interpolate(a[None, None], scale_factor=2, mode="bilinear"),
    "conv1d": lambda a, b: F.conv1d(a[None], b.T[:6, :, None] / 4),
    "conv2d": lambda a, b: F.conv2d(a.view(2, 4, 20, -1), b.flatten()[:288].view(8, 4, 3, 3) / 4, padding=1),
    "conv_transpose": lambda a, b: F.conv_transpose2d(a.view(2, 4, 20, -1), b.flatten()[:72].view(4, 2, 3, 3) / 4),
    "linear": lambda a, b: F.linear(a, b, b[:, 0].contiguous()),
    "bmm": lambda a, b: a.view(4, 10, -1) @ b.view(4, -1, 10),
    "mv": lambda a, b: a @ b[0],
    "dot": lambda a, b: a[:, 0] @ b[:, 1],
}
QUICK = 8


def main():
    torch.manual_seed(0)
    names = list(OPERATORS)[: QUICK if sys.argv[1] == "quick" else None]
    wrong = []
    for dtype in (getattr(torch, name) for name in sys.argv[2:]):
        inputs = [torch.randn(40, 72).to(dtype) for _ in range(2)]
        for name in names:
            got = OPERATORS[name](*(each.cuda() for each in inputs)).cpu()
            expected = OPERATORS[name](*inputs)
            # A few roundings of the largest result, since the two sum in different orders.
            bound = 8 * torch.finfo(dtype).eps * expected.abs().max().item() if expected.is_floating_point() else 0
            if got.shape != expected.shape or not (got.double() - expected.double()).abs().max() <= bound:
                wrong.append(f"{name} in {dtype}")
    print(f"{len(names)} operators; wrong: {wrong}")
    sys.exit(bool(wrong))


main()
