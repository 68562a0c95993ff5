"""Arrays that cannot be read as they are (byte-swapped, misaligned, lazily conjugated or negated)
are converted one tile at a time, so that the extra memory does not grow with the input."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from . import _call, _operands, _states
from ._call import Call, Layout, Result
from ._library import Array, Shape, View, library_of
from ._operands import BROADCAST, SOFTMAXES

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
    strides = x.stride() if hasattr(x, "stride") else getattr(x, "strides", None)
    return sorted(axes, key=lambda axis: abs(strides[axis]) if strides else -axis)


def _cut(array: Array, box: Box) -> Array:
    """The part of an array that a box of the input covers, where the array is broadcast to it."""
    if not hasattr(array, "__getitem__"):
        array = library_of(array).to_numpy(array)
    pairs = zip(array.shape, box[len(box) - array.ndim :], strict=True)
    return array[(*(slice(None) if length == 1 else piece for length, piece in pairs), ...)]


def _within(call: Call, box: Box) -> Call:
    (result,) = call.results
    options = {n: _cut(v, box) if n in BROADCAST else v for n, v in result.options.items()}
    return call._replace(x=call.x[(*box, ...)], results=[result._replace(options=options)])


def _converted(call: Call) -> Call:
    def convert(array: Array) -> Array:
        return library_of(array).convert_if_needed(array)

    (result,) = call.results
    options = {n: convert(v) if n in _operands.ARRAYS else v for n, v in result.options.items()}
    return call._replace(x=convert(call.x), results=[result._replace(options=options)])


def _with_options(call: Call, **changed: Array) -> Call:
    (result,) = call.results
    options = {n: v for n, v in (result.options | changed).items() if v is not None}
    return call._replace(results=[result._replace(options=options)])


def _reduced_boxes(call: Call) -> Iterator[Box]:
    shape, axes = tuple(call.x.shape), _axes(call)
    kept = math.prod(length for axis, length in enumerate(shape) if axis not in axes)
    return _boxes(shape, _innermost_first(call.x, axes), TILE // max(kept, 1))


def _axes(call: Call) -> Shape:
    assert isinstance(call.axis, tuple)
    return call.axis


def _store(call: Call, outs: list[Array]) -> None:
    for out, tile in zip(outs, _call.execute_direct(_converted(call))[0], strict=True):
        out[...] = tile


def partial(call: Call, start: Shape | None, whole: Shape | None) -> _states.State:
    if "offsets" in call.results[0].options:
        return _states.partial_direct(_converted(call), start, whole)
    _check(call)
    shape = tuple(call.x.shape)
    start = start or (0,) * len(shape)
    if whole is None and not any(start[axis] for axis in _axes(call)[1:]):
        whole = tuple(at + length for at, length in zip(start, shape, strict=True))
    # Like a binary counter: few states are held, and no chain of merges grows long.
    stack: list[_states.State] = []
    for count, box in enumerate(_reduced_boxes(call), 1):
        corner = tuple(at + piece.start for at, piece in zip(start, box, strict=True))
        stack.append(_states.partial_direct(_converted(_within(call, box)), corner, whole))
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [_states.merge(stack[-2:])]
    return _states.merge(stack)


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
    """Takes runs of whole segments that fill a tile, and a longer segment as a plain slice."""
    (axis,), (result,) = _axes(call), call.results
    given = result.options["offsets"]
    offsets = library_of(given).to_numpy(given).astype(np.int64)
    shape, keeps_shape = tuple(call.x.shape), result.op in SOFTMAXES
    if offsets[0] < 0 or offsets[-1] > shape[axis] or (np.diff(offsets) < 0).any():
        raise ValueError(f"offsets must not decrease, and must lie from 0 to {shape[axis]}")

    def along(start: int, stop: int) -> Box:
        return tuple(slice(start, stop) if a == axis else slice(None) for a in range(len(shape)))

    first = 0
    while first < len(offsets) - 1:
        last = max(int(np.searchsorted(offsets, offsets[first] + TILE, "right")) - 1, first + 1)
        elements, segments = along(offsets[first], offsets[last]), along(first, last)
        run = _within(call, elements)
        if "scales" in result.options:
            run = _with_options(run, scales=_cut(result.options["scales"], segments))
        parts = [out[elements if keeps_shape else segments] for out in outs]
        if offsets[last] - offsets[first] > TILE:
            _store_slices(_with_options(run, offsets=None), parts)
        else:
            rebased = library_of(call.x).from_numpy(
                offsets[first : last + 1] - offsets[first], call.x
            )
            _store(_with_options(run, offsets=rebased), parts)
        first = last
    for outside in (along(0, offsets[0]), along(offsets[-1], shape[axis])) if keeps_shape else ():
        outs[0][outside] = 0 if result.op == "softmax" else -math.inf


def _stand_in(array: Array, strides: Shape | None = None) -> View:
    """A view for asking questions only."""
    library = library_of(array)
    shape = library.shape(array)
    return View(0, 0, library.dtype(array), shape, strides or (0,) * len(shape), "cpu", None)


def _check(call: Call) -> Layout:
    """Refuses what the whole call would, before any tile of it is written."""
    (result,) = call.results
    plain = {name: value for name, value in result.options.items() if name not in _operands.ARRAYS}
    device = library_of(call.x).device(call.x)
    options = _operands.for_extension(plain, call.x, device)
    options |= {name: _stand_in(result.options[name]) for name in result.options.keys() - plain}
    order = _innermost_first(call.x, range(call.x.ndim))
    source = _stand_in(call.x, tuple(order.index(axis) + 1 for axis in range(call.x.ndim)))
    layout = _call.lay_out(call, result, source._replace(device=device), options)
    if result.out is not None:
        _call.check_out(result, [_stand_in(out) for out in result.outs()], layout)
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
    x, axes, (result,) = call.x, _axes(call), call.results
    outputs = result.outs() or _call.allocate(x, layout)
    fresh = Result(result.op, result.options, layout.first_dtype())
    call = call._replace(keepdims=True, results=[fresh])
    shape = tuple(x.shape)
    unsqueeze = tuple(None if axis in axes else slice(None) for axis in range(len(shape)))
    outs = [out if out.ndim == len(shape) else out[(*unsqueeze, ...)] for out in outputs]
    # A state covers all of its slices, so those cannot be taken apart.
    kept = [] if "state" in result.options else [a for a in range(len(shape)) if a not in axes]
    room = TILE // max(math.prod(shape[axis] for axis in axes), 1)
    store = _store_segments if "offsets" in result.options else _store_slices
    for box in _boxes(shape, _innermost_first(x, kept), room):
        box = tuple(slice(None) if axis in axes else piece for axis, piece in enumerate(box))
        store(_within(call, box), [out[(*box, ...)] for out in outs])
    return outputs
