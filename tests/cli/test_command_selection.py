"""top_k, the quantiles and sample, whole and in bands."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

BANDS = [[], ["--tile-bytes", "900"]]


@pytest.fixture
def x(tmp_path):
    values = np.random.default_rng(0).normal(size=(7, 3, 50))
    np.save(tmp_path / "x.npy", values)
    return values


@pytest.mark.parametrize("bands", BANDS)
def test_top_k_writes_one_output_or_both(command, x, tmp_path, bands):
    values, indices = tmp_path / "values.npy", tmp_path / "indices.npy"
    command.text("top_k", tmp_path / "x.npy", "--k", "4", "-o", values, "-o", indices, *bands)
    assert_array_equal(np.load(indices), np.argsort(-x)[..., :4], strict=True)
    assert_array_equal(np.load(values), -np.sort(-x)[..., :4], strict=True)
    command.text(
        "top_k", tmp_path / "x.npy", "--k", "2", "--smallest", "-a", "0,2", "-o", values, *bands
    )
    assert_array_equal(np.load(values), np.sort(x.swapaxes(0, 1).reshape(3, -1))[:, :2])


def test_top_k_prints_both(command, tmp_path):
    np.save(tmp_path / "x.npy", np.array([3, 9, 4]))
    text = command.text("top-k", tmp_path / "x.npy", "--k", "2")
    assert text.replace(",", "").split() == ["top_k:", "[9", "4]", "indices:", "[1", "2]"]


@pytest.mark.parametrize("bands", BANDS)
def test_quantiles(command, x, tmp_path, bands):
    np.save(tmp_path / "q.npy", [0.1, 0.8])
    both = ["-o", tmp_path / "a.npy", "-o", tmp_path / "b.npy", *bands]
    command.text(
        "quantile,median",
        tmp_path / "x.npy",
        "--qs",
        tmp_path / "q.npy",
        "--method",
        "nearest",
        "-a",
        "2",
        *both,
    )
    assert_array_equal(np.load(tmp_path / "a.npy"), np.quantile(x, [0.1, 0.8], 2, method="nearest"))
    assert_allclose(np.load(tmp_path / "b.npy"), np.median(x, 2), 1e-15)


@pytest.mark.parametrize("seeds", [None, np.arange(7).reshape(7, 1), np.arange(21).reshape(7, 3)])
def test_bands_draw_what_the_whole_does(command, x, tmp_path, seeds):
    np.save(tmp_path / "seeds.npy", seeds if seeds is not None else 0)
    seed = ["--seed", "5"] if seeds is None else ["--seeds", tmp_path / "seeds.npy"]
    texts = [
        command.text("sample", tmp_path / "x.npy", *seed, "--top-p", "0.9", "--return-log-prob", *b)
        for b in BANDS
    ]
    assert texts[0] == texts[1]
    assert "log_prob:" in texts[0]
