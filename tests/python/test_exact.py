"""Exact mode against rational arithmetic, on seeded data that aims at what is hard to round."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import warpfold as wf
from exact_rational import FLOATS, expected, hard_rows, rounded
from exact_table import CASES, DTYPES, hash_of

ORDS = {"norm1": 1, "norminf": math.inf}
OPS = ["sum", "mean", "sum_squares", "var", "std", "norm", *ORDS]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def call(op, x, axis, **options):
    options |= {"ord": ORDS[op]} if op in ORDS else {}
    return getattr(wf, "norm" if op in ORDS else op)(x, axis, exact=True, **options)


def numbers(array):
    return (array if array.dtype.kind in "biuc" else array.astype(np.float64)).tolist()


def wanted(op, rows, dtype, **options):
    """With one NaN pattern, so that bytes can be compared."""
    results = np.array([expected(op, row, dtype, **options) for row in rows])
    parts = results.view(np.float64)
    parts[np.isnan(parts)] = np.nan
    return results.astype(dtype)


def assert_same_bits(got, want):
    assert got.dtype == want.dtype
    wrong = [
        (i, a, b)
        for i, (a, b) in enumerate(zip(got, want, strict=True))
        if a.tobytes() != b.tobytes()
    ]
    assert not wrong


def test_the_oracle_rounds_as_ieee_754_does(rng):
    for a, b in np.abs(hard_rows(rng, np.float32, 2, repeats=40)):
        if np.isfinite(a) and np.isfinite(b):
            assert rounded(Fraction(float(a)) * Fraction(float(b)), np.float32) == a * b
            assert rounded(Fraction(float(a)), np.float32, root=True) == np.sqrt(a)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("name", FLOATS)
def test_floats_are_rounded_once(rng, device, name, op):
    for count, repeats in ((1, 2), (2, 8), (3, 8), (8, 4), (45, 2), (300, 1)):
        x = hard_rows(rng, FLOATS[name], count, repeats)
        want = wanted(op, numbers(x), x.dtype)
        assert_same_bits(call(op, x, 1, device=device), want)
        assert_same_bits(call(op, np.ascontiguousarray(x.T), 0, device=device), want)


@pytest.mark.parametrize("result", FLOATS)
@pytest.mark.parametrize("name", FLOATS)
def test_other_result_types_and_parameters(rng, device, name, result):
    dtype = FLOATS[result]
    for count in (3, 70):
        x = hard_rows(rng, FLOATS[name], count, 2)
        initial = -float(np.float32(x[0, 0]))
        for op, options in (
            ("sum", {"initial": initial}),
            ("mean", {}),
            ("std", {"correction": 2.5}),
        ):
            got = call(op, x, 1, dtype=dtype, device=device, **options)
            assert_same_bits(got, wanted(op, numbers(x), dtype, **options))


@pytest.mark.parametrize("op", OPS[:6])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_numbers(rng, device, dtype, op):
    real = np.finfo(dtype).dtype
    for count in (2, 40):
        x = hard_rows(rng, real, count, 2).astype(dtype)
        x.imag = rng.permutation(hard_rows(rng, real, count, 2))
        want = wanted(op, numbers(x), dtype if op in ("sum", "mean") else real)
        assert_same_bits(call(op, x, 1, device=device), want)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_magnitudes(rng, device, dtype):
    info = np.finfo(dtype)
    parts = np.ldexp(rng.uniform(-2, 2, (400, 2)), rng.integers(-30, 1, (400, 2)))
    scales = np.ldexp(1.0, rng.integers(info.minexp - 9, info.maxexp - 2, (400, 1)))
    x = (parts * scales).astype(info.dtype).view(dtype)
    x[0] = 3 + 4j
    want = wanted("norm", numbers(x), info.dtype)
    for op in ORDS:
        got = call(op, x, 1, device=device)
        assert got[0] == 5
        assert (np.abs(got - want) <= np.spacing(want)).all()


@pytest.mark.parametrize("name", ["bool", "i8", "u16", "i32", "u32", "i64", "u64"])
def test_integers(rng, device, name):
    dtype = DTYPES[name]
    low, high = (0, 1) if name == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for count in (2, 99):
        x = rng.integers(low, high, (12, count), dtype, endpoint=True)
        x[0], x[1], x[2, ::2], x[2, 1::2] = low, high, high, high - 1
        for op in OPS:
            for result in (np.float64, np.float32):
                got = call(op, x, 1, dtype=result, device=device)
                assert_same_bits(got, wanted(op, numbers(x), result))


@pytest.mark.parametrize("name", ["bf16", "f32", "f64"])
def test_masks_segments_and_several_results(rng, device, name):
    x = hard_rows(rng, FLOATS[name], 90, 2)
    mask = rng.random(x.shape) < 0.8
    mask[0] = False
    kept = [numbers(row[own & ~np.isnan(row)]) for row, own in zip(x, mask, strict=True)]
    ops, options = ["sum", "mean", "var"], {"skip_nan": True, "exact": True, "device": device}
    offsets = np.arange(len(x) + 1) * x.shape[1]
    for op, got in zip(ops, wf.reduce(x, ops, 1, where=mask, **options), strict=True):
        want = wanted(op, kept, x.dtype)
        assert_same_bits(got, want)
        assert_same_bits(wf.segment(op, x.ravel(), offsets, where=mask.ravel(), **options), want)


@pytest.mark.parametrize("name", FLOATS)
def test_long_slices_that_are_split(rng, device, name):
    """Pairs cancel across the splits, and leave a tie that the last of crumbs breaks."""
    dtype, info = FLOATS[name], ml_dtypes.finfo(FLOATS[name])
    noise = hard_rows(rng, dtype, 20_000).ravel()
    noise = noise[np.isfinite(noise)]
    for crumb, want in ((0, 4), (info.smallest_subnormal, 4 + 4 * float(info.eps))):
        rest = np.array([4, 2 * info.eps, crumb], dtype)
        x = np.concatenate([noise, rest, -rng.permutation(noise)])
        both = np.stack([x, np.ones_like(x)], 1)
        offsets = np.array([0, len(x), len(x)])
        assert call("sum", x, 0, device=device) == want
        assert call("sum", both, 0, device=device)[0] == want
        assert wf.segment("sum", x, offsets, exact=True, device=device).tolist() == [want, 0]


@pytest.mark.parametrize("op", ["mean", "var", "logsumexp"])
@pytest.mark.parametrize("name", FLOATS)
def test_a_state_has_the_same_bytes_in_any_order_and_sharding(rng, device, name, op):
    x = hard_rows(rng, FLOATS[name], 200)
    whole = wf.partial(op, x, 1, exact=True)
    shards = np.split(rng.permuted(x, axis=1), [0, 1, 77], 1)
    merged = wf.merge([wf.partial(op, shard, 1, exact=True, device=device) for shard in shards])
    assert merged.payload.tobytes() == whole.payload.tobytes()


def spanning(rng, dtype, span, shape):
    """Full significands, `span` exponents apart at most. Half the rows only hold the two ends."""
    info = ml_dtypes.finfo(dtype)
    low = int(rng.integers(info.minexp - 2, info.maxexp - span))
    exponents = rng.integers(low, low + span + 1, shape)
    exponents[::2] = np.where(rng.random(shape)[::2] < 0.02, low, low + span)
    significands = rng.uniform(-1, 1, shape) * (2 - float(info.eps))
    significands[::2] = (2 - float(info.eps)) * rng.choice([-1, 1])
    return np.ldexp(significands, exponents).astype(dtype)


@pytest.mark.parametrize(
    ("name", "unit", "words", "square_words"),
    [("f16", 24, 3, 4), ("bf16", 149, 11, 19), ("f32", 149, 11, 19), ("f64", 1074, 67, 133)],
)
def test_a_state_holds_the_true_sums_for_any_span(rng, device, name, unit, words, square_words):
    info = ml_dtypes.finfo(FLOATS[name])
    widest = info.maxexp - info.minexp
    for span in {*range(min(widest, 50)), *rng.integers(0, widest, 25).tolist(), widest}:
        x = spanning(rng, FLOATS[name], span, (2, 1100))
        want = []
        for row in numbers(x):
            counts = [(n << unit) // d for n, d in map(float.as_integer_ratio, row)]
            state = len(row).to_bytes(8, "little") + bytes(4)
            state += sum(counts).to_bytes(4 * words, "little", signed=True)
            state += sum(n * n for n in counts).to_bytes(4 * square_words, "little")
            want.append(state + bytes(-len(state) % 8))
        for data, axis, copies in ((x, 1, 1), (np.tile(x.T, 20).copy(), 0, 20)):
            got = wf.partial("var", data, axis, exact=True, device=device).payload
            assert got.tobytes() == b"".join(want) * copies, span


@pytest.mark.parametrize("scale", [1, 0.37, 1e-20, 1e37])
@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 2e-5), (np.float64, 1e-12)])
def test_softmaxes_meet_their_bounds_at_any_offset(rng, device, dtype, bound, scale):
    offsets = [0, -7e5, 7.27e5, 1.453e6, -1e7, 5.95e9, 3.9e14, 7.8e14, 3.2e18]
    x = np.array([rng.standard_normal(99) * s + o for s in (1, 30, 200) for o in offsets])
    x = (x / scale).astype(dtype)
    x = x[np.isfinite(x).all(1)]
    scale = float(dtype(scale))
    peak = x.max(1, keepdims=True).astype(np.float64)
    gaps = (x - peak) * scale
    total = np.log(np.exp(gaps).sum(1, keepdims=True))
    for op, want, least in (
        ("softmax", np.exp(gaps - total), 1e-30 / bound),
        ("log_softmax", gaps - total, 1),
        ("logsumexp", (peak * scale + total)[:, 0], 1),
    ):
        got = call(op, x, 1, scale=scale, device=device)
        assert (np.abs(got - want) <= bound * np.maximum(np.abs(want), least)).all(), op
        backwards = call(op, np.asfortranarray(x[:, ::-1]), 1, scale=scale, device=device)
        assert_same_bits(backwards if op == "logsumexp" else backwards[:, ::-1], got)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_table_of_hashes_is_matched_and_right(device, case):
    x, options = case.arguments()
    dtype = DTYPES[case.result]
    got = getattr(wf, case.op)(x, 1, dtype=dtype, device=device, **options)
    assert hash_of(got) == case.hash
    op = case.op + case.options[3:] * case.options.startswith("ord")
    if op not in OPS or (op in ORDS and x.dtype.kind == "c"):
        return  # these are not correctly rounded; the tests above hold them to their bounds
    kept = options.get("where", np.ones(x.shape, bool)) & ~(np.isnan(x) & ("skip_nan" in options))
    rows = [numbers(row[own]) for row, own in zip(x, kept, strict=True)]
    assert_same_bits(got, wanted(op, rows, dtype, correction=options.get("correction", 0)))
