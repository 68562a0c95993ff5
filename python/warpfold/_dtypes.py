"""Element types. Inside the package one is the integer code that the C library gives it."""

from typing import Any

import ml_dtypes
import numpy as np

from . import _core

_KINDS = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat", "c": "complex", "bool": "bool"}


def _spelled_out(name: str) -> str:
    kind = name.rstrip("0123456789")
    return _KINDS[kind] + name[len(kind) :]


# As NumPy, PyTorch, CuPy and JAX all spell them.
CODES = {_spelled_out(name): code for name, code in _core.DTYPES.items()}
NAMES = {code: name for name, code in CODES.items()}
NUMPY: dict[int, np.dtype[Any]] = {
    code: np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    for name, code in CODES.items()
}
NUMPY_CODES = {dtype: code for code, dtype in NUMPY.items()}
DEFAULT = 0
BYTE = CODES["uint8"]


def code_of(dtype: Any) -> int:
    """The code of a PyTorch dtype, or of anything that NumPy takes for a dtype."""
    if dtype is None:
        return DEFAULT
    if isinstance(dtype, np.dtype) and dtype in NUMPY_CODES:  # its name is slow to get
        return NUMPY_CODES[dtype]
    if isinstance(dtype, str) and dtype in CODES:
        return CODES[dtype]
    is_torchs = type(dtype).__module__ == "torch"
    code = CODES.get(str(dtype).removeprefix("torch.") if is_torchs else np.dtype(dtype).name)
    if code is None:
        raise TypeError(f"unsupported element type {dtype}; accepted are {', '.join(CODES)}")
    return code
