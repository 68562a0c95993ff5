"""Keys, given as they are or prepared."""

import operator
from typing import Any

from ._arrays.containers import is_dask
from ._arrays.library import Array
from ._arrays.lookup import library_of
from ._call.dispatch import compute
from ._call.operands import option_array
from ._call.request import Options


class Grouping:
    """Keys that are sorted once, for many calls of `group` or `partial`.

    It lies on the device of `keys`, and holds a copy of them. Dask's keys are computed.

    Attributes:
        count: The number of groups.

    >>> by_key = wf.Grouping([1, 0, 1, 0], 2)
    >>> wf.group("sum", [1, 2, 3, 4], by_key)
    array([6, 4])
    """

    count: int

    def __init__(self, keys: Array, count: int) -> None:
        self.count = operator.index(count)
        keys = option_array("keys", keys.compute() if is_dask(keys) else keys)
        shape = library_of(keys).shape(keys)
        if len(shape) != 1:
            raise ValueError(f"keys has shape {shape}, but must have one axis")
        self._length = shape[0]
        dtype = "int32" if max(self._length, self.count) < 1 << 31 else "int64"
        self._sorted = compute(
            "grouping", keys, 0, False, dtype, None, None, {"groups": self.count}
        )

    def __repr__(self) -> str:
        return f"<warpfold.Grouping of {self._length} keys in {self.count} groups>"


def key_options(keys: Array | Grouping, count: Any) -> Options:
    """Under their names in C."""
    if isinstance(keys, Grouping):
        if count is not None and count != keys.count:
            raise ValueError(f"count is {count}, but the Grouping has {keys.count} groups")
        return {"grouping": keys._sorted, "groups": keys.count}
    if keys is None and count is None:
        return {}
    if keys is None or count is None:
        raise TypeError("keys need a count of groups, and a count needs keys")
    return {"keys": keys, "groups": count if isinstance(count, int) else operator.index(count)}
