"""`weights`, against NumPy and against rational arithmetic."""

import math
from fractions import Fraction

import dask.array as da
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

each_op = pytest.mark.parametrize("op", ["sum", "mean", "var", "std"])
each_mode = pytest.mark.parametrize("exact", [False, True])


def reference(op, x, weights, correction=0):
    """Over the last axis, for arrays or tensors."""
    weights = weights + 0 * x.real
    total, mass = (weights * x).sum(-1), weights.sum(-1)
    if op in ("sum", "mean"):
        return total if op == "sum" else total / mass
    squares = (weights * abs(x - (total / mass)[..., None]) ** 2).sum(-1)
    return (squares / (mass - correction)) ** (1 if op == "var" else 0.5)


@each_op
@each_mode
@pytest.mark.parametrize("dtype", ["float32", "complex64", "int16"])
def test_against_numpy(rng, device, op, exact, dtype):
    x = (1e4 + 3 * rng.standard_normal((5, 700))).astype(dtype)
    x = x + 1j * x[::-1] if dtype == "complex64" else x
    weights = rng.random(700, np.float32)
    own = {"correction": 1} if op in ("var", "std") else {}
    got = getattr(wf, op)(x, 1, weights=weights, exact=exact, device=device, **own)
    assert got.dtype == getattr(wf, "mean" if op == "sum" else op)(x, 1).dtype
    wide = x.astype(np.result_type(x, float))
    assert_allclose(got, reference(op, wide, weights.astype(float), **own), rtol=4e-6)


def nearest(value, dtype):
    guess = dtype(value.numerator / value.denominator)
    near = [guess, np.nextafter(guess, dtype(np.inf)), np.nextafter(guess, dtype(-np.inf))]
    return min(near, key=lambda each: abs(Fraction(float(each)) - value))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("reach", [2, 60])
def test_exact_sums_and_means_are_rounded_once(rng, device, dtype, reach):
    x, weights = np.ldexp(rng.standard_normal((2, 60, 9)), rng.integers(-reach, reach, (2, 60, 9)))
    x, weights = x.astype(dtype), weights.astype(dtype)
    x[:, 0], weights[:, 0] = -x[:, 1], weights[:, 1]
    rows = [[[Fraction(float(v)) for v in row] for row in array] for array in (x, weights)]
    sums = [sum(a * b for a, b in zip(*pair, strict=True)) for pair in zip(*rows, strict=True)]
    means = [total / sum(row) for total, row in zip(sums, rows[1], strict=True)]
    got = wf.reduce(x, ["sum", "mean"], 1, weights=weights, exact=True, device=device)
    assert_array_equal(got, [[nearest(value, dtype) for value in each] for each in (sums, means)])


@each_mode
def test_the_ends_of_the_range(device, exact):
    own = {"exact": exact, "device": device}
    for size, weight in [(1e30, 1e30), (1e-30, 1e-30), (1e30, 1e-44)]:
        x, weights = np.float32([size, 3 * size]), np.float32([weight, weight])
        assert_allclose(wf.mean(x, weights=weights, **own), 2 * size, rtol=1e-6)
        assert_allclose(wf.std(x, weights=weights, **own), size, rtol=1e-6)
    assert wf.var(np.full(99, 0.1), weights=np.linspace(0.1, 7, 99), **own) == 0


@each_op
@each_mode
def test_what_is_left_out(device, op, exact):
    x = np.float32([[1, math.nan, 5, 7], [1, 2, 3, math.inf]])
    weights = np.float32([[1, 0, 3, math.nan], [0, -0.0, math.nan, 0]])
    call, own = getattr(wf, op), {"weights": weights, "exact": exact, "device": device}
    assert np.isnan(call(x, 1, **own)).all()
    want = reference(op, np.array([1.0, 5]), np.array([1.0, 3]))
    assert_allclose(call(x, 1, skip_nan=True, empty=-1, **own), [want, -1], rtol=1e-6)
    assert_array_equal(call(x, 1, skip_nan=True, **own)[1], 0 if op == "sum" else math.nan)


def test_types():
    counts = np.arange(4)
    assert wf.sum(counts, weights=[0.5] * 4) == 3
    assert wf.sum(np.float16([1, 2]), weights=np.float64([3, 4])).dtype == np.float16
    assert wf.var(np.float32([1, 2, 3, 4]), weights=counts, ddof=1) == pytest.approx(2 / 3)
    with pytest.raises((TypeError, ValueError), match="a weighted sum of i64 gives"):
        wf.sum(counts, weights=counts, dtype=np.int64)
    with pytest.raises((TypeError, ValueError), match="weights has dtype c128"):
        wf.mean(counts, weights=counts * 1j)
    with pytest.warns(UserWarning, match="weights is not applied to max"):
        wf.reduce(counts, ["mean", "max"], weights=counts)


@each_op
def test_shards_groups_and_scans(rng, op):
    x, weights = rng.standard_normal((3, 40)), rng.random(40)
    whole = getattr(wf, op)(x, 1, weights=weights, exact=True)
    assert_array_equal(getattr(wf, op)(da.from_array(x, 7), 1, weights=weights, exact=True), whole)
    state = wf.partial(op, x, 1, weights=weights, exact=True)
    assert state.header[8] == 2
    assert_array_equal(wf.finish(wf.State.from_bytes(state.to_bytes())), whole)
    with pytest.raises(ValueError, match="do not match"):
        wf.merge([state, wf.partial(op, x, 1, exact=True)])
    odd = wf.group(op, x, np.arange(40) % 2, 2, axis=1, weights=weights)[:, 1]
    assert_allclose(odd, reference(op, x[:, 1::2], weights[1::2]))
    assert_allclose(
        wf.scan(op, x, 1, weights=weights)[:, 9], reference(op, x[:, :10], weights[:10])
    )


@each_op
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradients(op, dtype):
    generator = torch.Generator().manual_seed(1)
    x = torch.randn(2, 5, dtype=dtype, generator=generator).requires_grad_()
    weights = torch.tensor([0.5, 0, 2, 1, 3], dtype=torch.float64, requires_grad=True)
    calls = [lambda x, w: getattr(wf, op)(x, 1, weights=w, where=torch.arange(5) != 3)]
    calls += [lambda x, w: wf.segment(op, x, torch.tensor([0, 3, 5]), 1, weights=w)]
    if op in ("sum", "mean"):
        calls += [lambda x, w: wf.scan(op, x, 1, weights=w)]
    for call in calls:
        assert torch.autograd.gradcheck(call, (x, weights))
    assert torch.autograd.gradgradcheck(calls[0], (x, weights))


@each_op
def test_a_position_that_weighs_nothing_spoils_no_gradient(op):
    x = torch.tensor([[1, math.nan, 4], [1, 2, 3]], requires_grad=True)
    weights = torch.tensor([[1.0, 0, 2], [0, 0, 0]], requires_grad=True)
    getattr(wf, op)(x, 1, weights=weights, empty=0).sum().backward()
    assert x.grad.isfinite().all()
    assert weights.grad.isfinite().all()
    assert x.grad[0, 1] == 0
    assert not x.grad[1].any()
