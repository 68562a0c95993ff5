"""Exact mode beside the default, on 256 MB of float32, bfloat16 or float64.

sums, others  sum and mean; var, logsumexp and softmax; of normal data
short         those operations, along rows of 16
logits        normal data times 8
centred       slices that add up to nearly 0
offset        a mean of 15,000 times the spread (bfloat16: 4 times; float64: 5e10 times)
partial       a stored state
defeating     values from all over the range, which cancel

float64 is summed up apart from the other two.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import torch

import table
import warpfold as wf
from machine import Machine

COUNTS = {"f32": 1 << 26, "bf16": 1 << 27, "f64": 1 << 25}
LONG = {"whole": ((-1,), 0), "rows": ((-1, 4096), 1), "columns": ((-1, 1024), 0)}
LAYOUTS = LONG | {"16": ((-1, 16), 1)}
OPS = {
    "sums": ["sum", "mean"],
    "others": ["var", "logsumexp", "softmax"],
    "short": ["sum", "var", "logsumexp", "softmax"],
    "logits": ["logsumexp", "softmax"],
    "centred": ["sum"],
    "partial": ["sum", "var"],
    "offset": ["var"],
    "defeating": ["sum", "var"],
}


class Case(NamedTuple):
    group: str
    op: str
    dtype: str
    layout: str

    @property
    def name(self) -> str:
        return "-".join(self)

    def run(self, x: Any, exact: bool) -> Any:
        axis = LAYOUTS[self.layout][1]
        # A variance is hard to leave in doubt on purpose, but its state takes the same way.
        if self.group == "partial" or (self.group, self.op) == ("defeating", "var"):
            return wf.partial(self.op, x, axis, exact=exact).payload
        return getattr(wf, self.op)(x, axis=axis, exact=exact)


def _cases() -> Iterator[Case]:
    for group, ops in OPS.items():
        layouts = ["16"] if group == "short" else list(LONG)
        for dtype in COUNTS:
            yield from (Case(group, op, dtype, layout) for layout in layouts for op in ops)


def _shaped(case: Case, x: torch.Tensor) -> torch.Tensor:
    shape, axis = LAYOUTS[case.layout]
    x = x.view(shape)
    if case.group == "logits":
        return x * 8
    if case.group == "centred":
        return (x - x.mean(axis, keepdim=True, dtype=torch.float32)).to(x.dtype)
    if case.group == "offset":
        return x + 0.1 / torch.finfo(x.dtype).eps ** 0.75
    if case.group != "defeating":
        return x
    half = x.narrow(axis, 0, x.shape[axis] // 2)
    reach = 900 if case.dtype == "f64" else 100
    half = half * (0.4 * reach * half.flip(axis)).clamp(-reach, reach).round().exp2()
    return torch.cat([half, -half], axis)


def measure(machine: Machine, only: str) -> tuple[list[table.Row], int]:
    cases = [case for case in _cases() if re.search(only, case.name)]
    pools = {d: machine.bases(d, (COUNTS[d],)) for d in {case.dtype for case in cases}}
    samples = {c: machine.native(pools[c.dtype][0].view(LAYOUTS[c.layout][0])) for c in cases}
    machine.warm([partial(c.run, samples[c], exact) for c in cases for exact in (False, True)])
    rows: list[table.Row] = []
    ratios = defaultdict(list)
    print("name\tgroup\tdefault\texact\t/ default")
    for case in cases:
        inputs = [machine.native(_shaped(case, base)) for base in pools[case.dtype]]
        default, exact = (machine.time(partial(case.run, exact=e), inputs) for e in (False, True))
        rows.append({"name": case.name, "group": case.group, "default": default, "exact": exact})
        ratios[case.group + " of f64" * (case.dtype == "f64")].append(exact / default)
        print(table.line(rows[-1]), f"{exact / default:.2f}x", sep="\t", flush=True)
    for group, found in ratios.items():
        print(f"{group}: geometric mean {geometric_mean(found):.2f}x, worst {max(found):.2f}x")
    return rows, 0
