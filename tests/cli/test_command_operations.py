"""Operations and options through the command, against NumPy and SciPy."""

import json
import os
import pty

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

REFERENCES = {
    **{name: getattr(np, name) for name in ["sum", "prod", "min", "max", "mean", "var", "std"]},
    **{name: getattr(np, name) for name in ["argmin", "argmax", "any", "all", "count_nonzero"]},
    **{name: getattr(scipy.special, name) for name in ["logsumexp", "softmax", "log_softmax"]},
    "count": lambda x, axis: np.ones(x.shape, "i8").sum(axis),
    "absmin": lambda x, axis: abs(x).min(axis),
    "absmax": lambda x, axis: abs(x).max(axis),
    "sum_squares": lambda x, axis: (x * x).sum(axis),
    "norm": np.linalg.vector_norm,
}
WHOLE_AND_IN_BANDS = pytest.mark.parametrize("tile", [1 << 28, 3000])


def assert_close(got, wanted):
    assert_allclose(got, np.asarray(wanted), rtol=1e-11, atol=1e-13, strict=True)


@WHOLE_AND_IN_BANDS
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("op", REFERENCES)
def test_operations(command, rng, op, order, tile):
    x = np.asarray(rng.normal(size=(101, 3, 7) if order == "C" else (7, 3, 101)), order=order)
    for axis in [0, -1]:
        got = command.array(op, x, "--axis", axis, "--tile-bytes", tile)
        assert_close(got, REFERENCES[op](x, axis=axis))


@WHOLE_AND_IN_BANDS
def test_options(command, rng, tile):
    x, mask = rng.normal(size=(300, 2, 5)), rng.random((300, 1, 5)) < 0.7
    bias, scales = rng.normal(size=5), rng.random((2, 5)) + 0.5
    holed, ties = np.where(mask, x, np.nan), rng.integers(0, 3, x.shape)
    for words, wanted in [
        (
            ["var", x, "--axis=0,2", "--correction=1", "--keepdims"],
            x.var((0, 2), ddof=1, keepdims=True),
        ),
        (["mean", x, "--where", mask, "-a0"], x.mean(0, where=mask)),
        (["sum", holed, "--skip-nan", "--initial", "2.5"], np.nansum(holed) + 2.5),
        (["norm", x, "--ord", "inf"], abs(x).max()),
        (["argmax", ties, "--last"], ties.size - 1 - ties.ravel()[::-1].argmax()),
        (["bitwise-xor", ties, "--dtype", "I64"], np.bitwise_xor.reduce(ties, None)),
        (["sum", ties, "--dtype", "u8"], ties.sum(dtype="u1")),
        (["softmax", x, "--scale", 3, "--bias", bias], scipy.special.softmax(3 * x + bias, -1)),
        (["softmax", x, "--scales", scales, "-a0"], scipy.special.softmax(scales * x, 0)),
        (["softmax_backward", x, "--gradient", x * x], x * (x * x - (x**3).sum(-1)[..., None])),
        (["sum", x, "--offsets", np.array([0, 7, 300])], np.add.reduceat(x, [0, 7])),
        (["sum", x, "--offsets", np.array([0, 2, 5]), "-a2"], np.add.reduceat(x, [0, 2], 2)),
    ]:
        assert_close(command.array(*words, "--tile-bytes", tile), wanted)


@WHOLE_AND_IN_BANDS
def test_exact(command, tile):
    x = np.array([1e30] * 1000 + [1] + [-1e30] * 1000, "f4")
    assert command.text("sum", x, "--exact", "--tile-bytes", tile) == "1\n"


@pytest.mark.parametrize(
    ("x", "initial"),
    [
        ("u8", "18446744073709551615"),
        ("i8", "-9007199254740993"),
        ("f4", "-inf"),
        ("c8", "1-2j"),
        ("?", "true"),
    ],
)
def test_initial_keeps_its_value(command, x, initial):
    assert command.text("max", np.zeros(0, x), "--initial", initial) == initial + "\n"


@pytest.mark.parametrize("bands", [16, 17, 256, 257, 20_000])
def test_many_bands_keep_the_accuracy(command, bands):
    x = np.full(bands * 10, 0.1234567, "f4")
    assert float(command.text("sum", x, "--tile-bytes", 40)) == pytest.approx(
        x.sum(dtype="f8"), rel=4e-6
    )
    assert command.text("sum", np.arange(bands), "--tile-bytes", 8) == f"{sum(range(bands))}\n"


@pytest.mark.parametrize("words", [["--ex"], ["--ax", "0"], ["--ax=0"]])
def test_long_options_are_spelled_in_full(command, words):
    assert f"unknown option {words[0]};" in command.error("sum", np.ones(2), *words)


def test_other_libraries_names(command):
    x = np.array([[1, 3], [4, 8]], "f4")
    got = command.array("var", x, "--dim", 1, "--keepdim", "--ddof", 1, "--dtype", "float64")
    assert_array_equal(got, np.array([[2.0], [8]]), strict=True)


@pytest.mark.parametrize("tile", [1 << 28, 8])
def test_empty_and_count(command, tile):
    x = np.array([[1, -3, 2], [5, 6, 7], [np.nan, np.nan, 4]], "f4")
    mask = np.array([[1, 1, 1], [0, 0, 0], [1, 1, 0]], bool)
    words = ["--axis=1", "--where", mask, "--skip-nan", "--tile-bytes", tile]
    assert command.text("count", x, *words) == "[3, 0, 0]\n"
    assert command.text("sum,argmin,var,softmax", x, "--empty=-7", *words).splitlines()[:2] == [
        "sum: [0, -7, -7]",
        "argmin: [1, -7, -7]",
    ]
    assert_allclose(command.array("var", x, "--empty=0.5", *words), [14 / 3, 0.5, 0.5], rtol=1e-5)
    assert command.text("max", x[:, :0], "--axis=1", "--empty=inf") == "[inf, inf, inf]\n"
    assert "takes a whole number" in command.error("argmin", x, "--empty=0.5", *words)
    assert "empty" in command.error("softmax", x, "--empty=0", *words)


@pytest.mark.parametrize("tile", [1 << 28, 8])
def test_a_wider_dtype_keeps_initial_and_spares_an_index(command, tile):
    words = [np.array([-1, 0, -2, -3], "f4"), "--dtype=f64", "--tile-bytes", tile]
    assert command.text("max,argmax", *words, "--initial=0.1") == "max: 0.1\nargmax: 1\n"
    assert "f64" in command.error("argmax", *words)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "i4", "u8"])
@pytest.mark.parametrize("tile", [1 << 28, 8])
def test_a_mask_of_integers(command, dtype, tile):
    mask = np.array([1, 0, 1 << (8 * np.dtype(dtype).itemsize - 2), 0], dtype)
    words = ["--where", mask, "--tile-bytes", tile]
    assert command.text("sum", np.array([[1, 2, 4, 8]] * 2), *words) == "10\n"


def test_pythons_none_gets_a_warning(command):
    text, warning = command.warned("sum", np.arange(3), "--axis", "None")
    assert text == "[0, 1, 2]\n"
    assert "write `all` or `none`" in warning
    assert command.text("softmax", np.ones((2, 1)), "--axis", "all") == "[[0.5],\n [0.5]]\n"


def test_a_bias_that_one_operation_ignores_gets_a_warning(command):
    text, warning = command.warned(
        "argmax,softmax", np.arange(2.0), "--bias", np.array([0, -np.inf])
    )
    assert text == "argmax: 1\nsoftmax: [1, 0]\n"
    assert "argmax does not take --bias" in warning


@pytest.mark.parametrize("positions", [1, 3, 4])
def test_scales_of_a_lower_rank(command, rng, positions):
    x, scales = rng.normal(size=(4, positions, 5)), rng.random((4, 1)) + 0.5
    words = ["softmax", x, "--scales", scales, "-o", "out.npy"]
    if positions == 4:
        assert "(1, 4, 1), but could also mean (4, 1, 1)" in command.warned(*words)[1]
    else:
        command.text(*words)
        scales = scales[..., None]
    assert_close(np.load(command.folder / "out.npy"), scipy.special.softmax(scales * x, -1))


def test_several_operations_each_take_their_options(command):
    x = np.array([[1.0, 3, 3], [4, 5, 9]])
    text = command.text(
        "MIN,ArgMax,var", x, "--axis=1", "--last", "--initial=2", "--correction=2", "-d", "CPU"
    )
    assert text.splitlines()[:2] == ["min: [1, 2]", "argmax: [2, 2]"]
    assert_allclose(json.loads(text.split("var:")[1]), x.var(1, ddof=2))
    command.text("min,max", x, "-o", "low.npy", "-o", "high.npy")
    assert [np.load(command.folder / name) for name in ("low.npy", "high.npy")] == [1, 9]


def test_printed_numbers_read_back_exactly(command, rng):
    every_f16 = np.arange(1 << 16, dtype="u2").view("f2")
    for x in [
        every_f16,
        rng.integers(0, 1 << 32, 5000, "u4").view("f4"),
        rng.normal(size=(9, 4, 50)),
    ]:
        finite = np.where(np.isfinite(x), x, 0)
        printed = json.loads(command.text("max", finite, "--axis", "none"))
        assert_array_equal(np.array(printed, float).astype(x.dtype), finite)


def test_a_terminal_gets_long_results_abridged(command):
    reader, terminal = pty.openpty()
    command.output("max", np.arange(2000), "--axis", "none", stdout=terminal)
    assert os.read(reader, 1000).strip() == b"[0, 1, 2, ..., 1997, 1998, 1999]"
    assert "terminal" in command.error("max", np.arange(2), "-o", "-", stdout=terminal)
    os.close(reader)
    os.close(terminal)


def test_progress(command):
    done = command.run("sum", np.ones(1000), "--tile-bytes", 800, "--progress")
    lines = done.stderr.decode().splitlines()
    assert done.stdout == b"1000\n"
    assert lines[0].startswith("reducing: 0%")
    assert lines[-1].startswith("reducing: 100%")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mode X", "unknown operation 'mode'"),
        ("sum", "needs a .npy file"),
        ("sum X X", "unexpected argument"),
        ("sum X --axis 2", "axis 2, but the input has 2 axes"),
        ("sum X --axis 1,-1", "axis 1 twice"),
        ("sum X -a0 -a1", "twice"),
        ("sum X --axis one", "'one'"),
        ("sum X --axis", "--axis needs a value"),
        ("sum X --frobnicate", "unknown option --frobnicate"),
        ("sum X --dtype f128", "'f128'"),
        ("sum X --dtype i32", "i32"),
        ("sum X --device tpu", "tpu"),
        ("sum,min X --last", "last"),
        ("fold,sum X", "unknown operation 'fold'"),
        ("sum X --state 1", "unknown option --state"),
        ("sum X --offsets X", "offsets"),
        ("softmax X --scale 0", "positive"),
        ("norm X --ord 0", "positive"),
        ("max X --initial big", "'big'"),
        ("sum X --where X", "where"),
        ("min,max X -o a.npy", "once for each"),
        ("min,max X -o a.npy -o ./a.npy", "twice"),
        ("bitwise_or X -o a.npy", "f64"),
        ("explain sum f33:2", "neither a file"),
        ("warm sum f32:1..4,1..5", "equally long"),
        ("check --filter no-such-case", "no case"),
        ("bench --filter no-such-case", "no case"),
    ],
)
def test_bad_arguments(command, words, cause):
    x = command.save(np.ones((2, 3)))
    assert cause in command.error(*(x if word == "X" else word for word in words.split()))
    assert list(command.folder.iterdir()) == [x]


@pytest.mark.parametrize("tile", [1 << 20, 4000])
def test_losses_and_their_gradients(command, rng, tile):
    x, q = rng.standard_normal((2, 3, 3, 2000))
    labels, gradient = rng.integers(0, 2000, (3, 3)), rng.standard_normal((3, 3))
    p, q_of = (np.exp(each) / np.exp(each).sum(-1, keepdims=True) for each in (x, q))
    is_label, ratios = np.arange(2000) == labels[..., None], np.log(p / q_of)
    backward = ("--result-gradient", gradient)
    for op, options, want in [
        ("cross-entropy", ("--labels", labels), -np.log(p[is_label]).reshape(3, 3)),
        ("entropy", (), -(p * np.log(p)).sum(-1)),
        ("kl-div", ("--q-logits", q), (p * ratios).sum(-1)),
        ("cross-entropy-backward", ("--labels", labels, *backward), p - is_label),
        ("kl-div-backward-q", ("--q-logits", q, *backward), q_of - p),
    ]:
        want = want * gradient[..., None] if "backward" in op else want
        got = command.array(op, x, *options, "--tile-bytes", tile)
        np.testing.assert_allclose(got, want, 1e-10, 1e-14, strict=True)


@pytest.mark.parametrize("tile", [1 << 20, 4000])
def test_norms(command, rng, tile):
    x, residual = rng.standard_normal((2, 9, 700))
    weight, total = rng.standard_normal(700), x + residual
    centred = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
    for op, options, want in [
        ("normalize", ("--ord", 1), x / abs(x).sum(1, keepdims=True)),
        (
            "layer-norm",
            ("--weight", weight, "--bias", residual, "--eps", 0),
            centred * weight + residual,
        ),
        (
            "rms-norm",
            ("--residual", residual, "--weight", weight, "--weight-offset", 1),
            total / np.sqrt((total**2).mean(1, keepdims=True) + 1e-6) * (1 + weight),
        ),
    ]:
        got = command.array(op, x, *options, "--tile-bytes", tile)
        np.testing.assert_allclose(got, want, 1e-10, 1e-14, strict=True)


def test_each_operation_has_an_example_that_runs(command, rng):
    x = rng.standard_normal((6, 5))
    files = {"x": x, "gradient": x, "q-logits": x, "result-gradient": x[:, 0]}
    files |= {"integers": x.astype("i4"), "labels": np.arange(6) % 5, "keys": np.arange(6)}
    for name, array in files.items():
        np.save(command.folder / f"{name}.npy", array)
    listed = command.text("--help").split("operations:\n")[1].split("\n\n")[0].splitlines()
    assert len(listed) > 50
    for op in (line.split()[0] for line in listed):
        words = command.text(op, "--help").split("For example:\n")[1].splitlines()[0].split()
        assert words[:2] == ["warpfold", op]
        assert command.output(*words[1:]) or "-o" in words


def test_statistics_and_the_gradients_of_parameters(command, rng):
    x, gradient = rng.standard_normal((2, 7, 12))
    mean, rstd = x.mean(1), 1 / np.sqrt(x.var(1) + 1e-5)
    small = ("--tile-bytes", 64)
    command.array("layer_norm", x, "--mean", "mean.npy", "--rstd", "rstd.npy", *small)
    written = ("--weight-gradient", "weight.npy", "--bias-gradient", "bias.npy")
    command.array("layer_norm_backward", x, "--gradient", gradient, *written, *small)
    normalised = (x - mean[:, None]) * rstd[:, None]
    wanted = {"mean": mean, "rstd": rstd, "weight": (normalised * gradient).sum(0)}
    for name, array in (wanted | {"bias": gradient.sum(0)}).items():
        np.testing.assert_allclose(np.load(command.folder / f"{name}.npy"), array, strict=True)
    assert "rstd" in command.error("sum", x, "--rstd", "none.npy")
    assert not (command.folder / "none.npy").exists()
