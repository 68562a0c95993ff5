"""Calls that take their operation as an argument: several results, segments, groups, scans and
explanations."""

from functools import partial
from typing import Any

from ._arrays.library import Array
from ._call import plans
from ._call.descriptors import OF_SCANS, OPERATIONS
from ._call.dispatch import compute, perform
from ._call.request import Axis, Call
from ._folds import Fold
from ._grouping import Grouping, key_options
from ._keywords import with_other_names
from ._results import NAMED, Ops, results_for, warn_of_default_axis


def _perform(ops: Ops, call: Call) -> Any:
    results = perform(call)
    return results[0] if isinstance(ops, (str, Fold)) else tuple(results)


@partial(with_other_names, marks_no_axis=True)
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

    An entry of `ops` is an operation's name, a `Fold`, or one of those with a dict of its own
    options. Each keyword in `options` goes to every operation that takes it. One operation that
    is not in a list gives its result alone.

    >>> wf.reduce([[1, 2], [3, 8]], ["min", ("var", {"correction": 1})], axis=0)
    (array([1, 2]), array([ 2., 18.]))
    """
    results = results_for(ops, options)
    if axis is ...:  # type: ignore[comparison-overlap]
        axis = None
        warn_of_default_axis([result.op for result in results], x)
    return _perform(ops, Call(x, axis, keepdims, device, results))


@with_other_names
def segment(
    op: Ops, x: Array, offsets: Array, axis: int = 0, *, device: str | None = None, **options: Any
) -> Any:
    """Reduces each segment `x[offsets[i]:offsets[i + 1]]` along `axis`.

    The result keeps that axis, with one element a segment; the softmaxes keep the whole shape.
    `offsets` holds int32 or int64 on the device of `x`. `op` and `options` are as in `reduce`.

    >>> wf.segment("sum", [1, 2, 3, 4, 5], [0, 2, 2, 5])
    array([ 3,  0, 12])
    """
    if offsets is None or axis is None:
        raise TypeError("segment needs offsets and one axis")
    if not options and isinstance(op, str) and op in NAMED:
        return compute(op, x, axis, False, None, None, device, {"offsets": offsets})
    return _perform(op, Call(x, axis, False, device, results_for(op, options, offsets=offsets)))


@with_other_names
def group(
    op: Ops,
    x: Array,
    keys: Array | Grouping,
    count: int | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
    **options: Any,
) -> Any:
    """Reduces the positions along `axis` that have the same key, from 0 to `count` - 1.

    The result keeps that axis, with one element a group; the softmaxes keep the whole shape. `keys`
    holds an integer for each position, in any order, and other keys are left out. A `Grouping`
    stands for both `keys` and `count`. `op` and `options` are as in `reduce`.

    >>> wf.group("max", [1, 2, 3, 4], [1, 0, 1, 0], 2)
    array([4, 3])
    """
    if keys is None or axis is None:
        raise TypeError("group needs keys and one axis")
    results = results_for(op, options, **key_options(keys, count))
    return _perform(op, Call(x, axis, False, device, results))


@with_other_names
def scan(
    op: Ops,
    x: Array,
    axis: int = -1,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array = None,
    device: str | None = None,
    **options: Any,
) -> Any:
    """Gives each position the reduction of all up to it along `axis`.

    `exclusive` leaves out the position itself, `reverse` starts from the end, and `offsets` starts
    anew in each segment. `out` may be `x`. `op` and `options` are as in `reduce`.

    >>> wf.scan("max", [3, 1, 4, 1, 5])
    array([3, 3, 4, 4, 5])
    """
    if axis is None:
        raise TypeError("scan needs one axis")
    results = results_for(
        op, options, scan=True, exclusive=exclusive, reverse=reverse, offsets=offsets
    )
    for result in results:
        if OPERATIONS[result.op].job != "reduces":
            raise ValueError(f"{result.op} is no reduction, so it has no scan")
    return _perform(op, Call(x, axis, False, device, results))


@with_other_names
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

    The arguments are those of `reduce`, or with `offsets` of `segment`, with `keys` and `count` of
    `group`, or with `scan=True` of `scan`. `axis` defaults to that call's own default.

    >>> print(wf.explain("sum", np.zeros((8, 1000), np.float32), axis=1))  # doctest: +ELLIPSIS
    read 1 of 1 on cpu, of f32: sum in f32
      kept: 8 (stride 1000)
      reduced: 1000 (stride 1)
    cpu ...
    """
    cuts = key_options(options.pop("keys", None), options.pop("count", None))
    scans = {name: options.pop(name) for name in OF_SCANS if name in options}
    results = results_for(op, options, offsets=offsets, **cuts, **scans)
    if axis is ...:  # type: ignore[comparison-overlap]
        is_cut = offsets is not None or cuts
        axis = -1 if scans.get("scan") else 0 if is_cut else OPERATIONS[results[0].op].default_axis
    return plans.describe(Call(x, axis, keepdims, device, results))[0]
