"""info, explain, warm, check, bench and the demo. `runner` is the emulated GPU of test builds."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[2]
PLAIN_CASE = "types/sum_squares/f32/21xr523"
EMULATED = {"program": "warpfold_test"}


@pytest.mark.parametrize("word", ["", "sum", "info", "explain", "warm", "fold", "check", "bench"])
def test_help(command, word):
    assert command.text(*word.split(), "--help").startswith("usage: warpfold")


def test_info_accounts_for_every_back_end(command):
    names = {re.split("[: ]", line)[0] for line in command.text("INFO").splitlines()}
    assert names >= {"warpfold", "cpu", "cuda", "opencl", "metal", "auto"}


def test_explain_takes_a_file_or_a_shape(command):
    x = np.ones((300, 20), "f2")
    by_shape = command.text("explain", "sum", "f16:300,20", "-a0")
    assert "300" in by_shape
    assert command.text("explain", "sum", x, "-a0") == by_shape
    assert command.text("explain", "sum", "f16:300,20:F", "-a0") != by_shape


def test_a_warmed_cache_serves_a_later_call(command):
    cache = command.folder / "cache"
    options = {"env": {**os.environ, "WARPFOLD_CACHE": str(cache)}, **EMULATED}
    text = command.text("warm", "sum", "f32:1..3,40", "-a1", "-d", "runner", **options)
    assert "3 shapes" in text
    warmed = sorted(cache.rglob("*"))
    assert len(warmed) > 0
    assert (
        command.text("sum", np.ones((2, 40), "f4"), "-a1", "-d", "runner", **options)
        == "[40, 40]\n"
    )
    assert sorted(cache.rglob("*")) == warmed


@pytest.mark.parametrize(
    ("cache", "cause"), [("off", "is off"), ("shared", "other users"), ("file/cache", "folder")]
)
def test_warm_fails_where_nothing_would_be_kept(command, cache, cause):
    (command.folder / "file").touch()
    (command.folder / "shared").mkdir()
    (command.folder / "shared").chmod(0o777)
    options = {"env": {**os.environ, "WARPFOLD_CACHE": cache}, **EMULATED}
    assert cause in command.error("warm", "sum", "f32:40", "-d", "runner", **options)


def test_a_device_with_its_own_memory(command):
    x = np.arange(6000, dtype=">f4").reshape(3, 2000)
    for tile in (1 << 28, 8000):
        got = command.array("sum", x, "-a1", "-d", "Runner", "--tile-bytes", tile, **EMULATED)
        assert_allclose(got, x.sum(1))


def test_check_selects_cases(command):
    def names(*words):
        return command.text("check", "--list", "--level", "smoke", *words).splitlines()

    everything = names()
    assert sorted(names("--shard", "1/2") + names("--shard", "2/2")) == sorted(everything)
    assert 0 < len(names("--sample", 10)) < len(everything) / 5
    assert names("-f", "^rows/*/f32", "-x", "softmax") == [
        n for n in everything if n.startswith("rows/sum/f32")
    ]


def test_check_draws_cases_for_a_time_and_repeats_one(command):
    lines = command.text(
        "check", "--seconds", 1, "--seed", 5, "-v", "-j1", "-f", "^combined/3/"
    ).splitlines()
    assert command.text("check", "--draw", 3, "--seed", 5, "--list").strip() == lines[1]
    assert command.text("check", "--draw", 3, "--list").strip() != lines[1]
    assert lines[-1] == "1 passed, 0 failed, 0 skipped"


def test_an_interrupt_ends_check_with_its_summary(command):
    line = command.line("check", "--seconds", 100000, "-v", "-f", "^combined/3/")
    options = {"stdout": subprocess.PIPE, "preexec_fn": command.hear_interrupts}
    with subprocess.Popen(line, **options) as process:
        assert any(line.startswith(b"combined/3/") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().endswith(b" failed, 0 skipped\n")
    assert process.returncode == 1


def test_check_skips_by_name_what_a_device_lacks(command):
    without_f64 = {"env": {**os.environ, "WARPFOLD_TUNING": "has_f64=0"}, **EMULATED}
    text = command.text(
        "check", "-d", "runner", "-f", "^types/sum/f64/21x,f64_support", **without_f64
    )
    assert text.endswith("runner:0 has no f64\n1 passed, 0 failed, 1 skipped\n")


@pytest.mark.parametrize(
    ("fault", "case", "report"),
    [
        ("inaccurate", PLAIN_CASE, "expected"),
        ("nan", PLAIN_CASE, "got nan"),
        ("idle", PLAIN_CASE, "never written"),
        ("overrun", PLAIN_CASE, "buffer of the output"),
        ("input", PLAIN_CASE, "buffer of the input"),
        ("last-place", "exact/std.exact/f32/21xr523", "bit for bit"),
        ("last-place", "exact/norm.exact/f32/21xr523", "bit for bit"),
        ("sign", "values/var/f32/21xr523/constant", "got -0"),
    ],
)
def test_check_catches_a_faulty_library(command, fault, case, report):
    if sys.platform == "darwin":
        pytest.skip("the faulty library needs a linker with --wrap")
    words = ["check", "-f", f"^{case}$"]
    assert command.text(*words, program="warpfold_faulty").endswith(
        "1 passed, 0 failed, 0 skipped\n"
    )
    done = command.run(*words, program="warpfold_faulty", env={**os.environ, "FAULT": fault})
    assert done.returncode == 1
    assert report in done.stdout.decode()
    assert done.stdout.endswith(b"0 passed, 1 failed, 0 skipped\n")


def test_bench_runs_every_case(command):
    text = command.text("bench", "--shrink", 4096, "--rotate", 1)
    rows = {line.split()[0]: line.split()[1:] for line in text.splitlines() if line}
    for line in (ROOT / "bench/cases.tsv").read_text().splitlines()[1:]:
        assert float(rows[line.split()[0]][2]) > 0  # its time, since a ratio may round to 0
    assert (rows["fp8"][0], len([name for name in rows if name.startswith("fp8-")])) == ("12", 12)
    assert (rows["ALL"][0], rows["LARGE"][0]) == ("54", "36")
    assert sum(name.endswith(("-contiguous", "-swap-0-2", "-swap-1-2")) for name in rows) == 27


def test_bench_runs_its_own_kernels_on_metal(command):
    stand_in = command.build / "tests/metal/libmetal_stand_in.so"
    if not (stand_in.exists() and shutil.which("clang")):
        pytest.skip("the stand-in for Metal needs Linux and clang")
    cases = "rows-3,sum-f32-swap-0-2,argmin-f16-swap-1-2,softmax-bf16-contiguous"
    words = ["bench", "-d", "metal", "--shrink", 4096, "--rotate", 1, "-f", cases]
    text = command.text(*words, env={**os.environ, "WARPFOLD_METAL_STAND_IN": str(stand_in)})
    for case in cases.split(","):
        assert re.search(rf"^{case} .* \d+\.\d\d$", text, re.MULTILINE)


def test_the_demo_agrees_with_pytorch(command):
    wanted = json.loads((ROOT / "cli/demo/pytorch.json").read_text())
    text = command.text("cpu", program="warpfold_demo")
    rows = re.findall(r'^".*" +(\d+) +(\d\.\d+)$', text, re.MULTILINE)
    assert [int(token) for token, _ in rows] == wanted["greedy"]
    assert_allclose([float(p) for _, p in rows], wanted["probability"], rtol=1e-4)
    assert_allclose(float(re.search(r"text: (\S+)", text)[1]), wanted["log_likelihood"], rtol=2e-5)


@pytest.mark.parametrize("device", ["cpu", "opencl", "cuda"])
def test_the_demo_draws_the_same_tokens_everywhere(command, device):
    if device != "cpu" and f"{device}:0" not in command.text("info"):
        pytest.skip(f"there is no {device} device")
    text = command.text(device, program="warpfold_demo")
    rows = re.findall(r" (\d+) +(\d+)$", text.partition("in batch")[2], re.MULTILINE)
    assert rows == [(str(token),) * 2 for token in (383, 3759, 262, 1578, 1829, 13, 2253, 11)]
