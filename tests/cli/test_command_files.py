"""The command reads .npy as NumPy writes it, and writes its own whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import pickle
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


def test_arrays_that_share_standard_input_keep_their_order(command):
    x, bias, scales = np.array([[1.0, 2]]), np.array([[0.0, -2]]), np.array([[2.0]])
    both = command.folder / "both"
    both.write_bytes(npy_bytes(x) + npy_bytes(bias) + npy_bytes(scales))
    words = ["softmax", "-", "--scales", "-", "--bias", "-"]
    assert command.text(*words, input=both.read_bytes()) == "[[0.5, 0.5]]\n"
    with both.open("rb") as file:
        assert command.text(*words, stdin=file) == "[[0.5, 0.5]]\n"


def test_no_file_may_hold_a_second_array(command):
    mask = npy_bytes(np.ones(2, bool))
    (command.folder / "masks.npy").write_bytes(mask * 2)
    assert "masks.npy holds more" in command.error("sum", np.ones(2), "--where", "masks.npy")
    piped = npy_bytes(np.ones(2)) + mask * 2
    assert "input holds more" in command.error("sum", "-", "--where", "-", input=piped)


def test_bytes_after_the_array_get_a_warning(command):
    text, warning = command.warned("sum", "-", input=npy_bytes(np.ones(2)) + bytes(8))
    assert text == "2\n"
    assert "past the end of its array" in warning


@pytest.mark.parametrize("name", ["out.csv", "out.npz", "out.H5", "out.npy.gz"])
def test_an_output_named_as_another_format_gets_a_warning(command, name):
    assert "written as a .npy" in command.warned("sum", np.ones(2), "-o", name)[1]
    assert np.load(command.folder / name) == 2


@pytest.mark.parametrize("name", ["out", "OUT.NPY", ".hidden", "./out", "/dev/null"])
def test_other_output_names_get_none(command, name):
    assert command.text("sum", np.ones(2), "-o", name) == ""


FP8 = {"e4m3fn": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}


@pytest.mark.parametrize("name", FP8)
def test_every_fp8_value_is_read_printed_and_written(command, name):
    x = np.arange(256, dtype="u1").view(FP8[name])
    for saved in (x, x.view("V1"), x.view("u1")):
        wide = command.array("sum", saved, "--axis", "none", "--raw-dtype", name)
        assert_array_equal(wide, x.astype("f4"), strict=True)
    x = x[~np.isnan(x)]
    command.text("max", x.astype("f8"), "--axis", "none", "--dtype", name, "-o", "out.npy")
    assert np.load(command.folder / "out.npy").tobytes() == x.tobytes()
    printed = command.text("max", "out.npy", "--axis", "none").strip("[]\n").split(",")
    assert np.array(printed, float).astype(FP8[name]).tobytes() == x.tobytes()


def test_fp8_as_ml_dtypes_saves_it(command):
    assert command.text("sum", np.array([1.5, 2], FP8["e5m2"])) == "3.5\n"
    text, warning = command.warned("sum", np.array([1.5, 2], FP8["e4m3fn"]))
    assert text == "3.5\n"
    assert "read as e4m3fn" in warning
    bias = np.array([0, -1], FP8["e4m3fn"])
    words = ["softmax", np.array([1.0, 2]), "--bias", bias, "--raw-dtype", "float8_e4m3fn"]
    assert command.text(*words) == "[0.5, 0.5]\n"
    assert "no file holds raw bytes" in command.error("sum", np.ones(2), "--raw-dtype", "e5m2")


GOOD = npy_bytes(np.ones((4, 5)))
PLAIN = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
BAD_FILES = {
    "object array": npy_bytes(np.array([{}, None])),
    "structured": npy_bytes(np.zeros(2, [("a", "f4"), ("b", "i2")])),
    "strings": npy_bytes(np.array(["a"])),
    "dates": npy_bytes(np.zeros(2, "datetime64[s]")),
    "raw bytes, '|V2'; name their type with --raw-dtype": npy_bytes(np.zeros(2, "V2")),
    "unsupported type": with_header(PLAIN.replace("f4", "f16") % "()"),
    "gzip": gzip.compress(GOOD),
    "bzcat": bz2.compress(GOOD),
    "xzcat": lzma.compress(GOOD),
    "not a .npy": b"1,2,3\n",
    "text, such as CSV": "\ufeffgröße;b\r\n1,5;2\r\n".encode(),
    "numpy.loadtxt": "PK,value\n1,2\n".encode("utf-16"),
    "CSV; convert": b"PK,value\n1,2\n",
    "HDF5 or netCDF-4 file; open it with h5py": b"\x89HDF\r\n\x1a\n" + bytes(100),
    "netCDF file; open it with xarray": b"CDF\x02" + bytes(100),
    "Parquet": b"PAR1\x15\x04" + bytes(100),
    "FITS": b"SIMPLE  =                    T",
    "pickle; load": pickle.dumps(np.ones(3)),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "numpy.fromfile": np.arange(9.0).tobytes(),
    "more than one array": GOOD * 3,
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(command, number):
    big = sparse_file(command, "f4", (50_000_000, 2))
    line = command.line("softmax", big, "--tile-bytes", 8, "-o", "out.npy")
    with subprocess.Popen(line, cwd=command.folder, preexec_fn=command.hear_interrupts) as process:
        while sum(path.stat().st_size for path in command.folder.glob(".warpfold-*")) == 0:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number
    assert os.listdir(command.folder) == [big]


def test_a_failed_print_is_an_error(command):
    with open(command.save(np.ones(2)), "rb") as unwritable:
        assert "cannot write standard output" in command.error("sum", np.ones(2), stdout=unwritable)
