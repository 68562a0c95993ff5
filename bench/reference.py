"""Checks a result against PyTorch in float64, to warpfold's documented bounds."""

import math

import torch

_EXACT = {
    "min": lambda x: x.amin(1),
    "max": lambda x: x.amax(1),
    "absmax": lambda x: x.abs().amax(1),
    "argmin": lambda x: x.argmin(1),
    "argmax": lambda x: x.argmax(1),
    "any": lambda x: (x != 0).any(1),
    "all": lambda x: (x != 0).all(1),
    "count_nonzero": lambda x: (x != 0).sum(1),
}


def _as_rows(x: torch.Tensor, axes: tuple[int, ...]) -> torch.Tensor:
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    return x.permute(*kept, *axes).reshape(-1, math.prod(x.shape[axis] for axis in axes))


def _truth_and_bound(op: str, x: torch.Tensor, wide: bool) -> tuple[torch.Tensor, torch.Tensor]:
    adding, exponential = (1e-13, 1e-11) if wide else (4e-6, 2e-5)  # float64 has its own error
    if op in ("sum", "mean"):
        return getattr(x, op)(1), adding * getattr(x.abs(), op)(1)
    if op in ("logsumexp", "log_softmax", "softmax"):
        # PyTorch's own softmax gives a long row to a single block.
        total = x.logsumexp(1, keepdim=op != "logsumexp")
        truth = total if op == "logsumexp" else x - total
        if op == "softmax":
            return truth.exp_(), exponential * truth + 1e-30
        return truth, exponential * truth.abs().clamp(min=1)
    if op == "prod":
        return x.prod(1), 1e-3 * x.prod(1).abs() + 1e-30
    if op in ("var", "std"):
        truth = getattr(x, op)(1, correction=0)
        return truth, 1e-4 * truth
    truth = x.square().sum(1)
    truth = truth.sqrt() if op == "norm" else truth
    return truth, adding * truth


def is_right(op: str, x: torch.Tensor, axes: tuple[int, ...], got: torch.Tensor) -> bool:
    rows = _as_rows(x, axes)
    got = _as_rows(got, axes) if "softmax" in op else got.reshape(-1)
    if op in _EXACT:
        return torch.equal(got, _EXACT[op](rows))
    if op == "sum" and not x.is_floating_point():
        return torch.equal(got.view(torch.int64), rows.sum(1))
    truth, bound = _truth_and_bound(op, rows.double(), got.dtype == torch.float64)
    limits = torch.finfo(got.dtype)
    bound = bound + limits.eps * (truth.abs() + limits.smallest_normal)
    return bool((((got - truth).abs() <= bound) | (got == truth.to(got.dtype))).all())
