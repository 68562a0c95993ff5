"""Registers warpfold's operators with torch.library, as `torch.ops.warpfold`.

A call does so when it needs them. Import this module yourself only to load an exported program.
"""

from ._frameworks import torch_operators, torch_selection  # noqa: F401

__all__: list[str] = []
