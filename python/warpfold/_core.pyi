# The C extension, python/src/. Devices go by name, dtypes by code.
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ._arrays.library import Array, Launch, Shape, View
from ._call.request import Axis, Options

_Fields: TypeAlias = tuple[int, int, int, Shape, Shape, str, Any]  # of a View
_Device: TypeAlias = tuple[str, str, str, int, int, bool, bool]
_State: TypeAlias = tuple[bytes, View]
_Requests: TypeAlias = tuple[tuple[str, Options, int], ...]  # op, options, its first output
_Views: TypeAlias = tuple[View, ...]

VERSION: str
OPS: dict[str, int]
DTYPES: dict[str, int]
OPTIONS: dict[str, int]

class UnsupportedError(ValueError): ...
class CompileError(ValueError): ...
class UnavailableError(RuntimeError): ...
class DeviceError(RuntimeError): ...

# The fields of _arrays.dtypes.ElementType, and of _call.descriptors.Operation.
def describe_dtype(code: int, /) -> tuple[Any, ...]: ...
def describe_op(name: str, /) -> tuple[Any, ...]: ...

# Gives the kind, an array's dtypes, and of a number the option that takes an array in its place.
def describe_option(name: str, /) -> tuple[str, Shape, str | None, bool]: ...

# The default result type. It raises if the operation does not take this input.
def result_dtype(op: str, dtype: int, signed_totals: bool, /) -> int: ...

# Lengths may be any objects, such as symbols. `last` is the number of segments, k, or None.
def result_shape(
    op: str, shape: tuple[Any, ...], axes: Axis, keepdims: bool, last: Any, /
) -> tuple[Any, ...]: ...

# Axes from the widest step to the narrowest. One whose step is 0 stays where it is.
def memory_order(steps: Shape, /) -> Shape: ...

# A whole call on a registered type of array, or None if it is not an ordinary one. A result is
# (op, options, dtype, out), and gives an array, or a list for a fold that has several.
def quick(
    x: Array,
    axis: Axis,
    keepdims: bool,
    device: str | None,
    results: Sequence[tuple[str, Options, Any, Array]],
    /,
) -> list[Array] | None: ...

# The same in the place of one of PyTorch's kernels: on its threads, with results in C order.
def overriding(
    x: Array,
    axis: Axis,
    keepdims: bool,
    device: None,
    results: Sequence[tuple[str, Options, Any, Array]],
    /,
) -> list[Array] | None: ...

# The kernel of an operator that takes (x, op, axis, keepdims, dtype, device), and then the options
# with these names. What `quick` would decline goes to `general`.
def kernel(
    names: tuple[str, ...], gives_list: bool, below_autograd: bool, general: Callable[..., Any], /
) -> Callable[..., Any]: ...

# The same for one that takes (x, text, tensors). kernels.c says what `parse` makes of the text.
def compiled_kernel(
    parse: Callable[[str], tuple[Any, ...]], general: Callable[..., Any], /
) -> Callable[..., Any]: ...

# Takes the addresses of torch_parallel_for and torch_get_num_threads.
def use_pytorch_threads(parallel_for: int, count: int, /) -> None: ...

# By platform, the handler of XLA's custom call. It takes x and then the arrays with these names.
def xla_handlers() -> dict[str, Any]: ...
def pack_call(
    op: str, axes: Shape, rank: int, numbers: Options, arrays: tuple[str, ...], /
) -> bytes: ...

# `source` is None for the buffer protocol, DLPack's exchange table, or (describe, launch), as in
# binding.h.
def register_type(
    array_type: type,
    dtypes: dict[Any, int],
    empty: Callable[[Array, Shape, Shape | None, int], Array],
    is_plain: Callable[[Array], bool] | None,
    was_written: Callable[[Array], None] | None,
    source: Any,
    signed_totals: bool,
    /,
) -> bool: ...
def view_buffer(array: Array, dtype: int, /) -> _Fields: ...
def view_capsule(capsule: Any, /) -> _Fields: ...
def export(view: View, dlpack_device: tuple[int, int], /) -> Any: ...
def reduced_axes(axis: Axis, rank: int, /) -> Shape: ...

# Gives the dtypes, shape, strides and bytes of a slice's state.
def query(
    device: str, x: View, axis: Axis, op: str, options: Options, dtype: int, keepdims: bool, /
) -> tuple[Shape, Shape, Shape | None, int]: ...
def run(
    device: str, x: View, axis: Axis, requests: _Requests, outputs: _Views, launch: Launch, /
) -> None: ...

# Gives the plan's description and the bytes of its workspace.
def plan(
    device: str, x: View, axis: Axis, requests: _Requests, outputs: _Views, /
) -> tuple[str, int]: ...

# These two write a payload and give its header.
def partial(
    device: str,
    x: View,
    axis: Axis,
    op: str,
    options: Options,
    dtype: int,
    start: Shape | None,
    whole: Shape | None,
    payload: View,
    launch: Launch,
    /,
) -> bytes: ...
def merge(
    device: str, states: tuple[_State, ...], options: Options, payload: View, launch: Launch, /
) -> bytes: ...
def finish(
    device: str, state: _State, options: Options, outputs: _Views, launch: Launch, /
) -> None: ...

# Gives the op, dtypes and shape.
def query_state(state: _State, /) -> tuple[str, Shape, Shape]: ...
def save_state(state: _State, /) -> bytes: ...

# Gives the header, and the payload's offset in the bytes and its shape.
def load_state(saved: bytes, /) -> tuple[bytes, int, Shape]: ...

# Gives a handle, the operation that runs it, each result's name and length, and
# each parameter's name, dtype and offset.
def create_fold(
    name: str, text: str, constants: tuple[tuple[str, str], ...], inputs: int, /
) -> tuple[Any, str, list[tuple[str, int]], list[tuple[str, int, int]]]: ...
def list_devices() -> list[_Device]: ...
def describe_device(device: str, /) -> _Device: ...

# No call may be running, and no memory from `allocate` or captured graph may be left.
def close_devices() -> None: ...

# Gives an address, and an owner that frees the memory when it goes.
def allocate(device: str, size: int, /) -> tuple[int, Any]: ...
def transfer(
    device: str, address: int, offset: int, host: int, size: int, to_device: bool, /
) -> None: ...
def wait(device: str, /) -> None: ...
