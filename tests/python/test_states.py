"""Partial states and users' folds."""

import itertools
import pickle
import zlib

import numpy as np
import pytest
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf
from warpfold._call.descriptors import OPERATIONS

CUTS = [(0, 0), (0, 13), (13, 14), (14, 14), (14, 50)]
REDUCTIONS = [
    op
    for op in wf._core.OPS
    if op in wf.__all__ and not (OPERATIONS[op].maps or OPERATIONS[op].selects)
]


def merged(op, x, **options):
    return wf.merge(wf.partial(op, x[a:b], 0, start=a, **options) for a, b in CUTS)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_shards_give_the_whole(op, function, needed, rng, device):
    x = rng.integers(0, 9, (50, 4)) if "bitwise" in op else rng.standard_normal((50, 4))
    assert_allclose(
        wf.finish(merged(op, x, device=device, **needed)), function(x, 0), 1e-12, strict=True
    )
    if op != "prod":
        got = wf.finish(merged(op, x, exact=True, device=device, **needed))
        assert_array_equal(got, function(x, 0, exact=True))


def test_indices_are_global_in_a_grid(rng):
    x = rng.standard_normal((6, 3, 8))
    corners = [(row, column) for row in (3, 0) for column in (0, 4)]
    states = [
        wf.partial("argmax", x[r : r + 3, :, c : c + 4], (-1, 0), start=(c, r), whole=(8, 6))
        for r, c in corners
    ]
    assert_array_equal(wf.finish(wf.merge(states)), wf.argmax(x, (0, 2)))


def test_options_of_the_finish(rng):
    x = rng.standard_normal((50, 4))
    state = merged("var", x, correction=1)
    assert_allclose(wf.finish(state), x.var(0, ddof=1))
    assert_allclose(wf.finish(state, correction=0), x.var(0))
    assert_allclose(wf.finish(merged("sum", x, initial=10)), x.sum(0) + 10)
    out = np.zeros(4)
    assert wf.finish(merged("max", x), initial=100, out=out) is out
    assert (out == 100).all()


@pytest.mark.parametrize("scale", [None, 0.5, np.array([1.0, 2, 3, 4])])
def test_softmax_by_a_merged_state(rng, device, scale):
    x = rng.standard_normal((50, 4))
    state = merged("logsumexp", x, scale=scale)
    parts = [wf.softmax(x[a:b], 0, state=state, scale=scale, device=device) for a, b in CUTS]
    assert_allclose(
        np.concatenate(parts), scipy.special.softmax(x * (1 if scale is None else scale), 0)
    )


def test_an_array_of_scales_goes_with_its_state(rng):
    x, scale = rng.standard_normal((4, 50)), np.array([1.0, 2, 3, 4])
    state = wf.partial("logsumexp", x, 1, scale=scale)
    assert_allclose(wf.softmax(x, state=state), wf.softmax(x, scale=scale))
    loaded = wf.State.from_bytes(state.to_bytes(), scale=scale)
    assert_allclose(wf.finish(wf.merge([loaded, state])), wf.finish(state) + np.log(2))
    with pytest.raises(ValueError, match="different scales"):
        wf.merge([state, wf.partial("logsumexp", x, 1, scale=2 * scale)])
    saved = wf.partial("logsumexp", x, scale=2).to_bytes()
    assert_allclose(wf.finish(wf.State.from_bytes(saved, scale=2)), wf.logsumexp(2 * x))


def test_states_pickle_and_save(rng):
    x = rng.standard_normal((50, 4))
    state = merged("std", x, correction=1)
    assert (state.op, state.shape) == ("std", (4,))
    assert len(state.to_bytes()) == len(wf.partial("std", x[:1], 0).to_bytes())
    for loaded in (pickle.loads(pickle.dumps(state)), wf.State.from_bytes(state.to_bytes())):
        assert_array_equal(wf.finish(loaded), wf.finish(state))


def test_damaged_bytes_are_refused():
    saved = wf.partial("sum", np.ones((2, 3)), 0).to_bytes()
    flipped = [saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :] for at in range(len(saved))]
    for damaged in (b"", saved[:-1], saved + b"0", *flipped):
        with pytest.raises(ValueError, match=r"state|bytes"):
            wf.State.from_bytes(damaged)


def test_altered_headers_with_valid_checksums():
    saved, refused = wf.partial("var", np.ones((2, 3)), 0).to_bytes(), 0
    for at, value in itertools.product([*range(8, 112), 256, 264], (0, 1, 5, 12, 23, 26, 255)):
        header = saved[:at] + bytes([value]) + saved[at + 1 : 1020]
        body = header + zlib.crc32(header).to_bytes(4, "little") + saved[1024:-4]
        try:
            state = wf.State.from_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
            assert wf.finish(wf.merge([state, state])).shape == state.shape
        except ValueError:
            refused += 1
    assert refused > 100


def test_states_that_differ_are_refused():
    x = np.ones((2, 3))
    state = wf.partial("sum", x, 0)
    others = [wf.partial("max", x, 0), wf.partial("sum", x, 1), wf.partial("sum", x, 0, exact=True)]
    for other in others:
        with pytest.raises(ValueError, match="do not match"):
            wf.merge([state, other])


def test_a_fold_with_several_results(top_two, rng, device):
    x = rng.standard_normal((50, 4)).astype(np.float32)
    order = np.argsort(-x, 0)
    state = pickle.loads(pickle.dumps(merged(top_two, x, device=device)))
    swapped = top_two(x.astype(">f4"), axis=0)
    for got in (top_two(x, axis=0, device=device), wf.finish(state), swapped):
        got = pickle.loads(pickle.dumps(got))
        assert_array_equal([got.first_index, got.second_index], order[:2])
        assert_array_equal(got.first, x.max(0), strict=True)
    total, top = wf.reduce(x, ["sum", top_two], device=device)
    assert (total, top.first) == (pytest.approx(x.sum(), abs=1e-4), x.max())


def test_a_fold_with_two_inputs(weighted_mean, rng, device):
    x, weights = rng.standard_normal((6, 50)), rng.random(50)
    assert_allclose(weighted_mean(x, weights, axis=1, device=device), np.average(x, 1, weights))
    got = wf.segment(weighted_mean, x[0], [0, 20, 50], second=weights, device=device)
    assert_allclose(got[1], np.average(x[0, 20:], weights=weights[20:]))
    with pytest.raises(ValueError, match="2 inputs"):
        weighted_mean(x)


def test_a_fold_with_parameters(entropy, rng, device):
    x, params = rng.standard_normal((50, 4)), {"scale": 0.5}
    want = scipy.stats.entropy(scipy.special.softmax(x / 2, 0))
    assert_allclose(entropy(x, axis=0, params=params, device=device), want)
    saved = merged(entropy, x, params=params).to_bytes()
    assert_allclose(wf.finish(wf.State.from_bytes(saved, fold=entropy, params=params)), want)
    with pytest.raises(TypeError, match="scale"):
        entropy(x, params={"temperature": 2})
    with pytest.raises(TypeError, match="scale must be a real number"):
        entropy(x, params={"scale": 1j})
    with pytest.raises(ValueError, match="from_bytes as fold"):
        wf.finish(wf.State.from_bytes(saved))


def test_a_state_keeps_the_parameters_it_was_made_with(entropy):
    x, params = np.arange(5.0), {"scale": 0.5}
    state, want = wf.partial(entropy, x, params=params), entropy(x, params=params)
    params["scale"] = 2
    assert wf.finish(state) == pytest.approx(want)
    with pytest.raises(ValueError, match="different params"):
        wf.merge([state, wf.partial(entropy, x, params=params)])


COUNT_AND_SUM = """#define STATE(FIELD, ARRAY) FIELD(wf_i64, n) FIELD(wf_real, sum)
#define RESULTS(FIELD) FIELD(wf_i64, n) FIELD(wf_real, sum)
WF_FN state identity(params p) { state s = {0, 0}; return s; }
WF_FN state step(state s, item e, params p) { s.n += 1; s.sum += e.x; return s; }
WF_FN state merge(state a, state b, params p) { a.n += b.n; a.sum += b.sum; return a; }
WF_FN results finish(state s, params p) { results r = {s.n, s.sum}; return r; }
"""


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("device", [device for device in wf.devices() if device.has_f64], ids=str)
def test_dtype_is_that_of_a_folds_real_results(order, device):
    fold, x = wf.Fold(COUNT_AND_SUM), np.array([1, 2**-30], f"{order}f4")
    assert fold(x, device=device) == (2, 1)
    assert fold(x, dtype=np.float64, device=device) == (2, 1 + 2**-30)
    out = np.zeros((), np.int64), np.zeros((), np.float64)
    assert fold(x, out=out, device=device) == (2, 1 + 2**-30)


COUNT_ABOVE = """#define STATE(FIELD, ARRAY) FIELD(wf_i64, count)
#define RESULTS(FIELD) FIELD(wf_i64, count)
WF_FN state identity(params p) { state s = {0}; return s; }
WF_FN state step(state s, item e, params p) { s.count += e.x > LIMIT; return s; }
WF_FN state merge(state a, state b, params p) { a.count += b.count; return a; }
WF_FN results finish(state s, params p) { results r = {s.count}; return r; }
"""


def test_constants_and_compile_errors(device):
    x = np.arange(10, dtype=np.int32)
    assert wf.Fold(COUNT_ABOVE, constants={"LIMIT": 6})(x, device=device) == 3
    with pytest.raises(wf.CompileError, match=r"above\.fold\W+4\b"):
        wf.Fold(COUNT_ABOVE, name="above.fold")(x, device=device)
