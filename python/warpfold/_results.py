"""Turns operations that are given by name or as a `Fold`, with their keywords, into results."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._arrays.dtypes import code_of
from ._arrays.warning import warn
from ._call.descriptors import CUTS, KEYWORD, OF_SCANS, OPERATIONS, USERS_OWN, WRITTEN, Operation
from ._call.request import Options, Result
from ._call.tracing import is_compiling
from ._folds import Fold
from ._keywords import refuse_unknown, renamed

Op: TypeAlias = str | Fold
Ops: TypeAlias = Op | Sequence[Op | tuple[Op, Mapping[str, Any]]]


def _keywords_of(operation: Operation) -> tuple[str, ...]:
    hidden = (
        *CUTS,
        *OF_SCANS,
        *WRITTEN,
        "fold",
        "shard",
        *([] if operation.maps else ["state"]),
    )
    own = [KEYWORD[name] for name in operation.options if name not in hidden]
    own = ["largest" if name == "smallest" else name for name in own]
    return tuple(dict.fromkeys(("dtype", "out", "exact", *own)))


_KEYWORDS = {name: _keywords_of(operation) for name, operation in OPERATIONS.items()}
NAMED = {
    name: op
    for name, op in OPERATIONS.items()
    if name not in (*USERS_OWN, "grouping") and op.forward is None
}
_CHANGE_VALUES = ("bias", "scale", "softcap", "sink", "bias_scale", "weights")
_WITHOUT_OPTIONS: dict[Any, Result] = {name: Result(name, {}) for name in NAMED}


def name_of(op: Op) -> str:
    if isinstance(op, Fold):
        return op._op
    if not isinstance(op, str):
        raise TypeError(f"an operation is a name or a Fold, not {op!r}")
    if op.lower() not in NAMED:
        raise ValueError(f"{op!r} is not an operation; accepted are {', '.join(NAMED)}")
    return op.lower()


def result_for(op: Op, keywords: Mapping[str, Any], **internal: Any) -> Result:
    return _result(op, name_of(op), {**keywords}, internal)


def _result(op: Op, name: str, options: Options, internal: Options) -> Result:
    """Takes `options` over."""
    refuse_unknown(op, options, _KEYWORDS[name])
    dtype, out = options.pop("dtype", None), options.pop("out", None)
    options.update(internal)
    if "largest" in options:  # in C an option's default is 0
        options["smallest"] = not options.pop("largest")
    if isinstance(op, Fold):
        options.update(op._options(options.pop("params", None)))
    return Result(name, options, dtype, out)


def _takes(op: str, name: str, value: Any) -> bool:
    """An index, a count or a truth keeps its own type where a shared `dtype` is none for it."""
    if name == "dtype" and value is not None and not OPERATIONS[op].gives_values:
        return code_of(value) in OPERATIONS[op].result_dtypes
    return name in _KEYWORDS[op]


def _warn_if_ignored(ops: list[str], shared: Options) -> None:
    """These change the values that one operation sees, but not those that its neighbour does."""
    for name in _CHANGE_VALUES:
        if shared.get(name) is not None and not is_compiling():
            ignoring = [op for op in ops if name not in _KEYWORDS[op]]
            if name in ("scale", "softcap", "sink"):  # these keep the order, and so move no index
                ignoring = [op for op in ignoring if OPERATIONS[op].gives_values]
            if ignoring:
                warn(
                    f"{name} is not applied to {', '.join(ignoring)}, which reads x as it is. If "
                    f"that is meant, give it as an operation's own option: (op, {{{name!r}: ...}})"
                )


def results_for(ops: Ops, shared: Options, **internal: Any) -> list[Result]:
    if isinstance(ops, str) and not shared and ops in NAMED:
        return [Result(ops, internal)]
    if isinstance(ops, (str, Fold)):
        return [result_for(ops, shared, **internal)]
    if not isinstance(ops, (list, tuple)) or not ops:
        raise TypeError(f"ops must be an operation or a list of one or more, not {ops!r}")
    if not shared and all(isinstance(op, str) and op in NAMED for op in ops):
        return [Result(str(op), internal) if internal else _WITHOUT_OPTIONS[op] for op in ops]
    pairs: list[Any] = [
        item if isinstance(item, tuple) and len(item) == 2 else (item, {}) for item in ops
    ]
    if shared.get("out") is not None and len(pairs) > 1:
        raise TypeError('give each result its own out, as in ("sum", {"out": array})')
    names = [name_of(op) for op, _ in pairs]
    taken: list[Options] = [{} for _ in pairs]
    for name, value in shared.items():
        takers = [index for index, op in enumerate(names) if _takes(op, name, value)]
        if not takers and name != "dtype":
            accepted = dict.fromkeys([keyword for op in names for keyword in _KEYWORDS[op]])
            refuse_unknown(f"the call of {', '.join(names)}", [name], accepted)
        for index in takers or range(len(pairs)):  # C names the types that would do
            taken[index][name] = value
    results = []
    for (op, own), name, options in zip(pairs, names, taken, strict=True):
        if not isinstance(own, Mapping):
            raise TypeError(f"an operation's own options are a dict, not {own!r}")
        results.append(_result(op, name, options | renamed(own) if own else options, internal))
    if any(name in shared for name in _CHANGE_VALUES):
        _warn_if_ignored(names, shared)
    return results


def warn_of_default_axis(ops: list[str], x: Any) -> None:
    """For a call that names no axis, and so reduces all."""
    for op in ops:
        if OPERATIONS[op].default_axis is not None and not is_compiling() and _rank(x) > 1:
            warn(
                f"with no axis, reduce takes {op} over all axes, where warpfold.{op} takes the "
                "last; say axis=-1 or axis=None"
            )
            return


def _rank(x: Any) -> int:
    if isinstance(x, list | tuple):
        return 1 + (_rank(x[0]) if x else 0)
    return len(getattr(x, "shape", ()))
