"""What the vmap of either framework needs: its batch becomes a kept axis in front."""

from typing import Any

from .._arrays.library import Array, Shape
from .._call import per_slice
from .._call.descriptors import PER_SLICE


def lined_up(xp: Any, name: str, array: Array, x: Array, axes: Shape, is_cut: bool) -> Array:
    """An option with the rank of x. Both have the batch in front, the option perhaps with length 1,
    and `axes` does not count it."""
    own, shape = tuple(array.shape[1:]), tuple(x.shape[1:])
    if name in PER_SLICE:
        if not is_cut:
            per_slice.warn_if_ambiguous(name, own, shape, axes)
        array = array[(slice(None), *per_slice.new_axes(name, own, shape, axes, is_cut))]
    array = array[(slice(None), *[None] * (x.ndim - array.ndim))]
    # A seed that is broadcast over the batch would make each member draw differently.
    return xp.broadcast_to(array, (x.shape[0], *array.shape[1:])) if name == "seeds" else array
