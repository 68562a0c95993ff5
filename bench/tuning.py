"""What each number of the GPU's tuning table is worth: the same problems, timed with it halved and
with it doubled. Figures are time over that with the table as it stands."""

import os
import re
import statistics
from functools import partial
from pathlib import Path

import problems
import table
import warpfold as wf
from machine import Machine
from warpfold import _core

TABLE = Path(__file__).parents[1] / "src/gpu/plan/tuning_hopper.c"
DRAWN = 100


def _settings() -> list[str]:
    entries = re.findall(r"\.(\w+) = (\d+)(?: << (\d+))?,", TABLE.read_text())
    values = {name: int(number) << int(shift or 0) for name, number, shift in entries}
    return [
        f"{name}={other}"
        for name, value in values.items()
        if not name.startswith("processor_")  # facts of the hardware
        for other in (value // 2, value * 2)
    ]


def _times(machine: Machine, calls: list[tuple[partial, list]], setting: str) -> list[float]:
    # A device reads its tuning when it is opened.
    _core.close_devices()
    os.environ["WARPFOLD_TUNING"] = setting
    machine.warm([partial(function, inputs[0]) for function, inputs in calls])
    return [machine.time(function, inputs) for function, inputs in calls]


def measure(machine: Machine, only: str) -> list[table.Row]:
    listed = problems.listed()
    calls = [
        (
            partial(getattr(wf, p.op), axis=p.axis),
            [p.view(base) for base in machine.bases(p.dtype, p.shape, p.op)],
        )
        for p in listed + problems.drawn(DRAWN, 0, 64e6, 256e6)
    ]
    standing = _times(machine, calls, "")
    rows: list[table.Row] = []
    # The table as it stands comes again, first and last, to show the noise.
    for setting in ["", *(s for s in _settings() if re.search(only, s)), ""]:
        times = _times(machine, calls, setting)
        ratios = [time / usual for time, usual in zip(times, standing, strict=True)]
        figures = {
            "cases": statistics.geometric_mean(ratios[: len(listed)]),
            "random": statistics.geometric_mean(ratios[len(listed) :]),
            "best": min(ratios),
            "worst": max(ratios),
        }
        rows.append({"name": setting or "unchanged"} | {k: f"{v:.3f}" for k, v in figures.items()})
        print(table.line(rows[-1]), flush=True)
    return rows
