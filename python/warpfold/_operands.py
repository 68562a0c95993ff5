"""Turns a caller's arguments into arrays that can be read, and those into views."""

import numbers
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._dtypes import CODES
from ._library import Array, Shape, View, library_of
from ._numpy import is_masked

Axis: TypeAlias = int | tuple[int, ...] | list[int] | None
Options: TypeAlias = dict[str, Any]

# The options that are broadcast to the input, and all that are arrays.
BROADCAST = ("where", "bias", "scales", "second", "third")
ARRAYS = (*BROADCAST, "offsets")
_NUMBERS = ("initial", "correction", "ord", "scale")
LITERALS = (list, tuple, range, bool, int, float, complex, np.generic)

SOFTMAXES = ("softmax", "log_softmax")


def number(name: str, value: Any) -> Any:
    if isinstance(value, int | float | complex):
        return value
    if getattr(value, "ndim", None) == 0:
        library = library_of(value)
        library.refuse_gradient(library.adopt(value), name)
        return value.item()
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(f"{name} must be a number, not {type(value).__name__}")


def given(options: Options) -> Options:
    """The options that are set, with a `scale` array under the name `scales`."""
    result = {}
    for name, value in options.items():
        if name == "scale" and not isinstance(value, numbers.Number | np.generic | str):
            name = "scales"
        if value is not None:
            result[name] = number(name, value) if name in _NUMBERS else value
    return result


def _from_literal(name: str, value: Any, x: Array) -> Array:
    values = np.asarray(value)
    library = library_of(x)
    if name in ("bias", "scales") and values.dtype.kind in "iuf":
        values = values.astype(np.float64 if library.dtype(x) == CODES["float64"] else np.float32)
    return library.from_numpy(values, x)


def adopt_array(name: str, value: Any, x: Array) -> Array:
    if isinstance(value, LITERALS):
        return _from_literal(name, value, x)
    value = library_of(value).adopt(value)
    if not is_masked(value):
        return value
    if name != "where" and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked elements; fill them, or leave them out with where")
    return np.asarray(value.filled(False))


def one_a_slice(scales: Array, shape: Shape, axes: Shape, offsets: Array = None) -> Array:
    """Lets `scale` have the shape of the kept axes alone, which could not broadcast otherwise.
    With `offsets` it could, as one value a segment, and so it is left as it is."""
    kept = tuple(length for axis, length in enumerate(shape) if axis not in axes)
    if offsets is not None or not kept or not hasattr(scales, "reshape"):
        return scales
    if tuple(scales.shape) != kept:
        return scales
    return scales.reshape([1 if axis in axes else length for axis, length in enumerate(shape)])


def adopt(x: Any, axis: Axis, all_options: list[Options]) -> tuple[Array, Shape, list[Options]]:
    """The input as an array, its reduced axes, and each result's options with arrays adopted."""
    library = library_of(x)
    x = library.adopt(x)
    unmasked = None
    if is_masked(x):
        unmasked = None if x.mask is np.ma.nomask else np.asarray(~x.mask)
        x = np.asarray(x.data)
    shape = library.shape(x)
    axes = _core.reduced_axes(axis, len(shape))

    # Results share one read only if they share their arrays, so each is adopted once.
    adopted: dict[tuple[str, int], Array] = {}

    def adopt_option(name: str, value: Any, offsets: Array) -> Array:
        array = adopt_array(name, value, x)
        if name == "scales":
            return one_a_slice(array, shape, axes, offsets)
        if name == "where" and unmasked is not None and value is not unmasked:
            return np.asarray(unmasked & library_of(array).to_numpy(array))
        return array

    results = [given(options) for options in all_options]
    for options in results:
        if unmasked is not None:
            options.setdefault("where", unmasked)
        carried = getattr(options.get("state"), "_carried", {})
        if "scales" in carried and "scale" not in options:
            options.setdefault("scales", carried["scales"])
        for name in options.keys() & ARRAYS:
            key = name, id(options[name])
            if key not in adopted:
                adopted[key] = adopt_option(name, options[name], options.get("offsets"))
            options[name] = adopted[key]
    return x, axes, results


def arrays_of(x: Array, options: Options) -> list[Array]:
    return [x, *(options[name] for name in ARRAYS if name in options)]


def stand_in(array: Array) -> View:
    """The array's view, or if it needs converting, a view of no memory in the same order."""
    library = library_of(array)
    if library.is_direct(array):
        return library.view(array)
    _, _, shape, steps = library.footprint(array)
    strides, volume = [0] * len(shape), 1
    for axis in sorted(range(len(shape)), key=lambda axis: (abs(steps[axis]), -axis)):
        strides[axis], volume = volume, volume * max(shape[axis], 1)
    return View(0, 0, library.dtype(array), shape, tuple(strides), library.device(array), None)


def _beside(name: str, array: Array, view: View, x: Array, device: str) -> View:
    library, name = library_of(array), "scale" if name == "scales" else name
    if view.device != device:
        raise ValueError(f"{name} is on {view.device}, but the input is on {device}")
    # On a GPU, another library's array would be ordered on another stream.
    if device != "cpu" and library is not library_of(x):
        raise TypeError(f"{name} is a {library.name} array, but the input is not")
    return view


def view_beside(name: str, array: Array, x: Array, device: str) -> View:
    """The view of a call's further array, which must be usable wherever the input `x` is."""
    library = library_of(array)
    return _beside(name, array, library.view(library.convert_if_needed(array)), x, device)


def for_extension(options: Options, x: Array, device: str) -> Options:
    """The options with views in place of arrays."""
    result = dict(options)
    for name in options.keys() & ARRAYS:
        result[name] = view_beside(name, options[name], x, device)
    if (state := options.get("state")) is not None:
        if not hasattr(state, "header"):
            raise TypeError(f"state must be a State, not {type(state).__name__}")
        result["state"] = state.header, view_beside("state", state.payload, x, device)
    return result


def for_query(options: Options, x: Array, device: str) -> Options:
    """As `for_extension`, for a question that reads no data: nothing is converted."""
    result = for_extension({n: v for n, v in options.items() if n not in ARRAYS}, x, device)
    for name in options.keys() & ARRAYS:
        result[name] = _beside(name, options[name], stand_in(options[name]), x, device)
    return result
