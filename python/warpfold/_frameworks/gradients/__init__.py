"""The gradient of each operation, for PyTorch and JAX alike: a backward kernel where there is one,
and else a formula of the framework's operators and our own, which can be differentiated again.
None reads a rounded result where the input says more, but for the softmaxes."""

from collections.abc import Collection

from ..._arrays.library import Array
from ..._call.descriptors import OPERATIONS
from ..._call.request import Options
from . import losses, norms, reductions
from .logits import Gradients, of_softmax
from .quantiles import of_quantile
from .scans import of_scan
from .slices import Slices, has_sink
from .weighted import of_weighted

__all__ = ["LOSSES", "NONE_OF_LOG_PROBABILITY", "Gradients", "gradients", "needs"]

LOSSES = frozenset(losses.FORMULAS)
NONE_OF_LOG_PROBABILITY = (
    "sample's log-probability has no gradient; detach the logits, and take cross_entropy of the "
    "token for one that has"
)


def needs(op: str, options: Options, learned: Collection[str]) -> tuple[bool, bool]:
    """Whether the gradient reads the input's values, and the result's."""
    skips = bool(options.get("skip_nan"))
    if op in norms.DEFAULT_EPS or "weights" in options:
        return True, False
    if OPERATIONS[op].maps:
        # An exact log_softmax gets its probabilities by normalising, which would lose a sink's.
        from_x = "scales" in learned or (has_sink(options) and bool(options.get("exact")))
        return skips or from_x or "sinks" in learned or bool(options.get("softcap")), not from_x
    formula = reductions.FORMULAS.get(op)
    return (True, False) if formula is None else (skips or formula.reads_x, formula.reads_y)


def gradients(
    op: str, slices: Slices, y: Array, gradient: Array, of_total: Array = None
) -> Gradients:
    """Those of x and the learned options, each in its argument's shape and type. With a residual,
    the slices are those of the total, which has a gradient of its own."""
    if "weights" in slices.options:
        found = of_weighted(op, slices, gradient)
    elif slices.options.get("scan"):
        found = of_scan(op, slices, gradient)
    elif op in norms.DEFAULT_EPS:
        found = norms.of_norm(op, slices, gradient, of_total)
    elif OPERATIONS[op].maps:
        found = of_softmax(op, slices, y, gradient)
    elif OPERATIONS[op].selects:
        found = of_quantile(slices, gradient)
    elif op in LOSSES:
        found = losses.of_loss(op, slices, gradient)
    else:
        found = reductions.of_reduction(op, slices, y, gradient)
    xp = slices.xp
    for name, values in found.items():
        argument = slices.x if name == "x" else slices.options[name]
        if values.dtype != argument.dtype:
            is_real = xp.is_complex(values) and not xp.is_complex(argument)
            values = xp.astype(values.real if is_real else values, argument.dtype)
        found[name] = xp.expand(values, argument.shape)
    return found
