"""Reductions of a tensor whose reduced axes are sharded over the ranks of torch.distributed.

Every rank of the group makes the same call on its own shard, which may be uneven or empty. Each
reduces it to a state, gathers all states on its device and merges them in rank order, so that all
ranks get the same bits. In the examples, `shard` is this rank's part of the vector [0, 1, 2, 3]:

>>> shard = torch.arange(4.0).tensor_split(dist.get_world_size())[dist.get_rank()]
"""

import math
from functools import partial
from typing import Any

import torch
import torch.distributed as dist

from . import _core, _selection, _states
from ._arrays import torch as tensors
from ._arrays.library import Array, Shape
from ._call import dispatch, layout, partials
from ._call.descriptors import FOLD, OPERATIONS
from ._call.operands import FOR_AUTOGRAD
from ._call.request import Adopted, Axis, Call, Options, Partial, Result, package
from ._call.tracing import untraced
from ._frameworks.gradients import gradients, losses
from ._frameworks.gradients.namespace import run
from ._frameworks.gradients.slices import Slices
from ._frameworks.torch_autograd import with_room_to_overwrite
from ._frameworks.torch_calls import operator_options
from ._frameworks.torch_namespace import TORCH
from ._keywords import with_other_names
from ._results import Op, name_of, warn_of_default_axis
from ._states import Extents, State

__all__ = [
    "cross_entropy",
    "entropy",
    "kl_div",
    "log_softmax",
    "logsumexp",
    "merge",
    "reduce",
    "sample",
    "softmax",
    "top_k",
]

_GATHERED = 1 << 24  # elements at a time
_WITH_GRADIENT = ("sum", "logsumexp")  # the reductions whose backward pass needs no exchange


def _gather(tensor: Array, group: Any) -> list[Array]:
    gathered = [torch.empty_like(tensor) for _ in range(dist.get_world_size(group))]
    if tensor.numel():
        dist.all_gather(gathered, tensor, group=group)
    return gathered


def _gather_to_host(values: Any, dtype: Any, like: Array, group: Any) -> Array:
    return torch.stack(_gather(torch.tensor(values, dtype=dtype, device=like.device), group)).cpu()


def _merge(state: Partial, group: Any) -> Partial:
    payload = state.payload
    # Payloads of different sizes would hang the gather, so the sizes go ahead with the headers.
    words = [*memoryview(state.header).cast("q"), payload.numel()]
    ahead = _gather_to_host(words, torch.int64, payload, group)
    if len(sizes := set(ahead[:, -1].tolist())) > 1:
        raise ValueError(f"the ranks' states do not match: they have {sorted(sizes)} bytes")
    pairs = zip(ahead[:, :-1].numpy(), _gather(payload, group), strict=True)
    return partials.merge([Partial(head.tobytes(), body, state.carried) for head, body in pairs])


@untraced
def merge(state: State, *, group: Any = None) -> State:
    """The merge of every rank's state. If they do not match, every rank raises.

    >>> wf.finish(wf.distributed.merge(wf.partial("sum", shard)))
    tensor(6.)
    """
    if not isinstance(state, State) or not isinstance(state.payload, torch.Tensor):
        raise TypeError("merge needs the State of a PyTorch tensor")
    return State._of(_merge(_states.checked(state), group))


def _place_in_rank_order(x: Array, axes: Shape, split: Any, group: Any) -> tuple[Shape, Shape]:
    """The shard's start and the whole's length, for each reduced axis."""
    (split,) = axes[:1] if split is None else _core.reduced_axes([split], x.ndim)
    if split not in axes:
        raise ValueError(f"split is {split}, which is not one of the reduced axes {axes}")
    lengths = _gather_to_host(x.shape[split], torch.int64, x, group).tolist()
    start = sum(lengths[: dist.get_rank(group)])
    starts = tuple(start if axis == split else 0 for axis in axes)
    return starts, tuple(sum(lengths) if axis == split else x.shape[axis] for axis in axes)


@untraced
def _reduced(
    op: Op, x: Array, axis: Axis, group: Any, options: Options, start: Any = None, whole: Any = None
) -> tuple[Array, Partial]:
    """The whole result, or of an operation that maps this rank's part, and the merged state."""
    operation = OPERATIONS[name_of(op)]
    reduction = operation.state_op if operation.maps else op
    if reduction is None:
        raise ValueError(f"{op} has no partial states, so it cannot be sharded along its axes")
    call, start, whole = _states.shard_call(reduction, x, axis, start, whole, options)
    state = _merge(dispatch.partial(partials.with_full_range(call), start, whole), group)
    if operation.maps:
        return _by_state(name_of(op), call, state), state
    arrays = partials.finish_as(state, layout.checked(call, call.result).dtypes)
    return package(state.carried, arrays), state


def _by_state(op: str, call: Adopted, state: Partial) -> Array:
    result = call.result._replace(op=op, options=call.result.options | {"state": state})
    return dispatch.execute(Call(call.x, call.axes, False, call.device, [result]))[0]


def _unsqueezed(result: Array, x: Array, axes: Shape) -> Array:
    return result.reshape([1 if axis in axes else length for axis, length in enumerate(x.shape)])


class _ShardedSlices(Slices):
    """Slices that go on in the other ranks' shards."""

    group: Any
    state: Partial  # of the forward pass

    def _run(self, op: str, values: Array, dtype: Any, options: Options) -> Array:
        given = {name: value for name, value in options.items() if value is not None}
        return _reduced(op, values, self.axes, self.group, given | {"dtype": dtype})[0]

    def through_softmax(self, backward: str, y: Array, options: Options, dtype: Any) -> Array:
        """For exact mode, whose kernel has no partial states: slices are gathered in blocks."""
        ends = tuple(range(-len(self.axes), 0))
        shape = y.movedim(self.axes, ends).shape
        count, length = math.prod(shape[: ends[0]]), math.prod(shape[ends[0] :])
        lengths = _gather_to_host(length, torch.int64, y, self.group).tolist()

        def rows(tensor: Array, width: int) -> Array:
            own = [n if a not in self.axes or width == length else 1 for a, n in enumerate(y.shape)]
            return tensor.expand(own).movedim(self.axes, ends).reshape(count, width)

        def whole(block: Array) -> Array:
            padded = block.new_empty(len(block), max(lengths))
            padded[:, :length] = block
            parts = zip(_gather(padded.view(torch.uint8), self.group), lengths, strict=True)
            return torch.cat([part[:, : n * block.itemsize] for part, n in parts], 1).view(
                block.dtype
            )

        where = (
            y.new_ones((), dtype=torch.bool)
            if options["where"] is None
            else options["where"].bool()
        )
        arrays = [rows(each, length) for each in (y, options["second"], where)]
        scale, first = options.get("scale"), sum(lengths[: dist.get_rank(self.group)])
        scales = rows(scale, 1) if isinstance(scale, torch.Tensor) else None
        result = y.new_empty(count, length, dtype=dtype)
        step = max(_GATHERED // max(sum(lengths), 1), 1)
        for at in range(0, count if any(lengths) else 0, step):
            own, second, mask = (whole(each[at : at + step]) for each in arrays)
            factor = scale if scales is None else scales[at : at + step]
            given = {"second": second, "where": mask, "scale": factor, "exact": True}
            result[at : at + step] = run(backward, own, (1,), given, dtype)[
                :, first : first + length
            ]
        return result.view(shape).movedim(ends, self.axes)

    def has_mass(self) -> Array:
        """With no exchange. Where the result is -inf, if only by overflow, this shard decides."""
        (result,) = partials.finish(self.state, {})
        own = Slices(TORCH, self.x, self.axes, self.options, self.real).has_mass()
        return own | (self.spread(self.widened(result)) != -torch.inf)

    def probabilities(self) -> Array:
        """With no exchange. The state has the scales and the sink."""
        options = {"where": self.used, "bias": self.options.get("bias"), "exact": self.exact}
        call = Adopted(self.x, self.axes, False, None, [Result("softmax", options, self.real)])
        return _by_state("softmax", call, self.state)


class _Sharded(torch.autograd.Function):  # type: ignore[misc]
    """`options` holds nothing that awaits a gradient."""

    @staticmethod
    def forward(ctx: Any, x: Array, op: str, axes: Shape, group: Any, options: Any) -> Array:
        y, state = _reduced(op, x, axes, group, options)
        # In exact mode the gradient has the bits of one process's, which starts from the result.
        from_y = options.get("exact") and OPERATIONS[op].maps and options.get("sink") is None
        ctx.save_for_backward(x, y if from_y else None)
        ctx.call = op, axes, group, options, state
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        (x, y), (op, axes, group, options, state) = ctx.saved_tensors, ctx.call
        given = operator_options(x, options, gradient.dtype)
        given = {n: v.detach() if isinstance(v, torch.Tensor) else v for n, v in given.items()}
        slices = _ShardedSlices(TORCH, x, axes, given, gradient.dtype)
        slices.group, slices.state, slices.by_kernels = group, state, y is not None
        return gradients(op, slices, y, gradient)["x"], None, None, None, None


def _enough(call: Adopted, start: Shape) -> Shape:
    """A whole that will do for a shard that is cut on its first reduced axis alone."""
    return tuple(at + length for at, length in zip(start, call.x.shape, strict=True))


class _ShardedLoss(torch.autograd.Function):  # type: ignore[misc]
    """The merged state has all that a shard's gradient needs, so that takes no exchange."""

    @staticmethod
    def forward(ctx: Any, x: Array, q_logits: Array, op: str, *rest: Any) -> Array:
        axis, group, options, start, whole = rest
        forward = {n: v for n, v in options.items() if n not in FOR_AUTOGRAD}
        forward |= {} if q_logits is None else {"q_logits": q_logits}
        y, state = _reduced(op, x, axis, group, forward, start, whole)
        call, start, whole = _states.shard_call(op, x, axis, start, whole, forward)
        ctx.save_for_backward(x, q_logits)
        shard = start and (start, whole or _enough(call, start))
        ctx.call = op, call.axes, options, state, shard
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        (x, q_logits), (op, axes, options, state, shard) = ctx.saved_tensors, ctx.call
        given = operator_options(x, options | {"q_logits": q_logits}, gradient.dtype)
        slices = Slices(TORCH, x, axes, with_room_to_overwrite(x, given), gradient.dtype)
        whole = {"state": state, "shard": shard if "labels" in given else None}
        found = {
            name: losses.by_kernel(op, name, slices, gradient, **whole)
            for name, is_wanted in zip(("x", "q_logits"), ctx.needs_input_grad, strict=False)
            if is_wanted
        }
        found = losses.with_shape_of_q(slices, found)
        return found.get("x"), found.get("q_logits"), *[None] * 6


def _refuse_gradients(op: str, options: Options) -> None:
    for name, value in options.items():
        if isinstance(value, torch.Tensor):
            tensors.LIBRARY.refuse_gradient(value, f"the {name} of a distributed {op}")


def _shard(x: Array) -> Array:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"a shard is a PyTorch tensor, not {type(x).__name__}")
    return x


@partial(with_other_names, marks_no_axis=True)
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
    """The reduction of all ranks' shards, on every rank.

    sum, logsumexp and the losses have gradients. Indices and labels are global. The shards lie in
    rank order along the reduced axis `split` (by default the first), unless `start` and `whole`
    place them, as in `warpfold.partial`. With `keys` and `count`, each rank gives the keys of its
    own shard, and gets what `warpfold.group` gives for the whole.

    >>> wf.distributed.reduce(shard, "argmax")
    tensor(3)
    """
    name, rank = name_of(op), _shard(x).ndim
    operation = OPERATIONS[name]
    if axis is ...:  # type: ignore[comparison-overlap]
        axis = None
        warn_of_default_axis([name], x)
    axes = _core.reduced_axes(axis, rank)
    if options.get("offsets") is not None:
        raise TypeError("a distributed call takes no offsets; give them to partial, and merge that")
    if options.get("keys") is not None and torch.is_grad_enabled() and x.requires_grad:
        raise NotImplementedError("a distributed call with keys has no gradient; detach its input")
    if start is None and axes and (name == FOLD or operation.reads_index):
        axis, (start, whole) = axes, _place_in_rank_order(x, axes, split, group)
    if name in losses.FORMULAS:
        q_logits = operator_options(x, {"q_logits": options.pop("q_logits", None)}, None)
        _refuse_gradients(name, options)
        arguments = name, axis, group, options, start, whole
        result = _ShardedLoss.apply(x, q_logits.get("q_logits"), *arguments)
    elif operation.maps or name in _WITH_GRADIENT:
        _refuse_gradients(name, options)
        result = _Sharded.apply(x, name, axes, group, options)
    else:
        result = _reduced(op, x, axis, group, options, start, whole)[0]
    if not keepdims or operation.maps or options.get("keys") is not None:
        return result
    if isinstance(result, tuple):
        return type(result)(*(_unsqueezed(part, x, axes) for part in result))
    return _unsqueezed(result, x, axes)


@with_other_names
def logsumexp(
    x: Array, axis: Axis = None, *, group: Any = None, keepdims: bool = False, **options: Any
) -> Array:
    """The logsumexp of all ranks' shards, on every rank.

    The result is one value that all ranks hold, so each must give it the same gradient, as when
    they all compute the same loss. That gradient is not summed over the ranks.

    >>> wf.distributed.logsumexp(shard)
    tensor(3.4402)
    """
    return reduce(x, "logsumexp", axis, group=group, keepdims=keepdims, **options)


@with_other_names
def softmax(x: Array, axis: Axis = -1, *, group: Any = None, **options: Any) -> Array:
    """This rank's part of the softmax of all shards. Every rank must run the backward pass.

    >>> wf.distributed.reduce(wf.distributed.softmax(shard), "max")
    tensor(0.6439)
    """
    return reduce(x, "softmax", axis, group=group, **options)


@with_other_names
def log_softmax(x: Array, axis: Axis = -1, *, group: Any = None, **options: Any) -> Array:
    """This rank's part of the log_softmax of all shards. Every rank must run the backward pass.

    >>> wf.distributed.reduce(wf.distributed.log_softmax(shard), "max")
    tensor(-0.4402)
    """
    return reduce(x, "log_softmax", axis, group=group, **options)


@with_other_names
def cross_entropy(
    logits: Array, labels: Array, axis: Axis = -1, *, group: Any = None, **options: Any
) -> Array:
    """The cross-entropy over a sharded vocabulary, on every rank.

    Every rank gives the same labels, which count through the whole vocabulary. The gradient is as
    that of `logsumexp`, and needs no exchange.

    >>> wf.distributed.cross_entropy(shard, torch.tensor(3))
    tensor(0.4402)
    """
    return reduce(logits, "cross_entropy", axis, group=group, labels=labels, **options)


@with_other_names
def entropy(logits: Array, axis: Axis = -1, *, group: Any = None, **options: Any) -> Array:
    """The entropy of the softmax of all ranks' shards, on every rank.

    >>> wf.distributed.entropy(shard)
    tensor(0.9475)
    """
    return reduce(logits, "entropy", axis, group=group, **options)


@with_other_names
def kl_div(
    p_logits: Array, q_logits: Array, axis: Axis = -1, *, group: Any = None, **options: Any
) -> Array:
    """KL(p || q) on every rank, where both inputs are sharded alike.

    >>> wf.distributed.kl_div(shard, -shard)
    tensor(1.9853)
    """
    return reduce(p_logits, "kl_div", axis, group=group, q_logits=q_logits, **options)


def _joined(shard: Array, axis: int, lengths: list[int], group: Any) -> Array:
    """All ranks' tensors in rank order, which have these lengths on `axis`."""
    padded = shard.new_zeros([max(lengths) if a == axis else n for a, n in enumerate(shard.shape)])
    padded.narrow(axis, 0, shard.shape[axis]).copy_(shard.detach())
    # As bytes, since not every back end moves every type.
    parts = [part.view(shard.dtype) for part in _gather(padded.view(torch.uint8), group)]
    parts = [part.narrow(axis, 0, n) for part, n in zip(parts, lengths, strict=True)]
    parts[dist.get_rank(group)] = shard  # which keeps its gradient
    return torch.cat(parts, axis)


def _shard_lengths(x: Array, axis: int, group: Any) -> list[int]:
    lengths: list[int] = _gather_to_host(x.shape[axis], torch.int64, x, group).tolist()
    return lengths


@with_other_names
@untraced
def top_k(
    x: Array, k: int, axis: int = -1, *, largest: bool = True, group: Any = None, **options: Any
) -> tuple[Array, Array]:
    """The top_k of all ranks' shards, which lie in rank order along `axis`, on every rank.

    Only each rank's k best are exchanged. The gradient is as that of `logsumexp`.

    >>> wf.distributed.top_k(shard, 2)
    TopK(values=tensor([3., 2.]), indices=tensor([3, 2]))
    """
    (axis,) = _core.reduced_axes([axis], _shard(x).ndim)
    lengths = _shard_lengths(x, axis, group)
    if not 0 <= k <= sum(lengths):
        raise ValueError(f"k is {k}, but must be from 0 to the whole length, {sum(lengths)}")
    last = {name: options.pop(name) for name in ("dtype", "empty") if name in options}
    values, indices = _selection.top_k(x, min(k, x.shape[axis]), axis, largest=largest, **options)
    indices = torch.where(indices < 0, -1, indices + sum(lengths[: dist.get_rank(group)]))
    values, indices = (
        _joined(t, axis, [min(k, n) for n in lengths], group) for t in (values, indices)
    )
    # Equal values stay in the order of the ranks, and so of their indices.
    values, places = _selection.top_k(values, k, axis, largest=largest, where=indices >= 0, **last)
    return _selection.TopK(
        values, torch.where(places < 0, -1, indices.gather(axis, places.clamp(min=0)))
    )


@with_other_names
@untraced
def sample(
    logits: Array,
    axis: int = -1,
    *,
    bias: Array = None,
    where: Array = None,
    group: Any = None,
    **options: Any,
) -> Array:
    """What `warpfold.sample` draws from the whole vocabulary, on every rank.

    `bias` and `where` are sharded as the logits are, and every rank gives the same other options.
    With a number as `top_k` only each rank's best are exchanged, and otherwise all logits.

    >>> wf.distributed.sample(shard, seed=7, top_k=2)
    tensor(2)
    """
    (axis,) = _core.reduced_axes([axis], _shard(logits).ndim)
    lengths = _shard_lengths(logits, axis, group)
    given = operator_options(logits, {"bias": bias, "where": where}, None)
    shards = {name: tensor.expand(logits.shape) for name, tensor in given.items()}
    k = options.get("top_k")
    if bias is None and isinstance(k, int) and 0 < k < sum(lengths):
        # A token's chunk is part of its draw, so the best go back to their own places.
        values, indices = top_k(
            logits.detach(),
            k,
            axis,
            group=group,
            where=where,
            skip_nan=options.get("skip_nan", False),
        )
        shape = [sum(lengths) + 1 if a == axis else n for a, n in enumerate(logits.shape)]
        real = torch.float64 if logits.dtype == torch.float64 else torch.float32
        whole = logits.new_full(shape, -torch.inf, dtype=real).scatter(
            axis, indices + 1, values.to(real)
        )
        return _selection.sample(whole.narrow(axis, 1, sum(lengths)), axis, **options)
    joined = {name: _joined(shard, axis, lengths, group) for name, shard in shards.items()}
    return _selection.sample(_joined(logits, axis, lengths, group), axis, **joined, **options)
