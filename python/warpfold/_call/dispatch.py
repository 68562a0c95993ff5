"""Chooses the way of a call: quick in C if it is ordinary, else by a framework, or step by step."""

import sys
from collections.abc import Callable
from typing import Any

from .. import _core
from .._arrays.library import Array, Shape, is_instance
from .._arrays.lookup import library_of
from . import direct, emptied, masked, staging, tiles
from .operands import adopt
from .request import Adopted, Axis, Call, Options, Partial, Result, package
from .tracing import is_compiling, untraced

# Each gives a call's results, or None if the call is not its own. The top layer adds them.
FRAMEWORKS: list[Callable[[Call], list[Array] | None]] = []
# The same for one result with neither `out` nor `device`, where a Call would cost too much.
SHORTCUTS: list[Callable[[str, Array, Axis, bool, Any, Options], Array]] = []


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
    """`perform` for one result, spelled out because a tenth of a microsecond counts here. The
    several arrays of a fold may come as a list."""
    if "torch" not in sys.modules or not is_compiling():
        arrays = _core.quick(x, axis, keepdims, device, [(op, options, dtype, out)])
        if arrays is not None:
            return arrays[0]
    if out is None and device is None:
        for shortcut in SHORTCUTS:
            if (array := shortcut(op, x, axis, keepdims, dtype, options)) is not None:
                return array
    return _hand_over(Call(x, axis, keepdims, device, [Result(op, options, dtype, out)]))[0]


def perform(call: Call) -> list[Array]:
    arrays = None if is_compiling() else _core.quick(*call)
    return _hand_over(call) if arrays is None else _packaged(call, arrays)


def _packaged(call: Call, arrays: list[Array]) -> list[Array]:
    for index, array in enumerate(arrays):
        if type(array) is list:
            arrays[index] = package(call.results[index].options, array)
    return arrays


def _hand_over(call: Call) -> list[Array]:
    if is_instance(call.x, "numpy.ma", "MaskedArray") and (arrays := masked.quick(call)):
        return _packaged(call, arrays)
    for framework in FRAMEWORKS:
        results = framework(call)
        if results is not None:
            return results
    return execute(call)


def _is_direct(call: Adopted) -> bool:
    return all(direct.is_direct(call.x, result) for result in call.results)


@untraced
def execute(given: Call, what: str = "this call") -> list[Array]:
    """Runs a call now. It is refused if it would lose a gradient, under the name `what`."""
    call = adopt(given, what)
    for result in call.results:
        for out in result.outs():
            library_of(out).will_write(out)
    is_direct = _is_direct(call)
    if not is_direct:
        call = tiles.with_small_options_converted(call)
        is_direct = _is_direct(call)
    outputs = staging.execute(call) if is_direct else tiles.execute(call)
    for result, arrays in zip(call.results, outputs, strict=True):
        for out in result.outs():
            library_of(out).was_written(out)
        if result.out is None:
            arrays[:] = [library_of(call.x).deliver(array, call.x) for array in arrays]
        emptied.warn_unless_all(emptied.occupied(call, result), result.op)
    return [package(r.options, arrays) for r, arrays in zip(call.results, outputs, strict=True)]


def partial(call: Adopted, start: Shape | None, whole: Shape | None) -> Partial:
    way = staging.partial if direct.is_direct(call.x, call.result) else tiles.partial
    state = way(call, start, whole)
    return state._replace(occupied=emptied.occupied(call, call.result)) if call.masked else state
