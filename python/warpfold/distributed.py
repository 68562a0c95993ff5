"""Reductions of a tensor whose reduced axes are sharded over the ranks of torch.distributed.

Every rank of the group makes the same call on its own shard, which may be uneven or empty. Each
reduces it to a state, gathers all states on its device and merges them in rank order, so that all
ranks get the same bits.
"""

from typing import Any

import torch
import torch.distributed as dist

from . import _core, _operations, _states, _torch
from ._compound import Op
from ._library import Array, Shape
from ._operands import SOFTMAXES, Axis
from ._states import Extents, State

__all__ = ["log_softmax", "logsumexp", "merge", "reduce", "softmax"]


def _gather(tensor: Array, group: Any) -> list[Array]:
    gathered = [torch.empty_like(tensor) for _ in range(dist.get_world_size(group))]
    if tensor.numel():
        dist.all_gather(gathered, tensor, group=group)
    return gathered


def _gather_to_host(values: Any, dtype: Any, like: Array, group: Any) -> Array:
    return torch.stack(_gather(torch.tensor(values, dtype=dtype, device=like.device), group)).cpu()


def merge(state: State, *, group: Any = None) -> State:
    """The merge of every rank's state. If they do not match, every rank raises."""
    if not isinstance(state, State) or not isinstance(state.payload, torch.Tensor):
        raise TypeError("merge needs the State of a PyTorch tensor")
    payload = state.payload
    # Payloads of different sizes would hang the gather, so the sizes go ahead with the headers.
    words = [*memoryview(state.header).cast("q"), payload.numel()]
    ahead = _gather_to_host(words, torch.int64, payload, group)
    if len(sizes := set(ahead[:, -1].tolist())) > 1:
        raise ValueError(f"the ranks' states do not match: they have {sorted(sizes)} bytes")
    states = [state._with_payload(gathered) for gathered in _gather(payload, group)]
    for gathered, header in zip(states, ahead[:, :-1].numpy(), strict=True):
        gathered.header = header.tobytes()
    return _states.merge(states)


def _place_in_rank_order(x: Array, axes: Shape, split: Any, group: Any) -> tuple[Shape, Shape]:
    """The shard's start and the whole's length, for each reduced axis."""
    (split,) = axes[:1] if split is None else _core.reduced_axes([split], x.ndim)
    if split not in axes:
        raise ValueError(f"split is {split}, which is not one of the reduced axes {axes}")
    lengths = _gather_to_host(x.shape[split], torch.int64, x, group).tolist()
    start = sum(lengths[: dist.get_rank(group)])
    starts = tuple(start if axis == split else 0 for axis in axes)
    return starts, tuple(sum(lengths) if axis == split else x.shape[axis] for axis in axes)


def _merged(op: Op, x: Array, axis: Axis, group: Any, options: dict[str, Any]) -> State:
    return merge(_states.partial(op, x, axis, **options), group=group)


def _unsqueezed(result: Array, x: Array, axes: Shape) -> Array:
    return result.reshape([1 if axis in axes else length for axis, length in enumerate(x.shape)])


def _used(x: Array, gradient: Array, options: dict[str, Any]) -> Array:
    if options.get("where") is not None:
        gradient = torch.where(_torch.tensor_for("where", options["where"], x), gradient, 0)
    return torch.where(x.isnan(), 0, gradient) if options.get("skip_nan") else gradient


class _Sharded(torch.autograd.Function):  # type: ignore[misc]
    """sum, logsumexp and the softmaxes. `options` holds nothing that awaits a gradient."""

    @staticmethod
    def forward(ctx: Any, x: Array, op: str, axes: Shape, group: Any, options: Any) -> Array:
        state = _merged("logsumexp" if op in SOFTMAXES else op, x, axes, group, options)
        ctx.save_for_backward(x)
        ctx.call = op, axes, group, options, state
        if op in SOFTMAXES:
            return getattr(_operations, op)(x, axes, state=state, **options)
        return _states.finish(state)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        (x,), (op, axes, group, options, state) = ctx.saved_tensors, ctx.call
        gradient = gradient if op in SOFTMAXES else _unsqueezed(gradient, x, axes)
        gradient = _used(x, gradient, options)
        if op == "sum":
            return gradient.expand(x.shape), None, None, None, None
        wide = torch.promote_types(x.dtype, torch.float32)
        shares = _operations.softmax(x, axes, state=state, **(options | {"dtype": wide}))
        direct = gradient if op == "log_softmax" else gradient * shares
        if op in SOFTMAXES:
            summing = {"dtype": wide, "exact": options.get("exact", False)}
            total = _states.finish(_merged("sum", direct, axes, group, summing))
            direct = direct - shares * _unsqueezed(total, x, axes)
        scale = state._carried.get("scales", options.get("scale"))
        return direct if scale is None else direct * scale, None, None, None, None


def _differentiable(op: str, x: Array, axis: Axis, group: Any, options: dict[str, Any]) -> Array:
    for name, value in options.items():
        if isinstance(value, torch.Tensor):
            _torch.LIBRARY.refuse_gradient(value, f"the {name} of a distributed {op}")
    return _Sharded.apply(x, op, _core.reduced_axes(axis, x.ndim), group, options)


def _shard(x: Array) -> Array:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"a shard is a PyTorch tensor, not {type(x).__name__}")
    return x


def reduce(
    x: Array,
    op: Op,
    axis: Axis = None,
    *,
    group: Any = None,
    keepdims: bool = False,
    split: int | None = None,
    start: Extents = None,
    whole: Extents = None,
    **options: Any,
) -> Array:
    """The reduction of all ranks' shards, on every rank. sum and logsumexp have gradients.

    Indices are global. The shards lie in rank order along the reduced axis `split` (by default
    the first), unless `start` and `whole` place them, as in `warpfold.partial`.
    """
    axes = _core.reduced_axes(axis, _shard(x).ndim)
    if options.get("offsets") is not None:
        raise TypeError("a distributed call takes no offsets; give them to partial, and merge that")
    op = op.lower() if isinstance(op, str) else op
    if isinstance(op, str) and op in ("sum", "logsumexp", *SOFTMAXES):
        result = _differentiable(op, x, axes, group, options)
    else:
        if start is None and axes and (op in ("argmin", "argmax") or not isinstance(op, str)):
            axis, (start, whole) = axes, _place_in_rank_order(x, axes, split, group)
        placed = options | {"start": start, "whole": whole}
        result = _states.finish(_merged(op, x, axis, group, placed))
    if not keepdims or op in SOFTMAXES:
        return result
    if isinstance(result, tuple):
        return type(result)(*(_unsqueezed(part, x, axes) for part in result))
    return _unsqueezed(result, x, axes)


def logsumexp(
    x: Array, axis: Axis = None, *, group: Any = None, keepdims: bool = False, **options: Any
) -> Array:
    """The logsumexp of all ranks' shards, on every rank.

    The result is one value that all ranks hold, so each must give it the same gradient, as when
    they all compute the same loss. That gradient is not summed over the ranks.
    """
    return reduce(x, "logsumexp", axis, group=group, keepdims=keepdims, **options)


def softmax(x: Array, axis: Axis = -1, *, group: Any = None, **options: Any) -> Array:
    """This rank's part of the softmax of all shards. Every rank must run the backward pass."""
    return reduce(x, "softmax", axis, group=group, **options)


def log_softmax(x: Array, axis: Axis = -1, *, group: Any = None, **options: Any) -> Array:
    """This rank's part of the log_softmax of all shards. Every rank must run the backward pass."""
    return reduce(x, "log_softmax", axis, group=group, **options)
