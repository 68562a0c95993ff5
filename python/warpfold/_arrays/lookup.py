"""Which library an array belongs to. None is imported unless the caller has imported it."""

from typing import Any

import numpy as np

from . import dlpack, numpy
from .library import Library, is_instance, is_tracer

_by_type: dict[type, Library] = {}


def _find(value: Any) -> Library:
    if is_instance(value, "torch", "Tensor"):
        from . import torch

        return torch.LIBRARY
    if is_instance(value, "cupy", "ndarray"):
        from . import cupy

        return cupy.LIBRARY
    if is_instance(value, "jax", "Array") or is_tracer(value):
        from . import jax

        return jax.LIBRARY
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return numpy.LIBRARY
    return dlpack.LIBRARY


def library_of(value: Any) -> Library:
    library = _by_type.get(type(value))
    if library is None:
        library = _by_type[type(value)] = _find(value)
    return library
