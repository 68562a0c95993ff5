"""Layers that take the place of torch.nn's, with the same arguments and state dicts.

Each also takes `exact=True`, for the same bits on every device and in every batch.
"""

from typing import Any

import torch

from . import _operations as operations
from ._arrays.library import Array, Shape

__all__ = ["CrossEntropyLoss", "LayerNorm", "RMSNorm"]


def _trailing_axes(x: Array, shape: Shape) -> Shape:
    if tuple(x.shape[max(x.ndim - len(shape), 0) :]) != tuple(shape):
        raise ValueError(
            f"the input has shape {tuple(x.shape)}, which does not end in normalized_shape {shape}"
        )
    return tuple(range(x.ndim - len(shape), x.ndim))


def _real(x: Array) -> torch.dtype:
    return torch.float64 if x.dtype == torch.float64 else torch.float32


class RMSNorm(torch.nn.RMSNorm):  # type: ignore[misc]
    """torch.nn.RMSNorm. The result has the input's type, under autocast too.

    >>> wf.nn.RMSNorm(2)(torch.tensor([3.0, -3])).detach()
    tensor([ 1., -1.])
    """

    def __init__(self, *arguments: Any, exact: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.exact = exact

    def forward(self, x: Array) -> Array:
        axes = _trailing_axes(x, self.normalized_shape)
        eps = torch.finfo(_real(x)).eps if self.eps is None else self.eps
        return operations.rms_norm(x, axes, weight=self.weight, eps=eps, exact=self.exact)


class LayerNorm(torch.nn.LayerNorm):  # type: ignore[misc]
    """torch.nn.LayerNorm. The result has the input's type, under autocast too.

    >>> wf.nn.LayerNorm(2)(torch.tensor([10.0, 14])).detach()
    tensor([-1.0000,  1.0000])
    """

    def __init__(self, *arguments: Any, exact: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.exact = exact

    def forward(self, input: Array) -> Array:
        axes = _trailing_axes(input, self.normalized_shape)
        return operations.layer_norm(
            input, axes, weight=self.weight, bias=self.bias, eps=self.eps, exact=self.exact
        )


class CrossEntropyLoss(torch.nn.CrossEntropyLoss):  # type: ignore[misc]
    """torch.nn.CrossEntropyLoss. A label that is no class gives NaN, and no error.

    >>> wf.nn.CrossEntropyLoss()(torch.zeros(3, 2), torch.tensor([0, 1, -100]))
    tensor(0.6931)
    """

    def __init__(self, *arguments: Any, exact: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.exact = exact

    def forward(self, input: Array, target: Array) -> Array:
        if self.reduction not in ("none", "sum", "mean"):
            raise ValueError(f"reduction is {self.reduction!r}, but must be none, sum or mean")
        axis = 1 if input.ndim > 1 else 0
        classes = input.shape[axis]
        if self.weight is not None and self.weight.shape != (classes,):
            shape = tuple(self.weight.shape)
            raise ValueError(f"weight has shape {shape}, but there are {classes} classes")
        has_labels = not target.is_floating_point()
        wanted = input.shape[:axis] + input.shape[axis + 1 :] if has_labels else input.shape
        if target.shape != wanted:
            raise ValueError(f"target has shape {tuple(target.shape)}, not {tuple(wanted)}")
        losses, shares = (self._of_labels if has_labels else self._of_probabilities)(
            input, target, axis
        )
        if self.reduction != "none":
            losses = operations.sum(losses, exact=self.exact)
        if self.reduction == "mean":
            losses = losses / operations.sum(shares, dtype=losses.dtype, exact=self.exact)
        return losses if torch.is_autocast_enabled(input.device.type) else losses.to(input.dtype)

    def _expected(self, logits: Array, probabilities: Array, axis: int) -> Array:
        """Of minus the log-probability, with each class weighted."""
        if self.weight is not None:
            probabilities = probabilities * self.weight.view(-1, *[1] * (logits.ndim - axis - 1))
        logs = operations.log_softmax(logits, axis, dtype=_real(logits), exact=self.exact)
        return -operations.sum(logs, axis, weights=probabilities, exact=self.exact)

    def _of_probabilities(self, logits: Array, target: Array, axis: int) -> tuple[Array, Array]:
        smoothing = self.label_smoothing
        target = target.to(_real(logits)) * (1 - smoothing) + smoothing / logits.shape[axis]
        losses = self._expected(logits, target, axis)
        return losses, torch.ones_like(losses)

    def _of_labels(self, logits: Array, labels: Array, axis: int) -> tuple[Array, Array]:
        """Each slice's loss, and its share of a mean's divisor."""
        smoothing, counts = self.label_smoothing, labels != self.ignore_index
        options = {"ignore_index": self.ignore_index, "exact": self.exact}
        if self.weight is None:
            options["label_smoothing"] = smoothing
            return operations.cross_entropy(logits, labels, axis, **options), counts
        classes = logits.shape[axis]
        shares = torch.where(counts, self.weight[labels.long().clamp(0, classes - 1)], 0)
        losses = operations.cross_entropy(logits, labels, axis, **options) * shares
        if smoothing:
            each = logits.new_full((), smoothing / classes, dtype=_real(logits))
            losses = losses * (1 - smoothing) + torch.where(
                counts, self._expected(logits, each, axis), 0
            )
        return losses, shares
