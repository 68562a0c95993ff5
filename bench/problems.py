"""What is measured: the listed cases, a seeded random sweep, and the search for cliffs."""

import csv
import math
import random
from dataclasses import dataclass
from pathlib import Path

SIZES = {"bool": 1, "i8": 1, "u8": 1, "i16": 2, "i32": 4, "i64": 8}
SIZES |= {"f16": 2, "bf16": 2, "f32": 4, "f64": 8}
FLOATS = ("f32", "f32", "f16", "bf16", "f64")
NUMBERS = (*FLOATS, "i8", "u8", "i16", "i32", "i64")
SWEPT = {
    **dict.fromkeys(("sum", "min", "max", "argmin", "argmax", "mean", "count_nonzero"), NUMBERS),
    **dict.fromkeys(("prod", "absmax", "var", "std", "sum_squares", "norm"), FLOATS),
    **dict.fromkeys(("logsumexp", "softmax", "log_softmax"), FLOATS),
    **dict.fromkeys(("any", "all"), ("bool", "bool", "u8", "f32")),
}


@dataclass(frozen=True)
class Problem:
    name: str
    op: str
    dtype: str
    shape: tuple[int, ...]  # in memory
    axes: tuple[int, ...]  # of the view
    order: tuple[int, ...] | None = None  # the view's permutation
    drop_first: int = 0  # elements that the view leaves out of each row
    group: str = ""

    @property
    def axis(self) -> int | tuple[int, ...]:
        return self.axes if len(self.axes) > 1 else self.axes[0]

    @property
    def base_bytes(self) -> int:
        return math.prod(self.shape) * SIZES[self.dtype]

    def view(self, base):
        if self.order:
            permute = base.permute if hasattr(base, "permute") else base.transpose
            return permute(self.order)
        return base[..., self.drop_first :] if self.drop_first else base


def _integers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def listed(table: str = "cases.tsv") -> list[Problem]:
    problems = []
    with (Path(__file__).parent / table).open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            kind, _, argument = row["view"].partition(":")
            order = _integers(argument) if kind == "perm" else None
            dropped = int(argument) if kind == "drop_first" else 0
            named = row["name"], row["op"], row["dtype"]
            shape, axes = _integers(row["shape"]), _integers(row["axes"])
            problems.append(Problem(*named, shape, axes, order, dropped, row["group"]))
    return problems


def _random_shape(rng: random.Random, elements: float) -> tuple[int, ...]:
    shares = [rng.expovariate(1) for _ in range(rng.randint(1, 5))]
    shape = [max(2, int(elements ** (share / sum(shares)))) | rng.randrange(2) for share in shares]
    longest = shape.index(max(shape))
    shape[longest] = math.ceil(elements * shape[longest] / math.prod(shape))
    return tuple(shape)


def drawn(count: int, seed: int, least_bytes: float, most_bytes: float) -> list[Problem]:
    """Random operation, type, shape, permutation and axes."""
    rng = random.Random(seed)
    problems = []
    for index in range(count):
        op = rng.choice(list(SWEPT))
        dtype = rng.choice(SWEPT[op])
        size = least_bytes * (most_bytes / least_bytes) ** rng.random()
        shape = _random_shape(rng, size / SIZES[dtype])
        rank = len(shape)
        order = tuple(rng.sample(range(rank), rank))
        axes = tuple(sorted(rng.sample(range(rank), rng.randint(1, rank))))
        parts = [",".join(map(str, values)) for values in (shape, order, axes)]
        name = f"{index}:{op}:{dtype}:{parts[0]}:perm={parts[1]}:axes={parts[2]}"
        problems.append(Problem(name, op, dtype, shape, axes, order, group=op))
    return problems


def cliffs() -> list[Problem]:
    """2^24 floats as every matrix with sides that are powers of two, summed along each side."""
    return [
        Problem(f"2^{i}x2^{24 - i}:axis={axis}", "sum", "f32", shape, (axis,), group=f"axis {axis}")
        for axis in (0, 1)
        for i in range(25)
        for shape in [(1 << i, 1 << 24 - i)]
    ]
