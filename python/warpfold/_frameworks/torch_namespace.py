"""PyTorch, as the gradient formulas see it."""

from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array, Shape
from .._call import dispatch
from .._call.request import Call, Options, Result
from .gradients.namespace import Namespace

_NORM_OPTIONS = ("second", "third", "weight", "where", "skip_nan", "eps", "weight_offset", "exact")
_PARAMETERS = ("weight_gradient", "bias_gradient")


def _norm_backward(op: str, x: Array, axes: Any, options: Options, out: Array = None) -> Array:
    results = [Result(op, options, None if out is not None else x.dtype, out)]
    if arrays := _core.quick(x, axes, True, None, results):
        return arrays[0]
    # The general path would convert these a tile at a time, and keep only the last tile's sums.
    whole = tensors.LIBRARY.convert_if_needed
    options = {n: whole(v) if isinstance(v, torch.Tensor) else v for n, v in options.items()}
    return dispatch.execute(
        Call(whole(x), axes, True, None, [results[0]._replace(options=options)])
    )[0]


def _empty_gradients(op: str, x: Array, axes: list[int], *given: Any) -> tuple[Array, ...]:
    """An operator has a fixed number of results, so an absent parameter gets an empty one."""
    parameters = (x.new_empty(0) if each is None else torch.empty_like(each) for each in given[:2])
    return torch.empty_like(x), *parameters


def _as_operator(op: str, x: Array, axes: list[int], *given: Any) -> tuple[Array, ...]:
    of_x, *written = _empty_gradients(op, x, axes, *given)
    options = dict(zip(_NORM_OPTIONS, given[2:], strict=True))
    options |= {_PARAMETERS[i]: written[i] for i in range(2) if given[i] is not None}
    return _norm_backward(op, x, axes, options, of_x), *written


torch.library.custom_op(
    "warpfold::norm_backward",
    _as_operator,
    mutates_args=(),
    schema="(str op, Tensor x, int[] axis, Tensor? like_weight, Tensor? like_bias, Tensor second,"
    " Tensor? third, Tensor? weight, Tensor? where, bool? skip_nan, float? eps,"
    " float? weight_offset, bool? exact) -> (Tensor, Tensor, Tensor)",
).register_fake(_empty_gradients)


class _Torch(Namespace):
    module = torch

    def astype(self, values: Array, dtype: Any) -> Array:
        return values.to(dtype)

    def detach(self, values: Array) -> Array:
        return values.detach()

    def is_complex(self, values: Array) -> bool:
        return values.is_complex()

    def is_floating(self, values: Array) -> bool:
        return values.is_floating_point()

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

    def with_parameter_gradients(
        self, op: str, x: Array, axes: Shape, options: Options, parameters: Options
    ) -> list[Array]:
        if tensors.is_eager([x, options["second"]]):
            written = {name: torch.empty_like(each) for name, each in parameters.items()}
            return [_norm_backward(op, x, axes, options | written), *written.values()]
        given = *map(parameters.get, _PARAMETERS), *map(options.get, _NORM_OPTIONS)
        return [*torch.ops.warpfold.norm_backward(op, x, [*axes], *given)][: 1 + len(parameters)]


TORCH = _Torch()
