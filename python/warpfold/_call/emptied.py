"""Warns of slices that an input's mask leaves empty. Its own library would mask their results,
where ours are plain numbers."""

import numpy as np

from .._arrays.library import Array
from .._arrays.warning import warn
from . import direct
from .descriptors import OPERATIONS
from .request import Adopted, Result, cuts_of


def matters(result: Result) -> bool:
    """Whether an empty slice of this result needs the warning."""
    operation, options = OPERATIONS[result.op], result.options
    if operation.maps or operation.result == "count" or result.op in ("top_k", "sample"):
        return False
    return (
        not options.get("scan") and options.get("empty") is None and options.get("initial") is None
    )


def occupied(call: Adopted, result: Result) -> Array:
    """Which slices have a position that counts, or None if an empty one needs no warning."""
    if not (call.masked and matters(result)):
        return None
    options = result.options
    where = np.broadcast_to(options["where"], call.x.shape)
    segments = cuts_of(options)
    return direct.execute(Adopted(where, call.axes, False, None, [Result("any", segments)]))[0][0]


def warn_unless_all(occupied: Array, op: str) -> None:
    if occupied is not None and not occupied.all():
        warn(
            f"{np.count_nonzero(~occupied)} of {occupied.size} slices have only masked or missing "
            f"elements. Their {op} is not masked, but a plain value; choose it with empty="
        )
