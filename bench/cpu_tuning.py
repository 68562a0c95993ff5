"""What each number of src/cpu/plan/tuning.h is worth, on one thread.

    python bench/cpu_tuning.py [PATTERN]

Builds the CPU's planner again with those numbers as variables, beside build/libwarpfold.a. Halves
and doubles each, and times a sample of the problems whose plans that changes. Figures are time over
that with the table as it stands.
"""

import ctypes
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import problems
import table

ROOT = Path(__file__).resolve().parents[1]
TABLE = (ROOT / "src/cpu/plan/tuning.h").read_text()
NUMBER = re.compile(r"^  (WF_CPU_\w+) = ([\d <]+),", re.MULTILINE)
DRAWN, SAMPLED, REPEATS = 600, 8, 4
INPUT_BYTES, OUTPUT_BYTES = 80 << 20, 320 << 20


class Arguments(ctypes.Structure):
    _fields_ = (
        ("op", ctypes.c_char_p),
        ("dtype", ctypes.c_char_p),
        ("rank", ctypes.c_int),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("axes", ctypes.c_uint64),
        ("input", ctypes.c_void_p),
        ("output", ctypes.c_void_p),
    )


def build(folder: Path) -> ctypes.CDLL:
    variables = [f"__attribute__((weak)) int {n} = {v};" for n, v in NUMBER.findall(TABLE)]
    header = folder / "cpu/plan/tuning.h"
    header.parent.mkdir(parents=True)
    header.write_text(re.sub(r"enum \{.*?\};", "\n".join(variables), TABLE, flags=re.DOTALL))
    sources = [ROOT / "bench/cpu_tuning.c", *ROOT.glob("src/cpu/plan/*.c")]
    flags = ["-O2", "-fPIC", "-shared", "-pthread", "-Wl,--wrap=wf_cpu_explain"]
    flags += [f"-I{path}" for path in (folder, ROOT / "src", ROOT / "include")]
    library = folder / "tunable.so"
    linked = [ROOT / "build/libwarpfold.a", "-lm", "-ldl"]
    subprocess.run(["cc", *flags, *sources, *linked, "-o", library], check=True)
    return ctypes.CDLL(str(library))


class Bench:
    def __init__(self, library: ctypes.CDLL) -> None:
        self.library = library
        library.try_problem.restype = ctypes.c_double
        self.device = ctypes.c_void_p()
        library.wf_device_open(b"cpu", ctypes.byref(self.device))
        # These bytes make ordinary numbers in every type.
        self.input = np.random.default_rng(0).integers(0x3C, 0x40, INPUT_BYTES, np.uint8)
        self.output = np.ones(OUTPUT_BYTES, np.uint8)

    def attempt(self, problem: problems.Problem, timed: bool) -> tuple[bytes, float]:
        """The problem's plan, and the seconds that a run takes."""
        elements = self.input[: math.prod(problem.shape)]
        view = problem.view(elements.reshape(problem.shape))
        lengths = ctypes.c_int64 * view.ndim
        arguments = Arguments(
            problem.op.encode(),
            problem.dtype.encode(),
            view.ndim,
            lengths(*view.shape),
            lengths(*view.strides),
            sum(1 << axis for axis in problem.axes),
            self.input.ctypes.data,
            self.output.ctypes.data,
        )
        text = ctypes.create_string_buffer(1024)
        seconds = self.library.try_problem(
            self.device, ctypes.byref(arguments), timed, text, ctypes.c_size_t(len(text))
        )
        if seconds < 0:
            raise RuntimeError(f"{problem.name} failed")
        return text.value, seconds

    def compare(self, sample: list[problems.Problem], number: ctypes.c_int, other: int) -> dict:
        """Takes the two values in turns, so that a change in the machine's load hits both."""
        usual, ratios = number.value, []
        for problem in sample:
            best = [math.inf, math.inf]
            for turn in range(2 * REPEATS):
                number.value = (usual, other)[turn % 2]
                best[turn % 2] = min(best[turn % 2], self.attempt(problem, timed=True)[1])
            ratios.append(best[1] / best[0])
        number.value = usual
        if not ratios:
            return {}
        mean = statistics.geometric_mean(ratios)
        return {"mean": f"{mean:.2f}", "best": f"{min(ratios):.2f}", "worst": f"{max(ratios):.2f}"}


def main(bench: Bench, pattern: str) -> None:
    pool = problems.listed() + problems.drawn(DRAWN, 0, 64e6, 64e6)
    pool = [p for p in pool if p.base_bytes <= INPUT_BYTES]
    standing = {p: bench.attempt(p, timed=False)[0] for p in pool}
    for name, _ in NUMBER.findall(TABLE):
        number = ctypes.c_int.in_dll(bench.library, name)
        usual = number.value
        for other in (usual // 2, usual * 2) if re.search(pattern, name) else ():
            number.value = other
            changed = [p for p in pool if bench.attempt(p, timed=False)[0] != standing[p]]
            number.value = usual
            sample = random.Random(0).sample(changed, min(SAMPLED, len(changed)))
            row = {"name": f"{name}={other}", "plans changed": f"{len(changed)}/{len(pool)}"}
            print(table.line(row | bench.compare(sample, number, other)), flush=True)
    for seed in range(3):  # the noise
        noise = bench.compare(random.Random(seed).sample(pool, SAMPLED), ctypes.c_int(), 0)
        print(table.line({"name": "unchanged", "plans changed": f"0/{len(pool)}"} | noise))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Bench(build(Path(temporary))), sys.argv[1] if len(sys.argv) > 1 else "")
