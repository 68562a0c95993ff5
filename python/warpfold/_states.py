"""Partial states: reduce shards apart, merge them, finish."""

import copy
import math
import operator
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from . import _call, _core, _operands
from ._call import Call, Layout, Result
from ._compound import Op, result_for
from ._dtypes import BYTE
from ._folds import Fold
from ._library import Array, Shape, View, library_of
from ._operands import Axis, Options

Extents = int | Sequence[int] | None

# What merging and finishing need, but a header cannot hold.
_CARRIED = ("fold", "params", "scales")
_NO_GRADIENT = ("argmin", "argmax", "any", "all", "count_nonzero")


class State:
    """The unfinished result of a shard, or of several that were merged. It can be pickled.

    Attributes:
        header: What the state is, in the byte layout of docs/states.md.
        payload: An array of bytes on the shard's device: the result's shape, then one state.
    """

    header: bytes
    payload: Array

    def __init__(self, header: bytes, payload: Array) -> None:
        self.header = header
        self.payload = payload
        self._carried: Options = {}

    @property
    def op(self) -> str:
        return _core.query_state(self._pair())[0]

    @property
    def shape(self) -> Shape:
        """Of the result."""
        return _core.query_state(self._pair())[2]

    def __repr__(self) -> str:
        return f"<warpfold.State of {self.op}, shape {self.shape}, on {self._pair()[1].device}>"

    def to_bytes(self) -> bytes:
        """The header and the payload with a checksum, as C's wf_state_save writes them."""
        payload = np.ascontiguousarray(library_of(self.payload).to_numpy(self.payload))
        return _core.save_state((self.header, library_of(payload).view(payload)))

    @classmethod
    def from_bytes(
        cls,
        saved: bytes,
        *,
        like: Array = None,
        fold: Fold | None = None,
        params: Mapping[str, float] | None = None,
        scale: Array = None,
    ) -> Self:
        """Loads what `to_bytes` gave, and refuses damaged bytes.

        The payload goes to the library and device of the array `like`, or else to NumPy. The bytes
        hold no user's fold, its parameters or array of scales: give those again.
        """
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise TypeError(f"a saved state is bytes, not {type(saved).__name__}")
        saved = bytes(saved)
        header, offset, shape = _core.load_state(saved)
        payload = np.ndarray(shape, np.uint8, saved, offset).copy()
        state = cls(header, payload if like is None else library_of(like).from_numpy(payload, like))
        state._carry(fold, params, scale)
        return state

    def _carry(self, fold: Fold | None, params: Mapping[str, float] | None, scale: Array) -> None:
        if isinstance(fold, Fold):
            self._carried |= _operands.given(fold._options(params))
        elif fold is not None or params is not None:
            raise TypeError(f"fold must be a Fold, not {type(fold).__name__}")
        if "scales" in _operands.given({"scale": scale}):  # a number is in the header
            scales = _operands.adopt_array("scales", scale, self.payload)
            shape, axes = _kept_and_reduced(self.header)
            self._carried["scales"] = _operands.one_a_slice(scales, shape, axes)

    def __reduce__(self) -> tuple[Any, ...]:
        like = library_of(self.payload).from_numpy(np.empty(0, np.uint8), self.payload)
        return _restore, (self.to_bytes(), like, self._carried)

    def __copy__(self) -> "State":
        state = State(self.header, self.payload)
        state._carried = self._carried
        return state

    def _with_payload(self, payload: Array) -> "State":
        state = copy.copy(self)
        state.payload = payload
        return state

    def _pair(self) -> tuple[bytes, View]:
        return self.header, library_of(self.payload).view(self.payload)


def _kept_and_reduced(header: bytes) -> tuple[Shape, Shape]:
    """The input's shape with 1 on reduced axes, and those axes, from where docs/states.md says."""
    rank, (bits,) = header[23], struct.unpack_from("<Q", header, 104)
    shape = struct.unpack_from(f"<{rank}q", header, 256)
    return shape, tuple(axis for axis in range(rank) if bits >> axis & 1)


def _restore(saved: bytes, like: Array, carried: Options) -> State:
    state = State.from_bytes(saved, like=like)
    state._carried = carried
    return state


def _for_each_axis(name: str, given: Extents, axis: Axis, default: Shape) -> Shape | None:
    """One entry an axis, from an entry for each reduced axis in the order that `axis` has."""
    if given is None:
        return None
    rank = len(default)
    named = range(rank) if axis is None else axis if isinstance(axis, tuple | list) else [axis]
    entries = [operator.index(entry) for entry in np.atleast_1d(np.asarray(given, object))]
    if any(not 0 <= entry < 1 << 63 for entry in entries):
        raise ValueError(f"{name} must hold positions from 0 to 2^63 - 1, not {given!r}")
    if len(entries) == len(named):
        by_axis = {a % rank: entry for a, entry in zip(named, entries, strict=True)}
        return tuple(by_axis.get(a, default[a]) for a in range(rank))
    if len(entries) != rank:
        raise ValueError(f"{name} needs an entry for each of the {len(named)} reduced axes")
    return tuple(entries)


@_call.untraced
def partial(
    op: Op,
    x: Array,
    axis: Axis = None,
    *,
    start: Extents = None,
    whole: Extents = None,
    device: str | None = None,
    **options: Any,
) -> State:
    """Reduces a shard to a `State`, whose size does not depend on the shard's length.

    Args:
        op: An operation's name or a `Fold`. `options` are its keywords, and `offsets`.
        start: Where the shard begins on each reduced axis, so that indices are global.
        whole: The whole length of each reduced axis, needed with `start` if there are several.
    """
    offsets = options.pop("offsets", None)
    if options.get("out") is not None:
        raise TypeError("partial takes no out; give it to finish")
    call = Call(x, axis, False, device, [result_for(op, options, offsets=offsets)])
    call = _call.adopt(call, None if call.results[0].op in _NO_GRADIENT else "a partial state")
    library = library_of(call.x)
    shape = library.shape(call.x)
    whole = _for_each_axis("whole", whole, axis, shape)
    start = _for_each_axis("start", start, axis, (0,) * len(shape))
    return partial_adopted(call, start, whole)


def partial_adopted(call: Call, start: Shape | None, whole: Shape | None) -> State:
    if _call.is_direct(call.x, call.results[0]):
        return partial_direct(call, start, whole)
    from . import _tiles

    return _tiles.partial(call, start, whole)


def partial_direct(call: Call, start: Shape | None, whole: Shape | None) -> State:
    x, (result,) = call.x, call.results
    library = library_of(x)
    if (device := _call.other_device(call)) is not None:
        from . import _staging

        state = partial_direct(_staging.send(call, device), start, whole)
        state.payload = library.deliver(_staging.bring_back(state.payload, x), x)
    else:
        source = library.view(x)
        options = _operands.for_extension(result.options, x, source.device)
        layout = _call.lay_out(call, result, source, options)
        payload = library.empty(x, (*layout.shape, layout.state_bytes), None, BYTE)
        shard = start or (whole and (0,) * len(whole)), whole
        arguments = source.device, source, call.axis, result.op, options, layout.dtypes[0], *shard
        header = _core.partial(*arguments, library_of(payload).view(payload), library.launch(x))
        state = State(header, library.deliver(payload, x))
    state._carried = {name: result.options[name] for name in _CARRIED if name in result.options}
    return state


def _checked(state: Any) -> State:
    if not isinstance(state, State):
        raise TypeError(f"a State is needed, not {type(state).__name__}")
    if "fold" not in state._carried and state.op == "fold":
        raise ValueError("the state is of a user's fold; give that to State.from_bytes as fold")
    return state


def _differ(one: Array, other: Array) -> bool:
    """Whether two arrays of scales do. To compare them on a GPU would make the host wait."""
    if one is None or other is None or one is other:
        return False
    if any(library_of(array).device(array) != "cpu" for array in (one, other)):
        return False
    one, other = np.broadcast_arrays(*(library_of(a).to_numpy(a) for a in (one, other)))
    return not np.array_equal(one, other, equal_nan=True)


@_call.untraced
def merge(states: Iterable[State]) -> State:
    """Merges states of the same call on different shards, in order. They are left as they are."""
    states = [_checked(state) for state in states]
    if not states:
        raise ValueError("there are no states to merge")
    first, like = states[0], states[0].payload
    library, view = library_of(like), first._pair()[1]
    if any(state._carried.get("params") != first._carried.get("params") for state in states):
        raise ValueError("the states were made with different params")
    pairs = [
        (s.header, _operands.view_beside("a state", s.payload, like, view.device)) for s in states
    ]
    options = _operands.for_extension(first._carried, like, view.device)
    payload = library.empty(like, view.shape, None, BYTE)
    target = library_of(payload).view(payload)
    header = _core.merge(view.device, tuple(pairs), options, target, library.launch(like))
    if any(_differ(s._carried.get("scales"), first._carried.get("scales")) for s in states):
        raise ValueError("the states were made with different scales")
    merged = first._with_payload(library.deliver(payload, like))
    merged.header = header
    return merged


@_call.untraced
def finish(
    state: State,
    *,
    out: Array = None,
    initial: complex | None = None,
    correction: float | None = None,
) -> Array:
    """The result that a state stands for. `initial` and `correction` replace those of `partial`.

    `out` must have the result type, which `partial` fixed.
    """
    like = _checked(state).payload
    library, pair = library_of(like), state._pair()
    device = pair[1].device
    op, dtypes, shape = _core.query_state(pair)
    # To the library 0 means "as in partial", and the least float takes nothing off a count either.
    correction = math.ulp(0) if correction == 0 else correction
    replaced = _operands.given({"initial": initial, "correction": correction})
    result = Result(op, state._carried | replaced, None, out)
    for array in result.outs():
        library_of(array).will_write(array)
        if not library_of(array).is_direct(array):
            raise ValueError("finish needs an out that is aligned, native and not lazily negated")
    layout = Layout(dtypes, shape, None, 0)
    arrays = result.outs() or _call.allocate(like, layout)
    if out is None:
        views = [library_of(array).view(array) for array in arrays]
    else:
        views = [_operands.view_beside("out", array, like, device) for array in arrays]
        _call.check_out(result, views, layout)
    options = _operands.for_extension(result.options, like, device)
    _core.finish(device, pair, options, tuple(views), library.launch(like))
    for array in result.outs():
        library_of(array).was_written(array)
    if out is None:
        arrays = [library.deliver(array, like) for array in arrays]
    return _call.package(result.options, arrays)
