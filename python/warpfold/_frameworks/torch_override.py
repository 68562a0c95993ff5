"""Puts the kernels of torch_aten in the place of PyTorch's, and takes them out again."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any, Self

import torch

from .._arrays.warning import warn
from .torch_aten import Declined, Kernels

_DEVICES = ("CPU", "CUDA")
# PyTorch has none for the CPU. Ours stays, since a backward pass may come after the override's end.
_LASTING = ("_fused_rms_norm_backward", "CPU")
_lasting: list[Any] = []
_in_force: list["Override"] = []


def _exists(name: str) -> bool:
    packet, _, overload = name.partition(".")
    return hasattr(getattr(torch.ops.aten, packet, None), overload or "default")


class Override:
    """What `override` returns. Leaving its `with` block removes it too.

    Attributes:
        exact: As it was asked for.
        served: How many calls warpfold served, by operator.
        fallbacks: How many went to PyTorch's kernel, by (operator, reason).
    """

    def __init__(self, exact: bool) -> None:
        if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
            raise RuntimeError(f"the override needs PyTorch 2.10 or later, not {torch.__version__}")
        self.exact = exact
        self.served: Counter[str] = Counter()
        self.fallbacks: Counter[tuple[str, str]] = Counter()
        self._library = torch.library.Library("aten", "IMPL")
        kernels = {name: each for name, each in Kernels(exact).table.items() if _exists(name)}
        if _LASTING[0] in kernels and not _lasting:
            _lasting.append(torch.library.Library("aten", "IMPL"))
            _lasting[0].impl(_LASTING[0], Kernels(False).any_rms_norm_backward, _LASTING[1])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            for name, kernel in kernels.items():
                for device in _DEVICES:
                    wrapped = self._wrapped(name, kernel, device)
                    self._library.impl(name, wrapped, device, allow_override=True)
        _in_force.append(self)  # or it would end as soon as the caller dropped it

    def _wrapped(self, name: str, kernel: Callable[..., Any], device: str) -> Callable[..., Any]:
        original = torch.library.get_kernel(f"aten::{name}", device)
        keys, served = torch.DispatchKeySet(getattr(torch.DispatchKey, device)), self.served

        def serve(*arguments: Any, **keywords: Any) -> Any:
            try:
                results = kernel(*arguments, **keywords)
            except Declined as declined:
                reason = str(declined)
            else:
                served[name] += 1
                return results
            results = original.call_boxed(keys, *arguments, **keywords)
            self.fallbacks[name, reason] += 1
            if self.exact:
                warn(f"aten::{name} ran PyTorch's kernel, which is not exact, because of {reason}")
            return results

        return serve

    def remove(self) -> None:
        """Brings back the kernels that were there before. No operator may be running."""
        if self in _in_force:
            _in_force.remove(self)
            self._library._destroy()

    def report(self) -> str:
        """`served` and `fallbacks`, as lines of text."""
        lines = [f"{count:8}  {name}" for name, count in self.served.most_common()]
        lines += [
            f"{count:8}  {name}, by PyTorch: {why}"
            for (name, why), count in self.fallbacks.most_common()
        ]
        total = self.served.total() + self.fallbacks.total()
        return "\n".join([f"warpfold served {self.served.total()} of {total} calls", *lines])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
