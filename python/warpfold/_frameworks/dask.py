"""Calls on Dask arrays: checks them at once, and lines their options up with the chunks."""

import math
from typing import Any

import dask
import dask.array as da
import numpy as np

from .. import _core
from .._arrays.containers import is_dask
from .._arrays.contents import Contents
from .._arrays.dtypes import BOOL, TYPES, code_of
from .._arrays.library import Array, Shape, View
from .._arrays.lookup import library_of
from .._call import layout, operands, views
from .._call.descriptors import BROADCAST, FOLD, KEYWORD, OPERATIONS, PER_SLICE
from .._call.request import Adopted, Call, Options, Result, package
from .dask_graph import Graph, Job

_UNKNOWN = 2  # stands for a length that Dask does not know, in the checks


def _chunked_like(name: str, value: Any, x: Contents, axes: Shape, segmented: bool) -> Array:
    """An option as a Dask array with one chunk for each of the input's that it varies over."""
    whole = x.array
    if isinstance(value, operands.LITERALS):
        array = operands.adopt_array(name, value, Contents(np.empty(0, whole.dtype)))
    else:
        array = operands.option_array(name, value, x, axes, segmented, lazy=True)
    array = da.asanyarray(array)
    array = operands.lined_up(name, array, whole.shape, axes, segmented)
    if array.ndim > whole.ndim:
        raise ValueError(
            f"{KEYWORD[name]} has shape {array.shape}, which does not broadcast to {whole.shape}"
        )
    array = array[(None,) * (whole.ndim - array.ndim)]
    chunks = {}
    for axis, (own, length) in enumerate(zip(array.shape, whole.shape, strict=True)):
        if not math.isnan(own + length):
            chunks[axis] = whole.chunks[axis] if own == length else -1
        elif own != 1 and not (
            math.isnan(own)
            and math.isnan(length)
            and array.numblocks[axis] == whole.numblocks[axis]
        ):
            raise _unknown_sizes(f"{KEYWORD[name]} cannot be lined up with the input")
    return array.rechunk(chunks)


def _unknown_sizes(consequence: str) -> ValueError:
    return ValueError(f"chunk sizes are unknown, so {consequence}; call compute_chunk_sizes()")


def _stand_in(name: str, array: Array) -> View:
    dtype, shape = code_of(array.dtype), operands.known(array.shape, _UNKNOWN)
    shape = (math.prod(shape),) if name == "keys" else shape
    dtype = BOOL if name == "where" and TYPES[dtype].is_integer else dtype
    return View(0, 0, dtype, shape, (0,) * len(shape), "cpu", None)


def _check(call: Adopted, arrays: dict[str, Array]) -> layout.Layout:
    """Checks the whole call now, on stand-ins that take no memory."""
    like = np.empty(0, call.x.dtype)
    options = views.of_options(call.result.options, like, "cpu")
    options |= {name: _stand_in(name, array) for name, array in arrays.items()}
    return layout.query(call._replace(x=like), call.result, _stand_in("x", call.x), options)


def _computed(value: Any) -> Any:
    return value.compute() if is_dask(value) else value


def _chunked_keys(options: Options, x: Array, axis: int) -> Array:
    """With the input's rank and chunks. A chunk sorts its own keys, so no order is kept."""
    if math.isnan(x.shape[axis]):
        raise _unknown_sizes("keys cannot be lined up with the input")
    if "grouping" in options:
        grouping = np.asarray(options.pop("grouping"))
        keys = grouping[: (len(grouping) - options["groups"] - 1) // 2]
    else:
        keys = operands.option_array("keys", options.pop("keys"), lazy=True)
    keys = da.asanyarray(keys if is_dask(keys) else np.asarray(keys))
    if keys.shape != (x.shape[axis],):
        raise ValueError(f"keys has shape {keys.shape}, but must have {(x.shape[axis],)}")
    return keys.rechunk((x.chunks[axis],))[
        tuple(slice(None) if a == axis else None for a in range(x.ndim))
    ]


def _lazily(call: Call, x: Contents, axes: Shape, result: Result) -> list[Array]:
    options = operands.given(result.options)
    segments = None
    if "offsets" in options:
        options["offsets"] = np.asarray(
            operands.option_array("offsets", options["offsets"], lazy=True)
        )
        segments = options["offsets"].size - 1
    if "qs" in options:
        options["qs"] = np.asarray(
            operands.adopt_array("qs", _computed(options["qs"]), Contents(np.empty(0)))
        )
    joins_picks = result.op == "top_k" and len(axes) == 1 and result.dtype is None
    is_scan, is_grouped = bool(options.get("scan")), "groups" in options
    # No state joins the parts of a segment, or of the slice of a norm or a quantile.
    lacks_state = segments is not None or (
        OPERATIONS[result.op].state_op is None and not joins_picks
    )
    if lacks_state or (is_scan and "labels" in options):
        x = x._replace(array=x.array.rechunk(dict.fromkeys(axes, -1)))
    arrays = {
        name: _chunked_like(name, options.pop(name), x, axes, segments is not None or is_grouped)
        for name in BROADCAST
        if name in options
    }
    if is_grouped:
        segments = options["groups"]
        arrays |= {n: arrays[n].rechunk({axes[0]: -1}) for n in PER_SLICE if n in arrays}
        arrays["keys"] = _chunked_keys(options, x.array, axes[0])
    result = result._replace(options=options)
    whole = Adopted(x.array, axes, bool(call.keepdims), call.device, [result])
    dtypes = _check(whole, arrays).dtypes
    reads_index = result.op in (FOLD, "top_k") or OPERATIONS[result.op].reads_index
    is_cut = any(x.array.numblocks[axis] > 1 for axis in axes)
    if reads_index and is_cut and any(math.isnan(x.array.shape[axis]) for axis in axes):
        raise _unknown_sizes("indices cannot be counted")
    if result.op == "sample" and any(math.isnan(length) for length in x.array.shape):
        raise _unknown_sizes("slices cannot be numbered for their seed")
    # On a reduced axis, the one chunk's length stands where the axis' chunks did.
    last = options.get("k", segments)
    lengths = _core.result_shape(
        result.op, x.array.chunks, () if is_scan else axes, whole.keepdims, last
    )
    lengths = (len(options["qs"]), *lengths) if "qs" in options else lengths
    chunks = tuple(each if isinstance(each, tuple) else (each,) for each in lengths)
    inputs = {"x": x.array} | arrays
    declared = {name: array.dtype for name, array in inputs.items()}
    return Graph(
        Job(whole._replace(x=None), declared, dtypes), [*inputs.values()], chunks
    ).outputs()


def _eagerly(call: Call, x: Contents, axes: Shape) -> list[Array]:
    """For a container such as a DataArray, whose results are NumPy's whatever backs it."""
    lazy = [_lazily(call, x, axes, r.returning(r.asked_dtype())) for r in call.results]
    for result, arrays in zip(call.results, lazy, strict=True):
        for out in result.outs():
            library_of(out).will_write(out)
        if result.out is not None:
            lengths = layout.lengths_of(result.options)
            shape = arrays[0].shape[:-1] if lengths and lengths[0] else arrays[0].shape
            shaped = layout.Layout(tuple(code_of(a.dtype) for a in arrays), shape, None, 0, lengths)
            shaped.check(result.op, [views.stand_in(out) for out in result.outs()])
    results = []
    for result, arrays in zip(call.results, dask.compute(*lazy), strict=True):
        for out, array in zip(result.outs(), arrays, strict=False):
            out[...] = library_of(out).from_numpy(np.asarray(array), out)
        results.append(package(result.options, result.outs() or [array[()] for array in arrays]))
    return results


def apply(call: Call) -> list[Array] | None:
    has_state = any(result.options.get("state") is not None for result in call.results)
    if not is_dask(call.x):
        return None if has_state else _eagerly(call, *operands.input_contents(call, lazy=True))
    if has_state or any(result.out is not None for result in call.results):
        raise TypeError("a call on a Dask array takes neither out nor state")
    x, axes = operands.input_contents(call, lazy=True)
    return [package(result.options, _lazily(call, x, axes, result)) for result in call.results]
