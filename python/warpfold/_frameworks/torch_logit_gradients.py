"""The gradients of logsumexp and the softmaxes, and the way from a logit's to its arguments'."""

from collections.abc import Callable

import torch

from .._arrays.library import Array
from .._call import dispatch
from .._call.request import Call, Result
from .torch_slices import Slices, has_sink

Fused = Callable[..., Array]  # takes the arguments of torch.ops.warpfold.softmax_backward
Gradients = dict[str, Array]  # by the name of the argument that each belongs to


def learns(slices: Slices, name: str) -> bool:
    return name in slices.options and slices.options[name].requires_grad


def logits_of(slices: Slices, dtype: torch.dtype) -> Array:
    """A logsumexp of one element is its logit."""
    options = slices.logit_options() | {
        "scale": slices.number_or_array("scale"),
        "exact": slices.exact,
    }
    options |= {"bias_scale": slices.number_or_array("bias_scale"), "sink": None}
    if isinstance(options["scale"], torch.Tensor):  # it is 0 outside the segments
        options["scale"] = torch.where(options["scale"] == 0, 1, options["scale"])
    return dispatch.perform(
        Call(slices.values(), (), False, None, [Result("logsumexp", options, dtype)])
    )[0]


def _cap_slope(slices: Slices) -> Array:
    """1 - tanh^2. A logsumexp of one element is its capped logit, with the same bits everywhere."""
    cap = slices.options["softcap"]
    options = {"scale": slices.number_or_array("scale"), "softcap": cap, "exact": slices.exact}
    if isinstance(options["scale"], torch.Tensor):  # it is 0 outside the segments
        options["scale"] = torch.where(options["scale"] == 0, 1, options["scale"])
    x = slices.values()
    finite = torch.where(x.isinf(), 0, x)
    capped = dispatch.perform(Call(finite, (), False, None, [Result("logsumexp", options)]))[0]
    return torch.where(x.isinf(), 0, (cap - capped) * (1 / cap) * ((cap + capped) * (1 / cap)))


def broadcast_axes(shape: tuple[int, ...], rank: int) -> tuple[int, ...]:
    """Those along which a tensor of this shape is broadcast."""
    return tuple(a for a, n in enumerate((1,) * (rank - len(shape)) + shape) if n == 1)


def summed_to(option: Array, terms: Array, exact: bool) -> Array:
    """Over the axes along which the option was broadcast."""
    axes = broadcast_axes(tuple(option.shape), terms.ndim)
    total = Result("sum", {"exact": exact})
    return dispatch.perform(Call(terms, axes, True, None, [total]))[0] if axes else terms


def of_arguments(slices: Slices, of_logits: Array, pivot: Array) -> Gradients:
    """From the gradient of the logits, which is 0 at left-out positions."""
    options, scale = slices.options, slices.number_or_array("scale")
    of_scaled = of_logits
    if options.get("softcap"):
        of_scaled, pivot = of_logits * _cap_slope(slices), 0
    found = {"x": of_scaled if scale is None else slices.masked(of_scaled * scale)}
    if learns(slices, "bias"):
        factor = slices.number_or_array("bias_scale")
        terms = of_logits if factor is None else slices.masked(of_logits * factor)
        found["bias"] = summed_to(options["bias"], terms, slices.exact)
    if learns(slices, "bias_scales"):
        bias = slices.widened(options["bias"])
        sums = slices.reduce("sum", of_logits * slices.masked(torch.where(bias.isinf(), 0, bias)))
        found["bias_scales"] = summed_to(slices.lined_up("bias_scales"), sums, slices.exact)
    if learns(slices, "scales"):
        # An x of -inf has no share in the result, and none in this. Halves cannot overflow.
        x = slices.values()
        halves = slices.masked(
            torch.where(
                x.isinf() if options.get("softcap") else x.isneginf(), 0, 0.5 * x - 0.5 * pivot
            )
        )
        sums = 2 * slices.reduce("sum", of_scaled * halves)
        found["scales"] = summed_to(slices.lined_up("scales"), sums, slices.exact)
    return found | {n: found[n].reshape(options[n].shape) for n in found if n != "x"}


def share_of_sink(sinks: Array, others: Array, exact: bool) -> Array:
    """Its probability beside logits whose logsumexp is `others`, which is f64 so that an offset
    that both share cancels. That is a softmax of the sink alone, with the others as its sink."""
    is_on = ~sinks.isneginf()
    own = torch.where(is_on, sinks.double(), 0).expand(others.shape)
    result = Result("softmax", {"sink": others, "exact": exact})
    return torch.where(is_on, dispatch.perform(Call(own, (), False, None, [result]))[0], 0)


def summed_to_sinks(slices: Slices, terms: Array) -> Gradients:
    total = summed_to(slices.lined_up("sinks"), terms, slices.exact)
    return {"sinks": total.reshape(slices.options["sinks"].shape)}


def of_sinks(slices: Slices, factors: Array) -> Gradients:
    """Each slice's factor times its sink's probability."""
    sinks, options = slices.lined_up("sinks"), slices.logit_options() | {"sink": None}
    others = slices.reduce("logsumexp", slices.x, torch.float64, **options)
    terms = factors.reshape(others.shape) * share_of_sink(sinks, others, slices.exact)
    return summed_to_sinks(slices, terms)


def of_logsumexp(slices: Slices, gradient: Array) -> Gradients:
    found = of_sinks(slices, gradient) if learns(slices, "sinks") else {}
    gradient = slices.spread(gradient)
    # A slice of nothing but -inf is left out, so that it gives 0 and not NaN.
    has_mass = slices.has_mass()
    of_logits = torch.where(has_mass, gradient, 0) * slices.only(has_mass).probabilities()
    return found | of_arguments(slices, slices.masked(of_logits), 0)


def _may_fuse(slices: Slices) -> bool:
    """The one kernel has no exact mode, its operator takes no keys, and it can be neither
    differentiated again nor mapped by torch.vmap."""
    return not (
        slices.exact
        or "groups" in slices.cuts
        or torch.is_grad_enabled()
        or torch._C._are_functorch_transforms_active()
    )


def likeliest(slices: Slices, probabilities: Array) -> Array:
    """The x of each slice's most probable position."""
    probabilities, x = probabilities.detach(), slices.values().detach()
    is_likeliest = probabilities == slices.each("max", probabilities, initial=0)
    return slices.only(is_likeliest).each("max", x, initial=-torch.inf)


def of_softmax(
    op: str, slices: Slices, y: Array, gradient: Array, fused: Fused | None
) -> Gradients:
    """From the rounded result `y`, or if that is None from the input."""
    is_log = op == "log_softmax"
    found: Gradients = {}
    if learns(slices, "sinks"):
        terms = slices.widened(gradient)
        if not is_log:
            terms = terms * (slices.probabilities() if y is None else y)
        found = of_sinks(slices, -slices.reduce("sum", terms))
    return found | _of_softmax(op, slices, y, gradient, fused)


def _of_softmax(
    op: str, slices: Slices, y: Array, gradient: Array, fused: Fused | None
) -> Gradients:
    is_log = op == "log_softmax"
    if y is not None and fused is not None and _may_fuse(slices):
        first, cuts = (op, y, gradient, slices.axes), (slices.used, slices.offsets)
        if learns(slices, "bias") or learns(slices, "bias_scales") or slices.options.get("softcap"):
            return of_arguments(slices, fused(*first, slices.real, *cuts, None, None), 0)
        scales = slices.lined_up("scales") if "scales" in slices.options else None
        scale = slices.options.get("scale")
        return {"x": fused(*first, slices.x.dtype, *cuts, scales, scale)}

    if y is None:
        probabilities = slices.probabilities()
    elif is_log and slices.exact:  # the bits of PyTorch's exp depend on the device and the layout
        probabilities = slices.reduce("softmax", y, slices.real)
    else:
        probabilities = slices.widened(y).exp() if is_log else slices.widened(y)
    gradient = slices.masked(slices.widened(gradient))
    if is_log:
        of_logits = gradient - probabilities * slices.each("sum", gradient)
    else:
        of_logits = probabilities * (gradient - slices.each("sum", probabilities * gradient))
    # Without a sink these add up to 0, so the scale's gradient may measure x from any point of the
    # slice. From its likeliest one, an offset that the logits share is gone before it can cancel.
    has_pivot = learns(slices, "scales") and not has_sink(slices.options)
    pivot = likeliest(slices, probabilities) if has_pivot else 0
    return of_arguments(slices, slices.masked(of_logits), pivot)
