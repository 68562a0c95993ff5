"""Scans and groups, whole and in bands."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

BANDS = [[], ["--tile-bytes", "900"]]


@pytest.fixture
def x(tmp_path):
    values = np.random.default_rng(0).normal(size=(300, 7))
    np.save(tmp_path / "x.npy", values)
    return values


@pytest.fixture
def keys(tmp_path):
    values = np.random.default_rng(1).integers(-1, 6, 300)
    np.save(tmp_path / "keys.npy", values)
    return values


@pytest.mark.parametrize("bands", BANDS)
@pytest.mark.parametrize("axis", [0, 1])
def test_scans(command, x, tmp_path, bands, axis):
    out = tmp_path / "out.npy"
    common = [tmp_path / "x.npy", "--scan", "-a", str(axis), "-o", out, *bands]
    command.text("max", *common)
    assert_array_equal(np.load(out), np.maximum.accumulate(x, axis), strict=True)
    command.text("sum", *common, "--reverse", "--exclusive")
    assert_allclose(np.load(out), np.flip(np.flip(x, axis).cumsum(axis), axis) - x, atol=1e-12)


@pytest.mark.parametrize("bands", BANDS)
def test_groups(command, x, keys, tmp_path, bands):
    means, places = tmp_path / "means.npy", tmp_path / "places.npy"
    grouped = ["-a", "0", "--keys", tmp_path / "keys.npy", "--groups", "5", *bands]
    command.text("mean,argmax", tmp_path / "x.npy", *grouped, "-o", means, "-o", places)
    assert_allclose(np.load(means), [x[keys == key].mean(0) for key in range(5)], atol=1e-14)
    want = [np.where((keys == key)[:, None], x, -np.inf).argmax(0) for key in range(5)]
    assert_array_equal(np.load(places), want)


@pytest.mark.parametrize("bands", BANDS)
def test_a_prepared_grouping(command, x, keys, tmp_path, bands):
    grouping, out = tmp_path / "grouping.npy", tmp_path / "out.npy"
    command.text("grouping", tmp_path / "keys.npy", "--groups", "5", "-o", grouping, *bands)
    grouped = ["-a", "0", "--grouping", grouping, "--groups", "5", *bands]
    command.text("min", tmp_path / "x.npy", *grouped, "-o", out)
    assert_array_equal(np.load(out), [x[keys == key].min(0) for key in range(5)])
