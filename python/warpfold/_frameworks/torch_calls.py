"""Shows a call on tensors to autograd, or as an operator to whatever else is watching."""

# What torch.compile traces on the way to an operator must not call the extension.

from typing import Any

import numpy as np
import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.contents import Contents
from .._arrays.dtypes import code_of
from .._arrays.library import Array
from .._arrays.lookup import library_of
from .._call import dispatch, operands
from .._call.descriptors import ARRAY_FORM, ARRAYS, NUMBERS, OPERATIONS, USERS_OWN
from .._call.request import Call, Options, Result, cuts_of
from .._call.tracing import untraced
from . import torch_autograd, torch_folds, torch_operators
from .gradients.slices import used_positions
from .torch_namespace import TORCH


def apply(call: Call) -> list[Array] | None:
    """None if nothing needs to see the call."""
    given = [value for value in call.arguments() if isinstance(value, torch.Tensor)]
    is_eager = tensors.is_eager(given)
    if is_eager and not any(map(tensors.awaits_gradient, given)):
        return None
    return _results(call, True) if is_eager else as_operators(call)


def as_operators(call: Call) -> list[Array]:
    for tensor in call.arguments():
        if isinstance(tensor, torch.Tensor):
            tensors.refuse_layout(tensor)
            tensors.refuse_tangent(tensor)
    return _results(call, False)


def _results(call: Call, is_eager: bool) -> list[Array]:
    for result in call.results:
        has_no_gradient = result.op in USERS_OWN and result.options["fold"]._backward is None
        if has_no_gradient or result.options.get("state") is not None:
            return dispatch.execute(
                call, "a user's fold with no backward, or a softmax by a state,"
            )
    return [_apply_one(call, result, is_eager) for result in call.results]


@untraced
def _converted(name: str, value: Any, x: Array) -> Array:
    array = operands.adopt_array(name, value, Contents(x))
    if isinstance(array, torch.Tensor):
        return array
    library = library_of(array)
    return tensors.LIBRARY.from_numpy(library.to_numpy(library.convert_if_needed(array)), x)


def _as_tensor(name: str, value: Any, x: Array) -> Array:
    """PyTorch's own operators take nothing else."""
    if isinstance(value, torch.Tensor):
        return value
    is_plain = isinstance(value, operands.LITERALS) or type(value) is np.ndarray
    if not (is_plain and torch.compiler.is_dynamo_compiling()):
        return _converted(name, value, x)
    tensor = torch.as_tensor(value, device=x.device)
    if name not in operands.FLOAT_OPTIONS or tensor.dtype == torch.bool or tensor.is_complex():
        return tensor
    dtype = torch.float64 if x.dtype == torch.float64 or name == "qs" else torch.float32
    return torch.as_tensor(value, dtype=dtype, device=x.device)


def varies(scale: Any) -> bool:
    """Whether torch.compile has seen this number change. As an operator's argument it would be
    fixed, and each new temperature compiled afresh."""
    if not torch.compiler.is_dynamo_compiling() or not isinstance(scale, (int, float)):
        return False
    return not torch.fx.experimental.symbolic_shapes.has_static_value(scale)


def operator_options(x: Array, options: Options, dtype: Any) -> Options:
    """Those that are set, as tensors and numbers, under the operator's names."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in [name for name in given if name in ARRAY_FORM]:
        value = given[name]
        is_number = isinstance(value, (int, float))  # PyTorch 2.11 cannot trace hasattr of one
        is_array = not is_number and hasattr(value, "ndim") and value.ndim
        if is_array or isinstance(value, (torch.Tensor, list, tuple)):
            given[ARRAY_FORM[name]] = given.pop(name)
    scale: Any = given.get("scale")
    if varies(scale) and scale > 0:
        real = torch.float64 if torch.float64 in (x.dtype, dtype) else torch.float32
        given["scales"] = x.new_ones((), dtype=real) * given.pop("scale")
    for name in list(given):
        if name in ARRAYS:
            given[name] = _as_tensor(name, given[name], x)
        elif name in NUMBERS and not isinstance(given[name], (torch.SymInt, torch.SymFloat)):
            given[name] = operands.number(name, given[name])
    return given


def _axes(call: Call) -> list[Any]:
    if not torch.compiler.is_dynamo_compiling():
        return list(_core.reduced_axes(call.axis, call.x.ndim))
    named = range(call.x.ndim) if call.axis is None else call.axis
    return list(named) if isinstance(named, (range, tuple, list)) else [named]


def _copied(out: Array, y: Array) -> Array:
    if out.dtype != y.dtype:
        raise TypeError(f"out holds {out.dtype}, not {y.dtype}")
    if out.shape != y.shape:
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(y.shape)}")
    return out.copy_(y)


def _total(x: Array, residual: Array) -> Array:
    if not (x.is_floating_point() and residual.is_floating_point()):
        raise TypeError(f"x and residual hold {x.dtype} and {residual.dtype}, but must be floats")
    wider = [tensor.dtype for tensor in (x, residual) if tensor.element_size() > 1]
    dtype = torch.promote_types(wider[0], wider[-1]) if wider else torch.float32
    total = x.to(dtype) + residual.to(dtype)
    if total.shape != x.shape:
        shapes = tuple(residual.shape), tuple(x.shape)
        raise ValueError(f"residual has shape {shapes[0]}, which does not broadcast to {shapes[1]}")
    return total


def _with_residual(call: Call, op: str, options: Options, dtype: Any) -> list[Array]:
    """For a tracer. The operator has one result, so the sum is PyTorch's."""
    x = call.x
    if options.get("skip_nan"):
        raise ValueError("skip_nan is set, but would miss the NaNs of residual; use where")
    total, axes = _total(x, options.pop("residual")), tuple(a % x.ndim for a in _axes(call))
    used = used_positions(TORCH, total, axes, options)
    total = total if used is None else torch.where(used, total, 0)
    if dtype is None:
        dtype = x.dtype if x.element_size() > 1 else torch.float32
    settings = list(axes), False, dtype, call.device
    return [torch_operators.reduce(total, op, *settings, options), total]


def _torch_dtype(dtype: Any, out: Array) -> Any:
    if out is not None and not isinstance(out, torch.Tensor):
        raise TypeError(f"out must be a tensor, not {type(out).__name__}")
    if dtype is None:
        return None if out is None else out.dtype
    return dtype if isinstance(dtype, torch.dtype) else tensors.DTYPES[code_of(dtype)]


def _outputs(call: Call, op: str, options: Options, dtype: Any, is_eager: bool) -> list[Array]:
    x, keepdims = call.x, bool(call.keepdims)
    if OPERATIONS[op].selects:
        for name in cuts_of(options):
            raise ValueError(f"{name} is given, but {op} does not take it")
        return torch_operators.select(x, op, _axes(call), keepdims, dtype, call.device, options)
    if is_eager:
        y = torch_autograd.record(op, x, call.axis, keepdims, dtype, call.device, options)
        return list(y) if "residual" in options else [y]
    if "residual" in options:
        return _with_residual(call, op, options, dtype)
    return [torch_operators.reduce(x, op, _axes(call), keepdims, dtype, call.device, options)]


def _apply_one(call: Call, result: Result, is_eager: bool) -> Array:
    if result.op in USERS_OWN:
        given = operands.given(result.options)
        given |= {name: _as_tensor(name, given[name], call.x) for name in given if name in ARRAYS}
        return torch_folds.record(call, result._replace(options=given))
    outs = result.outs()
    dtype = _torch_dtype(result.dtype, outs[0] if outs else None)
    options = operator_options(call.x, result.options, dtype)
    arrays = _outputs(call, result.op, options, dtype, is_eager)
    if outs and len(outs) != len(arrays):
        raise ValueError(f"out has {len(outs)} arrays, but {result.op} gives {len(arrays)}")
    if outs:
        arrays = [_copied(outs[i], array) for i, array in enumerate(arrays)]
    return arrays[0] if len(arrays) == 1 else tuple(arrays)
