"""Prints the C files that clang-tidy should read, and writes BUILD/tidy/compile_commands.json
with one command for each. A file that is compiled many times over is read once."""

import json
import sys
from pathlib import Path

build = Path(sys.argv[1]).resolve()
commands = {
    command["file"]: command
    for command in json.loads((build / "compile_commands.json").read_text())
    if command["file"].endswith(".c") and build not in Path(command["file"]).parents
}
(build / "tidy").mkdir(exist_ok=True)
(build / "tidy" / "compile_commands.json").write_text(json.dumps(list(commands.values())))
print("\n".join(commands))
