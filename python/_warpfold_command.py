"""The `warpfold` command, which in a wheel is part of the extension's binary.

This module lies outside the package, so that the command starts without importing NumPy.
"""

import ctypes
import os
import signal
import sys


def main() -> None:
    name = "_core.pyd" if sys.platform == "win32" else "_core.abi3.so"
    binary = os.path.join(os.path.dirname(__file__), "warpfold", name)
    command = getattr(ctypes.CDLL(binary), "warpfold_command", None)
    if command is None:
        sys.exit("warpfold: this build of the package has no command; build that with `make`")
    # Python has changed these, and the command expects them as any program finds them.
    if sys.platform != "win32":
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    words = [ctypes.create_string_buffer(os.fsencode(word)) for word in ("warpfold", *sys.argv[1:])]
    argv = (ctypes.c_void_p * (len(words) + 1))(*map(ctypes.addressof, words))
    sys.exit(command(len(words), argv))
