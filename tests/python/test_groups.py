"""group and Grouping. The conformance suite sweeps layouts and options."""

import math
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

INF, NAN = math.inf, math.nan


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize(
    ("shape", "count"), [((100001,), 12), ((100001,), 3000), ((40000,), 90000), ((3000, 40), 70)]
)
def test_numpys_results(shape, count, prepared, device, rng):
    x, keys = rng.normal(size=shape).astype(np.float32), rng.integers(0, count, shape[0])
    sums, sizes = np.zeros((2, count, *shape[1:]))
    greatest = np.full(sums.shape, -INF, np.float32)
    np.add.at(sums, keys, x)
    np.add.at(sizes, keys, abs(x))
    np.maximum.at(greatest, keys, x)
    given = [wf.Grouping(keys, count)] if prepared else [keys, count]
    got = wf.group(["sum", ("max", {"initial": -INF})], x, *given, device=device)
    assert (abs(got[0] - sums) <= 4e-6 * sizes).all()
    assert_array_equal(got[1], greatest)


def test_pandas_results(device, rng):
    pd = pytest.importorskip("pandas")
    x = np.where(rng.random(5000) < 0.1, NAN, rng.normal(size=5000)).astype(np.float32)
    keys = rng.integers(0, 12, 5000, np.int8)
    wanted = pd.Series(x, dtype=float).groupby(keys).agg(["mean", "std", "count", "idxmax"])
    ops = ["mean", ("std", {"correction": 1}), "count", "argmax"]
    got = wf.group(ops, pd.Series(x), pd.Series(keys), 12, skip_nan=True, device=device)
    assert_allclose(np.stack(got, 1), wanted, 1e-4, 1e-6)


def test_a_softmax_stays_in_order(device, rng):
    x, keys = rng.normal(size=(4, 900)).astype(np.float32), rng.integers(-1, 30, 900)
    got = wf.group("softmax", x, keys, 29, axis=1, device=device)
    for key in range(-1, 30):
        wanted = wf.softmax(x[:, keys == key]) * (0 <= key < 29)
        assert_allclose(got[:, keys == key], wanted, 4e-5)


def test_exact_bits_ignore_the_order(device, rng):
    x, keys = rng.normal(size=3000).astype(np.float32), rng.integers(0, 9, 3000)
    order = rng.permutation(3000)
    shuffled = wf.group(["sum", "var"], x[order], keys[order], 9, exact=True, device=device)
    assert_array_equal(shuffled, wf.group(["sum", "var"], x, keys, 9, exact=True))


def test_a_grouping_keeps_its_own_keys(torch_device):
    keys = torch.tensor([1, 0, 1, 7], device=torch_device)
    grouping = pickle.loads(pickle.dumps(wf.Grouping(keys, 2)))
    keys.zero_()
    x = torch.tensor([1.0, 2, 4, 8], device=torch_device)
    assert wf.group("sum", x, grouping).tolist() == [2, 5]
    assert wf.group("sum", x[:, None].expand(4, 20), grouping)[:, -1].tolist() == [2, 5]
    assert repr(grouping) == "<warpfold.Grouping of 4 keys in 2 groups>"


def test_nothing(device):
    assert wf.group("sum", np.empty(0, np.float32), [], 2, device=device).tolist() == [0, 0]
    assert wf.group("min", np.ones((2, 3), np.float32), [0, 1], 0, device=device).shape == (0, 3)
    assert wf.group("softmax", np.ones(2, np.float32), [0, 1], 0, device=device).tolist() == [0, 0]
    swapped = np.ones(3, ">f4")
    assert wf.group("min", swapped, [2, 2, 0], 3, empty=-1, device=device).tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (([0, 1], 2), ValueError, "a key for each position"),
        (([0.0, 1, 1], 2), ValueError, "keys has dtype f64"),
        (([0, 1, 1], -1), ValueError, "count of groups is -1"),
        (([0, 1, 1], 2.5), TypeError, "integer"),
        (([0, 1, 1],), TypeError, "keys need a count"),
        ((wf.Grouping([0, 1], 2),), ValueError, "grouping has shape"),
        ((wf.Grouping([0, 1, 1], 2), 3), ValueError, "the Grouping has 2 groups"),
    ],
)
def test_refused(arguments, kind, message):
    with pytest.raises(kind, match=message):
        wf.group("sum", np.ones(3), *arguments)


# ---- Cases that other libraries get wrong ----


def test_special_values(device):
    def group(op, x, keys, count):
        return wf.group(op, np.float32(x), keys, count, device=device)

    assert_array_equal(group("max", [-4, -9, -2], [2, 0, 2], 3), [-9, NAN, -2])
    assert group("argmax", [-4, -9, -2], [2, 0, 2], 3).tolist() == [1, -1, 2]
    assert_allclose(
        group("logsumexp", [-3, -INF, -3], [2, 0, 2], 3), [-INF, -INF, -2.3068528], 1e-6
    )
    assert group("sum", [INF, 2, 5, 1], [0, 1, 0, 0], 2).tolist() == [INF, 2]


def test_stray_keys_write_nothing(torch_device):
    x, room = torch.tensor([1.0, 2, 4, 8], device=torch_device), torch.ones(6, device=torch_device)
    wf.group("sum", x, [0, -1, 2, 1], 2, out=room[2:4])
    assert room.tolist() == [1, 1, 1, 8, 1, 1]


@pytest.mark.parametrize("count", [6, 4000, 10**6])
def test_all_keys_collide(count, device):
    x, keys = np.full(1 << 20, 2.0**-10, np.float16), np.full(1 << 20, 5, np.int32)
    sums = wf.group("sum", x, keys, count, device=device)
    assert (sums[5], np.count_nonzero(sums)) == (1024, 1)


# ---- States and frameworks ----


def test_states(device, rng):
    x, keys = rng.normal(size=(900, 3)).astype(np.float32), rng.integers(0, 9, 900)
    for op in ("argmax", "std"):
        options = {"count": 9, "exact": True, "device": device}
        states = [
            wf.partial(op, x[at : at + 300], 0, keys=keys[at : at + 300], start=at, **options)
            for at in (0, 300, 600)
        ]
        state = wf.State.from_bytes(wf.merge(states).to_bytes())
        assert_array_equal(wf.finish(state), wf.group(op, x, keys, 9, exact=True))


DIFFERENTIABLE = [
    *("sum", "mean", "prod", "var", "std", "norm", "sum_squares", "min", "max", "absmin", "absmax"),
    *("logsumexp", "softmax", "log_softmax", "entropy", "rms_norm", "layer_norm", "normalize"),
    *("cross_entropy", "kl_div"),
]


@pytest.mark.parametrize("op", DIFFERENTIABLE)
@pytest.mark.parametrize("prepared", [False, True])
def test_gradients(op, prepared, torch_device):
    x = torch.randn(9, 2, dtype=torch.float64, device=torch_device, requires_grad=True)
    keys = torch.tensor([2, 0, 1, 5, 1, 2, 0, 0, 2], device=torch_device)
    given = [wf.Grouping(keys, 3)] if prepared else [keys, 3]
    options = {
        "cross_entropy": {"labels": torch.tensor([[6], [2], [0]], device=torch_device)},
        "kl_div": {"q_logits": torch.randn_like(x)},
        "rms_norm": {"weight": torch.randn(2, dtype=x.dtype, device=torch_device)},
    }.get(op, {})

    def function(x):
        return wf.group(op, x, *given, **options).clamp(min=-1e9)  # log_softmax leaves out as -inf

    assert torch.autograd.gradcheck(function, x)
    assert torch.autograd.gradgradcheck(function, x)


def test_compile_and_vmap(torch_device):
    x = torch.randn(3, 9, 4, device=torch_device, requires_grad=True)
    keys = torch.arange(9, device=torch_device) % 4

    def function(x):
        return wf.group("mean", x, keys, 4, axis=-2)

    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(x), function(x))
    assert torch.equal(*(torch.autograd.grad(f(x).sum(), x)[0] for f in (compiled, function)))
    torch.testing.assert_close(torch.vmap(function)(x), function(x))


@pytest.mark.parametrize("op", ["sum", "argmax", "std", "softmax"])
def test_dask(op, rng):
    da = pytest.importorskip("dask.array")
    x, keys = rng.normal(size=(95, 6)), rng.integers(-1, 8, 95)
    for given in ([keys, 7], [da.from_array(keys, 20), 7], [wf.Grouping(keys, 7)]):
        lazy = wf.group(op, da.from_array(x, (9, 4)), *given, exact=True)
        assert isinstance(lazy, da.Array)
        assert_array_equal(lazy.compute(), wf.group(op, x, keys, 7, exact=True), strict=True)
