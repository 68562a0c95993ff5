"""The operations that pick elements by their rank. Their arguments and results differ too much for
`operation` to make them."""

import operator
from typing import Any, NamedTuple

from ._arrays.library import Array, is_tracer
from ._call.dispatch import compute
from ._call.request import Axis
from ._functions import documented
from ._keywords import with_other_names


class TopK(NamedTuple):
    values: Array
    indices: Array


# fmt: off


@with_other_names
@documented
def top_k(
    x: Array, k: int, axis: Axis = -1, *, largest: bool = True,
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: float | None = None, dim: Any = ..., keepdim: Any = ...,
) -> TopK:
    """The k greatest values, best first, and their indices. Equal values go by lower index, NaN is
    the greatest, and -0 ties with +0. Where fewer than k count, the other indices are -1.

    >>> wf.top_k([3, 9, 1, 9], 3)
    TopK(values=array([9, 9, 3]), indices=array([1, 3, 0]))
    """
    if not isinstance(k, int):
        k = operator.index(k)
    options = {"k": k, "smallest": not largest, "empty": empty}
    options |= {"where": where, "skip_nan": skip_nan}
    return TopK(*compute("top_k", x, axis, keepdims, dtype, out, device, options))


@with_other_names
@documented
def quantile(
    x: Array, q: float | Array, axis: Axis = None, *, method: str = "linear",
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    empty: float | None = None, dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """NumPy's quantiles, by exact selection and with no overflow. The axis of `q` comes first.

    >>> wf.quantile([1, 2, 3, 4, 5], [0.25, 0.9])
    array([2. , 4.6])
    """
    options = {"q": q, "method": method, "where": where, "skip_nan": skip_nan, "empty": empty}
    if isinstance(q, (int, float)) or getattr(q, "ndim", 1) == 1 or not hasattr(q, "reshape"):
        return compute("quantile", x, axis, keepdims, dtype, out, device, options)
    if q.ndim == 0 and not getattr(q, "requires_grad", False) and not is_tracer(q):
        options["q"] = float(q)
        return compute("quantile", x, axis, keepdims, dtype, out, device, options)
    if out is not None:
        raise ValueError(f"with out, q must be a number or have one axis, not {q.ndim}")
    options["q"] = q.reshape(-1)
    results = compute("quantile", x, axis, keepdims, dtype, None, device, options)
    return results.reshape((*q.shape, *results.shape[1:]))


@with_other_names
@documented
def sample(
    logits: Array, axis: Axis = -1, *, seed: int | Array, step: int | Array = 0,
    temperature: float | Array = 1, top_k: int | Array = 0, top_p: float | Array = 1,
    min_p: float | Array = 0, bias: Array = None, return_log_prob: bool = False,
    keepdims: bool = False, dtype: Any = None, out: Array = None,
    where: Array = None, skip_nan: bool = False, exact: bool = False, device: str | None = None,
    dim: Any = ..., keepdim: Any = ...,
) -> Array:
    """Draws an index from each slice's softmax. It depends on the slice's values, its options,
    `seed` and `step` alone, and is the same on every device. A slice with NaN or +inf, or with
    nothing to draw, gives -1.

    >>> wf.sample(np.zeros((4, 100), np.float32), seed=7, top_k=50)
    array([ 4, 11, 11, 29])
    """
    options = {"seed": seed, "step": step, "temperature": temperature, "bias": bias, "where": where}
    options |= {"skip_nan": skip_nan, "return_log_prob": return_log_prob}
    # A filter that is off is left out of the kernel.
    for name, value, off in (("top_k", top_k, 0), ("top_p", top_p, 1), ("min_p", min_p, 0)):
        if not isinstance(value, (int, float)) or value != off:
            options[name] = value
    results = compute("sample", logits, axis, keepdims, dtype, out, device, options)
    return tuple(results) if return_log_prob else results
