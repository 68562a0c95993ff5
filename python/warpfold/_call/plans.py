"""Describes a call's plan, and reads no data."""

from .. import _core
from .._arrays.library import View, dense_strides
from . import layout, staging, views
from .operands import adopt
from .request import Call


def describe(given: Call) -> tuple[str, int]:
    """The plan as text, and the bytes of its workspace."""
    call = adopt(given, None)
    source, elsewhere = views.stand_in(call.x), staging.other_device(call)
    device = elsewhere or source.device
    requests = []
    outputs: list[View] = []
    for result in call.results:
        shaped = layout.checked(call, result, device)
        options = views.of_options(result.options, call.x, source.device, views.stand_in)
        requests.append((result.op, options, len(outputs)))
        if result.out is None or elsewhere:
            for shape, strides, dtype in shaped.outputs():
                outputs.append(
                    View(0, 0, dtype, shape, strides or dense_strides(shape), device, None)
                )
        else:
            outputs += map(views.stand_in, result.outs())
    return _core.plan(device, source, call.axes, tuple(requests), tuple(outputs))
