"""Builds the floors and the CUB peers, once, into build/bench/.

`python bench/native.py sm_90` builds the CUDA ones ahead of time.
"""

import ctypes
import hashlib
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FOLDER = Path(os.environ.get("WARPFOLD_BENCH_BUILD", HERE.parent / "build" / "bench"))


def build(name: str, architecture: str = "") -> Path:
    source = HERE / name
    if source.suffix == ".cu":
        command = ["nvcc", f"-arch={architecture}", "-Xcompiler", "-fPIC"]
    else:
        command = ["cc", "-march=native", "-fopenmp", "-fPIC"]
    key = hashlib.sha256(source.read_bytes() + architecture.encode()).hexdigest()[:12]
    library = FOLDER / f"{source.stem}-{key}.so"
    if not library.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-O3", "-shared", source, "-o", unfinished], check=True)
        unfinished.replace(library)
    return library


def load(name: str, architecture: str = "") -> ctypes.CDLL:
    return ctypes.CDLL(str(build(name, architecture)))


if __name__ == "__main__":
    for name in ("gpu_floor.cu", "cub_peers.cu"):
        print(build(name, sys.argv[1]))
