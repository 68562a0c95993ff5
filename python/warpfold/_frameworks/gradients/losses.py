"""The gradients of the losses. Those of the inputs are one kernel each. The formulas here are for
what the kernels do not give: second derivatives, and the gradients of a bias and of scales."""

import math
from collections.abc import Callable

from ..._arrays.library import Array
from ..._call import dispatch
from ..._call.descriptors import OPERATIONS
from ..._call.request import Call, Result
from .logits import Gradients, likeliest, of_arguments, summed_to
from .namespace import run
from .slices import Slices

# For each input, its slices and the loss's derivatives by its logits.
Derivatives = dict[str, tuple[Slices, Array]]


def _logarithms(slices: Slices, probabilities: Array) -> Array:
    """With 0 where the probability is, so that their product is 0 and not NaN."""
    logarithms = slices.reduce("log_softmax", slices.x, slices.real, **slices.logit_options())
    return slices.xp.where(probabilities == 0, 0, logarithms)


def _cross_entropy(slices: Slices) -> Derivatives:
    xp = slices.xp
    labels, indices = xp.astype(slices.for_each_position("labels"), xp.int64), slices.indices()
    is_label, options = indices == labels, slices.options
    is_on_axis = (labels >= 0) & (labels < math.prod(indices.shape))
    if "where" not in options and not options.get("skip_nan"):
        is_on_axis = slices.each("any", is_label)
    slices = slices.only(labels != options.get("ignore_index", -100))
    p = slices.probabilities()
    # The others' sum keeps its digits where the label's probability less 1 would not.
    derivatives = xp.where(is_label, 0 * p - slices.each("sum", xp.where(is_label, 0, p)), p)
    if smoothing := options.get("label_smoothing"):
        each = slices.widened(smoothing / xp.nonzero(slices.count()))
        derivatives = xp.where(is_label, derivatives + smoothing, derivatives) - each
    return {"x": (slices, xp.where(is_on_axis, derivatives, math.nan))}


def _entropy(slices: Slices) -> Derivatives:
    p = slices.probabilities()
    logarithms = _logarithms(slices, p)
    return {"x": (slices, p * (slices.each("sum", p * logarithms) - logarithms))}


def _kl_div(slices: Slices) -> Derivatives:
    q_logits = slices.options["q_logits"]
    if slices.options.get("skip_nan"):
        slices = slices.only(q_logits == q_logits)
    q_slices = slices.of(q_logits)
    p, q = slices.probabilities(), q_slices.probabilities()
    ratios = _logarithms(slices, p) - _logarithms(q_slices, p)
    by_p = p * (ratios - slices.each("sum", p * ratios))
    return {"x": (slices, by_p), "q_logits": (q_slices, q - p)}


FORMULAS: dict[str, Callable[[Slices], Derivatives]] = {
    "cross_entropy": _cross_entropy,
    "entropy": _entropy,
    "kl_div": _kl_div,
}


def _by_formula(op: str, slices: Slices, gradient: Array) -> Gradients:
    found: Gradients = {}
    gradient = slices.spread(slices.widened(gradient))
    for name, (own, derivatives) in FORMULAS[op](slices).items():
        pivot = likeliest(own, own.probabilities()) if "scales" in own.learned else 0
        parts = of_arguments(own, own.masked(own.masked(derivatives) * gradient), pivot)
        found[name] = parts.pop("x")
        found |= {n: found[n] + part if n in found else part for n, part in parts.items()}
    return found


def by_kernel(op: str, name: str, slices: Slices, gradient: Array, **more: object) -> Array:
    """The gradient of the input `name`, in the shape of x."""
    backward = str(OPERATIONS[op].backward) + ("_q" if name == "q_logits" else "")
    options = {n: v for n, v in slices.options.items() if n in OPERATIONS[backward].options}
    options.pop("scales", None)
    options |= slices.logit_options() | {"result_gradient": gradient} | more
    if slices.statistics is not None:
        options["state"] = slices.statistics
    argument = slices.x if name == "x" else slices.options[name]
    # What is to be added up is not rounded first.
    dtype = (
        argument.dtype if math.prod(argument.shape) == math.prod(slices.x.shape) else slices.real
    )
    if not slices.options.get("overwrite_logits"):
        return run(backward, slices.x, slices.axes, options, dtype)
    result = Result(backward, options, dtype, slices.xp.detach(slices.x))
    return dispatch.perform(Call(slices.x, slices.axes, False, None, [result]))[0]


def of_loss(op: str, slices: Slices, gradient: Array) -> Gradients:
    found = {}
    if not slices.by_kernels or "bias" in slices.learned or "scales" in slices.learned:
        found = _by_formula(op, slices, gradient)
    if slices.by_kernels:
        found.pop("q_logits", None)
        if "q_logits" in slices.learned:
            found["q_logits"] = by_kernel(op, "q_logits", slices, gradient)
        if "x" in slices.learned:
            found["x"] = by_kernel(op, "x", slices, gradient)
    return with_shape_of_q(slices, found)


def with_shape_of_q(slices: Slices, found: Gradients) -> Gradients:
    if "q_logits" not in found:
        return found
    shape, terms = slices.options["q_logits"].shape, found["q_logits"]
    if math.prod(shape) != math.prod(terms.shape):
        terms = summed_to(shape, terms, slices.exact)
    return found | {"q_logits": terms.reshape(shape)}
