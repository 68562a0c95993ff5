"""Arrays that cannot be read as they are (byte-swapped, misaligned, lazily conjugated or negated)
are converted one tile at a time, so that the extra memory does not grow with the input. Only
selections, scans and groups convert their input whole."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .._arrays.library import Array, Shape
from .._arrays.lookup import library_of
from . import direct, layout, partials, staging
from .boxes import Box, along, boxes, checked_offsets, cut, runs, sliceable, with_offsets, within
from .descriptors import ARRAYS, OPERATIONS, PER_SLICE
from .layout import Layout
from .request import Adopted, Partial

TILE = 1 << 18  # elements
_LEAST_WIDTH = 256  # slices that a tile takes side by side, so as to use whole cache lines
_LEAST_SAFE_SPREAD = 1e-140  # the square of a lesser one may have underflowed in an f64 state


def _mapped(call: Adopted, change: Callable[[Array], Array]) -> Adopted:
    changed = {n: change(value) for n, value in call.result.options.items() if n in ARRAYS}
    return call._replace(x=change(call.x)).with_options(**changed)


def _converted(call: Adopted) -> Adopted:
    return _mapped(call, lambda array: library_of(array).convert_if_needed(array))


def with_small_options_converted(call: Adopted) -> Adopted:
    """So that a misaligned weight, say, does not send a large input through tiles."""

    def converted(name: str, value: Array) -> Array:
        if name not in ARRAYS or library_of(value).is_direct(value):
            return value
        return library_of(value).convert(value) if math.prod(value.shape) <= TILE else value

    results = [
        r._replace(options={name: converted(name, value) for name, value in r.options.items()})
        for r in call.results
    ]
    return call._replace(results=results)


def _room(call: Adopted) -> int:
    """How many positions of every slice make a tile."""
    kept = math.prod(n for axis, n in enumerate(call.x.shape) if axis not in call.axes)
    return max(TILE // max(kept, 1), 1)


def _reduced_boxes(call: Adopted) -> Iterator[Box]:
    return boxes(call.x, call.axes, _room(call))


def _corner(start: Shape, box: Box) -> Shape:
    return tuple(at + piece.start for at, piece in zip(start, box, strict=True))


def _merge_all(states: Iterable[Partial]) -> Partial:
    # Like a binary counter: few states are held, and no chain of merges grows long.
    stack: list[Partial] = []
    for count, state in enumerate(states, 1):
        stack.append(state)
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [partials.merge(stack[-2:])]
    return partials.merge(stack)


def _partial_of_slices(call: Adopted, start: Shape | None, whole: Shape | None) -> Partial:
    shape = tuple(call.x.shape)
    start = start or (0,) * len(shape)
    if whole is None and not any(start[axis] for axis in call.axes[1:]):
        whole = tuple(at + length for at, length in zip(start, shape, strict=True))

    def of_box(box: Box) -> Partial:
        return staging.partial(_converted(within(call, box)), _corner(start, box), whole)

    return _merge_all(map(of_box, _reduced_boxes(call)))


def _first_repeated(array: Array) -> Array:
    """An array of the same shape and type that can be read in place, and takes no memory."""
    library = library_of(array)
    if library.is_direct(array):
        return array
    first = library.convert(array[(*[slice(1)] * array.ndim, ...)])
    shape = array.shape
    return first.expand(shape) if hasattr(first, "expand") else np.broadcast_to(first, shape)


def _partial_of_segments(call: Adopted, start: Shape | None, whole: Shape | None) -> Partial:
    offsets, (axis,), room = checked_offsets(call), call.axes, _room(call)
    # With all segments empty the call reads nothing, but gives the header and a payload to fill.
    empty = with_offsets(_mapped(call, _first_repeated), np.zeros_like(offsets))
    state = staging.partial(empty, start, whole)

    def of_piece(run: Adopted, box: Box) -> Partial:
        piece = with_offsets(within(run, box), [0, box[axis].stop - box[axis].start])
        return staging.partial(_converted(piece), None, None)

    for run, _, segments in runs(call, offsets, room):
        if run.x.shape[axis] <= room:
            part = staging.partial(_converted(run), None, None)
        else:
            part = _merge_all(of_piece(run, box) for box in _reduced_boxes(run))
        state.payload[segments] = part.payload
    return state._replace(carried=direct.carried(call.result.options))


def _with_fixed_dtype(call: Adopted) -> Adopted:
    """On arrays that can be sliced, whose library may have other defaults."""
    result = call.result.returning(layout.result_dtype(call.x, call.result))
    return call._replace(x=sliceable(call.x), results=[result])


def _is_converted_whole(call: Adopted) -> bool:
    options = call.result.options
    return OPERATIONS[call.result.op].selects or "groups" in options or bool(options.get("scan"))


def partial(call: Adopted, start: Shape | None, whole: Shape | None) -> Partial:
    like, call = call.x, call._replace(keepdims=False)
    layout.checked(call, call.result)
    call = _with_fixed_dtype(call)
    tiled = _partial_of_segments if "offsets" in call.result.options else _partial_of_slices
    is_whole = _is_converted_whole(call)
    state = (
        staging.partial(_converted(call), start, whole) if is_whole else tiled(call, start, whole)
    )
    if call.x is like:
        return state
    return state._replace(payload=library_of(like).from_numpy(state.payload, like))


def _store(call: Adopted, outs: list[Array]) -> None:
    for out, tile in zip(outs, staging.execute(_converted(call))[0], strict=True):
        out[...] = tile


def _reduce_by_states(call: Adopted, dtypes: tuple[int, ...]) -> list[Array]:
    arrays = partials.finish_as(partial(partials.with_full_range(call), None, None), dtypes)
    if partials.has_narrow_range(call) and _may_be_out_of_range(arrays[0]):
        return partials.finish_as(partial(call.with_options(exact=True), None, None), dtypes)
    return arrays


def _may_be_out_of_range(spreads: Array) -> bool:
    """Only f64 has no wider type to accumulate in."""
    return (
        spreads.itemsize == 8 and not ((spreads > _LEAST_SAFE_SPREAD) & (spreads < math.inf)).all()
    )


def _store_slices(call: Adopted, outs: list[Array]) -> None:
    """For slices that may be longer than a tile. `outs` keep the reduced axes."""
    if math.prod(call.x.shape) <= TILE or OPERATIONS[call.result.op].state_op is None:
        _store(call, outs)
    elif OPERATIONS[call.result.op].maps:
        options = call.result.options
        state = options.get("state") or partial(call.for_state(), None, None)
        start, whole = options.get("shard", ((0,) * call.x.ndim, tuple(call.x.shape)))
        for box in _reduced_boxes(call):
            tile = within(call, box).by_state(state, _corner(start, box), whole)
            _store(tile, [cut(outs[0], box)])
    else:
        dtypes = tuple(library_of(out).dtype(out) for out in outs)
        for out, values in zip(outs, _reduce_by_states(call, dtypes), strict=True):
            out[...] = values.reshape(out.shape)


def _without_per_slice(call: Adopted) -> Adopted:
    """For positions that are left out anyway. Labels and gradients cannot be absent, and get 0."""
    dtypes = {"labels": "int64", "result_gradient": "float32"}
    options, as_option = call.result.options, library_of(call.x).as_option
    needed = {
        name: as_option(np.zeros((), dtypes[name]), call.x) for name in dtypes if name in options
    }
    return call.with_options(**dict.fromkeys(PER_SLICE) | needed)


def _store_segments(call: Adopted, outs: list[Array]) -> None:
    """A segment that is longer than a tile is taken as a plain slice."""
    (axis,), maps, offsets = call.axes, OPERATIONS[call.result.op].maps, checked_offsets(call)
    for run, elements, segments in runs(call, offsets, TILE):
        parts = [out[elements if maps else segments] for out in outs]
        if run.x.shape[axis] > TILE:
            _store_slices(run.with_options(offsets=None), parts)
        else:
            _store(run, parts)
    for start, stop in ((0, offsets[0]), (offsets[-1], call.x.shape[axis])) if maps else ():
        if start < stop:  # positions in no segment all get what the first does
            first = within(_without_per_slice(call), along(call, start, start + 1))
            _store(with_offsets(first, [0, 0]), [out[along(call, start, stop)] for out in outs])


def _refuse_overlap(call: Adopted, out: Array) -> None:
    """A tile must not overwrite what a later one reads."""
    result, target = call.result, library_of(out).footprint(out)
    may_overwrite = OPERATIONS[result.op].in_place or result.options.get("scan")
    is_own = any(out is own for own in result.outs()) and may_overwrite
    overwritable = (call.x, result.options.get("residual")) if is_own else ()
    for array in (call.x, *result.arrays()):
        source = library_of(array).footprint(array)
        is_in_place = source == target and any(array is other for other in overwritable)
        if source.meets(target) and not is_in_place:
            raise ValueError("out overlaps an input")


def execute(call: Adopted) -> list[list[Array]]:
    """Refuses what the whole call would, before any tile of it is written."""
    singles = [call.giving(result) for result in call.results]
    layouts = [layout.checked(call, result) for result in call.results]
    for out in (out for result in call.results for out in result.outs()):
        for single in singles:
            _refuse_overlap(single, out)
    return list(map(_execute_one, singles, layouts))


def _slices_in_a_tile(call: Adopted) -> int:
    """As many as fit whole. Long columns are cut instead, if their states can be merged."""
    shape, strides = call.x.shape, library_of(call.x).footprint(call.x).strides
    whole = TILE // max(math.prod(shape[axis] for axis in call.axes), 1)
    if OPERATIONS[call.result.op].state_op is None or "offsets" in call.result.options:
        return whole
    outermost = max((abs(strides[axis]) for axis in call.axes if shape[axis] > 1), default=0)
    inner = [n for a, n in enumerate(shape) if a not in call.axes and abs(strides[a]) < outermost]
    return max(whole, min(math.prod(inner), _LEAST_WIDTH))


def _execute_one(call: Adopted, shaped: Layout) -> list[Array]:
    outputs = call.result.outs() or shaped.allocate(call.x)
    if _is_converted_whole(call):
        _store(_with_fixed_dtype(call), [sliceable(out) for out in outputs])
        return outputs
    call = _with_fixed_dtype(call)._replace(keepdims=True)
    axes, options, shape = call.axes, call.result.options, tuple(call.x.shape)
    unsqueeze = tuple(None if axis in axes else slice(None) for axis in range(len(shape)))
    outs = [sliceable(out) for out in outputs]
    outs = outs if len(shaped.shape) == len(shape) else [out[(*unsqueeze, ...)] for out in outs]
    # A state covers all of its slices, so those cannot be taken apart.
    kept = [] if "state" in options else [a for a in range(len(shape)) if a not in axes]
    store = _store_segments if "offsets" in options else _store_slices
    for box in boxes(call.x, kept, _slices_in_a_tile(call)):
        box = tuple(slice(None) if axis in axes else piece for axis, piece in enumerate(box))
        store(within(call, box), [out[(*box, ...)] for out in outs])
    return outputs
