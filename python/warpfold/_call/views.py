"""Turns a call's arrays into the views that the extension reads."""

from collections.abc import Callable

from .._arrays.library import Array, View
from .._arrays.lookup import library_of
from .descriptors import ARRAYS, KEYWORD, WRITTEN
from .request import Options


def readable(array: Array) -> View:
    """The view of the array, or of a converted copy if it cannot be read as it is."""
    library = library_of(array)
    return library.view(library.convert_if_needed(array))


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


def beside(
    name: str, array: Array, x: Array, device: str, view_of: Callable[[Array], View] = readable
) -> View:
    """The view of a call's further array, which must be usable wherever the input `x` is."""
    library, view = library_of(array), view_of(array)
    if view.device != device:
        raise ValueError(f"{name} is on {view.device}, but the input is on {device}")
    # On a GPU, another library's array would be ordered on another stream.
    if device != "cpu" and library is not library_of(x):
        raise TypeError(f"{name} is a {library.name} array, but the input is not")
    return view


def of_options(
    options: Options, x: Array, device: str, view_of: Callable[[Array], View] = readable
) -> Options:
    """The options with views in place of arrays."""
    result = dict(options)
    for name in options.keys() & (*ARRAYS, *WRITTEN):
        result[name] = beside(KEYWORD[name], options[name], x, device, view_of)
    if (state := options.get("state")) is not None:
        result["state"] = state.header, beside("state", state.payload, x, device)
    return result
