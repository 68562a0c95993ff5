"""Hides the package's own code from torch.compile, which would check all that it traced before
each call of the compiled function. Only the operator reaches the graph."""

from typing import Any

import torch

from .._arrays.library import Array
from .._call.request import Call, Options, Result
from . import torch_calls


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(op: str, x: Array, axis: Any, keepdims: bool, dtype: Any, options: Options) -> Array:
    return torch_calls.as_operators(Call(x, axis, keepdims, None, [Result(op, options, dtype)]))[0]


def shortcut(op: str, x: Array, axis: Any, keepdims: bool, dtype: Any, options: Options) -> Array:
    """None for arguments that a graph cannot hold, and for a scale that changes."""
    for name, value in options.items():
        if value is not None and not isinstance(value, (torch.Tensor, bool, int, float, str)):
            return None
        if name == "scale" and torch_calls.varies(value):
            return None
    if dtype is not None and not isinstance(dtype, (torch.dtype, str)):
        return None
    return _in_graph(op, x, axis, keepdims, dtype, options)
