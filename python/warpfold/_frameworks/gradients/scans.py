"""The gradients of scans. An element's is a sum over the results that it has a part in, and so a
scan in the other direction."""

import math

from ..._arrays.library import Array
from .logits import (
    Gradients,
    logits_of,
    of_arguments,
    share_of_sink,
    summed_to_sinks,
)
from .namespace import run
from .slices import Slices


def scan_of(slices: Slices, op: str, values: Array, *, back: bool = False, **more: object) -> Array:
    """Forwards it passes over the positions that are left out. Their results count backwards."""
    own = slices.options
    options = {"scan": True, "offsets": slices.offsets, "exclusive": bool(own.get("exclusive"))}
    options |= {"reverse": bool(own.get("reverse")) != back, "where": None if back else slices.used}
    options |= {"exact": slices.exact and op != "prod"} | more
    return run(op, slices.xp.expand(values, slices.x.shape), slices.axes, options)


def _of_sum(slices: Slices, gradient: Array) -> Array:
    return scan_of(slices, "sum", gradient, back=True)


def _of_mean(slices: Slices, gradient: Array) -> Array:
    xp = slices.xp
    return _of_sum(
        slices, gradient / slices.widened(xp.nonzero(scan_of(slices, "count", xp.detach(slices.x))))
    )


def _of_product(slices: Slices, gradient: Array) -> Array:
    """In f64. Nothing is divided by a zero: the first gets the products without it, the later 0."""
    xp = slices.xp
    double = xp.complex128 if xp.is_complex(gradient) else xp.float64
    x, gradient = slices.masked(xp.astype(slices.x, double), 1), xp.astype(gradient, double).conj()
    initial, is_zero = slices.options.get("initial"), x == 0
    is_before_zeros = ~scan_of(slices, "any", is_zero, exclusive=True)
    without_first = xp.where(is_zero & is_before_zeros, 1, x)
    with_it, without_it = (
        _of_sum(slices, gradient * scan_of(slices, "prod", factors, initial=initial))
        for factors in (x, without_first)
    )
    return xp.where(is_zero & is_before_zeros, without_it, with_it / xp.where(is_zero, 1, x)).conj()


def _of_logits(slices: Slices, gradient: Array) -> Array:
    """The sums of gradient * exp(logit - result) are taken as logarithms, for each sign apart."""
    xp = slices.xp
    logits, gradient = logits_of(slices, xp.float64), xp.double(gradient)
    results = scan_of(slices, "logsumexp", logits, sink=slices.logit_options()["sink"])
    has_mass = results != -math.inf

    def of_sign(weights: Array) -> Array:
        counts = has_mass & ~(weights <= 0)
        terms = xp.log(xp.where(counts, weights, 1)) - xp.where(counts, results, 0)
        return xp.exp(logits + scan_of(slices, "logsumexp", terms, back=True, where=counts))

    return slices.widened(of_sign(gradient) - of_sign(-gradient))


def _of_sinks(slices: Slices, gradient: Array) -> Gradients:
    """The sink has a part in every result of its slice."""
    xp = slices.xp
    others = scan_of(slices, "logsumexp", logits_of(slices, xp.float64))
    terms = gradient * share_of_sink(slices, slices.number_or_array("sink"), others)
    unmasked = Slices(xp, terms, slices.axes, slices.cuts | {"exact": slices.exact}, None)
    return summed_to_sinks(slices, unmasked.reduce("sum", terms))


_FORMULAS = {"sum": _of_sum, "mean": _of_mean, "prod": _of_product}


def of_scan(op: str, slices: Slices, gradient: Array) -> Gradients:
    gradient = slices.widened(gradient)
    if op == "logsumexp":
        found = of_arguments(slices, slices.masked(_of_logits(slices, gradient)), 0)
        return found | (_of_sinks(slices, gradient) if "sinks" in slices.learned else {})
    if op not in _FORMULAS:
        raise NotImplementedError(
            f"a scan of {op} has no gradient; those of sum, mean, prod and logsumexp have"
        )
    return {"x": slices.masked(_FORMULAS[op](slices, gradient))}
