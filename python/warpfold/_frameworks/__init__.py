"""The top layer: frameworks that must see a call, to record it or to spread it over chunks.
Each is imported when a call first needs it."""

import sys
from collections.abc import Callable
from typing import Any

from .._arrays.containers import holds_dask
from .._arrays.library import Array, is_tracer
from .._call.dispatch import FRAMEWORKS, SHORTCUTS
from .._call.request import Call
from .._call.tracing import is_compiling

_LOADED: list[Callable[..., Array]] = []


def _torch_shortcut(op: str, x: Array, *rest: Any) -> Array:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        return None
    if is_compiling():
        from . import torch_compile

        return torch_compile.shortcut(op, x, *rest)
    if not _LOADED:  # an import statement takes as long as the rest of the way to autograd
        from . import torch_autograd

        _LOADED.append(torch_autograd.shortcut)
    return _LOADED[0](op, x, *rest)


def _by_torch(call: Call) -> list[Array] | None:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(call.x, torch.Tensor):
        return None
    from . import torch_calls

    return torch_calls.apply(call)


def _by_jax(call: Call) -> list[Array] | None:
    if "jax" not in sys.modules or not any(is_tracer(value) for value in call.arguments()):
        return None
    from . import jax_calls

    return jax_calls.apply(call)


def _by_dask(call: Call) -> list[Array] | None:
    if "dask.array" not in sys.modules or not holds_dask(call.x):
        return None
    from . import dask

    return dask.apply(call)


FRAMEWORKS += [_by_torch, _by_jax, _by_dask]
SHORTCUTS.append(_torch_shortcut)
