"""The gradient of each operation, in PyTorch's operators and our own, so that it can be traced
and differentiated again. None reads a rounded result where the input says more, but for the
softmaxes. docs/python.md states each at NaN and inf."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from .._arrays.library import Array
from .._call.descriptors import OPERATIONS
from .._call.request import Options
from . import torch_loss_gradients, torch_norm_gradients
from .torch_arithmetic import divided, largest_part, magnitude, nonzero, power_of_two, sign, times
from .torch_logit_gradients import Fused, Gradients, of_logsumexp, of_softmax
from .torch_product_gradient import gradient_of_product
from .torch_scan_gradients import of_scan
from .torch_slices import Slices, has_sink
from .torch_weighted_gradients import of_weighted


def _unit(slices: Slices, x: Array) -> Array:
    """For each slice, the power of two that brings its largest value near 1."""
    return power_of_two(slices.each("absmax", largest_part(x)))


def _deviations(slices: Slices) -> tuple[Array, Array]:
    """From the mean, in a unit for each slice, and that unit."""
    x = slices.values()
    # Well below the largest number, so that the unit can be multiplied by a little.
    unit = _unit(slices, x).clamp(max=2.0 ** (1000 if slices.real == torch.float64 else 100))
    mean = divided(slices.each("mean", x.detach()), unit)
    near = divided(x, unit) - mean if x.is_complex() else torch.addcdiv(-mean, x, unit)
    # A second mean undoes the rounding of the first.
    return slices.masked(near - slices.each("mean", near)), unit


def _freedom(slices: Slices, count: Array) -> Array:
    """NaN where the variance is. An empty slice gets 1, which keeps second derivatives finite."""
    freedom = count - slices.options.get("correction", 0)
    return torch.where(count == 0, 1, torch.where(freedom > 0, freedom, math.nan)).to(slices.real)


def _mean(slices: Slices, y: Array, gradient: Array) -> Array:
    return divided(gradient, nonzero(slices.count()).to(slices.real))


def _sum_squares(slices: Slices, y: Array, gradient: Array) -> Array:
    return times(times(slices.values(), gradient.real), 2)


def _variance(slices: Slices, y: Array, gradient: Array) -> Array:
    deviations, unit = _deviations(slices)
    return times(times(deviations, 2 * unit / _freedom(slices, slices.count())), gradient.real)


def _standard_deviation(slices: Slices, y: Array, gradient: Array) -> Array:
    (deviations, _), count = _deviations(slices), slices.count()
    spread = slices.each("std", deviations, correction=slices.options.get("correction"))
    is_flat = (spread == 0) | (count == 0)
    divisor = torch.where(is_flat, 1, spread) * _freedom(slices, count)
    return times(divided(deviations, divisor), torch.where(is_flat, 0, gradient.real))


def _shared(slices: Slices, values: Array, extreme: Array, gradient: Array) -> Array:
    ties = (values == extreme) | (values.isnan() & extreme.isnan())
    count = nonzero(slices.each("count_nonzero", ties)).to(slices.real)
    return torch.where(ties, divided(gradient, count), 0)


def _extreme(op: str, of_magnitudes: bool) -> Callable[[Slices, Array, Array], Array]:
    def gradient_of(slices: Slices, y: Array, gradient: Array) -> Array:
        x, initial = slices.values(), slices.options.get("initial")
        values = x.detach().abs() if of_magnitudes else x.detach()
        # A rounded result would tie with its neighbours, so then the extreme is found again.
        if y.dtype == slices.x.dtype and initial is None:
            extreme = slices.spread(slices.widened(y))
        else:
            extreme = slices.each(op, values, initial=initial)
        shares = _shared(slices, values, extreme, gradient)
        return shares * x.sgn() if of_magnitudes else shares

    return gradient_of


def _norm(slices: Slices, y: Array, gradient: Array) -> Array:
    order = slices.options.get("ord", 2)
    if order == 1:
        return times(sign(slices.values(), slices.exact), gradient.real)
    if order != 2 and not slices.x.is_complex():
        return _extreme("absmax", True)(slices, y, gradient)
    x = slices.values()
    x = divided(x, _unit(slices, x))
    if order == 2:
        return times(x, gradient.real / nonzero(slices.each("norm", x)))
    sizes = magnitude(x.detach(), slices.exact)
    shares = _shared(slices, sizes, slices.each("max", sizes), gradient.real)
    return times(sign(x, slices.exact), shares)


class _Formula(NamedTuple):
    function: Callable[[Slices, Any, Array], Array]  # of the slices, the result and its gradient
    reads_x: bool = True
    reads_y: bool = False


_FORMULAS = {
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


def needs(op: str, options: Options) -> tuple[bool, bool]:
    """Whether the gradient reads the input's values, and the result's."""
    skips = bool(options.get("skip_nan"))
    if op in torch_norm_gradients.DEFAULT_EPS or "weights" in options:
        return True, False
    if OPERATIONS[op].maps:
        learned = [n for n in ("scales", "sinks") if n in options and options[n].requires_grad]
        # An exact log_softmax gets its probabilities by normalising, which would lose a sink's.
        from_x = "scales" in learned or (has_sink(options) and bool(options.get("exact")))
        return skips or from_x or bool(learned or options.get("softcap")), not from_x
    formula = _FORMULAS.get(op)
    return (True, False) if formula is None else (skips or formula.reads_x, formula.reads_y)


def _of_reduction(op: str, slices: Slices, y: Array, gradient: Array) -> Gradients:
    if op == "logsumexp":
        return of_logsumexp(slices, slices.widened(gradient))
    gradient = slices.spread(slices.widened(gradient))
    if op not in _FORMULAS:
        raise NotImplementedError(f"{op} has no gradient")
    if _FORMULAS[op].reads_x and slices.x.numel() == 0:
        return {"x": torch.zeros_like(slices.x)}
    return {"x": slices.masked(_FORMULAS[op].function(slices, y, gradient))}


def gradients(
    op: str, slices: Slices, y: Array, gradient: Array, fused: Fused | None, is_eager: bool = True
) -> Gradients:
    if "weights" in slices.options:
        found = of_weighted(op, slices, gradient)
    elif slices.options.get("scan"):
        found = of_scan(op, slices, gradient)
    elif op in torch_norm_gradients.DEFAULT_EPS:
        found = torch_norm_gradients.of_norm(op, slices, gradient, is_eager)
    elif OPERATIONS[op].maps:
        found = of_softmax(op, slices, y, gradient, fused)
    elif op in torch_loss_gradients.FORMULAS:
        found = torch_loss_gradients.of_loss(op, slices, gradient)
    else:
        found = _of_reduction(op, slices, y, gradient)
    for name, values in found.items():
        argument = slices.x if name == "x" else slices.options[name]
        values = values.real if values.is_complex() and not argument.is_complex() else values
        found[name] = values.to(argument.dtype).expand(argument.shape)
    return found
