"""What autograd keeps of a call, and the backward pass from that."""

import math
from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array, Shape
from .._call import dispatch, operands, partials
from .._call.descriptors import ARRAYS, OPERATIONS
from .._call.request import Call, Options, Partial, Result, cuts_of
from . import gradients
from .gradients.slices import Slices
from .torch_namespace import TORCH

_FOLDS = {name for name, operation in OPERATIONS.items() if operation.job in ("reduces", "maps")}
# For a call without options, as most are: what its gradient reads, and the kernel that gives it.
_NEEDS = {op: gradients.needs(op, {}, ["x"]) for op in _FOLDS}
_KERNELS = {
    op: (kernel, "second" if OPERATIONS[op].maps else "result_gradient")
    for op in _FOLDS - {"sum", "mean"}
    if (kernel := OPERATIONS[op].backward)
}


def _stand_in(like: Array, shape: Shape, dtype: Any) -> Array:
    """For a tensor whose values the gradient does not read, and so need not be kept."""
    return like.new_empty((), dtype=dtype).expand(shape)


def save(ctx: Any, op: str, axis: Any, x: Array, options: Options, y: Array) -> None:
    """With a residual, `x` is the total."""
    if not options and op in _NEEDS:
        ctx.call = op, _core.reduced_axes(axis, x.ndim), options, (), ("x",), x.shape, x.dtype
        needs_x, needs_y = _NEEDS[op]
        ctx.save_for_backward(x if needs_x else None, y if needs_y else None)
        return
    numbers, kept, learned = {}, {}, ["x"] if x.requires_grad or "residual" in options else []
    for name, value in options.items():
        if not isinstance(value, torch.Tensor):
            numbers[name] = value
            continue
        kept[name] = _stand_in(x, value.shape, value.dtype) if name == "residual" else value
        learned += [name] if value.requires_grad else []
    needs_x, needs_y = gradients.needs(op, options, learned)
    ctx.call = op, _core.reduced_axes(axis, x.ndim), numbers, [*kept], learned, x.shape, x.dtype
    ctx.save_for_backward(x if needs_x else None, y if needs_y else None, *kept.values())


def with_room_to_overwrite(x: Array, options: Options) -> Options:
    """Without `overwrite_logits` if x is broadcast, and so cannot hold its gradient."""
    steps = zip(x.shape, x.stride(), strict=True) if "overwrite_logits" in options else ()
    is_broadcast = any(stride == 0 and n != 1 for n, stride in steps)
    return options | {"overwrite_logits": False} if is_broadcast else options


def backward(ctx: Any, gradient: Array, of_total: Array = None) -> gradients.Gradients:
    (op, axes, numbers, names, learned, shape, dtype), (x, y, *saved) = ctx.call, ctx.saved_tensors
    if (
        not (numbers or names or torch.is_grad_enabled())
        and op in _KERNELS
        and gradient.dtype is dtype
    ):
        kernel, name = _KERNELS[op]
        if arrays := _core.quick(
            y if x is None else x, axes, True, None, [(kernel, {name: gradient}, dtype, None)]
        ):
            return {"x": arrays[0]}
    options = {**numbers, **dict(zip(names, saved, strict=True))}
    if x is None:
        is_alike = y is not None and y.dtype == dtype and y.shape == shape
        x = y if is_alike else _stand_in(gradient, shape, dtype)
    slices = Slices(TORCH, x, axes, with_room_to_overwrite(x, options), gradient.dtype)
    slices.learned, slices.by_kernels = learned, not torch.is_grad_enabled()
    slices.statistics = getattr(ctx, "statistics", None)
    found = gradients.gradients(op, slices, y, gradient, of_total)
    if not (slices.exact and torch.is_grad_enabled() and tensors.is_eager([x, gradient])):
        return found
    # Asking for a graph must not change exact bits, so the formulas only lend their derivatives.
    with torch.no_grad():
        options.pop("overwrite_logits", None)
        slices.options, slices.by_kernels = options, True
        values = gradients.gradients(op, slices, y, gradient, of_total)
    return {name: _WithValue.apply(found[name], values[name]) for name in found}


class _WithValue(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, formula: Array, value: Array) -> Array:
        return value.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        return gradient, None


def _is_worth_saving(x: Array, axis: Any) -> bool:
    """Whether a loss keeps its slices' states, so that its backward pass only maps. That repays the
    longer way through Python if the input is large, and no block of a GPU can hold a slice."""
    if x.nbytes < 32 << 20:
        return False
    return bool(
        math.prod(x.shape[a] for a in _core.reduced_axes(axis, x.ndim)) * x.itemsize > 64 << 10
    )


def _loss_and_statistics(
    op: str, x: Array, axis: Any, keepdims: bool, options: Options
) -> tuple[Array, Partial]:
    call = operands.adopt(Call(x, axis, False, None, [Result(op, options)]), op)
    state = dispatch.partial(call, (0,) * x.ndim, tuple(x.shape))
    shape = _core.result_shape(op, tuple(x.shape), call.axes, keepdims, None)
    (y,) = partials.finish(state, {})
    return y.view(shape).detach(), state


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    """For plain tensors that autograd alone is watching, which spares the dispatcher's cost."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Any, ...], x: Array, *_: Array) -> Array:
        op, axis, keepdims, dtype, device, options = call
        own = options | {"overwrite_logits": None} if "overwrite_logits" in options else options
        is_whole_loss = op in gradients.LOSSES and not (cuts_of(options) or options.get("scan"))
        if is_whole_loss and dtype is device is None and _is_worth_saving(x, axis):
            y, ctx.statistics = _loss_and_statistics(op, x, axis, keepdims, operands.given(own))
            save(ctx, op, axis, x, options, y)
            return y
        arrays = _core.quick(x, axis, keepdims, device, [(op, own, dtype, None)])
        (y,) = arrays or dispatch.execute(Call(x, axis, keepdims, device, [Result(op, own, dtype)]))
        is_pair = "residual" in options
        save(ctx, op, axis, y[1] if is_pair else x, options, y)
        return tuple(y) if is_pair else y

    @staticmethod
    def backward(ctx: Any, gradient: Array, *of_total: Array) -> tuple[Array, ...]:
        found, names = backward(ctx, gradient, *of_total), ctx.call[3]
        return None, found.get("x"), *map(found.get, names)


# Function.apply itself only looks for torch.func's transforms, and takes as long as a small kernel.
_apply_eagerly = super(torch.autograd.Function, _Eager).apply


def record(op: str, x: Array, *rest: Any) -> Array:
    """`rest` is axis, keepdims, dtype, device and the options that are set, named as in C."""
    given = [value for value in rest[-1].values() if isinstance(value, torch.Tensor)]
    return _apply_eagerly((op, *rest), x, *given)


def shortcut(op: str, x: Array, axis: Any, keepdims: bool, dtype: Any, options: Options) -> Array:
    """Records a call whose options need no conversion, and else gives None."""
    if not options and x.requires_grad and op in _FOLDS and tensors.is_recorded_eagerly(x):
        return _apply_eagerly((op, axis, bool(keepdims), dtype, None, options), x)
    given = [x]
    for name, value in options.items():
        if isinstance(value, torch.Tensor) and name in ARRAYS:
            given.append(value)
        elif type(value) not in (bool, int, float) or name in ARRAYS:
            return None
    if op in _FOLDS and any(map(tensors.awaits_gradient, given)) and tensors.is_eager(given):
        return _apply_eagerly((op, axis, bool(keepdims), dtype, None, options), *given)
    return None
