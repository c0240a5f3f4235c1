#!/usr/bin/env python3
"""Prints the matrix products of transformers, for compare.cu.

Usage: shapes.py tuning|held_out
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple


class Suite(NamedTuple):
    layers: list[tuple[int, int]]  # features out and in
    tokens: list[int]
    attention: list[tuple[int, int, int]]  # heads in all, length, width of a head


SUITES = {
    # GPT-2 and Llama 2 7B.
    "tuning": Suite(
        [(2304, 768), (768, 768), (3072, 768), (768, 3072), (50257, 768), (4096, 4096), (11008, 4096), (4096, 11008)],
        [1, 8, 32, 128, 512, 2048, 8192],
        [(12, 128, 64), (96, 512, 64), (32, 1024, 128)],
    ),
    # BERT-large, Qwen2 0.5B and Llama 3 8B.
    "held_out": Suite(
        [(3072, 1024), (1024, 1024), (1024, 4096), (4864, 896), (896, 4864), (6144, 4096), (4096, 14336)],
        [1, 4, 16, 64, 256, 1024, 4096],
        [(16, 256, 64), (128, 384, 64), (32, 2048, 128)],
    ),
}


def products(suite: Suite) -> Iterator[tuple[str, int, int, int, int]]:
    for out, into in suite.layers:
        for tokens in suite.tokens:
            yield "tn", out, tokens, into, 1  # forward
            yield "nn", into, tokens, out, 1  # the inputs' gradient
            if tokens >= 128:
                yield "nt", into, out, tokens, 1  # the weights'
    for heads, length, width in suite.attention:
        yield "tn", length, length, width, heads
        yield "nn", width, length, length, heads


def main() -> None:
    # Larger ones would only repeat the rate of these.
    for precision, most_work in [("f16", 4e11), ("bf16", 4e11), ("tf32", 2e11), ("f32", 7e10), ("f64", 7e10)]:
        for layout, m, n, k, batches in products(SUITES[sys.argv[1]]):
            if m * n * k * batches <= most_work:
                print(precision, layout, m, n, k, batches)


if __name__ == "__main__":
    main()
