"""A call under JAX's jit, vmap or grad, and its derivatives."""

from typing import Any

import jax
import jax.numpy as jnp

from .._arrays.dtypes import numpy_dtype
from .._arrays.library import Array
from .._call import layout, operands
from .._call.descriptors import ARRAYS, USERS_OWN
from .._call.request import Adopted, Call, Options, Result, package
from . import gradients, jax_ffi
from .gradients.quantiles import gathered
from .gradients.slices import Slices
from .jax_ffi import Request
from .jax_namespace import JAX


def _gradients(request: Request, learned: frozenset[str], by_kernels: bool, *given: Any) -> Any:
    """JAX's gradient of a complex number is the conjugate of PyTorch's, which the formulas give."""
    arrays, y, (gradient, *of_total) = given
    options = request.numbers | {name: array for name, array in arrays.items() if name != "x"}
    with jax.enable_x64(True):
        slices = Slices(JAX, arrays["x"], request.axes, options, gradient.dtype)
        slices.learned, slices.by_kernels = learned, by_kernels
        found = gradients.gradients(request.op, slices, y, gradient.conj(), *of_total)
        return {name: found[name].conj() for name in learned}


def _differentiable_gradients(request: Request, learned: frozenset[str], *given: Any) -> Any:
    """The kernels give the gradients, and the formulas any derivatives of those."""

    def backward(saved: Any, cotangents: Any) -> Any:
        return jax.vjp(lambda *again: _gradients(request, learned, False, *again), *saved)[1](
            cotangents
        )

    function = jax.custom_vjp(lambda *own: _gradients(request, learned, True, *own))
    function.defvjp(lambda *own: (function(*own), own), backward)
    return function(*given)


def _with_gradient(request: Request, arrays: Options) -> list[Array]:
    """`arrays` has x among them."""
    shapes = {name: (array.shape, array.dtype) for name, array in arrays.items()}

    def outputs(given: Options) -> list[Array]:
        return jax_ffi.run(request, given["x"], {n: a for n, a in given.items() if n != "x"})

    function = jax.custom_vjp(outputs)

    def forward(primals: Options) -> tuple[list[Array], Any]:
        kept = {name: primal.value for name, primal in primals.items()}
        results = function(kept)
        learned = frozenset(name for name, primal in primals.items() if primal.perturbed)
        needs_x, needs_y = gradients.needs(request.op, request.numbers | kept, learned)
        if "residual" in kept:
            kept["x"] = results[1]
            del kept["residual"]
        elif not needs_x:
            del kept["x"]
        # What is saved holds arrays alone, but a dict's keys are free.
        return results, (kept, results[0] if needs_y else None, dict.fromkeys(learned))

    def backward(saved: Any, cotangents: list[Array]) -> tuple[Options]:
        kept, y, learned = saved
        cotangents = [
            jnp.zeros(each.shape, each.dtype)
            if isinstance(each, jax.custom_derivatives.SymbolicZero)
            else each
            for each in cotangents
        ]
        given = {n: kept[n] if n in kept else jnp.zeros(*shapes[n]) for n in shapes}
        wanted = frozenset([*learned, *(["x"] if "residual" in learned else [])])
        found = _differentiable_gradients(request, wanted, given, y, cotangents)
        return ({n: found[n].astype(shapes[n][1]) if n in learned else None for n in shapes},)

    function.defvjp(forward, backward, symbolic_zeros=True)
    return function(arrays)


def _refusing_gradient(request: Request, x: Array, arrays: Options) -> list[Array]:
    def refuse(*_: Any) -> None:
        raise NotImplementedError(gradients.NONE_OF_LOG_PROBABILITY)

    function = jax.custom_jvp(lambda *given: jax_ffi.run(request, *given))
    function.defjvp(refuse)
    return function(x, arrays)


def _apply_one(call: Adopted, result: Result) -> Array:
    op, x, options = result.op, call.x, result.options
    with jax.enable_x64(True):  # a list keeps its digits
        arrays = {name: jnp.asarray(options[name]) for name in options.keys() & ARRAYS}
    numbers = {name: value for name, value in options.items() if name not in arrays}
    request = Request(op, call.axes, call.keepdims, numbers, ())
    codes, _ = jax_ffi.query(request, layout.result_dtype(x, result), x, arrays)
    dtypes = tuple(jax.dtypes.canonicalize_dtype(numpy_dtype(code)) for code in codes)
    request = request._replace(dtypes=dtypes)
    if op == "top_k":
        values, indices = jax_ffi.run(request, x, arrays)
        return gathered(JAX, x, call.axes, values, indices), indices
    if options.get("return_log_prob"):
        return tuple(_refusing_gradient(request, x, arrays))
    if not jnp.issubdtype(dtypes[0], jnp.inexact):
        return package(options, jax_ffi.run(request, x, arrays))
    return package(options, _with_gradient(request, jax_ffi.varying_alike({"x": x, **arrays})))


def apply(given: Call) -> list[Array]:
    for result in given.results:
        if result.op in USERS_OWN or result.options.get("state") is not None:
            raise TypeError(
                "a user's fold and state= need concrete JAX arrays, so not jit, vmap or grad"
            )
        if result.out is not None or given.device is not None:
            raise TypeError(
                "under jit, vmap or grad, JAX places the result: give neither out nor device"
            )
    call = operands.adopt(given, None)
    call = call._replace(x=jnp.asarray(call.x))
    return [_apply_one(call, result) for result in call.results]
