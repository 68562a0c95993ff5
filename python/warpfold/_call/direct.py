"""Runs a call whose arrays can be read as they are, on the device where they lie."""

from .. import _core
from .._arrays.dtypes import BYTE
from .._arrays.library import Array, Shape, View
from .._arrays.lookup import library_of
from . import layout, views
from .descriptors import BROADCAST, PER_SLICE
from .request import Adopted, Options, Partial, Result


def is_direct(x: Array, result: Result) -> bool:
    options = result.options
    arrays = [x, *(options[name] for name in options.keys() & BROADCAST), *result.outs()]
    return all(library_of(array).is_direct(array) for array in arrays)


def execute(call: Adopted) -> list[list[Array]]:
    """Gives each result's outputs, not yet delivered."""
    library, x = library_of(call.x), call.x
    source = library.view(x)
    requests, outputs = [], []
    targets: list[View] = []
    for result in call.results:
        options = views.of_options(result.options, x, source.device)
        requests.append((result.op, options, len(targets)))
        if result.out is None:
            outputs.append(layout.query(call, result, source, options).allocate(x))
            targets += [library_of(array).view(array) for array in outputs[-1]]
        else:
            outputs.append(result.outs())
            outs = [views.beside("out", out, x, source.device) for out in outputs[-1]]
            layout.query(call, result, source, options).check(result.op, outs)
            targets += outs
    _core.run(source.device, source, call.axes, tuple(requests), tuple(targets), library.launch(x))
    return outputs


def carried(options: Options) -> Options:
    """Those that a state keeps beside its header."""
    return {name: options[name] for name in ("fold", "params", *PER_SLICE) if name in options}


def partial(call: Adopted, start: Shape | None, whole: Shape | None) -> Partial:
    x, result, library = call.x, call.result, library_of(call.x)
    source = library.view(x)
    options = views.of_options(result.options, x, source.device)
    _, shape, _, state_bytes, _ = layout.query(call, result, source, options)
    if result.options.get("scan"):
        shape = tuple(n for axis, n in enumerate(shape) if axis not in call.axes)
    payload = library.empty(x, (*shape, state_bytes), None, BYTE)
    shard = start or (whole and (0,) * len(whole)), whole
    dtype = layout.result_dtype(x, result)
    arguments = source.device, source, call.axes, result.op, options, dtype, *shard
    header = _core.partial(*arguments, library_of(payload).view(payload), library.launch(x))
    return Partial(header, library.deliver(payload, x), carried(result.options))
