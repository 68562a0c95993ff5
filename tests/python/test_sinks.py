"""`sink` and `bias_scale`, against a softmax over one more column."""

import math

import dask.array as da
import numpy as np
import pytest
import torch
from torch.testing import assert_close

import warpfold as wf

INF = math.inf
OPS = ["logsumexp", "softmax", "log_softmax"]
each_op = pytest.mark.parametrize("op", OPS)
each_mode = pytest.mark.parametrize("exact", [False, True])


def reference(op, x, sink=-INF, scale=1, bias=0, bias_scale=1, softcap=0):
    """Over the last axis. Arrays have the input's rank."""
    z = x.double() * scale
    z = (softcap * torch.tanh(z / softcap) if softcap else z) + bias * bias_scale
    column = torch.as_tensor(sink, dtype=z.dtype, device=z.device).expand(*z.shape[:-1], 1)
    result = getattr(torch, op)(torch.cat([z, column], -1), -1)
    return result if op == "logsumexp" else result[..., :-1]


def attention(keys, device="cpu", dtype=torch.float32):
    generator = torch.Generator().manual_seed(keys)
    shapes = {"x": (2, 3, 5, keys), "bias": (5, keys), "sink": (1, 3, 1, 1)}
    shapes |= {"bias_scale": (1, 3, 1, 1), "scale": (2, 1, 1, 1)}
    given = {n: torch.randn(shape, generator=generator, dtype=dtype) for n, shape in shapes.items()}
    given["scale"] = given["scale"].abs() + 0.5
    return {name: tensor.to(device) for name, tensor in given.items()}


@each_op
@each_mode
@pytest.mark.parametrize("keys", [3, 70, 40000])
def test_one_for_each_head(torch_device, op, exact, keys):
    given = attention(keys, torch_device)
    want = reference(op, **given).float()
    given |= {name: given[name].view(3, 1) for name in ("sink", "bias_scale")}
    assert_close(getattr(wf, op)(axis=-1, exact=exact, **given), want, rtol=2e-5, atol=1e-6)


@each_mode
def test_special_values(device, exact):
    x = np.array([[0, 0], [-INF, -INF], [0, 0], [0, 0], [-INF, -INF], [1e4, 1e4]], np.float32)
    own = {"sink": [0, 7, -INF, math.nan, -INF, 1e4], "exact": exact, "device": device}
    third, nan = [1 / 3] * 2, [math.nan] * 2
    np.testing.assert_allclose(
        wf.softmax(x, **own), [third, [0, 0], [0.5, 0.5], nan, nan, third], rtol=1e-6
    )
    want = [math.log(3), 7, math.log(2), math.nan, -INF, 1e4 + math.log(3)]
    np.testing.assert_allclose(wf.logsumexp(x, 1, **own), want, rtol=1e-6)
    assert wf.log_softmax(x[:1], sink=1e30, exact=exact, device=device)[0, 0] == np.float32(-1e30)
    assert wf.logsumexp(x[:, :0], 1, sink=0, exact=exact, device=device).tolist() == [0] * 6
    assert wf.softmax(x[0], bias=x[5], bias_scale=0, device=device).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("sink is nan", {"sink": math.nan}),
        ("sink is 1.*e.300", {"sink": 1e300}),
        ("no bias", {"bias_scale": 2}),
        ("bias_scale is inf", {"bias": [0.0], "bias_scale": INF}),
        ("sinks? has shape", {"sink": np.zeros(3)}),
    ],
)
def test_refusals(message, options):
    with pytest.raises(ValueError, match=message):
        wf.softmax(np.zeros((2, 3), np.float32), **options)


@pytest.mark.parametrize("as_arrays", [False, True])
def test_a_sink_enters_once_however_the_slice_is_cut(rng, as_arrays):
    x, bias = rng.standard_normal((2, 4, 30))
    own = {"sink": rng.standard_normal(4), "bias_scale": rng.standard_normal(4)}
    own = own if as_arrays else {"sink": 1.5, "bias_scale": -2}
    cuts = [slice(0, 7), slice(7, 7), slice(7, 30)]
    parts = [wf.partial("logsumexp", x[:, c], 1, bias=bias[:, c], exact=True, **own) for c in cuts]
    saved = wf.merge(parts).to_bytes()
    state = wf.State.from_bytes(saved, **own)
    assert state.header[8] == 2
    assert (wf.finish(state) == wf.logsumexp(x, 1, bias=bias, exact=True, **own)).all()
    whole = wf.softmax(x, bias=bias, exact=True, **own)
    assert (wf.softmax(x[:, :7], bias=bias[:, :7], state=state) == whole[:, :7]).all()
    lazy = wf.softmax(da.from_array(x, (3, 8)), bias=bias, exact=True, **own)
    assert (lazy.compute() == whole).all()
    other = wf.partial("logsumexp", x, 1, bias=bias, exact=True, bias_scale=own["bias_scale"])
    with pytest.raises(ValueError, match="differ in sink"):
        wf.merge([state, other])
    if as_arrays:
        with pytest.raises(ValueError, match="give them again"):
            wf.finish(wf.State.from_bytes(saved))


@each_op
@each_mode
@pytest.mark.parametrize("learned", ["x", "sink", "bias", "bias_scale", "scale"])
def test_gradients(torch_device, op, exact, learned):
    given = attention(9, torch_device)
    given[learned].requires_grad_()
    got, want = getattr(wf, op)(axis=-1, exact=exact, **given), reference(op, **given)
    gradient = torch.linspace(-1, 2, got.numel(), device=torch_device).view(got.shape)
    got, want = (torch.autograd.grad(y, given[learned], gradient)[0] for y in (got, want))
    assert_close(got, want, rtol=1e-4, atol=1e-5)


@each_op
def test_second_derivatives(op):
    given = attention(2, dtype=torch.float64)
    x, sink = given["x"][:1, :, :2].requires_grad_(), given["sink"].requires_grad_()
    assert torch.autograd.gradgradcheck(lambda x, s: getattr(wf, op)(x, -1, sink=s), (x, sink))


def test_the_gradient_of_a_sink_survives_an_offset():
    x = torch.linspace(0, 1, 8)[None] + 3e4
    sink = torch.full((1, 1), 3e4 + 1, requires_grad=True)
    results = wf.logsumexp(x, 1, sink=sink), reference("logsumexp", x, sink)
    got, want = (torch.autograd.grad(y.sum(), sink)[0] for y in results)
    assert_close(got, want, rtol=1e-5, atol=0)


def test_scans_and_segments():
    x = torch.linspace(-1, 1, 12, dtype=torch.float64).view(2, 6).requires_grad_()
    sink = torch.tensor([[0.3, -1], [2, 0]], dtype=torch.float64, requires_grad=True)
    offsets = torch.tensor([1, 4, 6])
    got = wf.segment("softmax", x, offsets, 1, sink=sink)
    assert_close(got[:, 1:4], reference("softmax", x[:, 1:4], sink[:, :1]))
    got = wf.scan("logsumexp", x, 1, sink=sink[:, :1])
    assert_close(got, torch.logaddexp(x.logcumsumexp(1), sink[:, :1]))
    for call in (
        lambda x, s: wf.segment("softmax", x, offsets, 1, sink=s),
        lambda x, s: wf.segment("logsumexp", x, offsets, 1, sink=s),
        lambda x, s: wf.scan("logsumexp", x, 1, sink=s[:, :1]),
    ):
        assert torch.autograd.gradcheck(call, (x, sink))
