"""The losses and the soft cap, by every route through the package, against PyTorch in float64.
The conformance suite holds their arithmetic to the contract over the whole range of each type."""

import hashlib
import math
import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import warpfold as wf
from warpfold._call import tiles
from warpfold._frameworks import torch_autograd

INF, NAN, LN2, LN3 = math.inf, math.nan, math.log(2), math.log(3)
LOSSES = ("cross_entropy", "entropy", "kl_div")


def reference(op, x, axis, where=None, scale=1, bias=0, softcap=0, **own):
    """Over one axis. Left-out positions get a logit that no probability survives."""

    def log_probabilities(x):
        z = scale * x.double()
        z = (softcap * torch.tanh(z / softcap) if softcap else z) + bias
        return (z if where is None else z.masked_fill(~where, -1e4)).log_softmax(axis)

    counts, log_p = torch.ones_like(x) if where is None else where, log_probabilities(x)
    if op == "entropy":
        return -(log_p.exp() * log_p).sum(axis)
    if op == "kl_div":
        return (log_p.exp() * (log_p - log_probabilities(own["q_logits"].expand(x.shape)))).sum(
            axis
        )
    labels, smoothing = own["labels"], own.get("label_smoothing", 0)
    ignored = labels == own.get("ignore_index", -100)
    picked = log_p.gather(axis, labels.masked_fill(ignored, 0).unsqueeze(axis)).squeeze(axis)
    mean = (log_p * counts).sum(axis) / counts.sum(axis)
    return (-(1 - smoothing) * picked - smoothing * mean).masked_fill(ignored, 0)


def draw(seed, device="cpu"):
    """A loss, its input, its axis and its options."""
    rng = np.random.default_rng(seed)
    op, shape = LOSSES[seed % 3], rng.permutation([3, 3, rng.choice([2, 21, 70])]).tolist()
    axis = int(rng.integers(3))

    def normal(*shape):
        return torch.tensor(rng.standard_normal(shape), device=device)

    kept = [1 if a == axis else n for a, n in enumerate(shape)]
    labels = torch.tensor(rng.integers(0, shape[axis], kept), device=device)
    is_label = labels == torch.arange(shape[axis], device=device).view(
        [-1 if a == axis else 1 for a in range(3)]
    )
    choices = {
        "where": (normal(*shape) > -0.5) | is_label,
        "scale": normal(*kept).exp() if rng.random() < 0.5 else 0.7,
        "bias": normal(*shape[rng.integers(3) :]),
        "softcap": 2.5,
    }
    if op == "cross_entropy":
        choices |= {"label_smoothing": 0.2, "ignore_index": 1}
    options = {name: value for name, value in choices.items() if rng.random() < 0.5}
    if op == "cross_entropy":
        options["labels"] = labels.squeeze(axis)
    if op == "kl_div":
        options["q_logits"] = normal(*shape[rng.integers(2) :])
    return op, 2 * normal(*shape), axis, options


def as_numpy(options):
    return {n: v.numpy() if isinstance(v, torch.Tensor) else v for n, v in options.items()}


def by_tiles(op, x, axis, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE", 16)
        return getattr(wf, op)(x.astype(x.dtype.newbyteorder()), axis=axis, **options)


def by_states(op, x, axis, **options):
    states = []
    for start, stop in [(1, x.shape[axis]), (0, 1), (1, 1)]:
        box = (*[slice(None)] * axis, slice(start, stop))
        cut = options.keys() & {"where", "bias", "q_logits"}
        own = {name: np.broadcast_to(options[name], x.shape)[box] for name in cut}
        states.append(wf.partial(op, x[box], axis, start=start, **options | own))
    return wf.finish(pickle.loads(pickle.dumps(wf.merge(states))))


def by_dask(op, x, axis, **options):
    da = pytest.importorskip("dask.array")
    return getattr(wf, op)(da.from_array(x, 2 + max(x.shape) // 4), axis=axis, **options).compute(
        scheduler="sync"
    )


@pytest.mark.parametrize("seed", range(45))
def test_results_by_every_route(seed, device):
    op, x, axis, options = draw(seed)
    want, exact = reference(op, x, axis, **options), []
    options = as_numpy(options) | {"device": device}
    whole = partial(wf.reduce, ops=op)
    for route in (lambda op, x, axis, **o: whole(x, axis=axis, **o), by_tiles, by_states, by_dask):
        assert_close(torch.tensor(route(op, x.numpy(), axis, **options)), want)
        exact.append(route(op, x.numpy(), axis, **options, exact=True).tobytes())
    assert len(set(exact)) == 1
    assert_close(torch.tensor(np.frombuffer(exact[0])).view(want.shape), want)


def learning(x, options, names):
    leaves = {n: v.clone().requires_grad_() for n, v in options.items() if n in names}
    return x.clone().requires_grad_(), options | leaves, [*leaves.values()]


@pytest.mark.parametrize("seed", range(45))
def test_gradients(seed, torch_device):
    op, x, axis, options = draw(seed, torch_device)
    tensors = [n for n in ("q_logits", "bias", "scale") if torch.is_tensor(options.get(n))]
    x, options, others = learning(x, options, tensors[: 1 + seed % 2 * 2])
    want = reference(op, x, axis, **options)
    weights = want.detach().cos()
    wanted = torch.autograd.grad(want, [x, *others], weights, create_graph=True)
    for exact in (False, True):
        for again in (False, True):
            got = getattr(wf, op)(x, axis=axis, exact=exact, **options)
            found = torch.autograd.grad(got, [x, *others], weights, create_graph=again)
            assert_close(found, wanted)
    second = [torch.autograd.grad(each[0].square().sum(), [x, *others]) for each in (found, wanted)]
    assert_close(*second)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("op", ["logsumexp", "softmax", "log_softmax"])
def test_softcap(torch_device, op, exact):
    x, bias = torch.randn(2, 4, 30, dtype=torch.float64, device=torch_device).mul(3)
    scale = x[:, :1].sigmoid()
    for learnt in ([], ["bias", "scale"]):
        x, options, others = learning(x.detach(), {"bias": bias, "scale": scale}, learnt)
        got = getattr(wf, op)(x, 1, softcap=2, exact=exact, **options)
        want = getattr(torch, op)(2 * torch.tanh(options["scale"] * x / 2) + options["bias"], 1)
        assert_close(got, want)
        gradients = [torch.autograd.grad(y, [x, *others], want.detach().sin()) for y in (got, want)]
        assert_close(*gradients)
    row = torch.tensor([-INF, INF, -1e30, 0], device=torch_device)
    want = getattr(torch, op)(torch.tensor([-INF, 3, -3, 0], device=torch_device), 0)
    assert_close(getattr(wf, op)(row, softcap=3, scale=1e30, exact=exact), want)


def labelled(labels, **options):
    return partial(wf.cross_entropy, labels=labels, **options)


HARD_CASES = [
    (labelled([-100, 0]), [[-INF, -INF], [0, 0]], [0, LN2], [[0, 0], [-0.5, 0.5]]),
    (labelled([-100]), [[NAN, INF]], [0], [[0, 0]]),
    (labelled([0, 1], ignore_index=0), [[1, 2], [0, 0]], [0, LN2], [[0, 0], [0.5, -0.5]]),
    (
        labelled([-2, 3, 2**32 + 1, 1]),
        [[0, 0, 0]] * 4,
        [NAN, NAN, NAN, LN3],
        [[NAN] * 3] * 3 + [[1 / 3, -2 / 3, 1 / 3]],
    ),
    (labelled(2), [5e8] * 3, LN3, [1 / 3, 1 / 3, -2 / 3]),
    (labelled(0), [20, 0], 2.0611536e-9, [-2.0611536e-9, 2.0611536e-9]),
    (labelled(0), [69, 0], math.exp(-69), [-math.exp(-69), math.exp(-69)]),
    (labelled(0, where=[False, True]), [1, 2], INF, [0, 1]),
    (labelled(0, where=False), [1, 2], NAN, [0, 0]),
    (
        labelled(0, where=[True, False, True], label_smoothing=0.5),
        [0, NAN, 0],
        LN2,
        [-0.25, 0, 0.25],
    ),
    (labelled(0, label_smoothing=0.5), [0, -3e38, -3e38], 1e38, [1 / 3, -1 / 6, -1 / 6]),
    (wf.entropy, [0, LN3, -INF], 0.5623351, [0.2059898, -0.2059898, 0]),
    (wf.entropy, [60000, -60000], 0, [0, 0]),
    (partial(wf.kl_div, q_logits=[7, 7, -INF]), [0, -INF, -INF], LN2, [0, 0, 0]),
    (partial(wf.kl_div, q_logits=[0, -INF]), [0, -200], INF, [NAN, NAN]),
    (partial(wf.kl_div, q_logits=[1e7, 1e7 + 1]), [-5, -4], 0, [0, 0]),
    (partial(wf.kl_div, q_logits=[0, NAN, 0], skip_nan=True), [1, 9, 1], 0, [0, 0, 0]),
]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("function", "values", "loss", "gradient"), HARD_CASES)
def test_hard_cases(torch_device, function, values, loss, gradient, exact):
    tensor = partial(torch.tensor, dtype=torch.float32, device=torch_device)
    x = tensor(values, requires_grad=True)
    got = function(x, exact=exact)
    assert_close(got, tensor(loss), rtol=2e-5, atol=0, equal_nan=True)
    (found,) = torch.autograd.grad(got.sum(), x)
    assert_close(found, tensor(gradient), rtol=2e-5, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_halves_give_float32_and_gradients_of_their_own_type(torch_device, dtype):
    x = torch.randn(5, 1000, device=torch_device).to(dtype).requires_grad_()
    labels = torch.arange(5, device=torch_device, dtype=torch.int32)
    got = wf.cross_entropy(x, labels, label_smoothing=0.1)
    want = F.cross_entropy(x.float(), labels.long(), reduction="none", label_smoothing=0.1)
    assert_close(got, want)
    assert_close(*(torch.autograd.grad(loss.sum(), x) for loss in (got, want)))


def test_labels_line_up_with_the_kept_axes(rng):
    x, labels = rng.standard_normal((4, 4, 4)), rng.integers(0, 4, (4, 1))
    want = wf.cross_entropy(x, np.broadcast_to(labels, (4, 4))[..., None])
    assert (wf.cross_entropy(x, labels) == want).all()
    assert (wf.cross_entropy(x, labels.tolist()) == want).all()
    flat = wf.cross_entropy(x.reshape(4, 16), 4 * labels[:, 0] + 1)
    np.testing.assert_allclose(wf.cross_entropy(x, 4 * labels[:, 0] + 1, (1, 2)), flat, 1e-14)


def test_segments(torch_device):
    x = torch.randn(12, dtype=torch.float64, device=torch_device, requires_grad=True)
    got = wf.segment("cross_entropy", x, [1, 4, 11], labels=[2, 0])
    want = -torch.stack([x[1:4].log_softmax(0)[2], x[4:11].log_softmax(0)[0]])
    assert_close(got, want)
    (wanted,) = torch.autograd.grad(want.sum(), x)
    for again in (False, True):
        (found,) = torch.autograd.grad(got.sum(), x, create_graph=again, retain_graph=True)
        assert_close(found, wanted)
    assert wf.segment("cross_entropy", x, [1, 4, 11], labels=[3, 0])[0].isnan()


@pytest.mark.parametrize("offsets", [None, [1, 4, 45]])
def test_the_gradient_of_a_tensor_that_is_read_in_tiles(monkeypatch, offsets):
    monkeypatch.setattr(tiles, "TILE", 16)
    x = torch.randn(50, 2, dtype=torch.float64, requires_grad=True)
    negated, labels = torch.complex(x, x).conj().imag, [[2, 1], [40, 0]] if offsets else [40, 0]
    assert negated.is_neg()
    loss = (
        partial(wf.segment, offsets=offsets)
        if offsets
        else lambda op, x, **o: wf.reduce(x, op, **o)
    )
    found = [
        torch.autograd.grad(loss("cross_entropy", each, axis=0, labels=labels).sum(), x)
        for each in (negated, -x)
    ]
    assert_close(*found)


def test_several_results_share_one_read(rng, device):
    x, labels = rng.standard_normal((6, 500), np.float32), np.arange(6)
    ops = [("cross_entropy", {"labels": labels}), "entropy", "argmax"]
    loss, entropy, best = wf.reduce(x, ops, axis=-1, device=device)
    np.testing.assert_allclose(loss, wf.cross_entropy(x, labels), 1e-5)
    np.testing.assert_allclose(entropy, wf.entropy(x), 1e-5)
    assert (best == x.argmax(1)).all()
    assert "read 1 of 1" in wf.explain(ops, x, axis=-1, device=device)


def test_a_saved_state_needs_its_labels_again(rng):
    x, labels = rng.standard_normal((3, 8)), np.array([0, 5, 2])
    options = {"labels": labels, "ignore_index": 2, "label_smoothing": 0.1, "softcap": 2}
    saved = wf.partial("cross_entropy", x, 1, **options).to_bytes()
    assert saved[8] == 2  # a format that release 1.0 refuses
    got = wf.finish(wf.State.from_bytes(saved, labels=labels))
    assert (got == wf.cross_entropy(x, **options)).all()
    with pytest.raises(ValueError, match="needs them again"):
        wf.finish(wf.State.from_bytes(saved))
    for name in options.keys() - {"labels"}:
        states = [wf.partial("cross_entropy", x, 1, **options | own) for own in ({}, {name: 1})]
        with pytest.raises(ValueError, match=f"differ in {name}"):
            wf.merge(states)
    assert wf.partial("logsumexp", x, 1, softcap=2).header[8] == 2


def test_the_gradient_may_overwrite_the_logits(torch_device):
    x = torch.randn(4, 300, device=torch_device, requires_grad=True)
    labels = torch.arange(4, device=torch_device)
    (want,) = torch.autograd.grad(F.cross_entropy(2 * x, labels, reduction="sum"), x)
    for overwrites in (False, True):
        logits = 2 * x
        loss = wf.cross_entropy(logits, labels, overwrite_logits=overwrites).sum()
        assert torch.equal(logits, 2 * x)
        assert_close(torch.autograd.grad(loss, x, retain_graph=True)[0], want)
        assert_close(logits, want / 2 if overwrites else 2 * x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    assert_close(wf.cross_entropy(2 * x.detach(), labels, overwrite_logits=True).sum(), loss)


def test_under_compile_vmap_and_func(torch_device):
    x, q = torch.randn(2, 3, 4, 9, dtype=torch.float64, device=torch_device)
    labels = torch.randint(9, (3, 4), device=torch_device)

    def loss(x, q, labels):
        of_labels = wf.cross_entropy(x, labels, label_smoothing=0.1, overwrite_logits=True)
        return wf.sum(of_labels + wf.entropy(q, softcap=3) + wf.kl_div(x, q, dim=-1))

    def plain(x, q, labels):
        of_labels = reference("cross_entropy", x, 2, labels=labels, label_smoothing=0.1)
        others = reference("entropy", q, 2, softcap=3) + reference("kl_div", x, 2, q_logits=q)
        return (of_labels + others).sum()

    want = torch.func.grad(plain, (0, 1))(x, q, labels)
    assert_close(torch.vmap(torch.func.grad(loss, (0, 1)))(x, q, labels), want)
    leaves = [x.requires_grad_(), q.requires_grad_()]
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    assert_close(torch.autograd.grad(compiled(*leaves, labels), leaves), want)


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (TypeError, "needs labels", lambda x: wf.cross_entropy(x)),
        (TypeError, "got labels twice", lambda x: wf.cross_entropy(x, 0, labels=0)),
        (TypeError, "another name", lambda x: wf.entropy(x, 0, dim=0)),
        (TypeError, "take the sum or mean", lambda x: wf.cross_entropy(x, 0, reduction="mean")),
        (ValueError, "labels is NULL", lambda x: wf.reduce(x, "cross_entropy", 1)),
        (ValueError, "labels has dtype f64", lambda x: wf.cross_entropy(x, x[:, 0])),
        (ValueError, r"labels has shape \(3,\)", lambda x: wf.cross_entropy(x, [0, 1, 2])),
        (ValueError, "from 0 to 1", lambda x: wf.cross_entropy(x, 0, label_smoothing=1.5)),
        (ValueError, "from 0 to 1", lambda x: wf.cross_entropy(x, 0, label_smoothing=NAN)),
        (ValueError, "whole number", lambda x: wf.cross_entropy(x, 0, ignore_index=0.5)),
        (ValueError, "softcap is -1", lambda x: wf.softmax(x, softcap=-1)),
        (ValueError, "softcap is inf", lambda x: wf.entropy(x, softcap=INF)),
        (ValueError, "does not broadcast", lambda x: wf.kl_div(x, x.T)),
    ],
)
def test_refusals(error, cause, call):
    with pytest.raises(error, match=cause):
        call(np.ones((2, 3)))


def hash_of_exact_results(torch_device="cpu"):
    """The inputs come of integer arithmetic, so that they are the same everywhere too."""
    numbers = (torch.arange(2 * 6 * 777) ** 2 * 7919 % 4093 - 2046).view(2, 6, 777) / 128
    labels, digest = (
        torch.tensor([0, 776, -100, 5, 400, 777], device=torch_device),
        hashlib.sha256(),
    )
    for dtype in (torch.bfloat16, torch.float32, torch.float64):
        x, q = (part.to(torch_device, dtype).requires_grad_() for part in numbers)
        for options in ({}, {"scale": 0.37, "bias": q.detach()[0]}, {"softcap": 7}):
            results = [
                wf.cross_entropy(x, labels, exact=True, **options),
                wf.cross_entropy(x, labels, label_smoothing=0.1, exact=True, **options),
                wf.entropy(x, exact=True, **options),
                wf.kl_div(x, q, exact=True, **options),
            ]
            found = [wf.softmax(x.detach(), exact=True, **options)]
            for y in results:
                found += [y, *torch.autograd.grad(y.sum(), [x, q][: 1 + (y is results[-1])])]
            for tensor in found:
                digest.update(tensor.detach().cpu().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()[:16]


def test_exact_results_and_gradients_are_as_recorded(torch_device):
    recorded = "404d0316895b193c"
    assert hash_of_exact_results(torch_device) == recorded
    environment = os.environ | {"WARPFOLD_ISA": "baseline"}
    printed = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    assert printed.strip() == recorded


if __name__ == "__main__":
    print(hash_of_exact_results())


@pytest.mark.parametrize("op", ["cross_entropy", "entropy", "kl_div"])
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("keepdims", [False, True])
def test_saved_statistics_change_no_gradient(op, exact, keepdims, torch_device, monkeypatch):
    normal = partial(torch.randn, device=torch_device)
    x, q = normal(5, 300), normal(5, 300)
    seed = normal(5, *[1] * keepdims)
    labels = torch.tensor([0, 299, -100, 300, 7], device=x.device)
    options = {"where": normal(300) > -2, "scale": 0.5, "exact": exact, "keepdims": keepdims}
    if op == "cross_entropy":
        options |= {"labels": labels, "label_smoothing": 0.1, "overwrite_logits": True}

    def results(saves):
        monkeypatch.setattr(torch_autograd, "_is_worth_saving", lambda *_: saves)
        given = [each.clone().requires_grad_() for each in (x, q)[: 1 + (op == "kl_div")]]
        y = getattr(wf, op)(*(each * 1 for each in given), **options)
        assert hasattr(y.grad_fn, "statistics") == saves
        return y, *torch.autograd.grad(y, given, seed)

    bound = 0 if exact else 1e-6
    torch.testing.assert_close(
        results(True), results(False), rtol=bound, atol=bound, equal_nan=True
    )


def test_segments_and_groups_save_no_statistics(monkeypatch):
    monkeypatch.setattr(torch_autograd, "_is_worth_saving", lambda *_: True)
    x = torch.zeros(2, 6, requires_grad=True)
    segments = wf.segment("entropy", x, torch.tensor([0, 2, 6]), axis=1)
    groups = wf.group("entropy", x, torch.tensor([0, 1, 1, 0, 1, 1]), 2, axis=1)
    for y in (segments, groups):
        torch.testing.assert_close(y, torch.tensor([2.0, 4.0]).log().expand(2, 2))
