"""Compiles the primitives for several GPUs and checks the instructions that come out.

Counts are read from the PTX; ptxas then assembles it and reports each kernel's local memory.
Needs the CUDA toolkit, 12.9 or later, and no GPU.
"""

import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("instructions.cu")
KINDS = {
    "redux": r"redux\.sync\.\w+\.[sub]32",
    "float_redux": r"redux\.sync\.\S+\.f32",
    "vote": r"vote\.sync",
    "shuffle": r"shfl\.sync",
    "matrix": r"mma\.sync",
}
WORDS = {"32": 1, "64": 2, "128": 4, "16": 1}
PARTS = {"compose_u32x2": 2, "compose_u32x5": 5, "compose_u8x3": 1}


def warp_counts(case, sm, float_redux):
    """What a full warp of one case should take."""
    if case in ("any", "all"):
        return {"vote": 1}
    if case in PARTS:
        return {"shuffle": 6 * PARTS[case]}
    op, kind, bits, pair = re.fullmatch(r"(\w+)_([a-z]+)(\d+)(x2)?", case).groups()
    words = WORDS[bits] * (2 if pair and bits == "32" else 1) + op.startswith("arg")
    if op == "sum" and (kind + bits) in ("f64", "c128") and sm in (80, 90):
        return {"matrix": words}
    if kind == "c" or case == "sum_f32x2":
        return {"shuffle": (4 if op == "sum" else 6) * words}
    if sm < 80 or op == "prod" or (op == "sum" and "f" in kind):
        return {"shuffle": 5 * words}
    if float_redux and kind + bits == "f32" and not op.startswith("arg"):
        return {"float_redux": words}
    if pair:
        return {"redux": 2}
    return {"redux": {1: 1, 2: 3, 4: 5}[words] if op == "sum" else words}


def expected_counts(kernel, sm, float_redux):
    scope, case = kernel.split("_", 1)
    if scope in ("warp", "valid"):
        return warp_counts(case, sm, float_redux)
    if scope == "block":
        return None
    if case == "any":
        return {"vote": 2 if scope == "segments" else 1}
    words = {"sum_u64": 2, "max_f32": 1, **PARTS}[case]
    steps = {"width1": 0, "width3": 2, "width8": 3 + (case in PARTS), "segments": 5}[scope]
    return {"shuffle": steps * words, "vote": int(scope == "segments")}


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    return result.stdout + result.stderr


def compile_with_nvcc(arch, options, ptx):
    run("nvcc", f"-arch={arch}", "-ptx", "--Werror=all-warnings", *options, "-o", ptx, SOURCE)


def compile_with_nvrtc(arch, options, ptx):
    """With no include path, so no toolkit header can be used."""
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    folder = toolkit / ("lib64" if (toolkit / "lib64").is_dir() else "lib")
    library = min(folder.glob("libnvrtc.so*"), default="libnvrtc.so")
    for builtins in folder.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(builtins)
    nvrtc, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()
    source = f'#include "{SOURCE}"'.encode()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None)
    flags = [flag.encode() for flag in (f"-arch={arch}", *options)]
    failed = nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
    getter = "nvrtcGetProgramLog" if failed else "nvrtcGetPTX"
    getattr(nvrtc, getter + "Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, getter)(program, text)
    if failed:
        sys.exit(text.value.decode())
    ptx.write_bytes(text.value)


def check(target):
    compiler, arch, float_redux = target
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernels.ptx")
        compiler(arch, ["-DWF_HAS_FLOAT_REDUX=1"] if float_redux else [], ptx)
        report = run("ptxas", "-v", f"-arch={arch}", "-o", Path(folder, "kernels.cubin"), ptx)
        kernels = dict(text.split("(", 1) for text in ptx.read_text().split(".entry ")[1:])
    frames = dict(re.findall(r"properties for (\w+)\s+(\d+) bytes stack frame", report))
    faults = [] if kernels else ["no kernel was found"]
    for kernel, text in kernels.items():
        if frames[kernel] != "0":
            faults.append(f"{kernel} uses {frames[kernel]} bytes of local memory")
        expected = expected_counts(kernel, int(re.search(r"\d+", arch)[0]), float_redux)
        if expected is None:
            continue
        found = {kind: len(re.findall(pattern, text)) for kind, pattern in KINDS.items()}
        if found != dict.fromkeys(KINDS, 0) | expected:
            faults.append(f"{kernel} has {found}, not {expected}")
        if re.search(r"\b(ld|st)\.shared", text):
            faults.append(f"{kernel} uses shared memory")
    title = f"{arch}, {compiler.__name__.split('_')[-1]}" + ", float redux" * float_redux
    print(f"{title}: {len(kernels)} kernels, {len(faults)} faults", *faults, sep="\n  ")
    return not faults


TARGETS = [
    *((compile_with_nvcc, arch, False) for arch in ("sm_75", "sm_80", "sm_90", "sm_100f")),
    (compile_with_nvcc, "sm_100f", True),
    (compile_with_nvrtc, "sm_90", False),
]

if __name__ == "__main__":
    with ThreadPoolExecutor(3) as pool:
        sys.exit(not all(list(pool.map(check, TARGETS))))
