"""`torch.ops.warpfold`: the operators, and their rules for autograd, fake tensors and torch.vmap.

Their kernels are the extension's, so a usual call goes from the dispatcher straight into C. Only
what that declines comes to the functions here.
"""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from .. import _core
from .._arrays import torch as tensors
from .._arrays.library import Array
from .._call import dispatch
from .._call.descriptors import ARRAYS, CUTS, FLAGS, OPERATIONS
from .._call.request import Call, Options, Result, cuts_of, typed_as
from . import batching, gradients, torch_autograd
from .gradients.quantiles import gathered
from .torch_namespace import TORCH

# Exported programs hold the schemas, so an option can only be appended, with a default.
_SETTINGS = "Tensor x, str op, int[] axis, bool keepdims, ScalarType? dtype, str? device"
_REDUCE = (
    "Tensor? where, Tensor? bias, Tensor? scales, Tensor? offsets, float? scale,"
    " Scalar? initial, float? correction, float? ord, bool skip_nan, bool exact, bool last,"
    " Scalar? empty=None, float? softcap=None, Tensor? labels=None, Tensor? q_logits=None,"
    " Tensor? result_gradient=None, int? ignore_index=None, float? label_smoothing=None,"
    " Tensor? weight=None, float? eps=None, float? weight_offset=None, Tensor? second=None,"
    " Tensor? keys=None, Tensor? grouping=None, SymInt? groups=None, bool scan=False,"
    " bool exclusive=False, bool reverse=False, float? sink=None, Tensor? sinks=None,"
    " float? bias_scale=None, Tensor? bias_scales=None, Tensor? weights=None, Tensor? third=None,"
    " bool by_weights=False"
)
_SELECT = (
    "Tensor? where, bool skip_nan, Scalar? empty, SymInt? k, bool smallest, str? method,"
    " float? q, Tensor? qs, Tensor? bias, bool return_log_prob, float? temperature, SymInt? top_k,"
    " float? top_p, float? min_p, SymInt? seed, SymInt? step, Tensor? temperatures,"
    " Tensor? top_ks, Tensor? top_ps, Tensor? min_ps, Tensor? seeds, Tensor? steps"
)
_FIRST_OPTION = len(_SETTINGS.split(","))
_NAMES = {
    operator: tuple(argument.split()[1].partition("=")[0] for argument in schema.split(","))
    for operator, schema in (("reduce", _REDUCE), ("select", _SELECT))
}


def _options(operator: str, values: Sequence[Any]) -> Options:
    """The dispatcher leaves out trailing arguments that have their defaults."""
    pairs = zip(_NAMES[operator], values, strict=False)
    return {name: value for name, value in pairs if value is not None and value is not False}


def _values(operator: str, options: Options) -> list[Any]:
    return [bool(options.get(n)) if n in FLAGS else options.get(n) for n in _NAMES[operator]]


def _learns(*given: Any) -> bool:
    return any(isinstance(each, torch.Tensor) and tensors.awaits_gradient(each) for each in given)


# ---- Results, for real and for fake tensors alike ----


def _dense(x: Array, shape: Sequence[Any], origins: Sequence[int | None], dtype: Any) -> Array:
    """In the memory order that the extension chooses. Each axis comes from one of x, or none."""
    order: Sequence[int] = range(len(shape))
    if not x.is_contiguous():
        strides = [
            0 if a is None or n <= 1 else x.stride(a) for n, a in zip(shape, origins, strict=True)
        ]
        # Strides may be symbols, so their ranks stand for them.
        ranks = [
            sum(bool(stride >= other) for other in strides) if stride else 0 for stride in strides
        ]
        order = _core.memory_order(tuple(ranks))
    return torch.empty_permuted(shape, list(order), dtype=dtype, device=x.device)


def _empty_results(operator: str, x: Array, op: str, axis: list[int], *rest: Any) -> list[Array]:
    (keepdims, dtype, _), options = rest[:3], _options(operator, rest[3:])
    axes = () if options.get("scan") else _core.reduced_axes(list(axis), x.ndim)
    last = options.get("groups", options.get("k"))
    if "offsets" in options and axes:
        last = options["offsets"].numel() - 1
    if op == "grouping":
        last = last + 2 * x.numel() + 1
    shape = _core.result_shape(op, tuple(x.shape), axes, keepdims, last)
    dropped = axes[: x.ndim - len(shape)]
    origins: list[int | None] = [a for a in range(x.ndim) if a not in dropped]
    if "qs" in options:
        shape, origins = (options["qs"].numel(), *shape), [None, *origins]
    library = tensors.LIBRARY
    dtypes = [
        dtype or tensors.DTYPES[library.result_dtype(typed_as(op, options), library.dtype(x))]
    ]
    if op == "top_k":
        dtypes.append(torch.int64)
    if "return_log_prob" in options:
        dtypes.append(torch.float64 if x.dtype == torch.float64 else torch.float32)
    return [_dense(x, shape, origins, each) for each in dtypes]


def _execute(operator: str, *arguments: Any) -> list[Array]:
    x, op, axis, keepdims, _, device, *values = arguments
    outs = _empty_results(operator, *arguments)
    result = Result(
        op, _options(operator, values), None, outs[0] if len(outs) == 1 else tuple(outs)
    )
    with torch.no_grad():
        dispatch.execute(Call(x, axis, keepdims, device, [result]))
    return outs


def _batched(operator: str, info: Any, dims: Any, x: Array, op: str, axis: Any, *rest: Any) -> Any:
    x = x.expand(info.batch_size, *x.shape) if dims[0] is None else x.movedim(dims[0], 0)
    axes, options = _core.reduced_axes(list(axis), x.ndim - 1), _options(operator, rest[3:])
    batch_dims = dict(zip(_NAMES[operator], dims[_FIRST_OPTION:], strict=False))
    if "seed" in options:
        options["seeds"] = TORCH.scalar(options.pop("seed"), torch.int64, x)
    for name in options.keys() & set(ARRAYS):
        dim = batch_dims.get(name)
        if name not in (*CUTS, "qs"):
            tensor = options[name][None] if dim is None else options[name].movedim(dim, 0)
            options[name] = batching.lined_up(torch, name, tensor, x, axes, bool(cuts_of(options)))
        elif dim is not None:
            raise NotImplementedError(f"torch.vmap cannot map over {'q' if name == 'qs' else name}")
    arguments = x, op, [a + 1 for a in axes], *rest[:3], *_values(operator, options)
    results = getattr(torch.ops.warpfold, operator)(*arguments)
    return results, 0 if operator == "reduce" else [int("qs" in options)] * len(results)


# ---- Compiled graphs ----
# The dispatcher's cost grows with a schema's length. So in a graph that will only be run, all but
# the tensors becomes one string.


def _is_being_compiled(arguments: Sequence[Any]) -> bool:
    if type(arguments[0]).__name__ != "FunctionalTensor" or torch.compiler.is_exporting():
        return False
    values = [*arguments[2], *arguments[_FIRST_OPTION:]]
    return not any(isinstance(each, (complex, torch.SymInt, torch.SymFloat)) for each in values)


def _as_compiled(operator: str, x: Array, op: str, axis: list[int], *rest: Any) -> list[Array]:
    (keepdims, dtype, device), options = rest[:3], _options(operator, rest[3:])
    arrays = {name: options.pop(name) for name in ARRAYS if name in options}
    dtype = dtype and str(dtype).removeprefix("torch.")
    text = json.dumps([op, [*axis], keepdims, dtype, device, options, [*arrays]])
    results: list[Array] = torch.ops.warpfold.compiled(x, text, [*arrays.values()])
    return results


@lru_cache(maxsize=4096)
def _parsed(text: str) -> tuple[Any, ...]:
    op, axis, keepdims, dtype, device, numbers, names = json.loads(text)
    return op, tuple(axis), keepdims, dtype and getattr(torch, dtype), device, numbers, tuple(names)


def _expanded(function: Callable[..., Any], x: Array, text: str, arrays: list[Array]) -> Any:
    *settings, numbers, names = _parsed(text)
    operator = "select" if OPERATIONS[settings[0]].selects else "reduce"
    options = numbers | dict(zip(names, arrays, strict=True))
    return function(operator, x, *settings, *_values(operator, options))


# ---- Autograd ----


def _recorded(operator: str) -> Any:
    class Recorded(torch.autograd.Function):  # type: ignore[misc]
        generate_vmap_rule = True

        @staticmethod
        def forward(*arguments: Any) -> Array:
            y = getattr(torch.ops.warpfold, operator)(*arguments)
            return y if operator == "reduce" else y[0]

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
            x, op, axis, _, _, _, *values = inputs
            torch_autograd.save(ctx, op, list(axis), x, _options(operator, values), output)

        @staticmethod
        def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
            found = torch_autograd.backward(ctx, gradient)
            return found.get("x"), *[None] * (_FIRST_OPTION - 1), *map(found.get, _NAMES[operator])

    return Recorded


_RECORDED = {operator: _recorded(operator) for operator in _NAMES}


def _record_selection(*arguments: Any) -> list[Array]:
    x, op, axis, *_ = arguments
    if op in ("median", "quantile"):
        return [_RECORDED["select"].apply(*arguments)]
    plain = [each.detach() if isinstance(each, torch.Tensor) else each for each in arguments]
    if _learns(*arguments) and "return_log_prob" in _options("select", arguments[_FIRST_OPTION:]):
        raise NotImplementedError(gradients.NONE_OF_LOG_PROBABILITY)
    results: list[Array] = torch.ops.warpfold.select(*plain)
    if op == "top_k":
        results[0] = gathered(TORCH, x, _core.reduced_axes(list(axis), x.ndim), *results)
    return results


def _record(operator: str, *arguments: Any) -> Any:
    return (_RECORDED[operator].apply if operator == "reduce" else _record_selection)(*arguments)


def _through_autograd(operator: str, *arguments: Any) -> Any:
    if _learns(*arguments):
        return _record(operator, *arguments)
    if _is_being_compiled(arguments):
        results = _as_compiled(operator, *arguments)
        return results[0] if operator == "reduce" else results
    with torch._C._AutoDispatchBelowAutograd():
        return getattr(torch.ops.warpfold, operator)(*arguments)


def _call(operator: str, arguments: list[Any]) -> Any:
    """torch.func cannot use a gradient that is registered with an operator."""
    if not torch.compiler.is_dynamo_compiling():
        transforms = torch._C._functorch.get_interpreter_stack() or ()
        if any(t.key() == torch._C._functorch.TransformType.Grad for t in transforms):
            return _record(operator, *arguments)
    return getattr(torch.ops.warpfold, operator)(*arguments)


def reduce(x: Array, op: str, axes: list[int], *rest: Any) -> Array:
    """`rest` is keepdims, dtype, device and the options, as tensors and numbers."""
    return _call("reduce", [x, op, axes, *rest[:3], *_values("reduce", rest[3])])


def select(x: Array, op: str, axes: list[int], *rest: Any) -> list[Array]:
    """Likewise."""
    options = rest[3]
    for name in ("seed", "step", "top_k"):  # a schema's integers are signed
        if name in options and (1 << 63) <= options[name] < (1 << 64):
            options[name] -= 1 << 64
    return _call("select", [x, op, axes, *rest[:3], *_values("select", options)])


# ---- Registration ----

_LIBRARY = torch.library.Library("warpfold", "FRAGMENT")
_TAGS = torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides


def _define(operator: str, schema: str, returned: Callable[[list[Array]], Any]) -> None:
    name, names, is_list = f"warpfold::{operator}", _NAMES[operator], operator == "select"
    _LIBRARY.define(f"{operator}({_SETTINGS}, {schema}) -> Tensor{'[]' * is_list}", tags=_TAGS)
    general: dict[str, Callable[..., Any]] = {
        "Autograd": partial(_through_autograd, operator),
        "CompositeExplicitAutograd": lambda *given: returned(_execute(operator, *given)),
    }
    for key, function in general.items():
        _LIBRARY.impl(operator, _core.kernel(names, is_list, key != "Autograd", function), key)
    fake = partial(_empty_results, operator)
    torch.library.register_fake(name, lambda *given: returned(fake(*given)), lib=_LIBRARY)
    torch.library.register_vmap(name, partial(_batched, operator), lib=_LIBRARY)


_define("reduce", _REDUCE, lambda results: results[0])
_define("select", _SELECT, lambda results: results)
_LIBRARY.define("compiled(Tensor x, str call, Tensor[] arrays) -> Tensor[]", tags=_TAGS)
_LIBRARY.impl("compiled", torch.library.fallthrough_kernel, "Autograd")
_LIBRARY.impl(
    "compiled",
    _core.compiled_kernel(_parsed, partial(_expanded, _execute)),
    "CompositeExplicitAutograd",
)
torch.library.register_fake(
    "warpfold::compiled", lambda *given: _expanded(_empty_results, *given), lib=_LIBRARY
)


def _softmax_backward(
    op: str, y: Array, gradient: Array, axes: list[int], dtype: Any, *values: Any
) -> Array:
    backward = OPERATIONS[op].backward if op in ("softmax", "log_softmax") else None
    if backward is None:
        raise ValueError(f"{op!r} has no backward operation")
    options = dict(zip(("where", "offsets", "scales", "scale"), values, strict=True))
    result = Result(
        backward, options | {"second": gradient}, None, torch.empty_like(y, dtype=dtype)
    )
    return dispatch.perform(Call(y, axes, False, None, [result]))[0]


# For the graphs that release 1.0 traced.
torch.library.custom_op(
    "warpfold::softmax_backward",
    _softmax_backward,
    mutates_args=(),
    schema="(str op, Tensor y, Tensor gradient, int[] axis, ScalarType dtype, Tensor? where,"
    " Tensor? offsets, Tensor? scales, float? scale) -> Tensor",
).register_fake(lambda op, y, gradient, axes, dtype, *_: torch.empty_like(y, dtype=dtype))
