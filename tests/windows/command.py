"""The command's use of the system: paths in Unicode, pipes, and files that appear whole.

usage: command.py [wine] WARPFOLD_EXE
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def run(*words, given=b""):
    done = subprocess.run([*sys.argv[1:], *words], input=given, capture_output=True, cwd=folder)
    return done.returncode, done.stdout, done.stderr.decode()


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    inner = folder / "Größe 日本 😀"
    inner.mkdir()
    # Text mode would change or stop at some of these bytes.
    x = np.resize(np.arange(251, dtype=np.uint8), (3000, 1001))
    np.save(inner / "ü.npy", x)
    source, target = f"{inner.name}\\ü.npy", f"{inner.name}/結果.npy"

    for axis in (0, 1):  # the second replaces the first's file
        assert run("sum", source, "--axis", str(axis), "-o", target)[0] == 0
        assert np.array_equal(np.load(inner / "結果.npy"), x.sum(axis))
    assert run("softmax", source, "-o", target)[0] != 0
    assert np.array_equal(np.load(inner / "結果.npy"), x.sum(1))
    assert sorted(path.name for path in inner.iterdir()) == ["ü.npy", "結果.npy"]

    piped = run("max", "-", "--axis", "none", "-o", "-", given=(inner / "ü.npy").read_bytes())
    assert np.array_equal(np.load(io.BytesIO(piped[1])), x)
    assert run("max", source)[1].strip() == b"250"
    assert run("max", source, "-o", "NUL")[0] == 0
    assert "é.npy" in run("max", "é.npy")[2]
    assert "directory" in run("max", inner.name)[2]
    assert run("min,max", source, "-o", target, "-o", f".\\{target}")[0] != 0
    assert "is not available" in run("max", source, "--device", "cuda")[2]
print("the command handles files and pipes")
