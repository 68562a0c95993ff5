"""What a call's results look like. The rules are the C library's; this only asks."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import _core
from .._arrays.dtypes import TYPES
from .._arrays.library import Array, Shape, View
from .._arrays.lookup import library_of
from . import views
from .descriptors import FOLD
from .request import Adopted, Options, Result, typed_as


class Layout(NamedTuple):
    dtypes: tuple[int, ...]
    shape: Shape
    strides: Shape | None
    state_bytes: int
    lengths: tuple[int, ...] = ()  # of a user's fold's results: that of each array, and else 0

    def shapes(self) -> list[Shape]:
        lengths = self.lengths or (0,) * len(self.dtypes)
        return [(*self.shape, length) if length else self.shape for length in lengths]

    def outputs(self) -> Iterator[tuple[Shape, Shape | None, int]]:
        """The shape, strides and type of each."""
        for shape, dtype in zip(self.shapes(), self.dtypes, strict=True):
            yield shape, self.strides if shape == self.shape else None, dtype

    def allocate(self, like: Array) -> list[Array]:
        return [library_of(like).empty(like, *output) for output in self.outputs()]

    def check(self, op: str, outs: list[View]) -> None:
        if len(outs) != len(self.dtypes):
            raise ValueError(f"out has {len(outs)} arrays, but {op} gives {len(self.dtypes)}")
        for out, dtype, shape in zip(outs, self.dtypes, self.shapes(), strict=True):
            is_index = op == "top_k" and out is outs[1] and TYPES[out.dtype].is_integer
            if out.dtype != dtype and not is_index:  # C names the types that an index may have
                raise TypeError(f"out holds {TYPES[out.dtype].name}, not {TYPES[dtype].name}")
            if out.shape != shape:
                raise ValueError(f"out has shape {out.shape}, but the result has {shape}")


def lengths_of(options: Options) -> tuple[int, ...]:
    """For a Layout."""
    return options["fold"]._lengths if "fold" in options else ()


def result_dtype(x: Array, result: Result) -> int:
    """The type asked for, or else the default of the input's library. A fold has its own."""
    dtype, library = result.asked_dtype(), library_of(x)
    if dtype or result.op == FOLD:
        return dtype
    return library.result_dtype(typed_as(result.op, result.options), library.dtype(x))


def query(call: Adopted, result: Result, source: View, options: Options) -> Layout:
    """Given the views of the input and of the options."""
    arguments = source.device, source, call.axes, result.op, options
    answer = _core.query(*arguments, result_dtype(call.x, result), call.keepdims)
    return Layout(*answer, lengths_of(options))


def checked(call: Adopted, result: Result, device: str | None = None) -> Layout:
    """Refuses what the call would, on `device` if one is given, and reads or converts nothing."""
    source = views.stand_in(call.x)
    options = views.of_options(result.options, call.x, source.device, views.stand_in)
    layout = query(call, result, source._replace(device=device or source.device), options)
    if result.out is not None:
        outs = [
            views.beside("out", o, call.x, source.device, views.stand_in) for o in result.outs()
        ]
        layout.check(result.op, outs)
    return layout
