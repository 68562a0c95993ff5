"""Dask arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf
from warpfold._call.descriptors import OPERATIONS

da = pytest.importorskip("dask.array", reason="Dask is not installed")

OPS = [op for op in wf._core.OPS if op in wf.__all__ and not OPERATIONS[op].selects]
CHUNKS = ((5, 0, 1, 14), (2, 1), (1,) * 6 + (4,))


@pytest.fixture
def values(rng):
    return rng.standard_normal((20, 3, 10)).round(1)


@pytest.mark.parametrize("axis", [0, (0, 2), None])
@pytest.mark.parametrize("op", OPS)
def test_chunks_give_the_whole(values, op, function, axis):
    values = (values * 10).astype(np.int16) if "bitwise" in op else values
    options = {"where": values[0] != values[0, 0, 0]}
    if op not in ("prod", "rms_norm", "layer_norm", "normalize"):
        options["exact"] = True
    got = function(da.from_array(values, CHUNKS), axis, **options)
    want = function(values, axis, **options)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert_allclose(
        got.compute(scheduler="sync"), want, rtol=1e-12 * ("exact" not in options), strict=True
    )


def test_options_folds_and_segments(values, top_two, weighted_mean):
    x = da.from_array(values, CHUNKS)
    scale = 1 + np.abs(values[:, :, 0])
    assert_allclose(
        wf.softmax(x, scale=scale, bias=x[0]), wf.softmax(values, scale=scale, bias=values[0])
    )
    low, spread = wf.reduce(x, ["min", "var"], (0, 1), keepdims=True, correction=1, where=x > -1)
    assert_array_equal(low, values.min((0, 1), keepdims=True, where=values > -1, initial=9))
    assert_allclose(spread, values.var((0, 1), keepdims=True, where=values > -1, ddof=1))
    assert_array_equal(top_two(x, axis=0).second_index, top_two(values, axis=0).second_index)
    assert_allclose(weighted_mean(x, abs(x)), weighted_mean(values, abs(values)))
    assert_array_equal(*(wf.segment("sum", array, [0, 7, 20], exact=True) for array in (x, values)))
    assert wf.max(da.ma.masked_greater(x, 1)).compute() == values[values <= 1].max()


def test_it_is_lazy_but_checks_at_once():
    def explode(block):
        raise AssertionError("computed")

    x = da.ones((1 << 20, 1 << 20), chunks=1 << 17).map_blocks(explode, meta=np.empty((0, 0)))
    assert wf.var(x, 0).shape == (1 << 20,)
    with pytest.raises(ValueError, match="bitwise_or takes"):
        wf.bitwise_or(x)
    with pytest.raises(TypeError, match="whole Dask array"):
        wf.partial("sum", x)


@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.parametrize("op", ["max", "var", "softmax", "argmin"])
def test_unknown_chunk_sizes(values, op, axis):
    x, function = da.from_array(values[:, 0], (3, 4)), getattr(wf, op)
    x, values = x[x[:, 0] > 0], values[values[:, 0, 0] > 0, 0]
    if op == "argmin" and axis != 1:
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            function(x, axis)
        return
    assert_allclose(function(x, axis), function(values, axis), strict=True)
    assert_allclose(function(x, axis, where=x > -1), function(values, axis, where=values > -1))


def test_options_beside_unknown_chunk_sizes(values):
    x = da.from_array(values[:, 0], (3, 4))
    x, values = x[x[:, 0] > 0], values[values[:, 0, 0] > 0, 0]
    got = wf.softmax(x, scale=x[:, 0], bias=values[0])
    assert_allclose(got, wf.softmax(values, scale=values[:, 0], bias=values[0]))
    assert_allclose(wf.segment("sum", x, [0, 3, 9], 1), wf.segment("sum", values, [0, 3, 9], 1))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        wf.sum(x, where=values > 0)


@pytest.mark.parametrize("axis", [0, 1])
def test_chunks_of_other_types_than_declared(axis):
    values = np.arange(8.0).reshape(4, 2)
    x = da.from_array(values, 2).map_blocks(lambda b: b if b.all() else b.astype(int), dtype=float)
    for op in ("sum", "max", "softmax"):
        got = getattr(wf, op)(x, axis)
        assert_allclose(got.compute(), getattr(wf, op)(values, axis), strict=True)
        assert got.blocks[0].compute().dtype == float


@pytest.mark.parametrize("size", [1e-28, 1e25])
def test_a_spread_of_f32_has_its_whole_range(size):
    x = da.from_array(np.float32([1, 3]) * np.float32(size), 1)
    assert_allclose(wf.std(x).compute(), np.float32(size), 1e-6, strict=True)


def test_empty_and_integer_masks(values):
    x, where = da.from_array(values, CHUNKS), (values > 1.5).astype(int)
    want = wf.min(values, 0, where=where, empty=-5)
    assert (want == -5).any()
    assert_array_equal(wf.min(x, dim=0, where=where, empty=-5), want)
    masked = da.ma.masked_less_equal(da.from_array(values, 10), 1.5)
    with pytest.warns(UserWarning, match="empty="):
        wf.min(masked, 0).compute(scheduler="sync")


def test_on_a_cluster(values, top_two):
    from dask.distributed import Client, LocalCluster

    x = da.from_array(values, CHUNKS)
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster):
        assert wf.var(x, exact=True).compute() == wf.var(values, exact=True)
        assert top_two(x).first_index.compute() == values.argmax()
