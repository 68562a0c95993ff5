"""Norms, losses, gradients, selection, sampling, scans, groups and options, beside PyTorch.

A training case's floor reads the inputs twice and the incoming gradient once, and writes the result
and the first input's gradient.
"""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

import family_cases
import table
from family_cases import TEMPERATURE, Call, Case
from machine import Machine


def results_of(function: Call, tensors: Sequence[Tensor], incoming: Tensor | None) -> list[Tensor]:
    """The function's results and, given the gradient of its result, those of its float inputs."""
    if incoming is None:
        results = function(*tensors)
        return list(results) if isinstance(results, tuple) else [results]
    leaves = [x.detach().requires_grad_(x.is_floating_point()) for x in tensors]
    result = function(*leaves)
    wanted = [x for x in leaves if x.requires_grad]
    return [result.detach(), *torch.autograd.grad(result, wanted, incoming.to(result.dtype))]


def _filters_allow(case: Case, logits: Tensor, tokens: Tensor) -> bool:
    """The tests check a draw's distribution."""
    x = logits.double() / TEMPERATURE
    drawn = x.gather(1, tokens[:, None])
    k, ahead = case.args.get("top_k", case.length), x > drawn
    p = x.masked_fill(x < x.topk(k).values[:, -1:], -math.inf) if k < case.length else x
    allowed = ahead.sum(1) < k
    allowed &= (p.softmax(1) * ahead).sum(1) < case.args.get("top_p", 1) + 1e-4
    allowed &= (drawn[:, 0] - x.amax(1)).exp() >= case.args.get("min_p", 0) * (1 - 1e-4)
    return bool(allowed.all())


def is_right(case: Case, tensors: list[Tensor], incoming: Tensor | None, got: list[Tensor]) -> bool:
    if case.op == "sample":
        return _filters_allow(case, tensors[0], got[0])
    wide = [x.double() if x.is_floating_point() else x for x in tensors]
    truths = results_of(family_cases.in_torch(case), wide, incoming)
    if case.op == "top_k":  # PyTorch may pick another index among ties
        values, indices = got
        chosen = tensors[0].gather(case.axis, indices)
        return torch.equal(values.double(), truths[0]) and torch.equal(chosen, values)

    def is_close(y: Tensor, truth: Tensor) -> bool:
        if not y.is_floating_point():
            return torch.equal(y, truth)
        bound = 2e-2 if case.dtype.itemsize == 2 else 1e-3
        return torch.allclose(y.double(), truth, bound, bound * truth.abs().mean().item())

    return all(map(is_close, got, truths))


def _peer(machine: Machine, case: Case, name: str, incoming: Tensor | None, sets: list) -> Any:
    function = family_cases.in_torch(case)
    if name == "compiled":
        torch._dynamo.reset()
        function = torch.compile(function, dynamic=False)
    try:
        return machine.time_slow(partial(results_of, function, incoming=incoming), sets)
    except Exception as error:  # a peer that fails has no figure
        print(f"! {case.name}: {name}: {error!r:.150}")
        return None


def _measure(machine: Machine, case: Case, peers: Sequence[str]) -> table.Row:
    torch.manual_seed(0)
    tensors = family_cases.inputs(case, machine.device)
    ours = family_cases.in_warpfold(case, machine.device)
    results = results_of(ours, tensors, None)
    read, written = (sum(x.nbytes for x in side) for side in (tensors, results))
    incoming = torch.randn_like(results[0]) if case.trains else None
    del results
    if not is_right(case, tensors, incoming, results_of(ours, tensors, incoming)):
        raise ArithmeticError("wrong result")
    sets = [tensors] + [[x.clone() for x in tensors] for _ in range(machine.copies(read) - 1)]
    if case.trains:
        read, written = 2 * read + written, written + tensors[0].nbytes
    row = {"name": case.name, "group": case.group, "MB": (read + written) / 1e6}
    row["floor"] = machine.floor(read, written)
    row |= {name: _peer(machine, case, name, incoming, sets) for name in peers}
    row["warpfold"] = machine.time(partial(results_of, ours, incoming=incoming), sets)
    return row | {"floor": min(row["floor"], machine.floor(read, written))}


def measure(machine: Machine, only: str, peers: Sequence[str]) -> tuple[list[table.Row], int]:
    cases = [
        c for c in family_cases.listed() if re.search(only, c.name) or re.search(only, c.group)
    ]
    rows = []
    for case in cases:
        try:
            rows.append(_measure(machine, case, peers))
        except (ArithmeticError, ValueError, RuntimeError) as error:
            print(f"FAILED {case.name}: {error}", flush=True)
            continue
        print(f"{table.line(rows[-1])}\t{table.ratios(rows[-1])['warpfold']:.2f}x", flush=True)
    table.summarise(rows)
    return rows, len(cases) - len(rows)
