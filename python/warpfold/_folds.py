"""Users' own folds."""

from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from . import _core
from ._arrays.dtypes import TYPES, numpy_dtype
from ._arrays.library import Array
from ._call.descriptors import FOLD
from ._call.dispatch import compute
from ._call.operands import number
from ._call.request import Axis, Options
from ._call.tracing import untraced
from ._keywords import with_other_names


def _source_text(value: Any) -> str:
    return str(int(value) if isinstance(value, bool) else value)


@lru_cache(maxsize=256)
def _results_type(names: tuple[str, ...]) -> Any:
    class Results(namedtuple("Results", names, rename=True)):  # type: ignore[misc]
        def __reduce__(self) -> tuple[Any, ...]:
            return _restore_results, (names, *self)

    return Results


def _restore_results(names: tuple[str, ...], *arrays: Array) -> Any:
    return _results_type(names)(*arrays)


# Unpickling a fold for each task must not make the library compile and plan it afresh.
_create = lru_cache(maxsize=256)(_core.create_fold)


class Fold:
    """A reduction or normalisation of your own, from source text as docs/folds.md describes.

    It is compiled on first use, for each device and element type. Call it, or give it to `reduce`,
    `segment`, `partial` or `explain` in place of an operation's name.

    Args:
        source: The fold's state, results and four functions, and perhaps a `map`.
        name: Stands for the file in compile errors.
        constants: Macros to define for the source.
        inputs: How many arrays it reads, 1 to 3.
        backward: For PyTorch's autograd. It is called as
            `backward(gradient, result, *inputs, axis=, params=)`, and returns the gradient of each
            input. `gradient` and `result` keep the reduced axes, and `axis` is a tuple.

    >>> odd = wf.Fold('''
    ...     #define STATE(FIELD, ARRAY) FIELD(wf_i64, n)
    ...     #define RESULTS(FIELD) FIELD(wf_i64, n)
    ...     WF_FN state identity(params p) { state s = {0}; return s; }
    ...     WF_FN state step(state s, item e, params p) { s.n += (wf_i64)e.x & 1; return s; }
    ...     WF_FN state merge(state a, state b, params p) { a.n += b.n; return a; }
    ...     WF_FN results finish(state s, params p) { results r = {s.n}; return r; }
    ... ''')
    >>> odd([[1, 2, 3], [4, 6, 7]], axis=1)
    array([2, 1])
    """

    name: str

    def __init__(
        self,
        source: str,
        *,
        name: str = "fold",
        constants: Mapping[str, int | float | str] | None = None,
        inputs: int = 1,
        backward: Callable[..., Any] | None = None,
    ) -> None:
        if not isinstance(source, str):
            raise TypeError(f"source must be the fold's text, not {type(source).__name__}")
        if inputs not in (1, 2, 3):
            raise ValueError(f"inputs must be 1, 2 or 3, not {inputs!r}")
        if backward is not None and not callable(backward):
            raise TypeError(f"backward must be a function, not {type(backward).__name__}")
        macros = tuple((key, _source_text(value)) for key, value in (constants or {}).items())
        self.__setstate__((name, source, macros, inputs, backward))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._definition if self._backward is None else (*self._definition, self._backward)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._definition, self._backward = state[:4], (*state, None)[4]
        self._handle, self._op, results, self._parameters = _create(*self._definition)
        self.name = state[0]
        names, lengths = zip(*results, strict=True)
        self._results, self._lengths = _results_type(names), lengths if self._op == FOLD else ()

    def __repr__(self) -> str:
        return f"<warpfold.Fold {self.name}>"

    @with_other_names
    def __call__(
        self,
        x: Array,
        second: Array = None,
        third: Array = None,
        *,
        axis: Axis = None,
        params: Mapping[str, float] | None = None,
        keepdims: bool = False,
        dtype: Any = None,
        out: Array = None,
        where: Array = None,
        skip_nan: bool = False,
        device: str | None = None,
        empty: complex | None = None,
        dim: Any = ...,
        keepdim: Any = ...,
    ) -> Array:
        """The fold's result, or a named tuple if it has several. One with a map gives an array in
        the shape of `x`.

        `second` and `third` are broadcast to `x`, and `params` gives each run-time parameter by
        name. The other arguments are those of `sum`.
        """
        options = self._options(params)
        if second is not None or third is not None:
            inputs = self._definition[-1]
            if inputs < (2 if third is None else 3):
                raise ValueError(
                    f"{self.name} reads {inputs} of its inputs x, second and third, but got more. "
                    "Give an axis by keyword, as axis=1, or make the Fold with more inputs"
                )
            options["second"], options["third"] = second, third
        options["where"], options["skip_nan"], options["empty"] = where, skip_nan, empty
        result = compute(self._op, x, axis, keepdims, dtype, out, device, options)
        return self._results(*result) if type(result) is list else result

    def _options(self, params: Mapping[str, Any] | None) -> Options:
        if params is None and not self._parameters:
            return {"fold": self}
        return {"fold": self, "params": self._pack({} if params is None else params)}

    @untraced
    def _pack(self, params: Mapping[str, Any]) -> bytes | None:
        """The parameters as the C struct that the fold declares."""
        names = [name for name, _, _ in self._parameters]
        if not isinstance(params, Mapping) or params.keys() != set(names):
            raise TypeError(f"{self.name} takes params with the keys {names}, not {params!r}")
        packed = b""
        for name, dtype, offset in self._parameters:
            value = number(name, params[name])
            if TYPES[dtype].is_integer and not _fits(value, numpy_dtype(dtype)):
                raise ValueError(
                    f"{name} must be an integer of type {TYPES[dtype].name}, not {value}"
                )
            if isinstance(value, complex) and TYPES[dtype].kind != "complex":
                raise TypeError(f"{name} must be a real number, not {value}")
            packed = packed.ljust(offset, b"\0") + np.array(value, numpy_dtype(dtype)).tobytes()
        return packed + bytes(-len(packed) % 8) or None

    def _unpack(self, packed: bytes) -> dict[str, Any]:
        return {
            name: np.frombuffer(packed, numpy_dtype(dtype), 1, offset).item()
            for name, dtype, offset in self._parameters
        }


def _fits(value: Any, dtype: np.dtype[Any]) -> bool:
    return isinstance(value, int) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
