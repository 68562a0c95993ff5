"""The derivative of a product: for each element, the product of the others.

Any part of a product may overflow where the rest does not, so significands and exponents are
multiplied apart, in f64. Zeros, infinities and NaNs are counted and not multiplied.
"""

import math

from ..._arrays.library import Array
from .namespace import Namespace
from .slices import Slices

_STEP = 1000  # 2 to this power is an f64, and so is any product of as many significands


def _times_power_of_two(xp: Namespace, values: Array, exponents: Array, steps: int) -> Array:
    exponents = xp.double(exponents)
    for _ in range(steps):
        step = xp.clip(exponents, -_STEP, _STEP)
        values, exponents = xp.times(values, xp.exp2(step)), exponents - step
    return values


def _split(xp: Namespace, values: Array, steps: int = 2) -> tuple[Array, Array]:
    """Into significands, whose magnitudes lie between 0.7 and 2, and exponents."""
    fractions, exponents = xp.frexp(xp.largest_part(values))
    exponents = xp.astype(
        xp.where(abs(fractions) < math.sqrt(0.5), exponents - 1, exponents), xp.int64
    )
    return _times_power_of_two(xp, values, -exponents, steps), exponents


def _product(slices: Slices, significands: Array) -> tuple[Array, Array]:
    """Of each slice, as a significand and an exponent."""
    xp = slices.xp
    if math.prod([slices.x.shape[axis] for axis in slices.axes]) <= _STEP:
        return _split(xp, slices.each("prod", significands))
    logarithm = slices.each("sum", xp.log2(abs(significands)))
    exponent = xp.round(xp.detach(logarithm))
    return slices.each("prod", xp.sgn(significands)) * 2 ** (logarithm - exponent), exponent


def _others(slices: Slices, mask: Array) -> Array:
    """For each position, how many others in its slice the mask holds for."""
    xp = slices.xp
    return slices.each("count_nonzero", mask) - xp.astype(mask, xp.int64)


def gradient_of_product(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    x = slices.masked(xp.double(slices.x), 1)
    is_double = slices.real == xp.float64
    is_zero, is_finite = x == 0, xp.isfinite(x)
    is_nan = ~is_finite if xp.is_complex(x) else xp.isnan(x)
    ordinary = xp.where(is_zero | is_nan, 1, xp.where(is_finite, x, xp.sgn(xp.detach(x))))
    significands, exponents = _split(xp, ordinary, 2 if is_double else 1)
    product, exponent = _product(slices, significands)
    exponent = exponent + slices.each("sum", exponents)
    weights = [xp.double(gradient).conj()]
    if (initial := slices.options.get("initial")) is not None:
        dtype = xp.complex128 if isinstance(initial, complex) else xp.float64
        weights.append(xp.scalar(initial + 0.0, dtype, x))
    for significand, own in (_split(xp, weight) for weight in weights):
        product, exponent = product * significand, exponent + own

    # With one other zero the product of the others is 0, but its own derivative is not.
    zeros, other_zeros = xp.where(is_zero, x, 0), _others(slices, is_zero)
    the_other = slices.each("sum", zeros) - zeros
    factor = xp.where(other_zeros == 1, the_other, xp.astype(other_zeros == 0, x.dtype))
    factor = xp.where(_others(slices, ~is_finite) > 0, xp.detach(factor) * math.inf, factor)
    factor = xp.where(_others(slices, is_nan) > 0, math.nan, factor)
    others = product / significands * factor
    return _times_power_of_two(xp, others, exponent - exponents, 3 if is_double else 1).conj()
