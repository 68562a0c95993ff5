"""The norms, by every route through the package, against PyTorch in float64. The conformance suite
holds their arithmetic to the contract over the whole range of each type."""

import hashlib
import math
import os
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

NORMS = ("rms_norm", "layer_norm", "normalize")
CALLS = [
    ("rms_norm", {}),
    ("rms_norm", {"weight_offset": 1.0, "eps": 0.5}),
    ("layer_norm", {}),
    ("layer_norm", {"eps": 0.5}),
    ("normalize", {}),
    ("normalize", {"ord": 1}),
    ("normalize", {"ord": math.inf}),
    ("normalize", {"eps": 2.5}),
]
each_call = pytest.mark.parametrize(("op", "numbers"), CALLS, ids=str)


def reference(op, x, axis=-1, *, where=None, weight=None, bias=None, weight_offset=0, **numbers):
    counts = torch.ones_like(x, dtype=torch.bool) if where is None else where.expand(x.shape)
    x, n = torch.where(counts, x.double(), 0), counts.sum(axis, keepdim=True).clamp(min=1)
    if op == "normalize":
        size = torch.linalg.vector_norm(x, numbers.get("ord", 2), axis, keepdim=True)
        return x / size.clamp(min=numbers.get("eps", 1e-12))
    if op == "layer_norm":
        x = (x - x.sum(axis, keepdim=True) / n) * counts
    eps = numbers.get("eps", 1e-5 if op == "layer_norm" else 1e-6)
    y = x * ((x * x).sum(axis, keepdim=True) / n + eps).rsqrt()
    y = y if weight is None else y * (weight_offset + weight.double())
    return (y if bias is None else y + bias.double()) * counts


@pytest.fixture
def normal(rng, torch_device):
    def draw(*shape, dtype=torch.float64):
        return torch.from_numpy(rng.standard_normal(shape)).to(torch_device, dtype)

    return draw


def operands(op, normal, *shape, **kind):
    names = {"rms_norm": ["weight"], "layer_norm": ["weight", "bias"]}.get(op, [])
    return {name: normal(*shape, **kind) for name in names}


def with_gradients(function, x, seed, **tensors):
    leaves = {name: t.detach().requires_grad_() for name, t in ({"x": x} | tensors).items()}
    y = function(**leaves)
    return [y.detach(), *torch.autograd.grad(y, list(leaves.values()), seed.to(y.dtype))]


def assert_near(got, want, bound):
    """Relative to the largest value."""
    for own, other in zip(got, want, strict=True):
        assert_close(own.double(), other.double(), rtol=0, atol=bound * other.abs().max().item())


def test_hard_cases(device):
    run = partial(wf.rms_norm, device=device)
    assert run(np.float16([3000, -3000])).tolist() == [1, -1]
    assert run(np.float32([3e25, 4e25])) == pytest.approx([0.8485281, 1.1313708], 1e-6)
    assert run(np.float32([3e-30, 4e-30]), eps=0) == pytest.approx([0.8485281, 1.1313708], 1e-6)
    assert not wf.layer_norm(np.zeros(4, np.float16), eps=1e-10, device=device).any()
    assert not wf.layer_norm(np.full(300, 3e38, np.float32), device=device).any()
    assert not wf.normalize(np.zeros(4, np.float32), device=device).any()
    big = np.float32([3e38, -3e38] * 50)
    assert wf.normalize(big, ord=1, device=device) == pytest.approx([0.01, -0.01] * 50, 1e-6)


def test_an_offset_among_values_far_below_eps(rng, device):
    x = (1e-27 * (1 + 1e-6 * rng.standard_normal(100))).astype(np.float32)
    want = (x - x.mean(dtype=np.float64)) / math.sqrt(1e-5)
    assert abs(wf.layer_norm(x, device=device) - want).max() <= 2e-5 * abs(want).max()


def test_the_gradient_of_a_zero_row(torch_device):
    x, seed = torch.zeros(4, device=torch_device), torch.tensor([1.0, 0, 0, 0], device=torch_device)
    _, gradient = with_gradients(partial(wf.layer_norm, eps=1e-4), x, seed)
    assert gradient.tolist() == pytest.approx([75, -25, -25, -25], 1e-6)


@each_call
@pytest.mark.parametrize(
    ("shape", "axis", "own"),
    [
        ((70, 300), -1, (300,)),
        ((5, 9001), 1, (9001,)),
        ((3, 40, 50), 1, (40, 1)),
        ((4, 5, 6), (0, 2), (5, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize("masked", [False, True])
def test_results_and_gradients(op, numbers, shape, axis, own, masked, normal):
    x, seed = (normal(*shape, dtype=torch.float32) for _ in range(2))
    tensors = operands(op, normal, *own, dtype=torch.float32)
    options = numbers | {"axis": axis, "where": normal(*shape) > -0.5 if masked else None}
    got = with_gradients(partial(getattr(wf, op), **options), x, seed, **tensors)
    assert all(t.dtype == torch.float32 for t in got)
    assert_near(got, with_gradients(partial(reference, op, **options), x, seed, **tensors), 2e-5)


@pytest.mark.parametrize("offset", [1e4, -3e6])
def test_gradients_ignore_a_shared_offset(offset, normal):
    x, seed = normal(30, 500, dtype=torch.float32) + offset, normal(30, 500, dtype=torch.float32)
    tensors = operands("layer_norm", normal, 500, dtype=torch.float32)
    want = with_gradients(partial(reference, "layer_norm"), x, seed, **tensors)
    assert_near(with_gradients(wf.layer_norm, x, seed, **tensors), want, 2e-5)


@pytest.mark.parametrize("op", NORMS[:2])
def test_a_float32_weight_of_masked_bfloat16_rows(op, normal):
    x, seed = (normal(2, 203, 64, dtype=torch.bfloat16) for _ in range(2))
    tensors, where = operands(op, normal, 64, dtype=torch.float32), normal(203, 64) > -1
    got = with_gradients(partial(getattr(wf, op), where=where), x, seed, **tensors)
    want = with_gradients(partial(reference, op, where=where), x, seed, **tensors)
    assert_near(got[:2], want[:2], 2**-8)
    assert_near(got[2:], want[2:], 2e-5)


def test_group_norm_is_layer_norm_of_a_view(normal):
    x, seed, tensors = normal(2, 6, 10), normal(2, 6, 10), operands("layer_norm", normal, 6)

    def ours(x, weight, bias):
        affine = {"weight": weight.view(3, 2, 1), "bias": bias.view(3, 2, 1)}
        return wf.layer_norm(x.view(2, 3, 2, 10), (2, 3), **affine).view(x.shape)

    want = with_gradients(lambda x, **own: F.group_norm(x, 3, **own), x, seed, **tensors)
    assert_near(with_gradients(ours, x, seed, **tensors), want, 1e-12)


@each_call
@pytest.mark.parametrize("masked", [False, True])
def test_second_derivatives(op, numbers, masked, normal):
    tensors = {"x": normal(3, 5)} | operands(op, normal, 5)
    where = (
        torch.tensor([[1, 0, 1, 1, 1], [0] * 5, [1] * 5]).to(tensors["x"]) > 0 if masked else None
    )

    def function(*leaves):
        return getattr(wf, op)(**dict(zip(tensors, leaves, strict=True)), where=where, **numbers)

    leaves = [t.requires_grad_() for t in tensors.values()]
    assert torch.autograd.gradgradcheck(function, leaves)
    seed = normal(3, 5)
    by_formula = torch.autograd.grad(function(*leaves), leaves, seed, create_graph=True)
    assert_close(by_formula, torch.autograd.grad(function(*leaves), leaves, seed))


@pytest.mark.parametrize("op", NORMS[:2])
@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize(
    "types",
    [
        "bfloat16 bfloat16 bfloat16",
        "float16 float16 float16",
        "bfloat16 float32 float32",
        "float16 bfloat16 float32",
        "float32 float64 float64",
    ],
)
def test_a_residual_is_the_unfused_sum(op, types, tracked, normal):
    own, other, wider = (getattr(torch, name) for name in types.split())
    x, residual = normal(9, 200, dtype=own).requires_grad_(tracked), normal(9, 200, dtype=other)
    tensors = operands(op, normal, 200, dtype=own)
    results = getattr(wf, op)(x, residual=residual, **tensors)
    assert type(results) is tuple
    assert_close(results[1], x.to(wider) + residual.to(wider), rtol=0, atol=0)
    assert_close(results[0], getattr(wf, op)(results[1], dtype=own, **tensors))


@pytest.mark.parametrize("op", NORMS[:2])
def test_gradients_with_a_residual(op, normal):
    where = normal(3, 6) > -0.7

    def function(x, residual, weight):
        return getattr(wf, op)(x, residual=residual, weight=weight, where=where)

    leaves = [normal(3, 6), normal(6), normal(6)]
    plain = function(*leaves)
    assert not plain[1][~where].any()
    assert_close(function(*[t.requires_grad_() for t in leaves]), plain)
    assert torch.autograd.gradcheck(function, leaves)


@pytest.mark.parametrize("op", NORMS[:2])
@pytest.mark.parametrize("length", [7, 100, 20001])
def test_in_place(op, length, normal):
    x, residual = (normal(4, length, dtype=torch.bfloat16) for _ in range(2))
    want = getattr(wf, op)(x, residual=residual)
    got = getattr(wf, op)(x, residual=residual, out=(x, residual))
    assert got[0] is x
    assert_close((x, residual), want, rtol=0, atol=0)


@pytest.mark.parametrize("op", NORMS)
def test_segments(op, normal):
    x, seed, cuts = normal(50, 3), normal(50, 3), [2, 9, 9, 45]
    tensors = operands(op, normal, 3)

    def pieces(x, **own):
        parts = [reference(op, x[a:b], 0, **own) for a, b in ((2, 9), (9, 45))]
        return torch.cat([0 * x[:2], *parts, 0 * x[45:]])

    got = with_gradients(lambda x, **own: wf.segment(op, x, cuts, **own), x, seed, **tensors)
    assert_near(got, with_gradients(pieces, x, seed, **tensors), 1e-12)


@pytest.mark.parametrize("op", NORMS)
def test_compiled_and_mapped(op, normal):
    x, seed, tensors = normal(4, 3, 8), normal(4, 3, 8), operands(op, normal, 8)

    def function(x, **own):
        if op == "normalize":
            return wf.normalize(x, ord=1)
        y, total = getattr(wf, op)(x, residual=x * x, eps=0.1, **own)
        return y * total

    want = with_gradients(function, x, seed, **tensors)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_close(with_gradients(compiled, x, seed, **tensors), want)
    assert_close(
        with_gradients(lambda x, **own: torch.vmap(function)(x, **own), x, seed, **tensors), want
    )
    assert_close(torch.func.grad(lambda x: (function(x, **tensors) * seed).sum())(x), want[1])


@pytest.mark.parametrize("op", NORMS[:2])
def test_dask_and_arrays_that_need_converting(op, rng, monkeypatch):
    da = pytest.importorskip("dask.array", reason="Dask is not installed")
    monkeypatch.setattr(tiles, "TILE", 16)
    x, residual = rng.standard_normal((2, 6, 40))
    function = partial(getattr(wf, op), residual=residual, weight=rng.standard_normal(40))
    lazy = function(da.from_array(x, (4, 9)))
    assert all(isinstance(array, da.Array) for array in lazy)
    np.testing.assert_allclose(da.compute(*lazy), function(x), atol=1e-13)
    np.testing.assert_allclose(function(x.astype(">f8")), function(x), atol=1e-13)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"eps": -0.5}, "eps is -0.5, but must be 0 or more"),
        ({"eps": math.nan}, "eps is nan"),
        ({"eps": 1e39}, "finite as f32"),
        ({"weight_offset": 1}, "weight_offset is 1, but weight is NULL"),
        ({"weight": np.ones(4, np.float32)}, r"weight has shape \(4,?\)"),
        ({"residual": np.ones(3, np.float32), "skip_nan": True}, "NaNs of residual"),
        ({"residual": np.ones(3, np.float32), "out": np.ones((2, 3), np.float32)}, "gives 2"),
    ],
)
def test_refusals(options, error):
    with pytest.raises(ValueError, match=error):
        wf.rms_norm(np.ones((2, 3), np.float32), **options)


@pytest.mark.parametrize("shape", [(40,), (7000, 40)])
def test_tensors_that_start_at_an_odd_byte(shape):
    """As those do that are mapped from a checkpoint."""
    x, weight = torch.randn(7000, 40), torch.randn(shape)

    def moved(tensor):
        memory = bytearray(b" " + tensor.numpy().tobytes())
        return torch.frombuffer(memory, dtype=tensor.dtype, offset=1).view(tensor.shape)

    want = with_gradients(wf.rms_norm, x, x.flip(0), weight=weight)
    assert_near(with_gradients(wf.rms_norm, x, x.flip(0), weight=moved(weight)), want, 1e-6)
    assert_near(with_gradients(wf.rms_norm, moved(x), x.flip(0), weight=weight), want, 1e-6)


def exact_results(op, x, gradient, **numbers):
    """The result, and the gradients of x and of what else the operation learns."""
    names = {"rms_norm": ["weight"], "layer_norm": ["weight", "bias"]}.get(op, [])
    steps = torch.arange(x.shape[-1], device=x.device) % 37 / 16 - 1
    learnt = {name: steps.to(x.dtype).requires_grad_() for name in names}
    x = x.detach().requires_grad_()
    y = getattr(wf, op)(x, exact=True, **learnt, **numbers)
    return y.detach(), *torch.autograd.grad(y, [x, *learnt.values()], gradient)


def integer_data(dtype, torch_device):
    """It comes of integer arithmetic, and so is the same everywhere. Rows differ in size."""
    numbers = (torch.arange(2 * 6 * 777) ** 2 * 7919 % 4093 - 2046).view(2, 6, 777) / 128
    sizes = torch.tensor([1, 2**-20, 2**40, 2**-70, 3, 2**-11]).view(6, 1)
    return (numbers[0] * sizes).to(torch_device, dtype), numbers[1].to(torch_device, dtype)


@each_call
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_exact_bits_depend_on_neither_layout_nor_batch(op, numbers, dtype, torch_device):
    x, gradient = integer_data(dtype, torch_device)
    whole = exact_results(op, x, gradient, **numbers)
    transposed = exact_results(op, x.T.contiguous().T, gradient.T.contiguous().T, **numbers)
    assert all(map(torch.equal, whole, transposed))
    alone = exact_results(op, x[4:5], gradient[4:5], **numbers)
    assert torch.equal(alone[0], whole[0][4:5]) and torch.equal(alone[1], whole[1][4:5])
    if "weight_offset" not in numbers:
        order = torch.randperm(777, device=torch_device)
        call = partial(getattr(wf, op), exact=True, **numbers)
        assert torch.equal(call(x[:, order]), call(x)[:, order])
        assert_close(call(x), reference(op, x, **numbers).to(dtype))


def hash_of_exact_results(torch_device="cpu"):
    digest = hashlib.sha256()
    for dtype in (torch.bfloat16, torch.float32, torch.float64):
        x, gradient = integer_data(dtype, torch_device)
        found = [*wf.rms_norm(x, residual=gradient, exact=True)]
        for op, numbers in CALLS:
            found += exact_results(op, x, gradient, **numbers)
        for tensor in found:
            digest.update(tensor.contiguous().cpu().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()[:16]


def test_exact_results_and_gradients_are_as_recorded(torch_device):
    recorded = "445b94b3cc957408"
    assert hash_of_exact_results(torch_device) == recorded
    environment = os.environ | {"WARPFOLD_ISA": "baseline"}
    printed = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    assert printed.strip() == recorded


if __name__ == "__main__":
    print(hash_of_exact_results())
