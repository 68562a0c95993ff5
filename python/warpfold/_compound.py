"""Calls that take their operation as an argument: several results, segments and explanations."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from . import _call, _core, _operands, _operations
from ._call import Call, Result
from ._folds import Fold
from ._library import Array, View, dense_strides
from ._operands import SOFTMAXES, Axis, Options

Op: TypeAlias = str | Fold
Ops: TypeAlias = Op | Sequence[Op | tuple[Op, Mapping[str, Any]]]

_OF_THE_CALL = ("keepdims", "device")
_KEYWORDS = {
    op: tuple(name for name in getattr(_operations, op).__kwdefaults__ if name not in _OF_THE_CALL)
    for op in _core.OPS
    if hasattr(_operations, op)
}
_FOLD_KEYWORDS = ("dtype", "out", "where", "skip_nan", "exact", "params", "second", "third")


def _keywords(op: Op) -> tuple[str, ...]:
    if isinstance(op, Fold):
        return _FOLD_KEYWORDS
    if not isinstance(op, str):
        raise TypeError(f"an operation is a name or a Fold, not {op!r}")
    if op.lower() not in _KEYWORDS:
        raise ValueError(f"{op!r} is not an operation; accepted are {', '.join(_KEYWORDS)}")
    return _KEYWORDS[op.lower()]


def result_for(op: Op, keywords: Mapping[str, Any], **internal: Any) -> Result:
    accepted = _keywords(op)
    for name in keywords:
        if name not in accepted:
            raise TypeError(f"{op} takes no option {name!r}; it takes {', '.join(accepted)}")
    options = {name: keywords[name] for name in keywords if name not in ("dtype", "out")}
    options.update(internal)
    if isinstance(op, Fold):
        options.update(op._options(options.pop("params", None)))
    name = "fold" if isinstance(op, Fold) else op.lower()
    return Result(name, options, keywords.get("dtype"), keywords.get("out"))


def _results_for(ops: Ops, shared: Options, **internal: Any) -> list[Result]:
    if isinstance(ops, str) and not shared and ops in _KEYWORDS:
        return [Result(ops, internal)]
    if isinstance(ops, (str, Fold)):
        return [result_for(ops, shared, **internal)]
    if not isinstance(ops, (list, tuple)) or not ops:
        raise TypeError(f"ops must be an operation or a list of one or more, not {ops!r}")
    if not shared and all(isinstance(op, str) and op in _KEYWORDS for op in ops):
        return [Result(str(op), internal) for op in ops]
    pairs: list[Any] = [
        item if isinstance(item, tuple) and len(item) == 2 else (item, {}) for item in ops
    ]
    if shared.get("out") is not None and len(pairs) > 1:
        raise TypeError('give each result its own out, as in ("sum", {"out": array})')
    for name in shared:
        if not any(name in _keywords(op) for op, _ in pairs):
            raise TypeError(f"none of these operations takes the option {name!r}")
    results = []
    for op, own in pairs:
        if not isinstance(own, Mapping):
            raise TypeError(f"an operation's own options are a dict, not {own!r}")
        taken = {name: shared[name] for name in shared if name in _keywords(op)}
        results.append(result_for(op, {**taken, **own}, **internal))
    return results


def _perform(ops: Ops, call: Call) -> Any:
    results = _call.perform(call)
    return results[0] if isinstance(ops, (str, Fold)) else tuple(results)


def reduce(
    x: Array,
    ops: Ops,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    device: str | None = None,
    **options: Any,
) -> Any:
    """Several results from one read of `x`, as a tuple.

        low, high, spread = reduce(x, ["min", "max", ("var", {"correction": 1})], axis=0)

    An entry of `ops` is an operation's name, a `Fold`, or one of those with a dict of its own
    options. Each keyword in `options` goes to every operation that takes it. One operation that
    is not in a list gives its result alone.
    """
    return _perform(ops, Call(x, axis, keepdims, device, _results_for(ops, options)))


def segment(
    op: Ops, x: Array, offsets: Array, axis: int = 0, *, device: str | None = None, **options: Any
) -> Any:
    """Reduces each segment `x[offsets[i]:offsets[i + 1]]` along `axis`.

    The result keeps that axis, with one element a segment; the softmaxes keep the whole shape.
    `offsets` holds int32 or int64 on the device of `x`. `op` and `options` are as in `reduce`.
    """
    if offsets is None or axis is None:
        raise TypeError("segment needs offsets and one axis")
    return _perform(op, Call(x, axis, False, device, _results_for(op, options, offsets=offsets)))


def explain(
    op: Ops,
    x: Array,
    axis: Axis = ...,  # type: ignore[assignment]
    *,
    offsets: Array = None,
    keepdims: bool = False,
    device: str | None = None,
    **options: Any,
) -> str:
    """What a call would do: its canonical problem, passes and workspace. It reads no data.

    The arguments are those of `reduce`, or with `offsets` of `segment`. `axis` defaults to the
    operation's own default.
    """
    results = _results_for(op, options, offsets=offsets)
    if axis is ...:  # type: ignore[comparison-overlap]
        axis = 0 if offsets is not None else -1 if results[0].op in SOFTMAXES else None
    return plan(Call(x, axis, keepdims, device, results))[0]


def plan(call: Call) -> tuple[str, int]:
    """The description of a call's plan, and the bytes of its workspace."""
    call = _call.adopt(call, None)
    source = _operands.stand_in(call.x)
    elsewhere = _call.other_device(call)
    device = elsewhere or source.device
    requests = []
    outputs: list[View] = []
    for result in call.results:
        options = _operands.for_query(result.options, call.x, source.device)
        layout = _call.lay_out(call, result, source._replace(device=device), options)
        strides = layout.strides or dense_strides(layout.shape)
        requests.append((result.op, options, len(outputs)))
        if result.out is None or elsewhere:
            outputs += [View(0, 0, t, layout.shape, strides, device, None) for t in layout.dtypes]
        else:
            outs = [_operands.view_beside("out", out, call.x, device) for out in result.outs()]
            _call.check_out(result, outs, layout)
            outputs += outs
    return _core.plan(device, source, call.axis, tuple(requests), tuple(outputs))
