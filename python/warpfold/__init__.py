"""Tensor reductions, scans, softmax, norms, losses and sampling on CUDA, Metal, OpenCL and CPUs.

    >>> import numpy as np, warpfold as wf
    >>> wf.argmax(np.array([[0, 9, 0], [9, 0, 0]]), axis=1)
    array([1, 0])

An input is a NumPy, PyTorch, CuPy, JAX or Dask array, or anything that speaks DLPack. It is read
in place, on its own device, and the result is an array of the same library. A slice is the elements
that one result is made from: above, a row.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from . import _core, _frameworks  # noqa: F401
from ._compound import explain, group, reduce, scan, segment
from ._core import CompileError, DeviceError, UnavailableError, UnsupportedError
from ._cumulative import cumulative_prod, cumulative_sum
from ._devices import Device, devices
from ._folds import Fold
from ._grouping import Grouping
from ._operations import (
    absmax,
    absmin,
    all,
    any,
    argmax,
    argmin,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    count,
    count_nonzero,
    cross_entropy,
    entropy,
    kl_div,
    layer_norm,
    log_softmax,
    logsumexp,
    max,
    mean,
    median,
    min,
    norm,
    normalize,
    prod,
    rms_norm,
    softmax,
    std,
    sum,
    sum_squares,
    var,
)
from ._selection import quantile, sample, top_k
from ._states import State, finish, merge, partial

__all__ = [
    "CompileError",
    "Device",
    "DeviceError",
    "Fold",
    "Grouping",
    "State",
    "UnavailableError",
    "UnsupportedError",
    "absmax",
    "absmin",
    "all",
    "any",
    "argmax",
    "argmin",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "count",
    "count_nonzero",
    "cross_entropy",
    "cumulative_prod",
    "cumulative_sum",
    "devices",
    "entropy",
    "explain",
    "finish",
    "group",
    "kl_div",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "median",
    "merge",
    "min",
    "norm",
    "normalize",
    "partial",
    "prod",
    "quantile",
    "reduce",
    "rms_norm",
    "sample",
    "scan",
    "segment",
    "softmax",
    "std",
    "sum",
    "sum_squares",
    "top_k",
    "var",
]
__version__ = _core.VERSION
_close_devices = _core.close_devices

if not TYPE_CHECKING:  # to a type checker, this would make every misspelt name valid

    def __getattr__(name):
        if name in ("distributed", "nn", "torch_ops"):  # these import PyTorch, so only on demand
            return _import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
