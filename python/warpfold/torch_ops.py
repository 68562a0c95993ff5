"""warpfold in PyTorch's dispatcher: as `torch.ops.warpfold`, and in the place of PyTorch's kernels.

A call registers the former when it needs them. To load an exported program, import this module.
"""

from ._frameworks import torch_operators  # noqa: F401
from ._frameworks.torch_override import Override

__all__ = ["Override", "override"]


def override(exact: bool = False) -> Override:
    """Routes PyTorch's own reductions, softmaxes, norms, top-k, medians and cumulative sums to
    warpfold, on the CPU and CUDA, for all threads, until the result's `remove()`.

    What warpfold cannot serve just as PyTorch does goes to PyTorch's kernel. With `exact` the
    results do not depend on the batch or the device, and such a call warns.

    >>> with wf.torch_ops.override() as routed:
    ...     y = torch.ones(2, 3).softmax(-1)
    >>> routed.served
    Counter({'_softmax': 1})
    """
    return Override(exact)
