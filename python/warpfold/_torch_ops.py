"""Decides which calls on tensors PyTorch itself must see."""

from . import _torch
from ._call import Call, execute
from ._library import Array


def is_needed(call: Call) -> bool:
    return _torch.is_observed()


def apply(call: Call) -> list[Array]:
    return execute(call)
