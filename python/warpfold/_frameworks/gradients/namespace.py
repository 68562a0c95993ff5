"""What the formulas need of a framework, and elementwise arithmetic on top of that which neither
overflows nor underflows on the way.

Only correctly rounded operators are used, so the bits are the same on every device and in every
layout. A framework's complex product, division and magnitude, and its square root, are not among
them.
"""

from abc import ABC, abstractmethod
from typing import Any

from ..._arrays.library import Array, Shape
from ..._call import dispatch
from ..._call.request import Options


def run(op: str, x: Array, axes: Shape, options: Options, dtype: Any = None) -> Array:
    """One of our own operations, which keeps the reduced axes."""
    return dispatch.compute(op, x, axes, True, dtype, None, None, options)


def broadcast_axes(shape: Shape, rank: int) -> Shape:
    """Those along which an array of this shape is broadcast."""
    return tuple(a for a, n in enumerate((1,) * (rank - len(shape)) + tuple(shape)) if n == 1)


class Namespace(ABC):
    """Any other name is that of `module`, where the frameworks agree on it, such as `where`."""

    module: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)

    @abstractmethod
    def astype(self, values: Array, dtype: Any) -> Array: ...

    @abstractmethod
    def detach(self, values: Array) -> Array: ...

    @abstractmethod
    def is_complex(self, values: Array) -> bool: ...

    @abstractmethod
    def is_floating(self, values: Array) -> bool:
        """And real."""

    @abstractmethod
    def complex(self, real: Array, imaginary: Array) -> Array: ...

    @abstractmethod
    def sgn(self, values: Array) -> Array:
        """0 at a real NaN."""

    @abstractmethod
    def exp2(self, whole_numbers: Array) -> Array:
        """Exact."""

    @abstractmethod
    def scalar(self, value: Any, dtype: Any, like: Array) -> Array: ...

    @abstractmethod
    def arange(self, count: int, like: Array) -> Array: ...

    @abstractmethod
    def take_or_zero(self, values: Array, indices: Array, axis: int) -> Array:
        """An index may also be -1 or the axis's length, and then gives 0."""

    @abstractmethod
    def take_along_last(self, values: Array, indices: Array) -> Array: ...

    @abstractmethod
    def with_parameter_gradients(
        self, op: str, x: Array, axes: Shape, options: Options, parameters: Options
    ) -> list[Array]:
        """A norm's backward operation: the gradient of x, and then that of each of `parameters`,
        which are named as their gradients are in C."""

    def expand(self, values: Array, shape: Shape) -> Array:
        return values if values.shape == shape else self.broadcast_to(values, shape)

    def double(self, values: Array) -> Array:
        return self.astype(values, self.complex128 if self.is_complex(values) else self.float64)

    def nonzero(self, divisor: Array) -> Array:
        return self.where(divisor == 0, 1, divisor)

    def times(self, values: Array, real: Array | float) -> Array:
        if self.is_complex(values):
            return self.complex(values.real * real, values.imag * real)
        return values * real

    def divided(self, values: Array, real: Array) -> Array:
        if self.is_complex(values):
            return self.complex(values.real / real, values.imag / real)
        return values / real

    def largest_part(self, values: Array) -> Array:
        """Within a factor of the magnitude, and with no gradient. A real value keeps its sign."""
        values = self.detach(values)
        if self.is_complex(values):
            return self.maximum(abs(values.real), abs(values.imag))
        return values

    def power_of_two(self, sizes: Array) -> Array:
        """The greatest one that is no larger, by which division is exact. 1 for 0, inf and NaN."""
        powers = sizes / (2 * self.frexp(sizes)[0])
        return self.where(self.isfinite(powers), powers, 1)

    def magnitude(self, values: Array, exact: bool) -> Array:
        return run("norm", values, (), {"exact": exact}) if self.is_complex(values) else abs(values)

    def direction(self, values: Array, exact: bool) -> Array:
        if not self.is_complex(values):
            return self.sgn(values)
        near_one = self.divided(values, self.power_of_two(self.largest_part(values)))
        return self.divided(near_one, self.nonzero(self.magnitude(near_one, exact)))
