"""Exact mode's results by rational arithmetic, and data that aims at what is hard to round."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def rounded(value, dtype, root=False):
    """The nearest `dtype` to a Fraction or to its square root, ties to even, as a float."""
    if value == 0:
        return 0.0
    info = ml_dtypes.finfo(dtype)
    size = abs(value)
    top = size.numerator.bit_length() - size.denominator.bit_length()
    top -= size < Fraction(2) ** top
    unit = max(top // 2 if root else top, info.minexp) - info.nmant
    if root:
        square = size / Fraction(4) ** unit
        whole = math.isqrt(math.floor(square))
        middle = Fraction(2 * whole + 1, 2) ** 2
        whole += square > middle or (square == middle and whole % 2 == 1)
    else:
        whole = round(size / Fraction(2) ** unit)
    result = math.inf if whole.bit_length() + unit > info.maxexp else math.ldexp(whole, unit)
    return -result if value < 0 else result


def _total(values, dtype, count=1):
    odd = [v for v in values if not math.isfinite(v)]
    if count == 0:
        return math.nan
    return sum(odd) if odd else rounded(sum(map(Fraction, values), Fraction(0)) / count, dtype)


def expected(op, values, dtype, initial=0, correction=0):
    """`values` are Python numbers, and `dtype` is the result's type or that of its parts."""
    parts = [[v.real for v in values]]
    if any(isinstance(v, complex) for v in values):
        parts.append([v.imag for v in values])
    count = len(values)
    if op in ("sum", "mean"):
        extra = [[initial.real], [initial.imag]][: len(parts)]
        totals = [
            _total(p + e, dtype, count if op == "mean" else 1)
            for p, e in zip(parts, extra, strict=True)
        ]
        return complex(*totals) if len(totals) == 2 else totals[0]
    sizes = [abs(v) for part in parts for v in part]
    if not all(map(math.isfinite, sizes)):
        return math.nan if op in ("var", "std") else sum(s for s in sizes if not math.isfinite(s))
    if op == "norm1":
        return _total(sizes, dtype)
    if op == "norminf":
        return _total([max(sizes, default=0)], dtype)
    squares = sum((Fraction(v) ** 2 for v in sizes), Fraction(0))
    if op in ("sum_squares", "norm"):
        return rounded(squares, dtype, root=op == "norm")
    if count == 0 or count <= correction:
        return math.nan
    scatter = squares - sum(sum(map(Fraction, part)) ** 2 for part in parts) / count
    return rounded(scatter / Fraction(count - correction), dtype, root=op == "std")


def _anywhere(rng, info, count):
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp - 1, count)
    return np.ldexp(rng.uniform(-2, 2, count), exponents)


def _tie(rng, info, count):
    """A number, half of its last place, sometimes a crumb either way, and pairs that cancel."""
    exponent = int(rng.integers(info.minexp + 2, info.maxexp - 2))
    head = math.ldexp(
        int(rng.integers(2**info.nmant, 2 ** (info.nmant + 1))), exponent - info.nmant
    )
    crumb = math.ldexp(int(rng.integers(-1, 2)), exponent - info.nmant - int(rng.integers(2, 90)))
    pairs = _anywhere(rng, info, count // 2) * rng.integers(0, 2)
    values = [head, math.ldexp(1, exponent - info.nmant - 1), crumb]
    rest = pairs[: max(count - 3, 0) // 2]
    return np.concatenate([values, rest, -rest, np.zeros(count)])[:count] * rng.choice([-1, 1])


def _cancelling(rng, info, count):
    half = _anywhere(rng, info, count)
    return np.concatenate([half[: (count - 1) // 2], -half[: (count - 1) // 2], half[::-1]])[:count]


def _overflowing(rng, info, count):
    signs = np.resize([1.0, -1.0], count)
    return signs * float(info.max) * rng.choice([1, 1, 1, 0.5, 2.0 ** -(info.nmant + 2)], count)


def _special(rng, info, count):
    odd = rng.choice([np.inf, -np.inf, np.nan, -np.nan, -0.0], count)
    return np.where(rng.random(count) < 1.5 / count, odd, rng.standard_normal(count))


def _band(rng, info, count):
    """Ordinary numbers at an extraordinary scale."""
    exponent = int(rng.integers(info.minexp - info.nmant, info.maxexp - 3))
    return np.ldexp(rng.uniform(-4, 4, count), exponent)


KINDS = {
    "normal": lambda rng, info, count: rng.standard_normal(count),
    "centred": lambda rng, info, count: (x := rng.standard_normal(count)) - x.mean(),
    "offset": lambda rng, info, count: 2.0 ** (info.nmant // 2 + 3) + rng.standard_normal(count),
    "constant": lambda rng, info, count: np.full(count, _anywhere(rng, info, 1)[0]),
    "integers": lambda rng, info, count: rng.integers(-3, 2 ** (info.nmant + 1), count) * 1.0,
    "subnormal": lambda rng, info, count: (
        rng.integers(-9, 10, count) * float(info.smallest_subnormal)
    ),
    "zeros": lambda rng, info, count: np.full(count, -0.0),
    "anywhere": _anywhere,
    "band": _band,
    "tie": _tie,
    "cancelling": _cancelling,
    "overflowing": _overflowing,
    "special": _special,
}


def hard_rows(rng, dtype, count, repeats=1):
    """`repeats` shuffled rows of each kind, `count` long."""
    info = ml_dtypes.finfo(dtype)
    rows = [rng.permutation(make(rng, info, count)) for make in list(KINDS.values()) * repeats]
    with np.errstate(all="ignore"):
        return np.array(rows).astype(dtype)
