"""Arrays that cannot be read as they are (byte-swapped, misaligned, lazily conjugated or negated)
are converted one tile at a time, so that the extra memory does not grow with the input."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _call, _dlpack, _operands, _states
from ._call import Call, Layout, Result
from ._library import Array, Shape, library_of
from ._operands import BROADCAST, SOFTMAXES
from ._states import State

TILE = 1 << 18  # elements

Box = tuple[slice, ...]


def _boxes(shape: Shape, axes: Sequence[int], room: int) -> Iterator[Box]:
    """Cuts `axes` into boxes of up to `room` elements, the first named staying longest."""
    pieces = [[slice(0, length)] for length in shape]
    for axis in axes:
        if step := min(shape[axis], max(room, 1)):
            starts = range(0, shape[axis], step)
            pieces[axis] = [slice(at, min(at + step, shape[axis])) for at in starts]
            room //= step
    return itertools.product(*pieces)


def _innermost_first(x: Array, axes: Sequence[int]) -> list[int]:
    strides = library_of(x).footprint(x).strides
    return sorted(axes, key=lambda axis: abs(strides[axis]))


def _sliceable(array: Array) -> Array:
    """DLPack promises no indexing. Beside an array that needs converting, it is on the host."""
    library = library_of(array)
    return library.to_numpy(array) if isinstance(library, _dlpack.DLPack) else array


def _cut(array: Array, box: Box) -> Array:
    """The part of an array that a box of the input covers, where the array is broadcast to it."""
    array = _sliceable(array)
    pairs = zip(array.shape, box[len(box) - array.ndim :], strict=True)
    return array[(*(slice(None) if length == 1 else piece for length, piece in pairs), ...)]


def _within(call: Call, box: Box) -> Call:
    (result,) = call.results
    options = {n: _cut(v, box) if n in BROADCAST else v for n, v in result.options.items()}
    return call._replace(x=call.x[(*box, ...)], results=[result._replace(options=options)])


def _mapped(call: Call, change: Callable[[Array], Array]) -> Call:
    (result,) = call.results
    options = {n: change(v) if n in _operands.ARRAYS else v for n, v in result.options.items()}
    return call._replace(x=change(call.x), results=[result._replace(options=options)])


def _converted(call: Call) -> Call:
    return _mapped(call, lambda array: library_of(array).convert_if_needed(array))


def _with_options(call: Call, **changed: Array) -> Call:
    (result,) = call.results
    options = {n: v for n, v in (result.options | changed).items() if v is not None}
    return call._replace(results=[result._replace(options=options)])


def _room(call: Call) -> int:
    """How many positions of every slice make a tile."""
    kept = math.prod(n for axis, n in enumerate(call.x.shape) if axis not in _axes(call))
    return max(TILE // max(kept, 1), 1)


def _reduced_boxes(call: Call) -> Iterator[Box]:
    return _boxes(tuple(call.x.shape), _innermost_first(call.x, _axes(call)), _room(call))


def _axes(call: Call) -> Shape:
    assert isinstance(call.axis, tuple)
    return call.axis


def _store(call: Call, outs: list[Array]) -> None:
    for out, tile in zip(outs, _call.execute_direct(_converted(call))[0], strict=True):
        out[...] = tile


def _merge_all(states: Iterable[State]) -> State:
    # Like a binary counter: few states are held, and no chain of merges grows long.
    stack: list[State] = []
    for count, state in enumerate(states, 1):
        stack.append(state)
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [_states.merge(stack[-2:])]
    return _states.merge(stack)


def _partial_of_slices(call: Call, start: Shape | None, whole: Shape | None) -> State:
    shape = tuple(call.x.shape)
    start = start or (0,) * len(shape)
    if whole is None and not any(start[axis] for axis in _axes(call)[1:]):
        whole = tuple(at + length for at, length in zip(start, shape, strict=True))

    def of_box(box: Box) -> State:
        corner = tuple(at + piece.start for at, piece in zip(start, box, strict=True))
        return _states.partial_direct(_converted(_within(call, box)), corner, whole)

    return _merge_all(map(of_box, _reduced_boxes(call)))


def _along(call: Call, start: int, stop: int) -> Box:
    return tuple(
        slice(start, stop) if a in _axes(call) else slice(None) for a in range(call.x.ndim)
    )


def _with_offsets(call: Call, offsets: Any) -> Call:
    values = np.asarray(offsets, np.int64)
    return _with_options(call, offsets=library_of(call.x).from_numpy(values, call.x))


def _checked_offsets(call: Call) -> np.ndarray[Any, Any]:
    given, length = call.results[0].options["offsets"], call.x.shape[_axes(call)[0]]
    offsets = library_of(given).to_numpy(given).astype(np.int64)
    if offsets[0] < 0 or offsets[-1] > length or (np.diff(offsets) < 0).any():
        raise ValueError(f"offsets must not decrease, and must lie from 0 to {length}")
    return offsets


def _runs(call: Call, offsets: np.ndarray[Any, Any], room: int) -> Iterator[tuple[Call, Box, Box]]:
    """Runs of whole segments that fill `room` positions, or one longer segment: the call on each,
    and the boxes of its elements and of its segments."""
    scales, first = call.results[0].options.get("scales"), 0
    while first < len(offsets) - 1:
        last = max(int(np.searchsorted(offsets, offsets[first] + room, "right")) - 1, first + 1)
        elements, segments = _along(call, offsets[first], offsets[last]), _along(call, first, last)
        run = _with_offsets(_within(call, elements), offsets[first : last + 1] - offsets[first])
        if scales is not None:
            run = _with_options(run, scales=_cut(scales, segments))
        yield run, elements, segments
        first = last


def _first_repeated(array: Array) -> Array:
    """An array of the same shape and type that can be read in place, and takes no memory."""
    library = library_of(array)
    if library.is_direct(array):
        return array
    first = library.convert(array[(*[slice(1)] * array.ndim, ...)])
    shape = array.shape
    return first.expand(shape) if hasattr(first, "expand") else np.broadcast_to(first, shape)


def _partial_of_segments(call: Call, start: Shape | None, whole: Shape | None) -> State:
    offsets, (axis,), room = _checked_offsets(call), _axes(call), _room(call)
    # With all segments empty the call reads nothing, but gives the header and a payload to fill.
    empty = _with_offsets(_mapped(call, _first_repeated), np.zeros_like(offsets))
    state = _states.partial_direct(empty, start, whole)
    state._carried |= {n: v for n, v in call.results[0].options.items() if n == "scales"}

    def of_piece(run: Call, box: Box) -> State:
        piece = _with_offsets(_within(run, box), [0, box[axis].stop - box[axis].start])
        return _states.partial_direct(_converted(piece), None, None)

    for run, _, segments in _runs(call, offsets, room):
        if run.x.shape[axis] <= room:
            part = _states.partial_direct(_converted(run), None, None)
        else:
            part = _merge_all(of_piece(run, box) for box in _reduced_boxes(run))
        state.payload[segments] = part.payload
    return state


def partial(call: Call, start: Shape | None, whole: Shape | None) -> State:
    (result,), like = call.results, call.x
    dtype = _check(call).dtype_to_ask(result)
    call = call._replace(x=_sliceable(like), results=[result._replace(dtype=dtype)])
    tiled = _partial_of_segments if "offsets" in result.options else _partial_of_slices
    state = tiled(call, start, whole)
    if call.x is not like:
        state.payload = library_of(like).from_numpy(state.payload, like)
    return state


def _store_slices(call: Call, outs: list[Array]) -> None:
    """For slices that may be longer than a tile. `outs` keep the reduced axes."""
    (result,) = call.results
    if math.prod(call.x.shape) <= TILE:
        _store(call, outs)
    elif result.op in SOFTMAXES:
        if "state" not in result.options:
            total = call._replace(keepdims=False, results=[Result("logsumexp", result.options)])
            call = _with_options(call, state=partial(total, None, None))
        for box in _reduced_boxes(call):
            _store(_within(call, box), [_cut(outs[0], box)])
    else:
        finished = _states.finish(partial(call._replace(keepdims=False), None, None))
        for out, values in zip(outs, finished if len(outs) > 1 else [finished], strict=True):
            out[...] = values.reshape(out.shape)


def _store_segments(call: Call, outs: list[Array]) -> None:
    """A segment that is longer than a tile is taken as a plain slice."""
    (axis,), op, offsets = _axes(call), call.results[0].op, _checked_offsets(call)
    for run, elements, segments in _runs(call, offsets, TILE):
        parts = [out[elements if op in SOFTMAXES else segments] for out in outs]
        if run.x.shape[axis] > TILE:
            _store_slices(_with_options(run, offsets=None), parts)
        else:
            _store(run, parts)
    if op in SOFTMAXES:
        for outside in ((0, offsets[0]), (offsets[-1], call.x.shape[axis])):
            outs[0][_along(call, *outside)] = 0 if op == "softmax" else -math.inf


def _check(call: Call) -> Layout:
    """Refuses what the whole call would, before any tile of it is written."""
    (result,) = call.results
    source = _operands.stand_in(call.x)
    options = _operands.for_query(result.options, call.x, source.device)
    layout = _call.lay_out(call, result, source, options)
    if result.out is not None:
        _call.check_out(result, [_operands.stand_in(out) for out in result.outs()], layout)
    return layout


def _refuse_overlap(call: Call, out: Array) -> None:
    """A tile must not overwrite what a later one reads."""
    (result,) = call.results
    target = library_of(out).footprint(out)
    for array in _operands.arrays_of(call.x, result.options):
        source = library_of(array).footprint(array)
        in_place = (
            source == target and array is call.x and out is result.out and result.op in SOFTMAXES
        )
        if not in_place and source.meets(target):
            raise ValueError("out overlaps an input")


def execute(call: Call) -> list[list[Array]]:
    singles = [call._replace(results=[result]) for result in call.results]
    layouts = [_check(single) for single in singles]
    for out in (out for result in call.results for out in result.outs()):
        for single in singles:
            _refuse_overlap(single, out)
    return list(map(_execute_one, singles, layouts))


def _execute_one(call: Call, layout: Layout) -> list[Array]:
    x, axes, (result,) = _sliceable(call.x), _axes(call), call.results
    outputs = result.outs() or _call.allocate(call.x, layout)
    fresh = Result(result.op, result.options, layout.dtype_to_ask(result))
    call = call._replace(x=x, keepdims=True, results=[fresh])
    shape = tuple(x.shape)
    unsqueeze = tuple(None if axis in axes else slice(None) for axis in range(len(shape)))
    outs = [_sliceable(out) for out in outputs]
    outs = [out if out.ndim == len(shape) else out[(*unsqueeze, ...)] for out in outs]
    # A state covers all of its slices, so those cannot be taken apart.
    kept = [] if "state" in result.options else [a for a in range(len(shape)) if a not in axes]
    room = TILE // max(math.prod(shape[axis] for axis in axes), 1)
    store = _store_segments if "offsets" in result.options else _store_slices
    for box in _boxes(shape, _innermost_first(x, kept), room):
        box = tuple(slice(None) if axis in axes else piece for axis, piece in enumerate(box))
        store(_within(call, box), [out[(*box, ...)] for out in outs])
    return outputs
