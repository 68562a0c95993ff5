"""Times a list of problems beside the floor and the peers, checking each result first."""

from collections.abc import Sequence
from functools import partial

import table
import warpfold as wf
from machine import Machine
from problems import Problem
from reference import is_right


def _ours(problem: Problem):
    return partial(getattr(wf, problem.op), axis=problem.axis)


def _bases(machine: Machine, problem: Problem):
    return machine.bases(problem.dtype, problem.shape, problem.op)


def _first_input(machine: Machine, problem: Problem):
    return machine.native(problem.view(_bases(machine, problem)[0]))


def _measure(machine: Machine, problem: Problem, peers: Sequence[str], listed: bool) -> table.Row:
    bases = _bases(machine, problem)
    views = [problem.view(base) for base in bases]
    inputs = [machine.native(view) for view in views]
    result = machine.tensor(_ours(problem)(inputs[0]))
    if not is_right(problem.op, views[0], problem.axes, result):
        raise ArithmeticError("wrong result")
    read, written = views[0].nbytes, result.nbytes
    row = {"name": problem.name, "group": problem.group, "MB": (read + written) / 1e6}
    interpolate = not listed and machine.device != "cpu"
    row["floor"] = machine.floor(read, written, interpolate)
    for name in peers:
        try:
            row[name] = machine.peers(problem, bases, name)
        except Exception as error:  # a peer that fails or is missing has no figure
            print(f"! {problem.name}: {name}: {error!r:.150}")
            row[name] = None
    row["warpfold"] = machine.time(_ours(problem), inputs)
    return row | {"floor": min(row["floor"], machine.floor(read, written, interpolate))}


def measure(
    machine: Machine, problems: list[Problem], peers: Sequence[str], listed: bool, worst: int
) -> tuple[list[table.Row], int]:
    """The rows of the problems that gave the right result, and how many did not."""
    if machine.device != "cpu":
        machine.warm([partial(_ours(p), _first_input(machine, p)) for p in problems])
    rows = {}
    # Problems that share a pool of inputs run together.
    for problem in sorted(
        problems, key=lambda p: (p.dtype, (p.op in ("any", "all", "prod") and p.op) or "")
    ):
        try:
            rows[problem] = _measure(machine, problem, peers, listed)
        except (ArithmeticError, ValueError, RuntimeError, MemoryError) as error:
            print(f"FAILED {problem.name}: {error}", flush=True)
            if isinstance(error, wf.DeviceError) or "CUDA error" in str(error):
                break
    ordered = [rows[problem] for problem in problems if problem in rows]
    for row in ordered if listed or machine.device == "cpu" else ():
        print(f"{table.line(row)}\t{table.ratios(row)['warpfold']:.2f}x")
    for problem in sorted(rows, key=lambda p: -table.ratios(rows[p])["warpfold"])[:worst]:
        print(f"\n{table.ratios(rows[problem])['warpfold']:.2f}x {table.line(rows[problem])}")
        print(wf.explain(problem.op, _first_input(machine, problem), problem.axis).rstrip())
    table.summarise(ordered)
    return ordered, len(problems) - len(rows)
