"""The input of a backward pass, as its call cut it up."""

import copy
import math
from typing import Any, Self

import torch

from .._arrays.library import Array, Shape
from .._call import dispatch, per_slice
from .._call.descriptors import ARRAY_FORM
from .._call.request import Call, Options, Result, cuts_of

_DOUBLES = (torch.float64, torch.complex128)
NUMBERS_OR_ARRAYS = ("scale", "sink", "bias_scale")


def has_sink(options: Options) -> bool:
    return "sink" in options or "sinks" in options


def _segments(cuts: Options, length: int) -> tuple[Array, int]:
    """Each position's segment or group, or -1 or their count if it has none; and that count."""
    if "offsets" in cuts:
        bounds = cuts["offsets"].long().contiguous()
        positions = torch.arange(length, device=bounds.device)
        return torch.searchsorted(bounds, positions, right=True) - 1, bounds.shape[0] - 1
    keys = cuts["keys"] if "keys" in cuts else cuts["grouping"][:length]
    return keys.long().clamp(-1, cuts["groups"]), cuts["groups"]


class Slices:
    """By axes or by segments, with some positions left out.

    Attributes:
        used: Which positions count, or None if all do.
        real: The type to compute in: f32, or f64 if the input or the result is 64-bit.
    """

    def __init__(self, x: Array, axes: Shape, options: Options, result_dtype: Any) -> None:
        self.x, self.axes, self.options = x, axes, options
        self.offsets: Array = options.get("offsets")
        self.cuts = cuts_of(options)
        self.exact = bool(options.get("exact"))
        self.real = (
            torch.float64 if x.dtype in _DOUBLES or result_dtype in _DOUBLES else torch.float32
        )
        masks = [options["where"].bool()] if "where" in options else []
        if options.get("skip_nan"):
            masks.append(x == x)
        if self.cuts:
            self._segment_of, count = _segments(self.cuts, x.shape[axes[0]])
            inside = (self._segment_of >= 0) & (self._segment_of < count)
            masks.append(inside.view([-1 if a in axes else 1 for a in range(x.ndim)]))
        self.used: Array = math.prod(masks[1:], start=masks[0]) if masks else None

    def only(self, mask: Array) -> Self:
        """With the positions outside `mask` left out too."""
        fewer = copy.copy(self)
        fewer.used = mask if self.used is None else self.used & mask
        return fewer

    def of(self, x: Array) -> Self:
        """The same slices of another input, which is broadcast to this one."""
        other = copy.copy(self)
        other.x = x.expand(self.x.shape)
        return other

    def widened(self, tensor: Array) -> Array:
        if not tensor.is_complex():
            return tensor.to(self.real)
        return tensor.to(torch.complex128 if self.real == torch.float64 else torch.complex64)

    def masked(self, values: Array, fill: float = 0) -> Array:
        return values if self.used is None else torch.where(self.used, values, fill)

    def values(self) -> Array:
        """The input, with nothing at left-out positions that could turn a 0 into NaN."""
        return self.masked(self.widened(self.x))

    def lined_up(self, name: str) -> Array:
        """A per-slice option, with the input's rank."""
        option = self.options[name]
        own, shape = tuple(option.shape), tuple(self.x.shape)
        return option[per_slice.new_axes(name, own, shape, self.axes, bool(self.cuts))]

    def spread(self, values: Array) -> Array:
        """From one value a slice to what broadcasts to the input."""
        if not self.cuts:
            return values.reshape([1 if a in self.axes else n for a, n in enumerate(self.x.shape)])
        # Positions outside every segment, numbered -1 and one past the last, find a zero.
        axis = self.axes[0]
        padded = torch.constant_pad_nd(values, [0, 0] * (values.ndim - 1 - axis) + [1, 1])
        return padded.index_select(axis, self._segment_of + 1)

    def for_each_position(self, name: str) -> Array:
        """A per-slice option, as what broadcasts to the input."""
        option = self.lined_up(name)
        is_by_segment = bool(self.cuts) and option.shape[self.axes[0]] != 1
        return self.spread(option) if is_by_segment else option

    def indices(self) -> Array:
        """Of each position within its slice."""
        shape = [n if axis in self.axes else 1 for axis, n in enumerate(self.x.shape)]
        indices = torch.arange(math.prod(shape), device=self.x.device)
        if self.offsets is not None:
            indices = indices - self.offsets.long()[self._segment_of.clamp(min=0)]
        return indices.view(shape)

    def reduce(self, op: str, values: Array, dtype: Any = None, **options: Any) -> Array:
        """Over the positions that count."""
        options |= {"where": self.used, "exact": self.exact} | self.cuts
        return self._run(op, values.expand(self.x.shape), dtype, options)

    def _run(self, op: str, values: Array, dtype: Any, options: Options) -> Array:
        call = Call(values, self.axes, True, None, [Result(op, options, dtype)])
        return dispatch.perform(call)[0]

    def each(self, op: str, values: Array, **options: Any) -> Array:
        """For each position, the reduction of its slice."""
        return self.spread(self.reduce(op, values, **options))

    def count(self) -> Array:
        """As an f64 tensor, since CUDA divides by a number through its rounded reciprocal."""
        if self.used is not None:
            return self.each("count_nonzero", self.used).double()
        length = math.prod([self.x.shape[axis] for axis in self.axes])
        return torch.full((), length, dtype=torch.float64, device=self.x.device)

    def logit_options(self) -> Options:
        same = {name: self.options.get(name) for name in ("bias", "softcap", *NUMBERS_OR_ARRAYS)}
        arrays = [name for name in NUMBERS_OR_ARRAYS if ARRAY_FORM[name] in self.options]
        return same | {name: self.lined_up(ARRAY_FORM[name]) for name in arrays}

    def number_or_array(self, name: str) -> Array:
        """A number, a tensor that broadcasts to the input, or None."""
        if ARRAY_FORM[name] not in self.options:
            return self.options.get(name)
        return self.widened(self.for_each_position(ARRAY_FORM[name]))

    def probabilities(self) -> Array:
        """The softmax of the call's logits, in the type to compute in."""
        return self.reduce("softmax", self.x, self.real, **self.logit_options())

    def has_mass(self) -> Array:
        """For each position, whether its slice has a logit other than -inf."""
        with torch.no_grad():
            if "bias" in self.options:
                top = self.reduce("logsumexp", self.x, self.real, **self.logit_options())
            else:
                top = self.reduce("max", self.x, self.real, initial=-math.inf)
        return self.spread(top) != -math.inf
