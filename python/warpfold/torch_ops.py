"""warpfold as operators of torch.library, for autograd, torch.compile and other transforms.

A call imports this module when it needs it. Import it yourself only to load an exported program.
"""

# What torch.compile traces on the way to an operator must not call the extension.

from collections.abc import Sequence
from typing import Any

import torch

from . import _call, _core, _operands, _torch, _torch_gradients
from ._call import Call, Result
from ._dtypes import DEFAULT, code_of
from ._library import Array, View
from ._numpy import is_masked
from ._operands import SOFTMAXES, Options

__all__: list[str] = []

_TENSORS = ("where", "bias", "scales", "offsets")
_SCALARS = ("scale", "initial", "correction", "ord")
_FLAGS = ("skip_nan", "exact", "last")
_OPTIONS = (*_TENSORS, *_SCALARS, *_FLAGS)


def _tensors(call: Call) -> list[Array]:
    values = [call.x]
    for result in call.results:
        values += [*result.options.values(), result.out]
    return [value for value in values if isinstance(value, torch.Tensor)]


def is_needed(call: Call) -> bool:
    if torch.compiler.is_dynamo_compiling():
        return True
    return _torch.is_observed() or any(map(_torch.needs_operator, _tensors(call)))


def apply(call: Call) -> list[Array]:
    for tensor in _tensors(call):
        _torch.refuse_layout(tensor)
        _torch.refuse_tangent(tensor)
    if any(r.op == "fold" or r.options.get("state") is not None for r in call.results):
        return _call.execute(call, "a user's fold or a softmax by a state")
    return [_apply_one(call, result) for result in call.results]


def _as_tensor(name: str, value: Any, x: Array) -> Array:
    if value is None or isinstance(value, torch.Tensor):
        return value
    if torch.compiler.is_dynamo_compiling() and not is_masked(value):
        tensor = torch.as_tensor(value, device=x.device)
        if name not in ("bias", "scales") or tensor.dtype == torch.bool or tensor.is_complex():
            return tensor
        dtype = torch.promote_types(x.dtype, torch.float32)
        return torch.as_tensor(value, dtype=dtype, device=x.device)
    return _torch.tensor_for(name, value, x)


def _is_eager(*tensors: Array) -> bool:
    """Whether autograd alone is watching, so that the dispatcher and its cost can be spared."""
    if torch.compiler.is_dynamo_compiling() or _torch.is_observed():
        return False
    return all(tensor is None or _torch.is_ordinary(tensor) for tensor in tensors)


def _entry(*tensors: Array) -> Any:
    if _is_eager(*tensors):
        return _Eager.apply
    if not torch.compiler.is_dynamo_compiling():
        transforms = torch._C._functorch.get_interpreter_stack() or ()
        if any(t.key() == torch._C._functorch.TransformType.Grad for t in transforms):
            return _UnderTransforms.apply
    return torch.ops.warpfold.reduce


def _varies(scale: Any) -> bool:
    """Whether torch.compile has seen this number change. As an operator's argument it would be
    fixed, and each new temperature compiled afresh."""
    if not torch.compiler.is_dynamo_compiling() or not isinstance(scale, (int, float)):
        return False
    return not torch.fx.experimental.symbolic_shapes.has_static_value(scale)


def _apply_one(call: Call, result: Result) -> Array:
    x, out, given = call.x, result.out, dict(result.options)
    dtype = result.dtype
    if out is not None and not isinstance(out, torch.Tensor):
        raise TypeError(f"out must be a tensor, not {type(out).__name__}")
    if dtype is None and out is not None:
        dtype = out.dtype
    elif dtype is not None and not isinstance(dtype, torch.dtype):
        dtype = _torch.DTYPES[code_of(dtype)]
    scale: Any = given.get("scale")
    is_number = isinstance(scale, (int, float))  # PyTorch 2.11 cannot trace hasattr of one
    is_array = not is_number and hasattr(scale, "ndim") and scale.ndim
    if is_array or isinstance(scale, (torch.Tensor, list, tuple)):
        given["scales"] = given.pop("scale")
    elif _varies(scale) and scale > 0:
        real = torch.float64 if torch.float64 in (x.dtype, dtype) else torch.float32
        given["scales"] = x.new_ones((), dtype=real) * given.pop("scale")
    tensors = [_as_tensor(name, given.get(name), x) for name in _TENSORS]
    scalars = [None if given.get(n) is None else _operands.number(n, given[n]) for n in _SCALARS]
    flags = [bool(given.get(name)) for name in _FLAGS]
    if torch.compiler.is_dynamo_compiling():
        named = range(x.ndim) if call.axis is None else call.axis
        axes = list(named) if isinstance(named, (range, tuple, list)) else [named]
    else:
        axes = list(_core.reduced_axes(call.axis, x.ndim))
    settings = result.op, axes, bool(call.keepdims), dtype, call.device
    y = _entry(x, *tensors)(x, *settings, *tensors, *scalars, *flags)
    if out is None:
        return y
    if out.dtype != y.dtype:
        raise TypeError(f"out holds {out.dtype}, not {y.dtype}")
    if out.shape != y.shape:
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(y.shape)}")
    return out.copy_(y)


def _options(values: Sequence[Any]) -> Options:
    pairs = zip(_OPTIONS, values, strict=True)
    return {name: value for name, value in pairs if value is not None}


def _default_dtype(op: str, dtype: Any) -> Any:
    one = View(0, 0, code_of(dtype), (1,), (1,), "cpu", None)
    (default,), *_ = _core.query("cpu", one, None, op, {}, DEFAULT, False)
    return _torch.DTYPES[_torch.LIBRARY.result_dtype(op, default)]


def _empty_result(
    x: Array, op: str, axis: list[int], keepdims: bool, dtype: Any, device: Any, *values: Any
) -> Array:
    """The operator's result, for real and for fake tensors alike, so that their strides agree."""
    axes = _core.reduced_axes(list(axis), x.ndim)
    offsets = _options(values).get("offsets")
    lengths = dict(enumerate(x.shape))
    for reduced in () if op in SOFTMAXES else axes:
        lengths[reduced] = 1 if offsets is None else offsets.numel() - 1
        if offsets is None and not keepdims:
            del lengths[reduced]
    order = range(x.ndim) if x.is_contiguous() else x.dim_order()
    layout = [list(lengths).index(a) for a in order if a in lengths]
    dtype = dtype or _default_dtype(op, x.dtype)
    return torch.empty_permuted(list(lengths.values()), layout, dtype=dtype, device=x.device)


def _execute(call: Call) -> Array:
    return (_core.quick(*call) or _call.execute(call))[0]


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
    ctx.scalars = {name: options[name] for name in options if name not in _TENSORS}
    needs_x, needs_y = _torch_gradients.needs(ctx.op, options)
    x = x if needs_x else x.new_empty(()).expand(x.shape)
    ctx.save_for_backward(x, output if needs_y else None, *map(options.get, _TENSORS))


def _backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
    x, y, *tensors = ctx.saved_tensors
    options = ctx.scalars | {n: t for n, t in zip(_TENSORS, tensors, strict=True) if t is not None}
    slices = _torch_gradients.Slices(x, ctx.axes, options, _reduce_again)
    found = _torch_gradients.gradients(ctx.op, slices, y, gradient, _fused)
    return found["x"], *[None] * 5, *map(found.get, _OPTIONS)


def _reduce_again(op: str, x: Array, axes: tuple[int, ...], options: Options, dtype: Any) -> Array:
    return _call.perform(Call(x, axes, True, None, [Result(op, options, dtype)]))[0]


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
    axes = _core.reduced_axes(list(axis), x.ndim - 1)
    settings, values = rest[:3], list(rest[3:])
    for index, (name, dim) in enumerate(zip(_TENSORS, dims[6:], strict=False)):
        if values[index] is None:
            continue
        if name == "offsets":
            if dim is not None:
                raise NotImplementedError("torch.vmap cannot map over offsets")
            continue
        tensor = values[index][None] if dim is None else values[index].movedim(dim, 0)
        if name == "scales":
            shape, offsets = (len(tensor), *x.shape[1:]), _options(values).get("offsets")
            tensor = _operands.one_a_slice(tensor, shape, tuple(a + 1 for a in axes), offsets)
        values[index] = tensor[(slice(None), *[None] * (x.ndim - tensor.ndim))]
    return torch.ops.warpfold.reduce(x, op, [a + 1 for a in axes], *settings, *values), 0


def _empty_gradient(
    op: str, y: Array, gradient: Array, axes: list[int], dtype: Any, *_: Any
) -> Array:
    return torch.empty_like(y, dtype=dtype)


def _softmax_backward(
    op: str, y: Array, gradient: Array, axes: list[int], dtype: Any, *values: Any
) -> Array:
    out = _empty_gradient(op, y, gradient, axes, dtype)
    options = dict(zip(("where", "offsets", "scales", "scale"), values, strict=True))
    result = Result(f"{op}_backward", options | {"second": gradient}, None, out)
    _execute(Call(y, axes, False, None, [result]))
    return out


_operator = torch.library.custom_op(
    "warpfold::reduce",
    _reduce,
    mutates_args=(),
    schema="(Tensor x, str op, int[] axis, bool keepdims, ScalarType? dtype, str? device,"
    " Tensor? where, Tensor? bias, Tensor? scales, Tensor? offsets, float? scale,"
    " Scalar? initial, float? correction, float? ord, bool skip_nan, bool exact, bool last)"
    " -> Tensor",
)
_operator.register_fake(_empty_result)
_operator.register_vmap(_batched)
_operator.register_autograd(_backward, setup_context=_save)

torch.library.custom_op(
    "warpfold::softmax_backward",
    _softmax_backward,
    mutates_args=(),
    schema="(str op, Tensor y, Tensor gradient, int[] axis, ScalarType dtype, Tensor? where,"
    " Tensor? offsets, Tensor? scales, float? scale) -> Tensor",
).register_fake(_empty_gradient)
