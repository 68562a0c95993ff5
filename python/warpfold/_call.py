"""The way of a call: quick in C if it is ordinary, else step by step through this module."""

import sys
from typing import Any, NamedTuple

from . import _core, _operands
from ._dtypes import DEFAULT, NAMES, code_of
from ._library import Array, Shape, View, is_instance, library_of
from ._operands import Axis, Options


class Result(NamedTuple):
    """One result that is asked for. A user's fold is the op "fold", with the option `fold`."""

    op: str
    options: Options
    dtype: Any = None
    out: Array = None


class Call(NamedTuple):
    x: Array
    axis: Axis
    keepdims: bool
    device: str | None
    results: list[Result]


class Layout(NamedTuple):
    dtype: int
    shape: Shape
    strides: Shape | None
    state_bytes: int


def compute(
    op: str,
    x: Array,
    axis: Axis,
    keepdims: bool,
    dtype: Any,
    out: Array,
    device: str | None,
    options: Options,
) -> Array:
    if out is None and device is None:
        torch = sys.modules.get("torch")
        if torch is None or not torch.compiler.is_dynamo_compiling():
            result = _core.quick(op, x, axis, keepdims, dtype, options)
            if result is not None:
                return result
    return perform(Call(x, axis, keepdims, device, [Result(op, options, dtype, out)]))[0]


def perform(call: Call) -> list[Array]:
    """Hands the call to a framework that must see it, or else executes it."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(call.x, torch.Tensor):
        from . import _torch_ops

        if _torch_ops.is_needed(call):
            return _torch_ops.apply(call)
    elif is_instance(call.x, "dask.array", "Array"):
        from . import dask

        return dask._apply(call)
    return execute(call)


def adopt(call: Call, what: str) -> Call:
    """The same call on arrays and a tuple of axes. It is refused if a gradient would be lost."""
    x, axes, adopted = _operands.adopt(call.x, call.axis, [r.options for r in call.results])
    for options in adopted:
        for array in _operands.arrays_of(x, options):
            library_of(array).refuse_gradient(array, what)
    results = [r._replace(options=o) for r, o in zip(call.results, adopted, strict=True)]
    return Call(x, axes, bool(call.keepdims), call.device, results)


def execute(call: Call) -> list[Array]:
    call = adopt(call, "this call")
    for result in call.results:
        if result.out is not None:
            library_of(result.out).will_write(result.out)
    if not all(map(_is_direct, call.results)) or not library_of(call.x).is_direct(call.x):
        from . import _tiles

        return [_tiles.execute(call, result) for result in call.results]
    return execute_direct(call)


def _is_direct(result: Result) -> bool:
    arrays = [result.options.get(name) for name in _operands.BROADCAST] + [result.out]
    return all(array is None or library_of(array).is_direct(array) for array in arrays)


def execute_direct(call: Call) -> list[Array]:
    """Runs an adopted call whose input and outputs can be viewed as they are."""
    if (device := other_device(call)) is not None:
        from . import _staging

        return _staging.execute(call, device)
    library, x = library_of(call.x), call.x
    source = library.view(x)
    requests, arrays, views = [], [], []
    for result in call.results:
        options = _operands.for_extension(result.options, x, source.device)
        requests.append((result.op, options, len(views)))
        if result.out is None:
            dtype, shape, strides, _ = lay_out(call, result, source, options, code_of(result.dtype))
            arrays.append(library.empty(x, shape, strides, dtype))
            views.append(library_of(arrays[-1]).view(arrays[-1]))
        else:
            arrays.append(result.out)
            views.append(_operands.view_beside("out", result.out, x, source.device))
            check_out(result, views[-1], lay_out(call, result, source, options, views[-1].dtype))
    _core.run(source.device, source, call.axis, tuple(requests), tuple(views), library.launch(x))
    pairs = zip(call.results, arrays, strict=True)
    return [library.deliver(array, x) if r.out is None else array for r, array in pairs]


def other_device(call: Call) -> str | None:
    """The device that a host array is to be sent to, if it is."""
    if call.device is None:
        return None
    if not isinstance(call.device, str):
        raise TypeError(f"device must be a name from warpfold.devices(), not {call.device!r}")
    here = library_of(call.x).view(call.x).device
    if call.device.lower() in ("auto", here.partition(":")[0]) and here != "cpu":
        return None
    device = _core.describe_device(call.device)[0]
    if device != here and here != "cpu":
        raise ValueError(f"the input is on {here}; only host arrays can be sent to {device}")
    return None if device == here else device


def lay_out(call: Call, result: Result, source: View, options: Options, dtype: int) -> Layout:
    """What a result looks like, in the type asked for or else its library's default."""
    arguments = source.device, source, call.axis, result.op, options
    layout = Layout(*_core.query(*arguments, dtype, call.keepdims))
    if dtype == DEFAULT:
        dtype = library_of(call.x).result_dtype(result.op, layout.dtype)
        if dtype != layout.dtype:
            return Layout(*_core.query(*arguments, dtype, call.keepdims))
    return layout


def check_out(result: Result, out: View, layout: Layout) -> None:
    if code_of(result.dtype) not in (DEFAULT, out.dtype):
        raise TypeError(f"out holds {NAMES[out.dtype]}, but dtype is {result.dtype}")
    if out.shape != layout.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {layout.shape}")
