""".npz and safetensors: tables, single arrays, and files that lie."""

import io
import json
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch


def save_safetensors(path, **arrays):
    contiguous = {name: a.astype(a.dtype.newbyteorder("="), "C") for name, a in arrays.items()}
    safetensors.numpy.save_file(contiguous, path, metadata={"format": "np", "note": "{ünï}"})


SAVERS = {"stored": np.savez, "deflated": np.savez_compressed, "safetensors": save_safetensors}


@pytest.fixture(params=SAVERS)
def save(request, command):
    def saved(**arrays):
        path = command.folder / ("m.safetensors" if request.param == "safetensors" else "m.npz")
        SAVERS[request.param](path, **arrays)
        return path

    return saved


@pytest.fixture
def arrays(rng):
    return {
        "layer.0/weight": rng.standard_normal((700, 801)).astype("f4"),
        "half": rng.standard_normal(33).astype("f2"),
        "fortran": np.asfortranarray(rng.standard_normal((5, 7))),
        "swapped": rng.integers(-99, 99, (3, 4)).astype(">i4"),
        "flags": rng.random(9) < 0.5,
        "0-d": np.array(-2.5, "f4"),
        "a:b": np.arange(3, dtype="u1"),
    }


def rows(command, *words, **options):
    text = command.text(*words, "--json", **options)
    return {row["name"]: row for row in json.loads(text, parse_constant=pytest.fail)}


@pytest.mark.parametrize("piped", [False, True])
def test_every_array_is_reported(command, save, arrays, piped):
    path = save(**arrays)
    source, options = ("-", {"input": path.read_bytes()}) if piped else (path, {})
    found = rows(command, "max,argmin,mean", source, "--tile-bytes", 500_000, **options)
    assert found.keys() == arrays.keys()
    for name, x in arrays.items():
        row = found[name]
        assert (row["shape"], row["max"], row["argmin"]) == (list(x.shape), x.max(), x.argmin())
        assert row["mean"] == pytest.approx(x.mean(dtype="f8"), rel=1e-3, abs=1e-6)


def test_table(command, save):
    path = save(größe=np.float32([[1, -7], [2, 3]]))
    assert command.text("absmax,argmax", path, "--axis", 1).splitlines() == [
        "name   dtype  shape   absmax  argmax",
        "größe  f32    [2, 2]  [7, 3]  [0, 1]",
    ]


def test_one_array(command, save, arrays):
    path = save(**arrays)
    for name, x in arrays.items():
        assert command.array("max", path, "--array", name) == x.max()
        assert command.array("min", f"{path}:{name}") == x.min()
    assert rows(command, "sum", path, "--array", "a:b")["a:b"]["sum"] == 3
    assert "has no array 'x'. It has 7: " in command.error("sum", path, "--array", "x")
    assert "--array NAME" in command.error("softmax", path)
    assert "--array NAME" in command.error("sum", path, "-o", "out.npy")
    assert "is one array" in command.error("sum", np.ones(2), "--array", "x")


def test_options_come_from_archives(command, save, rng):
    x, weight = rng.standard_normal((4, 6)), rng.standard_normal(6)
    path = save(x=x, weight=weight)
    got = command.array("rms_norm", f"{path}:x", "--weight", f"{path}:weight", "--eps", 0)
    np.testing.assert_allclose(got, x / np.sqrt((x * x).mean(1, keepdims=True)) * weight)
    found = rows(command, "sum", path, "--where", weight > 0)
    assert found["x"]["sum"] == pytest.approx(x[:, weight > 0].sum())
    assert found["weight"]["sum"] == pytest.approx(weight[weight > 0].sum())


def test_an_array_without_a_result_leaves_the_others(command, save):
    path = save(empty=np.zeros((0, 3), "f4"), odd=np.float32([np.nan]), far=np.float32([-np.inf]))
    assert rows(command, "sum", path)["empty"]["sum"] == 0
    text, warning = command.warned("max", path, "--json")
    found = {row["name"]: row for row in json.loads(text, parse_constant=pytest.fail)}
    assert (found["odd"]["max"], found["far"]["max"]) == ("nan", "-inf")
    assert "empty" in found["empty"]["error"]
    assert "1 of 3 arrays" in warning
    assert "names axis 1" in command.warned("sum", path, "--axis", 1)[0]
    assert command.run("bitwise_or", path).returncode == 1


def test_no_arrays(command, save):
    assert rows(command, "sum", save()) == {}


@pytest.mark.parametrize("name", ["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats(command, name):
    x = (9 * torch.randn(5, 300, generator=torch.Generator().manual_seed(0))).to(
        getattr(torch, name)
    )
    safetensors.torch.save_file({"x": x}, command.folder / "m.safetensors")
    row = rows(command, "absmax,argmin", "m.safetensors")["x"]
    assert (row["absmax"], row["argmin"]) == (x.double().abs().max(), x.double().argmin())


def test_what_is_no_array_of_numbers_gets_a_row(command):
    path = command.folder / "m.npz"
    np.savez(path, words=np.array(["a"]), x=np.array([1.5], ml_dtypes.bfloat16))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "hello")
        archive.writestr("packed.npy", b"", zipfile.ZIP_BZIP2)
    lines = command.warned("sum", path)[0].splitlines()
    for line, wanted in zip(lines[1:], ["strings", "1.5", "not a .npy", "method"], strict=True):
        assert wanted in line


def test_many_members_take_a_zip64_directory(command):
    np.savez(command.folder / "m.npz", **{str(i): np.array(i) for i in range(66_000)})
    assert command.text("sum", "m.npz", "--array", "65999") == "65999\n"


def test_names_cannot_steer_a_terminal(command, save):
    name = 'a\x1b]0;title\x07\x9b2J\n\u202e"\\é😀'
    path = save(**{name: np.ones(2)})
    assert list(rows(command, "sum", path)) == [name]
    for text in (
        command.text("sum", path),
        command.text("sum", path, "--json"),
        command.error("sum", path, "--array", "other"),
    ):
        assert r"a\u001b]0;title\u0007\u009b2J\u000a\u202e" in text
        assert all(line.isprintable() for line in text.split("\n"))


def test_a_file_that_is_cut_off_anywhere_is_refused(command, save):
    whole = save(x=np.arange(20.0), y=np.ones(3, "i2")).read_bytes()
    for size in [*range(0, len(whole), 11), len(whole) - 1]:
        (command.folder / "cut").write_bytes(whole[:size])
        error = command.error("sum", "cut")
        assert "cut off" in error or size == 0


def tensors(data=bytes(8), **entries):
    plain = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    return with_length(json.dumps({k: plain | v for k, v in entries.items()}).encode()) + data


def with_length(header):
    return struct.pack("<Q", len(header)) + header


def zipped(method, *contents, patch=None):
    """`patch` is an offset in the first entry of the directory, and a number to put there."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in zip("xy", contents, strict=False):
            archive.writestr(f"{name}.npy", content)
    data = bytearray(file.getvalue())
    if patch:
        struct.pack_into("<I", data, data.index(b"PK\1\2") + patch[0], patch[1])
    return bytes(data)


def npy(x):
    np.save(file := io.BytesIO(), x)
    return file.getvalue()


GOOD, STORED, DEFLATED = npy(np.arange(50.0)), zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
LIES = {
    "claims 9223372036854775808 bytes": struct.pack("<Q", 1 << 63) + b"{}",
    "cut off, inside its header": struct.pack("<Q", 1000) + b"{}",
    "header is damaged": with_length(b'{"x": '),
    "duplicate": with_length(b'{"x": 1, "x": 2}'),
    "depth": with_length(b'{"x": ' + b"[" * 100_000),
    "lacks a dtype": with_length(b'{"x": 1}'),
    "two data_offsets": tensors(x={"data_offsets": [0, 8, 9]}),
    "out of order": tensors(x={"data_offsets": [8, 0]}),
    "ends at byte 4611686018427387904": tensors(x={"data_offsets": [0, 1 << 62]}),
    "shape and type need 4000000000000": tensors(x={"shape": [10**6, 10**6]}),
    "limit of 2^44": tensors(x={"shape": [1 << 32, 1 << 32]}),
    "whole number": tensors(x={"shape": [-2]}),
    "no list": tensors(x={"shape": 2}),
    "more than 64 axes": tensors(x={"shape": [2] + [1] * 64}),
    "overlaps": tensors(x={}, y={}),
    "4 bytes of its data belong to no array": tensors(bytes(12), x={}),
    "checksum": zipped(STORED, GOOD).replace(GOOD[-8:], bytes(8)),
    "stored ones cannot hold": zipped(DEFLATED, GOOD, patch=(24, 1 << 31)),
    "does not inflate": zipped(DEFLATED, GOOD[:-8], patch=(24, len(GOOD))),
    "header and shape need 528": zipped(DEFLATED, GOOD + bytes(1 << 24)),
    "claims 2147483648 bytes from": zipped(STORED, GOOD, patch=(20, 1 << 31)),
    "no local header": zipped(STORED, GOOD, patch=(42, 1)),
    "twice": zipped(STORED, GOOD, GOOD).replace(b"y.npy", b"x.npy"),
    "no .npy file in it": zipped(STORED, GOOD).replace(b"x.npy", b"x.pkl"),
}


@pytest.mark.parametrize("cause", LIES)
def test_lies_are_refused(command, cause):
    (command.folder / "bad").write_bytes(LIES[cause])
    assert cause in command.error("sum", "bad")


def test_a_type_that_warpfold_lacks(command):
    (command.folder / "m").write_bytes(tensors(x={"dtype": "F8_E8M0", "shape": [8]}))
    assert "F8_E8M0, cannot be read" in command.error("sum", "m", "--array", "x")
