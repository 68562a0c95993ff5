"""The gradients of sum, mean, var and std with weights, by the input and by the weights. A
position whose weight is 0 still gives that weight a gradient, unless its value is not finite."""

import math
from collections.abc import Callable

from ..._arrays.library import Array
from ..._call.descriptors import OPERATIONS
from .logits import Gradients, summed_to
from .namespace import Namespace, run
from .scans import scan_of
from .slices import Slices

# Of x, and of the weights, whose terms are only worked out if they are wanted.
_Terms = tuple[Array, Callable[[], Array]]


def _dot(xp: Namespace, a: Array, b: Array) -> Array:
    """Of complex numbers as vectors in the plane."""
    if xp.is_complex(a) and xp.is_complex(b):
        return a.real * b.real + a.imag * b.imag
    return a.real * b.real


def _of_scan(op: str, slices: Slices, x: Array, weights: Array, gradient: Array) -> _Terms:
    xp = slices.xp
    if op not in ("sum", "mean"):
        raise NotImplementedError(f"a scan of {op} has no gradient")
    of_means: Array = 0
    if op == "mean":
        totals = scan_of(slices, "sum", weights)
        gradient = xp.where(totals == 0, 0, xp.divided(gradient, xp.nonzero(totals)))
        means = xp.divided(scan_of(slices, "sum", xp.times(x, weights)), xp.nonzero(totals))
        of_means = scan_of(slices, "sum", _dot(xp, gradient, means), back=True)
    later = scan_of(slices, "sum", gradient, back=True)
    return xp.times(later, weights), lambda: _dot(xp, later, x) - of_means


def _of_slices(op: str, slices: Slices, x: Array, weights: Array, gradient: Array) -> _Terms:
    xp = slices.xp
    if op == "sum":
        return xp.times(gradient, weights), lambda: _dot(xp, gradient, x)
    total, is_empty = slices.each("sum", weights), ~slices.each("any", xp.detach(weights))
    gradient, total = xp.where(is_empty, 0, gradient), xp.where(is_empty, 1, total)
    gaps = x - xp.divided(
        slices.each("sum", xp.times(xp.detach(x), xp.detach(weights))), xp.detach(total)
    )
    # A second mean undoes the rounding of the first.
    gaps = gaps - xp.divided(slices.each("sum", xp.times(gaps, weights)), total)
    if op == "mean":
        return xp.times(gradient, weights / total), lambda: _dot(xp, gradient, gaps) / total
    correction = slices.options.get("correction", 0)
    freedom = xp.where(is_empty, 1, xp.where(total > correction, total - correction, math.nan))
    squares = _dot(xp, gaps, gaps)
    variance = slices.each("sum", weights * squares) / freedom
    gradient = gradient.real / freedom
    if op == "std":
        # Our own root, since the bits of a framework's depend on the device.
        spread = slices.each("std", gaps, weights=weights, correction=correction)
        is_flat = (variance == 0) | is_empty
        gradient = xp.where(is_flat, 0, gradient / (2 * xp.where(is_flat, 1, spread)))
    return xp.times(gaps, 2 * weights * gradient), lambda: (squares - variance) * gradient


def _by_kernels(op: str, slices: Slices, gradient: Array) -> Gradients:
    backward, x, weights = str(OPERATIONS[op].backward), slices.x, slices.options["weights"]
    options = {n: v for n, v in slices.options.items() if n in OPERATIONS[backward].options}
    options["result_gradient"], found = gradient, {}
    if "x" in slices.learned:
        found["x"] = run(backward, x, slices.axes, options, x.dtype)
    if "weights" in slices.learned:
        # What is to be added up is not rounded first.
        is_whole = math.prod(weights.shape) == math.prod(x.shape)
        dtype = weights.dtype if is_whole or weights.dtype == slices.xp.float64 else slices.real
        terms = run(backward, x, slices.axes, options | {"by_weights": True}, dtype)
        found["weights"] = (
            terms.reshape(weights.shape) if is_whole else summed_to(weights.shape, terms, False)
        )
    return found


def of_weighted(op: str, slices: Slices, gradient: Array) -> Gradients:
    """But for a sum's, in f64, where no product of narrower values overflows."""
    xp = slices.xp
    given = slices.options["weights"]
    is_real = xp.is_floating(slices.x) and xp.is_floating(gradient)
    if slices.by_kernels and is_real and not slices.exact and not slices.options.get("scan"):
        return _by_kernels(op, slices, gradient)
    if slices.options.get("skip_nan"):
        slices = slices.only(given == given)
    if op != "sum" or given.dtype == xp.float64:
        slices.real = xp.float64
    x, weights, gradient = (
        slices.values(),
        slices.masked(slices.widened(given)),
        slices.widened(gradient),
    )
    is_unusable = (weights == 0) & ~xp.isfinite(x)
    x = xp.where(is_unusable, 0, x)
    if slices.options.get("scan"):
        of_x, of_weights = _of_scan(op, slices, x, weights, gradient)
    else:
        of_x, of_weights = _of_slices(op, slices, x, weights, slices.spread(gradient))
    gradients = {"x": slices.masked(of_x)}
    if "weights" in slices.learned:
        terms = xp.expand(slices.masked(xp.where(is_unusable, 0, of_weights())), slices.x.shape)
        gradients["weights"] = summed_to(given.shape, terms, slices.exact)
    return gradients
