"""The `warpfold` command, which in a wheel is part of the extension's binary."""

import ctypes
import os
import signal
import sys

from . import _core


def main() -> None:
    command = getattr(ctypes.CDLL(_core.__file__), "warpfold_command", None)
    if command is None:
        sys.exit("warpfold: this package was not built by pip; run the build folder's own command")
    # Python has changed these, and the command expects them as any program finds them.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    words = [ctypes.create_string_buffer(os.fsencode(word)) for word in ("warpfold", *sys.argv[1:])]
    argv = (ctypes.c_void_p * (len(words) + 1))(*map(ctypes.addressof, words))
    sys.exit(command(len(words), argv))


if __name__ == "__main__":
    main()
