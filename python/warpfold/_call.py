"""The way of a call: quick in C if it is ordinary, else step by step through this module."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

from . import _core, _operands
from ._dtypes import DEFAULT, NAMES, NUMPY, code_of
from ._library import Array, Shape, View, is_instance, library_of
from ._operands import Axis, Options

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


class Result(NamedTuple):
    """One result that is asked for. A user's fold is the op "fold", with the options `fold` and
    `params`, which is packed."""

    op: str
    options: Options
    dtype: Any = None
    out: Array = None  # a tuple, for a fold with several results

    def outs(self) -> list[Array]:
        if self.out is None:
            return []
        return list(self.out) if isinstance(self.out, tuple) and self.out else [self.out]

    def asked_dtype(self) -> Any:
        """`dtype`, or else what `out` implies. A fold's is that of its real results only."""
        if self.dtype is not None:
            return self.dtype
        dtypes = [NUMPY[library_of(out).dtype(out)] for out in self.outs()]
        if self.op == "fold":
            dtypes = [dtype for dtype in dtypes if dtype.kind not in "biu"]
        return max(dtypes, key=lambda dtype: dtype.itemsize, default=None)


class Call(NamedTuple):
    x: Array
    axis: Axis
    keepdims: bool
    device: str | None
    results: list[Result]


class Layout(NamedTuple):
    dtypes: tuple[int, ...]
    shape: Shape
    strides: Shape | None
    state_bytes: int

    def dtype_to_ask(self, result: Result) -> Any:
        """What gives these types again, whatever the library."""
        return result.asked_dtype() if result.op == "fold" else NUMPY[self.dtypes[0]]


def untraced(function: Callable[_Arguments, _Value]) -> Callable[_Arguments, _Value]:
    """Makes torch.compile run the function as it is, between two graphs."""
    hidden: list[Callable[_Arguments, _Value]] = []

    @functools.wraps(function)
    def wrapper(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Value:
        if not hidden and hasattr(sys.modules.get("torch._dynamo"), "disable"):
            hidden.append(sys.modules["torch"].compiler.disable(function))
        return (hidden[0] if hidden else function)(*arguments, **keywords)

    return wrapper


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
    """`perform` for one result, spelled out because a tenth of a microsecond counts here."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.compiler.is_dynamo_compiling():
        arrays = _core.quick(x, axis, keepdims, device, [(op, options, dtype, out)])
        if arrays is not None:
            return arrays[0]
    return _hand_over(Call(x, axis, keepdims, device, [Result(op, options, dtype, out)]))[0]


def perform(call: Call) -> list[Array]:
    torch = sys.modules.get("torch")
    if torch is None or not torch.compiler.is_dynamo_compiling():
        arrays = _core.quick(*call)
        if arrays is not None:
            for index, array in enumerate(arrays):
                if type(array) is list:
                    arrays[index] = package(call.results[index].options, array)
            return arrays
    return _hand_over(call)


def _hand_over(call: Call) -> list[Array]:
    """Gives the call to a framework that must see it, or else executes it."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(call.x, torch.Tensor):
        from . import torch_ops

        if torch_ops.is_needed(call):
            return torch_ops.apply(call)
    elif is_instance(call.x, "dask.array", "Array"):
        from . import _dask

        return _dask.apply(call)
    return execute(call)


def adopt(call: Call, what: str | None) -> Call:
    """The same call on arrays and a tuple of axes, refused if `what` would lose a gradient."""
    x, axes, adopted = _operands.adopt(call.x, call.axis, [r.options for r in call.results])
    if what is not None:
        for array in (a for options in adopted for a in _operands.arrays_of(x, options)):
            library_of(array).refuse_gradient(array, what)
    results = [r._replace(options=o) for r, o in zip(call.results, adopted, strict=True)]
    return Call(x, axes, bool(call.keepdims), call.device, results)


@untraced
def execute(call: Call, what: str = "this call") -> list[Array]:
    call = adopt(call, what)
    for result in call.results:
        for out in result.outs():
            library_of(out).will_write(out)
    if all(is_direct(call.x, result) for result in call.results):
        outputs = execute_direct(call)
    else:
        from . import _tiles

        outputs = _tiles.execute(call)
    for result, arrays in zip(call.results, outputs, strict=True):
        for out in result.outs():
            library_of(out).was_written(out)
        if result.out is None:
            arrays[:] = [library_of(call.x).deliver(array, call.x) for array in arrays]
    return [package(r.options, arrays) for r, arrays in zip(call.results, outputs, strict=True)]


def package(options: Options, arrays: list[Array]) -> Array:
    """The one array of a result, or the named tuple of a fold that has several."""
    return arrays[0] if len(arrays) == 1 else options["fold"]._results(*arrays)


def is_direct(x: Array, result: Result) -> bool:
    arrays = [x, *map(result.options.get, _operands.BROADCAST), *result.outs()]
    return all(array is None or library_of(array).is_direct(array) for array in arrays)


def execute_direct(call: Call) -> list[list[Array]]:
    """Runs an adopted call whose arrays can be viewed as they are. Gives each result's outputs."""
    if (device := other_device(call)) is not None:
        from . import _staging

        return _staging.execute(call, device)
    library, x = library_of(call.x), call.x
    source = library.view(x)
    requests, outputs = [], []
    views: list[View] = []
    for result in call.results:
        options = _operands.for_extension(result.options, x, source.device)
        requests.append((result.op, options, len(views)))
        if result.out is None:
            outputs.append(allocate(x, lay_out(call, result, source, options)))
            views += [library_of(array).view(array) for array in outputs[-1]]
        else:
            outputs.append(result.outs())
            outs = [_operands.view_beside("out", out, x, source.device) for out in outputs[-1]]
            check_out(result, outs, lay_out(call, result, source, options))
            views += outs
    _core.run(source.device, source, call.axis, tuple(requests), tuple(views), library.launch(x))
    return outputs


def allocate(like: Array, layout: Layout) -> list[Array]:
    empty = library_of(like).empty
    return [empty(like, layout.shape, layout.strides, dtype) for dtype in layout.dtypes]


@functools.lru_cache(maxsize=256)
def _full_name(device: str) -> str:
    """Remembered, since finding what "auto" or "opencl" stands for opens a device."""
    return _core.describe_device(device)[0]


def other_device(call: Call) -> str | None:
    """The device that a host array is to be sent to, if it is."""
    if call.device is None:
        return None
    if not isinstance(call.device, str):
        raise TypeError(f"device must be a name from warpfold.devices(), not {call.device!r}")
    here = library_of(call.x).device(call.x)
    if call.device.lower() in ("auto", here.partition(":")[0]) and here != "cpu":
        return None
    device = _full_name(call.device)
    if device != here and here != "cpu":
        raise ValueError(f"the input is on {here}; only host arrays can be sent to {device}")
    return None if device == here else device


def lay_out(call: Call, result: Result, source: View, options: Options) -> Layout:
    """What a result looks like, in the type asked for or else its library's default."""
    arguments = source.device, source, call.axis, result.op, options
    dtype = code_of(result.asked_dtype())
    layout = Layout(*_core.query(*arguments, dtype, call.keepdims))
    if dtype == DEFAULT and result.op != "fold":
        dtype = library_of(call.x).result_dtype(result.op, layout.dtypes[0])
        if dtype != layout.dtypes[0]:
            return Layout(*_core.query(*arguments, dtype, call.keepdims))
    return layout


def check_out(result: Result, outs: list[View], layout: Layout) -> None:
    if len(outs) != len(layout.dtypes):
        raise ValueError(f"out has {len(outs)} arrays, but {result.op} gives {len(layout.dtypes)}")
    for out, dtype in zip(outs, layout.dtypes, strict=True):
        if out.dtype != dtype:
            raise TypeError(f"out holds {NAMES[out.dtype]}, not {NAMES[dtype]}")
        if out.shape != layout.shape:
            raise ValueError(f"out has shape {out.shape}, but the result has {layout.shape}")
