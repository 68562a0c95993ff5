"""The gradients of sum, mean, var and std with weights, by the input and by the weights. A
position whose weight is 0 still gives that weight a gradient, unless its value is not finite."""

import math

import torch

from .._arrays.library import Array
from .torch_arithmetic import divided, nonzero, times
from .torch_logit_gradients import Gradients, learns, summed_to
from .torch_scan_gradients import scan_of
from .torch_slices import Slices


def _dot(a: Array, b: Array) -> Array:
    """Of complex numbers as vectors in the plane."""
    if a.is_complex() and b.is_complex():
        return a.real * b.real + a.imag * b.imag
    return a.real * b.real


def _of_scan(op: str, slices: Slices, x: Array, weights: Array, gradient: Array) -> Gradients:
    if op not in ("sum", "mean"):
        raise NotImplementedError(f"a scan of {op} has no gradient")
    of_means: Array = 0
    if op == "mean":
        totals = scan_of(slices, "sum", weights)
        gradient = torch.where(totals == 0, 0, divided(gradient, nonzero(totals)))
        means = divided(scan_of(slices, "sum", times(x, weights)), nonzero(totals))
        of_means = scan_of(slices, "sum", _dot(gradient, means), back=True)
    later = scan_of(slices, "sum", gradient, back=True)
    return {"x": times(later, weights), "weights": _dot(later, x) - of_means}


def _of_slices(op: str, slices: Slices, x: Array, weights: Array, gradient: Array) -> Gradients:
    if op == "sum":
        return {"x": times(gradient, weights), "weights": _dot(gradient, x)}
    total, is_empty = slices.each("sum", weights), ~slices.each("any", weights.detach())
    gradient, total = torch.where(is_empty, 0, gradient), torch.where(is_empty, 1, total)
    gaps = x - divided(slices.each("sum", times(x.detach(), weights.detach())), total.detach())
    # A second mean undoes the rounding of the first.
    gaps = gaps - divided(slices.each("sum", times(gaps, weights)), total)
    if op == "mean":
        return {"x": times(gradient, weights / total), "weights": _dot(gradient, gaps) / total}
    correction = slices.options.get("correction", 0)
    freedom = torch.where(
        is_empty, 1, torch.where(total > correction, total - correction, math.nan)
    )
    squares = _dot(gaps, gaps)
    variance = slices.each("sum", weights * squares) / freedom
    gradient = gradient.real / freedom
    if op == "std":
        # Our own root, since the bits of PyTorch's depend on the device.
        spread = slices.each("std", gaps, weights=weights, correction=correction)
        is_flat = (variance == 0) | is_empty
        gradient = torch.where(is_flat, 0, gradient / (2 * torch.where(is_flat, 1, spread)))
    return {
        "x": times(gaps, 2 * weights * gradient),
        "weights": (squares - variance) * gradient,
    }


def of_weighted(op: str, slices: Slices, gradient: Array) -> Gradients:
    """But for a sum's, in f64, where no product of narrower values overflows."""
    given = slices.options["weights"]
    if slices.options.get("skip_nan"):
        slices = slices.only(given == given)
    if op != "sum" or given.dtype == torch.float64:
        slices.real = torch.float64
    x, weights, gradient = (
        slices.values(),
        slices.masked(given.to(slices.real)),
        slices.widened(gradient),
    )
    x = torch.where((weights == 0) & ~x.isfinite(), 0, x)
    if slices.options.get("scan"):
        found = _of_scan(op, slices, x, weights, gradient)
    else:
        found = _of_slices(op, slices, x, weights, slices.spread(gradient))
    gradients = {"x": slices.masked(found["x"])}
    if learns(slices, "weights"):
        terms = slices.masked(found["weights"]).expand(slices.x.shape)
        gradients["weights"] = summed_to(given, terms, slices.exact).reshape(given.shape)
    return gradients
