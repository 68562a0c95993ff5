"""top_k, the quantiles and sample as an operator of torch.library, and their gradients.

The operator itself has none. top_k's values are gathered from the input again, which gives the
same bits, and a quantile's gradient is shared by the elements that equal its two neighbours.
"""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array
from .._call import dispatch, per_slice
from .._call.descriptors import ARRAYS, FLAGS, PER_SLICE
from .._call.request import Call, Options, Result
from .torch_slices import Slices

# Exported programs hold the schema, so an option can only be appended, with a default.
_SCHEMA = (
    "(Tensor x, str op, int[] axis, bool keepdims, ScalarType? dtype, str? device,"
    " Tensor? where, bool skip_nan, Scalar? empty, SymInt? k, bool smallest, str? method,"
    " float? q, Tensor? qs, Tensor? bias, bool return_log_prob, float? temperature, SymInt? top_k,"
    " float? top_p, float? min_p, SymInt? seed, SymInt? step, Tensor? temperatures,"
    " Tensor? top_ks, Tensor? top_ps, Tensor? min_ps, Tensor? seeds, Tensor? steps) -> Tensor[]"
)
_SETTINGS = 6  # the arguments before the options
OPTIONS = (
    *("where", "skip_nan", "empty", "k", "smallest", "method", "q", "qs", "bias"),
    *("return_log_prob", "temperature", "top_k", "top_p", "min_p", "seed", "step"),
    *("temperatures", "top_ks", "top_ps", "min_ps", "seeds", "steps"),
)


def _options(values: Sequence[Any]) -> Options:
    pairs = zip(OPTIONS, values, strict=True)
    return {name: value for name, value in pairs if value is not None and value is not False}


def _values(options: Options) -> list[Any]:
    return [bool(options.get(name)) if name in FLAGS else options.get(name) for name in OPTIONS]


def _empty_results(
    x: Array, op: str, axis: list[int], keepdims: bool, dtype: Any, device: Any, *values: Any
) -> list[Array]:
    options, library = _options(values), tensors.LIBRARY
    axes = _core.reduced_axes(list(axis), x.ndim)
    shape = _core.result_shape(op, tuple(x.shape), axes, keepdims, options.get("k"))
    if "qs" in options:
        shape = (options["qs"].numel(), *shape)
    dtypes = [dtype or tensors.DTYPES[library.result_dtype(op, library.dtype(x))]]
    if op == "top_k":
        dtypes.append(torch.int64)
    if "return_log_prob" in options:
        dtypes.append(torch.float64 if x.dtype == torch.float64 else torch.float32)
    return [x.new_empty(shape, dtype=dtype) for dtype in dtypes]


def _select(
    x: Array, op: str, axis: list[int], keepdims: bool, dtype: Any, device: Any, *values: Any
) -> list[Array]:
    call = Call(x, axis, keepdims, device, [Result(op, _options(values), dtype)])
    (results,) = _core.quick(*call) or dispatch.execute(call)
    results = results if isinstance(results, list | tuple) else [results]
    return [result.contiguous() for result in results]


def _batched(info: Any, dims: Any, x: Array, op: str, axis: list[int], *rest: Any) -> Any:
    """torch.vmap's batch becomes a kept axis in front."""
    x = x.expand(info.batch_size, *x.shape) if dims[0] is None else x.movedim(dims[0], 0)
    shape, axes = tuple(x.shape[1:]), _core.reduced_axes(list(axis), x.ndim - 1)
    options, batch_dims = _options(rest[3:]), dict(zip(OPTIONS, dims[_SETTINGS:], strict=True))
    if batch_dims["qs"] is not None:
        raise NotImplementedError("torch.vmap cannot map over q")
    if "seed" in options:
        options["seeds"] = x.new_full((), options.pop("seed"), dtype=torch.int64)
    for name in options.keys() & set(ARRAYS) - {"qs"}:
        dim = batch_dims[name]
        tensor = options[name][None] if dim is None else options[name].movedim(dim, 0)
        if name in PER_SLICE:
            own = tuple(tensor.shape[1:])
            tensor = tensor[(slice(None), *per_slice.new_axes(name, own, shape, axes, False))]
        tensor = tensor[(slice(None), *[None] * (x.ndim - tensor.ndim))]
        # A seed that is broadcast over the batch would make each member draw differently.
        options[name] = tensor.expand(info.batch_size, *tensor.shape[1:])
    results = torch.ops.warpfold.select(x, op, [a + 1 for a in axes], *rest[:3], *_values(options))
    return results, [int("qs" in options)] * len(results)


_operator = torch.library.custom_op("warpfold::select", _select, mutates_args=(), schema=_SCHEMA)
_operator.register_fake(_empty_results)
_operator.register_vmap(_batched)


def _run(
    x: Array, op: str, axes: list[int], keepdims: bool, dtype: Any, device: Any, options: Options
) -> list[Array]:
    plain = {n: v.detach() if isinstance(v, torch.Tensor) else v for n, v in options.items()}
    results: list[Array] = torch.ops.warpfold.select(
        x.detach(), op, axes, keepdims, dtype, device, *_values(plain)
    )
    return results


def gathered(x: Array, axes: list[int], values: Array, indices: Array) -> Array:
    """`values`, taken from x at `indices`, so that autograd sees where they came from."""
    kept = [n for axis, n in enumerate(x.shape) if axis not in axes]
    place = max(axes) - (0 if indices.ndim == x.ndim else len(axes) - 1)
    rows = x.movedim(sorted(axes), list(range(len(kept), x.ndim))).flatten(len(kept))
    moved = indices.movedim(place, -1)
    picks = rows.gather(-1, moved.reshape([*kept, moved.shape[-1]]).clamp(min=0))
    return torch.where(
        indices < 0, values, picks.reshape(moved.shape).movedim(-1, place).to(values.dtype)
    )


def _share_of_upper(q: Array, count: Array, method: str) -> Array:
    rank = q * (count - 1)
    share = rank - rank.floor()
    if method == "nearest":
        return rank.round() - rank.floor()
    return {
        "linear": share,
        "lower": 0 * share,
        "higher": share.ceil(),
        "midpoint": share.ceil() / 2,
    }[method]


def _quantile_gradients(slices: Slices, gradient: Array) -> tuple[Array, Array]:
    """Of x and of q. Those of a NaN result go to the NaNs, as max's do."""
    x, options, axes = slices.x, slices.options, list(slices.axes)
    method, count = options.get("method", "linear"), slices.count()
    qs = options["qs"] if "qs" in options else count.new_full((1,), options.get("q", 0.5))
    given = {"where": slices.used, "qs": qs}
    lower, upper = (
        _run(x, "quantile", axes, True, slices.real, None, given | {"method": m})[0]
        for m in ("lower", "higher")
    )
    gradient, values = slices.widened(gradient).reshape(lower.shape), slices.widened(x.detach())
    of_x = torch.zeros_like(values)
    for n in range(len(qs)):
        share = _share_of_upper(qs[n].double(), count, method).to(slices.real)
        for neighbour, part in ((lower[n], 1 - share), (upper[n], share)):
            ties = (values == neighbour) | (values.isnan() & neighbour.isnan())
            each = gradient[n] * part / ties.sum(axes, keepdim=True).clamp(min=1)
            of_x = of_x + torch.where(ties, each, 0)
    slopes = torch.where(upper == lower, 0, upper - lower) * (count - 1) * (method == "linear")
    return slices.masked(of_x).to(x.dtype), (gradient * slopes).reshape(len(qs), -1).sum(1).to(
        qs.dtype
    )


class _Quantile(torch.autograd.Function):  # type: ignore[misc]
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Array, qs: Array, where: Array, op: str, axes: list[int], *rest: Any) -> Array:
        keepdims, dtype, device, numbers = rest
        return _run(
            x, op, axes, keepdims, dtype, device, dict(numbers) | {"qs": qs, "where": where}
        )[0]

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        ctx.save_for_backward(*inputs[:3])
        ctx.axes, ctx.numbers = tuple(inputs[4]), dict(inputs[-1])

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        x, qs, where = ctx.saved_tensors
        arrays = {name: t for name, t in (("qs", qs), ("where", where)) if t is not None}
        slices = Slices(x, ctx.axes, ctx.numbers | arrays, gradient.dtype)
        of_x, of_q = _quantile_gradients(slices, gradient)
        return of_x if x.is_floating_point() else None, None if qs is None else of_q, *[None] * 7


def _learns(*given: Array) -> bool:
    return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in given)


def select(call: Call, op: str, axes: list[int], dtype: Any, options: Options) -> list[Array]:
    """`options` are tensors and numbers, under their names in C."""
    x, settings = call.x, (bool(call.keepdims), dtype, call.device)
    for name in ("seed", "step", "top_k"):  # a schema's integers are signed
        if name in options and (1 << 63) <= options[name] < (1 << 64):
            options[name] -= 1 << 64
    if op in ("median", "quantile") and _learns(x, options.get("qs")):
        qs, where = options.pop("qs", None), options.pop("where", None)
        return [
            _Quantile.apply(
                x, qs, where, op, [a % x.ndim for a in axes], *settings, tuple(options.items())
            )
        ]
    if options.get("return_log_prob") and _learns(
        x, options.get("bias"), options.get("temperatures")
    ):
        raise NotImplementedError(
            "sample's log-probability has no gradient; detach the logits, and take cross_entropy "
            "of the token for one that has"
        )
    results = _run(x, op, axes, *settings, options)
    if op == "top_k" and _learns(x):
        values, indices = results
        return [gathered(x, [a % x.ndim for a in axes], values, indices), indices]
    return results
