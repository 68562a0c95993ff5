"""Files that go through in bands, and the command under limits of memory and stack."""

import bisect
import os
import resource
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
LIMIT = 48 << 20


def limited(which, size):
    def limit():
        # Each thread takes memory, and the limits here are chosen for two.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        resource.setrlimit(which, (size, size))

    return {"preexec_fn": limit}


def draw_call(rng):
    """Any axes and orders, with tensors that are broadcast in any way."""

    def tensor(shape, values):
        shape = [n if rng.random() < 0.7 else 1 for n in shape]
        return np.asarray(values(size=shape), order=rng.choice(["C", "F"]))

    shape = list(rng.integers(1, 14, rng.integers(1, 5)))
    x = np.asarray(rng.normal(size=shape), rng.choice(["<f8", ">f8"]), rng.choice(["C", "F"]))
    axes = [axis for axis in range(x.ndim) if rng.random() < 0.5]
    op = str(rng.choice(["sum", "argmax", "std", "logsumexp", "softmax", "softmax_backward"]))
    words, segments = [op, x], 1
    if rng.random() < 0.4:
        axes, segments = [rng.integers(x.ndim)], rng.integers(0, 9)
        offsets = np.sort(rng.integers(0, shape[axes[0]] + 1, segments + 1))
        words += ["--offsets", offsets.astype(rng.choice(["<i4", ">i8"]))]
    if rng.random() < 0.5:
        words += ["--where", tensor(shape, rng.normal) > -0.5]
    if "exp" in op or "soft" in op:
        slices = [segments if axis in axes else n for axis, n in enumerate(shape)]
        words += ["--scales", 0.5 + tensor(slices, rng.random)]
        words += ["--gradient" if "backward" in op else "--bias", tensor(shape, rng.normal)]
        if "backward" not in op and rng.random() < 0.5:
            words += ["--sinks", tensor(slices, rng.normal), "--bias-scale", "0.5"]
    if op in ("sum", "std") and rng.random() < 0.5:
        words += ["--weights", tensor(shape, rng.random)]
    return [*words, "--axis", ",".join(map(str, axes)) or "none"]


@pytest.mark.parametrize("seed", range(12))
def test_bands_give_what_one_piece_gives(command, seed):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        words = command.line(*draw_call(rng))[1:]
        whole, banded = command.array(*words), [*words, "--tile-bytes", 8 << int(rng.integers(9))]
        command.text(*banded, "-o", "out.npy")
        for got in (command.array(*banded), np.load(command.folder / "out.npy")):
            assert_allclose(got, whole, rtol=1e-11, atol=1e-12, strict=True, err_msg=str(banded))


@pytest.mark.parametrize("offsets", [[0, 90, 50, 100], [0, 50, 101], [-1, 50]])
def test_bad_offsets_are_refused_in_bands_too(command, offsets):
    words = ["sum", np.ones(100), "--offsets", np.array(offsets), "--tile-bytes", 80]
    assert "offsets" in command.error(*words, "-o", "-")


@pytest.mark.parametrize(
    ("dtype", "size"),
    [("f4", 1e-28), ("f4", 1e-20), ("f4", 1e25), ("c8", 1e25), ("f8", 1e-200), ("f8", 1e200)],
)
def test_std_in_bands_keeps_the_whole_range(command, dtype, size):
    x = np.array([[1, size], [3, 3 * size]] * 500, dtype)
    words = ["mean,std", x, "-a0", "--tile-bytes", 800, "-o", "mean.npy", "-o", "std.npy"]
    command.text(*words)
    assert_allclose(np.load(command.folder / "std.npy"), [1, size], rtol=1e-6)
    assert_allclose(np.load(command.folder / "mean.npy"), [2, 2 * size], rtol=1e-5)


def test_var_in_bands_keeps_the_whole_range(command):
    for values, wanted in [([1e19, -1e19], "1e+38"), ([2e38, -2e38], "inf"), ([1e-28, 3e-28], "0")]:
        x = np.array(values * 500, "f4")
        assert command.text("var", x, "--tile-bytes", 400) == wanted + "\n"


def big_file(command, shape, dtype="f4", fortran_order=False):
    """Of zeros, but for a 3 at its end. It takes no room on the disk."""
    path = command.folder / "big.npy"
    x = np.lib.format.open_memmap(path, "w+", dtype, shape, fortran_order=fortran_order)
    x[(-1,) * len(shape)] = 3
    x.flush()
    assert x.nbytes > LIMIT
    return path


@ON_LINUX
@pytest.mark.parametrize("which", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_a_file_larger_than_memory(command, which, dtype):
    big = big_file(command, (16_000_000,), dtype)
    assert command.text("argmax", big, **limited(which, LIMIT)) == "15999999\n"


@ON_LINUX
@pytest.mark.parametrize("shape", [(2, 8_000_000), (8_000_000, 2), (4000, 4000)])
@pytest.mark.parametrize("axis", [0, 1])
def test_any_shape_and_axis_larger_than_memory(command, shape, axis):
    got = command.array(
        "sum", big_file(command, shape), "-a", axis, **limited(resource.RLIMIT_AS, LIMIT)
    )
    assert (got.shape, got[-1], got.sum()) == ((shape[1 - axis],), 3, 3)


@ON_LINUX
def test_results_masks_segments_and_pipes_larger_than_memory(command):
    big, options = big_file(command, (4000, 4000)), limited(resource.RLIMIT_AS, LIMIT)
    p = command.array("softmax", big, "-a0", **options)
    assert_allclose(p[[0, -1], [0, -1]], [1 / 4000, np.exp(3) / (3999 + np.exp(3))], rtol=2e-5)
    assert_allclose(p.sum(dtype="f8"), 4000, rtol=2e-5)
    gradient = command.array("softmax_backward", big, "--gradient", big, "-a0", **options)
    assert (gradient[-1, -1], np.count_nonzero(gradient)) == (3 * (3 - 9), 1)
    sums = command.array("sum", big, "--offsets", np.array([5, 6, 6, 2000, 4000]), **options)
    assert_array_equal(np.argwhere(sums), [[3, 3999]])
    assert command.text("sum", "-", input=big.read_bytes(), **options) == "3\n"
    mask = big_file(command, (4000, 4000), "i4", fortran_order=True).rename(command.folder / "mask")
    assert (
        command.text("mean", big_file(command, (4000, 4000)), "--where", mask, **options) == "3\n"
    )


@ON_LINUX
@pytest.mark.parametrize("op", ["softmax", "var"])
def test_the_last_of_the_memory_gives_an_error(command, op):
    """Around the least limit that lets the call through, in steps of less than a stack frame."""
    words = command.line(op, np.ones((4, 32000), "f4"), "-o", "/dev/null")[1:]

    def run(kilobytes, words):
        return command.run(*words, **limited(resource.RLIMIT_AS, kilobytes << 10))

    def least_limit(words):
        return bisect.bisect(range(1 << 17), False, key=lambda n: run(n, words).returncode == 0)

    to_start, to_finish = least_limit(["--version"]), least_limit(words)
    for kilobytes in [*range(to_finish - 256, to_finish, 16), *range(to_start, to_finish, 512)]:
        done = run(kilobytes, words)
        assert done.returncode == 0 or (done.returncode == 1 and b"memory" in done.stderr)


@ON_LINUX
@pytest.mark.parametrize("exact", [[], ["--exact"]])
@pytest.mark.parametrize("tile", [1 << 28, 1 << 18])
def test_a_small_stack(command, exact, tile):
    x, options = (
        np.tile([[1], [3]], (32, 4096)).astype("f4"),
        limited(resource.RLIMIT_STACK, 128 << 10),
    )
    for op, axis, wanted in [("var", 0, 1), ("std", "all", 1), ("softmax", 1, 1 / 4096)]:
        got = command.array(op, x, "-a", axis, "--tile-bytes", tile, *exact, **options)
        assert_allclose(got, wanted, rtol=2e-5)


@ON_LINUX
@pytest.mark.parametrize(
    "line",
    ["info", "explain var f32:64,4096", "check -l smoke", "bench --shrink 4096 --rotate 1 -f rows"],
)
def test_the_other_commands_on_a_small_stack(command, line):
    assert command.text(*line.split(), **limited(resource.RLIMIT_STACK, 128 << 10))
