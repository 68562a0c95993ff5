"""CuPy arrays, on CuPy's current stream and memory pool."""

import math
from typing import Any

import cupy
import numpy as np

from .. import _core
from .dtypes import NUMPY_CODES, code_of, numpy_dtype
from .library import Array, Footprint, Launch, Library, Shape, View

_DLPACK_CUDA = 2

# These work on the current device, since switching takes as long as a small call.


def _empty(like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
    element = numpy_dtype(dtype)
    if strides is None:
        return cupy.ndarray(shape, element)
    memory = cupy.cuda.alloc(math.prod(shape) * element.itemsize)
    return cupy.ndarray(shape, element, memory, [s * element.itemsize for s in strides])


def _allocate(size: int) -> tuple[int, Any]:
    block = cupy.cuda.alloc(size)
    return block.ptr, block


def _launch() -> Launch:
    return cupy.cuda.get_current_stream().ptr, _allocate


def _is_on_current_device(array: Array) -> bool:
    return array.data.device_id == cupy.cuda.runtime.getDevice()


def _describe(array: Array) -> tuple[Any, ...]:
    data = array.data
    return data.ptr, array.dtype, array.shape, array.strides, (_DLPACK_CUDA, data.device_id)


class CuPy(Library):
    name = "CuPy"

    def view(self, array: Array) -> View:
        strides = tuple(stride // array.itemsize for stride in array.strides)
        device = self.device(array)
        return View(array.data.ptr, 0, code_of(array.dtype), array.shape, strides, device, array)

    def empty(self, like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
        with like.device:
            return _empty(like, shape, strides, dtype)

    def from_numpy(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        with like.device:
            return cupy.asarray(values)

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        return array.get()

    def device(self, array: Array) -> str:
        return f"cuda:{array.device.id}"

    def is_direct(self, array: Array) -> bool:
        steps = zip(array.shape, array.strides, strict=True)
        return all(length <= 1 or stride % array.itemsize == 0 for length, stride in steps)

    def convert(self, array: Array) -> Array:
        with array.device:
            return array.copy(order="K")

    def is_nonzero(self, array: Array) -> Array:
        with array.device:
            return array != 0

    def footprint(self, array: Array) -> Footprint:
        return Footprint(array.data.ptr, array.itemsize, array.shape, array.strides)

    def launch(self, like: Array) -> Launch:
        def allocate(size: int) -> tuple[int, Any]:
            with like.device:
                return _allocate(size)

        with like.device:
            return cupy.cuda.get_current_stream().ptr, allocate


LIBRARY = CuPy()
_core.register_type(
    cupy.ndarray, NUMPY_CODES, _empty, _is_on_current_device, None, (_describe, _launch), False
)
