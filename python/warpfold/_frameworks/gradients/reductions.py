"""The gradients of the plain reductions. docs/gradients.md states each at NaN and inf."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._arrays.library import Array
from ..._call.descriptors import OPERATIONS
from .logits import Gradients, of_logsumexp
from .namespace import run
from .products import gradient_of_product
from .slices import Slices


def _unit(slices: Slices, x: Array) -> Array:
    """For each slice, the power of two that brings its largest value near 1."""
    xp = slices.xp
    return xp.power_of_two(slices.each("absmax", xp.largest_part(x)))


def _deviations(slices: Slices) -> tuple[Array, Array]:
    """From the mean, in a unit for each slice, and that unit."""
    xp = slices.xp
    x = slices.values()
    # Well below the largest number, so that the unit can be multiplied by a little.
    unit = xp.clip(_unit(slices, x), max=2.0 ** (1000 if slices.real == xp.float64 else 100))
    mean = xp.divided(slices.each("mean", xp.detach(x)), unit)
    near = xp.divided(x, unit) - mean
    # A second mean undoes the rounding of the first.
    return slices.masked(near - slices.each("mean", near)), unit


def _freedom(slices: Slices, count: Array) -> Array:
    """NaN where the variance is. An empty slice gets 1, which keeps second derivatives finite."""
    xp = slices.xp
    freedom = count - slices.options.get("correction", 0)
    return slices.widened(xp.where(count == 0, 1, xp.where(freedom > 0, freedom, math.nan)))


def _mean(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    return xp.divided(gradient, slices.widened(xp.nonzero(slices.count())))


def _sum_squares(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    return xp.times(xp.times(slices.values(), gradient.real), 2)


def _variance(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    deviations, unit = _deviations(slices)
    return xp.times(
        xp.times(deviations, 2 * unit / _freedom(slices, slices.count())), gradient.real
    )


def _standard_deviation(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    (deviations, _), count = _deviations(slices), slices.count()
    spread = slices.each("std", deviations, correction=slices.options.get("correction"))
    is_flat = (spread == 0) | (count == 0)
    divisor = xp.where(is_flat, 1, spread) * _freedom(slices, count)
    return xp.times(xp.divided(deviations, divisor), xp.where(is_flat, 0, gradient.real))


def _extreme(op: str, of_magnitudes: bool) -> Callable[[Slices, Array, Array], Array]:
    def gradient_of(slices: Slices, y: Array, gradient: Array) -> Array:
        xp = slices.xp
        x, initial = slices.values(), slices.options.get("initial")
        values = abs(xp.detach(x)) if of_magnitudes else xp.detach(x)
        # A rounded result would tie with its neighbours, so then the extreme is found again.
        if y.dtype == slices.x.dtype and initial is None:
            extreme = slices.spread(slices.widened(y))
        else:
            extreme = slices.each(op, values, initial=initial)
        shares = slices.shared_by_ties(values, extreme, gradient)
        return shares * xp.sgn(x) if of_magnitudes else shares

    return gradient_of


def _norm(slices: Slices, y: Array, gradient: Array) -> Array:
    xp = slices.xp
    order = slices.options.get("ord", 2)
    if order == 1:
        return xp.times(xp.direction(slices.values(), slices.exact), gradient.real)
    if order != 2 and not xp.is_complex(slices.x):
        return _extreme("absmax", True)(slices, y, gradient)
    x = slices.values()
    x = xp.divided(x, _unit(slices, x))
    if order == 2:
        return xp.times(x, gradient.real / xp.nonzero(slices.each("norm", x)))
    sizes = xp.magnitude(xp.detach(x), slices.exact)
    shares = slices.shared_by_ties(sizes, slices.each("max", sizes), gradient.real)
    return xp.times(xp.direction(x, slices.exact), shares)


class _Formula(NamedTuple):
    function: Callable[[Slices, Any, Array], Array]  # of the slices, the result and its gradient
    reads_x: bool = True
    reads_y: bool = False


FORMULAS = {
    "sum": _Formula(lambda slices, y, gradient: gradient, reads_x=False),
    "mean": _Formula(_mean, reads_x=False),
    "prod": _Formula(gradient_of_product),
    "sum_squares": _Formula(_sum_squares),
    "var": _Formula(_variance),
    "std": _Formula(_standard_deviation),
    "norm": _Formula(_norm, reads_y=True),
    "min": _Formula(_extreme("min", False), reads_y=True),
    "max": _Formula(_extreme("max", False), reads_y=True),
    "absmin": _Formula(_extreme("absmin", True), reads_y=True),
    "absmax": _Formula(_extreme("absmax", True), reads_y=True),
}


def _has_kernel(op: str, slices: Slices, gradient: Array) -> bool:
    """A sum's and a mean's gradient is a broadcast, which costs nothing. The kernels are for real
    numbers."""
    backward = OPERATIONS[op].backward
    if backward is None or op in ("sum", "mean") or not slices.by_kernels:
        return False
    if (
        slices.xp.is_complex(slices.x)
        or slices.xp.is_complex(gradient)
        or [*slices.learned] != ["x"]
    ):
        return False
    # A kernel knows nothing of a wider result, which has more digits and rounds `initial` less.
    if gradient.dtype != slices.x.dtype and (
        "initial" in slices.options or slices.real == slices.xp.float64 != slices.x.dtype
    ):
        return False
    if op == "logsumexp" and slices.exact:  # the formula has the bits that shards get
        return False
    return all(name in OPERATIONS[backward].options or name == "empty" for name in slices.options)


def _by_kernel(op: str, slices: Slices, gradient: Array) -> Array:
    options = {name: value for name, value in slices.options.items() if name != "empty"}
    options["result_gradient"] = gradient
    return run(str(OPERATIONS[op].backward), slices.x, slices.axes, options, slices.x.dtype)


def of_reduction(op: str, slices: Slices, y: Array, gradient: Array) -> Gradients:
    if _has_kernel(op, slices, gradient):
        return {"x": _by_kernel(op, slices, gradient)}
    if op == "logsumexp":
        return of_logsumexp(slices, slices.widened(gradient))
    gradient = slices.spread(slices.widened(gradient))
    if op not in FORMULAS:
        raise NotImplementedError(f"{op} has no gradient")
    if FORMULAS[op].reads_x and 0 in slices.x.shape:
        return {"x": slices.xp.zeros_like(slices.x)}
    return {"x": slices.masked(FORMULAS[op].function(slices, y, gradient))}
