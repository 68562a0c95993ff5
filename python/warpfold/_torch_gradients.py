"""The gradient of each operation, in PyTorch's operators and our own, so that it can be traced
and differentiated again. Ties share a gradient equally, and left-out positions get 0."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch

from ._library import Array, Shape
from ._operands import SOFTMAXES, Options, one_a_slice

Fused = Callable[..., Array]  # takes the arguments of torch.ops.warpfold.softmax_backward


def _widened(tensor: Array) -> Array:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


class Slices:
    """An input as its call cut it up: by axes or by segments, with some positions left out."""

    def __init__(
        self, x: Array, axes: Shape, options: Options, reduce: Callable[..., Array]
    ) -> None:
        self.x, self.axes, self.options, self._reduce = x, axes, options, reduce
        self.offsets: Array = options.get("offsets")

    @cached_property
    def _segment_of(self) -> Array:
        positions = torch.arange(self.x.shape[self.axes[0]], device=self.x.device)
        return torch.searchsorted(self.offsets.long().contiguous(), positions, right=True) - 1

    @cached_property
    def used(self) -> Array:
        """Which positions count, or None if all do."""
        masks = [self.options["where"]] if "where" in self.options else []
        if self.options.get("skip_nan"):
            masks.append(~self.x.isnan())
        if self.offsets is not None:
            inside = (self._segment_of >= 0) & (self._segment_of < self.offsets.shape[0] - 1)
            masks.append(inside.view([-1 if a in self.axes else 1 for a in range(self.x.ndim)]))
        return math.prod(masks[1:], start=masks[0]) if masks else None

    def masked(self, values: Array, fill: float = 0) -> Array:
        return values if self.used is None else torch.where(self.used, values, fill)

    def spread(self, values: Array) -> Array:
        """From one value a slice to what broadcasts to the input."""
        if self.offsets is None:
            return values.reshape([1 if a in self.axes else n for a, n in enumerate(self.x.shape)])
        # Positions outside every segment, numbered -1 and one past the last, find a zero.
        axis = self.axes[0]
        padded = torch.constant_pad_nd(values, [0, 0] * (values.ndim - 1 - axis) + [1, 1])
        return padded.index_select(axis, self._segment_of + 1)

    def reduce(self, op: str, values: Array, dtype: Any = None, **options: Any) -> Array:
        """Over the positions that count."""
        options |= {"where": self.used, "offsets": self.offsets, "exact": self.options.get("exact")}
        return self._reduce(op, values.expand(self.x.shape), self.axes, options, dtype)

    def each(self, op: str, values: Array, **options: Any) -> Array:
        """For each position, the reduction of its slice."""
        return self.spread(self.reduce(op, values, **options))

    def count(self, like: Array) -> Any:
        if self.used is None:
            return math.prod([self.x.shape[axis] for axis in self.axes])
        return self.each("count_nonzero", self.used).to(like.real.dtype)

    def values(self) -> Array:
        """The input, with nothing at left-out positions that could turn a 0 into NaN."""
        return self.masked(_widened(self.x))


def _safe(divisor: Array) -> Array:
    return torch.where(divisor == 0, 1, divisor)


def _share(slices: Slices, values: Array, y: Array, gradient: Array) -> Array:
    ties = (values.to(y.dtype) == y) | (values.isnan() & y.isnan())
    return torch.where(ties, gradient / _safe(slices.each("count_nonzero", ties)), 0)


def _extreme(op: str) -> Callable[[Slices, Array, Array], Array]:
    def share(slices: Slices, y: Array, gradient: Array) -> Array:
        x = slices.values()
        magnitudes = x.abs() if op.startswith("abs") else x
        # A narrower result would tie with its neighbours, so the extreme is found again.
        if y.dtype != slices.x.dtype:
            initial = slices.options.get("initial")
            y = slices.each(op, magnitudes.detach(), initial=initial)
        shares = _share(slices, magnitudes, y, gradient)
        return shares * x.sgn() if op.startswith("abs") else shares

    return share


def _product(slices: Slices, y: Array, gradient: Array) -> Array:
    """The product of the others, found without dividing by a zero."""
    x = slices.masked(_widened(slices.x), 1)
    is_zero = x == 0
    zeros = slices.each("count_nonzero", is_zero)
    nonzero = slices.each("prod", _safe(x)) * slices.options.get("initial", 1)
    # The other zeros' product is 0 too, but with one of them its derivative is not.
    other_zeros = zeros - is_zero.long()
    the_other = slices.each("sum", torch.where(is_zero, x, 0)) - torch.where(is_zero, x, 0)
    factor = torch.where(other_zeros == 1, the_other, (other_zeros == 0).to(x.dtype))
    return gradient * (nonzero / _safe(x) * factor).conj()


def _variance(slices: Slices, y: Array, gradient: Array) -> Array:
    x = slices.values()
    centred = x - slices.masked(slices.each("mean", x))
    freedom = slices.count(x) - slices.options.get("correction", 0)
    return 2 * gradient * centred / freedom


def _deviation(slices: Slices, y: Array, gradient: Array) -> Array:
    return _variance(slices, y, torch.where(y == 0, 0, gradient / (2 * _safe(_widened(y)))))


def _norm(slices: Slices, y: Array, gradient: Array) -> Array:
    order = slices.options.get("ord", 2)
    if order == 2:
        return gradient * (slices.values() / _safe(_widened(y)))
    return (
        gradient * slices.values().sgn() if order == 1 else _extreme("absmax")(slices, y, gradient)
    )


_OF_REDUCTIONS: dict[str, Callable[[Slices, Array, Array], Array]] = {
    "sum": lambda slices, y, gradient: gradient,
    "mean": lambda slices, y, gradient: gradient / slices.count(gradient),
    "sum_squares": lambda slices, y, gradient: 2 * gradient * slices.values(),
    "prod": _product,
    "var": _variance,
    "std": _deviation,
    "norm": _norm,
    **{op: _extreme(op) for op in ("min", "max", "absmin", "absmax")},
}


def needs(op: str, options: Options) -> tuple[bool, bool]:
    """Whether the gradient reads the input's values, and the result's."""
    learns_scale = "scales" in options and options["scales"].requires_grad
    needs_x = op not in ("sum", "mean", *SOFTMAXES) or options.get("skip_nan") or learns_scale
    return bool(needs_x), op not in ("sum", "mean", "sum_squares", "prod", "var", "logsumexp")


def _may_fuse() -> bool:
    """The one kernel can be neither differentiated again nor mapped by torch.vmap."""
    return not (torch.is_grad_enabled() or torch._C._are_functorch_transforms_active())


def _of_softmax(op: str, slices: Slices, y: Array, gradient: Array, fused: Fused) -> Array:
    """With respect to scale * x + bias."""
    if _may_fuse():
        dtype = torch.promote_types(y.dtype, torch.float32)
        return fused(op, y, gradient, slices.axes, dtype, slices.used, slices.offsets, None, None)
    y, gradient = _widened(y), slices.masked(_widened(gradient))
    if op == "softmax":
        return y * (gradient - slices.each("sum", y * gradient))
    return gradient - y.exp() * slices.each("sum", gradient)


def _of_exponentials(
    op: str, slices: Slices, y: Array, gradient: Array, fused: Fused
) -> dict[str, Array]:
    options, x = slices.options, slices.x
    bias, given = options.get("bias"), options.get("scales")
    scales = (
        None if given is None else one_a_slice(given, tuple(x.shape), slices.axes, slices.offsets)
    )
    learnt = {n for n in ("bias", "scales") if n in options and options[n].requires_grad}
    if op == "logsumexp":
        same = {"bias": bias, "scales": scales, "scale": options.get("scale")}
        of_logits = gradient * slices.reduce("softmax", x, _widened(gradient).dtype, **same)
    elif not learnt and _may_fuse():
        arguments = slices.used, slices.offsets, scales, options.get("scale")
        return {"x": fused(op, y, gradient, slices.axes, x.dtype, *arguments)}
    else:
        of_logits = _of_softmax(op, slices, y, gradient, fused)
    of_logits = slices.masked(of_logits)

    found = {}
    if "bias" in learnt:
        found["bias"] = of_logits.sum_to_size(options["bias"].shape)
    if scales is None:
        return found | {"x": of_logits * options["scale"] if "scale" in options else of_logits}
    scales = scales.reshape([1] * (x.ndim - scales.ndim) + list(scales.shape))
    if "scales" in learnt:
        # A logit of -inf has no share in the result, and none in this.
        terms = of_logits * slices.masked(torch.where(x.isneginf(), 0, x))
        sums = slices.reduce("sum", terms).sum_to_size(scales.shape)
        found["scales"] = sums.reshape(options["scales"].shape)
    if slices.offsets is not None and scales.shape[slices.axes[0]] != 1:
        scales = slices.spread(scales)
    return found | {"x": of_logits * scales}


def gradients(op: str, slices: Slices, y: Array, gradient: Array, fused: Fused) -> dict[str, Array]:
    """By the name of the argument that each belongs to."""
    if op in SOFTMAXES:
        return _of_exponentials(op, slices, y, gradient, fused)
    gradient = slices.spread(gradient if op == "sum" else _widened(gradient))
    if op == "logsumexp":
        return _of_exponentials(op, slices, y, gradient, fused)
    of_x = slices.masked(
        _OF_REDUCTIONS[op](slices, None if y is None else slices.spread(y), gradient)
    )
    if of_x.is_complex() and not slices.x.is_complex():
        of_x = of_x.real
    return {"x": of_x.to(slices.x.dtype).expand(slices.x.shape)}
