"""Dask arrays."""

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

OPS = [op for op in wf._core.OPS if op in wf.__all__]
CHUNKS = ((5, 0, 1, 14), (2, 1), (1,) * 6 + (4,))


@pytest.fixture
def values(rng):
    return rng.standard_normal((20, 3, 10)).round(1)


@pytest.mark.parametrize("axis", [0, (0, 2), None])
@pytest.mark.parametrize("op", OPS)
def test_chunks_give_the_whole(values, op, axis):
    values = (values * 10).astype(np.int16) if "bitwise" in op else values
    options = {"exact": op != "prod", "where": values[0] != values[0, 0, 0]}
    got = getattr(wf, op)(da.from_array(values, CHUNKS), axis, **options)
    want = getattr(wf, op)(values, axis, **options)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert_allclose(got.compute(scheduler="sync"), want, rtol=1e-12 * (op == "prod"), strict=True)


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
    with pytest.raises(ValueError, match="unknown"):
        wf.sum(x[x[:, 0] > 0])


def test_on_a_cluster(values, top_two):
    x = da.from_array(values, CHUNKS)
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster):
        assert wf.var(x, exact=True).compute() == wf.var(values, exact=True)
        assert top_two(x).first_index.compute() == values.argmax()
