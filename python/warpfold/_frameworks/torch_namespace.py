"""PyTorch, as the gradient formulas see it."""

from typing import Any

import torch

from .._arrays import torch as tensors
from .._arrays.library import Array, Shape
from .._call import dispatch
from .._call.request import Call, Options, Result
from .gradients.logits import summed_to
from .gradients.namespace import Namespace, broadcast_axes

# The terms of a weight's gradient are made a block at a time. A block has so many bytes, and so
# many more for each of the input's.
_BLOCK_BYTES, _BLOCK_SHARE = 1 << 19, 0.04
_NORM_OPTIONS = ("where", "offsets", "keys", "grouping", "groups", "skip_nan", "eps", "exact")


def _of_norm_weight(
    op: str, x: Array, gradient: Array, axes: list[int], shape: list[int], dtype: Any, *values: Any
) -> Array:
    options = dict(zip(_NORM_OPTIONS, values, strict=True))
    free = [axis for axis in broadcast_axes(tuple(shape), x.ndim) if axis not in axes]
    if not free or x.numel() == 0:
        whole = x, gradient, tuple(axes), tuple(shape)
        return Namespace.of_norm_weight(TORCH, op, *whole, dtype, options).contiguous()
    axis = max(free, key=lambda a: x.shape[a])
    room = _BLOCK_BYTES + _BLOCK_SHARE * x.numel() * x.element_size()
    step = max(int(room * x.shape[axis] / (x.numel() * dtype.itemsize)), 1)
    block = torch.empty_like(x.narrow(axis, 0, min(step, x.shape[axis])), dtype=dtype)
    where = options["where"]
    total = x.new_zeros(shape, dtype=dtype)
    for first in range(0, x.shape[axis], step):
        cut = (*[slice(None)] * axis, slice(first, first + step))
        terms = block.narrow(axis, 0, x[cut].shape[axis])
        options["where"] = None if where is None else where.expand(x.shape)[cut]
        result = Result(op, options | {"weight": gradient[cut]}, None, terms)
        dispatch.perform(Call(x[cut], axes, True, None, [result]))
        total += summed_to(tuple(shape), terms, bool(options["exact"]))
    return total


torch.library.custom_op(
    "warpfold::norm_weight_backward",
    _of_norm_weight,
    mutates_args=(),
    schema="(str op, Tensor x, Tensor gradient, int[] axis, SymInt[] shape, ScalarType dtype,"
    " Tensor? where, Tensor? offsets, Tensor? keys, Tensor? grouping, SymInt? groups,"
    " bool? skip_nan, float? eps, bool? exact) -> Tensor",
).register_fake(lambda op, x, gradient, axes, shape, dtype, *_: x.new_empty(shape, dtype=dtype))


class _Torch(Namespace):
    module = torch

    def astype(self, values: Array, dtype: Any) -> Array:
        return values.to(dtype)

    def detach(self, values: Array) -> Array:
        return values.detach()

    def is_complex(self, values: Array) -> bool:
        return values.is_complex()

    def complex(self, real: Array, imaginary: Array) -> Array:
        return torch.complex(real, imaginary)

    def sgn(self, values: Array) -> Array:
        return values.sgn()

    def exp2(self, whole_numbers: Array) -> Array:
        return whole_numbers.exp2()

    def scalar(self, value: Any, dtype: Any, like: Array) -> Array:
        return torch.full((), value, dtype=dtype, device=like.device)

    def arange(self, count: int, like: Array) -> Array:
        return torch.arange(count, device=like.device)

    def take_or_zero(self, values: Array, indices: Array, axis: int) -> Array:
        padded = torch.constant_pad_nd(values, [0, 0] * (values.ndim - 1 - axis) + [1, 1])
        return padded.index_select(axis, indices + 1)

    def take_along_last(self, values: Array, indices: Array) -> Array:
        return values.gather(-1, indices)

    def of_norm_weight(
        self,
        op: str,
        x: Array,
        gradient: Array,
        axes: Shape,
        shape: Shape,
        dtype: Any,
        own: Options,
    ) -> Array:
        is_eager = tensors.is_eager([x, gradient])
        function = _of_norm_weight if is_eager else torch.ops.warpfold.norm_weight_backward
        return function(op, x, gradient, [*axes], [*shape], dtype, *map(own.get, _NORM_OPTIONS))


TORCH = _Torch()
