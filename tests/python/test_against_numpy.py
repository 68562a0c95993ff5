"""Seeded random shapes, views, types and options against NumPy and SciPy, slice by slice."""

import contextlib
import itertools
import math
import os
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import warpfold as wf

WHOLE = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOAT = ["float16", "bfloat16", "float32", "float64"]
ALL = [*WHOLE, *FLOAT, "complex64", "complex128"]
FLOAT_KINDS = "fcV"  # NumPy does not know that bfloat16 is a float

# For each operation: its input types, and its result for the elements of one slice.
OPS = {
    "sum": (ALL, lambda v, initial=0: v.sum(initial=initial)),
    "prod": (ALL, lambda v, initial=1: v.prod(initial=initial)),
    "min": (ALL, np.min),
    "max": (ALL, np.max),
    "absmin": (WHOLE + FLOAT, lambda v, **initial: np.abs(v).min(**initial)),
    "absmax": (WHOLE + FLOAT, lambda v, initial=0: np.abs(v).max(initial=initial)),
    "argmin": (ALL, np.argmin),
    "argmax": (ALL, np.argmax),
    "any": (ALL, np.any),
    "all": (ALL, np.all),
    "count_nonzero": (ALL, np.count_nonzero),
    "count": (ALL, len),
    "bitwise_and": (WHOLE, np.bitwise_and.reduce),
    "bitwise_or": (WHOLE, np.bitwise_or.reduce),
    "bitwise_xor": (WHOLE, np.bitwise_xor.reduce),
    "mean": (ALL, np.mean),
    "var": (ALL, lambda v, correction: v.var(ddof=correction) if len(v) > correction else np.nan),
    "std": (ALL, lambda v, correction: v.std(ddof=correction) if len(v) > correction else np.nan),
    "sum_squares": (ALL, lambda v: (np.abs(v + 0.0) ** 2).sum()),
    "norm": (ALL, lambda v, ord: np.linalg.norm(v + 0.0, ord) if len(v) else 0),
    "logsumexp": (FLOAT, lambda v: scipy.special.logsumexp(v) if len(v) else -np.inf),
    "softmax": (FLOAT, scipy.special.softmax),
    "log_softmax": (FLOAT, scipy.special.log_softmax),
}
NEED_ELEMENTS = ("min", "max", "absmin", "argmin", "argmax")
LENGTHS = st.sampled_from([1, 2, 3, 4, 5, 2, 3, 7, 16, 17, 33, 64, 100, 257, 1031, 0])

seeded = settings(
    max_examples=int(os.environ.get("WARPFOLD_TEST_EXAMPLES", 100)),
    derandomize=True,
    phases=[Phase.generate],  # on a GPU, shrinking a failure would compile hundreds of kernels
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_every_operation_is_covered():
    losses = {"cross_entropy", "entropy", "kl_div"}  # in test_losses.py
    norms = {"rms_norm", "layer_norm", "normalize"}  # in test_norms.py
    selections = {"top_k", "median", "quantile", "sample"}  # in test_selection.py, test_sampling.py
    assert set(OPS) | losses | norms | selections == {op for op in wf._core.OPS if op in wf.__all__}


def values(rng, shape, dtype, op):
    dtype = np.dtype(dtype)
    if dtype.kind not in FLOAT_KINDS:
        low = -3 if dtype.kind == "i" else 0
        return rng.integers(low, 2 if dtype.kind == "b" else 100, shape).astype(dtype)
    if op == "prod":  # neither overflows nor underflows
        return np.asarray(rng.choice([1, -1, 1, 1, 1 + 2**-7, 1 - 2**-7], shape)).astype(dtype)
    x = np.asarray(rng.standard_normal(shape) * 3).round(1)  # rounding makes ties and zeros
    return np.asarray(x + 1j * rng.integers(-1, 2, shape) if dtype.kind == "c" else x).astype(dtype)


@st.composite
def views(draw, op):
    # An empty axis counts as 1, since the others may still make millions of slices.
    shapes = st.lists(LENGTHS, max_size=4).filter(lambda s: math.prod(n or 1 for n in s) <= 5000)
    shape = draw(shapes)
    rng = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3, 0])) for _ in shape]
    lengths = [length * abs(step) if step else 1 for length, step in zip(shape, steps, strict=True)]
    base = values(rng, lengths, draw(st.sampled_from(OPS[op][0])), op)
    base = np.array(base)
    if base.dtype.kind in FLOAT_KINDS and draw(st.integers(0, 3)) == 3:
        base[rng.random(lengths) < 0.05] = np.nan
    x = np.broadcast_to(base[(*(slice(None, None, step or 1) for step in steps), ...)], shape)
    return x.transpose(draw(st.permutations(range(len(shape))))), rng


def broadcastable(draw, shape):
    return [length if draw(st.booleans()) else 1 for length in shape][draw(st.integers(0, 1)) :]


def draw_options(draw, rng, op, x, axes):
    takes = getattr(wf, op).__kwdefaults__
    options = {"skip_nan": draw(st.booleans())}
    if draw(st.booleans()):
        options["where"] = np.asarray(rng.random(broadcastable(draw, x.shape)) < 0.7)
    if op != "prod" and draw(st.integers(0, 3)) == 3:
        options["exact"] = True
    if "initial" in takes and draw(st.booleans()):
        options["initial"] = 1 if x.dtype == bool else 3
    if "last" in takes:
        options["last"] = draw(st.booleans())
    if "correction" in takes:
        options["correction"] = draw(st.sampled_from([0, 1, 1.5]))
    if "ord" in takes:
        options["ord"] = draw(st.sampled_from([1, 2, np.inf]))
    if "scale" in takes:
        slices = [1 if axis in axes else length for axis, length in enumerate(x.shape)]
        each = np.asarray(0.5 + rng.random(slices), np.float32)
        options["scale"] = draw(st.sampled_from([None, 0.25, each]))
        if draw(st.booleans()):
            options["bias"] = np.array(values(rng, broadcastable(draw, x.shape), "float32", op))
    return options


def result_dtype(op, dtype):
    if op in ("argmin", "argmax", "count_nonzero", "count"):
        return np.dtype(np.int64)
    if op in ("any", "all"):
        return np.dtype(bool)
    if dtype.kind in FLOAT_KINDS:
        is_real = dtype.kind == "c" and op in ("var", "std", "sum_squares", "norm")
        return np.zeros((), dtype).real.dtype if is_real else dtype
    if op in ("sum", "prod"):
        return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
    if op.startswith("abs") and dtype.kind == "i":
        return np.dtype(f"u{dtype.itemsize}")
    return np.dtype(np.float64) if op in ("mean", "var", "std", "sum_squares", "norm") else dtype


def of_slice(op, row, used, options, dtype):
    function, kept = OPS[op][1], row[used]
    if "softmax" in op:
        result = np.full(len(row), 0 if op == "softmax" else -np.inf, float)
        result[used] = function(kept) if len(kept) else 0
        return result
    if op.startswith("arg"):
        order = np.flatnonzero(used)[:: -1 if options["last"] else 1]
        return order[function(row[order])] if len(order) else -1
    if op in NEED_ELEMENTS and not len(kept) and "initial" not in options:
        if dtype.kind in FLOAT_KINDS:
            return np.nan
        ends = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return ends[op != "max"]
    return function(
        kept, **{n: options[n] for n in options.keys() & {"initial", "correction", "ord"}}
    )


def expected(op, x, axes, options):
    """The result with the reduced axes kept, and the size of what was added up to give it."""
    dtype = result_dtype(op, x.dtype)
    wide = x.astype(complex if x.dtype.kind == "c" else float) if x.dtype.kind in FLOAT_KINDS else x
    used = np.broadcast_to(options.get("where", True), x.shape)
    if options["skip_nan"]:
        used = used & (wide == wide)
    if "scale" in options:
        wide = wide * (1 if options["scale"] is None else options["scale"]) + options.get("bias", 0)
    order = [axis for axis in range(x.ndim) if axis not in axes] + sorted(axes)
    length = math.prod(x.shape[axis] for axis in axes)
    slices = [1 if axis in axes else n for axis, n in enumerate(x.shape)]
    rows, masks = (np.transpose(a, order).reshape(math.prod(slices), length) for a in (wide, used))
    results = [of_slice(op, *pair, options, dtype) for pair in zip(rows, masks, strict=True)]
    results = np.array(
        results, np.result_type(wide.dtype, float) if dtype.kind in FLOAT_KINDS else dtype
    )
    if "softmax" in op:
        return results.reshape([x.shape[axis] for axis in order]).transpose(np.argsort(order)), 0
    sizes = np.nansum(np.abs(rows + 0.0), 1).reshape(slices) + 3
    size = {"sum": sizes, "mean": sizes / np.maximum(masks.sum(1).reshape(slices), 1)}
    return results.reshape(slices), size.get(op, 1 if "log" in op else 0)


def assert_agrees(op, got, want, size):
    if got.dtype.kind not in FLOAT_KINDS:
        return np.testing.assert_array_equal(got, want, strict=True)
    limits = ml_dtypes.finfo(got.dtype)
    bounds = {"var": 1e-4, "std": 1e-4, "prod": 1e-4} | dict.fromkeys(
        ["softmax", "log_softmax", "logsumexp"], 2e-5
    )
    bound = 0 if op.endswith(("min", "max")) and "soft" not in op else bounds.get(op, 4e-6)
    bound *= 1e-7 if limits.eps < 1e-10 else 1
    size = np.maximum(np.abs(want), 1 if op == "log_softmax" else size)
    allowed = bound * size + float(limits.eps) * np.abs(want) + float(limits.smallest_subnormal)
    rounded, got = want.astype(got.dtype).astype(want.dtype), got.astype(want.dtype)
    right = (np.abs(got - want) <= allowed) & np.isfinite(want) | (got == rounded)
    assert (right | np.isnan(got) & np.isnan(want)).all(), f"{got}\nis not\n{want}"


@contextlib.contextmanager
def drawn_path(data, device):
    """Takes the quick or the general path, and checks which one gave the result."""
    is_quick = device is None and data.draw(st.booleans())
    with (
        mock.patch.object(wf._core, "quick", wf._core.quick if is_quick else lambda *call: None),
        mock.patch.object(wf._core, "run", wraps=wf._core.run) as general,
    ):
        yield
    assert general.called != is_quick


@pytest.mark.parametrize("op", OPS)
@seeded
@given(data=st.data())
def test_operation(op, device, data):
    x, rng = data.draw(views(op))
    axes = tuple(axis for axis in range(x.ndim) if data.draw(st.booleans()))
    options = draw_options(data.draw, rng, op, x, axes)
    axis = tuple(data.draw(st.permutations([a - x.ndim * data.draw(st.booleans()) for a in axes])))
    keepdims = {} if "softmax" in op else {"keepdims": data.draw(st.booleans())}
    want, size = expected(op, x, axes, options)

    def call():
        with drawn_path(data, device):
            return getattr(wf, op)(x, axis, device=device, **keepdims, **options)

    if op in NEED_ELEMENTS and want.size and not x.size and "initial" not in options:
        with pytest.raises(ValueError, match="empty"):
            call()
        return
    got = call()
    assert got.dtype == result_dtype(op, x.dtype)
    assert got.shape == (want.shape if keepdims.get("keepdims", True) else want.squeeze(axes).shape)
    assert_agrees(op, np.asarray(got).reshape(want.shape), want, size)


@pytest.mark.parametrize("op", OPS)
@settings(seeded, max_examples=max(1, seeded.max_examples // 5))
@given(data=st.data())
def test_segments(op, device, data):
    x, rng = data.draw(views(op).filter(lambda drawn: drawn[0].ndim))
    axis = data.draw(st.integers(0, x.ndim - 1))
    options = draw_options(data.draw, rng, op, x, (axis,))
    offsets = np.sort(rng.integers(0, x.shape[axis] + 1, data.draw(st.integers(1, 6))))
    offsets = offsets.astype(data.draw(st.sampled_from([np.int32, np.int64])))
    with drawn_path(data, device):
        got = wf.segment(op, x, offsets, axis, device=device, **options)

    for index, (start, stop) in enumerate(itertools.pairwise(offsets)):

        def cut(array, part=slice(start, stop)):
            return np.broadcast_to(array, x.shape)[(slice(None),) * axis + (part,)]

        own = {n: cut(v) if n in ("where", "bias") else v for n, v in options.items()}
        part = cut(got) if "softmax" in op else got.take([index], axis)
        assert_agrees(op, part, *expected(op, cut(x), (axis,), own))
    if "softmax" in op:
        outside = np.delete(got, np.arange(offsets[0], offsets[-1]), axis)
        assert (outside == (0 if op == "softmax" else -np.inf)).all()
    else:
        assert got.shape[axis] == len(offsets) - 1
