"""Autograd, torch.compile and PyTorch's other transforms."""

import math
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import warpfold as wf
import warpfold.torch_ops

EXPONENTIALS = ["logsumexp", "softmax", "log_softmax"]
CALLS = [
    (op, {}) for op in ("sum", "mean", "prod", "min", "max", "absmin", "absmax", "sum_squares")
]
CALLS += [
    ("var", {"correction": 1}),
    ("std", {}),
    ("prod", {"initial": 2}),
    ("max", {"initial": 1}),
]
CALLS += [("norm", {"ord": order}) for order in (1, 2, math.inf)]
CALLS += [(op, options) for op in EXPONENTIALS for options in ({}, {"scale": 0.7})]
each_call = pytest.mark.parametrize(("op", "options"), CALLS, ids=str)


@pytest.fixture
def leaf(torch_device):
    generator = torch.Generator().manual_seed(0)

    def make(*shape, dtype=torch.float64):
        return (
            torch.randn(shape, dtype=dtype, generator=generator).to(torch_device).requires_grad_()
        )

    return make


def finite(y):
    return torch.where(y.isfinite(), y, 0)


def gradient_of(function, x):
    return torch.autograd.grad(function(x).sum(), x)[0]


@each_call
def test_gradcheck(leaf, op, options):
    x = leaf(3, 2, 4)
    mask = torch.tensor([True, False, True, True], device=x.device)
    function = partial(getattr(wf, op), **options)
    assert gradcheck(lambda x: function(x, 1), x)
    assert gradcheck(lambda x: finite(function(x.mT, (0, 1), where=mask[:, None])), x)
    assert gradgradcheck(lambda x: finite(function(x, (0, -1), where=mask)), x, fast_mode=True)


@each_call
def test_gradcheck_of_segments(leaf, op, options):
    x = leaf(2, 9)
    offsets = torch.tensor([1, 4, 4, 8], device=x.device)
    assert gradcheck(lambda x: finite(wf.segment(op, x, offsets, 1, **options)), x)


@pytest.mark.parametrize("op", ["sum", "mean", "prod", "var", "std", "norm", "sum_squares", "max"])
def test_gradcheck_of_complex(leaf, op):
    assert gradcheck(lambda x: getattr(wf, op)(x, 0), leaf(3, 2, dtype=torch.complex128))


@pytest.mark.parametrize("op", EXPONENTIALS)
def test_bias_and_scale_get_gradients(leaf, op):
    def whole(x, bias, scale):
        return getattr(wf, op)(x, -1, bias=bias, scale=scale.exp())

    def segments(x, bias, scale):
        return finite(wf.segment(op, x, [0, 1, 3], 1, bias=bias, scale=scale.exp()))

    assert gradcheck(whole, (leaf(3, 4), leaf(4), leaf(3)))
    assert gradcheck(whole, (leaf(3, 4).detach(), leaf(3, 1), leaf()))
    assert gradgradcheck(whole, (leaf(3, 4), leaf(4), leaf(3, 1)), fast_mode=True)
    assert gradcheck(segments, (leaf(3, 4), leaf(4), leaf(2)))


@each_call
def test_left_out_positions_get_zero(leaf, op, options):
    x = leaf(6)
    with torch.no_grad():
        x[1], x[2] = math.nan, math.inf
    function = partial(getattr(wf, op), **options)
    mask, kept = x != math.inf, [0, 3, 4, 5]
    got = gradient_of(lambda x: finite(function(x, where=mask, skip_nan=True)) ** 2, x)
    assert got[1] == got[2] == 0
    assert_close(got[kept], gradient_of(lambda x: function(x) ** 2, x[kept]))


def test_ties_share_equally(torch_device):
    x = torch.tensor([1.0, 3, 3, -3, 3], device=torch_device, requires_grad=True)
    assert_close(gradient_of(wf.max, x), x.new_tensor([0, 1, 1, 0, 1]) / 3)
    assert_close(gradient_of(wf.absmax, x), x.new_tensor([0, 1, 1, -1, 1]) / 4)


def test_an_initial_that_wins_takes_the_gradient(leaf):
    x = leaf(4, dtype=torch.float32)
    for dtype in (None, torch.float64):
        assert not gradient_of(partial(wf.absmax, initial=-9, dtype=dtype), x).any()
        assert not gradient_of(lambda x, t=dtype: wf.norm(x[:0], ord=math.inf, dtype=t), x).any()


def test_options_mean_the_same_under_autograd(leaf):
    x = leaf(3)
    for where in (np.ma.array([True] * 3, mask=[0, 1, 0]), np.array([True, False, True])[::-1]):
        assert_close(wf.sum(x, where=where), x[0] + x[2])
    assert_close(wf.softmax(x, bias=np.ones(3, ">f8")), x.softmax(0))
    with pytest.raises(ValueError, match="bias has dtype bool"):
        wf.softmax(x, bias=np.ones(3, bool))


@each_call
def test_the_operator_gives_the_gradients_of_eager_mode(leaf, op, options):
    class Dispatched(torch.Tensor):
        pass

    def loss(x):
        return finite(getattr(wf, op)(x, 1, where=x > -1, **options)) ** 2

    x = leaf(3, 4)
    got = gradient_of(lambda x: loss(x.as_subclass(Dispatched)), x)
    assert_close(got.as_subclass(torch.Tensor), gradient_of(loss, x))


def test_the_softmaxes_take_one_kernel_backward(leaf, monkeypatch):
    quick, ops = wf._core.quick, []

    def recorded(*call):
        ops.extend(result[0] for result in call[-1])
        return quick(*call)

    results = [wf.softmax(leaf(3, 4), scale=0.5), wf.log_softmax(leaf(3, 4))]
    monkeypatch.setattr(wf._core, "quick", recorded)
    for y in results:
        y.backward(torch.ones_like(y))
    assert ops == ["softmax_backward", "log_softmax_backward"]


def test_gradients_that_have_no_memory(leaf):
    x = leaf(4)
    assert not gradient_of(lambda x: wf.softmax(x).sgn(), x).any()
    got = torch.autograd.functional.jacobian(wf.softmax, x, vectorize=True)
    assert_close(got, torch.autograd.functional.jacobian(lambda x: x.softmax(0), x))


@pytest.mark.parametrize("values", [[2.0, 0, 3], [2.0, 0, 0], [0.0, 0, 0]])
def test_zeros(torch_device, values):
    x = torch.tensor(values, dtype=torch.float64, device=torch_device, requires_grad=True)
    assert gradcheck(wf.prod, x) and gradgradcheck(wf.prod, x)
    assert gradient_of(wf.norm, x * 0).eq(0).all() and gradient_of(wf.std, x * 0).eq(0).all()


@pytest.mark.parametrize("op", ["mean", "max", "var", *EXPONENTIALS])
@pytest.mark.parametrize("dtype", [None, torch.float32])
def test_half_precision(leaf, op, dtype):
    x = leaf(2, 70_000, dtype=torch.float16)  # more than float16 can count

    def loss(x, dtype=None):
        return getattr(wf, op)(x, 1, dtype=dtype).double()[..., :2] * 1000

    want = gradient_of(loss, x.detach().double().requires_grad_())
    assert_close(gradient_of(partial(loss, dtype=dtype), x).double(), want, rtol=2e-2, atol=1e-4)


def test_results_without_a_gradient(leaf):
    x = leaf(3, 4)
    at, top = wf.reduce(x, ["argmax", "max"], 1)
    assert not at.requires_grad and top.requires_grad
    assert not wf.any(x).requires_grad
    assert_close(wf.finish(wf.partial("argmax", x, 1)), at)


def test_a_gradient_is_never_lost_silently(leaf, top_two):
    x = leaf(3, 4)
    state = wf.partial("logsumexp", x.detach(), 1)
    for call in (
        lambda: top_two(x),
        lambda: wf.partial("sum", x),
        lambda: wf.softmax(x, state=state),
        lambda: wf.sum(x, initial=x[0, 0]),
        lambda: wf.softmax(x.detach().cpu().numpy(), bias=x.cpu()),
    ):
        with pytest.raises(RuntimeError, match="has no gradient"):
            call()
    with torch.no_grad():
        assert top_two(x).first == x.max()
    assert wf.sum(x, 0, out=torch.empty_like(x[0])).grad_fn is not None


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_forward_mode_raises(leaf):
    x = leaf(3).detach()
    with forward_ad.dual_level():
        assert_close(wf.sum(x), x.sum())
        with pytest.raises(NotImplementedError, match="forward-mode"):
            wf.sum(forward_ad.make_dual(x, x))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(wf.sum, (x,), (x,))


def test_function_transforms(leaf, top_two):
    x = leaf(3, 4).detach()
    with pytest.raises(RuntimeError, match=r"torch\.vmap"):
        torch.vmap(top_two)(x)
    assert_close(torch.vmap(wf.logsumexp)(x), x.logsumexp(1))
    assert_close(torch.func.grad(wf.norm)(x), x / x.norm())
    assert_close(torch.vmap(torch.func.grad(wf.logsumexp))(x), x.softmax(1))
    assert_close(torch.func.jacrev(wf.softmax)(x), torch.func.jacrev(lambda x: x.softmax(1))(x))
    mapped = torch.vmap(lambda bias, scale: wf.softmax(x, bias=bias, scale=scale), (0, 1))
    scales = x[:, :3].exp()
    assert_close(mapped(x, scales), (x * scales.T[..., None] + x[:, None]).softmax(-1))
    assert_close(torch.func.functionalize(wf.sum)(x), x.sum())
    traced = torch.fx.experimental.proxy_tensor.make_fx(lambda x: wf.sum(x, 0))(x)
    assert_close(traced(x + 1), (x + 1).sum(0))


@pytest.mark.parametrize(
    "op", ["sum", "mean", "prod", "min", "max", "var", "std", "norm", "argmax", *EXPONENTIALS]
)
def test_opcheck(leaf, op):
    x = leaf(4, 3, 2, dtype=torch.float32).detach().permute(2, 0, 1).requires_grad_()
    mask = torch.tensor([True, False, True], device=x.device)
    options = mask, *[None] * 7, False, False, False
    torch.library.opcheck(torch.ops.warpfold.reduce, (x, op, [2], False, None, None, *options))
    if "softmax" in op:
        arguments = op, x.detach(), x.detach() + 1, [2], x.dtype, mask, None, None, 0.5
        torch.library.opcheck(torch.ops.warpfold.softmax_backward, arguments)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: wf.top_k(x, 2)[0],
        lambda x: wf.quantile(x, 0.3, 1),
        lambda x: wf.sample(x.detach(), seed=1),
        lambda x: wf.rms_norm(x, weight=x[0]),
        lambda x: wf.layer_norm(x, weight=x[0], bias=x[1]),
        wf.normalize,
        lambda x: wf.cross_entropy(x, x.argmin(1)),
        wf.entropy,
        lambda x: wf.kl_div(x, x.detach().square().requires_grad_()),
        lambda x: wf.cumulative_sum(x, axis=1),
        lambda x: wf.group("sum", x, x.argmin(1), 5),
        lambda x: wf.var(x, 1, weights=x.detach().square().requires_grad_()),
    ],
)
def test_opcheck_of_the_calls_that_a_function_makes(leaf, function):
    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
            if operator.namespace == "warpfold":
                calls.append((operator, arguments, keywords))
            return operator(*arguments, **(keywords or {}))

    x = leaf(4, 5, dtype=torch.float32)
    with Recorder():
        function(x)
    assert calls
    for call in calls:
        torch.library.opcheck(*call)


def everything(x, bias, offsets):
    low, spread = wf.reduce(x, ["min", "std"], 0, correction=1)
    parts = [low, spread, wf.argmax(x, -1), wf.softmax(x, bias=bias, scale=0.5) * x]
    parts += [wf.log_softmax(x.T, where=(x > -9).T), wf.segment("logsumexp", x, offsets, 1)]
    parts += [wf.sum(x, dtype="float64"), wf.mean(x, (0, 1)), wf.prod(x, 0, keepdims=True)]
    parts += [wf.max(x, initial=0), wf.var(x), wf.norm(x, ord=1)]
    parts += [wf.min(x, dim=1, keepdim=True, where=(x > 0).long(), empty=3), wf.norm(x, dim=0)]
    parts += wf.reduce(x, ["std", "argmax"], dim=0, ddof=1, dtype=torch.float64)
    parts += [wf.log_softmax(x, scale=x[:, 0].exp(), exact=True)]
    return sum(part.sum() for part in parts)


def test_compile_whole_graph_with_any_batch_size(leaf):
    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend="aot_eager")
    for batch in (3, 6):
        x, bias = leaf(batch, 5, dtype=torch.float32), leaf(5, dtype=torch.float32)
        arguments = x, bias, torch.tensor([0, 2, 5], device=x.device)
        got, want = compiled(*arguments), everything(*arguments)
        assert_close(got, want)
        assert_close(*(torch.autograd.grad(y, (x, bias)) for y in (got, want)))


@pytest.mark.parametrize("inverted", [False, True])
def test_compile_with_a_changing_temperature(leaf, inverted):
    if inverted and torch.__version__ < "2.12":
        pytest.skip("PyTorch 2.11 compiles afresh for each value of 1 / a Python float")

    def function(x, number):
        return wf.softmax(x, scale=1 / number if inverted else number)

    torch.compiler.reset()
    compiled, x = torch.compile(function, fullgraph=True, backend="aot_eager"), leaf(2, 5)
    for step in range(1, 13):  # more than torch.compile would compile afresh
        scale = 10 / step if inverted else step / 10
        assert_close(compiled(x, step / 10), (x * scale).softmax(1))


def test_an_exported_program_loads_in_another_process(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, x):
            return wf.sum(x, 1)

    torch.export.save(torch.export.export(Model(), (torch.ones(2, 3),)), tmp_path / "model.pt2")
    script = """import sys, torch, warpfold.torch_ops
print(torch.export.load(sys.argv[1]).module()(torch.ones(2, 3)).tolist())"""
    command = [sys.executable, "-c", script, tmp_path / "model.pt2"]
    assert subprocess.check_output(command, text=True) == "[3.0, 3.0]\n"


@pytest.mark.filterwarnings("error:Dynamo does not know")
def test_folds_and_states_run_between_compiled_graphs(leaf, top_two, entropy):
    def function(x):
        x = x + entropy(x, params={"scale": 2})
        return top_two(x + 1).second * wf.finish(wf.merge([wf.partial("var", 2 * x)]))

    x = leaf(3, 4).detach()
    assert_close(torch.compile(function, backend="aot_eager")(x), function(x))


def test_inductor_gets_the_strides_it_was_promised(leaf):
    def function(x):
        return wf.sum(wf.softmax(x.permute(2, 0, 1), 0), 1)

    x = leaf(3, 4, 5).detach()
    assert_close(torch.compile(function, fullgraph=True)(x), function(x))
