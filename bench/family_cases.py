"""The cases of family.tsv: their inputs, and how warpfold and PyTorch compute each."""

import csv
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import warpfold as wf
from machine import DTYPES

EPS, TEMPERATURE = 1e-5, 0.8
Call = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    op: str
    dtype: torch.dtype
    shape: tuple[int, ...]
    axis: int
    args: dict[str, Any]
    trains: bool  # times the gradients of all float inputs too
    tail: float  # the mean of a draw's logits, which are exponentially distributed

    @property
    def length(self) -> int:
        return self.shape[self.axis]


def listed() -> list[Case]:
    cases = []
    with Path(__file__).with_name("family.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            pairs = (pair.split("=") for pair in row["args"].split(",") if pair != "-")
            args = {key: float(text) if "." in text else int(text) for key, text in pairs}
            named = row["name"], row["group"], row["op"], DTYPES[row["dtype"]]
            shape = tuple(map(int, row["shape"].split(",")))
            trains, tail = bool(args.pop("grad", 0)), args.pop("tail", 1.1)
            cases.append(Case(*named, shape, int(row["axis"]), args, trains, tail))
    return cases


def inputs(case: Case, device: str) -> list[Tensor]:
    shape, length = case.shape, case.length

    def normal(*sizes: int) -> Tensor:
        return torch.randn(sizes, device=device).to(case.dtype)

    def uniform(*sizes: int) -> Tensor:
        return torch.rand(sizes, device=device)

    def below(end: int, *sizes: int) -> Tensor:
        return torch.randint(end, sizes, device=device)

    if not case.dtype.is_floating_point:
        return [below(100, *shape).to(case.dtype)]
    if case.op == "sample":
        return [(torch.empty(shape, device=device).exponential_() * case.tail).to(case.dtype)]
    x = normal(*shape)
    match case.op:
        case "nanmax" | "nanvar":
            return [x.masked_fill(uniform(*shape) < 0.05, math.nan)]
        case "biased_softmax":
            return [x, normal(*shape[1:])]
        case "steered_softmax":
            return [x, uniform(shape[0], 1) + 0.5, normal(length).float(), uniform(length) < 0.9]
        case "masked_argmax":
            return [x, uniform(length) < 0.9]
        case "segment_sum" | "segment_softmax":
            ends = below(case.args["groups"], length).bincount().cumsum(0)
            return [x, functional.pad(ends, (1, 0))]
        case "group_sum":
            return [x, below(case.args["groups"], length).int()]
        case "rms_norm":
            return [x, normal(length)]
        case "add_rms_norm":
            return [x, normal(length), normal(*shape)]
        case "layer_norm":
            return [x, normal(length), normal(length)]
        case "cross_entropy":
            return [x, below(length, *shape[: case.axis], *shape[case.axis + 1 :])]
        case "kl_div":
            return [x, normal(*shape)]
    return [x]


def in_warpfold(case: Case, device: str) -> Call:
    axis, args = case.axis, case.args
    seeds = torch.arange(case.shape[0], device=device) if case.op == "sample" else None
    lined_up = (-1, *[1] * (len(case.shape) - 1 - axis))
    return {
        "biased_softmax": lambda x, b: wf.softmax(x, axis, scale=0.125, bias=b),
        "exact_softmax": lambda x: wf.softmax(x, axis, exact=True),
        "steered_softmax": lambda x, s, b, m: wf.softmax(x, axis, scale=s, bias=b, where=m),
        "nanmax": lambda x: wf.max(x, axis, skip_nan=True),
        "nanvar": lambda x: wf.var(x, axis, skip_nan=True),
        "masked_argmax": lambda x, m: wf.argmax(x, axis, where=m),
        "segment_sum": lambda x, offsets: wf.segment("sum", x, offsets),
        "segment_softmax": lambda x, offsets: wf.segment("softmax", x, offsets),
        "rms_norm": lambda x, w: wf.rms_norm(x, axis, weight=w, eps=EPS),
        "add_rms_norm": lambda x, w, r: wf.rms_norm(x, axis, weight=w, eps=EPS, residual=r),
        "layer_norm": lambda x, w, b: wf.layer_norm(
            x, axis, weight=w.view(lined_up), bias=b.view(lined_up), eps=EPS
        ),
        "top_k": lambda x: wf.top_k(x, args["k"], axis),
        "sample": lambda x: wf.sample(x, axis, seed=seeds, temperature=TEMPERATURE, **args),
        "cumsum": lambda x: wf.scan("sum", x, axis, dtype=x.dtype),
        "logcumsumexp": lambda x: wf.scan("logsumexp", x, axis),
        "group_sum": lambda x, keys: wf.group("sum", x, keys, args["groups"], axis),
    }.get(case.op, lambda *tensors: getattr(wf, case.op)(*tensors, axis))


def _draw(x: Tensor, top_k: int = 0, top_p: float = 0, min_p: float = 0) -> Tensor:
    x, order = x.float() / TEMPERATURE, None
    if top_k or top_p:
        x, order = x.topk(top_k) if top_k else x.sort(descending=True)
    p = x.softmax(-1)
    if top_p:
        p = p.masked_fill(p.cumsum(-1) - p >= top_p, 0)
    if min_p:
        p = p.masked_fill(p < min_p * p.amax(-1, keepdim=True), 0)
    place = (p / torch.empty_like(p).exponential_()).argmax(-1, keepdim=True)
    return (place if order is None else order.gather(-1, place))[:, 0]


def _segment_softmax(x: Tensor, offsets: Tensor) -> Tensor:
    def of_segment(op: str, values: Tensor) -> Tensor:
        reduced = torch.segment_reduce(values, op, offsets=offsets, unsafe=True)
        return reduced.repeat_interleave(offsets.diff(), 0, output_size=len(x))

    powers = (x - of_segment("max", x)).exp()
    return powers / of_segment("sum", powers)


def in_torch(case: Case) -> Call:
    axis, args = case.axis, case.args

    def norm(function: Call, x: Tensor, *parameters: Tensor) -> Tensor:
        return function(x.movedim(axis, -1), (case.length,), *parameters, eps=EPS).movedim(-1, axis)

    def log_p(x: Tensor) -> Tensor:
        return x.to(torch.promote_types(x.dtype, torch.float32)).log_softmax(axis)

    return {
        "biased_softmax": lambda x, b: (x * 0.125 + b).softmax(axis),
        "exact_softmax": lambda x: x.softmax(axis),
        "steered_softmax": lambda x, s, b, m: (
            (x * s + b).masked_fill(~m, -math.inf).softmax(axis).to(x.dtype)
        ),
        "nanmax": lambda x: x.nan_to_num(-math.inf).amax(axis),
        "nanvar": lambda x: (x - x.nanmean(axis, keepdim=True)).square().nanmean(axis),
        "masked_argmax": lambda x, m: x.masked_fill(~m, -math.inf).argmax(axis),
        "segment_sum": lambda x, at: torch.segment_reduce(x, "sum", offsets=at, unsafe=True),
        "segment_softmax": _segment_softmax,
        "rms_norm": lambda x, w: norm(functional.rms_norm, x, w),
        "add_rms_norm": lambda x, w, r: (norm(functional.rms_norm, total := x + r, w), total),
        "layer_norm": lambda x, w, b: norm(functional.layer_norm, x, w, b),
        "softmax": lambda x: x.softmax(axis),
        "var": lambda x: x.var(axis, correction=0),
        "max": lambda x: x.amax(axis),
        "cross_entropy": lambda x, labels: functional.cross_entropy(x, labels, reduction="none"),
        "entropy": lambda x: -((logs := log_p(x)).exp() * logs).sum(axis),
        "kl_div": lambda p, q: ((logs := log_p(p)).exp() * (logs - log_p(q))).sum(axis),
        "top_k": lambda x: tuple(x.topk(args["k"], axis)),
        # Lengths are odd, so both have the same median. PyTorch's of a whole array is the faster.
        "median": lambda x: x.median()[None] if len(x) == 1 else x.median(axis).values,
        "sample": lambda x: _draw(x, **args),
        "cumsum": lambda x: x.cumsum(axis, dtype=x.dtype),
        "logcumsumexp": lambda x: x.logcumsumexp(axis),
        "group_sum": lambda x, keys: x.new_zeros(args["groups"], *x.shape[1:]).index_add_(
            0, keys, x
        ),
    }[case.op]
