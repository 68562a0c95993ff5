"""The devices of this machine."""

from . import _core


class Device(str):
    """A device's name, as `device=` takes it, with what is known of the hardware.

    >>> wf.devices()[0].uses_host_memory
    True
    """

    name: str
    description: str
    caveat: str
    """What to know before relying on the device, or an empty string."""
    memory_bytes: int
    processors: int
    """CPU threads or GPU multiprocessors."""
    has_f64: bool
    uses_host_memory: bool


def devices() -> list[Device]:
    """The devices of this machine, the CPU first. A driver that is missing adds none.

    >>> wf.devices()[0]
    'cpu'
    """
    found = []
    for fields in _core.list_devices():
        found.append(Device(fields[0]))
        vars(found[-1]).update(zip(Device.__annotations__, fields, strict=True))
    return found
