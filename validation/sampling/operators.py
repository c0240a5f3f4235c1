"""Runs one large PyTorch operator or a small stack of layers, for tools/benchmark_sampling.py."""

import argparse
from collections.abc import Callable

import torch
from torch.nn import functional

TYPES = {"f16": torch.half, "bf16": torch.bfloat16, "tf32": torch.float, "f32": torch.float, "f64": torch.double}

Blank = Callable[..., torch.Tensor]


def matmul(blank: Blank, rows: int, columns: int, depth: int) -> None:
    torch.mm(blank(rows, depth), blank(depth, columns))


def linear(blank: Blank, rows: int, columns: int, depth: int) -> None:
    functional.linear(blank(rows, depth), blank(columns, depth), blank(columns))


def attention(blank: Blank, heads: int, tokens: int, width: int) -> None:
    functional.scaled_dot_product_attention(*(blank(1, heads, tokens, width) for _ in range(3)))


def gelu(blank: Blank, count: int) -> None:
    functional.gelu(blank(count))


def layer_norm(blank: Blank, rows: int, width: int) -> None:
    functional.layer_norm(blank(rows, width), (width,), blank(width), blank(width))


def row_sums(blank: Blank, rows: int, width: int) -> None:
    blank(rows, width).sum(dim=1)


def layers(blank: Blank, count: int, tokens: int, width: int, passes: int) -> None:
    weights = [(blank(4 * width, width), blank(width, 4 * width)) for _ in range(count)]
    state = blank(tokens, width)
    for up, down in weights * passes:
        hidden = functional.relu(functional.linear(functional.layer_norm(state, (width,)), up))
        state = state + functional.linear(hidden, down)


OPERATORS: dict[str, Callable[..., None]] = {
    operator.__name__: operator for operator in (matmul, linear, attention, gelu, layer_norm, row_sums, layers)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operator", choices=OPERATORS)
    parser.add_argument("type", choices=TYPES)
    parser.add_argument("sizes", type=int, nargs="+")
    options = parser.parse_args()
    torch.backends.cuda.matmul.allow_tf32 = options.type == "tf32"

    def blank(*shape: int) -> torch.Tensor:
        return torch.empty(shape, dtype=TYPES[options.type], device="cuda")

    OPERATORS[options.operator](blank, *options.sizes)
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()
