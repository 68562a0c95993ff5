"""warpfold.nn, beside torch.nn."""

import pytest
import torch
from torch.testing import assert_close

import warpfold as wf


def results(module, x, *more):
    """The output, and the gradients of the input and of the parameters."""
    x = x.clone().requires_grad_()
    y = module(x, *more)
    gradient = torch.linspace(1, 2, y.numel(), device=y.device).view(y.shape).to(y.dtype)
    return y, *torch.autograd.grad(y, [x, *module.parameters()], gradient)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("RMSNorm", {"normalized_shape": 6}),
        ("RMSNorm", {"normalized_shape": (5, 6), "eps": 0.1, "elementwise_affine": False}),
        ("LayerNorm", {"normalized_shape": (5, 6)}),
        ("LayerNorm", {"normalized_shape": 6, "eps": 0.1, "bias": False}),
    ],
)
def test_norms(torch_device, name, keywords, exact):
    torch.manual_seed(0)
    theirs = getattr(torch.nn, name)(**keywords, device=torch_device)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    ours = getattr(wf.nn, name)(**keywords, device=torch_device, exact=exact)
    ours.load_state_dict(theirs.state_dict())
    x = torch.randn(3, 5, 6, device=torch_device)
    assert_close(results(ours, x), results(theirs, x), rtol=1e-4, atol=1e-5)
    with pytest.raises(ValueError, match="normalized_shape"):
        ours(x.mT)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_the_default_eps_is_pytorchs(dtype):
    x = torch.full((4,), torch.finfo(dtype).eps, dtype=dtype).sqrt()
    assert_close(wf.nn.RMSNorm(4, dtype=dtype)(x), torch.nn.RMSNorm(4, dtype=dtype)(x))


@pytest.mark.parametrize("shape", [(5,), (7, 5), (3, 5, 5, 2)])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_cross_entropy(torch_device, shape, reduction, weighted, smoothing):
    torch.manual_seed(0)
    x, axis = torch.randn(shape, device=torch_device), min(len(shape) - 1, 1)
    keywords = {"reduction": reduction, "label_smoothing": smoothing}
    keywords["weight"] = torch.rand(5, device=torch_device) if weighted else None
    labels = torch.randn_like(x).argmax(axis)
    labels.view(-1)[1::3] = -100
    ours, theirs = wf.nn.CrossEntropyLoss(**keywords), torch.nn.CrossEntropyLoss(**keywords)
    for target in (labels, torch.randn_like(x).softmax(axis)):
        assert_close(results(ours, x, target), results(theirs, x, target), rtol=1e-4, atol=1e-6)


def test_the_loss_has_pytorchs_type():
    x, labels = torch.randn(3, 4, dtype=torch.bfloat16), torch.tensor([0, 1, 2])
    for is_on in (False, True):
        with torch.autocast("cpu", enabled=is_on):
            got, want = (nn.CrossEntropyLoss()(x, labels) for nn in (wf.nn, torch.nn))
        assert got.dtype == want.dtype
    with pytest.raises(ValueError, match=r"target has shape \(1,\)"):
        wf.nn.CrossEntropyLoss()(x, labels[:1])


def test_one_graph():
    norm, loss = wf.nn.LayerNorm(4), wf.nn.CrossEntropyLoss(torch.rand(4), label_smoothing=0.1)

    def step(x):
        return loss(norm(x), torch.tensor([0, -100, 3]))

    x = torch.randn(3, 4)
    assert_close(torch.compile(step, fullgraph=True, backend="aot_eager")(x), step(x))
