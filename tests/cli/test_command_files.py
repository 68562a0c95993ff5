"""The command reads .npy as NumPy writes it, and writes its own whole or not at all."""

import gzip
import io
import os
import resource
import signal
import subprocess
import time

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=version)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def npz_bytes():
    file = io.BytesIO()
    np.savez(file, x=np.ones(3))
    return file.getvalue()


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_type_and_order(command, rng, code, byte_order, order):
    x = rng.integers(0, 100, (3, 4, 5)) * (1 + 2j if code[0] == "c" else 1)
    x = x.astype(byte_order + code, order=order)
    got = command.array("max", x, "--axis", "1")
    assert got.dtype == np.dtype(code)
    assert_array_equal(got, x.max(axis=1), strict=False)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("piped", [False, True])
def test_versions(command, version, piped):
    data = npy_bytes(np.arange(3_000_000), version)
    (command.folder / "x.npy").write_bytes(data)
    text = command.text("sum", "-", input=data) if piped else command.text("sum", "x.npy")
    assert int(text) == 3_000_000 * 2_999_999 // 2


def test_bf16_as_ml_dtypes_saves_it(command):
    x = np.array([[1.5, -3], [256, 2]], ml_dtypes.bfloat16)
    assert command.text("sum", x, "--axis", "0") == "[258, -1]\n"
    assert_array_equal(command.array("max", x, "--axis", "1").view(x.dtype), x.max(axis=1))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3), (1,) * 64])
def test_scalars_empty_arrays_and_high_ranks(command, shape):
    x = np.full(shape, 2.5)
    assert_array_equal(command.array("sum", x), np.asarray(x.sum()), strict=True)
    assert_array_equal(command.array("sum", x, "--axis", "none"), x, strict=True)


def test_old_and_unpadded_headers(command):
    data = np.arange(6.0).tobytes()
    for header in [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        '{"shape":(6,),"fortran_order":True,"descr":"=f8"}',
    ]:
        (command.folder / "x.npy").write_bytes(with_header(header, data))
        assert command.text("sum", "x.npy") == "15\n"


def test_a_pipe_is_read_only_to_the_end_of_its_array(command):
    x, mask = np.array([1, 2, 4]), np.array([True, False, True])
    assert command.text("sum", "-", "--where", "-", input=npy_bytes(x) + npy_bytes(mask)) == "5\n"


GOOD = npy_bytes(np.ones((4, 5)))
PLAIN = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
BAD_FILES = {
    "object array": npy_bytes(np.array([{}, None])),
    "structured": npy_bytes(np.zeros(2, [("a", "f4"), ("b", "i2")])),
    "strings": npy_bytes(np.array(["a"])),
    "dates": npy_bytes(np.zeros(2, "datetime64[s]")),
    "raw bytes": npy_bytes(np.zeros(2, "V2")),
    "unsupported type": with_header(PLAIN.replace("f4", "f16") % "()"),
    ".npz": npz_bytes(),
    "gzip": gzip.compress(GOOD),
    "not a .npy": b"1,2,3\n",
    "empty": b"",
    "cut off, inside its header": GOOD[:40],
    "needs 160 bytes of data, and it has 159": GOOD[:-1],
    "needs 4000000000000 bytes": with_header(PLAIN % "(1000000, 1000000)"),
    "version 4.0": GOOD[:6] + b"\x04" + GOOD[7:],
    "limit of 2^44": with_header(PLAIN % "(4294967296, 4294967296, 0)"),
    "more than 64 axes": with_header(PLAIN % ((1,) * 65,)),
    "a length": with_header(PLAIN % "(-1,)"),
    "'fortran_order'": with_header("{'descr': '<f4', 'shape': ()}"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_name_their_cause(command, cause):
    (command.folder / "bad").write_bytes(BAD_FILES[cause])
    assert cause in command.error("sum", "bad", "-o", "out.npy")
    assert cause in command.error("sum", "-", "-o", "out.npy", input=BAD_FILES[cause])
    assert os.listdir(command.folder) == ["bad"]


def test_missing_files_and_folders(command):
    assert "absent.npy: No such file" in command.error("sum", "absent.npy")
    assert "directory" in command.error("sum", ".")
    assert "no/out.npy: No such file" in command.error("sum", np.ones(2), "-o", "no/out.npy")


def sparse_file(command, dtype, shape):
    x = np.lib.format.open_memmap(command.folder / "big.npy", "w+", dtype, shape)
    x[-1] = 3
    x.flush()
    return "big.npy"


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_a_big_file_is_not_loaded(command, dtype):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    words = ["argmax", sparse_file(command, dtype, (60_000_000,)), "--threads", 2]
    text = command.text(*words, "--tile-bytes", 1 << 24, preexec_fn=limit_memory)
    assert text == "59999999\n"


def test_output_replaces_a_file_through_a_link_and_keeps_its_mode(command):
    target = command.save(np.arange(4.0))
    target.chmod(0o640)
    (command.folder / "link.npy").symlink_to(target)
    command.text("sum", target, "-o", "link.npy")
    assert np.load(target) == 6
    assert target.stat().st_mode & 0o777 == 0o640
    assert (command.folder / "link.npy").is_symlink()


def test_a_failed_write_leaves_the_old_files(command):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    x, first, second = (
        command.save(np.ones(9999)),
        command.save(np.ones(1)),
        command.save(np.ones(2)),
    )
    words = ["logsumexp,softmax", x, "-o", first, "-o", second]
    assert "too large" in command.error(*words, preexec_fn=limit_files)
    assert (np.load(first).shape, np.load(second).shape) == ((1,), (2,))
    assert len(os.listdir(command.folder)) == 3


def test_an_interrupt_leaves_nothing(command):
    big = sparse_file(command, "f4", (50_000_000, 2))
    line = command.line("softmax", big, "--tile-bytes", 8, "-o", "out.npy")
    with subprocess.Popen(line, cwd=command.folder) as process:
        while sum(path.stat().st_size for path in command.folder.glob(".warpfold-*")) == 0:
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert os.listdir(command.folder) == [big]


def test_a_failed_print_is_an_error(command):
    with open(command.save(np.ones(2)), "rb") as unwritable:
        assert "cannot write standard output" in command.error("sum", np.ones(2), stdout=unwritable)
