"""How NumPy's arrays, odd ones included, go in and come out."""

import gc
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf
from warpfold._call import dispatch, tiles


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_scalars_and_lists():
    assert type(wf.sum(np.ones(3, np.float32))) is np.float32
    assert type(wf.sum(np.ones(3), keepdims=True)) is np.ndarray
    assert_array_equal(wf.sum([[1, 2], [3, 4]], 0), np.array([4, 6]), strict=True)
    assert (wf.sum(3), wf.max(np.float32(2)), wf.mean(range(5)), wf.sum([])) == (3, 2, 2, 0)
    assert wf.sum([1, 2, 4], where=[True, False, True], initial=np.int8(10)) == 15
    assert_allclose(wf.softmax([1.0, 1.0], scale=np.float32(2), bias=[0, -np.inf]), [1, 0])


def test_result_types():
    x = np.full(3, 100, np.int8)
    assert_array_equal(wf.sum(x, dtype=np.int8), np.int8(44), strict=True)
    assert_array_equal(wf.sum(x, dtype="int32"), np.int32(300), strict=True)
    assert_array_equal(wf.mean(x, dtype=float), np.float64(100), strict=True)
    assert wf.max(np.uint64([1]), initial=2**64 - 1) == 2**64 - 1


def test_out(device):
    x, out = np.ones((2, 3), np.float32), np.zeros(3)
    assert wf.sum(x, 0, out=out, device=device) is out
    assert_array_equal(out, [2, 2, 2])
    assert wf.softmax(x, 0, out=x, device=device) is x
    assert (x == 0.5).all()
    scalar, column = np.zeros(()), np.zeros((2, 1), np.int32)
    assert wf.sum(x, out=scalar, device=device) is scalar and scalar == 3
    assert wf.count_nonzero(x, 1, keepdims=True, out=column, device=device) is column
    assert_array_equal(column, [[3], [3]])
    assert_array_equal(wf.segment("sum", x, np.array([0, 1, 1, 3]), 1, out=x * 0)[1], [0.5, 0, 1])


def test_ordinary_calls_stay_in_the_extension(monkeypatch, top_two, entropy):
    monkeypatch.delattr(dispatch, "_hand_over")
    x, out = np.ones((2, 3)), np.zeros(3)
    assert wf.sum(x, 0, out=out, where=x > 0, device="cpu").tolist() == [2, 2, 2]
    assert entropy(x, axis=0, params={"scale": 1}, out=out) == pytest.approx(np.log(2))
    total, top = wf.reduce(x, ["sum", top_two])
    assert (total, top.second_index, type(top.first)) == (6, 1, np.float64)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0), (2, 1, 0)])
def test_results_keep_the_memory_order(rng, order):
    x = rng.random((3, 4, 5)).transpose(order)
    assert wf.softmax(x).strides == x.strides
    for axis in range(3):
        assert wf.sum(x, axis).strides == x.sum(axis).strides
        assert_allclose(wf.sum(x, axis), x.sum(axis))


def test_read_only_and_memory_mapped(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(1 << 20, dtype=np.int32).reshape(-1, 4))
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert_array_equal(wf.max(x, 0), x[-1])
    assert peak_bytes(lambda: wf.max(x, 0)) < 20_000


def test_a_mask_becomes_where(rng, device):
    x = np.ma.masked_greater(rng.random((5, 6)), 0.7)
    assert_allclose(wf.mean(x, 1, device=device), x.mean(1))
    assert_allclose(wf.mean(list(x), 1), x.mean(1))
    assert_allclose(wf.sum(x, 1, where=x.data > 0.2), x.filled(0).sum(1, where=x.data > 0.2))
    assert wf.sum(x.data, where=x > 0.2) == pytest.approx(x[x > 0.2].sum())
    assert wf.finish(wf.partial("max", x)) == x.max()
    assert wf.sum(np.ma.array([1, 2])) == 3


def swapped(x):
    return x.astype(x.dtype.newbyteorder())


def misaligned(x):
    records = np.zeros(x.shape, [("pad", np.uint8), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


@pytest.fixture(params=[swapped, misaligned])
def awkward(request):
    return request.param


@pytest.mark.parametrize("axis", [0, 2, (0, 2), None, ()])
@pytest.mark.parametrize("op", ["sum", "argmax", "var", "softmax", "logsumexp"])
def test_awkward_arrays_in_tiles(monkeypatch, rng, awkward, op, axis):
    monkeypatch.setattr(tiles, "TILE", 16)
    x = rng.standard_normal((7, 3, 40)).round(1)
    options = {"where": rng.random((3, 40)) < 0.8}
    options |= {"sum": {"initial": 5}, "softmax": {"bias": awkward(x[0, 0])}}.get(op, {})
    function = getattr(wf, op)
    want = function(x, axis, **options)
    assert_allclose(function(awkward(x), axis, **options), want, 1e-12, 1e-13, strict=True)
    out = awkward(np.zeros_like(want))
    assert_allclose(function(x, axis, out=out, **options), want, 1e-12, 1e-13)


def test_tiles_of_long_columns_take_whole_rows(monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 400)
    shapes, convert = [], tiles._converted
    monkeypatch.setattr(tiles, "_converted", lambda c: shapes.append(c.x.shape) or convert(c))
    x = np.arange(20_000.0).reshape(1000, 20)
    assert_array_equal(wf.sum(x.astype(x.dtype.newbyteorder()), 0), x.sum(0))
    assert shapes == [(20, 20)] * 50


def test_tiles_round_wide_integers_as_the_whole_call_does(monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 16)
    x = 2**62 + np.arange(40)
    assert wf.var(x.astype(x.dtype.newbyteorder())) == wf.var(x) == 0


@pytest.mark.parametrize("op", ["sum", "argmax", "log_softmax"])
def test_awkward_segments_and_states(monkeypatch, rng, awkward, op):
    monkeypatch.setattr(tiles, "TILE", 16)
    x, offsets = rng.standard_normal((90, 3)), np.array([2, 5, 5, 9, 50, 51, 60, 60, 88])
    want = wf.segment(op, x, offsets)
    assert_allclose(wf.segment(op, awkward(x), awkward(offsets)), want, 1e-12, 1e-13)
    if op != "log_softmax":
        want = wf.finish(wf.partial(op, x, 0, start=100))
        assert_allclose(wf.finish(wf.partial(op, awkward(x), 0, start=100)), want, 1e-12, 1e-13)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("op", ["sum", "max", "var", "logsumexp"])
def test_states_of_awkward_segments(monkeypatch, rng, awkward, op, axis):
    monkeypatch.setattr(tiles, "TILE", 16)
    x = rng.standard_normal((90, 3)).swapaxes(0, axis)
    options = {"offsets": np.array([2, 5, 5, 9, 50, 51, 60, 60, 88]), "where": x > -1}
    if op == "logsumexp":
        options |= {"scale": np.arange(1.0, 9)[:, None].swapaxes(0, axis), "bias": x / 2}
    want = wf.partial(op, x, axis, **options)
    got = wf.partial(op, awkward(x), axis, **{name: awkward(v) for name, v in options.items()})
    assert got.header == want.header
    assert_allclose(wf.finish(wf.merge([got, want])), wf.finish(wf.merge([want, want])), 1e-12)


def test_awkward_segments_and_explanations_take_bounded_memory(awkward):
    x, offsets = awkward(np.ones((2000, 4000), np.float32)), [0, 3, 10, 1900, 2000]
    assert peak_bytes(lambda: wf.segment("sum", x, offsets)) < x.nbytes / 10
    assert peak_bytes(lambda: wf.partial("sum", x, 0, offsets=offsets)) < x.nbytes / 10
    assert peak_bytes(lambda: wf.explain("softmax", x, bias=x)) < x.nbytes / 100
    assert wf.explain("sum", x.T, 0) == wf.explain("sum", x.astype(np.float32).T, 0)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_awkward_arrays_take_bounded_memory(awkward, axis):
    x = awkward(np.ones((2000, 4000), np.float32))
    assert peak_bytes(lambda: wf.sum(x, axis)) < x.nbytes / 10


@pytest.mark.parametrize(
    ("dtype", "size"), [("f4", 1e-28), ("f4", 1e25), ("f8", 1e-200), ("f8", 1e200)]
)
def test_the_spread_of_an_awkward_array_has_its_whole_range(monkeypatch, awkward, dtype, size):
    monkeypatch.setattr(tiles, "TILE", 16)
    x = np.array([size, 3 * size] * 20, dtype)
    assert_allclose(wf.std(awkward(x)), x[0], 1e-6, strict=True)


def test_odd_alignments():
    records = np.ones(5, [("value", np.complex64), ("pad", np.float32)])
    assert wf.sum(records["value"]) == 5
    assert wf.sum(misaligned(np.ones(0))) == 0
    assert wf.sum(misaligned(np.ones(3))[1:2]) == wf.sum(misaligned(np.ones(()))) == 1


def test_an_awkward_out_may_not_overlap(awkward):
    x = awkward(np.ones((4, 4)))
    with pytest.raises(ValueError, match="overlaps"):
        wf.sum(x, 0, out=x[1])
    assert (wf.softmax(x, out=x) == 0.25).all()


def test_several_results(rng, device):
    x = rng.standard_normal((50, 7))
    ops = ["MIN", "argmax", "var", ("var", {"correction": 0, "dtype": np.float32})]
    low, at, unbiased, biased = wf.reduce(x, ops, 0, correction=1, device=device)
    assert_array_equal(low, x.min(0))
    assert_array_equal(at, x.argmax(0))
    assert_allclose(unbiased, x.var(0, ddof=1))
    assert_allclose(biased, x.var(0).astype(np.float32), rtol=1e-6, strict=True)
    assert wf.reduce(x, "max") == x.max()


def test_results_that_share_a_mask_share_a_read(rng):
    x = rng.standard_normal((50, 7))
    mask = x > 0
    apart = [("min", {"where": mask}), ("max", {"where": mask.copy()})]
    assert len(wf.explain(["min", "max"], x, where=mask)) < len(wf.explain(apart, x))


def test_a_scale_for_each_slice(rng, device):
    x, scales = rng.standard_normal((4, 4)), np.array([1.0, 2, 3, 4])
    want = wf.softmax(x * scales[:, None])
    assert_allclose(wf.softmax(x, scale=scales[:, None], device=device), want)
    assert_allclose(wf.softmax(x, scale=scales, device=device), want)


def test_a_scale_for_each_segment_whatever_the_other_lengths(rng):
    x, scales = rng.standard_normal((2, 5)), np.array([1.0, 2])  # two rows, and two segments
    want = np.hstack([wf.softmax(x[:, :3]), wf.softmax(2 * x[:, 3:])])
    for offsets in ([0, 3, 5], np.array([0, 3, 5])):
        assert_allclose(wf.segment("softmax", x, offsets, 1, scale=scales), want)


def test_many_threads(rng, top_two):
    x = rng.standard_normal((64, 5000))

    def work(rows):
        part = x[: 2 + rows % 60]
        merged = wf.merge([wf.partial("var", row) for row in (part[:1], part[1:])])
        return wf.sum(part), top_two(part).second, wf.finish(merged), wf.softmax(part)[-1, -1]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(200))) == list(map(work, range(200)))


def test_devices():
    x = np.arange(12, dtype=np.float32).reshape(3, 4)[::-1].T
    assert wf.devices()[0] == wf.devices()[0].name == "cpu"
    assert wf.devices()[0].uses_host_memory
    for device in [*wf.devices(), "AUTO"]:
        assert_array_equal(wf.sum(x, 1, where=x > 1, device=device), x.sum(1, where=x > 1))
        assert "sum" in wf.explain("sum", x, device=device)


def test_the_gil_is_released():
    x = np.broadcast_to(np.ones(1 << 16, np.float32), (1 << 14, 1 << 16))
    ticks, marks = [], []

    def work():
        marks.append(len(ticks))
        wf.logsumexp(x)
        marks.append(len(ticks))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(60)  # so that the worker never gives up the GIL unasked
    try:
        worker = threading.Thread(target=work)
        worker.start()
        while worker.is_alive():
            ticks.append(time.sleep(0.001))
    finally:
        sys.setswitchinterval(interval)
    assert marks[1] > marks[0]


def test_calls_leak_nothing(top_two):
    x, mask, out = np.ones((3, 300)), np.ones(300, bool), np.empty(300)

    def calls():
        for _ in range(300):
            wf.sum(x.T[None], 0, where=mask[:, None])
            wf.reduce(x, ["min", "max"], where=mask)
            wf.reduce(x, ["min", "max"], 0, where=mask, device="CPU")  # the general path
            wf.sum(x, 0, out=out, device="cpu")
            top_two(x), top_two(x, axis=0, where=mask)
            wf.finish(wf.merge([wf.State.from_bytes(wf.partial("var", x, 0).to_bytes())] * 2))
            with pytest.raises(ValueError, match="axis"):
                wf.sum(x, (0, 300))
        gc.collect()
        return sys.getallocatedblocks(), *map(sys.getrefcount, (x, mask, out))

    before, after = calls(), calls()
    assert after[0] - before[0] < 100
    assert after[1:] == before[1:]
