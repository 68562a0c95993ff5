"""The keywords of the public functions: their meanings, their other names, and wrong ones."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

from ._call.request import Options

Function = TypeVar("Function", bound=Callable[..., Any])

OTHER_NAMES = {"dim": "axis", "keepdim": "keepdims", "ddof": "correction"}

# For the docstrings of all operations that take them.
MEANINGS = {
    "x": "The input. It is read in place, on its own device.",
    "logits": "The input. It is read in place, on its own device.",
    "labels": "Integers, one a slice. Each counts through the reduced axes, as an argmax does.",
    "p_logits": "The input: the logits of the distribution that is taken as true.",
    "q_logits": "The logits of the other distribution, broadcast to `p_logits`.",
    "axis": "The axes to reduce: an integer, a tuple of them, or None for all.",
    "keepdims": "Keep the reduced axes, with length 1.",
    "dtype": "The result type. An integer result wraps in it; a float is rounded once.",
    "out": "An array to write the result to. Its type is the result type.",
    "where": "Bools or integers, broadcast to `x`. False positions are left out, of counts too.",
    "skip_nan": "Leave out NaNs, of counts too.",
    "exact": "Give the same bits on every device, layout and sharding.",
    "device": "A name from `devices()`, to send a host array there and bring the result back.",
    "empty": "The result of a slice in which no position counts.",
    "initial": "A number that is folded in once.",
    "last": "Give the last of equal values, not the first.",
    "correction": "What to take off the count: 1 gives the unbiased variance.",
    "weights": "Real numbers, broadcast to `x`: how much each position counts. Gives a float.",
    "ord": "1, 2 or inf.",
    "scale": "A positive number, or an array with one value a slice.",
    "bias": "Floats, broadcast to `x` and added after scaling or weighting.",
    "weight": "Floats, broadcast to `x`, which multiply the normalised values.",
    "weight_offset": "A number that is added to `weight` before it is rounded. Gemma's is 1.",
    "eps": "A number, 0 or more, that keeps the divisor from 0.",
    "residual": "Floats, broadcast to `x` and first added to it. The result is then (y, total).",
    "softcap": "Turns scale * x into softcap * tanh(scale * x / softcap). 0 is off.",
    "sink": "One more logit, with no output and no scale, cap or bias. Also one a slice.",
    "bias_scale": "Multiplies `bias`, as ALiBi's slopes do. A number, or one a slice.",
    "ignore_index": "The label whose loss and gradient are 0.",
    "label_smoothing": "The share of a label that is spread over all positions that count.",
    "overwrite_logits": "Let PyTorch's backward pass write the gradient over the logits.",
    "k": "How many values to give, up to the length of a slice.",
    "largest": "False gives the least values.",
    "q": "A share from 0 to 1, or a list or an array of them.",
    "method": "What lies between two elements: linear, lower, higher, nearest or midpoint.",
    "seed": "A 64-bit integer, or one a slice. Slices that share one still draw independently.",
    "step": "A 64-bit integer, or one a slice. Each step of a seed is an independent draw.",
    "temperature": "Divides the logits; 0 takes the greatest. A number, or one a slice.",
    "top_k": "Keep so many of the likeliest tokens; 0 is off. A number, or one a slice.",
    "top_p": "Keep a token while less probability than this ranks before it. Also one a slice.",
    "min_p": "Keep the tokens with this share of the first's probability. Also one a slice.",
    "return_log_prob": "Give (token, its log-probability among the kept tokens).",
    "state": "A merged, unfinished logsumexp state to normalise by, when `x` is a shard.",
} | {other: f"Another name for `{name}`." for other, name in OTHER_NAMES.items()}

# What other libraries' keywords are here.
_ADVICE = {
    "skipna": "skip_nan=True leaves out NaNs",
    "skip_nulls": "nulls are always left out, and skip_nan=True leaves out NaNs",
    "nan_policy": "skip_nan=True leaves out NaNs",
    "mask": "where= takes a mask that is true at the positions that count",
    "unbiased": "correction=1 gives the unbiased variance",
    "temperature": "give scale=1 / temperature",
    "scales": "scale= takes an array too",
    "sinks": "sink= takes an array too",
    "axes": "axis= takes a tuple too",
    "reduction": "each slice gets its own loss; take the sum or mean of those",
    "target": "labels is the second argument",
    "p": "ord= gives a norm's order",
}


def refuse_unknown(taker: Any, given: Iterable[str], accepted: Collection[str]) -> None:
    for name in given:
        if name not in accepted:
            usual = [each for each in accepted if each not in OTHER_NAMES]
            advice = _ADVICE.get(name, f"accepted are {', '.join(usual)}")
            raise TypeError(f"{taker} takes no option {name!r}; {advice}")


def renamed(keywords: Mapping[str, Any], has_axis: bool = False) -> Options:
    """Under their usual names. `has_axis` says that an axis came by position."""
    result = {name: keywords[name] for name in keywords if name not in OTHER_NAMES}
    for other, name in OTHER_NAMES.items():
        if keywords.get(other, ...) is not ...:
            if name in result or (name == "axis" and has_axis):
                raise TypeError(f"{other} is another name for {name}; give only one of them")
            result[name] = keywords[other]
    return result


def standing_for(original: Function, wrapper: Callable[..., Any]) -> Function:
    """Gives a wrapper the original's name, signature and docstring. It also gets code of its own,
    since torch.compile limits how often one code object is compiled."""
    assert isinstance(wrapper, FunctionType)
    names = {"co_name": original.__name__, "co_qualname": original.__qualname__}
    wrapper.__code__ = wrapper.__code__.replace(**names)  # type: ignore[arg-type]
    wrapper.__kwdefaults__ = original.__kwdefaults__
    return cast(Function, functools.update_wrapper(wrapper, original))


def with_other_names(function: Function, *, marks_no_axis: bool = False) -> Function:
    """Lets a function take `dim`, `keepdim` and `ddof`. Only a wrapper can see that both names
    were given when one has its default value. With `marks_no_axis`, the function gets `...` as
    the axis of a call that names none."""
    parameters = inspect.signature(function).parameters
    positional = [n for n, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    position = positional.index("axis") if "axis" in positional else len(positional)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    accepted = [name for name in parameters if name != "self"]
    # With **options a function checks its own keywords, and then these are the common ones.
    usual = {*accepted, *(MEANINGS if takes_any else ())} - OTHER_NAMES.keys()

    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if keywords and not usual.issuperset(keywords):
            if not takes_any:
                refuse_unknown(function.__qualname__, keywords, accepted)
            keywords = renamed(keywords, len(arguments) > position)
        if marks_no_axis and len(arguments) <= position and "axis" not in keywords:
            keywords["axis"] = ...
        return function(*arguments, **keywords)

    return standing_for(function, wrapper)
