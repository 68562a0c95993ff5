"""The gradients of the norms. One call gives those of the input, the weight and the bias. The
formulas here are for second derivatives."""

import math

from ..._arrays.library import Array
from ..._call.descriptors import CUTS, OPERATIONS
from .logits import Gradients, summed_to
from .namespace import run
from .slices import Slices

DEFAULT_EPS = {"rms_norm": 1e-6, "layer_norm": 1e-5, "normalize": 1e-12}


def _by_kernels(op: str, slices: Slices, gradient: Array, of_total: Array) -> Gradients:
    options, backward = slices.options, str(OPERATIONS[op].backward)
    own = {name: options[name] for name in options if name in OPERATIONS[backward].options}
    own |= {"second": gradient, "third": of_total}
    if "weight" in slices.learned and not slices.cuts:
        names = [name for name in ("weight", "bias") if name in slices.learned]
        parameters = {f"{name}_gradient": options[name] for name in names}
        arrays = slices.xp.with_parameter_gradients(
            backward, slices.x, slices.axes, own, parameters
        )
        return dict(zip(["x", *names], arrays, strict=True))
    found = {}
    if "weight" in slices.learned:
        # Each term is a normalised value times its gradient: the norm, with that as its weight.
        plain = {
            n: options[n] for n in ("where", "skip_nan", "eps", "exact", *CUTS) if n in options
        }
        terms = run(op, slices.x, slices.axes, plain | {"weight": gradient}, slices.real)
        found["weight"] = summed_to(options["weight"].shape, terms, slices.exact)
    if "x" in slices.learned:
        found["x"] = run(backward, slices.x, slices.axes, own, slices.x.dtype)
    return found


def _of_normalize(slices: Slices, y: Array, gradient: Array, eps: float) -> Array:
    xp = slices.xp
    order, x = slices.options.get("ord", 2), slices.values()
    size = slices.each("norm", x, ord=order)
    direction = y if order == 2 else xp.sgn(x)
    if order == math.inf:
        ties = abs(x) == size
        direction = (
            direction * ties / slices.widened(xp.nonzero(slices.each("count_nonzero", ties)))
        )
    pull = xp.where(size < eps, 0, direction * slices.each("sum", gradient * y))
    return (gradient - pull) / slices.masked(xp.clip(size, min=eps), 1)


def _by_formula(op: str, slices: Slices, gradient: Array, of_total: Array) -> Gradients:
    xp = slices.xp
    found, options, x = {}, slices.options, slices.values()
    eps, gradient = options.get("eps", DEFAULT_EPS[op]), slices.masked(slices.widened(gradient))
    y = slices.reduce(op, x, eps=eps, **({"ord": options["ord"]} if "ord" in options else {}))
    if op == "normalize":
        return {"x": slices.masked(_of_normalize(slices, y, gradient, eps))}
    if "weight" in options:
        if "weight" in slices.learned:
            found["weight"] = summed_to(options["weight"].shape, gradient * y, slices.exact)
        gradient = gradient * (slices.widened(options["weight"]) + options.get("weight_offset", 0))
    count = slices.widened(xp.nonzero(slices.count()))
    own = gradient - y * slices.each("sum", gradient * y) / count
    if op == "layer_norm":
        own, spread = own - slices.each("sum", gradient) / count, slices.each("std", x, empty=1)
    else:
        spread = slices.each("norm", x) / xp.sqrt(count)
    divisor = xp.hypot(slices.masked(spread, 1), xp.scalar(math.sqrt(eps), slices.real, x))
    of_total = 0 if of_total is None else slices.widened(of_total)
    return found | {"x": slices.masked(own / divisor + of_total)}


def _of_residual(slices: Slices, of_x: Array) -> Array:
    shape = slices.options["residual"].shape
    return of_x if shape == of_x.shape else summed_to(shape, of_x, slices.exact, slices.real)


def of_norm(op: str, slices: Slices, gradient: Array, of_total: Array) -> Gradients:
    found = (_by_kernels if slices.by_kernels else _by_formula)(op, slices, gradient, of_total)
    if "residual" in slices.learned:
        found["residual"] = _of_residual(slices, found["x"])
    if "bias" in slices.learned and "bias" not in found:
        shape = slices.options["bias"].shape
        found["bias"] = summed_to(shape, gradient, slices.exact, slices.real, where=slices.used)
    return found
