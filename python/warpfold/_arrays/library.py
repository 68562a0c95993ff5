"""What the package needs of an array library."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .dtypes import TYPES, code_of

Array: TypeAlias = Any
"""A NumPy array or array-like, a PyTorch, CuPy, JAX or Dask array, or any DLPack producer."""
Shape: TypeAlias = tuple[int, ...]
# A stream, and what gives scratch memory on it as (address, owner).
Launch: TypeAlias = tuple[int, Callable[[int], tuple[int, Any]] | None]

DEVICE_DEFAULTS: Launch = (0, None)


class View(NamedTuple):
    """An array's memory, as the extension reads it."""

    address: int
    byte_offset: int
    dtype: int
    shape: Shape
    strides: Shape  # in elements
    device: str
    owner: Any  # keeps the memory alive


class Footprint(NamedTuple):
    """The bytes that an array covers."""

    address: int
    itemsize: int
    shape: Shape
    strides: Shape  # in bytes

    @classmethod
    def of(cls, view: View) -> "Footprint":
        size = TYPES[view.dtype].size
        strides = tuple(stride * size for stride in view.strides)
        return cls(view.address + view.byte_offset, size, view.shape, strides)

    def span(self) -> range:
        """From its lowest address to past its highest."""
        if 0 in self.shape:
            return range(self.address, self.address)
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        lowest = self.address + sum(reach for reach in reaches if reach < 0)
        return range(lowest, lowest + sum(map(abs, reaches)) + self.itemsize)

    def meets(self, other: "Footprint") -> bool:
        one, two = self.span(), other.span()
        return max(one.start, two.start) < min(one.stop, two.stop)


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Library(ABC):
    """`like` is always the call's input: what is made goes on its device."""

    name: str
    signed_totals = False  # sums and products of unsigned integers default to int64

    @abstractmethod
    def view(self, array: Array) -> View: ...

    @abstractmethod
    def empty(self, like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
        """A new array, with these dense strides if the library can."""

    @abstractmethod
    def from_numpy(self, values: np.ndarray[Any, Any], like: Array) -> Array: ...

    @abstractmethod
    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]: ...

    def adopt(self, value: Any) -> Array:
        """The array, or an error if it is of a kind that cannot be read."""
        return value

    def shape(self, array: Array) -> Shape:
        return tuple(array.shape)

    def dtype(self, array: Array) -> int:
        return code_of(array.dtype)

    def device(self, array: Array) -> str:
        return self.view(array).device

    def is_direct(self, array: Array) -> bool:
        """Whether `view` can read the array as it is. If not, `convert` makes a copy that is."""
        return True

    def convert(self, array: Array) -> Array:
        return array

    def convert_if_needed(self, array: Array) -> Array:
        return array if self.is_direct(array) else self.convert(array)

    def footprint(self, array: Array) -> Footprint:
        return Footprint.of(self.view(array))

    def refuse_gradient(self, array: Array, what: str) -> None:  # noqa: B027
        """Raises if the array awaits a gradient, which `what` would lose."""

    def will_write(self, out: Array) -> None:  # noqa: B027
        """Raises unless `out` may be written."""

    def was_written(self, out: Array) -> None:  # noqa: B027
        """Tells the library that `out` has new values."""

    def launch(self, like: Array) -> Launch:
        return DEVICE_DEFAULTS

    def result_dtype(self, op: str, dtype: int) -> int:
        """The default result type for an input of `dtype`."""
        return _core.result_dtype(op, dtype, self.signed_totals)

    def as_option(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        """Host values, as an array that a call on `like` takes beside it."""
        return self.from_numpy(values, like)

    def is_nonzero(self, array: Array) -> Array:
        return array != 0

    def deliver(self, result: Array, like: Array) -> Array:
        """What the caller gets for an array from `empty`, once its work is enqueued."""
        return result


def is_instance(value: Any, module: str, name: str) -> bool:
    """isinstance, without importing a library that the caller has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tracer(value: Any) -> bool:
    """Whether it stands for a JAX array under jit, vmap or grad."""
    return is_instance(value, "jax.core", "Tracer")
