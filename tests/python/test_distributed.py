"""warpfold.distributed, with each rank in a process of its own, on loopback."""

import datetime
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import torch
import torch.distributed as dist
from torch.distributed import _functional_collectives
from torch.testing import assert_close

import warpfold as wf
import warpfold.distributed as wfd

RANKS = 3
CUTS = [0, 7, 7, 20]  # rank 1 has nothing


def start(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    timeout = datetime.timedelta(seconds=60)
    dist.init_process_group("gloo", f"file://{store}", timeout, RANKS, rank)


@pytest.fixture(scope="module")
def on_all_ranks(tmp_path_factory, torch_device):
    store = tmp_path_factory.mktemp("ranks") / "store"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warpfold.distributed", "torch._dynamo"])  # once, not per rank
    pools = [ProcessPoolExecutor(1, context, start, (rank, store)) for rank in range(RANKS)]

    def run(check):
        for future in [pool.submit(check, torch_device) for pool in pools]:
            future.result()

    yield run
    for pool in pools:
        pool.shutdown()


def whole_and_columns(device):
    whole = torch.randn(4, 20, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    return whole.to(device), slice(*CUTS[dist.get_rank() :][:2])


def check_results(device):
    whole, mine = whole_and_columns(device)
    for op in ("sum", "mean", "var", "max", "argmin", "norm", "logsumexp", "any"):
        for axis in (1, None):
            got = wfd.reduce(whole[:, mine], op, axis, split=1, keepdims=True, exact=True)
            assert torch.equal(got, wf.reduce(whole, op, axis, keepdims=True, exact=True)), op
    assert_close(wfd.softmax(whole[:, mine], scale=2), (2 * whole).softmax(1)[:, mine])


def check_gradients(device):
    whole, mine = whole_and_columns(device)
    weights, mask, scale = whole.cos(), whole > -1, whole[:, 0].exp()
    for op in ("sum", "logsumexp", "softmax", "log_softmax"):
        options = {} if op == "sum" else {"scale": scale}
        shard, x = whole[:, mine].clone().requires_grad_(), whole.clone().requires_grad_()
        got = wfd.reduce(shard, op, 1, where=mask[:, mine], **options)
        want = wf.reduce(x, op, 1, where=mask, **options)
        got.backward(weights[:, mine] if got.ndim == 2 else weights[:, 0])
        want.backward(weights if got.ndim == 2 else weights[:, 0])
        assert_close(shard.grad, x.grad[:, mine])
    if device == "cpu":
        masked = np.ma.array(np.ones(shard.shape, bool), mask=~mask[:, mine].numpy())
        (got,) = torch.autograd.grad(wfd.reduce(shard, "sum", where=masked), shard)
        assert_close(got, mask[:, mine].double())
    with pytest.raises(RuntimeError, match="has no gradient"):
        wfd.reduce(shard, "var", 1)
    with pytest.raises(RuntimeError, match="has no gradient"):
        wfd.logsumexp(shard, 1, bias=shard)


def check_exact_gradients(device):
    whole, mine = whole_and_columns(device)
    whole[0] = -torch.inf
    for op in ("logsumexp", "softmax", "log_softmax"):
        shard, x = whole[:, mine].float().requires_grad_(), whole.float().requires_grad_()
        own = (
            {"exact": True, "scale": whole[:, -1:].abs().clamp(0.5, 2).float()}
            if op == "softmax"
            else {"exact": True}
        )
        got, want = wfd.reduce(shard, op, dim=1, **own), wf.reduce(x, op, 1, **own)
        weights = whole.flip(0)[:1].expand(4, -1).float()
        got.backward(weights[:, mine] if got.ndim == 2 else weights[:, 0])
        want.backward(weights if got.ndim == 2 else weights[:, 0])
        assert_close(shard.grad, x.grad[:, mine], rtol=0, atol=0, equal_nan=op != "logsumexp")


def check_sinks_and_weights(device):
    whole, mine = whole_and_columns(device)
    sunk = {"sink": whole[:, 0], "bias_scale": whole[:, 1]}
    for op, name, own in [
        ("sum", "weights", {}),
        *[(op, "bias", sunk) for op in ("logsumexp", "log_softmax")],
    ]:
        for exact in (False, True):
            shard, x = whole[:, mine].clone().requires_grad_(), whole.clone().requires_grad_()
            got = wfd.reduce(shard, op, 1, exact=exact, **own, **{name: whole[:, mine].cos()})
            want = wf.reduce(x, op, 1, exact=exact, **own, **{name: whole.cos()})
            limits = {"rtol": 0, "atol": 0} if exact else {}
            assert_close(got, want[:, mine] if got.ndim == 2 else want, **limits)
            got.sum().backward()
            want.sum().backward()
            assert_close(shard.grad, x.grad[:, mine], **limits)


def check_losses(device):
    whole, mine = whole_and_columns(device)
    labels, weights = torch.tensor([0, 19, -100, 7], device=device), whole[:, 0].float()
    for op, own in [
        ("cross_entropy", {"labels": labels}),
        ("cross_entropy", {"labels": labels, "label_smoothing": 0.2, "softcap": 2}),
        ("entropy", {"scale": whole[:, 1].exp()}),
        ("kl_div", {}),
    ]:
        for exact in (False, True):
            x = [part.float().requires_grad_() for part in (whole, whole.cos())]
            x = x if op == "kl_div" else x[:1]
            shards = [part.detach()[:, mine].requires_grad_() for part in x]
            got = getattr(wfd, op)(*shards, where=whole[:, mine] != whole[0, 3], exact=exact, **own)
            want = getattr(wf, op)(*x, where=whole != whole[0, 3], exact=exact, **own)
            limits = {"rtol": 0, "atol": 0} if exact else {}
            assert_close(got, want, **limits)
            found = torch.autograd.grad(got, shards, weights)
            for part, full in zip(found, torch.autograd.grad(want, x, weights), strict=True):
                assert_close(part, full[:, mine], **limits)
    assert wfd.cross_entropy(whole[:, mine], labels + 20)[0].isnan()


def check_selection(device):
    whole, mine = whole_and_columns(device)
    whole, where = (2 * whole).round().bfloat16(), whole.cos() > 0.7
    for k, largest in ((1, True), (9, False), (20, True)):
        x, shard = whole.clone().requires_grad_(), whole[:, mine].clone().requires_grad_()
        got = wfd.top_k(shard, k, largest=largest, where=where[:, mine], empty=0)
        want = wf.top_k(x, k, largest=largest, where=where, empty=0)
        assert_close(tuple(got), tuple(want), rtol=0, atol=0)
        (got.values.sum() + 0 * shard.sum()).backward()
        want.values.sum().backward()
        assert torch.equal(shard.grad, x.grad[:, mine])
    whole, mine = whole.repeat(9, 30), slice(30 * mine.start, 30 * mine.stop)
    for options in (
        {},
        {"top_k": 70, "top_p": 0.8},
        {"min_p": 0.1, "bias": whole[0].float().sin()},
    ):
        own = {name: v[mine] if name == "bias" else v for name, v in options.items()}
        assert torch.equal(
            wfd.sample(whole[:, mine], seed=4, **own), wf.sample(whole, seed=4, **options)
        )


def check_groups(device):
    whole, mine = whole_and_columns(device)
    keys = torch.arange(whole.shape[1], device=device) * 7 % 6 - 1
    for op, options in (
        ("mean", {}),
        ("argmax", {}),
        ("var", {"ddof": 1}),
        ("sum", {"exact": True}),
    ):
        got = wfd.reduce(whole[:, mine], op, 1, keys=keys[mine], count=4, **options)
        bounds = {"rtol": 0, "atol": 0} if "exact" in options else {}
        assert_close(got, wf.group(op, whole, keys, 4, 1, **options), **bounds)


def check_options(device):
    whole, mine = whole_and_columns(device)
    shard, large = whole[:, mine], (whole * 1e25).float()
    got = wfd.reduce(large[:, mine], "std", dim=1, keepdim=True, ddof=1)
    assert_close(got, large.double().std(1, keepdim=True).float())
    for op in ("min", "sum", "logsumexp"):
        got = wfd.reduce(shard, op, 1, where=(shard > 1.9).long(), empty=-1)
        assert_close(got, wf.reduce(whole, op, 1, where=whole > 1.9, empty=-1))
        assert (got == -1).any()
    assert_close(wfd.logsumexp(shard, dim=1, keepdim=True), whole.logsumexp(1, True))
    with pytest.raises(TypeError, match="another name"):
        wfd.softmax(shard, -1, dim=1)
    with pytest.warns(UserWarning, match="over all axes"):
        wfd.reduce(shard, "softmax")


def check_pending_collectives(device):
    whole, _ = whole_and_columns(device)

    def pending():
        return _functional_collectives.all_reduce(whole, "sum", dist.group.WORLD)[:, -1]

    want = RANKS * whole[:, -1]
    assert_close(wf.finish(wf.partial("max", pending())), want.max())
    assert_close(wfd.reduce(pending(), "sum"), RANKS * want.sum())
    assert_close(wfd.softmax(pending()), want.softmax(0) / RANKS)


def check_mismatches(device):
    x, is_odd = torch.ones(2, 3, device=device), dist.get_rank() == 1
    with pytest.raises(ValueError, match="do not match"):
        wfd.reduce(x, "min" if is_odd else "max", 0)
    with pytest.raises(ValueError, match="do not match"):
        wfd.reduce(x, "sum", int(is_odd))
    with pytest.raises(TypeError, match="no offsets"):
        wfd.reduce(x, "sum", 0, offsets=[0, 1])
    assert wfd.reduce(x, "sum") == 6 * RANKS


@pytest.mark.parametrize(
    "check",
    [
        check_results,
        check_gradients,
        check_exact_gradients,
        check_losses,
        check_selection,
        check_groups,
        check_sinks_and_weights,
        check_options,
        check_pending_collectives,
        check_mismatches,
    ],
)
def test_ranks(on_all_ranks, check):
    on_all_ranks(check)


def test_nccl(tmp_path, torch_device, monkeypatch):
    if torch_device == "cpu":
        pytest.skip("needs a GPU: run with --device cuda")
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")
    dist.init_process_group("nccl", f"file://{tmp_path}/store", world_size=1, rank=0)
    try:
        x = torch.randn(4, 20, device=torch_device)
        assert_close(wfd.log_softmax(x), x.log_softmax(1))
        assert_close(wfd.reduce(x, "argmax", 1), x.argmax(1))
    finally:
        dist.destroy_process_group()
