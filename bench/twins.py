"""What an option or unusual values cost: each call beside its plain twin, on 64 MB.

The twin has the same operation, type and shape, with ordinary values and no option.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch

import table
import warpfold as wf
from machine import SIZES, Machine

BYTES = 1 << 26
LAYOUTS = {"rows": (4096, 1), "columns": (4096, 0), "short": (24, 1)}  # a width and an axis


Values = Callable[[torch.Tensor], torch.Tensor]
Options = Callable[[torch.Tensor], dict[str, Any]]


class Twin(NamedTuple):
    group: str
    ops: str
    dtypes: tuple[str, ...]
    values: Values = lambda x: x
    options: Options = lambda x: {}


def _sprinkled(share: float, value: float) -> Values:
    return lambda x: x.masked_fill(torch.rand(x.shape, device=x.device) < share, value)


def _mask(share: float) -> Options:
    return lambda x: {"where": torch.rand(x.shape, device=x.device) < share}


def _twins() -> Iterator[Twin]:
    spreads, floats = "var norm logsumexp softmax", ("f32", "bf16")
    yield Twin("where", "sum max argmax mean var norm logsumexp", floats, options=_mask(0.5))
    yield Twin("where", "sum max argmax mean count_nonzero", ("u8", "i32"), options=_mask(0.5))
    yield Twin("sparse-where", "max argmax var", ("f32",), options=_mask(0.01))
    skips: Options = lambda x: {"skip_nan": True}  # noqa: E731
    everyday = "sum max argmax mean var norm"
    yield Twin("skip_nan", everyday, ("f32", "f16"), _sprinkled(0.05, math.nan), skips)
    yield Twin("nan", f"mean argmax {spreads}", floats, _sprinkled(0.001, math.nan))
    yield Twin("infinity", f"mean {spreads}", ("f32",), _sprinkled(0.001, math.inf))
    yield Twin("zeros", spreads, ("f32",), torch.zeros_like)
    yield Twin("tiny", spreads, floats, lambda x: x * 1e-20)
    yield Twin("tiny", spreads, ("f64",), lambda x: x * 1e-155)
    yield Twin("subnormal", f"sum {spreads}", ("f32",), lambda x: x * 1e-40)
    yield Twin("huge", f"mean {spreads}", ("f32",), lambda x: x * 1e30)
    yield Twin("as-f32", "sum", ("i64", "i32", "f64"), options=lambda x: {"dtype": "float32"})
    yield Twin("as-f16", "log_softmax", ("f64", "f32"), options=lambda x: {"dtype": "float16"})
    yield Twin("bias", "softmax logsumexp", floats, options=lambda x: {"bias": x[0].clone()})


def _measure(machine: Machine, twin: Twin, op: str, dtype: str, layout: str) -> table.Row:
    width, axis = LAYOUTS[layout]
    bases = machine.bases(dtype, (BYTES // SIZES[dtype] // width, width))
    options = {
        name: machine.native(value) if isinstance(value, torch.Tensor) else value
        for name, value in twin.options(bases[0]).items()
    }
    plain = partial(getattr(wf, op), axis=axis)
    return {
        "name": f"{twin.group}:{op}:{dtype}:{layout}",
        "group": twin.group,
        "floor": machine.time(plain, [machine.native(x) for x in bases]),
        "warpfold": machine.time(
            partial(plain, **options), [machine.native(twin.values(x)) for x in bases]
        ),
    }


def measure(machine: Machine, only: str) -> list[table.Row]:
    """Here the column `floor` is the twin's time."""
    rows = []
    for twin in _twins():
        for op in twin.ops.split():
            for dtype in twin.dtypes:
                for layout in LAYOUTS:
                    if re.search(only, f"{twin.group}:{op}:{dtype}:{layout}"):
                        rows.append(_measure(machine, twin, op, dtype, layout))
                        print(f"{table.line(rows[-1])}\t{table.ratios(rows[-1])['warpfold']:.2f}x")
    table.summarise(rows)
    return rows
