"""The override on PyTorch's own samples of each operator, against PyTorch's own kernels.

It takes a minute, so it runs only with WARPFOLD_OPINFO set: to N for one sample in N.
"""

import os
import re

import pytest
import torch
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

from warpfold.torch_ops import override

EVERY = int(os.environ.get("WARPFOLD_OPINFO", "0"))
pytestmark = pytest.mark.skipif(not EVERY, reason="set WARPFOLD_OPINFO=1 to run PyTorch's samples")

NAMES = [
    "sum",
    "nansum",
    "mean",
    "amin",
    "amax",
    "min",
    "max",
    "argmin",
    "argmax",
    "aminmax",
    "var",
    "std",
    "var_mean",
    "std_mean",
    "norm",
    "linalg.vector_norm",
    "logsumexp",
    "softmax",
    "log_softmax",
    "_softmax_backward_data",
    "native_layer_norm",
    "nn.functional.layer_norm",
    "nn.functional.rms_norm",
    "topk",
    "median",
    "cumsum",
]
DTYPES = [torch.float32, torch.float64, torch.bfloat16, torch.float16, torch.int64, torch.uint8]
DTYPES += [torch.bool, torch.complex64]


@pytest.fixture
def infos(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return [info for info in op_db if info.name == name and "binary" not in info.variant_test_name]


def results_and_gradients(info, sample):
    arguments = (sample.input, *sample.args), sample.kwargs
    results = tree_leaves(info(*arguments[0], **arguments[1]))
    leaves = [t for t in tree_leaves(arguments) if isinstance(t, torch.Tensor) and t.requires_grad]
    if not (leaves and results[0].requires_grad):
        return results, []
    seed = torch.linspace(-1, 2, results[0].numel()).view(results[0].shape).to(results[0])
    return results, torch.autograd.grad(results[0], leaves, seed, allow_unused=True)


def in_f64(sample):
    def widened(value):
        if isinstance(value, torch.Tensor):
            return value.detach().to(widened(value.dtype)).requires_grad_(value.requires_grad)
        return torch.float64 if value in (torch.half, torch.bfloat16, torch.float32) else value

    return sample.transform(widened)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("ignore")
def test_samples(name, infos, torch_device):
    served = 0
    for info, dtype in ((info, dtype) for info in infos for dtype in DTYPES):
        if dtype not in info.supported_dtypes(torch.device(torch_device).type):
            continue
        learns = info.supports_autograd and dtype in (torch.float32, torch.float64)
        samples = list(info.sample_inputs(torch_device, dtype, requires_grad=learns))
        for sample in [*samples, *(each.noncontiguous() for each in samples)][::EVERY]:
            try:
                want, want_gradients = results_and_gradients(info, sample)
            except RuntimeError as error:  # PyTorch's CUDA kernels refuse a few of its samples
                with override(), pytest.raises(RuntimeError, match=re.escape(str(error))):
                    results_and_gradients(info, sample)
                continue
            with override() as routed:
                got, gradients = results_and_gradients(info, sample)
            served += routed.served.total()
            assert [(y.shape, y.dtype, y.stride()) for y in got] == [
                (y.shape, y.dtype, y.stride()) for y in want
            ], sample
            # PyTorch leaves open which of equal values these pick, and the order without `sorted`.
            if name in ("topk", "median"):
                got, want = got[:1], want[:1]
            try:
                assert_close([*got, *gradients], [*want, *want_gradients], equal_nan=True)
            except AssertionError:
                # Some of PyTorch's own kernels lose digits on the way. Its f64 ones then decide.
                wide, wide_gradients = results_and_gradients(info, in_f64(sample))
                pairs = zip([*got, *gradients], [*wide[: len(got)], *wide_gradients], strict=True)
                for y, w in pairs:
                    w = None if w is None else w.to(y.dtype)
                    assert_close(y, w, equal_nan=True, msg=lambda text, s=sample: f"{text}\n{s}")
    assert served > 0


@pytest.mark.parametrize("name", NAMES)
def test_errors(infos, torch_device):
    cases = [(i, e) for i in infos if i.error_inputs_func for e in i.error_inputs(torch_device)]
    for info, error in cases:
        sample = error.sample_input
        with override(), pytest.raises(error.error_type, match=error.error_regex or None):
            info(sample.input, *sample.args, **sample.kwargs)
    assert infos
