"""Users' folds under PyTorch's autograd, by their own backward functions."""

from typing import Any

import torch

from .. import _core
from .._arrays.library import Array, Shape
from .._call import dispatch
from .._call.descriptors import OPERATIONS
from .._call.request import Call, Result, cuts_of, package
from .._call.tracing import untraced
from .gradients.slices import used_positions
from .torch_namespace import TORCH

_INPUTS = ("second", "third")


def _with_reduced_axes(call: Call, axes: Shape, values: Array) -> Array:
    is_dropped = not call.keepdims and OPERATIONS[call.results[0].op].job == "reduces"
    for axis in axes if is_dropped else ():
        values = values.unsqueeze(axis)
    return values


class _Fold(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, call: Call, *inputs: Array) -> tuple[Array, ...]:
        (y,) = dispatch.perform(call)
        results = tuple(y) if isinstance(y, tuple) else (y,)
        ctx.call, ctx.input_count = call._replace(x=None), len(inputs)
        ctx.save_for_backward(*inputs, *results)
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: Array) -> tuple[Array, ...]:
        call, options = ctx.call, ctx.call.results[0].options
        inputs, results = ctx.saved_tensors[: ctx.input_count], ctx.saved_tensors[ctx.input_count :]
        x, fold = inputs[0], options["fold"]
        axes = _core.reduced_axes(call.axis, x.ndim)
        gradient, result = (
            package(options, [_with_reduced_axes(call, axes, each) for each in group])
            for group in (gradients, results)
        )
        params = fold._unpack(options.get("params") or b"")
        found = fold._backward(gradient, result, *inputs, axis=axes, params=params)
        found = found if isinstance(found, tuple | list) else (found,)
        if len(found) != len(inputs):
            raise TypeError(
                f"the backward function of {fold.name} gave {len(found)} gradients, "
                f"but the fold has {len(inputs)} inputs"
            )
        used = used_positions(TORCH, x, axes, options)

        def fitted(values: Array, argument: Array) -> Array:
            values = values if used is None else torch.where(used, values, 0)
            return values.expand(x.shape).sum_to_size(argument.shape)

        return None, *(v if v is None else fitted(v, a) for v, a in zip(found, inputs, strict=True))


@untraced
def record(call: Call, result: Result) -> Array:
    """`result` has only the options that are set, and its arrays are tensors."""
    options = result.options
    if cuts_of(options) or options.get("scan") or result.out is not None:
        raise NotImplementedError(
            "a fold's backward function serves plain calls: no segments, groups, scan or out"
        )
    inputs = [call.x, *(options[name] for name in _INPUTS if name in options)]
    return package(options, list(_Fold.apply(call._replace(results=[result]), *inputs)))
