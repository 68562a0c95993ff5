"""The scans of the Python array API standard."""

import sys
from typing import Any

from ._arrays.containers import is_dask
from ._arrays.library import Array, is_instance
from ._call import operands
from ._call.request import Call
from ._compound import reduce, scan
from ._keywords import with_other_names


def _after(first: Array, rest: Array, axis: int) -> Array:
    """Both are of one library, which may be Dask."""
    if is_instance(rest, "torch", "Tensor"):
        return sys.modules["torch"].cat([first, rest], axis)
    if is_dask(rest):
        return sys.modules["dask.array"].concatenate([first, rest], axis)
    if is_instance(rest, "cupy", "ndarray"):
        return sys.modules["cupy"].concatenate([first, rest], axis)
    return rest.__array_namespace__().concat([first, rest], axis=axis)


def _cumulative(op: str, x: Array, axis: int | None, include_initial: bool, options: Any) -> Array:
    if axis is None:
        array = (
            x
            if hasattr(x, "ndim")
            else operands.input_contents(Call(x, None, False, None, []))[0].array
        )
        if array.ndim != 1:
            raise ValueError(f"x has {array.ndim} axes, so axis must name one")
        axis = 0
    if not include_initial:
        return scan(op, x, axis, **options)
    if refused := options.keys() & {"out", "exclusive", "reverse", "offsets"}:
        raise TypeError(f"include_initial does not go with {min(refused)}")
    rest = scan(op, x, axis, **options)
    nothing = rest[(*[slice(None)] * (axis % rest.ndim), slice(0))]
    own = {name: options[name] for name in ("initial", "empty") if name in options}
    return _after(reduce(nothing, op, axis, keepdims=True, dtype=rest.dtype, **own), rest, axis)


@with_other_names
def cumulative_sum(
    x: Array, axis: int | None = None, *, include_initial: bool = False, **options: Any
) -> Array:
    """`scan("sum", ...)`. Only a vector needs no `axis`; `include_initial` puts a 0 in front.

    >>> wf.cumulative_sum([1, 2, 3], include_initial=True)
    array([0, 1, 3, 6])
    """
    return _cumulative("sum", x, axis, include_initial, options)


@with_other_names
def cumulative_prod(
    x: Array, axis: int | None = None, *, include_initial: bool = False, **options: Any
) -> Array:
    """`scan("prod", ...)`. Only a vector needs no `axis`; `include_initial` puts a 1 in front.

    >>> wf.cumulative_prod([1, 2, 3, 4])
    array([ 1,  2,  6, 24])
    """
    return _cumulative("prod", x, axis, include_initial, options)
