"""The gradients of logsumexp and the softmaxes, and the way from a logit's to its arguments'."""

import math
from typing import Any

from ..._arrays.library import Array, Shape
from ..._call.descriptors import OPERATIONS
from ..._call.request import Options
from .namespace import broadcast_axes, run
from .slices import Slices, has_sink

Gradients = dict[str, Array]  # by the name of the argument that each belongs to


def _scaling(slices: Slices) -> Options:
    scale = slices.number_or_array("scale")
    if "scales" in slices.options:  # it is 0 outside the segments
        scale = slices.xp.nonzero(scale)
    return {"scale": scale, "softcap": slices.options.get("softcap"), "exact": slices.exact}


def logits_of(slices: Slices, dtype: Any) -> Array:
    """A logsumexp of one element is its logit."""
    shift = {"bias": slices.options.get("bias"), "bias_scale": slices.number_or_array("bias_scale")}
    return run("logsumexp", slices.values(), (), _scaling(slices) | shift, dtype)


def _cap_slope(slices: Slices) -> Array:
    """1 - tanh^2. A logsumexp of one element is its capped logit, with the same bits everywhere."""
    xp = slices.xp
    x, cap = slices.values(), slices.options["softcap"]
    capped = run("logsumexp", xp.where(xp.isinf(x), 0, x), (), _scaling(slices))
    return xp.where(xp.isinf(x), 0, (cap - capped) * (1 / cap) * ((cap + capped) * (1 / cap)))


def summed_to(shape: Shape, terms: Array, exact: bool, dtype: Any = None, **more: Array) -> Array:
    """Over the axes along which an argument of this shape was broadcast."""
    axes = broadcast_axes(shape, terms.ndim)
    if axes or more:
        terms = run("sum", terms, axes, {"exact": exact, **more}, dtype)
    return terms.reshape(shape)


def of_arguments(slices: Slices, of_logits: Array, pivot: Array) -> Gradients:
    """From the gradient of the logits, which is 0 at left-out positions."""
    xp = slices.xp
    options, scale = slices.options, slices.number_or_array("scale")
    of_scaled = of_logits
    if options.get("softcap"):
        of_scaled, pivot = of_logits * _cap_slope(slices), 0
    found = {"x": of_scaled if scale is None else slices.masked(of_scaled * scale)}
    if "bias" in slices.learned:
        factor = slices.number_or_array("bias_scale")
        terms = of_logits if factor is None else slices.masked(of_logits * factor)
        found["bias"] = summed_to(options["bias"].shape, terms, slices.exact)
    if "bias_scales" in slices.learned:
        bias = slices.widened(options["bias"])
        sums = slices.reduce("sum", of_logits * slices.masked(xp.where(xp.isinf(bias), 0, bias)))
        found["bias_scales"] = summed_to(slices.lined_up("bias_scales").shape, sums, slices.exact)
    if "scales" in slices.learned:
        # An x of -inf has no share in the result, and none in this. Halves cannot overflow.
        x = slices.values()
        halves = slices.masked(
            xp.where(
                xp.isinf(x) if options.get("softcap") else xp.isneginf(x), 0, 0.5 * x - 0.5 * pivot
            )
        )
        sums = 2 * slices.reduce("sum", of_scaled * halves)
        found["scales"] = summed_to(slices.lined_up("scales").shape, sums, slices.exact)
    return found | {n: found[n].reshape(options[n].shape) for n in found if n != "x"}


def share_of_sink(slices: Slices, sinks: Array, others: Array) -> Array:
    """Its probability beside logits whose logsumexp is `others`, which is f64 so that an offset
    that both share cancels. That is a softmax of the sink alone, with the others as its sink."""
    xp = slices.xp
    is_on = ~xp.isneginf(sinks)
    own = xp.expand(xp.where(is_on, xp.double(sinks), 0), others.shape)
    return xp.where(is_on, run("softmax", own, (), {"sink": others, "exact": slices.exact}), 0)


def summed_to_sinks(slices: Slices, terms: Array) -> Gradients:
    total = summed_to(slices.lined_up("sinks").shape, terms, slices.exact)
    return {"sinks": total.reshape(slices.options["sinks"].shape)}


def of_sinks(slices: Slices, factors: Array) -> Gradients:
    """Each slice's factor times its sink's probability."""
    sinks, options = slices.lined_up("sinks"), slices.logit_options() | {"sink": None}
    others = slices.reduce("logsumexp", slices.x, slices.xp.float64, **options)
    terms = factors.reshape(others.shape) * share_of_sink(slices, sinks, others)
    return summed_to_sinks(slices, terms)


def of_logsumexp(slices: Slices, gradient: Array) -> Gradients:
    found = of_sinks(slices, gradient) if "sinks" in slices.learned else {}
    gradient = slices.spread(gradient)
    # A slice of nothing but -inf is left out, so that it gives 0 and not NaN.
    has_mass = slices.has_mass()
    of_logits = slices.xp.where(has_mass, gradient, 0) * slices.only(has_mass).probabilities()
    return found | of_arguments(slices, slices.masked(of_logits), 0)


def likeliest(slices: Slices, probabilities: Array) -> Array:
    """The x of each slice's most probable position."""
    xp = slices.xp
    probabilities, x = xp.detach(probabilities), xp.detach(slices.values())
    is_likeliest = probabilities == slices.each("max", probabilities, initial=0)
    return slices.only(is_likeliest).each("max", x, initial=-math.inf)


def of_softmax(op: str, slices: Slices, y: Array, gradient: Array) -> Gradients:
    """From the rounded result `y`, or if that is None from the input."""
    is_log = op == "log_softmax"
    found: Gradients = {}
    if "sinks" in slices.learned:
        weights = None if is_log else slices.probabilities() if y is None else y
        found = of_sinks(slices, -slices.reduce("sum", gradient, slices.real, weights=weights))
    return found | _of_softmax(op, slices, y, gradient)


def _of_broadcast_bias(slices: Slices, y: Array, gradient: Array) -> Array:
    """The sum of y * (gradient - dot) as two weighted sums, which need no temporary."""
    shape = slices.options["bias"].shape
    dots = slices.xp.expand(slices.reduce("sum", gradient, slices.real, weights=y), y.shape)
    plus, minus = (
        summed_to(shape, each, False, slices.real, weights=y) for each in (gradient, dots)
    )
    return plus - minus


def _by_kernel(backward: str, slices: Slices, y: Array, gradient: Array) -> Gradients:
    own = slices.options
    where = slices.used if own.get("skip_nan") else own.get("where")
    options = {"second": gradient, "where": where, "exact": slices.exact, **slices.cuts}
    found = {}
    is_plain = not (
        own.get("softcap")
        or slices.exact
        or slices.cuts
        or {"bias_scale", "bias_scales"} & own.keys()
    )
    if (
        "bias" in slices.learned
        and is_plain
        and backward == "softmax_backward"
        and math.prod(own["bias"].shape) < math.prod(y.shape)
    ):
        found["bias"] = _of_broadcast_bias(slices, y, gradient)
    elif own.get("softcap") or "bias" in slices.learned or "bias_scales" in slices.learned:
        return of_arguments(slices, slices.through_softmax(backward, y, options, slices.real), 0)
    options["scale"] = slices.lined_up("scales") if "scales" in own else own.get("scale")
    return found | {"x": slices.through_softmax(backward, y, options, slices.x.dtype)}


def _of_softmax(op: str, slices: Slices, y: Array, gradient: Array) -> Gradients:
    is_log = op == "log_softmax"
    if y is not None and slices.by_kernels:
        return _by_kernel(str(OPERATIONS[op].backward), slices, y, gradient)
    if y is None:
        probabilities = slices.probabilities()
    elif (
        is_log and slices.exact
    ):  # the bits of a framework's exp depend on the device and the layout
        probabilities = slices.reduce("softmax", y, slices.real)
    else:
        probabilities = slices.xp.exp(slices.widened(y)) if is_log else slices.widened(y)
    gradient = slices.masked(slices.widened(gradient))
    if is_log:
        of_logits = gradient - probabilities * slices.each("sum", gradient)
    else:
        of_logits = probabilities * (gradient - slices.each("sum", probabilities * gradient))
    # Without a sink these add up to 0, so the scale's gradient may measure x from any point of the
    # slice. From its likeliest one, an offset that the logits share is gone before it can cancel.
    has_pivot = "scales" in slices.learned and not has_sink(slices.options)
    pivot = likeliest(slices, probabilities) if has_pivot else 0
    return of_arguments(slices, slices.masked(of_logits), pivot)
