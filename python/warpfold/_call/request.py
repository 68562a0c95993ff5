"""A call as data."""

from typing import Any, NamedTuple, TypeAlias

from .._arrays.dtypes import TYPES, code_of
from .._arrays.library import Array, Shape
from .._arrays.lookup import library_of
from .descriptors import ARRAYS, CUTS, FOLD, OPERATIONS

Axis: TypeAlias = int | str | tuple[int | str, ...] | list[int] | None
Options: TypeAlias = dict[str, Any]


class Result(NamedTuple):
    """One result that is asked for. A user's fold is the op "fold", with the options `fold` and
    `params`, which is packed."""

    op: str
    options: Options
    dtype: Any = None
    out: Array = None  # a tuple, for a fold with several results, or an operation with two

    def outs(self) -> list[Array]:
        if self.out is None:
            return []
        return list(self.out) if isinstance(self.out, tuple) and self.out else [self.out]

    def arrays(self) -> list[Array]:
        """Those among the options."""
        return [self.options[name] for name in ARRAYS if name in self.options]

    def asked_dtype(self) -> int:
        """`dtype`, or else what `out` implies. A fold's is that of its real results only."""
        if self.dtype is not None or self.out is None:
            return code_of(self.dtype)
        codes = [library_of(out).dtype(out) for out in self.outs()]
        if self.op != FOLD:
            return codes[0]
        codes = [code for code in codes if TYPES[code].is_inexact]
        return max(codes, key=lambda code: TYPES[code].size, default=code_of(None))

    def returning(self, dtype: int) -> "Result":
        """The same result as a new array of this type."""
        return Result(self.op, self.options, TYPES[dtype].name if dtype else None)


def cuts_of(options: Options) -> Options:
    """Those that cut the reduced axis, if any do."""
    return {name: options[name] for name in CUTS if options.get(name) is not None}


def typed_as(op: str, options: Options) -> str:
    """The operation whose default result type a call has."""
    return "mean" if op == "sum" and options.get("weights") is not None else op


def package(options: Options, arrays: list[Array]) -> Array:
    """The one array of a result, a fold's named tuple of several, or a pair."""
    if len(arrays) == 1:
        return arrays[0]
    return options["fold"]._results(*arrays) if "fold" in options else tuple(arrays)


class Call(NamedTuple):
    """With its arguments as the caller gave them."""

    x: Array
    axis: Axis
    keepdims: bool
    device: str | None
    results: list[Result]

    def arguments(self) -> list[Any]:
        """All that may be arrays."""
        values = [self.x]
        for result in self.results:
            values += result.options.values()
            if result.out is not None:
                values += result.outs()
        return values


class Adopted(NamedTuple):
    """A call on plain arrays, with only the options that are set, under their names in C."""

    x: Array
    axes: Shape
    keepdims: bool
    device: str | None
    results: list[Result]
    masked: bool = False  # the input had a mask, which is now part of `where`

    @property
    def result(self) -> Result:
        (only,) = self.results
        return only

    def giving(self, result: Result) -> "Adopted":
        return self._replace(results=[result])

    def for_state(self) -> "Adopted":
        """The reduction whose state this call needs. Only that of a map is another one."""
        op = str(OPERATIONS[self.result.op].state_op)
        forward = self.with_options(result_gradient=None, shard=None)
        return forward.giving(forward.result._replace(op=op))

    def by_state(self, state: "Partial", start: Shape, whole: Shape) -> "Adopted":
        """This map, of a shard that lies at `start` among those that made the state."""
        shard = (start, whole) if "shard" in OPERATIONS[self.result.op].options else None
        return self.with_options(state=state, shard=shard)

    def with_options(self, **changed: Any) -> "Adopted":
        """None takes an option away."""
        options = {n: v for n, v in (self.result.options | changed).items() if v is not None}
        return self.giving(self.result._replace(options=options))


class Partial(NamedTuple):
    """A partial state, as the package holds it. Callers get a `State`."""

    header: bytes
    payload: Array
    carried: Options  # what merging and finishing need, but a header cannot hold
    occupied: Array = None  # of a masked input: which slices have an element that counts
