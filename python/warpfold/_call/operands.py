"""Turns a caller's arguments into arrays that can be read."""

import math
import numbers
from typing import Any

import numpy as np

from .. import _core
from .._arrays.containers import unwrap
from .._arrays.contents import Contents
from .._arrays.dtypes import BOOL, FLOAT64, TYPES
from .._arrays.labels import align, numbered
from .._arrays.library import Array, Shape
from .._arrays.lookup import library_of
from . import per_slice
from .descriptors import (
    ARRAY_FORM,
    ARRAYS,
    BROADCAST,
    KEYWORD,
    NUMBERS,
    OPERATIONS,
    OPTION_DTYPES,
    PER_SLICE,
)
from .request import Adopted, Call, Options, Partial, Result, cuts_of

LITERALS = (list, tuple, range, bool, int, float, complex, np.generic)
FOR_AUTOGRAD = ("overwrite_logits",)  # options that only a backward pass looks at
FLOAT_OPTIONS = tuple(n for n in ARRAYS if all(TYPES[t].kind == "float" for t in OPTION_DTYPES[n]))


def number(name: str, value: Any) -> Any:
    if isinstance(value, (int, float, complex)):  # PyTorch 2.8 cannot trace a union
        return value
    if getattr(value, "ndim", None) == 0:
        array = option_array(name, value)
        library_of(array).refuse_gradient(array, name)
        return array.item()
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(f"{name} must be a number, not {type(value).__name__}")


def given(options: Options) -> Options:
    """The options that are set, under their names in C."""
    result = {}
    for name, value in options.items():
        if value is None or name in FOR_AUTOGRAD:
            continue
        if name in ARRAY_FORM and not isinstance(value, numbers.Number | np.generic | str):
            name = ARRAY_FORM[name]
        result[name] = number(name, value) if name in NUMBERS else value
    return result


def input_contents(call: Call, *, lazy: bool = False) -> tuple[Contents, Shape]:
    """What the input holds, and its reduced axes."""
    x = unwrap("x", call.x, lazy=lazy)
    if x.has_own_order and any(
        OPERATIONS[r.op].result in ("element", "index") or OPERATIONS[r.op].selects
        for r in call.results
    ):
        raise TypeError(
            "x has ordered categories, which warpfold would rank by their values; "
            "reduce their codes, with where=codes >= 0"
        )
    rank = len(library_of(x.array).shape(x.array))
    return x, _core.reduced_axes(numbered(call.axis, call.x), rank)


def option_array(
    name: str,
    value: Any,
    x: Contents | None = None,
    axes: Shape = (),
    segmented: bool = False,
    *,
    lazy: bool = False,
) -> Array:
    """The array that an option holds, with its labels aligned to those of the input `x`."""
    option = unwrap(KEYWORD.get(name, name), value, lazy=lazy)
    if option.mask is not None:
        if name != "where":
            raise ValueError(
                f"{KEYWORD.get(name, name)} has masked elements; "
                "fill them, or leave them out with where"
            )
        option = option._replace(array=np.where(option.mask, False, option.array))
    if x is None or name not in BROADCAST:
        return option.array
    return align(KEYWORD[name], option, x, axes if name in PER_SLICE else (), segmented)


def _as_words(name: str, value: Any) -> Any:
    """NumPy would turn a list with both negative and huge integers into floats."""
    if isinstance(value, list | tuple | range):
        return [_as_words(name, each) for each in value]
    if not isinstance(value, numbers.Integral) or not -(1 << 63) <= int(value) < 1 << 64:
        raise ValueError(f"{name} holds {value!r}, but must hold whole numbers of 64 bits")
    return (int(value) + (1 << 63)) % (1 << 64) - (1 << 63)


def adopt_array(
    name: str, value: Any, x: Contents, axes: Shape = (), segmented: bool = False
) -> Array:
    """An option as an array that C takes. Lists and numbers go to the input's library."""
    if name in ("seeds", "steps") and isinstance(value, LITERALS):
        value = _as_words(KEYWORD[name], value)
    array = option_array(name, value, x, axes, segmented)
    if name == "qs" and isinstance(array, np.ndarray) and array.dtype.kind in "iuf":
        if isinstance(value, LITERALS) and not ((array >= 0) & (array <= 1)).all():
            raise ValueError(f"q is {value!r}, but each must be from 0 to 1")
        return library_of(x.array).as_option(array.astype(np.float64), x.array)
    if isinstance(value, LITERALS):
        library = library_of(x.array)
        if name == "keys" and array.size == 0:  # NumPy takes an empty list for floats
            array = array.astype(np.int64)
        if name in FLOAT_OPTIONS and array.dtype.kind in "iuf":
            array = array.astype(np.float64 if library.dtype(x.array) == FLOAT64 else np.float32)
        array = library.as_option(array, x.array)
    if name == "where" and TYPES[library_of(array).dtype(array)].is_integer:
        return library_of(array).is_nonzero(array)
    return array


def lined_up(name: str, array: Array, shape: Shape, axes: Shape, segmented: bool) -> Array:
    if name not in PER_SLICE or not hasattr(array, "reshape"):  # DLPack promises no indexing
        return array
    own = known(array.shape)
    if len(own) >= len(shape):
        return array
    if not segmented:
        per_slice.warn_if_ambiguous(name, own, known(shape), axes)
    return array[per_slice.new_axes(name, own, known(shape), axes, segmented)]


def known(shape: tuple[Any, ...], unknown: int = -1) -> Shape:
    """With a number in place of NaN, which is how Dask marks a length that it does not know."""
    return tuple(unknown if math.isnan(length) else length for length in shape)


def _within_mask(where: Array, present: Array) -> Array:
    library = library_of(where)
    if library.dtype(where) != BOOL:
        return where  # for C to refuse
    return np.asarray(present & library.to_numpy(where))


def _adopt_state(options: Options) -> None:
    """A state brings the arrays that it was made with."""
    state = options["state"]
    if not isinstance(state, Partial):
        if not hasattr(state, "_partial"):
            raise TypeError(f"state must be a State, not {type(state).__name__}")
        state = options["state"] = state._partial
    for name in PER_SLICE:
        if name in state.carried and KEYWORD[name] not in options:
            options.setdefault(name, state.carried[name])


def adopt(call: Call, what: str | None) -> Adopted:
    """The same call on plain arrays, refused if `what` would lose a gradient."""
    x, axes = input_contents(call)
    shape = library_of(x.array).shape(x.array)
    present = None if x.mask is None else np.asarray(~x.mask)

    def adopt_option(name: str, value: Any, segmented: bool) -> Array:
        array = adopt_array(name, value, x, axes, segmented)
        if name == "where" and present is not None and value is not present:
            return _within_mask(array, present)
        return lined_up(name, array, shape, axes, segmented)

    results = [Result(op, given(options), dtype, out) for op, options, dtype, out in call.results]
    # Results share one read only if they share their arrays, so each is adopted once.
    adopted: dict[tuple[str, int], Array] = {}
    for options in (result.options for result in results):
        if present is not None:
            options.setdefault("where", present)
        if "state" in options:
            _adopt_state(options)
        for name in options.keys() & ARRAYS:
            key = name, id(options[name])
            if key not in adopted:
                adopted[key] = adopt_option(name, options[name], bool(cuts_of(options)))
            options[name] = adopted[key]
    if what is not None:
        for array in (x.array, *adopted.values()):
            library_of(array).refuse_gradient(array, what)
    return Adopted(x.array, axes, bool(call.keepdims), call.device, results, present is not None)
