"""Inputs that broke other libraries, as they arrive through Python."""

import multiprocessing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal

import warpfold

f32 = np.float32


@pytest.fixture
def wf(device):
    ops = [op for op in warpfold._core.OPS if op in warpfold.__all__]
    return SimpleNamespace(**{op: partial(getattr(warpfold, op), device=device) for op in ops})


def test_offsets_past_16_bits(wf):
    assert wf.sum(np.ones(210_000, f32)[::3]) == 70_000


def test_index_past_32_bits(wf):
    x = np.zeros(2**32 + 5, np.uint8)  # untouched pages take no memory
    x[-1] = 1
    assert wf.argmax(x) == 2**32 + 4


def test_count_past_32_bits(wf):
    assert wf.mean(np.broadcast_to(f32(2), (2048, 64, 33000))) == 2


def test_many_slices(wf):
    x = as_strided(np.zeros(70_000 * 16, f32), (70_000, 2, 4), (64, 16, 4))
    assert (wf.softmax(x) == 0.25).all()


def test_accumulators_do_not_stall(wf):
    assert_array_equal(wf.mean(np.ones((20_000_000, 2), f32), 0), [1, 1])
    assert wf.sum(np.ones(70_000, bfloat16)) == 70_144
    assert (wf.softmax(np.zeros(4096, np.float16)) == 2**-12).all()
    assert wf.mean(np.full(2, 2**31 - 1, np.int32)) == 2**31 - 1


def test_softmax_with_a_shared_offset_or_a_masked_prefix(wf):
    assert_allclose(wf.log_softmax(np.full(3, -1e7, f32)), -1.0986123, rtol=1e-6)
    assert_array_equal(wf.softmax(f32([-np.inf] * 100_000 + [0])), [0] * 100_000 + [1])


def test_indices(wf):
    assert wf.argmax(f32([3, np.nan, 1, 5])) == wf.argmin(f32([3, np.nan, 1, 5])) == 1
    assert wf.argmax(np.ones(5000, f32)) == wf.argmax(np.ones(5000, f32)[::-1]) == 0
    assert_array_equal(wf.argmax([[0, 9, 0], [9, 0, 0]], -1), [1, 0])


def test_identities(wf):
    infinities = np.full(10, np.inf, f32)
    assert (wf.min(infinities), wf.argmin(infinities)) == (np.inf, 0)
    assert (wf.max(f32([-5])), wf.max(-infinities)) == (-5, -np.inf)
    assert (wf.prod([2 + 0j]), wf.prod(np.zeros(0, complex))) == (2, 1)


def test_variance(wf):
    assert_array_equal(wf.var(np.complex64([1j, -1j])), f32(1), strict=True)
    assert wf.var(f32([40000, 40001, 40002, 40003])) == 1.25


@pytest.mark.parametrize("zeros", [[-0.0, 0.0], [0.0, -0.0]])
def test_signed_zero(wf, zeros):
    assert (np.signbit(wf.max(f32(zeros))), np.signbit(wf.min(f32(zeros)))) == (False, True)


def test_empty(wf):
    assert wf.sum(np.zeros(0, f32)) == 0
    assert wf.max(np.zeros((0, 4), f32), -1).shape == (0,)
    assert_array_equal(wf.sum(f32([1, 2]), ()), [1, 2])


def test_strides(wf):
    assert_array_equal(
        wf.sum(np.arange(1, 131, dtype=np.int32).reshape(2, 65)[::-1], 1), [6370, 2145]
    )
    assert wf.sum(as_strided(f32([0, 1, 2, 3]), (2, 2), (0, 4))) == 2
    out = np.zeros((5, 3), f32)
    wf.sum(np.ones((3, 5), f32), 0, out=out[:, 1])
    assert_array_equal(out, [[0, 3, 0]] * 5)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, f32, np.float64])
def test_rows_off_the_vector_boundary(wf, dtype):
    for n in range(1, 1101):
        got = wf.softmax(np.zeros((3, n), dtype)).astype(float)
        assert np.abs(got * n - 1).max() <= (2**-8 if np.dtype(dtype).itemsize == 2 else 2**-22), n


def test_any_nonzero_bool_byte_is_true(wf):
    x = np.uint8([0, 2, 255, 1]).view(bool)
    assert (wf.sum(x), wf.argmax(x), wf.all(np.uint8([2, 1]).view(bool))) == (3, 1, True)


def test_norm_keeps_its_range(wf):
    assert wf.norm(np.full(4, 1e200)) == pytest.approx(2e200, rel=1e-14)
    assert wf.norm(np.float16([600, 800])) == 1000


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork(rng):
    x = rng.standard_normal(1 << 23, f32)
    before = warpfold.sum(x)
    context = multiprocessing.get_context("fork")
    child_sum = context.RawValue("f")
    child = context.Process(target=lambda: setattr(child_sum, "value", warpfold.sum(x)))
    child.start()
    child.join(30)
    child.kill()
    assert child_sum.value == before
