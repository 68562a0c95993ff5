"""PyTorch, JAX and bare DLPack arrays go in and come out."""

import gc
import pickle
import weakref

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

import warpfold as wf
from warpfold._call import dispatch, tiles


@pytest.fixture
def x(torch_device):
    return torch.randn(5, 6, 7, generator=torch.Generator().manual_seed(0)).to(torch_device)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_tensors(x, dtype):
    x = x.to(dtype).permute(2, 0, 1)
    assert_close(wf.sum(x, (0, 2)), x.double().sum((0, 2)).to(dtype))
    assert_close(wf.argmax(x), x.argmax())
    assert_close(wf.softmax(x, 1, dtype=torch.float32), x.softmax(1, dtype=torch.float32))
    assert_close(wf.reduce(x, ["max", "any"], 0, keepdims=True), (x.amax(0, True), x.any(0, True)))
    assert wf.softmax(x).stride() == x.stride()


def test_unsigned_sums_are_signed(x):
    small = (x > 0).to(torch.uint8)
    for got in (
        wf.sum(small),
        wf.sum(small, device=small.device.type.upper()),
        wf.finish(wf.partial("sum", small)),
    ):
        assert_close(got, small.sum())
    assert wf.sum(small, dtype=torch.uint64).dtype == torch.uint64


def test_options_as_tensors_and_lists(x):
    mask, scale = x > 0, x[:, :, :1].abs() + 0.1
    assert_close(wf.sum(x, 1, where=mask), (x * mask).sum(1))
    assert_close(wf.softmax(x, scale=scale, bias=x[0]), (x * scale + x[0]).softmax(-1))
    assert_close(wf.softmax(x, scale=scale[0, 0, 0]), (x * scale[0, 0, 0]).softmax(-1))
    assert_close(wf.segment("sum", x, [0, 2, 5]), torch.stack([x[:2].sum(0), x[2:].sum(0)]))


def test_empty_and_scalar_tensors(x):
    assert_close(wf.sum(x[:0], 0), x[:0].sum(0))
    assert_close(wf.softmax(x[:0]), x[:0])
    assert_close(wf.sum(x[0, 0, 0], device=x.device.type.upper()), x[0, 0, 0])
    assert_close(wf.sum(x[0, 0, 0]), x[0, 0, 0])
    assert wf.sum(x.to("meta"), 1).shape == (5, 7)


@pytest.mark.parametrize("tile", [16, 1 << 18])
def test_lazy_conjugation_and_negation(monkeypatch, x, tile):
    monkeypatch.setattr(tiles, "TILE", tile)
    conjugate = torch.complex(x, x + 1).conj()
    negated = conjugate.imag
    assert conjugate.is_conj() and negated.is_neg()
    assert_close(wf.sum(conjugate, (0, 2)), conjugate.sum((0, 2)))
    assert_close(wf.argmax(negated), negated.argmax())
    assert_close(wf.softmax(x, bias=negated), (x + negated).softmax(-1))
    assert_close(wf.sum(x + 1j, 0, out=conjugate[0]), (x + 1j).sum(0))


def test_out_tells_autograd_of_the_write(x):
    weight, saved = torch.ones_like(x[0], requires_grad=True), x[0].clone()
    loss = (weight * saved).sum()
    assert wf.sum(x, 0, out=saved) is saved
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()


def test_out(x):
    out, kept = torch.empty_like(x[0]).double(), torch.nn.Parameter(x[:1] * 0)
    assert wf.sum(x, 0, out=out) is out
    assert_close(out, x.double().sum(0))
    with torch.no_grad():
        assert_close(wf.max(x, 0, keepdims=True, out=kept), x.amax(0, True))
    with pytest.raises(ValueError, match="out has shape"):
        wf.sum(x, 0, out=kept.detach())
    assert out._version == kept._version == 1


def test_inference_mode_and_autocast(x):
    with torch.inference_mode():
        probabilities = wf.softmax(x.clone().requires_grad_(), out=torch.empty_like(x))
        assert probabilities.is_inference() and wf.sum(x).is_inference()
    assert_close(wf.sum(probabilities, -1), torch.ones_like(x[..., 0]))
    with torch.autocast(x.device.type, torch.bfloat16):
        half = x.half().requires_grad_()
        total = wf.segment("sum", half, [0, 5])
        total.backward(torch.ones_like(total))
    assert total.dtype == torch.float16 and (half.grad == 1).all()


def test_tensors_that_cannot_be_read(x):
    for sparse in (x.to_sparse(), x.to_sparse().requires_grad_()):
        with pytest.raises(TypeError, match="sparse"):
            wf.sum(sparse)
    with pytest.raises(TypeError, match="float8_e5m2fnuz"):
        wf.sum(x.to(torch.float8_e5m2fnuz))


class Wrapper(torch.Tensor):
    """Has no storage. A slice of it has its offset for an address."""

    @staticmethod
    def __new__(cls, inner):
        layout = inner.shape, inner.stride(), inner.storage_offset()
        wrapper = cls._make_wrapper_subclass(cls, *layout, dtype=inner.dtype, device=inner.device)
        wrapper.inner = inner
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), keywords=None):
        result = function(*(getattr(a, "inner", a) for a in arguments), **keywords or {})
        return cls(result) if isinstance(result, torch.Tensor) else result


@pytest.mark.parametrize("part", [np.s_[:], np.s_[:, -1]], ids=["whole", "sliced"])
def test_tensors_with_no_memory(x, top_two, weighted_mean, part):
    wrapped, freed, plain = Wrapper(x)[part], x.clone()[part], x[part]
    freed.untyped_storage().resize_(0)  # as FSDP does
    assert_close(wf.sum(wrapped).inner, plain.sum())
    for hollow in (wrapped, freed):
        for call in (
            top_two,
            lambda t: wf.partial("sum", t),
            lambda t: wf.explain("sum", t),
            lambda t: weighted_mean(plain, t),
            lambda t: wf.partial("logsumexp", plain, bias=t),
            lambda t: wf.finish(wf.partial("sum", plain, ()), out=t),
            lambda t: wf.softmax(plain.cpu().numpy(), bias=t),
        ):
            with pytest.raises(TypeError, match="no memory of its own"):
                call(hollow)
    with pytest.raises(TypeError, match="no memory of its own"):
        wf.sum(freed)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8(monkeypatch, x, name):
    narrow = x.to(getattr(torch, name)).mT
    wide = narrow.float()
    assert_close(wf.finish(wf.partial("sum", narrow, 1)), wide.sum(1))
    assert_close(
        wf.softmax(x, bias=narrow.mT, dtype=name).float(),
        (x + wide.mT).softmax(-1).to(narrow.dtype).float(),
    )
    host = narrow.cpu().view(torch.uint8).numpy().view(getattr(ml_dtypes, name))
    for device in wf.devices():
        assert_close(wf.absmax(narrow.cpu(), device=device).float(), wide.abs().max().cpu())
    assert_array_equal(wf.max(host, 0), host.astype(np.float32).max(0).astype(name), strict=True)
    monkeypatch.delattr(dispatch, "_hand_over")  # what is left reads in place
    assert_allclose(wf.sum(host, 1), wide.sum(1).cpu(), 1e-6, strict=True)
    if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        assert_close(wf.sum(narrow, 1), wide.sum(1))


def test_a_state_stays_with_its_library(x, top_two):
    state = pickle.loads(pickle.dumps(wf.partial("var", x, 0)))
    assert_close(wf.finish(state), x.var(0, correction=0))
    assert_close(wf.finish(wf.State.from_bytes(state.to_bytes(), like=x)), wf.finish(state))
    assert_close(top_two(x, axis=0).second, x.topk(2, 0).values[1])


def test_host_tensors_visit_every_device(x):
    x = x.cpu().bfloat16()
    for device in wf.devices():
        assert_close(wf.max(x, 1, device=device), x.amax(1))


class Bare:
    """Speaks DLPack as it was before version 1, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class WithNamespace(Bare):
    def __array_namespace__(self):
        return torch


def test_any_dlpack_producer(x):
    assert_close(torch.from_dlpack(wf.sum(Bare(x), 1, where=Bare(x > 0))), x.relu().sum(1))
    assert_close(wf.sum(WithNamespace(x), where=WithNamespace((x > 0).long())), x.relu().sum())
    assert_close(wf.softmax(WithNamespace(x.mT)), x.mT.softmax(-1))
    assert_close(wf.finish(wf.partial("sum", WithNamespace(x), 0)), x.sum(0))


def test_a_producer_beside_an_awkward_array(monkeypatch, rng):
    monkeypatch.setattr(tiles, "TILE", 16)
    values = rng.standard_normal((5, 40))
    x, bias = WithNamespace(torch.from_numpy(values)), values.astype(">f8")
    assert_close(wf.softmax(x, bias=bias), (2 * x.array).softmax(1))
    assert_close(wf.finish(wf.partial("logsumexp", x, 1, bias=bias)), (2 * x.array).logsumexp(1))
    assert_allclose(wf.softmax(bias, bias=x), (2 * x.array).softmax(1))


def test_a_producers_memory_is_let_go():
    array = np.ones(5)
    alive = weakref.ref(array)
    assert wf.sum(Bare(array)) == 5
    del array
    gc.collect()
    assert alive() is None


def test_jax(rng, torch_device):
    import jax

    place = jax.devices("cpu" if torch_device == "cpu" else "gpu")[0]
    values = rng.standard_normal((5, 6)).astype(np.float32)
    x = jax.device_put(values, place)
    got = wf.sum(x, 0, where=x > 0)
    assert isinstance(got, jax.Array) and got.devices() == {place}
    assert_allclose(got, values.sum(0, where=values > 0), 1e-6)
    assert_array_equal(wf.argmax(x, 1), x.argmax(1), strict=True)
    assert_array_equal(wf.max(x.astype("bfloat16")), x.astype("bfloat16").max(), strict=True)
    for narrow in (x.astype("float8_e4m3fn"), x.astype("float8_e5m2")):
        assert_array_equal(wf.max(narrow, 0), narrow.max(0), strict=True)
        assert_allclose(wf.sum(narrow), narrow.astype("float32").sum(), 1e-6, strict=True)
    assert_allclose(wf.sum(x, 0, where=(x > 0).astype(int)), got)
    assert_allclose(wf.softmax(x, scale=[[2.0]] * 5), jax.nn.softmax(2 * x), 1e-5)
    assert_allclose(wf.finish(wf.merge([wf.partial("var", x, 0)] * 2)), x.var(0), 1e-5)
    assert_array_equal(wf.sum(x[:0], 1), x[:0].sum(1), strict=True)
    with pytest.raises(TypeError, match="out must be"):
        wf.softmax(x, out=x)
