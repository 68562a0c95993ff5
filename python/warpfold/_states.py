"""Partial states: reduce shards apart, merge them, finish."""

import math
import operator
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from . import _core
from ._arrays.contents import Contents
from ._arrays.labels import numbered
from ._arrays.library import Array, Shape
from ._arrays.lookup import library_of
from ._call import dispatch, operands, partials
from ._call.descriptors import FOLD, OPERATIONS, PER_SLICE
from ._call.request import Adopted, Axis, Call, Options, Partial, package
from ._call.tracing import untraced
from ._folds import Fold
from ._grouping import key_options
from ._keywords import with_other_names
from ._results import Op, result_for

Extents: TypeAlias = int | Sequence[int] | None


class State:
    """The unfinished result of a shard, or of several that were merged. It can be pickled.

    Attributes:
        header: What the state is, in the byte layout of docs/states.md.
        payload: An array of bytes on the shard's device: the result's shape, then one state.

    >>> saved = wf.partial("sum", [[1, 2], [3, 4]], axis=0).to_bytes()
    >>> wf.State.from_bytes(saved)
    <warpfold.State of sum, shape (2,), on cpu>
    """

    header: bytes
    payload: Array

    def __init__(self, header: bytes, payload: Array) -> None:
        self.header = header
        self.payload = payload
        self._carried: Options = {}
        self._occupied: Array = None

    @classmethod
    def _of(cls, partial: Partial) -> Self:
        state = cls(partial.header, partial.payload)
        state._carried, state._occupied = partial.carried, partial.occupied
        return state

    @property
    def _partial(self) -> Partial:
        return Partial(self.header, self.payload, self._carried, self._occupied)

    @property
    def op(self) -> str:
        """The operation's name."""
        return _core.query_state(partials.pair(self._partial))[0]

    @property
    def shape(self) -> Shape:
        """The result's shape."""
        return _core.query_state(partials.pair(self._partial))[2]

    def __repr__(self) -> str:
        device = library_of(self.payload).device(self.payload)
        return f"<warpfold.State of {self.op}, shape {self.shape}, on {device}>"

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
        labels: Array = None,
        sink: Array = None,
        bias_scale: Array = None,
    ) -> Self:
        """Loads what `to_bytes` gave, and refuses damaged bytes.

        The payload goes to the library and device of the array `like`, or else to NumPy. The bytes
        hold no user's fold, its parameters, or any option that is an array: give those again.
        """
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise TypeError(f"a saved state is bytes, not {type(saved).__name__}")
        saved = bytes(saved)
        header, offset, shape = _core.load_state(saved)
        payload = np.ndarray(shape, np.uint8, saved, offset).copy()
        state = cls(header, payload if like is None else library_of(like).from_numpy(payload, like))
        arrays = {"scale": scale, "labels": labels, "sink": sink, "bias_scale": bias_scale}
        state._carry(fold, params, arrays)
        return state

    def _carry(
        self, fold: Fold | None, params: Mapping[str, float] | None, arrays: Options
    ) -> None:
        if isinstance(fold, Fold):
            self._carried |= operands.given(fold._options(params))
        elif fold is not None or params is not None:
            raise TypeError(f"fold must be a Fold, not {type(fold).__name__}")
        for name, value in operands.given(arrays).items():
            if name in PER_SLICE:  # a number is in the header
                array = operands.adopt_array(name, value, Contents(self.payload))
                shape, axes = _kept_and_reduced(self.header)
                self._carried[name] = operands.lined_up(name, array, shape, axes, not axes)

    def __reduce__(self) -> tuple[Any, ...]:
        like = library_of(self.payload).from_numpy(np.empty(0, np.uint8), self.payload)
        return _restore, (self.to_bytes(), like, self._carried, self._occupied)

    def __copy__(self) -> "State":
        return State._of(self._partial)


def _kept_and_reduced(header: bytes) -> tuple[Shape, Shape]:
    """The input's shape with 1 on reduced axes, and those axes, from where docs/states.md says."""
    rank, (bits,) = header[23], struct.unpack_from("<Q", header, 104)
    shape = struct.unpack_from(f"<{rank}q", header, 256)
    return shape, tuple(axis for axis in range(rank) if bits >> axis & 1)


def _restore(saved: bytes, like: Array, carried: Options, occupied: Array = None) -> State:
    """Pickles name this function, so it stays in this module."""
    state = State.from_bytes(saved, like=like)
    state._carried, state._occupied = carried, occupied
    return state


def _for_each_axis(name: str, given: Extents, axis: Any, default: Shape) -> Shape | None:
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


@with_other_names
@untraced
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
        op: An operation's name or a `Fold`. `options` are its keywords, and `offsets`, or
            `keys` and `count` as in `group`.
        start: Where the shard begins on each reduced axis, so that indices are global.
        whole: The whole length of each reduced axis, needed with `start` if there are several.

    >>> state = wf.partial("argmax", [[0, 9]], axis=1, start=100)
    >>> wf.finish(state)
    array([101])
    """
    options["device"] = device
    return State._of(dispatch.partial(*shard_call(op, x, axis, start, whole, options)))


def shard_call(
    op: Op, x: Array, axis: Axis, start: Extents, whole: Extents, options: Options
) -> tuple[Adopted, Shape | None, Shape | None]:
    """The call that makes a state, and its `start` and `whole` with an entry for every axis."""
    if options.get("out") is not None:
        raise TypeError("partial takes no out; give it to finish")
    own = {name: value for name, value in options.items() if name not in ("offsets", "device")}
    keys = key_options(own.pop("keys", None), own.pop("count", None))
    result = result_for(op, own, offsets=options.get("offsets"), **keys)
    what = "a partial state" if OPERATIONS[result.op].gives_values else None
    call = operands.adopt(Call(x, axis, False, options.get("device"), [result]), what)
    shape, axis = library_of(call.x).shape(call.x), numbered(axis, x)
    zeros = (0,) * len(shape)
    return (
        call,
        _for_each_axis("start", start, axis, zeros),
        _for_each_axis("whole", whole, axis, shape),
    )


def checked(state: Any) -> Partial:
    if not isinstance(state, State):
        raise TypeError(f"a State is needed, not {type(state).__name__}")
    if "fold" not in state._carried and state.op == FOLD:
        raise ValueError("the state is of a user's fold; give that to State.from_bytes as fold")
    return state._partial


@untraced
def merge(states: Iterable[State]) -> State:
    """Merges states of the same call on different shards, in order. They are left as they are.

    >>> states = [wf.partial("mean", shard, axis=1) for shard in ([[1, 2]], [[6]])]
    >>> wf.finish(wf.merge(states))
    array([3.])
    """
    parts = [checked(state) for state in states]
    if not parts:
        raise ValueError("there are no states to merge")
    return State._of(partials.merge(parts))


@with_other_names
@untraced
def finish(
    state: State,
    *,
    out: Array = None,
    initial: complex | None = None,
    correction: float | None = None,
    empty: complex | None = None,
    ddof: Any = ...,
) -> Array:
    """The result that a state stands for.

    `initial`, `correction` and `empty` replace those of `partial`; `empty` only if that had one.
    `out` must have the result type, which `partial` fixed.

    >>> state = wf.partial("var", [[1, 3]], axis=1)
    >>> wf.finish(state), wf.finish(state, correction=1)
    (array([1.]), array([2.]))
    """
    given = checked(state)
    # To the library 0 means "as in partial", and the least float takes nothing off a count either.
    correction = math.ulp(0) if correction == 0 else correction
    replaced = operands.given({"initial": initial, "correction": correction, "empty": empty})
    return package(given.carried, partials.finish(given, replaced, out))
