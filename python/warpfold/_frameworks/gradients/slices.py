"""The input of a backward pass, as its call cut it up."""

import copy
import math
from collections.abc import Collection
from functools import cached_property
from typing import Any, Self

from ..._arrays.library import Array, Shape
from ..._call import per_slice
from ..._call.descriptors import ARRAY_FORM
from ..._call.request import Options, Partial, cuts_of
from .namespace import Namespace, run

NUMBERS_OR_ARRAYS = ("scale", "sink", "bias_scale")


def has_sink(options: Options) -> bool:
    return "sink" in options or "sinks" in options


def _segments(xp: Namespace, cuts: Options, length: int) -> tuple[Array, int]:
    """Each position's segment or group, or -1 or their count if it has none; and that count."""
    if "offsets" in cuts:
        bounds = xp.astype(cuts["offsets"], xp.int64).ravel()  # which makes it contiguous
        segment = xp.searchsorted(bounds, xp.arange(length, bounds), side="right") - 1
        return segment, bounds.shape[0] - 1
    keys = cuts["keys"] if "keys" in cuts else cuts["grouping"][:length]
    return xp.clip(xp.astype(keys, xp.int64), -1, cuts["groups"]), cuts["groups"]


def used_positions(
    xp: Namespace,
    x: Array,
    axes: Shape,
    options: Options,
    segments: tuple[Array, int] | None = None,
) -> Array:
    """Which positions count, or None if all do. A caller that has the `segments` passes them."""
    masks = [xp.astype(options["where"], xp.bool)] if "where" in options else []
    if options.get("skip_nan"):
        masks.append(x == x)
    if cuts := cuts_of(options):
        segment, count = segments or _segments(xp, cuts, x.shape[axes[0]])
        inside = (segment >= 0) & (segment < count)
        masks.append(inside.reshape([-1 if a in axes else 1 for a in range(x.ndim)]))
    return math.prod(masks[1:], start=masks[0]) if masks else None


class Slices:
    """By axes or by segments, with some positions left out.

    Attributes:
        learned: The arguments that want a gradient.
        by_kernels: Whether backward kernels may serve, which have no derivatives of their own.
        statistics: The forward pass's partial state, if it was kept.
        real: The type to compute in: f32, or f64 if the input or the result is 64-bit.
    """

    learned: Collection[str] = ("x",)
    by_kernels = False
    statistics: Partial | None = None

    def __init__(
        self, xp: Namespace, x: Array, axes: Shape, options: Options, result_dtype: Any
    ) -> None:
        self.xp, self.x, self.axes, self.options = xp, x, axes, options
        self.offsets: Array = options.get("offsets")
        self.cuts = cuts_of(options)
        self.exact = bool(options.get("exact"))
        doubles = xp.float64, xp.complex128
        self.real = xp.float64 if x.dtype in doubles or result_dtype in doubles else xp.float32

    @cached_property
    def _segments(self) -> tuple[Array, int]:
        return _segments(self.xp, self.cuts, self.x.shape[self.axes[0]])

    @cached_property
    def used(self) -> Array:
        segments = self._segments if self.cuts else None
        return used_positions(self.xp, self.x, self.axes, self.options, segments)

    def only(self, mask: Array) -> Self:
        """With the positions outside `mask` left out too."""
        fewer = copy.copy(self)
        fewer.used = mask if self.used is None else self.used & mask
        return fewer

    def of(self, x: Array) -> Self:
        """The same slices of another input, which is broadcast to this one."""
        other = copy.copy(self)
        other.used = self.used
        other.x = self.xp.expand(x, self.x.shape)
        return other

    def widened(self, values: Array) -> Array:
        xp = self.xp
        if not xp.is_complex(values):
            return xp.astype(values, self.real)
        return xp.astype(values, xp.complex128 if self.real == xp.float64 else xp.complex64)

    def masked(self, values: Array, fill: float = 0) -> Array:
        return values if self.used is None else self.xp.where(self.used, values, fill)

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
        return self.xp.take_or_zero(values, self._segments[0], self.axes[0])

    def for_each_position(self, name: str) -> Array:
        """A per-slice option, as what broadcasts to the input."""
        option = self.lined_up(name)
        is_by_segment = bool(self.cuts) and option.shape[self.axes[0]] != 1
        return self.spread(option) if is_by_segment else option

    def indices(self) -> Array:
        """Of each position within its slice."""
        shape = [n if axis in self.axes else 1 for axis, n in enumerate(self.x.shape)]
        indices = self.xp.arange(math.prod(shape), self.x)
        if self.offsets is not None:
            indices = indices - self.offsets[self.xp.clip(self._segments[0], min=0)]
        return indices.reshape(shape)

    def reduce(self, op: str, values: Array, dtype: Any = None, **options: Any) -> Array:
        """Over the positions that count."""
        options |= {"where": self.used, "exact": self.exact} | self.cuts
        return self._run(op, self.xp.expand(values, self.x.shape), dtype, options)

    def _run(self, op: str, values: Array, dtype: Any, options: Options) -> Array:
        return run(op, values, self.axes, options, dtype)

    def through_softmax(self, backward: str, y: Array, options: Options, dtype: Any) -> Array:
        """The backward operation of a softmax whose result was `y`."""
        return run(backward, y, self.axes, options, dtype)

    def each(self, op: str, values: Array, **options: Any) -> Array:
        """For each position, the reduction of its slice."""
        return self.spread(self.reduce(op, values, **options))

    def count(self) -> Array:
        """As an f64 array, since CUDA divides by a number through its rounded reciprocal."""
        if self.used is not None:
            return self.xp.double(self.each("count_nonzero", self.used))
        length = math.prod([self.x.shape[axis] for axis in self.axes])
        return self.xp.scalar(length, self.xp.float64, self.x)

    def shared_by_ties(self, values: Array, chosen: Array, gradient: Array) -> Array:
        xp = self.xp
        ties = (values == chosen) | (xp.isnan(values) & xp.isnan(chosen))
        count = self.widened(xp.nonzero(self.each("count_nonzero", ties)))
        return xp.where(ties, xp.divided(gradient, count), 0)

    def logit_options(self) -> Options:
        same = {name: self.options.get(name) for name in ("bias", "softcap", *NUMBERS_OR_ARRAYS)}
        arrays = [name for name in NUMBERS_OR_ARRAYS if ARRAY_FORM[name] in self.options]
        return same | {name: self.lined_up(ARRAY_FORM[name]) for name in arrays}

    def number_or_array(self, name: str) -> Array:
        """A number, an array that broadcasts to the input, or None."""
        if ARRAY_FORM[name] not in self.options:
            return self.options.get(name)
        return self.widened(self.for_each_position(ARRAY_FORM[name]))

    def probabilities(self) -> Array:
        """The softmax of the call's logits, in the type to compute in."""
        return self.reduce("softmax", self.x, self.real, **self.logit_options())

    def has_mass(self) -> Array:
        """For each position, whether its slice has a logit other than -inf."""
        if "bias" in self.options:
            top = self.reduce("logsumexp", self.x, self.real, **self.logit_options())
        else:
            top = self.reduce("max", self.x, self.real, initial=-math.inf)
        return self.spread(top) != -math.inf
