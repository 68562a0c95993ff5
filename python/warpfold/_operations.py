"""One function an operation. Their signatures are spelled out for editors and type checkers."""

from typing import TYPE_CHECKING, Any

from ._call import compute
from ._library import Array
from ._operands import Axis

if TYPE_CHECKING:
    from ._states import State

# fmt: off


def sum(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The sum. Bools and signed integers give int64, unsigned integers uint64 (PyTorch: int64)."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("sum", x, axis, keepdims, dtype, out, device, options)


def prod(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The product, with the result types of `sum`. A float product refuses `exact`."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("prod", x, axis, keepdims, dtype, out, device, options)


def min(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The least value. NaN propagates, and -0 is below +0. Over nothing it needs `initial`."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("min", x, axis, keepdims, dtype, out, device, options)


def max(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The greatest value. NaN propagates, and +0 is above -0. Over nothing it needs `initial`."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("max", x, axis, keepdims, dtype, out, device, options)


def absmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The least magnitude. Signed integers give the unsigned type of their width."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("absmin", x, axis, keepdims, dtype, out, device, options)


def absmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The greatest magnitude. Signed integers give the unsigned type of their width."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("absmax", x, axis, keepdims, dtype, out, device, options)


def argmin(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
) -> Array:
    """The index of the first NaN or else least value, counted through the reduced axes."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "last": last}
    return compute("argmin", x, axis, keepdims, dtype, out, device, options)


def argmax(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    last: bool = False,
) -> Array:
    """The index of the first NaN or else greatest value, counted through the reduced axes."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "last": last}
    return compute("argmax", x, axis, keepdims, dtype, out, device, options)


def any(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
) -> Array:
    """Whether any element is non-zero."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact}
    return compute("any", x, axis, keepdims, dtype, out, device, options)


def all(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
) -> Array:
    """Whether every element is non-zero."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact}
    return compute("all", x, axis, keepdims, dtype, out, device, options)


def count_nonzero(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
) -> Array:
    """How many elements are non-zero."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact}
    return compute("count_nonzero", x, axis, keepdims, dtype, out, device, options)


def bitwise_and(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The bitwise and of bools or integers."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("bitwise_and", x, axis, keepdims, dtype, out, device, options)


def bitwise_or(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The bitwise or of bools or integers."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("bitwise_or", x, axis, keepdims, dtype, out, device, options)


def bitwise_xor(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    initial: complex | None = None,
) -> Array:
    """The bitwise exclusive or of bools or integers."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "initial": initial}
    return compute("bitwise_xor", x, axis, keepdims, dtype, out, device, options)


def mean(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
) -> Array:
    """The mean, which does not overflow on the way. Bools and integers give float64."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact}
    return compute("mean", x, axis, keepdims, dtype, out, device, options)


def var(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0,
) -> Array:
    """The variance, with the divisor count - `correction`. It does not cancel."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "correction": correction}
    return compute("var", x, axis, keepdims, dtype, out, device, options)


def std(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    correction: float = 0,
) -> Array:
    """The standard deviation, with the divisor count - `correction`. It does not cancel."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "correction": correction}
    return compute("std", x, axis, keepdims, dtype, out, device, options)


def sum_squares(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
) -> Array:
    """The sum of squared magnitudes."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact}
    return compute("sum_squares", x, axis, keepdims, dtype, out, device, options)


def norm(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    ord: float = 2,
) -> Array:
    """The vector norm of order 1, 2 or inf, which neither overflows nor underflows on the way."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "ord": ord}
    return compute("norm", x, axis, keepdims, dtype, out, device, options)


def logsumexp(
    x: Array, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None,
) -> Array:
    """log(sum(exp(scale * x + bias)))."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact, "scale": scale, "bias": bias}
    return compute("logsumexp", x, axis, keepdims, dtype, out, device, options)


def softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: "State | None" = None,
) -> Array:
    """exp(z) / sum(exp(z)) for z = scale * x + bias, and 0 at left-out positions."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact,
               "scale": scale, "bias": bias, "state": state}
    return compute("softmax", x, axis, False, dtype, out, device, options)


def log_softmax(
    x: Array, axis: Axis = -1, *, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    scale: float | Array = None, bias: Array = None, state: "State | None" = None,
) -> Array:
    """z - logsumexp(z) for z = scale * x + bias, and -inf at left-out positions."""
    options = {"where": where, "skip_nan": skip_nan, "exact": exact,
               "scale": scale, "bias": bias, "state": state}
    return compute("log_softmax", x, axis, False, dtype, out, device, options)
