"""One result as a custom call of XLA, which python/src/xla.c runs on XLA's stream and memory."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .. import _core
from .._arrays.dtypes import code_of
from .._arrays.library import Array, Shape, View, dense_strides
from .._call.descriptors import BROADCAST
from .._call.request import Options, cuts_of
from . import batching

if jax.__version_info__ < (0, 9):
    raise ImportError(
        f"under jit, vmap or grad, warpfold needs JAX 0.9 or later, not {jax.__version__}"
    )

_TARGET = "warpfold"
for _platform, _handler in _core.xla_handlers().items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


class Request(NamedTuple):
    """All of a call but its arrays."""

    op: str
    axes: Shape
    keepdims: bool
    numbers: Options
    dtypes: tuple[Any, ...]  # of the outputs
    written: tuple[tuple[str, Shape, Any], ...] = ()  # options that follow those: name, shape, type


def query(request: Request, dtype: int, x: Array, arrays: Options) -> tuple[Shape, Shape]:
    """The outputs' types and their shape. It raises if the library would refuse the call."""
    source, *others = (
        View(0, 0, code_of(array.dtype), array.shape, dense_strides(array.shape), "cpu", None)
        for array in (x, *arrays.values())
    )
    options = request.numbers | dict(zip(arrays, others, strict=True))
    call = "cpu", source, request.axes
    dtypes, shape, *_ = _core.query(*call, request.op, options, dtype, request.keepdims)
    if 0 in x.shape:  # a query allows an empty axis that has no result
        outputs = (View(0, 0, each, shape, dense_strides(shape), "cpu", None) for each in dtypes)
        _core.plan(*call, ((request.op, options, 0),), tuple(outputs))
    return dtypes, shape


def _varying_axes(array: Array) -> frozenset[Any]:
    kind = jax.typeof(array)
    return kind.manual_axis_type.varying if hasattr(kind, "manual_axis_type") else kind.vma


def varying_alike(arrays: Any) -> Any:
    """Under shard_map, a custom call's arguments must all vary over the same axes of the mesh."""
    axes = frozenset().union(*map(_varying_axes, jax.tree.leaves(arrays)))

    def cast(array: Array) -> Array:
        return jax.lax.pcast(array, tuple(axes - _varying_axes(array)), to="varying")

    return jax.tree.map(cast, arrays) if axes else arrays


def _custom_call(request: Request, x: Array, arrays: Options) -> list[Array]:
    _, shape = query(request, code_of(request.dtypes[0]), x, arrays)
    names = *arrays, *(name for name, _, _ in request.written)
    call = _core.pack_call(request.op, request.axes, x.ndim, request.numbers, names)
    x, arrays = varying_alike((x, arrays))
    kind = jax.typeof(x)
    whole = kind.sharding.update(spec=jax.P())  # XLA gathers a custom call's arguments
    outputs = [(shape, dtype) for dtype in request.dtypes] + [each[1:] for each in request.written]
    results = [kind.update(shape=s, dtype=t, weak_type=False, sharding=whole) for s, t in outputs]
    with jax.enable_x64(True):  # or a seed would lose its upper half
        function = jax.ffi.ffi_call(_TARGET, results)
        return list(function(x, *arrays.values(), call=np.frombuffer(call, np.uint8)))


def _batched(request: Request, size: int, mapped: Any, x: Array, arrays: Options) -> list[Array]:
    maps_x, maps = mapped
    if request.op == "grouping" or any(maps[name] for name in arrays if name not in BROADCAST):
        # Each member has segments or quantiles of its own.
        def member(index: Array) -> list[Array]:
            own = {name: array[index] if maps[name] else array for name, array in arrays.items()}
            return run(request, x[index] if maps_x else x, own)

        return jax.lax.map(member, jnp.arange(size))
    x = x if maps_x else jnp.broadcast_to(x, (size, *x.shape))
    numbers, is_cut, arrays = dict(request.numbers), bool(cuts_of(arrays)), dict(arrays)
    with jax.enable_x64(True):
        if "seed" in numbers:
            arrays["seeds"] = jnp.asarray(np.uint64(numbers.pop("seed") % (1 << 64)))
        for name in arrays.keys() & BROADCAST:
            array = arrays[name] if maps.get(name) else arrays[name][None]
            arrays[name] = batching.lined_up(jnp, name, array, x, request.axes, is_cut)
    written = tuple(
        (name, (size, *(1,) * (x.ndim - 1 - len(shape)), *shape), dtype)
        for name, shape, dtype in request.written
    )
    axes = tuple(a + 1 for a in request.axes)
    results = run(request._replace(axes=axes, numbers=numbers, written=written), x, arrays)
    for at, (_, shape, _) in enumerate(request.written, len(request.dtypes)):
        results[at] = results[at].reshape(size, *shape)
    return [jnp.moveaxis(result, 1, 0) for result in results] if "qs" in arrays else results


def run(request: Request, x: Array, arrays: Options) -> list[Array]:
    """The outputs, which vmap can map but nothing can differentiate."""
    function = jax.custom_batching.custom_vmap(lambda *given: _custom_call(request, *given))

    def rule(*arguments: Any) -> tuple[list[Array], list[bool]]:
        return _batched(request, *arguments), [True] * (len(request.dtypes) + len(request.written))

    function.def_vmap(rule)
    with jax.enable_x64(True):
        return function(*jax.lax.stop_gradient((x, arrays)))
