"""NumPy arrays, and whatever NumPy can make one of."""

from typing import Any

import numpy as np

from . import _core
from ._dtypes import NUMPY, NUMPY_CODES, code_of
from ._library import Array, Footprint, Library, Shape, View, is_instance


def is_masked(value: Any) -> bool:
    return is_instance(value, "numpy.ma", "MaskedArray")


def _empty(like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
    element = NUMPY[dtype]
    if strides is None:
        return np.empty(shape, element)
    return np.ndarray(shape, element, strides=[stride * element.itemsize for stride in strides])


class NumPy(Library):
    name = "NumPy"
    empty = staticmethod(_empty)

    def adopt(self, value: Any) -> Array:
        if type(value) is np.ndarray:
            return value
        if is_instance(value, "dask.array", "Array"):
            raise TypeError("this would compute a whole Dask array in memory; call compute() first")
        if is_masked(value) or (isinstance(value, list | tuple) and any(map(is_masked, value))):
            return np.ma.asarray(value)
        return np.asarray(value)

    def view(self, array: Array) -> View:
        dtype = NUMPY_CODES.get(array.dtype) or code_of(array.dtype)
        return View(*_core.view_buffer(array, dtype))

    def from_numpy(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        return values

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        return array

    def device(self, array: Array) -> str:
        return "cpu"

    def is_direct(self, array: Array) -> bool:
        if not (array.flags.aligned and array.dtype.isnative):
            return False
        # A complex array counts as aligned even if its strides are no whole elements.
        return array.dtype.kind != "c" or not any(step % array.itemsize for step in array.strides)

    def convert(self, array: Array) -> Array:
        return array.astype(NUMPY[code_of(array.dtype)], order="K", copy=True)

    def footprint(self, array: Array) -> Footprint:
        return Footprint(array.ctypes.data, array.itemsize, array.shape, array.strides)

    def will_write(self, out: Array) -> None:
        if not isinstance(out, np.ndarray) or is_masked(out):
            raise TypeError(f"out must be an array with no mask, not {type(out).__name__}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def deliver(self, result: Array, like: Array) -> Array:
        return result if result.ndim else result[()]


LIBRARY = NumPy()
_spellings = NUMPY_CODES | {dtype.type: code for dtype, code in NUMPY_CODES.items()}
for _type in (np.ndarray, np.memmap):
    _core.register_type(_type, _spellings, _empty, None, None, None, False)
