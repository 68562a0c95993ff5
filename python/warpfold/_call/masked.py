"""The quick way for NumPy's masked arrays: their data, with the mask as `where`."""

import numpy as np

from .. import _core
from .._arrays.library import Array
from . import emptied
from .request import Call, Result, cuts_of


def quick(call: Call) -> list[Array] | None:
    """As `_core.quick`. A subclass may carry more than a mask, such as units."""
    x = call.x
    if type(x) is not np.ma.MaskedArray or x.baseclass is not np.ndarray or x.dtype.names:
        return None
    data, mask = np.asarray(x), np.ma.getmask(x)
    if mask is np.ma.nomask or not mask.any():
        return _core.quick(data, *call[1:])
    if not mask.ndim or any(result.options.get("where") is not None for result in call.results):
        return None
    present = ~mask
    results = [
        Result(op, options | {"where": present}, *rest) for op, options, *rest in call.results
    ]
    arrays = _core.quick(data, call.axis, call.keepdims, call.device, results)
    for result in filter(emptied.matters, results if arrays else ()):
        occupied = _core.quick(
            present, call.axis, False, None, [("any", cuts_of(result.options), None, None)]
        )
        emptied.warn_unless_all(occupied and occupied[0], result.op)
    return arrays
