#!/usr/bin/env python3
"""Runs a spread of Triton's operations, types and matrix products against NumPy's results.

warpsim exec [--gpu h100] -q -- python3 tools/triton_census.py [--only REGEX]
"""

# Triton reads a kernel's annotations, so its parameters cannot carry Python's types.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators

import argparse
import math
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import ArrayLike

ROWS, COLUMNS = 32, 64
# Every type here holds these exactly, the 8-bit floating-point ones too.
TILE = np.random.default_rng(1).integers(-7, 8, (ROWS, COLUMNS)).astype(float)

OPERATIONS = {
    "arithmetic": np.where(TILE > 2, TILE * TILE - 3, np.minimum(np.abs(TILE), 5)),
    "sums": TILE.sum(0)[None, :] - TILE.max(1)[:, None],
    "argmax": TILE.argmax(1)[:, None] + TILE.argmin(0)[None, :],
    "cumsum": TILE.cumsum(1) + TILE.cumsum(0),
    "sort": np.sort(TILE)[:, ::-1],
    "transpose": TILE.T,
    "atomics": np.pad(np.stack([TILE.sum(0), np.maximum(TILE.max(0), 0)]), ((0, ROWS - 2), (0, 0))),
    "histogram": np.pad(np.bincount(TILE.astype(int).ravel() + 7), (0, TILE.size - 15)),
    "functions": np.vectorize(math.erf)(TILE) + np.sin(TILE) + np.log(TILE + 9) + 1 / (1 + np.exp(-TILE)) + 2**TILE,
    "division": np.trunc(TILE / 3) + np.fmod(100, TILE + 8),
}


@triton.jit
def operation_kernel(source, out, OPERATION: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row, column = tl.arange(0, ROWS)[:, None], tl.arange(0, COLUMNS)[None, :]
    place = row * COLUMNS + column
    x = tl.load(source + place)
    if OPERATION == "arithmetic":
        tl.store(out + place, tl.where(x > 2, x * x - 3, tl.minimum(tl.abs(x), 5)))
    elif OPERATION == "sums":
        tl.store(out + place, tl.sum(x, 0)[None, :] - tl.max(x, 1)[:, None])
    elif OPERATION == "argmax":
        tl.store(out + place, tl.argmax(x, 1)[:, None] + tl.argmin(x, 0)[None, :])
    elif OPERATION == "cumsum":
        tl.store(out + place, tl.cumsum(x, 1) + tl.cumsum(x, 0))
    elif OPERATION == "sort":
        tl.store(out + place, tl.flip(tl.sort(x), 1))
    elif OPERATION == "transpose":
        tl.store(out + column * ROWS + row, x)
    elif OPERATION == "atomics":
        tl.atomic_add(out + place % COLUMNS, x)
        tl.store(out + COLUMNS + column, tl.maximum(tl.max(x, 0), 0)[None, :])
    elif OPERATION == "histogram":
        tl.store(out + tl.arange(0, 16), tl.histogram(tl.ravel(x).to(tl.int32) + 7, 16))
    elif OPERATION == "functions":
        y = x.to(tl.float32)
        tl.store(out + place, tl.erf(y) + tl.sin(y) + tl.log(y + 9) + tl.sigmoid(y) + tl.exp2(y))
    else:
        tl.store(out + place, x.to(tl.int64) // 3 + 100 % (x.to(tl.int32) + 8))


@triton.jit
def product_kernel(a, b, c, depth, TYPE: tl.constexpr, LAYOUT: tl.constexpr, M: tl.constexpr, N: tl.constexpr):
    rows, columns = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :]
    total = tl.zeros((M, N), c.dtype.element_ty)
    for start in range(0, depth, 32):
        k = start + tl.arange(0, 32)
        x = tl.load(a + (rows * depth + k[None, :] if LAYOUT[0] == "n" else k[None, :] * M + rows))
        y = tl.load(b + (k[:, None] * N + columns if LAYOUT[1] == "n" else columns * depth + k[:, None]))
        total = tl.dot(x.to(TYPE), y.to(TYPE), total, out_dtype=total.dtype)
    tl.store(c + rows * N + columns, total)


def on_gpu(values: ArrayLike, dtype: str) -> torch.Tensor:
    return torch.tensor(np.array(values, order="C")).to(getattr(torch, dtype)).cuda()


def operation(name: str, dtype: str) -> None:
    out = on_gpu(np.zeros_like(TILE), dtype)
    operation_kernel[(1,)](on_gpu(TILE, dtype), out, name, ROWS, COLUMNS)
    torch.testing.assert_close(out.cpu().ravel(), on_gpu(OPERATIONS[name], dtype).cpu().ravel())


def product(types: tuple[str, str, str], shape: tuple[str, int, int]) -> None:
    """`types` are those in memory, multiplied and summed. In the layout, "t" marks an operand stored transposed."""
    (stored, multiplied, summed), (layout, m, n) = types, shape
    a, b = (np.random.default_rng(2).integers(-3, 4, size) for size in ((m, 128), (128, n)))
    inputs = (on_gpu(x.T if t == "t" else x, stored) for x, t in zip((a, b), layout, strict=True))
    c = on_gpu(np.zeros((m, n)), summed)
    product_kernel[(1,)](*inputs, c, 128, getattr(tl, multiplied), tuple(layout), m, n)
    torch.testing.assert_close(c.cpu(), on_gpu(a @ b, summed).cpu(), rtol=0, atol=0)


def cases() -> Iterator[tuple[str, Callable[[], None]]]:
    for name in OPERATIONS:
        for dtype in ["float32", "float16", "bfloat16", "float64", "int32", "int64"]:
            if name != "functions" or dtype in ("float32", "float16", "bfloat16"):
                yield f"{name}_{dtype}", partial(operation, name, dtype)
    formats = [(dtype, dtype, "float32") for dtype in ("float16", "bfloat16", "float32")]
    formats += [("float16",) * 3, ("float64",) * 3, ("int8", "int8", "int32"), ("int8", "bfloat16", "float32")]
    if torch.cuda.get_device_capability() >= (9, 0):
        formats += [("float16", fp8, "float32") for fp8 in ("float8e4nv", "float8e5")]
    for types in formats:
        for shape in [("nn", 64, 64), ("nt", 128, 32), ("tn", 64, 128), ("nn", 16, 16)]:
            yield "_".join(["dot", *types, *map(str, shape)]), partial(product, types, shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX")
    only = parser.parse_args().only

    chosen = [(name, check) for name, check in cases() if re.search(only, name)]
    right = 0
    for name, check in chosen:
        try:
            check()
            right += 1
        except AssertionError as difference:
            print(f"{name}: {difference}", flush=True)
    print(f"{right} of {len(chosen)} right")
    sys.exit(right < len(chosen))


if __name__ == "__main__":
    main()
