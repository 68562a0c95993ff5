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
    """The sum. Bools and signed integers give int64, unsigned integers uint64 (PyTorch: int64).

    >>> wf.sum([[1, 2, 3], [4, 5, 6]], axis=1)
    array([ 6, 15])
    """


@operation
def prod(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The product, with the result types of `sum`. A float product refuses `exact`.

    >>> wf.prod([[1, 2, 3], [4, 5, 6]], axis=0)
    array([ 4, 10, 18])
    """


@operation
def min(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The least value. NaN propagates, and -0 is below +0. Over nothing it needs `initial`.

    >>> wf.min([[3, np.nan], [4, 2]], axis=1, skip_nan=True)
    array([3., 2.])
    """


@operation
def max(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The greatest value. NaN propagates, and +0 is above -0. Over nothing it needs `initial`.

    >>> wf.max([[3, 9], [4, 2]], axis=1, where=[True, False])
    array([3, 4])
    """


@operation
def absmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The least magnitude. Signed integers give the unsigned type of their width.

    >>> wf.absmin([[-3.0, 5], [4, -2]], axis=1)
    array([3., 2.])
    """


@operation
def absmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The greatest magnitude. Signed integers give the unsigned type of their width.

    >>> wf.absmax(np.int8([[-128, 5], [4, -2]]), axis=1)
    array([128,   4], dtype=uint8)
    """


@operation
def argmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The index of the first NaN or else least value, counted through the reduced axes.

    >>> wf.argmin([[1, 0, 0], [2, 5, 2]], axis=1, last=True)
    array([2, 2])
    """


@operation
def argmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The index of the first NaN or else greatest value, counted through the reduced axes.

    >>> wf.argmax([[0, 9, 9], [7, 0, 0]], axis=1)
    array([1, 0])
    """


@operation
def any(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Whether any element is non-zero.

    >>> wf.any([[0, 2], [0, 0]], axis=1)
    array([ True, False])
    """


@operation
def all(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Whether every element is non-zero.

    >>> wf.all([[0, 2], [1, 3]], axis=1)
    array([False,  True])
    """


@operation
def count(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """How many positions are not left out.

    >>> wf.count([[0, np.nan], [4, 2]], axis=1, skip_nan=True)
    array([1, 2])
    """


@operation
def count_nonzero(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """How many elements are non-zero.

    >>> wf.count_nonzero([[0, 7], [4, 2]], axis=1)
    array([1, 2])
    """


@operation
def bitwise_and(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise and of bools or integers.

    >>> wf.bitwise_and([[12, 10], [7, 3]], axis=1)
    array([8, 3])
    """


@operation
def bitwise_or(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise or of bools or integers.

    >>> wf.bitwise_or([[12, 10], [7, 3]], axis=1)
    array([14,  7])
    """


@operation
def bitwise_xor(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The bitwise exclusive or of bools or integers.

    >>> wf.bitwise_xor([[12, 10], [7, 3]], axis=1)
    array([6, 4])
    """


@operation
def mean(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The mean, which does not overflow on the way. Bools and integers give float64.

    >>> wf.mean([[1, 5], [2, 6]], axis=1, weights=[3, 1])
    array([2., 3.])
    """


@operation
def median(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: float | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The middle value. Unlike PyTorch's, it is the mean of the middle two of an even count.

    >>> wf.median([[9, 1, 2, 4], [5, 5, 0, 7]], axis=1)
    array([3., 5.])
    """


@operation
def var(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0, weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
    ddof: Any = ...,
) -> Array:
    """The variance, with the divisor count - `correction`. It does not cancel.

    >>> wf.var([[1, 3], [0, 8]], axis=1, correction=1)
    array([ 2., 32.])
    """


@operation
def std(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0, weights: Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
    ddof: Any = ...,
) -> Array:
    """The standard deviation, with the divisor count - `correction`. It does not cancel.

    >>> wf.std([[1, 3], [0, 8]], axis=1)
    array([1., 4.])
    """


@operation
def sum_squares(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The sum of squared magnitudes.

    >>> wf.sum_squares([[3.0, 4], [1, 2]], axis=1)
    array([25.,  5.])
    """


@operation
def norm(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    ord: float = 2,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The vector norm of order 1, 2 or inf, which neither overflows nor underflows on the way.

    >>> wf.norm([[3.0, 4], [-5, 12]], axis=1)
    array([ 5., 13.])
    """


@operation
def logsumexp(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    sink: float | Array = None, bias_scale: float | Array = None,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """log(sum(exp(scale * x + bias))).

    >>> wf.logsumexp([[1000.0, 1000], [0, -np.inf]], axis=1).round(3)
    array([1000.693,    0.   ])
    """


@operation
def softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: State | None = None,
    softcap: float = 0, sink: float | Array = None, bias_scale: float | Array = None,
    dim: Any = ...,
) -> Array:
    """exp(z) / sum(exp(z)) for z = scale * x + bias, and 0 at left-out positions.

    >>> wf.softmax([0.0, 0, 5], where=[True, True, False])
    array([0.5, 0.5, 0. ])
    """


@operation
def log_softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: State | None = None,
    softcap: float = 0, sink: float | Array = None, bias_scale: float | Array = None,
    dim: Any = ...,
) -> Array:
    """z - logsumexp(z) for z = scale * x + bias, and -inf at left-out positions.

    >>> wf.log_softmax([2.0, 4], scale=0.5).round(3)
    array([-1.313, -0.313])
    """


@operation
def rms_norm(
    x: Array, axis: Axis = -1, *,
    weight: Array = None, weight_offset: float = 0, eps: float = 1e-6, residual: Array = None,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """x / sqrt(mean(x^2) + eps) * (weight_offset + weight), rounded once.

    >>> wf.rms_norm([3.0, -3], weight=[1.0, 2], eps=0)
    array([ 1., -2.])
    """


@operation
def layer_norm(
    x: Array, axis: Axis = -1, *,
    weight: Array = None, bias: Array = None, eps: float = 1e-5, residual: Array = None,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """(x - mean(x)) / sqrt(var(x) + eps) * weight + bias, rounded once. Group and instance norm
    are this, on a view.

    >>> wf.layer_norm([10.0, 14], bias=[0.5, 0.5], eps=0)
    array([-0.5,  1.5])
    """


@operation
def normalize(
    x: Array, axis: Axis = -1, *, ord: float = 2, eps: float = 1e-12,
    dtype: Any = None, out: Array = None, where: Array = None, skip_nan: bool = False,
    exact: bool = False, device: str | None = None, dim: Any = ...,
) -> Array:
    """x / max(norm(x, ord), eps), rounded once.

    >>> wf.normalize([3.0, 4])
    array([0.6, 0.8])
    """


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
    takes the last axis, and does not average. A label that is off the axis gives NaN.

    >>> wf.cross_entropy([[0.0, 0], [0, 2]], [0, 1]).round(3)
    array([0.693, 0.127])
    """


@operation
def entropy(
    logits: Array, axis: Axis = -1, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """The entropy of each slice's softmax, in nats, and in float32 or wider.

    >>> wf.entropy([[0.0, 0], [0, -np.inf]]).round(3)
    array([0.693, 0.   ])
    """


@operation
def kl_div(
    p_logits: Array, q_logits: Array, axis: Axis = -1, *,
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, softcap: float = 0,
    empty: complex | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """KL(p || q) for each slice, where p and q are the softmaxes of the two inputs. The options
    apply to both. Unlike PyTorch's, it takes logits, and the true distribution first.

    >>> wf.kl_div([[0.0, 0], [0, 2]], [0.0, 0]).round(3)
    array([0.   , 0.328])
    """
