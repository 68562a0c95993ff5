"""Makes an operation's function from its signature."""

import inspect
from collections.abc import Callable
from typing import Any

from ._arrays.library import Array
from ._call.descriptors import OPERATIONS
from ._call.dispatch import compute
from ._keywords import MEANINGS, OTHER_NAMES, Function, refuse_unknown, renamed, standing_for


def _with_inputs(op: str, function: Callable[..., Array], names: list[str]) -> Callable[..., Array]:
    """For a signature whose positional parameters are `names`, and not just x and axis."""

    def wrapper(*arguments: Any, **keywords: Any) -> Array:
        if len(arguments) > len(names):
            raise TypeError(f"{op} takes at most {len(names)} arguments by position")
        for name, value in zip(names, arguments):  # noqa: B905, which torch.compile cannot trace
            if name in keywords:
                raise TypeError(f"{op} got {name} twice")
            keywords[name] = value
        for name in names[:-1]:
            if keywords.get(name) is None:
                raise TypeError(f"{op} needs {name}")
        return function(keywords.pop(names[0]), **keywords)

    return wrapper


def documented(function: Function) -> Function:
    """Adds the meaning of each parameter to the docstring."""
    if function.__doc__:
        lines = (f"    {name}: {MEANINGS[name]}" for name in inspect.signature(function).parameters)
        summary, prompt, example = inspect.cleandoc(function.__doc__).partition("\n\n>>> ")
        function.__doc__ = "\n".join([summary, "", "Args:", *lines]) + prompt + example
    return function


def operation(signature: Function) -> Function:
    """The function that runs the C library's operation of the same name. Only the keywords that a
    caller gives are passed on, so those that it leaves out cost nothing."""
    op, keywords = signature.__name__, signature.__kwdefaults__ or {}
    positional = [name for name in inspect.signature(signature).parameters if name not in keywords]
    known = [*positional[1:-1], *keywords]
    accepted = {*known} - OTHER_NAMES.keys()
    options_alone = accepted - {"keepdims", "dtype", "out", "device"}
    default_axis = OPERATIONS[op].default_axis

    def function(x: Array, axis: Any = ..., **options: Any) -> Array:
        keepdims, dtype, out, device = False, None, None, None
        if options and not options_alone.issuperset(options):
            if not accepted.issuperset(options):
                refuse_unknown(op, options, known)
                options = renamed(options, axis is not ...)
                axis = options.pop("axis", axis)
            keepdims = options.pop("keepdims", False)
            if options:
                dtype, out = options.pop("dtype", None), options.pop("out", None)
                device = options.pop("device", None)
        axis = default_axis if axis is ... else axis
        return compute(op, x, axis, keepdims, dtype, out, device, options)

    def with_residual(x: Array, axis: Any = ..., **options: Any) -> Array:
        results = function(x, axis, **options)
        return tuple(results) if type(results) is list else results

    documented(signature)
    if "residual" in keywords:
        return standing_for(signature, with_residual)
    is_usual = positional == ["x", "axis"]
    return standing_for(signature, function if is_usual else _with_inputs(op, function, positional))
