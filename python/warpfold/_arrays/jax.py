"""JAX arrays. Concrete ones are read through DLPack, and tracers go to _frameworks."""

from typing import Any

import jax
import jax.experimental
import numpy as np

from .dlpack import DLPack, upload
from .dtypes import code_of, numpy_dtype
from .library import Array, Shape, View, is_tracer

_enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64  # moved in 0.8


class Jax(DLPack):
    name = "JAX"

    def view(self, array: Array) -> View:
        if is_tracer(array):
            raise TypeError("this call reads concrete JAX arrays, so not under jit, vmap or grad")
        if len(array.devices()) != 1:
            raise ValueError("the JAX array lies on several devices; reduce its shards to states")
        return super().view(array)

    def shape(self, array: Array) -> Shape:
        return array.shape

    def dtype(self, array: Array) -> int:
        return code_of(array.dtype)

    def result_dtype(self, op: str, dtype: int) -> int:
        # Unless jax_enable_x64 is set, JAX has no 64-bit types.
        return code_of(jax.dtypes.canonicalize_dtype(numpy_dtype(super().result_dtype(op, dtype))))

    def as_option(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        if is_tracer(like):
            return values
        with _enable_x64(True):  # or a seed would lose its upper half
            return self.deliver(upload(values, self.view(like).device), like)

    def is_nonzero(self, array: Array) -> Array:
        with jax.ensure_compile_time_eval():
            return array != 0


LIBRARY = Jax()
