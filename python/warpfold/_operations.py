"""One function an operation. Only their signatures are spelled out, for editors and type checkers:
`operation` makes each function from the C library's description."""

from typing import Any

from ._arrays.library import Array
from ._call.request import Axis
from ._functions import operation
from ._states import State

# fmt: off


@operation
def sum(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None, weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The sum. Bools and signed integers give int64, unsigned integers uint64 (PyTorch: int64)."""


@operation
def prod(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The product, with the result types of `sum`. A float product refuses `exact`."""


@operation
def min(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The least value. NaN propagates, and -0 is below +0. Over nothing it needs `initial`."""


@operation
def max(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The greatest value. NaN propagates, and +0 is above -0. Over nothing it needs `initial`."""


@operation
def absmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The least magnitude. Signed integers give the unsigned type of their width."""


@operation
def absmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The greatest magnitude. Signed integers give the unsigned type of their width."""


@operation
def argmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The index of the first NaN or else least value, counted through the reduced axes."""


@operation
def argmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The index of the first NaN or else greatest value, counted through the reduced axes."""


@operation
def any(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Whether any element is non-zero."""


@operation
def all(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Whether every element is non-zero."""


@operation
def count(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """How many positions are not left out."""


@operation
def count_nonzero(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """How many elements are non-zero."""


@operation
def bitwise_and(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise and of bools or integers."""


@operation
def bitwise_or(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise or of bools or integers."""


@operation
def bitwise_xor(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise exclusive or of bools or integers."""


@operation
def mean(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The mean, which does not overflow on the way. Bools and integers give float64."""


@operation
def median(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: float | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The middle value. Unlike PyTorch's, it is the mean of the middle two of an even count."""


@operation
def var(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0, weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
    ddof: Any = ...,
) -> Array:
    """The variance, with the divisor count - `correction`. It does not cancel."""


@operation
def std(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0, weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
    ddof: Any = ...,
) -> Array:
    """The standard deviation, with the divisor count - `correction`. It does not cancel."""


@operation
def sum_squares(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The sum of squared magnitudes."""


@operation
def norm(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    ord: float = 2,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The vector norm of order 1, 2 or inf, which neither overflows nor underflows on the way."""


@operation
def logsumexp(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    sink: float | Array = None, bias_scale: float | Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """log(sum(exp(scale * x + bias)))."""


@operation
def softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: State | None = None,
    softcap: float = 0, sink: float | Array = None, bias_scale: float | Array = None,
    dim: Any = ...,
) -> Array:
    """exp(z) / sum(exp(z)) for z = scale * x + bias, and 0 at left-out positions."""


@operation
def log_softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: State | None = None,
    softcap: float = 0, sink: float | Array = None, bias_scale: float | Array = None,
    dim: Any = ...,
) -> Array:
    """z - logsumexp(z) for z = scale * x + bias, and -inf at left-out positions."""


@operation
def rms_norm(
    x: Array, axis: Axis = -1, *,
    weight: Array = None, weight_offset: float = 0, eps: float = 1e-6, residual: Array = None,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """x / sqrt(mean(x^2) + eps) * (weight_offset + weight), rounded once."""


@operation
def layer_norm(
    x: Array, axis: Axis = -1, *,
    weight: Array = None, bias: Array = None, eps: float = 1e-5, residual: Array = None,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """(x - mean(x)) / sqrt(var(x) + eps) * weight + bias, rounded once. Group and instance norm
    are this, on a view."""


@operation
def normalize(
    x: Array, axis: Axis = -1, *, ord: float = 2, eps: float = 1e-12,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """x / max(norm(x, ord), eps), rounded once."""


@operation
def cross_entropy(
    logits: Array, labels: Array, axis: Axis = -1, *,
    ignore_index: int = -100, label_smoothing: float = 0, overwrite_logits: bool = False,
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Minus the log-probability of each slice's label, in float32 or wider. Unlike PyTorch's, it
    takes the last axis, and does not average. A label that is off the axis gives NaN."""


@operation
def entropy(
    logits: Array, axis: Axis = -1, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The entropy of each slice's softmax, in nats, and in float32 or wider."""


@operation
def kl_div(
    p_logits: Array, q_logits: Array, axis: Axis = -1, *,
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """KL(p || q) for each slice, where p and q are the softmaxes of the two inputs. The options
    apply to both. Unlike PyTorch's, it takes logits, and the true distribution first."""
