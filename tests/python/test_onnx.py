"""The ONNX package's own node tests, through a thin adapter."""

import importlib
import warnings

import numpy as np
import pytest
from onnx import helper
from onnx.backend.test.case import node

import warpfold as wf

MODULES = """argmax argmin logsoftmax softmax reduce_log_sum reduce_log_sum_exp reducel1 reducel2
reducemax reducemean reducemin reduceprod reducesum reducesumsquare softmax_cross_entropy_loss
layernormalization rmsnormalization groupnormalization instance_normalization lpnormalization
topk cumsum"""
LOSS = "SoftmaxCrossEntropyLoss"
NORMS = [f"{kind}Normalization" for kind in ("Layer", "RMS", "Group", "Instance", "Lp")]
REDUCTIONS = {
    "ReduceL1": ("norm", {"ord": 1}),
    "ReduceL2": ("norm", {}),
    "ReduceLogSum": ("sum", {}),
    "ReduceLogSumExp": ("logsumexp", {}),
    "ReduceMax": ("max", {}),
    "ReduceMean": ("mean", {}),
    "ReduceMin": ("min", {}),
    "ReduceProd": ("prod", {}),
    "ReduceSum": ("sum", {}),
    "ReduceSumSquare": ("sum_squares", {}),
}


def collect():
    # Importing a module registers its cases. collect_testcases() would import every operator's.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in MODULES.split():
            importlib.import_module(f"{node.__name__}.{name}")
    return [case for case in node._NodeTestCases if "expanded" not in case.name]


CASES = collect()


def far_end(dtype, lowest):
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if lowest else np.iinfo(dtype).max
    return not lowest if dtype.kind == "b" else -np.inf if lowest else np.inf


def attributes_of(operator):
    return {given.name: helper.get_attribute_value(given) for given in operator.attribute}


def run_loss(operator, x, labels, weights=None, *, device):
    """The classes' weights and the average over the slices are the adapter's."""
    attributes = attributes_of(operator)
    ignored = attributes.get("ignore_index", -100)
    losses = wf.cross_entropy(x, labels, 1, ignore_index=ignored, device=device)
    counts = labels != ignored
    shares = counts if weights is None else weights[np.where(counts, labels, 0)] * counts
    losses = losses * shares
    if (reduction := attributes.get("reduction", b"mean")) == b"none":
        return losses.astype(x.dtype)
    return (wf.sum(losses) / (wf.sum(shares) if reduction == b"mean" else 1)).astype(x.dtype)


def run_norm(operator, x, weight=None, bias=None, *, device):
    kind, attributes = operator.op_type, attributes_of(operator)
    axis = attributes.get("axis", -1) % x.ndim
    if kind == "LpNormalization":
        return wf.normalize(x, axis, ord=attributes.get("p", 2), device=device)
    common = {"eps": attributes.get("epsilon", 1e-5), "device": device}
    if kind == "RMSNormalization":
        return wf.rms_norm(x, tuple(range(axis, x.ndim)), weight=weight, **common)
    if kind == "LayerNormalization":
        return wf.layer_norm(x, tuple(range(axis, x.ndim)), weight=weight, bias=bias, **common)
    groups = attributes.get("num_groups", x.shape[1])
    view = x.reshape(len(x), groups, x.shape[1] // groups, -1)
    weight, bias = weight.reshape(groups, -1, 1), bias.reshape(groups, -1, 1)
    return wf.layer_norm(view, (2, 3), weight=weight, bias=bias, **common).reshape(x.shape)


def run(operator, x, axes=None, *, device):
    kind, attributes = operator.op_type, attributes_of(operator)
    common = {"keepdims": bool(attributes.get("keepdims", 1)), "device": device}
    if kind in ("Softmax", "LogSoftmax"):
        function = wf.softmax if kind == "Softmax" else wf.log_softmax
        return function(x, attributes.get("axis", -1), device=device)
    if kind in ("ArgMax", "ArgMin"):
        last = bool(attributes.get("select_last_index"))
        return getattr(wf, kind.lower())(x, attributes.get("axis", 0), last=last, **common)
    axes = tuple(attributes.get("axes", ()) if axes is None else axes.tolist())
    if not axes and not attributes.get("noop_with_empty_axes"):
        axes = None
    op, options = REDUCTIONS[kind]
    if op in ("min", "max"):
        options = {"initial": far_end(x.dtype, lowest=op == "max")}
    result = getattr(wf, op)(x, axes, dtype=x.dtype, **common, **options)
    with np.errstate(divide="ignore"):
        return np.log(result) if kind == "ReduceLogSum" else result


def run_top_k(operator, x, k, *, device):
    attributes = attributes_of(operator)
    largest = bool(attributes.get("largest", 1))
    return wf.top_k(x, k.item(), attributes.get("axis", -1), largest=largest, device=device)


def run_cumulative_sum(operator, x, axis, *, device):
    flags = {name: bool(value) for name, value in attributes_of(operator).items()}
    return wf.cumulative_sum(x, axis.item(), dtype=x.dtype, device=device, **flags)


def test_the_cases_were_found():
    kinds = {case.model.graph.node[0].op_type for case in CASES}
    others = {"ArgMax", "ArgMin", "Softmax", "LogSoftmax", "TopK", "CumSum"}
    assert kinds == {*REDUCTIONS, *others, LOSS, *NORMS}
    assert len(CASES) >= 130


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case, device, request):
    (operator,), ((inputs, (want, *more)),) = case.model.graph.node, case.data_sets
    adapter = {LOSS: run_loss, "TopK": run_top_k, "CumSum": run_cumulative_sum}
    adapter |= dict.fromkeys(NORMS, run_norm)
    got = adapter.get(operator.op_type, run)(operator, *map(np.asarray, inputs), device=device)
    if operator.op_type == "TopK":
        np.testing.assert_array_equal(got.indices, more[0], strict=True)
        got = got.values
    assert (got.shape, got.dtype) == (np.shape(want), want.dtype)
    if "small_log_probability" in case.name and want.dtype != np.float16:
        bound = 2e-5 if want.dtype == np.float32 else 1e-12
        assert (np.abs(got - want) <= bound * np.maximum(1, np.abs(want))).all()
        reason = "it wants -3e-8 to three digits, but log_softmax's bound is absolute below 1"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError))
    np.testing.assert_allclose(got, want, rtol=case.rtol, atol=case.atol)
