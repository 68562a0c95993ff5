"""Other names, `empty`, shared keywords, and calls that may not mean what they say."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf
from warpfold._call.descriptors import OPERATIONS

pytestmark = pytest.mark.filterwarnings("error")

X = np.arange(6.0).reshape(2, 3) ** 2
OPS = [op for op in wf._core.OPS if op in wf.__all__ and not OPERATIONS[op].selects]
REDUCTIONS = [op for op in OPS if not OPERATIONS[op].maps]


def input_for(op):
    return X.astype(np.int16) if "bitwise" in op else X


@pytest.mark.parametrize("op", OPS)
def test_other_names_of_an_operation(op, function):
    x = input_for(op)
    assert_array_equal(function(x, dim=0), function(x, 0), strict=True)
    assert_array_equal(function(x, dim=None), function(x, None), strict=True)
    if op in REDUCTIONS:
        assert_array_equal(function(x, 1, keepdim=True), function(x, 1)[:, None], strict=True)


def test_other_names_elsewhere(top_two):
    want = X.var(1, ddof=1, keepdims=True)
    assert_allclose(wf.var(X, dim=1, keepdim=True, ddof=1), want, strict=True)
    assert_allclose(wf.reduce(X, "var", dim=1, keepdim=True, ddof=1), want, strict=True)
    assert_allclose(wf.reduce(X, [("var", {"ddof": 1})], 1, correction=0)[0], want[:, 0])
    assert_allclose(wf.segment("var", X, [0, 3], dim=1, ddof=1), want, strict=True)
    assert_allclose(wf.finish(wf.partial("var", X, dim=1, ddof=1)), want[:, 0])
    assert_allclose(wf.finish(wf.partial("var", X, 1), ddof=1), want[:, 0])
    assert_allclose(wf.finish(wf.partial("var", X, 1, ddof=1), ddof=0), X.var(1))
    assert wf.explain("sum", X, dim=0, keepdim=True) == wf.explain("sum", X, 0, keepdims=True)
    assert_array_equal(top_two(X, dim=1, keepdim=True).first, X[:, 2:], strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda fold: wf.sum(X, 0, dim=0),
        lambda fold: wf.sum(X, None, dim=0),
        lambda fold: wf.sum(X, axis=0, dim=None),
        lambda fold: wf.softmax(X, axis=-1, dim=0),
        lambda fold: wf.max(X, keepdims=False, keepdim=True),
        lambda fold: wf.std(X, ddof=1, correction=0),
        lambda fold: wf.reduce(X, "sum", None, dim=0),
        lambda fold: wf.reduce(X, ["sum"], keepdims=False, keepdim=False),
        lambda fold: wf.reduce(X, [("var", {"ddof": 1, "correction": 1})]),
        lambda fold: wf.segment("sum", X, [0, 1], 0, dim=1),
        lambda fold: wf.explain("sum", X, 0, dim=1),
        lambda fold: wf.partial("sum", X, axis=None, dim=1),
        lambda fold: wf.finish(wf.partial("var", X), correction=1, ddof=1),
        lambda fold: fold(X, axis=None, dim=0),
    ],
)
def test_both_names_are_refused(top_two, call):
    with pytest.raises(TypeError, match="another name"):
        call(top_two)


def test_wrong_keywords_get_advice(top_two):
    for call in (
        lambda: wf.mean(X, skipna=True),
        lambda: wf.reduce(X, "sum", skipna=True),
        lambda: wf.reduce(X, ["sum", "min"], skipna=True),
        lambda: wf.segment("sum", X, [0, 1], skipna=True),
        lambda: wf.partial("sum", X, skipna=True),
        lambda: top_two(X, skipna=True),
    ):
        with pytest.raises(TypeError, match="'skipna'; skip_nan=True"):
            call()
    with pytest.raises(TypeError, match="sum takes no option 'ddof'; accepted are keepdims"):
        wf.sum(X, ddof=1)
    with pytest.raises(ValueError, match="axis=1"):
        top_two(X, 1)


def test_errors_say_scale():
    saved = wf.partial("logsumexp", X, 1, scale=np.ones(2)).to_bytes()
    for call in (
        lambda: wf.softmax(X, scale=np.ones(5)),
        lambda: wf.softmax(X, scale=np.ones(2, int)),
        lambda: wf.softmax(X, scale=np.ma.masked_all(2)),
        lambda: wf.softmax(torch.ones(2, 3, requires_grad=True), scale=torch.ones(5)),
        lambda: wf.softmax(X, state=wf.State.from_bytes(saved)),
        lambda: wf.finish(wf.State.from_bytes(saved)),
    ):
        with pytest.raises(ValueError, match=r"\bscale\b") as caught:
            call()
        assert "scales" not in str(caught.value)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_empty(op, function, needed, device):
    x, where = input_for(op), np.array([[True], [False]])
    empty = 0 if op == "all" else 1 if op in ("any", "bitwise_and") else 7
    want = [function(x[0]), empty]
    assert_allclose(function(x, 1, where=where, empty=empty, device=device), want)
    assert_allclose(function(x[:, :0], 1, empty=empty, device=device), [empty] * 2)
    assert_allclose(wf.segment(op, x[0], [0, 3, 3], empty=empty, device=device, **needed), want)
    shards = [
        wf.partial(op, x[:, a:b], 1, start=a, where=where, empty=empty, **needed)
        for a, b in ((0, 0), (0, 3))
    ]
    assert_allclose(wf.finish(wf.merge(shards)), want)
    assert wf.finish(wf.merge(shards), empty=0)[1] == 0


def test_empty_of_several_results_and_folds(top_two):
    low, probabilities, top = wf.reduce(X, ["min", "softmax", top_two], 1, where=X > 5, empty=-3)
    assert_array_equal(low, [-3, 9])
    assert not probabilities[0].any()
    assert [part[0] for part in top] == [-3] * 4
    assert top_two(X, where=False, empty=5) == (5, 5, 5, 5)
    with pytest.raises(TypeError, match="softmax takes no option 'empty'"):
        wf.softmax(X, empty=0)
    with pytest.raises(ValueError, match="empty"):
        wf.argmax(X, empty=0.5)
    with pytest.raises(ValueError, match="empty"):
        wf.finish(wf.partial("min", X), empty=0)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", ">i2", "int64", "uint64"])
def test_where_of_integers(dtype, device):
    where = np.array([1, 0, 256 if np.dtype(dtype).itemsize > 1 else 2], dtype)
    assert_array_equal(wf.sum(X, 1, where=where, device=device), X[:, 0] + X[:, 2])
    assert wf.sum(np.ma.masked_greater(X, 20), where=where, device=device) == 13
    assert wf.sum(X, where=[0, 1, 0]) == 17


def test_an_attention_mask(torch_device):
    x = torch.tensor(X, device=torch_device)
    mask = torch.tensor([[1, 1, 0], [0, 1, 1]], device=torch_device)
    for leaf in (x, x.clone().requires_grad_()):
        got, want = wf.softmax(leaf, where=mask), leaf.masked_fill(mask == 0, -np.inf).softmax(1)
        torch.testing.assert_close(got, want)
    torch.testing.assert_close(*(torch.autograd.grad(y[0, 0], leaf) for y in (got, want)))


def test_a_shared_dtype_passes_over_results_that_cannot_have_it():
    def dtypes(ops, dtype, x=X):
        return [result.dtype.name for result in wf.reduce(x, ops, dtype=dtype)]

    assert dtypes(["mean", "argmax"], np.float32) == ["float32", "int64"]
    assert dtypes(["sum", "argmin"], "int16", X.astype(int)) == ["int16", "int64"]
    assert dtypes(["sum", "argmin"], "int32", X.astype(int)) == ["int32", "int32"]
    with pytest.raises(ValueError, match="f32"):
        dtypes(["argmin", "argmax"], np.float32)
    with pytest.raises(ValueError, match="f32"):
        dtypes(["sum", ("argmax", {"dtype": np.float32})], None)


@pytest.mark.parametrize("positions", [1, 3, 4])
@pytest.mark.parametrize("convert", [np.asarray, lambda a: torch.tensor(a, requires_grad=True)])
def test_a_scale_of_lower_rank(rng, positions, convert):
    x, scale = rng.standard_normal((4, positions, 5)), np.arange(1.0, 5)[:, None]

    def call(scale):
        return wf.softmax(convert(x), scale=convert(scale)).tolist()

    if positions != 4:
        assert_allclose(call(scale), wf.softmax(x * scale[:, None]))
        return
    with pytest.warns(UserWarning, match=r"ambiguous.*taken as \(1, 4, 1\), not as \(4, 1, 1\)"):
        assert_allclose(call(scale), wf.softmax(x * scale))
    assert_allclose(call(scale[None]), wf.softmax(x * scale))
    assert_allclose(call(scale[:1]), wf.softmax(x))


def test_a_bias_that_a_neighbour_ignores():
    ban = np.array([0, 0, -np.inf])
    with pytest.warns(UserWarning, match="bias is not applied to argmax") as caught:
        assert_array_equal(wf.reduce(X, ["argmax", "softmax"], -1, bias=ban)[0], [2, 2])
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="bias is not applied to max"):
        wf.segment(["max", "logsumexp"], X, [0, 3], 1, bias=ban)
    with pytest.warns(UserWarning, match="scale is not applied to max,"):
        wf.reduce(X, ["max", "argmax", "logsumexp"], scale=2)
    wf.reduce(X, ["argmax", ("softmax", {"bias": ban})], -1)
    wf.reduce(X, ["argmax", "softmax"], -1, scale=2)


@pytest.mark.parametrize("ops", ["softmax", ["max", "log_softmax"]])
def test_reduce_has_another_default_axis_than_softmax(ops):
    with pytest.warns(UserWarning, match="over all axes"):
        got = wf.reduce(X, ops)
    assert_array_equal(got[-1], wf.reduce(X, ops, None)[-1])
    wf.reduce(X, ops, axis=None), wf.reduce(X, ops, dim=-1), wf.reduce(X[0], ops)
