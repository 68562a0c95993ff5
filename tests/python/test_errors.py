"""Bad arguments get an error that names the cause, and nothing is written."""

from pathlib import Path

import numpy as np
import pytest

import warpfold as wf

X = np.ones((2, 3), np.float32)
HUGE = np.broadcast_to(np.float32(1), (1 << 23, 1 << 22))
READ_ONLY = np.broadcast_to(np.float32(0), (3,))

REFUSED = [
    (lambda: wf.sum(X, 1.0), TypeError, "axis must be"),
    (lambda: wf.sum(X, True), TypeError, "axis must be"),
    (lambda: wf.sum(np.array(["a"])), TypeError, "unsupported element type"),
    (lambda: wf.sum(np.zeros(2, "M8[s]")), TypeError, "unsupported element type"),
    (lambda: wf.sum(np.zeros(2, np.longdouble)), TypeError, "unsupported element type"),
    (lambda: wf.sum(None), TypeError, "unsupported element type"),
    (lambda: wf.sum(X, dtype=object), TypeError, "unsupported element type"),
    (lambda: wf.sum(X, dtype=np.int32), ValueError, "result type is i32"),
    (lambda: wf.sum(X + 0j, dtype=np.float64), ValueError, "result type is f64"),
    (lambda: wf.softmax(np.arange(3)), ValueError, "softmax takes"),
    (lambda: wf.bitwise_or(X), ValueError, "bitwise_or takes"),
    (lambda: wf.prod(X, exact=True), ValueError, "exact"),
    (lambda: wf.max(X[:, :0], 1), ValueError, "empty axis"),
    (lambda: wf.argmax(X[:, :0], 1), ValueError, "empty axis"),
    (lambda: wf.sum(X, where=X), ValueError, "where"),
    (lambda: wf.sum(X, where=np.ones(2, bool)), ValueError, "where"),
    (lambda: wf.sum(X, initial="1"), TypeError, "initial must be a number"),
    (lambda: wf.sum(X, initial=X), TypeError, "initial must be a number"),
    (lambda: wf.sum(X, initial=1j), ValueError, "initial"),
    (lambda: wf.max(np.uint8([1]), initial=300), ValueError, "initial"),
    (lambda: wf.norm(X, ord=0), ValueError, "ord"),
    (lambda: wf.norm(X, ord=3), ValueError, "ord"),
    (lambda: wf.softmax(X, scale=0), ValueError, "scale"),
    (lambda: wf.softmax(X, scale=-1.0), ValueError, "scale"),
    (lambda: wf.softmax(X, scale=np.nan), ValueError, "scale"),
    (lambda: wf.softmax(X, scale=X), ValueError, "scale"),
    (lambda: wf.softmax(X, bias=np.ma.masked_all(3)), ValueError, "bias has masked"),
    (lambda: wf.softmax(X, bias=[True, False, True]), ValueError, "bias has dtype bool"),
    (lambda: wf.softmax(X, state=X), TypeError, "state must be a State"),
    (lambda: wf.softmax(X, state=()), TypeError, "state must be a State"),
    (lambda: wf.sum(X, 0, out=[0, 0, 0]), TypeError, "out must be an array"),
    (lambda: wf.sum(X, 0, out=READ_ONLY), ValueError, "read-only"),
    (lambda: wf.sum(X, 0, out=np.empty(2, np.float32)), ValueError, "out has shape"),
    (lambda: wf.sum(X, 0, out=np.empty((1, 3), np.float32)), ValueError, "out has shape"),
    (lambda: wf.sum(X, 0, keepdims=True, out=np.empty(3)), ValueError, "out has shape"),
    (lambda: wf.sum(X, 0, out=np.ma.zeros(3)), TypeError, "no mask"),
    (lambda: wf.sum(X, 0, out=np.empty(3), dtype=np.float32), TypeError, "out holds float64"),
    (lambda: wf.sum(X, 0, out=X[0]), ValueError, "overlaps"),
    (lambda: wf.sum(HUGE), ValueError, r"2\^44"),
    (lambda: wf.softmax(HUGE), ValueError, r"2\^44"),
    (lambda: wf.sum(X, device="abacus"), ValueError, "abacus"),
    (lambda: wf.sum(X, device="cuda:63"), wf.UnavailableError, "(?i)cuda"),
    (lambda: wf.sum(X, device=0), TypeError, "device must be a name"),
    (lambda: wf.reduce(X, []), TypeError, "one or more"),
    (lambda: wf.reduce(X, ["sum", "mode"]), ValueError, "'mode' is not an operation"),
    (lambda: wf.reduce(X, ["sum", "min"], correction=1), TypeError, "correction"),
    (lambda: wf.reduce(X, [("sum", {"ord": 1})]), TypeError, "sum takes no option 'ord'"),
    (lambda: wf.reduce(X, ["sum", "min"], out=X), TypeError, "its own out"),
    (lambda: wf.segment("sum", X, [0, 2, 1]), ValueError, "offsets"),
    (lambda: wf.segment("sum", X, [0, 3]), ValueError, "offsets"),
    (lambda: wf.segment("sum", X, [0.0, 1.0]), ValueError, "offsets"),
    (lambda: wf.segment("sum", X, None), TypeError, "offsets"),
    (lambda: wf.partial("softmax", X), ValueError, "logsumexp"),
    (lambda: wf.partial("argmax", X, 0, start=-1), ValueError, "start"),
    (lambda: wf.partial("argmax", X, 0, start=(1, 2, 3)), ValueError, "start"),
    (lambda: wf.Fold(Path("top_two.fold")), TypeError, "source must be the fold's text"),
    (lambda: wf.merge([]), ValueError, "no states"),
    (lambda: wf.merge([X]), TypeError, "State"),
    (lambda: wf.finish(X), TypeError, "State"),
]


@pytest.mark.parametrize(("call", "kind", "message"), REFUSED, ids=[row[2] for row in REFUSED])
def test_refused(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
    assert (X == 1).all()


@pytest.mark.parametrize("axis", [2, -3, (0, 2), (0, -2), 1 << 70])
def test_a_bad_axis_is_a_value_error_and_an_index_error(axis):
    with pytest.raises(ValueError, match="axis") as caught:
        wf.sum(X, axis)
    assert isinstance(caught.value, IndexError)


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_refused_call_writes_nothing(order):
    x, good = X.astype(f"{order}f4"), np.full(3, 7, np.float32)
    with pytest.raises(ValueError, match="shape"):
        wf.reduce(x, [("sum", {"out": good}), ("max", {"out": np.empty(4, np.float32)})], 0)
    assert (good == 7).all()
