"""Neighbouring slices whose values lie at opposite ends of the range, or are all left out. Loops
that take many slices at once must give each its own treatment."""

import numpy as np
import pytest

import warpfold as wf

LAYOUTS = {"rows": (9000, "C"), "one panel": (300, "C"), "short": (7, "C"), "columns": (300, "F")}
REFERENCES = {
    "mean": lambda x: x.mean(),
    "var": lambda x: x.var(),
    "std": lambda x: x.std(),
    "norm": lambda x: np.sqrt((x * x).sum()),
}
needs_wide_floats = pytest.mark.skipif(
    np.finfo(np.longdouble).maxexp <= 1024, reason="long double is no wider than f64 here"
)


def mixed_slices(rng, dtype, length):
    limits = np.finfo(dtype)
    scales = [
        1,
        0,
        limits.max / 8,
        limits.tiny,
        limits.tiny**0.52,
        limits.max**0.52,
        limits.tiny / 512,
    ]
    x = (rng.uniform(0.5, 4, (45, length)) * np.resize(scales, (45, 1))).astype(dtype)
    x[14:21] *= rng.choice([-1, 1], (7, length)).astype(dtype)
    x[21:28, 1:] /= 1024  # the first element is far from the mean
    x[28:35] = x[28:35, :1]
    x[35, 3], x[42, 0] = np.nan, np.inf
    return x


def assert_right(op, got, slices):
    limits = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        for result, x in zip(got, slices, strict=True):
            x = x.astype(np.longdouble)
            wanted = REFERENCES[op](x if op in ("mean", "norm") else x - x[0])
            size = np.abs(x).mean() if op == "mean" else wanted
            if np.isfinite(wanted.astype(got.dtype)):
                assert (
                    abs(result - wanted) <= 200 * limits.eps * size + 8 * limits.smallest_subnormal
                )
            else:
                np.testing.assert_equal(result, wanted.astype(got.dtype))


@needs_wide_floats
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("op", REFERENCES)
def test_ranges(op, dtype, layout, rng, device):
    length, order = LAYOUTS[layout]
    x = np.asarray(mixed_slices(rng, dtype, length), order=order)
    assert_right(op, getattr(wf, op)(x, 1, device=device), x)
    kept = (rng.random(x.shape) < 0.6) | (np.arange(length) == length - 1)
    got = getattr(wf, op)(x, 1, where=np.asarray(kept, order=order), device=device)
    assert_right(op, got, [row[flags] for row, flags in zip(x, kept, strict=True)])
    got = wf.segment(op, x.ravel(), np.arange(46) * length, device=device)
    assert_right(op, got, x)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["bool", "u1", "i2", "f2", "f4", "f8"])
@pytest.mark.parametrize("last", [False, True])
def test_the_worst_value_still_beats_what_is_left_out(dtype, layout, last, rng, device):
    length, order = LAYOUTS[layout]
    worst = {"b": False, "u": 0, "i": -(2**15), "f": -np.inf}[np.dtype(dtype).kind]
    x = np.full((70, length), worst, dtype, order)
    kept = np.asarray(rng.random(x.shape) < np.resize([0, 0.01, 0.5, 1], (70, 1)), order=order)
    wanted = [np.flatnonzero(row)[-1 if last else 0] if row.any() else -1 for row in kept]
    assert wf.argmax(x, 1, where=kept, last=last, device=device).tolist() == wanted
    if dtype[0] == "f":
        got = wf.max(x, 1, where=kept, device=device)
        np.testing.assert_equal(got, np.where(kept.any(1), worst, np.nan))
