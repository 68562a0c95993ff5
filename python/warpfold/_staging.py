"""`device=`: sends host arrays to a device, and brings the results back."""

from typing import Any

from . import _call, _dlpack, _operands
from ._call import Call, Result
from ._library import Array, library_of


def _upload(name: str, array: Array, device: str) -> _dlpack.Buffer:
    library = library_of(array)
    if library.device(array) != "cpu":
        raise ValueError(f"{name} is on {library.device(array)}, but the input is on the host")
    return _dlpack.upload(library.to_numpy(library.convert_if_needed(array)), device)


def send(call: Call, device: str) -> Call:
    """The same call on copies that lie on `device`, with no `out`."""
    x, sent = call.x, {}
    source = library_of(x).view(x)._replace(device=device)

    def send_option(name: str, value: Any) -> Any:
        if name == "state":
            return value._with_payload(_upload(name, value.payload, device))
        if name in _operands.ARRAYS and id(value) not in sent:
            sent[id(value)] = _upload(name, value, device)
        return sent[id(value)] if name in _operands.ARRAYS else value

    results = []
    for result in call.results:
        # What the device or `out` refuses is refused before anything is copied.
        options = _operands.for_extension(result.options, x, "cpu")
        layout = _call.lay_out(call, result, source, options)
        if result.out is not None:
            outs = [_operands.view_beside("out", out, x, "cpu") for out in result.outs()]
            _call.check_out(result, outs, layout)
        options = {name: send_option(name, value) for name, value in result.options.items()}
        results.append(Result(result.op, options, layout.dtype_to_ask(result)))
    return Call(_upload("x", x, device), call.axis, call.keepdims, None, results)


def bring_back(buffer: _dlpack.Buffer, like: Array) -> Array:
    """As from the `empty` of the library of `like`."""
    library = library_of(like)
    values = _dlpack.download(buffer.view)
    if isinstance(library, _dlpack.DLPack):
        return _dlpack.upload(values.copy(order="C"), "cpu")
    return library.from_numpy(values, like)


def execute(call: Call, device: str) -> list[list[Array]]:
    outputs = []
    for result, buffers in zip(call.results, _call.execute_direct(send(call, device)), strict=True):
        for out, buffer in zip(result.outs(), buffers, strict=False):
            out[...] = bring_back(buffer, out)
        outputs.append(result.outs() or [bring_back(buffer, call.x) for buffer in buffers])
    return outputs
