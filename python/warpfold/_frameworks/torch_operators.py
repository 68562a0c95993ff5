"""The operators of torch.library, with their rules for autograd, fake tensors and torch.vmap."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array
from .._call import dispatch, per_slice
from .._call.descriptors import ARRAYS, CUTS, OPERATIONS, PER_SLICE
from .._call.request import Call, Options, Result, cuts_of, typed_as
from . import torch_gradients
from .torch_slices import Slices

# Exported programs hold the schemas, so an option can only be appended, with a default.
_SCHEMA = (
    "(Tensor x, str op, int[] axis, bool keepdims, ScalarType? dtype, str? device,"
    " Tensor? where, Tensor? bias, Tensor? scales, Tensor? offsets, float? scale,"
    " Scalar? initial, float? correction, float? ord, bool skip_nan, bool exact, bool last,"
    " Scalar? empty=None, float? softcap=None, Tensor? labels=None, Tensor? q_logits=None,"
    " Tensor? result_gradient=None, int? ignore_index=None, float? label_smoothing=None,"
    " Tensor? weight=None, float? eps=None, float? weight_offset=None, Tensor? second=None,"
    " Tensor? keys=None, Tensor? grouping=None, SymInt? groups=None, bool scan=False,"
    " bool exclusive=False, bool reverse=False, float? sink=None, Tensor? sinks=None,"
    " float? bias_scale=None, Tensor? bias_scales=None, Tensor? weights=None) -> Tensor"
)
_BACKWARD_SCHEMA = (
    "(str op, Tensor y, Tensor gradient, int[] axis, ScalarType dtype, Tensor? where,"
    " Tensor? offsets, Tensor? scales, float? scale) -> Tensor"
)
_SETTINGS = 6  # the arguments before the options
OPTIONS = (
    *("where", "bias", "scales", "offsets", "scale", "initial", "correction", "ord", "skip_nan"),
    *("exact", "last", "empty", "softcap", "labels", "q_logits", "result_gradient"),
    *("ignore_index", "label_smoothing", "weight", "eps", "weight_offset", "second"),
    *("keys", "grouping", "groups", "scan", "exclusive", "reverse"),
    *("sink", "sinks", "bias_scale", "bias_scales", "weights"),
)
TENSORS = tuple(name for name in OPTIONS if name in ARRAYS)


def _is_eager(*given: Array) -> bool:
    """Whether autograd alone is watching, so that the dispatcher and its cost can be spared."""
    if torch.compiler.is_dynamo_compiling() or tensors.is_observed():
        return False
    return all(tensor is None or tensors.is_ordinary(tensor) for tensor in given)


def entry(given: Sequence[Array], overwrites: bool) -> Any:
    """What to call with the operator's arguments, given the tensors among them."""
    if _is_eager(*given):
        return _Overwriting.apply if overwrites else _Eager.apply
    if not torch.compiler.is_dynamo_compiling():
        transforms = torch._C._functorch.get_interpreter_stack() or ()
        if any(t.key() == torch._C._functorch.TransformType.Grad for t in transforms):
            return _UnderTransforms.apply
    return torch.ops.warpfold.reduce


def _options(values: Sequence[Any]) -> Options:
    """The dispatcher leaves out trailing arguments that have their defaults."""
    pairs = zip(OPTIONS, values, strict=False)
    return {name: value for name, value in pairs if value is not None}


def _empty_result(
    x: Array, op: str, axis: list[int], keepdims: bool, dtype: Any, device: Any, *values: Any
) -> Array:
    """The operator's result, for real and for fake tensors alike, so that their strides agree."""
    axes = _core.reduced_axes(list(axis), x.ndim)
    options = _options(values)
    last = options["offsets"].numel() - 1 if "offsets" in options else options.get("groups")
    if op == "grouping":
        last = last + 2 * x.numel() + 1
    shape = _core.result_shape(
        op, tuple(x.shape), () if options.get("scan") else axes, keepdims, last
    )
    kept = [a for a in range(x.ndim) if a not in axes or len(shape) == x.ndim]
    order = range(x.ndim) if x.is_contiguous() else x.dim_order()
    layout = [kept.index(a) for a in order if a in kept]
    library = tensors.LIBRARY
    dtype = dtype or tensors.DTYPES[library.result_dtype(typed_as(op, options), library.dtype(x))]
    return torch.empty_permuted(shape, layout, dtype=dtype, device=x.device)


def _execute(call: Call) -> Array:
    return (_core.quick(*call) or dispatch.execute(call))[0]


def _reduce(
    x: Array, op: str, axis: list[int], keepdims: bool, dtype: Any, device: Any, *values: Any
) -> Array:
    out = _empty_result(x, op, axis, keepdims, dtype, device, *values)
    _execute(Call(x, axis, keepdims, device, [Result(op, _options(values), None, out)]))
    return out


def _save(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    x, ctx.op, axis, _, _, _, *values = inputs
    options = _options(values)
    ctx.axes = _core.reduced_axes(list(axis), x.ndim)
    ctx.scalars = {name: options[name] for name in options if name not in TENSORS}
    needs_x, needs_y = torch_gradients.needs(ctx.op, options)
    x = x if needs_x else x.new_empty(()).expand(x.shape)
    ctx.save_for_backward(x, output if needs_y else None, *map(options.get, TENSORS))


def _backward(ctx: Any, gradient: Array, **more: bool) -> tuple[Array, ...]:
    x, y, *saved = ctx.saved_tensors
    options = ctx.scalars | more
    options |= {n: t for n, t in zip(TENSORS, saved, strict=True) if t is not None}
    slices = Slices(x, ctx.axes, options, gradient.dtype)
    found = torch_gradients.gradients(ctx.op, slices, y, gradient, _fused, _is_eager(x, gradient))
    return found.get("x"), *[None] * (_SETTINGS - 1), *map(found.get, OPTIONS)


def _fused(op: str, y: Array, gradient: Array, *arguments: Any) -> Array:
    function = _softmax_backward if _is_eager(y, gradient) else torch.ops.warpfold.softmax_backward
    return function(op, y, gradient, *arguments)


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    backward = staticmethod(_backward)

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Array:
        x, op, axis, keepdims, dtype, device, *values = arguments
        y = _execute(Call(x, axis, keepdims, device, [Result(op, _options(values), dtype)]))
        _save(ctx, arguments, y)
        return y


class _Overwriting(_Eager):
    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:  # type: ignore[override]
        return _backward(ctx, gradient, overwrite_logits=True)


class _UnderTransforms(torch.autograd.Function):  # type: ignore[misc]
    """torch.func cannot use a gradient that is registered with an operator."""

    generate_vmap_rule = True
    setup_context = staticmethod(_save)
    backward = staticmethod(_backward)

    @staticmethod
    def forward(*arguments: Any) -> Array:
        return torch.ops.warpfold.reduce(*arguments)


def _batched(info: Any, dims: Any, x: Array, op: str, axis: list[int], *rest: Any) -> Any:
    """torch.vmap's batch becomes a kept axis in front."""
    x = x.expand(info.batch_size, *x.shape) if dims[0] is None else x.movedim(dims[0], 0)
    shape, axes = tuple(x.shape[1:]), _core.reduced_axes(list(axis), x.ndim - 1)
    settings, values = rest[:3], list(rest[3:])
    segmented = bool(cuts_of(_options(values)))
    for index, (name, dim) in enumerate(zip(OPTIONS, dims[_SETTINGS:], strict=False)):
        if name not in TENSORS or values[index] is None:
            continue
        if name in CUTS:
            if dim is not None:
                raise NotImplementedError(f"torch.vmap cannot map over {name}")
            continue
        tensor = values[index][None] if dim is None else values[index].movedim(dim, 0)
        own = tuple(tensor.shape[1:])
        if name in PER_SLICE:
            if not segmented:
                per_slice.warn_if_ambiguous(name, own, shape, axes)
            tensor = tensor[(slice(None), *per_slice.new_axes(name, own, shape, axes, segmented))]
        values[index] = tensor[(slice(None), *[None] * (x.ndim - tensor.ndim))]
    return torch.ops.warpfold.reduce(x, op, [a + 1 for a in axes], *settings, *values), 0


def _empty_gradient(
    op: str, y: Array, gradient: Array, axes: list[int], dtype: Any, *_: Any
) -> Array:
    return torch.empty_like(y, dtype=dtype)


def _softmax_backward(
    op: str, y: Array, gradient: Array, axes: list[int], dtype: Any, *values: Any
) -> Array:
    backward = OPERATIONS[op].backward if op in OPERATIONS else None
    if backward is None:
        raise ValueError(f"{op!r} has no backward operation")
    out = _empty_gradient(op, y, gradient, axes, dtype)
    options = dict(zip(("where", "offsets", "scales", "scale"), values, strict=True))
    result = Result(backward, options | {"second": gradient}, None, out)
    _execute(Call(y, axes, False, None, [result]))
    return out


_operator = torch.library.custom_op("warpfold::reduce", _reduce, mutates_args=(), schema=_SCHEMA)
_operator.register_fake(_empty_result)
_operator.register_vmap(_batched)
_operator.register_autograd(_backward, setup_context=_save)

torch.library.custom_op(
    "warpfold::softmax_backward", _softmax_backward, mutates_args=(), schema=_BACKWARD_SCHEMA
).register_fake(_empty_gradient)
