"""Merges and finishes partial states."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._arrays.dtypes import BYTE, FLOAT64, TYPES
from .._arrays.library import Array, View
from .._arrays.lookup import library_of
from . import direct, emptied, staging, views
from .descriptors import OPERATIONS, PER_SLICE
from .layout import Layout, lengths_of
from .request import Adopted, Options, Partial, Result


def pair(state: Partial) -> tuple[bytes, View]:
    """As the extension takes a state."""
    return state.header, library_of(state.payload).view(state.payload)


def _differ(one: Array, other: Array) -> bool:
    """Whether two carried arrays do. To compare them on a GPU would make the host wait."""
    if one is None or other is None or one is other:
        return False
    if any(library_of(array).device(array) != "cpu" for array in (one, other)):
        return False
    one, other = np.broadcast_arrays(*(library_of(a).to_numpy(a) for a in (one, other)))
    return not np.array_equal(one, other, equal_nan=True)


def merge(states: Sequence[Partial]) -> Partial:
    first, like = states[0], states[0].payload
    library, view = library_of(like), pair(first)[1]
    if any(state.carried.get("params") != first.carried.get("params") for state in states):
        raise ValueError("the states were made with different params")
    pairs = [(s.header, views.beside("a state", s.payload, like, view.device)) for s in states]
    options = views.of_options(first.carried, like, view.device)
    payload = library.empty(like, view.shape, None, BYTE)
    target = library_of(payload).view(payload)
    header = _core.merge(view.device, tuple(pairs), options, target, library.launch(like))
    for name in PER_SLICE:
        if any(_differ(state.carried.get(name), first.carried.get(name)) for state in states):
            raise ValueError(f"the states were made with different {name}")
    known = [state.occupied for state in states if state.occupied is not None]
    occupied = np.any(known, axis=0) if len(known) == len(states) else None
    return Partial(header, library.deliver(payload, like), first.carried, occupied)


def finish(state: Partial, replaced: Options, out: Array = None) -> list[Array]:
    """The result's arrays. `replaced` has options in place of those that made the state."""
    like, library, source = state.payload, library_of(state.payload), pair(state)
    device = source[1].device
    op, dtypes, shape = _core.query_state(source)
    layout = Layout(dtypes, shape, None, 0, lengths_of(state.carried))
    outs = Result(op, {}, None, out).outs()
    for array in outs:
        library_of(array).will_write(array)
        if not library_of(array).is_direct(array):
            raise ValueError("finish needs an out that is aligned, native and not lazily negated")
    arrays = outs or layout.allocate(like)
    if outs:
        targets = [views.beside("out", array, like, device) for array in arrays]
        layout.check(op, targets)
    else:
        targets = [library_of(array).view(array) for array in arrays]
    options = views.of_options(state.carried | replaced, like, device)
    _core.finish(device, source, options, tuple(targets), library.launch(like))
    for array in outs:
        library_of(array).was_written(array)
    if "initial" not in replaced:
        emptied.warn_unless_all(state.occupied, op)
    return outs or [library.deliver(array, like) for array in arrays]


def has_narrow_range(call: Adopted) -> bool:
    """A rounded variance's state holds a sum of squares, and so has half the range of the whole
    call. Integers stay within that."""
    op, options = call.result.op, call.result.options
    is_rounded_variance = "correction" in OPERATIONS[op].options and not options.get("exact")
    return is_rounded_variance and TYPES[library_of(call.x).dtype(call.x)].is_inexact


def with_full_range(call: Adopted) -> Adopted:
    """For a state that only the package sees: a variance accumulates in f64 if the device can.
    `finish_as` then gives the type that was asked for."""
    library = library_of(call.x)
    if not has_narrow_range(call):
        return call
    has_f64 = _core.describe_device(staging.other_device(call) or library.device(call.x))[5]
    return call.giving(call.result.returning(FLOAT64)) if has_f64 else call


def finish_as(state: Partial, dtypes: tuple[int, ...]) -> list[Array]:
    arrays = finish(state, {})
    library = library_of(arrays[0])
    if library.dtype(arrays[0]) == dtypes[0]:
        return arrays
    # A sum over no axes rounds as the whole call would have.
    wide = np.asarray(arrays[0]) if isinstance(arrays[0], np.generic) else arrays[0]
    rounding = Adopted(wide, (), False, None, [Result("sum", {}).returning(dtypes[0])])
    return [library.deliver(direct.execute(rounding)[0][0], wide)]
