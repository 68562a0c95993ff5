"""Tensor reductions and softmax on CUDA, Metal, OpenCL and SIMD CPUs.

    >>> import numpy as np, warpfold as wf
    >>> wf.argmax(np.array([[0, 9, 0], [9, 0, 0]]), axis=1)
    array([1, 0])

An input is a NumPy, PyTorch, CuPy, JAX or Dask array, or anything that speaks DLPack. It is read
in place, on its own device, and the result is an array of the same library.
"""

from . import _core, _docstrings, _numpy, _operations  # noqa: F401
from ._core import CompileError, DeviceError, UnavailableError, UnsupportedError
from ._operations import sum, prod, min, max, absmin, absmax, argmin, argmax, any, all, count_nonzero, bitwise_and, bitwise_or, bitwise_xor, mean, var, std, sum_squares, norm, logsumexp, softmax, log_softmax

__version__ = _core.VERSION
_close_devices = _core.close_devices

_docstrings.add_parameters(_operations)
