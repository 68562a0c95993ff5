"""Users' folds with arrays for results, with a map, and with a backward function."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

FOLDS = Path(__file__).parents[2] / "examples" / "folds"
HISTOGRAM = wf.Fold((FOLDS / "histogram.fold").read_text(), constants={"BINS": 6})
NORM_TEXT = (FOLDS / "mean_magnitude_norm.fold").read_text()
RANGE, EPS = {"params": {"low": 0, "high": 6}}, {"params": {"eps": 0.25}}


def norm_backward(gradient, result, x, weight, *, axis, params):
    inverse = 1 / (x.abs().mean(axis, keepdim=True) + params["eps"])
    pull = (gradient * result).mean(axis, keepdim=True) * x.sign()
    return (gradient * weight - pull) * inverse, gradient * x * inverse


NORM = wf.Fold(NORM_TEXT, inputs=2, backward=norm_backward)


def counts_of(x, axis):
    return (x[..., None] == np.arange(6)).sum(axis)


def normalised(x, weight, axis):
    return x / (abs(x).mean(axis, keepdims=True) + 0.25) * weight


@pytest.fixture
def x(rng):
    return rng.integers(-1, 7, (300, 40)).astype(np.float32)


@pytest.mark.parametrize("axis", [0, 1, (0, 1)])
def test_an_array_result_has_one_more_axis(x, axis, device):
    got = HISTOGRAM(x, axis=axis, device=device, **RANGE)
    assert_array_equal(got.counts, counts_of(x, axis), strict=False)
    assert_array_equal(got.outside, ((x < 0) | (x > 5)).sum(axis))


def test_array_results_in_other_layouts(x):
    wanted, outs = counts_of(x, 0), (np.zeros((6, 40), np.uint32).T, np.zeros(40, np.uint32))
    HISTOGRAM(x, axis=0, out=outs, **RANGE)
    assert_array_equal(outs[0], wanted)
    assert HISTOGRAM(x, axis=0, keepdims=True, **RANGE).counts.shape == (1, 40, 6)
    assert_array_equal(HISTOGRAM(x.astype(">f4"), axis=0, **RANGE).counts, wanted)
    with pytest.raises(ValueError, match=r"the result has \(40, 6\)"):
        HISTOGRAM(x, axis=0, out=(outs[1].copy(), outs[1]), **RANGE)


def test_array_results_of_segments_groups_and_states(x, device):
    wanted = np.stack([counts_of(x[:100], 0), np.full((40, 6), 9), counts_of(x[100:], 0)])
    got = wf.segment(HISTOGRAM, x, [0, 100, 100, 300], empty=9, device=device, **RANGE)
    assert_array_equal(got.counts, wanted)
    keys = np.repeat([0, 2], [100, 200])
    got = wf.group(HISTOGRAM, x, keys, 3, empty=9, device=device, **RANGE)
    assert_array_equal(got.counts, wanted)
    got = wf.group(HISTOGRAM, x[:, 0], keys, 3, empty=9, device=device, **RANGE)
    assert_array_equal(got.counts, wanted[:, 0])
    states = [wf.partial(HISTOGRAM, part, 0, **RANGE) for part in (x[:100], x[100:])]
    assert_array_equal(wf.finish(wf.merge(states)).counts, counts_of(x, 0))
    got, total = wf.reduce(x, [(HISTOGRAM, RANGE), "sum"], axis=0, device=device)
    assert_array_equal(got.counts, counts_of(x, 0))
    assert_array_equal(total, x.sum(0))
    with pytest.raises(Exception, match="has an ARRAY"):
        wf.scan(HISTOGRAM, x, **RANGE)


def test_dask(x):
    lazy = pytest.importorskip("dask.array").from_array(x, chunks=(70, 15))
    assert_array_equal(HISTOGRAM(lazy, axis=0, **RANGE).counts.compute(), counts_of(x, 0))
    assert_allclose(NORM(lazy, 2.0, axis=1, **EPS).compute(), normalised(x, 2, 1), rtol=1e-5)


@pytest.mark.parametrize(
    "shape, axis", [((30, 500), 1), ((90, 64), 0), ((2, 70001), 1), ((99, 3), 1)]
)
def test_a_map(rng, shape, axis, device):
    x, weight = rng.standard_normal(shape, np.float32), rng.standard_normal(shape[1], np.float32)
    wanted = normalised(x.astype(np.float64), weight, axis)
    assert_allclose(NORM(x, weight, axis=axis, device=device, **EPS), wanted, rtol=1e-5)
    NORM(x, weight, axis=axis, out=x, device=device, **EPS)
    assert_allclose(x, wanted, rtol=1e-5)


def test_a_map_with_a_mask_segments_and_groups(x, device):
    line, two = x[:, 0].astype(np.float16), np.float16(2)
    wanted = np.concatenate([normalised(x[:100, 0], 2, 0), np.zeros(200)])
    is_first, given = np.arange(300) < 100, {"second": two, "device": device, **EPS}
    for got in (
        NORM(line, where=is_first, **given),
        wf.segment(NORM, line, [0, 100], **given),
        wf.group(NORM, line, np.where(is_first, 0, -1), 1, **given),
    ):
        assert got.dtype == np.float16
        assert_allclose(got, wanted, rtol=1e-3)


def test_a_helper_that_is_called_map_makes_no_map(x):
    text = NORM_TEXT.replace("map(results r, item e,", "map(item e, results r,")
    assert wf.Fold(text, inputs=2)(x, x, axis=1, **EPS).shape == (300,)


def test_results_must_fit_the_state(x):
    more = "FIELD(wf_real, inverse) FIELD(wf_real, a) FIELD(wf_real, b)"
    with pytest.raises(ValueError, match="no more bytes than its STATE"):
        wf.Fold(NORM_TEXT.replace("FIELD(wf_real, inverse)", more), inputs=2)(x, x, **EPS)


def test_the_backward_function_of_a_map(torch_device):
    x, weight = (
        torch.randn(s, dtype=torch.float64, device=torch_device).requires_grad_()
        for s in ((4, 7), 7)
    )
    fold = pickle.loads(pickle.dumps(NORM))
    assert torch.autograd.gradcheck(lambda *given: fold(*given, axis=1, **EPS), (x, weight))
    assert torch.autograd.gradgradcheck(lambda *given: fold(*given, axis=1, **EPS), (x, weight))
    with pytest.raises(RuntimeError, match="no backward"):
        wf.Fold(NORM_TEXT, inputs=2)(x, weight, **EPS)
    with pytest.raises(NotImplementedError, match="no segments"):
        wf.segment(NORM, x, [0, 4], second=weight, **EPS)


def test_the_backward_function_of_a_reduction(torch_device):
    def backward(gradient, result, x, weights, *, axis, params):
        total = (weights * counts).sum(axis, keepdim=True)
        return gradient * weights / total, gradient * (x - result) / total

    fold = wf.Fold((FOLDS / "weighted_mean.fold").read_text(), inputs=2, backward=backward)
    x, weights = (
        torch.rand(s, dtype=torch.float64, device=torch_device).requires_grad_()
        for s in ((5, 3), (5, 1))
    )
    counts = torch.arange(5, device=torch_device)[:, None] != 2
    assert torch.autograd.gradcheck(lambda *given: fold(*given, axis=0, where=counts), (x, weights))
