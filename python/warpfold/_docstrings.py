"""Describes each parameter once, for the docstrings of all operations that take it."""

from types import ModuleType

from . import _core

_PARAMETERS = {
    "x": "The input. It is read in place, on its own device.",
    "axis": "The axes to reduce: an integer, a tuple of them, or None for all.",
    "keepdims": "Keep the reduced axes, with length 1.",
    "dtype": "The result type. An integer result wraps in it; a float is rounded once.",
    "out": "An array to write the result to. Its type is the result type.",
    "where": "Bools, broadcast to `x`. False positions are left out, of counts too.",
    "skip_nan": "Leave out NaNs, of counts too.",
    "exact": "Give the same bits on every device, layout and sharding.",
    "device": "A name from `devices()`, to send a host array there and bring the result back.",
    "initial": "A number that is folded in once.",
    "last": "Give the last of equal values, not the first.",
    "correction": "What to take off the count: 1 gives the unbiased variance.",
    "ord": "1, 2 or inf.",
    "scale": "A positive number, or an array with one value a slice.",
    "bias": "Floats, broadcast to `x` and added after scaling.",
    "state": "A merged, unfinished logsumexp state to normalise by, when `x` is a shard.",
}


def add_parameters(operations: ModuleType) -> None:
    for op in _core.OPS:
        function = getattr(operations, op, None)
        if function is not None and function.__doc__:
            lines = (f"    {n}: {_PARAMETERS[n]}" for n in ("x", "axis", *function.__kwdefaults__))
            function.__doc__ += "\n\nArgs:\n" + "\n".join(lines)
