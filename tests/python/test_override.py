"""PyTorch's own operators, routed to warpfold."""

import math
import threading
import warnings

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import warpfold as wf
from warpfold.torch_ops import override

pytestmark = pytest.mark.skipif(torch.__version__ < "2.10", reason="needs PyTorch 2.10")

CALLS = {
    "sum.dim_IntList": lambda x: x.sum((0, -1), keepdim=True),
    "nansum": lambda x: x.nansum(1),
    "mean.dim": lambda x: x.mean(),
    "amin": lambda x: x.amin((0, 1)),
    "amax": lambda x: x.amax(),
    "min": torch.min,
    "max": torch.max,
    "min.dim": lambda x: x.min(0),
    "max.dim": lambda x: x.max(-1, keepdim=True),
    "argmin": lambda x: x.argmin(keepdim=True),
    "argmax": lambda x: x.argmax(1),
    "aminmax": lambda x: x.detach().aminmax(dim=1),
    "var.correction": lambda x: x.var(1),
    "std.correction": lambda x: x.std((0, 1), correction=0.5),
    "var_mean.correction": lambda x: torch.var_mean(x, 2, keepdim=True),
    "std_mean.correction": torch.std_mean,
    "linalg_vector_norm": lambda x: x.norm(dim=1),
    "logsumexp": lambda x: x.logsumexp((0, 2)),
    "_softmax": lambda x: x.softmax(1),
    "_log_softmax": lambda x: x.log_softmax(-1),
    "native_layer_norm": lambda x: F.layer_norm(x, x.shape[1:], x[0], x[1]),
    "_fused_rms_norm": lambda x: F.rms_norm(x, x.shape[-1:], x[0, 0]),
    "topk": lambda x: x.topk(3, 1, largest=False),
    "median": torch.median,
    "median.dim": lambda x: x.median(1),
    "cumsum": lambda x: x.cumsum(0),
}
each_call = pytest.mark.parametrize("name", CALLS)


@pytest.fixture
def x(torch_device):
    return torch.randn(4, 6, 5, generator=torch.Generator().manual_seed(0)).to(torch_device)


def outputs(function, x):
    results = function(x)
    return list(results) if isinstance(results, tuple) else [results]


def with_gradient(function, x):
    x = x.detach().requires_grad_()
    results = outputs(function, x)
    if not results[0].requires_grad:
        return results
    seed = torch.linspace(-1, 2, results[0].numel(), device=x.device).view(results[0].shape)
    return [*results, *torch.autograd.grad(results[0], x, seed.to(x.dtype))]


@each_call
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.filterwarnings("error")
def test_results_gradients_and_strides(x, name, exact, order):
    x = x.permute(order)
    want = with_gradient(CALLS[name], x)
    with override(exact) as routed:
        got = with_gradient(CALLS[name], x)
    assert routed.served[name] >= 1
    assert_close(got, want)
    if name != "_fused_rms_norm" or x.is_cuda:  # on the CPU, PyTorch's keeps the input's order
        assert [y.stride() for y in got[:-1] or got] == [y.stride() for y in want[:-1] or want]


@each_call
@pytest.mark.parametrize("special", [math.nan, math.inf, -math.inf])
def test_special_values(x, name, special):
    x[2, 2, 3] = special
    x[3, :, 1] = x[3, 4, :] = special
    # Beside an infinity, PyTorch's CUDA kernel gives 0 or NaN by the row's length, and its CPU's 0.
    want = outputs(CALLS[name], x.cpu() if name == "_fused_rms_norm" else x)
    with override():
        got = outputs(CALLS[name], x)
    # PyTorch leaves open which of equal values the first two pick. Its mean beside a variance is
    # NaN or infinite by where the infinity lies.
    count = 1 if name in ("topk", "median.dim") or "_mean" in name else None
    assert_close(got[:count], want[:count], equal_nan=True, check_device=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.sum(3),
        lambda x: x.sum((1, 1)),
        lambda x: x.var(-4),
        lambda x: x[:0].amax(0),
        lambda x: x[:0].argmax(),
        lambda x: x.long().mean(),
        lambda x: x.long().softmax(0),
        lambda x: x.bool().argmax(),
        lambda x: x.topk(6),
        lambda x: x.topk(-1),
        lambda x: x.median(3),
        lambda x: x.norm(dtype=torch.float16),
        lambda x: F.layer_norm(x, (6,)),
        lambda x: F.layer_norm(x, (5,), x[0, 0, :1]),
    ],
)
def test_errors_are_pytorchs(x, call):
    with pytest.raises((RuntimeError, IndexError)) as want:
        call(x)
    with override(), pytest.raises(want.type) as got:
        call(x)
    assert got.type is want.type and str(got.value) == str(want.value)


def test_it_lasts_until_removed_and_reports(x):
    routed = override()
    try:
        with torch.inference_mode():
            assert x.sum().is_inference()
        thread = threading.Thread(target=x.sum)
        thread.start()
        thread.join()
        assert_close(x.norm(3), (x.abs() ** 3).flatten().cumsum(0)[-1] ** (1 / 3))
    finally:
        routed.remove()
    routed.remove()
    x.sum()
    assert routed.served == {"sum.dim_IntList": 2, "cumsum": 1}
    assert routed.fallbacks == {("linalg_vector_norm", "a norm of order 3"): 1}
    assert "served 3 of 4" in routed.report() and "order 3" in routed.report()


def test_overrides_nest(x):
    with override() as outer:
        with override(exact=True) as inner:
            x.sum()
        x.mean()
    assert (inner.served, outer.served) == ({"sum.dim_IntList": 1}, {"mean.dim": 1})


def test_a_backward_pass_after_the_end(x):
    want = with_gradient(CALLS["_fused_rms_norm"], x)[-1]
    x.requires_grad_()
    with override():
        y = CALLS["_fused_rms_norm"](x)
    seed = torch.linspace(-1, 2, y.numel(), device=x.device).view(y.shape)
    assert_close(torch.autograd.grad(y, x, seed)[0], want)


@pytest.mark.parametrize(("rows", "dtype"), [(0, torch.float32), (3, torch.bfloat16)])
@pytest.mark.filterwarnings("ignore")
def test_the_gradient_of_an_rms_norm_that_is_declined(rows, dtype, torch_device):
    x = torch.randn(rows, 8, dtype=dtype, device=torch_device, requires_grad=True)
    weight = torch.randn(8, device=torch_device, requires_grad=True)

    def gradients():
        y = F.rms_norm(x, (8,), weight)
        return torch.autograd.grad(y, (x, weight), x.detach().flip(1).to(y.dtype))

    want = gradients()
    with override():
        assert_close(gradients(), want, rtol=2e-2, atol=2e-2)


def test_exact_does_not_depend_on_the_batch_or_the_device(torch_device):
    x = torch.randn(9, 3000, generator=torch.Generator().manual_seed(0)) * 5

    def model(x):
        x = x.detach().requires_grad_()
        # A mean's gradient is PyTorch's own division, which on CUDA is a multiplication.
        shift = x.detach().mean(1, True) + x.sum(1, True) / 4096
        y = F.rms_norm(F.layer_norm(x, (3000,)) + shift, (3000,)).log_softmax(1)
        y = y + x.softmax(1) + x.cumsum(1)
        return y, torch.autograd.grad(y, x, x.detach())[0]

    with override(exact=True), warnings.catch_warnings():
        warnings.simplefilter("error")
        whole, alone = model(x.T.contiguous().T), model(x[4:5].to(torch_device))
        assert torch.equal(x.sum(), wf.sum(x, exact=True))
    assert_close([each[4:5] for each in whole], alone, rtol=0, atol=0, check_device=False)
    with override(exact=True), pytest.warns(UserWarning, match="not exact.*order 3"):
        x.norm(3)


def test_other_transforms_go_on_working(x):
    def function(x):
        return F.rms_norm(x, (5,)).softmax(-1).var(0).sum()

    def transformed():
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        return [
            *with_gradient(compiled, x),
            torch.vmap(torch.func.grad(function))(x),
            *torch.func.jvp(function, (x,), (x + 1,)),
            torch.autograd.functional.hvp(function, x, x)[1],
        ]

    want = transformed()
    torch.compiler.reset()
    with override():
        assert_close(transformed(), want)


def test_tensors_that_are_not_plain_memory(x):
    negated, zeros = torch._neg_view(x), torch._efficientzerotensor(x.shape, device=x.device)
    calls = [lambda: negated.amax(1), lambda: zeros.sum(0), lambda: x.to_sparse().sum()]
    calls += [lambda: torch.complex(x, x).conj().sum(), lambda: x[0, 0, 0].softmax(0)]
    want = [call() for call in calls]
    with override():
        assert_close([call() for call in calls], want)


@pytest.mark.parametrize("exact", [False, True])
def test_shapes_that_pytorch_runs_faster_are_left_to_it_unless_exact(exact):
    x = torch.randint(9, (8, 1 << 12)).float()
    calls = [lambda: x.amax(0), lambda: x.view(-1, 8).cumsum(1)]
    calls += [lambda: torch._softmax_backward_data(x, x, 0, x.dtype)]
    want = [call() for call in calls]
    with override(exact) as routed:
        got = [call() for call in calls]
    assert_close(got, want)
    assert routed.fallbacks.total() == (0 if exact else len(calls))


def test_norms_take_the_misaligned_weights_of_a_mapped_checkpoint():
    x, weight = torch.randn(3, 8), torch.frombuffer(bytearray(33), dtype=torch.float32, offset=1)
    weight.copy_(x[0])
    assert weight.data_ptr() % 4
    want = F.layer_norm(x, [8], x[0], x[0]), F.rms_norm(x, [8], x[0])
    with override() as routed:
        assert_close((F.layer_norm(x, [8], weight, weight), F.rms_norm(x, [8], weight)), want)
    assert routed.served.total() == 2
