"""JAX's jit, vmap and grad. Gradients are held to PyTorch's, which other tests check."""

import math
import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

OFFSETS, KEYS = [1, 4, 4, 6], [2, 0, 0, 9, 2, 1, 2]
# x has the shape (3, 7), a (7,) and b (3,).
DIFFERENTIABLE = {
    **{
        op: lambda x, a, b, op=op: wf.reduce(x, op, 1, where=a > -1)
        for op in [
            "sum",
            "mean",
            "prod",
            "min",
            "max",
            "absmin",
            "absmax",
            "sum_squares",
            "var",
            "std",
            "norm",
            "entropy",
        ]
    },
    "norm of order 1": lambda x, a, b: wf.norm(x, ord=1),
    "weights": lambda x, a, b: wf.std(x, 1, weights=a * a, correction=0.5),
    "logsumexp": lambda x, a, b: wf.logsumexp(x, 1, bias=a, sink=b),
    "softmax": lambda x, a, b: wf.softmax(x, scale=0.5),
    "capped softmax": lambda x, a, b: wf.softmax(x, scale=b * b + 1, bias=a, softcap=3),
    "log_softmax": lambda x, a, b: wf.log_softmax(x, bias=a, bias_scale=b),
    "rms_norm": lambda x, a, b: wf.rms_norm(x, weight=a, weight_offset=1),
    "layer_norm": lambda x, a, b: sum(wf.layer_norm(x, weight=a, bias=a, residual=b[:, None])),
    "normalize": lambda x, a, b: wf.normalize(x, 0, ord=math.inf),
    "cross_entropy": lambda x, a, b: wf.cross_entropy(x, [6, -100, 0], label_smoothing=0.1),
    "kl_div": lambda x, a, b: wf.kl_div(x, a),
    "top_k": lambda x, a, b: wf.top_k(x, 2, keepdims=True).values,
    "median": lambda x, a, b: wf.median(x, 0),
    "quantile": lambda x, a, b: wf.quantile(x, 1 / (2 + b * b), 1),
    "segment": lambda x, a, b: wf.segment("var", x, OFFSETS, 1, empty=0),
    "group": lambda x, a, b: wf.group("softmax", x, KEYS, 3, 1),
    "cumulative_sum": lambda x, a, b: wf.cumulative_sum(x, 1, include_initial=True),
    "scan": lambda x, a, b: wf.scan("logsumexp", x, reverse=True) + wf.scan("prod", x),
}
OTHERS = {
    "indices": lambda x, a, b: wf.reduce(x, ["argmin", "argmax", "count"], 1, keepdims=True),
    "truths": lambda x, a, b: wf.reduce(x > 0, ["any", "all", "count_nonzero"], 0),
    "bits": lambda x, a, b: wf.reduce((x * 99).astype("int8"), ["bitwise_xor", "sum"], 1),
    "top_k": lambda x, a, b: tuple(wf.top_k(x.astype("bfloat16"), 3, (0, 1), largest=False)),
    "fp8": lambda x, a, b: wf.absmax(x.astype("float8_e4m3fn"), 1).astype("float32"),
    "complex": lambda x, a, b: wf.sum(x + 1j * a, 0, initial=2j),
    "seed": lambda x, a, b: wf.sample(x, seed=2**63 + 5, temperature=b * b, return_log_prob=True),
    "seeds": lambda x, a, b: wf.sample(
        x / 9, seed=[2**40, 2**41, -1], step=(b * 9).astype("int32")
    ),
    "grouping": lambda x, a, b: wf.group("max", x, wf.Grouping((a > 0).astype("int32"), 2), axis=1),
    "empty": lambda x, a, b: wf.max(x[:, :0], 1, initial=-0.0),
    "quantile": lambda x, a, b: wf.quantile(x, 1 / (2 + b[0] * b[0]), 1, method="lower"),
}
CALLS = DIFFERENTIABLE | {f"{name}, forward": call for name, call in OTHERS.items()}


@pytest.fixture(autouse=True)
def _on_the_device(torch_device):
    with jax.default_device(jax.devices("cpu" if torch_device == "cpu" else "gpu")[0]):
        yield


def arguments(rng, *batch, dtype=np.float32):
    shapes = (3, 7), (7,), (3,)
    return [jnp.asarray(rng.standard_normal((*batch, *shape)).astype(dtype)) for shape in shapes]


def assert_alike(got, want):
    for one, other in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        assert_allclose(np.asarray(one, complex), np.asarray(other, complex), 2e-5, 1e-6)


@pytest.mark.parametrize("name", CALLS)
def test_jit_and_vmap_give_what_plain_calls_do(rng, name):
    call, batch = CALLS[name], arguments(rng, 2)
    want = [call(*(array[i] for array in batch)) for i in range(2)]
    assert_alike(jax.jit(call)(*(array[0] for array in batch)), want[0])
    assert_alike(jax.jit(jax.vmap(call))(*batch), jax.tree.map(lambda *ys: np.stack(ys), *want))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients(rng, name):
    def loss(*given):
        y = DIFFERENTIABLE[name](*given)
        return (y * y + y).sum()

    given = arguments(rng)
    tensors = [torch.tensor(np.asarray(array), requires_grad=True) for array in given]
    want = torch.autograd.grad(loss(*tensors), tensors, materialize_grads=True)
    got = jax.jit(jax.grad(loss, (0, 1, 2)))(*given)
    for ours, theirs in zip(got, want, strict=True):
        assert ours.dtype == np.float32
        assert_allclose(ours, theirs, 1e-4, 1e-5 * float(theirs.abs().max()))


@pytest.mark.parametrize("name", ["var", "softmax", "layer_norm", "cross_entropy"])
def test_second_derivatives(rng, name):
    with jax.enable_x64(True):
        given = arguments(rng, dtype=np.float64)
        check_grads(jax.jit(DIFFERENTIABLE[name]), given, 2, modes=["rev"], eps=1e-6)


def test_transforms_compose(rng):
    (x, a, _), ours, theirs = arguments(rng, 2), wf.softmax, jax.nn.softmax
    for transform in (
        lambda f: jax.grad(lambda x: f(x)[0, 0, 0])(x),
        lambda f: jax.vmap(jax.grad(lambda x: f(x)[0, 1]))(x),
        lambda f: jax.grad(lambda x: jax.vmap(jax.vmap(f), 1)(x)[0, 0, 0])(x),
        lambda f: jax.jacrev(jax.jacrev(jax.checkpoint(f)))(a[0]),
        lambda f: jax.grad(lambda x: jax.lax.scan(lambda c, _: (f(c), None), x, length=3)[0][0])(
            a[0]
        ),
    ):
        assert_alike(transform(ours), transform(theirs))
    assert_alike(jax.vmap(lambda a: ours(x[0], bias=a))(a), theirs(x[0] + a[:, None]))
    assert_alike(
        jax.grad(lambda a: ours(np.ones(7, "float32"), bias=a)[0])(a[0]),
        jax.grad(lambda a: theirs(a)[0])(a[0]),
    )


def test_complex_gradients_follow_jax(rng):
    x, a, _ = arguments(rng)
    for ours, theirs in ((wf.prod, jnp.prod), (wf.var, jnp.var)):
        got, want = (
            jax.grad(lambda z, f=f: (f(z, 0) * (1 + 2j)).real.sum())(x + 1j * a)
            for f in (ours, theirs)
        )
        assert_allclose(got, want, 1e-4, 1e-6)


def test_exact_bits_are_those_of_numpy(rng):
    values = rng.standard_normal((5, 3000)).astype(np.float32)
    for op in (wf.sum, wf.softmax, wf.layer_norm):
        assert_array_equal(
            jax.jit(lambda x, f=op: f(x, 1, exact=True))(values), op(values, 1, exact=True)
        )
    seeds = [2**40 + n for n in range(5)]
    assert_array_equal(wf.sample(jnp.asarray(values), seed=seeds), wf.sample(values, seed=seeds))


def test_it_is_a_custom_call_that_can_be_exported(rng):
    x = arguments(rng)[0]
    function = jax.jit(jax.grad(lambda x: wf.rms_norm(x, eps=0.5)[0, 0]))
    text = function.lower(x).as_text()
    assert "custom_call @warpfold" in text and "callback" not in text
    allowed = [jax.export.DisabledSafetyCheck.custom_call("warpfold")]
    assert_alike(jax.export.export(function, disabled_checks=allowed)(x).call(x), function(x))


def test_refusals(rng, top_two):
    x = arguments(rng)[0]
    for error, words, call in (
        (TypeError, "concrete", top_two),
        (TypeError, "concrete", lambda x: wf.partial("sum", x)),
        (TypeError, "concrete", lambda x: wf.sum(x, initial=x[0, 0])),
        (TypeError, "neither out nor device", lambda x: wf.sum(x, device="cpu")),
        (ValueError, "bias has shape", lambda x: wf.softmax(x, bias=x.T)),
        (ValueError, "empty axis", lambda x: wf.max(x[:0])),
        (
            NotImplementedError,
            "log-probability",
            jax.grad(lambda x: wf.sample(x, seed=1, return_log_prob=True)[1][0]),
        ),
    ):
        with pytest.raises(error, match=words):
            jax.jit(call)(x)


def test_the_cpu_refuses_bad_offsets_as_it_runs():
    function = jax.jit(lambda x, offsets: wf.segment("sum", x, offsets))
    with (
        jax.default_device(jax.devices("cpu")[0]),
        pytest.raises(jax.errors.JaxRuntimeError, match="neither decrease"),
    ):
        function(jnp.ones(3), jnp.array([0, 9])).block_until_ready()


def test_sharded_arrays():
    script = """
import jax, numpy as np, warpfold as wf
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
mesh = Mesh(jax.devices("cpu"), "rows")
x = jax.device_put(np.arange(24.0).reshape(4, 6) ** 0.5, NamedSharding(mesh, P("rows")))
np.testing.assert_allclose(jax.jit(lambda x: wf.sum(x, 0))(x), x.sum(0), 1e-6)
def gradients(norm):
    mapped = jax.shard_map(norm, mesh=mesh, in_specs=(P("rows"), P()), out_specs=P("rows"))
    return jax.jit(jax.grad(lambda *given: (mapped(*given) ** 3).sum(), (0, 1)))(x, np.ones(6))
ours = gradients(lambda x, w: wf.rms_norm(x, weight=w, eps=0))
theirs = gradients(lambda x, w: w * x / (x * x).mean(1, keepdims=True) ** 0.5)
for pair in zip(ours, theirs):
    np.testing.assert_allclose(*pair, 1e-3, 1e-5)
"""
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | flags, check=True)
