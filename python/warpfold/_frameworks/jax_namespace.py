"""JAX, as the gradient formulas see it. They run with 64-bit types switched on."""

from typing import Any

import jax
import jax.numpy as jnp

from .._arrays.library import Array, Shape
from .._call.descriptors import ARRAYS
from .._call.operands import given
from .._call.request import Options
from . import jax_ffi
from .gradients.namespace import Namespace


class _Jax(Namespace):
    module = jnp

    def astype(self, values: Array, dtype: Any) -> Array:
        return jnp.astype(values, dtype)

    def detach(self, values: Array) -> Array:
        return jax.lax.stop_gradient(values)

    def is_complex(self, values: Array) -> bool:
        return jnp.iscomplexobj(values)

    def is_floating(self, values: Array) -> bool:
        return jnp.issubdtype(values.dtype, jnp.floating)

    def complex(self, real: Array, imaginary: Array) -> Array:
        return jax.lax.complex(real, imaginary)

    def sgn(self, values: Array) -> Array:
        if self.is_complex(values):
            return self.divided(values, self.nonzero(abs(values)))
        return jnp.where(jnp.isnan(values), 0, jnp.sign(values))

    def exp2(self, whole_numbers: Array) -> Array:
        return jax.lax.bitcast_convert_type((whole_numbers.astype("int64") + 1023) << 52, "float64")

    def scalar(self, value: Any, dtype: Any, like: Array) -> Array:
        return jnp.full((), value, dtype)

    def arange(self, count: int, like: Array) -> Array:
        return jnp.arange(count)

    def take_or_zero(self, values: Array, indices: Array, axis: int) -> Array:
        padded = jnp.pad(values, [(1, 1) if a == axis else (0, 0) for a in range(values.ndim)])
        return jnp.take(padded, indices + 1, axis, mode="clip")

    def take_along_last(self, values: Array, indices: Array) -> Array:
        return jnp.take_along_axis(values, indices, -1)

    def with_parameter_gradients(
        self, op: str, x: Array, axes: Shape, options: Options, parameters: Options
    ) -> list[Array]:
        numbers = given(options)
        arrays = {name: numbers.pop(name) for name in ARRAYS if name in numbers}
        written = tuple((name, each.shape, each.dtype) for name, each in parameters.items())
        return jax_ffi.run(jax_ffi.Request(op, axes, True, numbers, (x.dtype,), written), x, arrays)


JAX = _Jax()
