"""Several results, masks, segments and a user's fold, on 256 MB of float32.

`plain` is warpfold's own plain sum of the same bytes, in the same layout.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

import table
import warpfold as wf
from machine import Machine, Timed
from reference import is_right

COUNT = 1 << 26
LAYOUTS = {
    "whole": ((COUNT,), 0),
    "rows": ((COUNT // 1024, 1024), 1),
    "columns": ((COUNT // 1024, 1024), 0),
}
FOUR = ["min", "max", "mean", "var"]


class Feature(NamedTuple):
    name: str
    group: str
    layout: str
    ours: Timed
    check: object  # tells from the input and the results whether they are right
    more_bytes: int = 0  # read beside the input
    offsets: torch.Tensor | None = None


def _segment_lengths() -> Iterator[tuple[str, torch.Tensor]]:
    for length in (4, 16, 100, 1000, 10_000, 1_000_000):
        yield f"length-{length}", torch.full((COUNT // length,), length)
    uniform = torch.rand(1 << 20, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    yield "power-law", (8 * (1 - uniform) ** (-1 / 1.1)).clamp(max=COUNT // 8).long()
    short = (4 * uniform).long()
    short[len(short) // 2] = COUNT - short.sum()
    yield "one-giant", short


def _segment_sums_are_right(offsets: torch.Tensor, x: torch.Tensor, got: list) -> bool:
    def sums(values: torch.Tensor) -> torch.Tensor:
        running = torch.nn.functional.pad(values.cumsum(0, dtype=torch.float64), (1, 0))
        return running[offsets.long()].diff()

    return bool(((got[0] - sums(x)).abs() <= 4e-6 * sums(x.abs()) + 1e-9).all())


def _features(machine: Machine) -> Iterator[Feature]:
    fold = wf.Fold(Path(__file__).with_name("sum.fold").read_text(), name="sum.fold")
    for layout, (shape, axis) in LAYOUTS.items():
        mask = torch.rand(shape, device=machine.device) < 0.5

        def are_right(ops, x, got, axis=axis):
            return all(is_right(op, x, (axis,), y) for op, y in zip(ops, got, strict=True))

        several = partial(wf.reduce, ops=FOUR, axis=axis)
        yield Feature(f"four-{layout}", "several", layout, several, partial(are_right, FOUR))
        yield Feature(
            f"masked-{layout}",
            "masked",
            layout,
            partial(wf.sum, axis=axis, where=machine.native(mask)),
            lambda x, got, mask=mask, right=are_right: right(["sum"], x * mask, got),
            mask.nbytes,
        )
        ours = partial(fold, axis=axis)
        yield Feature(f"fold-{layout}", "fold", layout, ours, partial(are_right, ["sum"]))
    for name, lengths in _segment_lengths():
        ends = lengths.cumsum(0)
        offsets = torch.cat([torch.tensor([0]), ends[ends < COUNT], torch.tensor([COUNT])])
        offsets = offsets.to(machine.device, torch.int32)
        ours = partial(wf.segment, "sum", offsets=machine.native(offsets))
        check = partial(_segment_sums_are_right, offsets)
        yield Feature(f"segments-{name}", "segments", "whole", ours, check, offsets.nbytes, offsets)


def _segment_peers(machine: Machine, offsets: torch.Tensor, bases: list) -> table.Row:
    def in_torch(x):
        return torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True)

    def in_cub(x):
        from gpu import address

        y = x.new_empty(len(offsets) - 1)
        machine.call_cub("segmented_sum_f32", x, address(y), len(y), address(offsets))
        return y

    row = {"torch": machine.time_slow(in_torch, bases)}
    return row | {"cub": machine.time_slow(in_cub, bases) if machine.device == "cuda" else None}


def _measure(machine: Machine, feature: Feature) -> table.Row:
    shape, axis = LAYOUTS[feature.layout]
    bases = machine.bases("f32", shape)
    inputs = [machine.native(base) for base in bases]
    results = feature.ours(inputs[0])
    results = [machine.tensor(y) for y in (results if isinstance(results, tuple) else [results])]
    if not feature.check(bases[0], results):
        raise ArithmeticError("wrong result")
    read, written = bases[0].nbytes + feature.more_bytes, sum(y.nbytes for y in results)
    row = {"name": feature.name, "group": feature.group, "MB": (read + written) / 1e6}
    row |= {"floor": machine.floor(read, written), "torch": None, "cub": None}
    if feature.offsets is not None:
        row |= _segment_peers(machine, feature.offsets, bases)
    row["plain"] = machine.time(partial(wf.sum, axis=axis), inputs)
    return row | {"warpfold": machine.time(feature.ours, inputs)}


def measure(machine: Machine, only: str) -> tuple[list[table.Row], int]:
    features = [f for f in _features(machine) if re.search(only, f.name)]
    inputs = {n: machine.native(machine.bases("f32", s)[0]) for n, (s, _) in LAYOUTS.items()}
    machine.warm([partial(f.ours, inputs[f.layout]) for f in features])
    rows = []
    print("name\tgroup\tMB\tfloor\ttorch\tcub\tplain\twarpfold\t/ floor\t/ plain")
    for feature in features:
        try:
            row = _measure(machine, feature)
        except (ArithmeticError, ValueError, RuntimeError) as error:
            print(f"FAILED {feature.name}: {error}")
            continue
        ratios = (f"{row['warpfold'] / row[other]:.2f}x" for other in ("floor", "plain"))
        print(table.line(row), *ratios, sep="\t", flush=True)
        rows.append(row)
    return rows, len(features) - len(rows)
