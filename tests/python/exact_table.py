"""The table of result hashes in tests/exact, and its input, as data.c makes it."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np

ROWS, COLUMNS = 28, 1031
INPUT, BIAS, MASK = range(3)
KINDS = ["ordinary", "offset", "anywhere", "subnormal", "overflowing", "cancelling", "tie"]
KINDS += ["coarse", "masked", "nan", "infinity", "zeros", "logits", "far"]
DTYPES = {"bool": np.bool_, "bf16": ml_dtypes.bfloat16}
DTYPES |= {f"{k}{8 * n}": np.dtype(f"{k}{n}").type for k in "iu" for n in (1, 2, 4, 8)}
DTYPES |= {"f16": np.float16, "f32": np.float32, "f64": np.float64}
DTYPES |= {"c64": np.complex64, "c128": np.complex128}
# Where 1 to 4 shards begin and end. They are uneven, and some are empty.
CUTS = [[*starts, COLUMNS] for starts in ([0], [0, 1], [0, 400, 400], [0, 0, 257, 900])]


def _noise(stream, row, column):
    z = ((stream * ROWS + row) * COLUMNS + column + 1) * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def _float_bits(info, kind, stream, row, column):
    middle, last, digits = COLUMNS // 2, COLUMNS - 1, info.nmant
    mirrored = column > middle and kind in ("overflowing", "cancelling", "tie")
    z = _noise(stream, row, last - column if mirrored else column)
    top, pick = 2**info.nexp - 1, z >> 52 & 0x7FF
    one = top // 2
    sign, exponent, fraction = z >> 63 ^ mirrored, one + 2 - pick % 9, z % 2**digits
    if kind == "offset":
        sign, exponent, fraction = 0, one + 3, fraction >> digits // 2
    elif kind == "tie" and column == middle:
        sign, exponent = 0, one + 8
    elif kind == "tie" and column == 0:
        sign, exponent, fraction = 0, one + 7 - digits, 0
    elif kind == "tie" and column == last:
        exponent, fraction = 0, int(row >= len(KINDS))
    elif kind in ("anywhere", "cancelling", "tie"):
        exponent = pick % top
    elif kind in ("subnormal", "overflowing", "logits"):
        exponent = {"subnormal": pick % 2, "overflowing": top - 1, "logits": exponent + 4}[kind]
    elif kind == "coarse":
        fraction = fraction >> digits - 2 << digits - 2
    elif kind == "far":
        sign, exponent, fraction = 1, one + (22 if one > 15 else 14), fraction & 31
    elif kind == "masked" and (column < 300 or pick % 3 == 0):
        sign, exponent, fraction = 1, top, 0
    elif kind == "nan" and column % 400 == 7:
        exponent, fraction = top, fraction | 1
    elif kind == "infinity" and column == 700:
        sign, exponent, fraction = 0, top, 0
    elif kind == "zeros":
        sign, exponent, fraction = 1, 0, 0
    return (sign << info.nexp | exponent) << digits | fraction


@cache
def matrix(role, name):
    dtype = np.dtype(DTYPES[name])
    parts = 2 if dtype.kind == "c" else 1
    width = 8 * dtype.itemsize // parts
    info = None if dtype.kind in "biu" else ml_dtypes.finfo(dtype)

    def bits(row, column, stream):
        if info:
            kind = "ordinary" if role == BIAS else KINDS[row % len(KINDS)]
            return _float_bits(info, kind, stream, row, column)
        z = _noise(stream, row, column)
        if role == MASK:
            return row != len(KINDS) and z % 4 != 0
        return z % (row + 2) == 0 if name == "bool" else z >> 64 - width >> row % width

    words = [bits(r, c, 2 * role + part) for r, c, part in np.ndindex(ROWS, COLUMNS, parts)]
    return np.array(words, f"u{width // 8}").view(dtype).reshape(ROWS, COLUMNS)


def hash_of(result):
    """FNV-1a of the bytes in C order."""
    value = 0xCBF29CE484222325
    for byte in np.ascontiguousarray(result).tobytes():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


class Case(NamedTuple):
    op: str
    options: str
    input: str
    result: str
    hash: str

    def __str__(self):
        return "-".join(self[:4])

    def arguments(self, convert=lambda array: array):
        """The input and the keywords of the call along axis 1, with each matrix converted."""
        words = self.options.split(",")
        known = {"skip_nan": True, "correction": 1, "scale": 0.37}
        options = {name: value for name, value in known.items() if name in words}
        if self.options.startswith("ord"):
            options["ord"] = float(self.options[3:])
        if "bias" in words:
            options["bias"] = convert(matrix(BIAS, self.input))
        if "where" in words:
            options["where"] = convert(matrix(MASK, "bool"))
        return convert(matrix(INPUT, self.input)), options | {"exact": True}


with (Path(__file__).parents[1] / "exact" / "hashes.tsv").open() as file:
    CASES = [Case(**row) for row in csv.DictReader(file, delimiter="\t")]
