"""Dask arrays, lazily: a state for each chunk, a tree of merges, then the finish."""

import itertools
import math
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef

from . import _call, _core, _operands, _states
from ._call import Call, Result
from ._dtypes import NUMPY
from ._library import Array, Shape
from ._operands import BROADCAST, SOFTMAXES, Options

FAN_IN = 8  # states that one task merges


class _Job:
    """What the tasks of one result do. Each gets a chunk of `x` and of every array option."""

    def __init__(self, call: Call, result: Result, names: list[str]) -> None:
        self.op, self.dtype, self.names = result.op, result.dtype, names
        self.options = {name: v for name, v in result.options.items() if name not in names}
        self.axes, self.keepdims, self.device = call.axis, call.keepdims, call.device

    def __dask_tokenize__(self) -> Any:
        return vars(self)

    def call(self, op: str, chunks: list[Array], **more: Any) -> Call:
        options: Options = self.options | dict(zip(self.names, chunks[1:], strict=True)) | more
        return Call(
            chunks[0], self.axes, self.keepdims, self.device, [Result(op, options, self.dtype)]
        )

    def whole(self, chunks: list[Array], state: _states.State | None = None) -> list[Array]:
        return _parts(_call.execute(self.call(self.op, chunks, state=state))[0])

    def partial(self, chunks: list[Array], start: Shape, whole: Shape) -> _states.State:
        call = self.call("logsumexp" if self.op in SOFTMAXES else self.op, chunks)
        return _states.partial_adopted(
            _call.adopt(call._replace(keepdims=False), "Dask"), start, whole
        )


def _parts(result: Array) -> list[Array]:
    return list(result) if isinstance(result, tuple) else [result]


def _finish(state: _states.State, shape: Shape) -> list[Array]:
    return [part.reshape(shape) for part in _parts(_states.finish(state))]


def _part(parts: list[Array], index: int) -> Array:
    return parts[index] if parts[index].ndim else np.asarray(parts[index])


def _chunked_like(name: str, options: Options, x: Array, axes: Shape) -> Array:
    """An option as a Dask array with one chunk for each of the input's that it varies over."""
    value = options[name]
    if isinstance(value, _operands.LITERALS):
        value = _operands.adopt_array(name, value, np.empty(0, x.dtype))
    array = da.asanyarray(value)
    if name == "scales":
        array = _operands.one_a_slice(array, x.shape, axes, options.get("offsets"))
    if array.ndim > x.ndim:
        raise ValueError(f"{name} has shape {array.shape}, which does not broadcast to {x.shape}")
    array = array[(None,) * (x.ndim - array.ndim)]
    lengths = zip(array.shape, x.shape, x.chunks, strict=True)
    return array.rechunk(tuple(chunks if n == whole else -1 for n, whole, chunks in lengths))


def _lay_out(job: _Job, arrays: list[Array]) -> _call.Layout:
    """Checks the whole call now, on stand-ins that take no memory."""
    stand_ins = [np.broadcast_to(np.ones((), a.dtype.newbyteorder("=")), a.shape) for a in arrays]
    call = _call.adopt(job.call(job.op, stand_ins), None)
    source = _operands.view_beside("x", call.x, call.x, "cpu")
    options = _operands.for_extension(call.results[0].options, call.x, "cpu")
    return _call.lay_out(call, call.results[0], source, options)


def _merge_tree(graph: dict[Any, Any], keys: list[Any]) -> Any:
    for level in itertools.count():
        if len(keys) == 1:
            return keys[0]
        groups = [keys[at : at + FAN_IN] for at in range(0, len(keys), FAN_IN)]
        keys = [(f"merge-{group[0][0]}", level, *group[0][1:]) for group in groups]
        for key, group in zip(keys, groups, strict=True):
            graph[key] = Task(key, _states.merge, List(*map(TaskRef, group)))


def _apply_one(call: Call, result: Result) -> Array:
    x, axes = call.x, _core.reduced_axes(call.axis, call.x.ndim)
    result = result._replace(options=_operands.given(result.options))
    if result.out is not None or "state" in result.options:
        raise TypeError("a call on a Dask array takes neither out nor state")
    if "offsets" in result.options:  # a chunk holds whole segments
        result.options["offsets"] = np.asarray(result.options["offsets"])
        x = x.rechunk(dict.fromkeys(axes, -1))
    names = [name for name in BROADCAST if name in result.options]
    arrays = [x, *(_chunked_like(name, result.options, x, axes) for name in names)]
    job = _Job(call._replace(axis=axes), result, names)
    layout = _lay_out(job, arrays)
    token = f"{result.op}-{tokenize(job, *arrays)}"
    kept = [a for a in range(x.ndim) if a not in axes or len(layout.shape) == x.ndim]
    chunks = [x.chunks[a] for a in kept]
    if result.op not in SOFTMAXES:
        chunks = [
            (n,) if a in axes else x.chunks[a] for a, n in zip(kept, layout.shape, strict=True)
        ]
    starts = [[0, *itertools.accumulate(lengths)] for lengths in x.chunks]
    graph: dict[Any, Any] = {}

    def add(step: str, block: Shape, function: Any, *arguments: Any) -> Any:
        key = (f"{step}-{token}", *block)
        graph[key] = Task(key, function, *arguments)
        return key

    def inputs(block: Shape) -> Any:
        keys = [
            (a.name, *(i * (n > 1) for i, n in zip(block, a.numblocks, strict=True)))
            for a in arrays
        ]
        return List(*map(TaskRef, keys))

    def add_outputs(block: Shape, parts: Any) -> None:
        for index in range(len(layout.dtypes)):
            add(f"result{index}", tuple(block[a] for a in kept), _part, TaskRef(parts), index)

    def add_slices(blocks: list[Shape]) -> None:
        if len(blocks) == 1:
            return add_outputs(blocks[0], add("reduce", blocks[0], job.whole, inputs(blocks[0])))
        corners = [tuple(starts[a][i] for a, i in enumerate(block)) for block in blocks]
        pairs = zip(blocks, corners, strict=True)
        states = [add("partial", b, job.partial, inputs(b), c, x.shape) for b, c in pairs]
        merged = TaskRef(_merge_tree(graph, states))
        for block in blocks if result.op in SOFTMAXES else ():
            add_outputs(block, add("normalise", block, job.whole, inputs(block), merged))
        if result.op not in SOFTMAXES:
            shape = tuple(lengths[blocks[0][a]] for a, lengths in zip(kept, chunks, strict=True))
            add_outputs(blocks[0], add("finish", blocks[0], _finish, merged, shape))

    ranges = [range(count) for count in x.numblocks]
    for first in itertools.product(*([0] if a in axes else r for a, r in enumerate(ranges))):
        along = (r if a in axes else [first[a]] for a, r in enumerate(ranges))
        add_slices(list(itertools.product(*along)))

    outputs = []
    for index, dtype in enumerate(layout.dtypes):
        name, meta = f"result{index}-{token}", np.empty((0,) * len(kept), NUMPY[dtype])
        layers = HighLevelGraph.from_collections(name, graph, dependencies=arrays)
        outputs.append(da.Array(layers, name, tuple(chunks), meta=meta))
    return _call.package(result.options, outputs)


def apply(call: Call) -> list[Array]:
    if any(map(math.isnan, call.x.shape)):
        raise ValueError("the Dask array's chunk sizes are unknown; call compute_chunk_sizes()")
    return [_apply_one(call, result) for result in call.results]
