"""The gradients of the norms. That of the input is one kernel, and those of a weight and a bias are
sums of what the kernels give. The formulas here are for second derivatives."""

import math
from typing import Any

import torch

from .._arrays.library import Array, Shape
from .._call import dispatch
from .._call.descriptors import OPERATIONS
from .._call.request import Call, Options, Result
from .torch_logit_gradients import Gradients, broadcast_axes, learns
from .torch_slices import Slices

DEFAULT_EPS = {"rms_norm": 1e-6, "layer_norm": 1e-5, "normalize": 1e-12}

# The terms of a weight's gradient are made a block at a time. A block has so many bytes, and so
# many more for each of the input's.
_BLOCK_BYTES, _BLOCK_SHARE = 1 << 19, 0.04


def _run(op: str, x: Array, axes: Shape, options: Options, dtype: Any, out: Array = None) -> Array:
    return dispatch.perform(Call(x, axes, True, None, [Result(op, options, dtype, out)]))[0]


def _summed_to(shape: Shape, terms: Array, dtype: Any, exact: bool, where: Array = None) -> Array:
    axes = broadcast_axes(shape, terms.ndim)
    return _run("sum", terms, axes, {"where": where, "exact": exact}, dtype).reshape(shape)


def weight_gradient(
    op: str, x: Array, gradient: Array, axes: list[int], shape: list[int], dtype: Any, *values: Any
) -> Array:
    """Each term is a normalised value times its gradient: the norm, with that as its weight."""
    options = dict(zip(("where", "offsets", "skip_nan", "eps", "exact"), values, strict=True))
    free = [axis for axis in broadcast_axes(tuple(shape), x.ndim) if axis not in axes]
    if not free or x.numel() == 0:
        terms = _run(op, x, tuple(axes), options | {"weight": gradient}, dtype)
        return _summed_to(tuple(shape), terms, dtype, options["exact"])
    axis = max(free, key=lambda a: x.shape[a])
    room = _BLOCK_BYTES + _BLOCK_SHARE * x.numel() * x.element_size()
    step = max(int(room * x.shape[axis] / (x.numel() * dtype.itemsize)), 1)
    block = torch.empty_like(x.narrow(axis, 0, min(step, x.shape[axis])), dtype=dtype)
    where = options["where"]
    total = x.new_zeros(shape, dtype=dtype)
    for first in range(0, x.shape[axis], step):
        cut = (*[slice(None)] * axis, slice(first, first + step))
        terms = block.narrow(axis, 0, x[cut].shape[axis])
        options["where"] = None if where is None else where.expand(x.shape)[cut]
        _run(op, x[cut], tuple(axes), options | {"weight": gradient[cut]}, None, terms)
        total += _summed_to(tuple(shape), terms, dtype, options["exact"])
    return total


torch.library.custom_op(
    "warpfold::norm_weight_backward",
    weight_gradient,
    mutates_args=(),
    schema="(str op, Tensor x, Tensor gradient, int[] axis, SymInt[] shape, ScalarType dtype,"
    " Tensor? where, Tensor? offsets, bool skip_nan, float? eps, bool exact) -> Tensor",
).register_fake(lambda op, x, gradient, axes, shape, dtype, *_: x.new_empty(shape, dtype=dtype))


def _by_kernels(op: str, slices: Slices, gradient: Array, is_eager: bool) -> Gradients:
    found, options, backward = {}, slices.options, str(OPERATIONS[op].backward)
    if learns(slices, "weight"):
        function = weight_gradient if is_eager else torch.ops.warpfold.norm_weight_backward
        found["weight"] = function(
            *(op, slices.x, gradient, list(slices.axes), list(options["weight"].shape)),
            *(slices.real, options.get("where"), slices.offsets),
            *(bool(options.get("skip_nan")), options.get("eps"), slices.exact),
        )
    if slices.x.requires_grad:
        own = {name: options[name] for name in options if name in OPERATIONS[backward].options}
        found["x"] = _run(
            backward, slices.x, slices.axes, own | {"second": gradient}, slices.x.dtype
        )
    return found


def _of_normalize(slices: Slices, y: Array, gradient: Array, eps: float) -> Array:
    order, x = slices.options.get("ord", 2), slices.values()
    size = slices.each("norm", x, ord=order)
    direction = y if order == 2 else x.sign()
    if order == math.inf:
        ties = x.abs() == size
        direction = direction * ties / slices.each("count_nonzero", ties).clamp(min=1)
    pull = torch.where(size < eps, 0, direction * slices.each("sum", gradient * y))
    return (gradient - pull) / slices.masked(size.clamp(min=eps), 1)


def _by_formula(op: str, slices: Slices, gradient: Array) -> Gradients:
    found, options, x = {}, slices.options, slices.values()
    eps, gradient = options.get("eps", DEFAULT_EPS[op]), slices.masked(slices.widened(gradient))
    y = slices.reduce(op, x, eps=eps, **({"ord": options["ord"]} if "ord" in options else {}))
    if op == "normalize":
        return {"x": slices.masked(_of_normalize(slices, y, gradient, eps))}
    if "weight" in options:
        if learns(slices, "weight"):
            found["weight"] = _summed_to(
                tuple(options["weight"].shape), gradient * y, slices.real, slices.exact
            )
        gradient = gradient * (slices.widened(options["weight"]) + options.get("weight_offset", 0))
    count = slices.count().clamp(min=1).to(slices.real)
    own = gradient - y * slices.each("sum", gradient * y) / count
    if op == "layer_norm":
        own, spread = own - slices.each("sum", gradient) / count, slices.each("std", x, empty=1)
    else:
        spread = slices.each("norm", x) / count.sqrt()
    divisor = torch.hypot(slices.masked(spread, 1), spread.new_full((), math.sqrt(eps)))
    return found | {"x": slices.masked(own / divisor)}


def of_norm(op: str, slices: Slices, gradient: Array, is_eager: bool) -> Gradients:
    if torch.is_grad_enabled() or "groups" in slices.cuts:  # the weight's operator takes no keys
        found = _by_formula(op, slices, gradient)
    else:
        found = _by_kernels(op, slices, gradient, is_eager)
    if learns(slices, "bias"):
        shape = tuple(slices.options["bias"].shape)
        found["bias"] = _summed_to(shape, gradient, slices.real, slices.exact, slices.used)
    return found
