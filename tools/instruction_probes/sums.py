"""Operands that show how a tensor core sums its products: what it aligns them to, what it drops, and how it rounds."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from .inputs import E4M3, F16, Format


@dataclass(frozen=True)
class Spread:
    """A distribution of numbers. Exponents below a format's range give subnormal numbers."""

    lowest: int
    highest: int
    zeros: float = 0.0
    ones: float = 0.0  # of either sign, so that large terms cancel and uncover the small ones
    one: float = 1.0
    specials: float = 0.0
    negatives: float = 0.5
    digits: int = 23  # few of them make ties
    leading_ones: int = 0  # many of them make carries

    def draw(self, rng: random.Random, form: Format) -> int:
        sign = form.sign if rng.random() < self.negatives else 0
        if rng.random() < self.specials:
            return sign | rng.choice([form.infinity, form.infinity, form.infinity + 1, form.sign - 1])
        if rng.random() < self.zeros:
            return sign
        if rng.random() < self.ones:
            return sign | form.encode(self.one)
        bits = form.fraction_bits
        dropped = max(bits - self.digits, 0)
        significand = rng.getrandbits(bits) >> dropped << dropped | (2 << bits) - (
            1 << max(bits - self.leading_ones, 0)
        )
        exponent = min(rng.randint(self.lowest, self.highest), highest(form)) + form.bias
        if exponent < 1:
            return sign | max(significand >> 1 - exponent, 1)
        return sign | min((exponent - 1 << bits) + significand, form.sign - 2)


def highest(form: Format) -> int:
    """E4M3 has no infinity, and keeps numbers in its place."""
    return form.bias + (form == E4M3)


def lowest(form: Format) -> int:
    return 1 - form.bias - form.fraction_bits


def around(exponent: int, reach: int = 2, zeros: float = 0.0) -> Spread:
    return Spread(exponent - reach, exponent + reach, zeros)


def whole(form: Format, zeros: float) -> Spread:
    return Spread(lowest(form), highest(form), zeros)


#: From the formats of the factors and of the sum, the distributions of A, B and C.
Style = Callable[[Format, Format], tuple[Spread, Spread, Spread]]


def ordinary(_factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    return around(-1), around(-1), around(2, 8, zeros=0.2)


def wide(factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    factors = Spread(max(lowest(factor), -14), 5, zeros=0.3)
    return factors, factors, around(0, 14, zeros=0.2)


def anything(factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    return whole(factor, 0.7), whole(factor, 0.3), whole(total, 0.3)


def cancelling(factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    factors = Spread(max(lowest(factor), -20), -5, ones=0.3)
    return factors, factors, Spread(-28, -8, zeros=0.2, ones=0.3)


def ties(_factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    factors = Spread(-14, -3, zeros=0.5, ones=0.2, digits=0)
    return factors, factors, Spread(-1, 11, zeros=0.1)


def carries(_factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    factors = Spread(0, 0, negatives=0, leading_ones=7)
    return factors, replace(factors, negatives=0.02), Spread(-1, 1, negatives=0.2)


def subnormal_factors(factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    small = Spread(lowest(factor), 2 - factor.bias, zeros=0.4)
    return small, Spread(highest(factor) - 12, highest(factor), zeros=0.2), Spread(-24, 0, zeros=0.5)


def underflow(factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    top = max((2 - total.bias) // 2, lowest(factor) + 8) if factor != E4M3 else -6
    factors = Spread(top - 12, top, zeros=0.4)
    return factors, factors, Spread(lowest(total), 2 - total.bias, zeros=0.4)


def deep_underflow(factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    factors = around(max(lowest(total) // 2 - 2, lowest(factor) + 1), 3, zeros=0.2)
    return factors, factors, Spread(lowest(total), lowest(total) + 3, zeros=0.6)


def least_alignment(_factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    """One product on the edge of rounding to the least subnormal sum, and another that tips it unless it is dropped."""
    edge, tipping = (-25, -46) if total == F16 else (-149, -158)
    a = replace(around(tipping // 2, 1, zeros=0.6), ones=0.5, one=2.0 ** (edge // 2), digits=0)
    return a, replace(a, one=2.0 ** (edge - edge // 2)), around(0, zeros=1)


def overflow(factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    factors = around(min(total.bias // 2 - 1, highest(factor) - 1), 2, zeros=0.4)
    return factors, factors, Spread(total.bias - 1, total.bias, zeros=0.2, leading_ones=4)


def specials(_factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    factors = Spread(-2, 2, zeros=0.15, specials=0.02)
    return factors, factors, replace(factors, specials=0.15)


def signed_zeros(_factor: Format, _total: Format) -> tuple[Spread, Spread, Spread]:
    nothing = Spread(0, 0, zeros=0.97, negatives=0.97, digits=0)
    return nothing, Spread(0, 0, zeros=0.3, negatives=0.01, digits=0), replace(nothing, zeros=0.7, negatives=0.7)


def zeros_by_large(factor: Format, total: Format) -> tuple[Spread, Spread, Spread]:
    """Shows whether a product of zero has an exponent."""
    small = Spread(lowest(factor), 0, zeros=0.93)
    return small, whole(factor, 0.1), Spread(lowest(total), -8, zeros=0.3)


STYLES: tuple[Style, ...] = (
    ordinary,
    wide,
    anything,
    cancelling,
    ties,
    carries,
    subnormal_factors,
    underflow,
    deep_underflow,
    least_alignment,
    overflow,
    specials,
    signed_zeros,
    zeros_by_large,
)
