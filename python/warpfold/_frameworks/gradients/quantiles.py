"""The gradients of the selections. A quantile's is shared by the elements that equal its two
neighbours, and top_k's values are gathered from the input again, which gives the same bits."""

import math

from ..._arrays.library import Array, Shape
from .logits import Gradients
from .namespace import Namespace, run
from .slices import Slices


def gathered(xp: Namespace, x: Array, axes: Shape, values: Array, indices: Array) -> Array:
    """`values`, taken from x at `indices`, so that the framework sees where they came from."""
    kept = [n for axis, n in enumerate(x.shape) if axis not in axes]
    place = max(axes) - (0 if indices.ndim == x.ndim else len(axes) - 1)
    rows = xp.moveaxis(x, sorted(axes), list(range(len(kept), x.ndim)))
    rows = rows.reshape([*kept, math.prod([x.shape[axis] for axis in axes])])
    moved = xp.moveaxis(indices, place, -1)
    picks = xp.take_along_last(rows, xp.clip(moved.reshape([*kept, moved.shape[-1]]), min=0))
    picks = xp.moveaxis(picks.reshape(moved.shape), -1, place)
    return xp.where(indices < 0, values, xp.astype(picks, values.dtype))


def _share_of_upper(xp: Namespace, rank: Array, method: str) -> Array:
    share = rank - xp.floor(rank)
    if method == "nearest":
        return xp.round(rank) - xp.floor(rank)
    if method == "linear":
        return share
    return xp.ceil(share) * {"lower": 0, "higher": 1, "midpoint": 0.5}[method]


def of_quantile(slices: Slices, gradient: Array) -> Gradients:
    """That of a NaN result goes to the NaNs, as max's does."""
    xp, options, x = slices.xp, slices.options, slices.xp.detach(slices.x)
    method, count = options.get("method", "linear"), slices.count()
    q = xp.scalar(options.get("q", 0.5), xp.float64, x)
    qs = xp.detach(options["qs"]) if "qs" in options else q[None]
    given = {"where": slices.used, "qs": qs}
    lower, upper = (
        run("quantile", x, slices.axes, given | {"method": each}, slices.real)
        for each in ("lower", "higher")
    )
    gradient, values = slices.widened(gradient).reshape(lower.shape), slices.widened(x)
    found = {}
    if "x" in slices.learned:
        of_x = xp.zeros_like(values)
        for n in range(len(qs)):
            share = slices.widened(_share_of_upper(xp, xp.double(qs[n]) * (count - 1), method))
            for neighbour, part in ((lower[n], 1 - share), (upper[n], share)):
                of_x = of_x + slices.shared_by_ties(values, neighbour, gradient[n] * part)
        found["x"] = slices.masked(of_x)
    if "qs" in slices.learned:
        slopes = xp.where(upper == lower, 0, upper - lower) * (count - 1) * (method == "linear")
        found["qs"] = run("sum", gradient * slopes, tuple(range(1, lower.ndim)), {}).reshape(-1)
    return found
