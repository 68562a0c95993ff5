"""PyTorch tensors: their memory, stream and allocator. Autograd and tracing are in _frameworks."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import _core
from .dtypes import CODES, code_of, numpy_dtype
from .library import DEVICE_DEFAULTS, Array, Footprint, Launch, Library, Shape, View, is_instance

if tuple(map(int, torch.__version__.split(".")[:2])) < (2, 8):
    raise ImportError(f"warpfold needs PyTorch 2.8 or later, not {torch.__version__}; upgrade it")

# Bound here, since each is asked on every call.
_are_functorch_transforms_active = torch._C._are_functorch_transforms_active
_len_torch_dispatch_stack = torch._C._len_torch_dispatch_stack
_is_tracing = torch._C._is_tracing
forward_ad = torch.autograd.forward_ad

DTYPES = {code: getattr(torch, name) for name, code in CODES.items() if hasattr(torch, name)}
TORCH_CODES = {dtype: code for code, dtype in DTYPES.items()}
_BITS = {1: torch.uint8, 2: torch.int16}  # for types that NumPy or DLPack would not be given
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def is_observed() -> bool:
    """Whether a tracer, a transform or forward-mode differentiation is watching the operations."""
    return bool(
        forward_ad._current_level >= 0
        or _are_functorch_transforms_active()
        or _len_torch_dispatch_stack()
        or _is_tracing()
    )


def awaits_gradient(tensor: Array) -> bool:
    return tensor.requires_grad and torch.is_grad_enabled()


def is_ordinary(tensor: Array) -> bool:
    """Whether it has memory to read. A tracer's tensors and some of autograd's have none."""
    if type(tensor) not in _PLAIN_TYPES or tensor.is_meta:
        return False
    return torch._C._has_storage(tensor) and not tensor._is_zerotensor()


def is_eager(tensors: list[Array]) -> bool:
    """Whether nothing but autograd can be watching a call on them."""
    if torch.compiler.is_dynamo_compiling() or is_observed():
        return False
    return all(map(is_ordinary, tensors))


def is_recorded_eagerly(tensor: Array) -> bool:
    """For one that requires a gradient, outside torch.compile."""
    return torch.is_grad_enabled() and not is_observed() and is_ordinary(tensor)


def refuse_layout(tensor: Array) -> None:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise TypeError(
            "only dense tensors are accepted, not sparse or nested ones; "
            "pass its .to_dense() or .to_padded_tensor()"
        )
    if is_instance(tensor, "torch.masked", "MaskedTensor"):
        raise TypeError("a MaskedTensor is not read; pass its .get_data(), with where=.get_mask()")


def refuse_tangent(tensor: Array) -> None:
    # Under torch.func a tangent may lie beneath another transform, out of sight.
    if forward_ad._current_level >= 0 and (
        _are_functorch_transforms_active() or forward_ad.unpack_dual(tensor).tangent is not None
    ):
        raise NotImplementedError("warpfold has no forward-mode derivatives; use backward mode")


def _is_plain(tensor: Array) -> bool:
    return not (
        (tensor.requires_grad and torch.is_grad_enabled())
        or tensor.is_neg()
        or tensor.is_conj()
        or is_observed()
        or (tensor.storage_offset() and not tensor.untyped_storage().nbytes())
    )


def _in_memory(tensor: Array) -> Array:
    """The tensor whose memory holds these values. A slice of one that has no storage, such as a
    wrapper subclass or a parameter that FSDP has freed, gives its offset as its address."""
    if is_instance(tensor, "torch.distributed._functional_collectives", "AsyncCollectiveTensor"):
        tensor = tensor.trigger_wait()
    offset = tensor.storage_offset() * tensor.itemsize
    if tensor.numel() and (not torch._C._has_storage(tensor) or tensor.data_ptr() in (0, offset)):
        raise TypeError(
            f"the {type(tensor).__name__} has no memory of its own to read; pass a plain tensor, "
            "such as a DTensor's .to_local() or .full_tensor()"
        )
    return tensor.detach()


def _empty(like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
    if strides is None:
        return like.new_empty(shape, dtype=DTYPES[dtype])
    return like.new_empty_strided(shape, strides, dtype=DTYPES[dtype])


# The allocators that torch.compile's own code calls. They skip the dispatcher, and so take a
# quarter of the time, but the CUDA one knows the current device only.
_guards = getattr(torch._C._dynamo, "guards", None)
_bare_cpu: Any = getattr(_guards, "_empty_strided_cpu", None)
_bare_cuda: Any = getattr(_guards, "_empty_strided_cuda", None)
_current_device = getattr(torch._C, "_cuda_getDevice", None)


def empty_quickly(like: Array, shape: Shape, strides: Shape | None, dtype: int) -> Array:
    device = like.get_device()
    if device < 0:
        if _bare_cpu:
            return _bare_cpu(shape, strides, DTYPES[dtype])
    elif _bare_cuda and _current_device and device == _current_device():
        return _bare_cuda(shape, strides, DTYPES[dtype])
    return _empty(like, shape, strides, dtype)


class Torch(Library):
    name = "PyTorch"
    signed_totals = True
    empty = staticmethod(_empty)

    def adopt(self, value: Any) -> Array:
        refuse_layout(value)
        self.dtype(value)
        return value

    def view(self, array: Array) -> View:
        array = _in_memory(array)
        # Before PyTorch 2.9, DLPack carries no fp8.
        bits = array.view(torch.uint8) if array.itemsize == 1 else array
        return View(*_core.view_capsule(torch.to_dlpack(bits)))._replace(dtype=self.dtype(array))

    def dtype(self, array: Array) -> int:
        return TORCH_CODES.get(array.dtype) or code_of(array.dtype)

    def from_numpy(self, values: np.ndarray[Any, Any], like: Array) -> Array:
        flat = torch.from_numpy(np.array(values, order="C").reshape(-1).view(np.uint8))
        dtype = DTYPES[code_of(values.dtype)]
        if not values.size:
            return like.new_empty(values.shape, dtype=dtype)
        return flat.view(dtype).reshape(values.shape).to(like.device)

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        array = _in_memory(array)
        if array.is_floating_point() and array.itemsize in _BITS:
            bits = self.convert(array).view(_BITS[array.itemsize])
            return bits.numpy(force=True).view(numpy_dtype(self.dtype(array)))
        return array.numpy(force=True)

    def device(self, array: Array) -> str:
        return str(array.device)

    def is_direct(self, array: Array) -> bool:
        # Weights that are mapped from a file may start at any byte.
        alignment = array.itemsize // 2 if array.is_complex() else array.itemsize
        is_aligned = _in_memory(array).data_ptr() % alignment == 0
        return is_aligned and not (array.is_conj() or array.is_neg())

    def convert(self, array: Array) -> Array:
        return array.clone()

    def footprint(self, array: Array) -> Footprint:
        array = _in_memory(array)
        strides = tuple(stride * array.itemsize for stride in array.stride())
        return Footprint(array.data_ptr(), array.itemsize, tuple(array.shape), strides)

    def refuse_gradient(self, array: Array, what: str) -> None:
        refuse_tangent(array)
        if _is_tracing() or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY):
            raise RuntimeError(f"{what} cannot be traced")
        if array.is_meta or (
            _are_functorch_transforms_active() and torch._C._functorch.is_batchedtensor(array)
        ):
            raise RuntimeError(f"{what} takes neither meta tensors nor those of torch.vmap")
        if awaits_gradient(array):
            raise RuntimeError(
                f"{what} has no gradient, but a tensor given to it requires one; "
                "detach the tensor or use torch.no_grad()"
            )

    def will_write(self, out: Array) -> None:
        self.refuse_gradient(out, "a call with out=")

    def was_written(self, out: Array) -> None:
        # Autograd then notices if it had saved the old values.
        torch.autograd.graph.increment_version(out)

    def launch(self, like: Array) -> Launch:
        if not like.is_cuda:
            return DEVICE_DEFAULTS

        def allocate(size: int) -> tuple[int, Any]:
            block = like.new_empty(size, dtype=torch.uint8)
            return block.data_ptr(), block

        return torch._C._cuda_getCurrentRawStream(like.get_device()), allocate

    def is_nonzero(self, array: Array) -> Array:
        return array.bool()


LIBRARY = Torch()
# Without the C exchange table (PyTorch 2.9 and older) every call takes the general path.
if (_exchange := getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)) is not None:
    for _type in _PLAIN_TYPES:
        _core.register_type(
            _type,
            TORCH_CODES,
            empty_quickly,
            _is_plain,
            LIBRARY.was_written,
            _exchange,
            LIBRARY.signed_totals,
        )


def _lend_threads() -> None:
    """PyTorch's threads spin for a while after its operators, and would slow down ours. Its stable
    C interface lends them from 2.10 on."""
    folder = Path(torch.__file__).with_name("lib")
    files = (folder / name for name in ("libtorch_cpu.so", "libtorch_cpu.dylib", "torch_cpu.dll"))
    for path in filter(Path.exists, files):
        library, names = ctypes.CDLL(str(path)), ("torch_parallel_for", "torch_get_num_threads")
        if all(hasattr(library, name) for name in names):
            functions = (ctypes.cast(getattr(library, name), ctypes.c_void_p) for name in names)
            _core.use_pytorch_threads(*(function.value or 0 for function in functions))


_lend_threads()
