"""Holds the library to its layers: includes go one way, and only base/ reaches the system.

usage: layers.py SOURCE_FOLDER BUILD_FOLDER
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# A file may include those of its own folder, and of a lower level.
LEVELS = {"base": 0, "fold": 1, "ops": 2, "plan": 3, "cpu": 4, "gpu": 4, "api": 5}

# ISO C less time, signals, threads and locales, and then the compiler's intrinsics.
HEADERS = re.compile(
    r"(assert|ctype|errno|fenv|float|inttypes|limits|math|string"
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)"
    r"|arm_neon|cpuid|\w+intrin|warpfold(/\w+)*)\.h"
)

# What ISO C computes without the system, and then what compilers call on their own.
FUNCTIONS = re.compile(
    r"wf_\w+|qsort|bsearch|l?l?abs|v?snprintf|strto(u?ll?|[df])"
    r"|mem(chr|cmp|cpy|move|set)|str(r?chr|n?cmp|n?cpy|c?spn|len|pbrk|str)|fe(get|set|hold)\w+"
    r"|(fma|fmax|fmin|fabs|sqrt|exp2?|log2?|ldexp|frexp|floor|ceil|trunc|rint|nearbyint)f?"
    r"|__(ctype_\w+_loc|cpu_\w+|tls_get_addr|stack_chk_fail|\w+_chk|isoc23_strto\w+|\w+[dt][if]\d)"
    r"|bcmp|_GLOBAL_OFFSET_TABLE_"
)


def include_faults(root: Path, path: Path) -> Iterator[str]:
    layer = path.relative_to(root).parts[0]
    if layer not in LEVELS:
        yield "is in no layer"
        return
    text = path.read_text()
    # Also the lines that are printed into source which is compiled at run time.
    lines = re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', text, re.M)
    printed = re.findall(r'#include \\"(\w+/.+?)\\"', text)
    for name in lines + printed:
        beside = (path.parent / name).resolve()
        is_beside = beside.is_file() and beside.is_relative_to(root)
        target = (beside if is_beside else (root / name).resolve()).parts[len(root.parts) :]
        if target and target[0] in LEVELS:
            if target[0] != layer and LEVELS[target[0]] >= LEVELS[layer]:
                yield f"includes {name}, which is not below {layer}/"
        elif layer != "base" and not HEADERS.fullmatch(name):
            yield f"includes {name}, which only base/ may"


def call_faults(path: Path) -> Iterator[str]:
    command = ["nm", "--undefined-only", "--format=just-symbols", str(path)]
    for symbol in subprocess.check_output(command, text=True).split():
        if not FUNCTIONS.fullmatch(symbol):
            yield f"calls {symbol}, which only base/ may"


def objects_above_base(root: Path, build: Path) -> Iterator[tuple[Path, Path]]:
    """Each comes after the name of its source."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), entry["command"].split()
        if source.is_relative_to(root) and not source.is_relative_to(root / "base"):
            yield source.relative_to(root), Path(entry["directory"], words[words.index("-o") + 1])


def main() -> None:
    root, build = (Path(argument).resolve() for argument in sys.argv[1:])
    sources = sorted(root.rglob("*.[ch]"))
    objects = list(objects_above_base(root, build))
    faults = [
        *(f"{p.relative_to(root)} {fault}" for p in sources for fault in include_faults(root, p)),
        *(f"{name} {fault}" for name, p in objects for fault in call_faults(p)),
    ]
    if not sources or not objects:
        faults.append("there is nothing to check")
    print(
        "\n".join(faults) or f"{len(sources)} files and {len(objects)} objects keep to the layers"
    )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
