"""Starts the `warpfold` command, which a wheel keeps inside the package, beside the library."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("warpfold")
    if not program.is_file():
        sys.exit("warpfold: this copy of the package was built without the command")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["warpfold", *sys.argv[1:]])


if __name__ == "__main__":
    main()
