import numpy as np
import pytest
import torch

import warpfold as wf

INF, NAN = np.inf, np.nan
METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def f32(values):
    return np.array(values, np.float32)


def sorted_top_k(x, k, axis=-1):
    indices = np.argsort(-x, axis, kind="stable").take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def assert_same(got, wanted):
    for one, other in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize(
    ("x", "k", "options", "values", "indices"),
    [
        ([-INF, 4, -INF, -INF, -INF], 3, {}, [4, -INF, -INF], [1, 0, 2]),
        ([5, 3, 3, 3, 0], 2, {}, [5, 3], [0, 1]),
        ([1, NAN, INF], 3, {}, [NAN, INF, 1], [1, 2, 0]),
        ([NAN, 1, INF], 3, {"largest": False}, [1, INF, NAN], [1, 2, 0]),
        ([-0.0, 0.0, -0.0], 2, {}, [-0.0, 0.0], [0, 1]),
        ([1, NAN, 2], 3, {"skip_nan": True}, [2, 1, NAN], [2, 0, -1]),
        ([1, 2], 2, {"where": [True, False], "empty": 7}, [1, 7], [0, -1]),
        ([1, 2], 0, {}, [], []),
    ],
)
@pytest.mark.parametrize("rows", [1, 64])
def test_top_k_hard_cases(x, k, options, values, indices, rows, device):
    got = wf.top_k(np.tile(f32(x), (rows, 1)), k, device=device, **options)
    assert got.values.tobytes() == f32([values] * rows).tobytes()
    assert got.indices.tolist() == [indices] * rows


@pytest.mark.parametrize("kind", ["constant", "rising", "falling", "sparse"])
def test_data_that_defeats_a_threshold(kind, device, rng):
    x = np.sort(rng.normal(size=(4, 131072)).astype(np.float32))
    sparse = rng.permuted(np.where(np.arange(131072) < 10, x, f32(-INF)), axis=1)
    x = {"constant": x * 0 + 1, "rising": x, "falling": x[:, ::-1].copy(), "sparse": sparse}[kind]
    assert_same(wf.top_k(x, 50, device=device), sorted_top_k(x, 50))


def test_top_k_shapes_types_and_outputs(device, rng):
    x = rng.integers(-50, 50, (4, 5, 6), np.int8)
    assert_same(wf.top_k(x, 2, 0, device=device), sorted_top_k(x, 2, 0))
    assert_same(wf.top_k(x, 7, None, device=device), sorted_top_k(x.ravel(), 7))
    both = sorted_top_k(x.transpose(1, 0, 2).reshape(5, 24), 9)
    assert_same(wf.top_k(x, 9, (0, 2), device=device), both)
    assert_same(wf.top_k(x, 9, (2, 0), keepdims=True, device=device), [a[None] for a in both])
    assert wf.top_k(x, 1, where=False, device=device).values.max() == -128
    assert wf.top_k(x, 1, where=False, largest=False, device=device).values.min() == 127
    out = np.empty((4, 5, 2), np.float32), np.empty((4, 5, 2), np.int32)
    assert wf.top_k(x, 2, out=out).indices is out[1]
    np.testing.assert_array_equal(out, sorted_top_k(x, 2))
    assert_same(wf.top_k(x.astype(">i4"), 2), sorted_top_k(x.astype(np.int32), 2))
    top, middle = wf.reduce(x, [("top_k", {"k": 1, "largest": False}), "median"], axis=1)
    assert_same([top[0][:, 0], middle], [x.min(1), np.median(x, 1)])


def test_refusals():
    x = np.ones((3, 4))
    for k in (-1, 5, 1 << 62):
        with pytest.raises(ValueError, match="k is"):
            wf.top_k(x, k)
    with pytest.raises(TypeError, match="integer"):
        wf.top_k(x, 1.5)
    for q in (-0.1, 1.1, NAN, [0.5, 2]):
        with pytest.raises(ValueError, match="q is"):
            wf.quantile(x, q)
    with pytest.raises(ValueError, match="midpoint"):
        wf.quantile(x, 0.5, method="hazen")
    with pytest.raises((TypeError, ValueError), match="c128"):
        wf.median(x + 1j)
    with pytest.raises(ValueError, match="no partial state"):
        wf.partial("median", x)
    with pytest.raises(ValueError, match="offsets"):
        wf.segment("median", x, [0, 3])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("q", [0.3, [0, 0.1, 0.5, 0.7, 1], np.linspace(0, 1, 12).reshape(3, 4)])
@pytest.mark.parametrize(
    ("shape", "axis"), [((11, 6), 0), ((5, 401), 1), ((30, 7, 101), (0, 2)), ((70001,), None)]
)
def test_numpys_quantiles(method, q, shape, axis, device, rng):
    x = rng.normal(size=shape).astype(np.float32)
    wanted = np.quantile(x.astype(float), q, axis, method=method, keepdims=True)
    got = wf.quantile(x, q, axis, method=method, keepdims=True, device=device)
    assert (got.dtype, got.shape) == (np.float32, wanted.shape)
    np.testing.assert_allclose(got, wanted, rtol=6e-8, atol=1e-15)
    x[rng.random(shape) < 0.1] = NAN
    skipped = wf.quantile(x, q, axis, method=method, skip_nan=True, device=device)
    # Over several axes, NumPy's nanquantile misplaces those of a q that has two.
    wanted = np.nanquantile(x.astype(float), np.ravel(q), axis, method=method)
    np.testing.assert_allclose(skipped, wanted.reshape(np.shape(q) + wanted.shape[1:]), 6e-8, 1e-15)
    assert np.isnan(wf.median(x, device=device))


@pytest.mark.parametrize(
    ("x", "q", "wanted"),
    [
        ([6, INF, 1], 0.5, 6),
        ([1, INF, INF], 0.75, INF),
        ([1, INF], 1e-30, INF),
        ([-INF, 1], 0.99, -INF),
        ([-INF, INF], 0.5, NAN),
        ([3e38, 3e38], 0.5, 3e38),
        ([-3e38, 3e38], 0.5, 0),
        ([0, 1], 1e-30, 1e-30),
        ([0, 3e-45], 0.5, 1.4e-45),
        ([], 0.5, NAN),
    ],
)
def test_quantile_hard_cases(x, q, wanted, device):
    np.testing.assert_array_equal(wf.quantile(f32(x), q, device=device), f32(wanted))


def test_ranks_are_not_counted_in_f32(device, rng):
    x = rng.permutation(np.arange(2 * 8388610) % 2).astype(np.float32)
    assert wf.median(x, device=device) == 0.5
    assert [wf.quantile(x, 0.5, method=m, device=device) for m in ("lower", "higher")] == [0, 1]


def test_quantiles_never_fall(device, rng):
    x = (rng.normal(size=4000) * 10.0 ** rng.integers(-20, 20, 4000)).astype(np.float32)
    q = np.sort(np.concatenate([rng.random(2000), 0.5 + np.arange(1000) * 2.0**-53]))
    assert (np.diff(wf.quantile(x, q, device=device)) >= 0).all()
    np.testing.assert_array_equal(wf.quantile(x, np.array([2, 1]), device=device), [NAN, x.max()])


def test_integers_give_f64():
    assert wf.median(np.array([2**63 - 1, 2**63 - 1])) == 2.0**63
    assert wf.median(np.array([-(2**63), 2**63 - 1])) == -0.5
    assert wf.median(np.array([True, False])) == 0.5


@pytest.mark.parametrize(
    "function",
    [
        lambda x: wf.top_k(x, 3, 1).values,
        lambda x: wf.top_k(x, 5, (0, 2), largest=False, keepdims=True).values,
        lambda x: wf.top_k(x, 4, 2, where=torch.arange(6, device=x.device) < 3, empty=0).values,
        lambda x: wf.median(x, (0, 2)),
        lambda x: wf.median(x, 1, where=torch.arange(5, device=x.device)[:, None] < 3),
        *[lambda x, m=m: wf.quantile(x, [0.1, 0.77], 2, method=m) for m in METHODS],
    ],
)
def test_gradients(function, torch_device):
    torch.manual_seed(0)
    x = torch.randn(4, 5, 6, dtype=torch.float64, device=torch_device, requires_grad=True)
    assert torch.equal(function(x), function(x.detach()))
    assert torch.autograd.gradcheck(function, [x], fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda x: function(x) ** 2, [x], fast_mode=True)


def test_gradients_of_ties_and_of_q(torch_device):
    x = torch.tensor([1.0, 2, 2, 2, 9], device=torch_device, requires_grad=True)
    assert torch.autograd.grad(wf.top_k(x, 2).values.sum(), x)[0].tolist() == [0, 1, 0, 0, 1]
    assert torch.autograd.grad(3 * wf.median(x), x)[0].tolist() == [0, 1, 1, 1, 0]
    q = torch.tensor(0.9, device=torch_device, requires_grad=True)
    assert torch.autograd.grad(wf.quantile(x, q), q)[0] == 28


@pytest.mark.parametrize(
    "function", [lambda x: wf.top_k(x, 2)[0], lambda x: wf.quantile(x, [0.2, 0.5], -1)]
)
def test_compile_and_vmap(function, torch_device):
    x = torch.randn(3, 4, 9, device=torch_device, requires_grad=True)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(x), function(x))
    assert torch.equal(*(torch.autograd.grad(f(x).sum(), x)[0] for f in (compiled, function)))
    assert torch.equal(torch.vmap(function)(x), torch.stack([function(each) for each in x]))


def test_dask(rng):
    da = pytest.importorskip("dask.array")
    x = rng.integers(0, 30, (6, 95)).astype(float)
    lazy, where = da.from_array(x, (4, 7)), rng.random(95) < 0.15
    for options in ({}, {"largest": False, "where": where}, {"axis": None}):
        got = wf.top_k(lazy, 20, **options)
        assert isinstance(got.values, da.Array)
        assert_same(da.compute(*got), wf.top_k(x, 20, **options))
    assert_same([wf.median(lazy, 1).compute()], [np.median(x, 1)])
    assert_same([wf.quantile(lazy, [0.25, 0.5], 0).compute()], [np.quantile(x, [0.25, 0.5], 0)])
