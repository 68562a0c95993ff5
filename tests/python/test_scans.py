"""scan, cumulative_sum and cumulative_prod. The conformance suite sweeps layouts and options."""

import math

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

INF, NAN = math.inf, math.nan
SHAPES = [((70001,), 0), ((33, 1000), 1), ((3000, 40), 0), ((5, 7, 3), 1), ((900, 5), 1)]

# x -> scale * x + shift, composed. Its merge does not commute.
AFFINE = """
    #define STATE(FIELD, ARRAY) FIELD(wf_u32, scale) FIELD(wf_u32, shift)
    #define RESULTS(FIELD) FIELD(wf_u32, value)
    WF_FN state identity(params p) { state s = {1, 0}; return s; }
    WF_FN state merge(state a, state b, params p) {
      state s = {a.scale * b.scale, a.shift * b.scale + b.shift};
      return s;
    }
    WF_FN state step(state s, item e, params p) {
      state one = {(wf_u32)e.x | 1, (wf_u32)e.x / 2};
      return merge(s, one, p);
    }
    WF_FN results finish(state s, params p) { results r = {s.shift}; return r; }
"""


def recurrence(x):
    """AFFINE's results along axis 0."""
    values, value = np.empty_like(x), np.zeros(x.shape[1:], np.uint64)
    for at, row in enumerate(x.astype(np.uint64)):
        values[at] = value = (value * (row | 1) + row // 2) % 2**32
    return values


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_numpys_results(shape, axis, device, rng):
    x, whole = rng.normal(size=shape).astype(np.float32), rng.integers(-9, 9, shape, np.int32)
    bound = 4e-6 * np.abs(x).cumsum(axis, float)
    assert (abs(wf.cumulative_sum(x, axis, device=device) - x.cumsum(axis, float)) <= bound).all()
    assert_array_equal(
        wf.cumulative_sum(whole, axis, device=device), whole.cumsum(axis), strict=True
    )
    assert_array_equal(wf.scan("max", x, axis, device=device), np.maximum.accumulate(x, axis))
    wanted = np.logaddexp.accumulate(x.astype(float), axis)
    assert_allclose(wf.scan("logsumexp", x, axis, device=device), wanted, 2e-5, 2e-5)


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_exclusive_and_reverse(shape, axis, device, rng):
    x = rng.integers(-9, 9, shape, np.int32)
    back = np.flip(np.flip(x, axis).cumsum(axis), axis)
    assert_array_equal(wf.scan("sum", x, axis, exclusive=True, device=device), x.cumsum(axis) - x)
    assert_array_equal(wf.scan("sum", x, axis, reverse=True, device=device), back)
    both = wf.scan("sum", x, axis, exclusive=True, reverse=True, initial=5, device=device)
    assert_array_equal(both, back - x + 5)


def test_pandas_results(device, rng):
    pd = pytest.importorskip("pandas")
    x = np.where(rng.random(500) < 0.1, NAN, rng.normal(size=500)).astype(np.float32)
    ops = ["mean", ("std", {"correction": 1}), "min", "count"]
    wanted = pd.Series(x, dtype=float).expanding().agg(["mean", "std", "min", "count"])
    got = wf.scan(ops, x, skip_nan=True, device=device)
    assert_allclose(np.stack(got, 1), wanted, 1e-4, 1e-6)


@pytest.mark.parametrize("shape", [(70001,), (3000, 40), (700, 3)])
def test_a_fold_need_not_commute(shape, device, rng):
    x, affine = rng.integers(0, 1 << 32, shape, np.uint32), wf.Fold(AFFINE)
    assert_array_equal(wf.scan(affine, x, 0, device=device), recurrence(x))
    assert_array_equal(wf.scan(affine, x.T.copy(), device=device).T, recurrence(x))
    assert_array_equal(
        wf.scan(affine, x, 0, reverse=True, device=device)[::-1], recurrence(x[::-1])
    )


def test_segments_masks_and_empty_prefixes(device):
    x, offsets = np.float32([9, 1, 5, 2, 7, 3, 9]), [1, 4, 4, 6]
    options = {"offsets": offsets, "device": device}
    assert wf.scan("sum", x, **options).tolist() == [0, 1, 6, 8, 7, 10, 0]
    assert wf.scan("argmax", x, **options).tolist() == [-1, 0, 1, 1, 0, 0, -1]
    assert wf.scan("argmax", x, reverse=True, **options).tolist() == [-1, 1, 1, 2, 0, 1, -1]
    assert wf.scan("min", x, exclusive=True, empty=-1, **options).tolist() == [
        -1,
        -1,
        1,
        1,
        -1,
        7,
        -1,
    ]
    assert_array_equal(wf.scan("max", x, where=x < 6, device=device), [NAN, 1, 5, 5, 5, 5, 5])


def test_in_place(torch_device):
    x = torch.tensor([NAN, 2, NAN, 3] * 300, device=torch_device)
    assert wf.scan("sum", x, skip_nan=True, empty=-1, out=x) is x
    assert x[[0, 1, 2, 3, -1]].tolist() == [-1, 2, 2, 5, 1500]
    with pytest.raises(ValueError, match="overlaps"):
        wf.scan("sum", x[1:], out=x[:-1])


def test_the_array_api(torch_device):
    x = np.arange(1, 7, dtype=np.int8).reshape(2, 3)
    for name in ("cumulative_sum", "cumulative_prod"):
        ours, wanted = getattr(wf, name), getattr(np, name)(x, axis=1, include_initial=True)
        assert_array_equal(ours(x, axis=1, include_initial=True), wanted, strict=True)
        tensor = torch.from_numpy(x).to(torch_device)
        assert ours(tensor, dim=-1, include_initial=True).tolist() == wanted.tolist()
        assert ours([2, 2]).tolist() == [2, 4]
        with pytest.raises(ValueError, match="axis must name one"):
            ours(x)
    assert wf.cumulative_prod(np.empty(0), include_initial=True).tolist() == [1]
    assert wf.cumulative_sum(x.astype(">i4"), 1).tolist() == [[1, 3, 6], [4, 9, 15]]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda x: wf.scan("softmax", x), ValueError, "softmax is no reduction"),
        (lambda x: wf.scan("sum", x, (0, 1)), ValueError, "a scan runs along exactly one"),
        (lambda x: wf.scan("sum", x, None), TypeError, "one axis"),
        (lambda x: wf.sum(x, exclusive=True), TypeError, "exclusive"),
        (lambda x: wf.scan("sum", x, offsets=[0, 9]), ValueError, "offsets"),
    ],
)
def test_refused(call, kind, message):
    with pytest.raises(kind, match=message):
        call(np.ones((2, 3)))


# ---- Cases that other libraries get wrong ----


def test_the_bits_never_vary(torch_device):
    x = torch.randn(1 << 22, device=torch_device)
    first = wf.cumulative_sum(x)
    if torch_device == "cpu":
        assert all(torch.equal(wf.cumulative_sum(x), first) for _ in range(100))
        return
    torch.cuda.synchronize()
    streams, results = [torch.cuda.Stream(), torch.cuda.Stream()], []
    for run in range(100):
        with torch.cuda.stream(streams[run % 2]):
            results.append(wf.cumulative_sum(x))
    torch.cuda.synchronize()
    assert all(torch.equal(result, first) for result in results)


def test_the_carry_is_wide(device):
    assert wf.cumulative_sum(np.ones(1000, ml_dtypes.bfloat16), device=device)[-1] == 1000
    halves = wf.cumulative_sum(np.ones(3000, np.float16), device=device)
    assert halves[2047:2050].tolist() == [2048, 2048, 2050]


def test_offsets_beyond_32_bits(torch_device):
    if torch_device == "cpu":
        pytest.skip("takes 9 GB, so it needs --device cuda")
    x = torch.zeros(32769, 131072, dtype=torch.bfloat16, device=torch_device)
    x[:, 0] = 1
    assert [float(each) for each in wf.reduce(wf.scan("sum", x, out=x), ["min", "max"])] == [1, 1]


@pytest.mark.parametrize("before", [0, 14, 15, 2046, 2047, 4095])
def test_a_nan_stays(before, device):
    x = np.float32([0] * before + [2, NAN, 9, 1])
    values, indices = wf.scan(["max", "argmax"], x, device=device)
    assert_array_equal(values[before:], [2, NAN, NAN, NAN])
    assert (indices[before:] - before).tolist() == [0, 1, 1, 1]


def test_minus_infinity_meets_itself(device):
    x = np.float32([[-INF, -INF, 0, -INF, 0], [0, 0, 800, -INF, -INF]])
    wanted = [[-INF, -INF, 0, 0, math.log(2)], [0, math.log(2), 800, 800, 800]]
    assert_allclose(wf.scan("logsumexp", x, device=device), wanted, 1e-6)


def test_exact_prefixes_are_exact_reductions(device, rng):
    x = (rng.normal(size=300) * 10.0 ** rng.integers(-20, 20, 300)).astype(np.float32)
    wanted = [wf.sum(x[: at + 1], exact=True) for at in range(300)]
    assert_array_equal(wf.scan("sum", x, exact=True, device=device), wanted)


# ---- Frameworks ----


def test_the_gradient_of_a_product_never_divides_by_zero(torch_device):
    x = torch.tensor([[3.0, 0, 2, 5], [0, 2, 0, 5]], device=torch_device, requires_grad=True)
    (gradient,) = torch.autograd.grad(wf.cumulative_prod(x, 1).sum(), x)
    assert gradient.tolist() == [[1, 39, 0, 0], [3, 0, 0, 0]]


@pytest.mark.parametrize("op", ["sum", "mean", "prod", "logsumexp"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exclusive": True, "reverse": True},
        {"offsets": [1, 3, 3, 6], "where": [1, 1, 1, 0, 1, 1, 1]},
    ],
)
def test_gradients(op, options, torch_device):
    x = torch.randn(2, 7, dtype=torch.float64, device=torch_device, requires_grad=True)

    def function(x):
        return wf.scan(op, x, empty=0, **options)

    assert torch.autograd.gradcheck(function, x)
    assert torch.autograd.gradgradcheck(function, x)


def test_gradients_of_logits(torch_device):
    x, bias, scale = (
        torch.rand(shape, dtype=torch.float64, device=torch_device, requires_grad=True)
        for shape in ((2, 5), (5,), (2, 1))
    )
    assert torch.autograd.gradcheck(
        lambda x, b, s: wf.scan("logsumexp", x, bias=b, scale=s + 1, softcap=2), (x, bias, scale)
    )
    x = torch.tensor([-INF, -INF, 0, -INF, 0], device=torch_device, requires_grad=True)
    (gradient,) = torch.autograd.grad(wf.scan("logsumexp", x), x, torch.ones_like(x))
    assert gradient.tolist() == pytest.approx([0, 0, 2.5, 0, 0.5])
    with pytest.raises(NotImplementedError, match="a scan of max has no gradient"):
        wf.scan("max", x).sum().backward()


def test_compile_and_vmap(torch_device):
    x = torch.randn(3, 4, 9, device=torch_device, requires_grad=True)

    def function(x):
        return wf.scan("sum", x, 0, reverse=True)

    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(x), function(x))
    assert torch.equal(*(torch.autograd.grad(f(x).sum(), x)[0] for f in (compiled, function)))
    torch.testing.assert_close(torch.vmap(function)(x), torch.stack([function(each) for each in x]))


@pytest.mark.parametrize("op", ["sum", "argmin", "var", "logsumexp", "max"])
@pytest.mark.parametrize(
    "options", [{}, {"reverse": True, "exclusive": True, "empty": 7}, {"offsets": [3, 40, 90]}]
)
def test_dask(op, options, device, rng):
    da = pytest.importorskip("dask.array")
    x = np.where(rng.random((95, 6)) < 0.3, NAN, rng.normal(size=(95, 6))).astype(np.float32)
    options = options | {"skip_nan": True, "exact": True, "device": device}
    lazy = wf.scan(op, da.from_array(x, (9, 4)), 0, **options)
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute(), wf.scan(op, x, 0, **options), strict=True)


def test_dask_keeps_a_folds_order(device, rng):
    da = pytest.importorskip("dask.array")
    x, affine = rng.integers(0, 1 << 32, (5000, 2), np.uint32), wf.Fold(AFFINE)
    lazy = da.from_array(x, (700, 1))
    assert_array_equal(wf.scan(affine, lazy, 0, device=device).compute(), recurrence(x))
    back = wf.scan(affine, lazy, 0, reverse=True, device=device)
    assert_array_equal(back.compute()[::-1], recurrence(x[::-1]))


def test_dask_holds_few_chunks():
    da, callbacks = pytest.importorskip("dask.array"), pytest.importorskip("dask.callbacks")
    held = []

    def count(key, result, graph, state, worker):
        held.append(sum(getattr(value, "size", 0) == 1000 for value in state["cache"].values()))

    x = da.random.default_rng(0).random(600_000, chunks=1000)
    for lazy in (wf.cumulative_sum(x).max(), wf.group("sum", x, (x * 7).astype(int), 7)):
        with callbacks.Callback(posttask=count):
            lazy.compute(scheduler="sync")
    assert 0 < max(held) <= 12
