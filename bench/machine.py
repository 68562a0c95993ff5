"""What measuring on a GPU and on the CPU have in common: the inputs and the floor."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch

from problems import SIZES, Problem

DTYPES = {"bool": torch.bool, "i8": torch.int8, "u8": torch.uint8, "i16": torch.int16}
DTYPES |= {"i32": torch.int32, "i64": torch.int64, "f16": torch.float16, "bf16": torch.bfloat16}
DTYPES |= {"f32": torch.float32, "f64": torch.float64}

Timed = Callable[[Any], Any]


def torch_peer(problem: Problem) -> Timed:
    function = getattr(torch, {"max": "amax", "min": "amin"}.get(problem.op, problem.op))
    options = {"correction": 0} if problem.op in ("var", "std") else {}
    return lambda x: function(x, problem.axis, **options)


def jax_peer(problem: Problem) -> Timed:
    """Takes the array in memory, since JAX has no views."""
    import jax

    jax.config.update("jax_enable_x64", True)
    function = getattr(jax.numpy, problem.op, None) or getattr(jax.nn, problem.op)
    return lambda base: function(problem.view(base), axis=problem.axis)


class Machine(ABC):
    device: str
    pool_bytes: int
    pools_kept: int

    def __init__(self) -> None:
        self.pool = lru_cache(self.pools_kept)(self._fill_pool)

    @abstractmethod
    def time(self, function: Timed, inputs: Sequence[Any]) -> float:
        """Microseconds for one call, with a fresh output, taking the inputs in turn."""

    @abstractmethod
    def copies(self, size: int) -> int:
        """How many inputs of this many bytes to take in turn."""

    @abstractmethod
    def peers(self, problem: Problem, bases: list[torch.Tensor], name: str) -> float | None: ...

    @abstractmethod
    def pass_time(self, size: int, copies: bool) -> float:
        """Microseconds to read that many bytes, or to copy them."""

    def time_slow(self, function: Timed, inputs: Sequence[Any]) -> float:
        """As `time`, for a peer that may be a thousand times off the floor."""
        return self.time(function, inputs)

    def native(self, tensor: torch.Tensor) -> Any:
        """The kind of array that warpfold is timed on."""
        return tensor

    def tensor(self, result: Any) -> torch.Tensor:
        return result

    def warm(self, jobs: Sequence[Callable[[], Any]]) -> None:  # noqa: B027
        """Compiles what the jobs need."""

    def _fill_pool(self, dtype: str, kind: str) -> torch.Tensor:
        count, made = self.pool_bytes // SIZES[dtype], {"device": self.device}
        if kind in ("any", "all"):  # no early exit is possible
            return torch.full((count,), kind == "all", dtype=DTYPES[dtype], **made)
        made["generator"] = torch.Generator(self.device).manual_seed(0)
        period = count if self.device == "cuda" else 4_000_037
        if DTYPES[dtype].is_floating_point:
            values = torch.randn(period, dtype=DTYPES[dtype], **made)
        else:
            values = torch.randint(0, 100, (period,), dtype=DTYPES[dtype], **made)
        values = 1 + values / 100 if kind == "prod" else values
        return values if period == count else values.repeat(math.ceil(count / period))[:count]

    def bases(self, dtype: str, shape: tuple[int, ...], op: str = "") -> list[torch.Tensor]:
        """Contiguous inputs, cut from a pool of random values that is filled once."""
        pool = self.pool(dtype, op if op in ("any", "all", "prod") else "")
        count = math.prod(shape)
        step = math.ceil(count / 512) * 512
        copies = min(self.copies(count * SIZES[dtype]), len(pool) // step)
        return [pool[i * step : i * step + count].view(shape) for i in range(copies)]

    def floor(self, read: int, written: int, interpolate: bool = False) -> float:
        """Microseconds to read and write that many bytes. `interpolate` measures fewer sizes."""

        def passing(copies: bool) -> float:
            if not interpolate:
                return self.pass_time(read, copies)
            step = 1 << read.bit_length() - 3
            low = read // step * step
            below, above = self.pass_time(low, copies), self.pass_time(low + step, copies)
            return below + (above - below) * (read - low) / step

        if written * 200 < read:
            return passing(False)
        return passing(False) + (passing(True) - passing(False)) * written / read


def open_machine(device: str) -> Machine:
    if device == "cuda":
        from gpu import Gpu

        return Gpu()
    from cpu import Cpu

    return Cpu()
