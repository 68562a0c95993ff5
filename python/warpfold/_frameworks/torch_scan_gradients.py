"""The gradients of scans. An element's is a sum over the results that it has a part in, and so a
scan in the other direction."""

import math

import torch

from .._arrays.library import Array
from .._call import dispatch
from .._call.request import Call, Result
from .torch_logit_gradients import (
    Gradients,
    learns,
    logits_of,
    of_arguments,
    share_of_sink,
    summed_to_sinks,
)
from .torch_slices import Slices


def scan_of(slices: Slices, op: str, values: Array, *, back: bool = False, **more: object) -> Array:
    """Forwards it passes over the positions that are left out. Their results count backwards."""
    own = slices.options
    options = {"scan": True, "offsets": slices.offsets, "exclusive": bool(own.get("exclusive"))}
    options |= {"reverse": bool(own.get("reverse")) != back, "where": None if back else slices.used}
    options |= {"exact": slices.exact and op != "prod"} | more
    call = Call(values.expand(slices.x.shape), slices.axes, False, None, [Result(op, options)])
    return dispatch.perform(call)[0]


def _of_sum(slices: Slices, gradient: Array) -> Array:
    return scan_of(slices, "sum", gradient, back=True)


def _of_mean(slices: Slices, gradient: Array) -> Array:
    return _of_sum(slices, gradient / scan_of(slices, "count", slices.x.detach()).clamp(min=1))


def _of_product(slices: Slices, gradient: Array) -> Array:
    """In f64. Nothing is divided by a zero: the first gets the products without it, the later 0."""
    double = torch.complex128 if gradient.is_complex() else torch.float64
    x, gradient = slices.masked(slices.x.to(double), 1), gradient.to(double).conj()
    initial, is_zero = slices.options.get("initial"), x == 0
    is_before_zeros = scan_of(slices, "any", is_zero, exclusive=True).logical_not()
    without_first = torch.where(is_zero & is_before_zeros, 1, x)
    with_it, without_it = (
        _of_sum(slices, gradient * scan_of(slices, "prod", factors, initial=initial))
        for factors in (x, without_first)
    )
    return torch.where(
        is_zero & is_before_zeros, without_it, with_it / torch.where(is_zero, 1, x)
    ).conj()


def _of_logits(slices: Slices, gradient: Array) -> Array:
    """The sums of gradient * exp(logit - result) are taken as logarithms, for each sign apart."""
    logits, gradient = logits_of(slices, torch.float64), gradient.double()
    results = scan_of(slices, "logsumexp", logits, sink=slices.logit_options()["sink"])
    has_mass = results != -math.inf

    def of_sign(weights: Array) -> Array:
        counts = has_mass & ~(weights <= 0)
        terms = torch.where(counts, weights, 1).log() - torch.where(counts, results, 0)
        return (logits + scan_of(slices, "logsumexp", terms, back=True, where=counts)).exp()

    return (of_sign(gradient) - of_sign(-gradient)).to(slices.real)


def _of_sinks(slices: Slices, gradient: Array) -> Gradients:
    """The sink has a part in every result of its slice."""
    others = scan_of(slices, "logsumexp", logits_of(slices, torch.float64))
    terms = gradient * share_of_sink(slices.number_or_array("sink"), others, slices.exact)
    unmasked = Slices(terms, slices.axes, slices.cuts | {"exact": slices.exact}, None)
    return summed_to_sinks(slices, unmasked.reduce("sum", terms))


_FORMULAS = {"sum": _of_sum, "mean": _of_mean, "prod": _of_product}


def of_scan(op: str, slices: Slices, gradient: Array) -> Gradients:
    gradient = slices.widened(gradient)
    if op == "logsumexp":
        found = of_arguments(slices, slices.masked(_of_logits(slices, gradient)), 0)
        return found | (_of_sinks(slices, gradient) if learns(slices, "sinks") else {})
    if op not in _FORMULAS:
        raise NotImplementedError(
            f"a scan of {op} has no gradient; those of sum, mean, prod and logsumexp have"
        )
    return {"x": slices.masked(_FORMULAS[op](slices, gradient))}
