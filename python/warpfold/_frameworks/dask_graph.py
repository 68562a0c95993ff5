"""The tasks of one result: a state for each chunk, a tree of merges, then the finish."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef

from .._arrays.dtypes import numpy_dtype
from .._arrays.library import Array, Shape
from .._call import dispatch, operands, partials
from .._call.descriptors import FOLD, OPERATIONS
from .._call.layout import lengths_of
from .._call.request import Adopted, Call, Result
from .._states import State, merge

FAN_IN = 8  # states that one task merges


def _as_declared(chunk: Array, dtype: np.dtype[Any]) -> Array:
    """Dask lets a chunk differ from its array's type, but states must agree to merge."""
    if not isinstance(chunk, np.ndarray | np.generic) or np.can_cast(chunk.dtype, dtype, "equiv"):
        return chunk
    return chunk.astype(dtype) if np.can_cast(chunk.dtype, dtype, "same_kind") else chunk


class Job:
    """What the tasks do. Each gets a chunk of the input and of every array among the options."""

    def __init__(self, call: Adopted, declared: dict[str, Any], dtypes: Shape) -> None:
        self.call = call  # without those arrays
        self.declared = declared  # their types by name, the input's first
        self.dtypes = dtypes  # of the result

    def __dask_tokenize__(self) -> Any:
        return vars(self)

    def _on(self, chunks: list[Array], **more: Any) -> Call:
        pairs = zip(self.declared.items(), chunks, strict=True)
        arrays = {name: _as_declared(chunk, dtype) for (name, dtype), chunk in pairs}
        x, call = arrays.pop("x"), self.call
        if "keys" in arrays:
            arrays["keys"] = arrays["keys"].reshape(-1)
        result = call.result._replace(options=call.result.options | arrays | more)
        return Call(x, call.axes, call.keepdims, call.device, [result])

    def whole(self, chunks: list[Array], state: State | None = None, **more: Any) -> list[Array]:
        (result,) = dispatch.execute(self._on(chunks, state=state, **more))
        return list(result) if isinstance(result, tuple) else [result]

    def draw(self, chunks: list[Array], start: Shape, whole: Shape) -> list[Array]:
        return self.whole(chunks, shard=(start, whole))

    def scan(
        self, chunks: list[Array], start: Shape, whole: Shape, carry: list[State] | None
    ) -> list[Array]:
        return self.whole(chunks, merge(carry) if carry else None, shard=(start, whole))

    def total(self, chunks: list[Array], start: Shape, whole: Shape) -> State:
        """A chunk's state for a scan. Only a user's fold may need its elements in order."""
        call = operands.adopt(self._on(chunks), "Dask").with_options(exclusive=None)
        if call.result.op != FOLD:
            call = call.with_options(scan=None, reverse=None)
        return State._of(dispatch.partial(call, start, whole))

    def picks(self, chunks: list[Array], start: int) -> list[Array]:
        """A chunk's candidates for a top_k, with their indices in the whole."""
        k = min(self.call.result.options["k"], chunks[0].shape[self.call.axes[0]])
        ((values, indices),) = dispatch.execute(self._on(chunks, k=k))
        return [values, np.where(indices < 0, -1, indices + start)]

    def best(self, picks: list[list[Array]]) -> list[Array]:
        """Equal values stay in the order of their chunks, and so of their indices."""
        (axis,), options = self.call.axes, self.call.result.options
        values, indices = (np.concatenate(parts, axis) for parts in zip(*picks, strict=True))
        options = options | {"k": min(options["k"], values.shape[axis]), "where": indices >= 0}
        call = Call(values, axis, False, self.call.device, [Result("top_k", options)])
        ((values, places),) = dispatch.execute(call)
        return [values, np.where(places < 0, -1, np.take_along_axis(indices, places, axis))]

    def partial(self, chunks: list[Array], start: Shape | None, whole: Shape | None) -> State:
        call = operands.adopt(self._on(chunks), "Dask")._replace(keepdims=False).for_state()
        return State._of(dispatch.partial(partials.with_full_range(call), start, whole))

    def finish(self, state: State) -> list[Array]:
        arrays = partials.finish_as(state._partial, self.dtypes)
        return [np.expand_dims(a, self.call.axes) for a in arrays] if self.call.keepdims else arrays


def _part(parts: list[Array], index: int) -> Array:
    return parts[index] if parts[index].ndim else np.asarray(parts[index])


def _carry_on(carry: list[State] | None, total: State, count: int) -> list[State]:
    """The totals of `count` chunks, merged as a binary counter adds, which bounds the rounding."""
    states, joined = [*(carry or ()), total], (count & -count).bit_length()
    return [*states[:-joined], merge(states[-joined:])]


class Graph:
    def __init__(self, job: Job, inputs: list[Array], chunks: tuple[Shape, ...]) -> None:
        self.job, self.inputs, self.chunks = job, inputs, chunks
        self.token = f"{job.call.result.op}-{tokenize(job, *inputs)}"
        self.tasks: dict[Any, Any] = {}
        x, axes = inputs[0], job.call.axes
        options = job.call.result.options
        # A result that is an array has one more axis, of one chunk.
        lengths = lengths_of(options) or (0,) * len(job.dtypes)
        self.trailing = [((length,),) if length else () for length in lengths]
        self.leading = (0,) if "qs" in options else ()
        keeps_all = len(chunks) - len(self.leading) == x.ndim
        dropped = () if keeps_all else axes[:-1] if "k" in options else axes
        self.kept = [a for a in range(x.ndim) if a not in dropped]
        # Unknown lengths may be anything on a kept axis. On a reduced one, no index is read.
        self.starts = [[0, *itertools.accumulate(operands.known(n, 1))] for n in x.chunks]
        self.is_placed = not any(math.isnan(x.shape[axis]) for axis in axes)
        ranges = [range(count) for count in x.numblocks]
        for first in itertools.product(*([0] if a in axes else r for a, r in enumerate(ranges))):
            along = (r if a in axes else [first[a]] for a, r in enumerate(ranges))
            self._add_slices(list(itertools.product(*along)))

    def _add(self, step: str, block: Shape, function: Callable[..., Any], *arguments: Any) -> Any:
        key = (f"{step}-{self.token}", *block)
        self.tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _chunks_at(self, block: Shape) -> Any:
        keys = [
            (array.name, *(i * (n > 1) for i, n in zip(block, array.numblocks, strict=True)))
            for array in self.inputs
        ]
        return List(*map(TaskRef, keys))

    def _add_outputs(self, block: Shape, parts: Any) -> None:
        for index, trailing in enumerate(self.trailing):
            place = (*self.leading, *(block[a] for a in self.kept), *[0] * len(trailing))
            self._add(f"result{index}", place, _part, parts, index)

    def _shard_at(self, block: Shape) -> tuple[Shape, Shape]:
        start = tuple(starts[i] for starts, i in zip(self.starts, block, strict=True))
        return start, tuple(starts[-1] for starts in self.starts)

    def _add_partial(self, block: Shape) -> Any:
        shard = self._shard_at(block) if self.is_placed else (None, None)
        return self._add("partial", block, self.job.partial, self._chunks_at(block), *shard)

    def _add_tree(self, function: Callable[..., Any], parts: list[Any], block: Shape) -> Any:
        level = 0
        while len(parts) > 1:
            level += 1
            parts = [
                self._add("merge", (level, at, *block), function, List(*parts[at : at + FAN_IN]))
                for at in range(0, len(parts), FAN_IN)
            ]
        return parts[0]

    def _add_merges(self, blocks: list[Shape]) -> Any:
        return self._add_tree(merge, [self._add_partial(block) for block in blocks], blocks[0])

    def _add_top_k(self, blocks: list[Shape]) -> Any:
        (axis,) = self.job.call.axes
        picks = [
            self._add("picks", b, self.job.picks, self._chunks_at(b), self.starts[axis][b[axis]])
            for b in blocks
        ]
        return self._add_tree(self.job.best, picks, blocks[0])

    def _add_draw(self, block: Shape) -> Any:
        """A chunk is placed in the whole on the axes along which it shares a seed with others."""
        seeds = dict(zip(self.job.declared, self.inputs, strict=True)).get("seeds")
        start, whole = [], []
        for axis, (starts, i) in enumerate(zip(self.starts, block, strict=True)):
            shares = seeds is None or seeds.shape[axis] == 1
            start.append(starts[i] if shares else 0)
            whole.append(starts[-1] if shares else starts[i + 1] - starts[i])
        return self._add(
            "draw", block, self.job.draw, self._chunks_at(block), tuple(start), tuple(whole)
        )

    def _add_scan(self, blocks: list[Shape]) -> None:
        """A chain of small carries, so that Dask goes through the chunks in order."""
        blocks = blocks[::-1] if self.job.call.result.options.get("reverse") else blocks
        carry = None
        for count, block in enumerate(blocks, 1):
            placed = self._chunks_at(block), *self._shard_at(block)
            self._add_outputs(block, self._add("scan", block, self.job.scan, *placed, carry))
            total = self._add("partial", block, self.job.total, *placed)
            carry = self._add("carry", block, _carry_on, carry, total, count)

    def _add_slices(self, blocks: list[Shape]) -> None:
        """For the chunks that share their slices."""
        job, first = self.job, blocks[0]
        if job.call.result.op == "sample":
            self._add_outputs(first, self._add_draw(first))
        elif len(blocks) == 1:
            self._add_outputs(first, self._add("reduce", first, job.whole, self._chunks_at(first)))
        elif job.call.result.options.get("scan"):
            self._add_scan(blocks)
        elif job.call.result.op == "top_k":
            self._add_outputs(first, self._add_top_k(blocks))
        elif OPERATIONS[job.call.result.op].maps:
            merged = self._add_merges(blocks)
            for block in blocks:
                parts = self._add("normalise", block, job.whole, self._chunks_at(block), merged)
                self._add_outputs(block, parts)
        else:
            self._add_outputs(
                first, self._add("finish", first, job.finish, self._add_merges(blocks))
            )

    def outputs(self) -> list[Array]:
        arrays = []
        for index, dtype in enumerate(self.job.dtypes):
            name = f"result{index}-{self.token}"
            layers = HighLevelGraph.from_collections(name, self.tasks, dependencies=self.inputs)
            chunks = self.chunks + self.trailing[index]
            meta = np.empty((0,) * len(chunks), numpy_dtype(dtype))
            arrays.append(da.Array(layers, name, chunks, meta=meta))
        return arrays
