"""Random calls and their gradients against mpmath, by every route through the package.

By default a fixed number of cases run. WARPFOLD_TEST_SECONDS gives the two tests that long between
them, and WARPFOLD_TEST_SEED other cases. WARPFOLD_TEST_CASE repeats the one that a failure names.
With `--device cuda`, most calls and all gradients are on CUDA tensors.
"""

import importlib.util
import itertools
import math
import os
import time

import numpy as np
import pytest
import torch

import precise
import precise_gradients
import warpfold as wf
from precise import Bound, holds, kind, mp
from random_cases import (
    DTYPES,
    FP8,
    INEXACT,
    LOGITS,
    SOFTMAXES,
    default_dtype,
    draw_case,
    numbers,
    pick,
    plain,
)
from warpfold._call import tiles

OPS = [*precise.REDUCTIONS, *precise.SOFTMAXES]
DIFFERENTIABLE = [*precise_gradients.REDUCTIONS, *LOGITS, *LOGITS]
LOSSES = ("cross_entropy", "entropy", "kl_div")  # which test_losses.py draws
NORMS = ("rms_norm", "layer_norm", "normalize")  # which the conformance suite draws
NEED_ELEMENTS = ("min", "max", "absmin", "argmin", "argmax")
SEED = int(os.environ.get("WARPFOLD_TEST_SEED", 0))
MAX_FAILURES = 10  # a run goes on after the first, since one on a GPU is dear

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*only masked or missing")


def sweep(check, count):
    """`check` takes a generator, and gives how many numbers it held to a bound."""
    seconds = os.environ.get("WARPFOLD_TEST_SECONDS")
    deadline = time.monotonic() + (float(seconds) / 2 if seconds else math.inf)
    cases = itertools.count() if seconds else range(count)
    if only := os.environ.get("WARPFOLD_TEST_CASE"):
        cases = [int(only)]
    checked, failures = 0, []
    for number in cases:
        try:
            checked += check(np.random.default_rng([SEED, number]))
        except (Exception, pytest.fail.Exception) as error:
            error.add_note(f"WARPFOLD_TEST_SEED={SEED} WARPFOLD_TEST_CASE={number}")
            failures.append(error)
        if time.monotonic() > deadline or len(failures) == MAX_FAILURES:
            break
    print(f"{number + 1} cases, {checked} numbers")
    if failures:
        raise BaseExceptionGroup(f"{len(failures)} of {number + 1} cases failed", failures)
    assert only or checked > number


def compare(what, got, bounds, case):
    for index, (value, bound) in enumerate(zip(plain(got), bounds, strict=True)):
        assert holds(value, bound, got.dtype), (
            f"{what}: element {index} is {value}, not {[mp.nstr(b, 17) for b in bound]}, in {case}"
        )
    return sum(bound is not None for bound in bounds)


def to_torch(array, device):
    if not isinstance(array, np.ndarray):
        return getattr(torch, array.name) if isinstance(array, np.dtype) else array
    if any(stride < 0 for stride in array.strides):
        array = array.copy(order="K")
    bits = array.view(f"i{array.itemsize}") if kind(array.dtype) == "f" else array
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name)).to(device)


def to_numpy(array):
    if not isinstance(array, torch.Tensor):
        return np.asarray(array)
    dtype, array = np.dtype(str(array.dtype).removeprefix("torch.")), array.detach().cpu()
    if array.is_floating_point():
        array = array.view(getattr(torch, f"int{8 * dtype.itemsize}"))
    return array.numpy(force=True).view(dtype)


def run(case, convert=lambda value: value, x=None, **settings):
    x = convert(case.x) if x is None else x
    ops = [(op, {n: convert(v) for n, v in options.items()}) for op, options in case.results]
    if case.offsets is not None:
        return wf.segment(ops, x, convert(case.offsets), case.axes[0], **settings)
    return wf.reduce(x, ops, case.axes, keepdims=True, **settings)


def by_functions(case, rng, device):
    if case.offsets is not None:
        return run(case, device=device)
    return [
        getattr(wf, op)(
            case.x,
            dim=case.axes,
            device=device,
            **options,
            **({} if op in SOFTMAXES else {"keepdim": True}),
        )
        for op, options in case.results
    ]


def by_masked_array(case, rng, device):
    """The mask is that of a `where` which all results share."""
    masks = [options.get("where") for _, options in case.results]
    if masks[0] is None or any(mask is not masks[0] for mask in masks):
        return run(case, device=device)
    x = np.ma.array(case.x, mask=np.broadcast_to(masks[0] == 0, case.x.shape))
    return run(case, lambda value: None if value is masks[0] else value, x, device=device)


def by_tiles(case, rng, device):
    records = np.zeros(case.x.shape, [("pad", np.uint8), ("value", case.x.dtype)])
    records["value"] = case.x
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE", pick(rng, [16, 64]))
        return run(case, x=records["value"], device=device)


def by_states(case, rng, device):
    """In three shards, some of them empty."""
    if case.offsets is not None or not case.axes:
        return run(case, device=device)
    x, axis, results = case.x, pick(rng, case.axes), []
    cuts = [0, *sorted(rng.integers(0, x.shape[axis] + 1, 2).tolist()), x.shape[axis]]
    for op, options in case.results:
        shards, states = [], []
        for start, stop in itertools.pairwise(cuts):
            box = (*[slice(None)] * axis, slice(start, stop))
            broadcast = {
                n: np.broadcast_to(options[n], x.shape)[box]
                for n in options.keys() & {"where", "bias"}
            }
            shards.append((x[box], options | broadcast | {"device": device}))
            place = {
                "start": [start * (a == axis) for a in case.axes],
                "whole": [x.shape[a] for a in case.axes],
            }
            reducing = "logsumexp" if op in SOFTMAXES else op
            states.append(wf.partial(reducing, x[box], case.axes, **place, **shards[-1][1]))
        state = wf.merge(states)
        if op in SOFTMAXES:
            parts = [getattr(wf, op)(part, case.axes, state=state, **own) for part, own in shards]
            results.append(np.concatenate(parts, axis))
        else:
            results.append(np.reshape(wf.finish(state), case.slices_shape()))
    return results


def by_dask(case, rng, device):
    import dask.array as da

    x = da.from_array(case.x, [max(-(-n // rng.integers(1, 4)), 1) for n in case.x.shape])
    return da.compute(*run(case, x=x, device=device), scheduler="sync")


ROUTES = {
    "quick": lambda case, rng, device: run(case, device=device),
    # The extension declines a name that is not spelt as it spells it.
    "general": lambda case, rng, device: run(case, device=device or "CPU"),
    "functions": by_functions,
    "masked": by_masked_array,
    "tiles": by_tiles,
    "states": by_states,
    "torch": None,
} | ({"dask": by_dask} if importlib.util.find_spec("dask") else {})


def is_refused(case):
    """Over an axis of length 0, some operations have no result."""
    is_nothing = case.offsets is None and not case.x.size and math.prod(case.slices_shape())
    return is_nothing and any(
        op in NEED_ELEMENTS and not options.keys() & {"initial", "empty"}
        for op, options in case.results
    )


def beyond_a_state(op, s, route):
    """A variance's state holds a sum of squares. Dask's are in f64, and a caller's as asked."""
    if op not in ("var", "std") or s.exact or route not in ("states", "dask"):
        return False
    info = precise.limits(np.dtype(np.float64) if route == "dask" else s.accumulator)
    sizes = [abs(value) for value in s.values if value and mp.isfinite(value)] or [1]
    return (
        max(sizes) ** 2 > float(info.max) / 1e4
        or (max(sizes) * float(info.eps)) ** 2 < float(info.tiny) * 1e4
    )


def expected(case, op, options, dtype, route):
    if op not in SOFTMAXES:
        slices = (s for _, _, s in case.slices(options, dtype))
        return [None if beyond_a_state(op, s, route) else precise.reduction(op, s) for s in slices]
    function, left_out = precise.SOFTMAXES[op]
    bounds = [Bound(left_out)] * case.x.size
    for _, own, s in case.slices(options, dtype):
        for index, bound in zip(own, function(s), strict=True):
            bounds[index] = bound
    return bounds


def test_every_operation_with_a_fold_is_drawn():
    selections = {"top_k", "median", "quantile", "sample"}
    assert {*OPS, *LOSSES, *NORMS} == {op for op in wf._core.OPS if op in wf.__all__} - selections


def test_results(device, torch_device):
    def check(rng):
        case = draw_case(rng, OPS, DTYPES, 3)
        route = pick(rng, [*ROUTES, *["torch"] * (0 if torch_device == "cpu" else 20)])

        def call():
            if route == "torch":
                return run(case, lambda value: to_torch(value, torch_device))
            return ROUTES[route](case, rng, device)

        if is_refused(case):
            with pytest.raises(ValueError, match="empty"):
                call()
            return 1
        checked = 0
        for (op, options), got in zip(case.results, map(to_numpy, call()), strict=True):
            dtype = options.get("dtype", default_dtype(op, case.x.dtype, route == "torch"))
            assert got.dtype == dtype, (route, op, case)
            assert got.shape == (case.x.shape if op in SOFTMAXES else case.slices_shape())
            checked += compare(
                f"{op} by {route}", got, expected(case, op, options, dtype, route), case
            )
        return checked

    sweep(check, 20 if device else 600)


def summed_to(shape, bounds, full_shape):
    """Over the axes along which an argument of `shape` was broadcast."""
    owners = np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), full_shape).ravel()
    sums = [Bound(0)] * math.prod(shape)
    for owner, bound in zip(owners.tolist(), bounds, strict=True):
        if bound is None or sums[owner] is None or abs(bound.value) > 1e36:
            sums[owner] = None
        else:
            sums[owner] = Bound(sums[owner].value + bound.value, sums[owner].error + bound.error)
    return sums


def expected_gradients(case, incoming, learnt):
    (op, options), x = case.results[0], case.x
    given = numbers(incoming)
    of_x, of_bias, of_scale = [Bound(0)] * x.size, [Bound(0)] * x.size, []
    for number, (_, own, s) in enumerate(case.slices(options, incoming.dtype)):
        gradient = [given[i] for i in own] if op in SOFTMAXES else given[number]
        if not own:
            biases, values, scale = [], [], Bound(0)
        elif op in LOGITS:
            biases, values, scale = precise_gradients.of_logits(op, s, gradient, "scale" in learnt)
        else:
            values, scale = precise_gradients.REDUCTIONS[op](s, gradient), None
            biases = values
        for index, value, bias in zip(own, values, biases, strict=True):
            of_x[index], of_bias[index] = value, bias
        of_scale.append(scale)
    bounds = {"x": of_x}
    if "bias" in learnt:
        bounds["bias"] = summed_to(options["bias"].shape, of_bias, x.shape)
    if "scale" in learnt:
        bounds["scale"] = summed_to(options["scale"].shape, of_scale, case.slices_shape())
    return bounds


def gradients(case, incoming, learnt, device, create_graph, arrange=lambda array: array):
    arrays = {"x": case.x} | {name: case.results[0][1][name] for name in learnt}
    leaves = {id(a): to_torch(arrange(a), device).requires_grad_() for a in arrays.values()}
    (y,) = run(
        case, lambda value: leaves[id(value)] if id(value) in leaves else to_torch(value, device)
    )
    found = torch.autograd.grad(
        y, [*leaves.values()], to_torch(arrange(incoming), device), create_graph=create_graph
    )
    return dict(zip(arrays, map(to_numpy, found), strict=True))


def within_its_type(bound, dtype):
    """PyTorch rounds a gradient to fp8, in a way of its own where it overflows."""
    if bound is None:
        return None
    if dtype in FP8 and not abs(bound.value) + bound.error < float(precise.limits(dtype).max):
        return bound if mp.isnan(bound.value) else None
    # And it rounds f64 to a narrower type than f32 in two steps.
    return Bound(bound.value, bound.error + abs(bound.value) * 2**-23 * (dtype.itemsize < 4))


def test_gradients(torch_device):
    def check(rng):
        case = draw_case(rng, DIFFERENTIABLE, INEXACT, 1)
        op, options = case.results[0]
        if is_refused(case):
            return 0
        if options.get("dtype") in FP8 and op in SOFTMAXES:
            del options["dtype"]  # too coarse to start a gradient from
        arrays = [n for n in ("bias", "scale") if isinstance(options.get(n), np.ndarray)]
        learnt = [name for name in arrays if rng.random() < 0.6]
        dtype = options.get("dtype", default_dtype(op, case.x.dtype, True))
        shape = case.x.shape if op in SOFTMAXES else case.slices_shape()
        incoming = rng.standard_normal(shape) * pick(rng, [1, 1, 2.0**-6, 16])
        incoming = np.array(incoming * (1 + 0.5j if dtype.kind == "c" else 1)).astype(dtype)

        got = gradients(case, incoming, learnt, torch_device, rng.random() < 0.3)
        if options.get("exact"):
            again = gradients(case, incoming, learnt, "cpu", False, lambda a: a.copy(order="F"))
            for name in got:
                assert repr(plain(got[name])) == repr(plain(again[name])), (name, case)
        checked = 0
        for name, bounds in expected_gradients(case, incoming, learnt).items():
            bounds = [within_its_type(bound, got[name].dtype) for bound in bounds]
            checked += compare(f"{name} of {op}", got[name], bounds, (case, incoming))
        return checked

    sweep(check, 400 if torch_device == "cpu" else 10)
