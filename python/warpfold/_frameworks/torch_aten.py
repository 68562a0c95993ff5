"""PyTorch's own operators, in terms of ours. Each function has its operator's arguments, and gives
what PyTorch's kernel would, in C order. It raises `Declined` to leave a call to that kernel, which
so also words every error."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array, Shape, dense_strides
from .._call.request import Options

_FLOATS = frozenset([torch.float16, torch.bfloat16, torch.float32, torch.float64])
_INTEGERS = frozenset([torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64])
_NUMBERS = _FLOATS | _INTEGERS
_WITH_BOOL = _NUMBERS | {torch.bool}
_SLOWER = "PyTorch's kernel is faster"


class Declined(Exception):
    """Says why."""


def _run(x: Array, dims: Any, keepdim: bool, *results: tuple[str, Options, Any, None]) -> Any:
    arrays = _core.overriding(x, dims, keepdim, None, [*results])
    if arrays is None:
        raise Declined("arguments that warpfold does not take")
    return arrays


def _need(x: Array, dtypes: frozenset[Any]) -> None:
    if x.dtype not in dtypes:
        raise Declined(f"an input of {x.dtype}")
    # PyTorch has rules of its own for these, and they take no time.
    if not x.numel() or not x.ndim:
        raise Declined("an input with no elements or no axes")


def _result_dtype(x: Array, dtype: Any) -> Any:
    """PyTorch converts the input to `dtype` first, which we need not where that loses nothing."""
    if dtype is None or dtype == x.dtype:
        return dtype
    widens = dtype == torch.float64 or (dtype == torch.float32 and x.itemsize == 2)
    if (widens and x.dtype in _FLOATS) or (dtype == torch.int64 and x.dtype not in _FLOATS):
        return dtype
    raise Declined(f"a conversion from {x.dtype} to {dtype}")


def _length(x: Array, dims: Sequence[int] | None) -> int:
    if not all(-x.ndim <= dim < x.ndim for dim in dims or ()):
        raise Declined("a dimension out of range")
    return math.prod([x.shape[dim] for dim in dims]) if dims else x.numel()


def _is_outer(x: Array, dims: Sequence[int]) -> bool:
    """Whether neighbours in memory belong to different slices."""
    return _length(x, dims) > 1 and all(x.stride(dim) != 1 for dim in dims)


def _norm_axes(x: Array, shape: Sequence[int], *parameters: Array) -> Shape:
    _need(x, _FLOATS)
    lengths, dtype = tuple(shape), x.dtype
    if not lengths or tuple(x.shape)[-len(lengths) :] != lengths:
        raise Declined("a normalized_shape that does not fit")
    for each in parameters:
        if each is not None and (each.shape != lengths or each.dtype is not dtype):
            raise Declined("a parameter of another shape or type")
    return (-1,) if len(lengths) == 1 else tuple(range(-len(lengths), 0))


def _aligned(parameter: Array) -> Array:
    """A checkpoint that is mapped from its file may have its tensors at any address."""
    is_aligned = parameter is None or parameter.data_ptr() % parameter.itemsize == 0
    return parameter if is_aligned else parameter.clone()


@lru_cache(maxsize=1024)
def _in_c_order(shape: Shape, ones: int) -> tuple[Shape, Shape]:
    """A shape whose last `ones` lengths become 1, and its strides."""
    shape = (*shape[: len(shape) - ones], *[1] * ones)
    return shape, dense_strides(shape)


def _empty(x: Array, shape: Shape, dtype: Any, ones: int = 0) -> Array:
    return tensors.empty_quickly(x, *_in_c_order(shape, ones), tensors.TORCH_CODES[dtype])


def _real(x: Array) -> Any:
    return torch.float64 if x.dtype == torch.float64 else torch.float32


class Kernels:
    """`table` has them by operator."""

    def __init__(self, exact: bool) -> None:
        self.exact = exact
        self.options: Options = {"exact": True} if exact else {}
        self.table: dict[str, Callable[..., Any]] = {
            "sum.dim_IntList": self.total("sum", _WITH_BOOL),
            "nansum": self.total("sum", _FLOATS, skip_nan=True),
            "mean.dim": self.total("mean", _FLOATS),
            "amin": self.extreme("min"),
            "amax": self.extreme("max"),
            "min": self.extreme("min"),
            "max": self.extreme("max"),
            "min.dim": self.extreme_and_index("min"),
            "max.dim": self.extreme_and_index("max"),
            "argmin": self.index("argmin"),
            "argmax": self.index("argmax"),
            "aminmax": self.aminmax,
            "var.correction": self.spread("var"),
            "std.correction": self.spread("std"),
            "var_mean.correction": self.spread("var", "mean"),
            "std_mean.correction": self.spread("std", "mean"),
            "linalg_vector_norm": self.vector_norm,
            "logsumexp": self.logsumexp,
            "_softmax": self.softmax("softmax"),
            "_log_softmax": self.softmax("log_softmax"),
            "_softmax_backward_data": self.softmax_backward("softmax_backward"),
            "_log_softmax_backward_data": self.softmax_backward("log_softmax_backward"),
            "native_layer_norm": self.layer_norm,
            "native_layer_norm_backward": self.layer_norm_backward,
            "_fused_rms_norm": self.rms_norm,
            "_fused_rms_norm_backward": self.rms_norm_backward,
            "topk": self.top_k,
            "median": self.median,
            "median.dim": self.median_and_index,
            "cumsum": self.cumsum,
        }

    def weighs_speed(self, x: Array) -> bool:
        """Whether a call that our CPU loops run more slowly is to be declined. Below this size,
        declining takes longer than it saves."""
        return not self.exact and x.is_cpu and x.numel() >= 1 << 15

    def total(self, op: str, dtypes: frozenset[Any], **own: bool) -> Callable[..., Array]:
        options = self.options | own

        def kernel(x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
            _need(x, dtypes)
            return _run(x, dim or None, keepdim, (op, options, _result_dtype(x, dtype), None))[0]

        return kernel

    def extreme(self, op: str) -> Callable[..., Array]:
        def kernel(x: Array, dim: Any = None, keepdim: bool = False) -> Array:
            _need(x, _WITH_BOOL)
            if dim and self.weighs_speed(x) and _length(x, dim) < 256 and _is_outer(x, dim):
                raise Declined(_SLOWER)
            return _run(x, dim or None, keepdim, (op, {}, None, None))[0]

        return kernel

    def extreme_and_index(self, op: str) -> Callable[..., tuple[Array, ...]]:
        results: list[Any] = [(op, {}, None, None), ("arg" + op, {}, None, None)]

        def kernel(x: Array, dim: int, keepdim: bool = False) -> tuple[Array, ...]:
            _need(x, _WITH_BOOL)
            return tuple(_run(x, dim, keepdim, *results))

        return kernel

    def index(self, op: str) -> Callable[..., Array]:
        def kernel(x: Array, dim: int | None = None, keepdim: bool = False) -> Array:
            _need(x, _NUMBERS)
            return _run(x, dim, keepdim, (op, {}, None, None))[0]

        return kernel

    def aminmax(self, x: Array, *, dim: int | None = None, keepdim: bool = False) -> Any:
        _need(x, _WITH_BOOL)
        return tuple(_run(x, dim, keepdim, ("min", {}, None, None), ("max", {}, None, None)))

    def spread(self, op: str, *beside: str) -> Callable[..., Any]:
        others = [(other, self.options, None, None) for other in beside]

        def kernel(
            x: Array, dim: Any = None, *, correction: Any = None, keepdim: bool = False
        ) -> Any:
            _need(x, _FLOATS)
            correction = 1 if correction is None else correction
            if isinstance(correction, complex) or not correction < _length(x, dim):
                raise Declined("no degrees of freedom")
            own = op, self.options | {"correction": correction}, None, None
            arrays = _run(x, dim or None, keepdim, own, *others)
            return tuple(arrays) if others else arrays[0]

        return kernel

    def vector_norm(
        self, x: Array, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
    ) -> Array:
        _need(x, _FLOATS)
        if isinstance(ord, complex) or ord not in (1, 2, math.inf):
            raise Declined(f"a norm of order {ord}")
        result = "norm", self.options | {"ord": ord}, _result_dtype(x, dtype), None
        return _run(x, dim or None, keepdim, result)[0]

    def logsumexp(self, x: Array, dim: list[int], keepdim: bool = False) -> Array:
        _need(x, _FLOATS)
        if not dim:
            raise Declined("no dimension")
        return _run(x, dim, keepdim, ("logsumexp", self.options, None, None))[0]

    def softmax(self, op: str) -> Callable[..., Array]:
        plain = op, self.options, None, None

        def kernel(x: Array, dim: int, half_to_float: bool) -> Array:
            _need(x, _FLOATS)
            if not half_to_float:
                return _run(x, dim, False, plain)[0]
            if not (x.is_cuda and x.dtype == torch.float16):
                raise Declined("half_to_float")
            return _run(x, dim, False, (op, self.options, torch.float32, None))[0]

        return kernel

    def softmax_backward(self, op: str) -> Callable[..., Array]:
        def kernel(gradient: Array, y: Array, dim: int, input_dtype: Any) -> Array:
            _need(y, _FLOATS)
            to_half = y.is_cuda and (y.dtype, input_dtype) == (torch.float32, torch.float16)
            if (gradient.shape, gradient.dtype) != (y.shape, y.dtype) or not (
                input_dtype == y.dtype or to_half
            ):
                raise Declined("a gradient of another shape or type")
            if self.weighs_speed(y) and y.itemsize >= 4 and _is_outer(y, [dim]):
                raise Declined(_SLOWER)
            return _run(
                y, dim, False, (op, self.options | {"second": gradient}, input_dtype, None)
            )[0]

        return kernel

    def layer_norm(
        self, x: Array, shape: list[int], weight: Array, bias: Array, eps: float
    ) -> tuple[Array, ...]:
        axes = _norm_axes(x, shape, weight, bias)
        form = x.shape, _real(x) if x.is_cuda else x.dtype, len(axes)
        mean, rstd = _empty(x, *form), _empty(x, *form)
        weight, bias = _aligned(weight), _aligned(bias)
        own = {"weight": weight, "bias": bias, "eps": eps, "mean": mean, "rstd": rstd}
        return _run(x, axes, False, ("layer_norm", self.options | own, None, None))[0], mean, rstd

    def rms_norm(
        self, x: Array, shape: list[int], weight: Array, eps: float | None
    ) -> tuple[Array, ...]:
        axes = _norm_axes(x, shape, weight)
        rstd = _empty(x, x.shape, _real(x), len(axes))
        own = {
            "weight": _aligned(weight),
            "eps": torch.finfo(_real(x)).eps if eps is None else eps,
            "rstd": rstd,
        }
        return _run(x, axes, False, ("rms_norm", self.options | own, None, None))[0], rstd

    def layer_norm_backward(
        self, gradient: Array, x: Array, shape: list[int], mean: Array, rstd: Array, *rest: Any
    ) -> tuple[Array, ...]:
        weight, bias, wanted = rest
        axes = _norm_axes(x, shape, weight, bias)
        return self.norm_backward("layer_norm_backward", gradient, x, axes, rstd, weight, wanted)

    def rms_norm_backward(
        self, gradient: Array, x: Array, shape: list[int], rstd: Array, weight: Array, wanted: Any
    ) -> tuple[Array, ...]:
        axes = _norm_axes(x, shape, weight)
        return self.norm_backward("rms_norm_backward", gradient, x, axes, rstd, weight, wanted)

    def any_rms_norm_backward(
        self, gradient: Array, x: Array, shape: list[int], rstd: Array, weight: Array, wanted: Any
    ) -> tuple[Array, ...]:
        """Declines nothing, for the CPU, where PyTorch has no kernel to turn to."""
        try:
            return self.rms_norm_backward(gradient, x, shape, rstd, weight, wanted)
        except Declined:
            y = x * rstd
            own = gradient.to(y.dtype) if weight is None else gradient.to(y.dtype) * weight
            of_x = (own - y * (own * y).mean([*range(-len(shape), 0)], True)) * rstd
            of_weight = (gradient * y).sum_to_size(shape).to(weight.dtype) if wanted[1] else None
            return of_x.to(x.dtype) if wanted[0] else None, of_weight

    def norm_backward(
        self,
        op: str,
        gradient: Array,
        x: Array,
        axes: Shape,
        rstd: Array,
        weight: Array,
        wanted: Any,
    ) -> tuple[Array, ...]:
        """`wanted` has a flag for x, the weight and perhaps the bias."""
        if gradient.shape != x.shape or (wanted[1] and weight is None):
            raise Declined("a gradient of another shape, or of a weight that is not there")
        shape = x.shape[axes[0] :]
        written = [_empty(x, shape, x.dtype) if is_wanted else None for is_wanted in wanted[1:]]
        own = {"second": gradient, "saved_rstd": rstd, "weight": _aligned(weight), **self.options}
        own.update(zip(("weight_gradient", "bias_gradient"), written, strict=False))
        of_x = _run(x, axes, False, (op, own, None, None))[0]
        return of_x if wanted[0] else None, *written

    def top_k(
        self, x: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
    ) -> tuple[Array, ...]:
        _need(x, _NUMBERS)
        return tuple(
            _run(x, dim, False, ("top_k", {"k": k, "smallest": not largest}, None, None))[0]
        )

    def median(self, x: Array, dim: int | None = None, keepdim: bool = False) -> Array:
        _need(x, _FLOATS)
        if x.ndim >= 25:
            raise Declined("more axes than PyTorch's CUDA kernel takes")
        return _run(x, dim, keepdim, ("quantile", {"q": 0.5, "method": "lower"}, None, None))[0]

    def median_and_index(self, x: Array, dim: int, keepdim: bool = False) -> tuple[Array, ...]:
        values = self.median(x, dim, True)
        # A slice with NaN has that as its median.
        matches = (x == values).logical_or_(x.isnan())
        indices = _run(matches, dim, keepdim, ("argmax", {}, None, None))[0]
        return values.view(indices.shape).clone(), indices

    def cumsum(self, x: Array, dim: int, *, dtype: Any = None) -> Array:
        _need(x, _WITH_BOOL)
        if self.weighs_speed(x) and _length(x, [dim]) < 256 and x.stride(dim) == 1:
            raise Declined(_SLOWER)
        return _run(
            x, dim, False, ("sum", self.options | {"scan": True}, _result_dtype(x, dtype), None)
        )[0]
