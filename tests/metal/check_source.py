"""Looks in dumped Metal kernels for what C++ for OpenCL accepts and Metal does not: a pointer with
no address space, and a variable of program lifetime that is not in constant memory.

usage: check_source.py DUMP_FOLDER
"""

import re
import subprocess
import sys
from pathlib import Path

CLANG = (
    "clang -x clcpp -cl-std=clc++ -cl-no-stdinc -D__METAL_VERSION__=240 -w -fsyntax-only"
    " -Xclang -ast-dump -Xclang -ast-dump-filter=wf_"
)
DECLARATION = re.compile(r"^([ |`-]*)(ParmVar|Var|Field|Function)Decl .*?(\w+) '([^']*)'(.*)", re.M)


def faults_in(source: str) -> set[str]:
    command = [*CLANG.split(), "-I", str(Path(__file__).parent), "-"]
    tree = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    faults = set()
    for indent, kind, name, declared, rest in DECLARATION.findall(tree):
        if re.search(r"__generic [^*&(]*\*", declared) and "stand_in" not in name:
            faults.add(f"{name} is a pointer with no address space: {declared}")
        is_static = kind == "Var" and (not indent or " static" in rest)
        if is_static and not declared.startswith("const __global"):
            faults.add(f"{name} outlives the kernel's threads: {declared}")
    return faults


planted = "#include <metal_stdlib>\nstatic int wf_a;\nstatic int wf_f(const int *p) { return *p; }"
assert {fault.split()[0] for fault in faults_in(planted)} == {"wf_a", "wf_f", "p"}

kernels = sorted(Path(sys.argv[1]).glob("*.c"))
found = set().union(*(faults_in(kernel.read_text()) for kernel in kernels))
print("\n".join(sorted(found)) or f"{len(kernels)} kernels name every address space")
sys.exit(bool(found) or not kernels)
