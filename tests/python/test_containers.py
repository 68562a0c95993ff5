"""Masks, labels and units: the table in docs/python.md."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import torch
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

VALUES, MASK = np.array([4, -999, 8]), np.array([False, True, False])


def need(module):
    return pytest.importorskip(module, reason=f"{module} is not installed")


def in_netcdf(folder, several=False):
    netcdf = need("netCDF4")
    with netcdf.Dataset(folder / "x.nc", "w", format="NETCDF4_CLASSIC") as file:
        file.createDimension("time", None)
        file.createVariable("x", "i4", ["time"], fill_value=-999)[:] = VALUES
    return (netcdf.MFDataset([folder / "x.nc"]) if several else netcdf.Dataset(folder / "x.nc"))[
        "x"
    ]


def arrow():
    return need("pyarrow").array(VALUES, mask=MASK)


def nullable(dtype="Int64"):
    return need("pandas").Series([4, None, 8], dtype=dtype)


MASKED = {
    "numpy.ma": lambda folder: np.ma.array(VALUES, mask=MASK),
    "nested lists": lambda folder: [[np.ma.array(VALUES, mask=MASK)]],
    "masked constant": lambda folder: [4, np.ma.masked, 8],
    "Masked": lambda folder: need("astropy.utils.masked").Masked(VALUES, MASK),
    "list of Masked": lambda folder: [need("astropy.utils.masked").Masked(VALUES, MASK)],
    "MaskedColumn": lambda folder: need("astropy.table").MaskedColumn(VALUES, mask=MASK),
    "NDData": lambda folder: need("astropy.nddata").NDData(VALUES, mask=MASK),
    "netCDF4": in_netcdf,
    "netCDF4, several files": lambda folder: in_netcdf(folder, several=True),
    "Int64": lambda folder: nullable(),
    "Float32": lambda folder: nullable("Float32"),
    "ExtensionArray": lambda folder: nullable().array,
    "Index": lambda folder: need("pandas").Index(nullable()),
    "DataFrame": lambda folder: nullable().to_frame(),
    "Categorical": lambda folder: nullable().astype("category"),
    "ArrowDtype": lambda folder: need("pyarrow") and nullable("int64[pyarrow]"),
    "Arrow": lambda folder: arrow(),
    "Arrow, sliced": lambda folder: need("pyarrow").array([1, None, 4, None, 8], "float16")[2:],
    "Arrow, chunked": lambda folder: need("pyarrow").chunked_array([arrow()[:2], arrow()[2:]]),
    "Arrow, dictionary": lambda folder: arrow().dictionary_encode(),
    "Arrow, table": lambda folder: need("pyarrow").table({"x": arrow()}),
    "Polars": lambda folder: need("polars").Series([4, None, 8]),
    "Polars, table": lambda folder: need("polars").DataFrame({"x": [4, None, 8]}),
    "DataArray of Int64": lambda folder: need("xarray").DataArray(nullable().array),
}


@pytest.mark.parametrize("make", MASKED.values(), ids=MASKED)
def test_a_mask_is_honoured(make, tmp_path):
    x = make(tmp_path)
    assert (wf.mean(x), wf.min(x), wf.argmax(x), wf.all(x)) == (6, 4, 2, True)
    assert wf.finish(wf.partial("sum", x)) == 12
    assert wf.sum(x, where=[True]) == 12
    with pytest.raises(ValueError, match="bias has masked elements"):
        wf.softmax(np.ones(3), bias=x)


def test_missing_values_of_pandas():
    pandas = need("pandas")
    assert not wf.any(pandas.Series([0, None], dtype="Int64"))
    assert wf.all(pandas.Series([True, None], dtype="boolean"))
    large = pandas.Series([2**53 + 1, None], dtype="Int64")
    assert_array_equal(wf.sum(large, skip_nan=True), np.int64(2**53 + 1), strict=True)
    frame = pandas.DataFrame({"a": large, "b": [1, 2], "c": [True, False]})
    assert wf.max(frame, 0).tolist() == [2**53 + 1, 2, 1]
    assert wf.sum(frame.b, where=large > 0) == 1
    with pytest.raises(TypeError, match="unsupported element type"):
        wf.max(pandas.Series(["a", None]))


def test_ordered_categories():
    pandas = need("pandas")
    ranked = pandas.Categorical([1, 2, 3], categories=[3, 1, 2], ordered=True)
    for x in (ranked, pandas.Series(ranked), pandas.DataFrame({"a": ranked, "b": [1, 2, 3]})):
        for function in (wf.max, wf.argmin):
            with pytest.raises(TypeError, match="codes"):
                function(x)
    assert wf.sum(ranked) == 6
    assert wf.max(ranked.reorder_categories([1, 2, 3])) == 3


def test_masks_that_cannot_be_read():
    class Own(np.ndarray):
        mask = MASK

    with pytest.raises(TypeError, match="mask warpfold cannot read"):
        wf.mean(VALUES.view(Own))
    with pytest.raises(TypeError, match="no mask"):
        wf.sum(np.ones((2, 3), int), 0, out=VALUES.copy().view(Own))
    with pytest.raises(ValueError, match="initial has masked"):
        wf.sum(VALUES, initial=np.ma.masked)
    with pytest.warns(UserWarning, match="prototype"):
        tensor = torch.masked.masked_tensor(torch.tensor(VALUES), torch.tensor(~MASK))
    with pytest.raises(TypeError, match="get_mask"):
        wf.sum(tensor)


def test_an_emptied_slice():
    x = np.ma.array(np.int16([[1, 2], [3, 4]]), mask=[[0, 1], [1, 1]])
    state = pickle.loads(
        pickle.dumps(wf.merge([wf.partial("min", x[:, i:][:, :1], 1) for i in (0, 1)]))
    )
    for call in (
        lambda: wf.min(x, 1),
        lambda: wf.min(x.astype(">i2"), 1),
        lambda: wf.reduce(x, ["min"], 1)[0],
        lambda: wf.segment("min", x.ravel(), [0, 2, 4]),
        lambda: wf.finish(state),
    ):
        with pytest.warns(UserWarning, match="1 of 2 slices .* empty=") as caught:
            assert call().tolist() == [1, 32767]
        assert caught[0].filename == __file__
    assert wf.min(x, 1, empty=-1).tolist() == [1, -1]
    assert wf.min(x, 1, initial=9).tolist() == wf.finish(state, initial=9).tolist() == [1, 9]
    assert wf.min(x) == 1
    assert wf.min(x.data, 1, where=~x.mask).tolist() == [1, 32767]


QUANTITIES = {
    "astropy": lambda values: values * need("astropy.units").km,
    "Masked": lambda values: need("astropy.utils.masked").Masked(values * need("astropy.units").km),
    "Column": lambda values: need("astropy.table").Column(values, unit="km"),
    "pint": lambda values: need("pint").Quantity(values, "km"),
    "DataArray": lambda values: need("xarray").DataArray(need("pint").Quantity(values, "km")),
}


@pytest.mark.parametrize("make", QUANTITIES.values(), ids=QUANTITIES)
def test_units_are_dropped_with_a_warning(make):
    values = np.array([1.0, 3])
    quantity = make(values)
    with pytest.warns(UserWarning, match=r"x has units \(k"):
        assert wf.mean(quantity) == 2
    with pytest.warns(UserWarning, match="bias has units"):
        assert_array_equal(wf.softmax(-values, bias=quantity), [0.5, 0.5])


def test_units_of_numbers_and_none():
    units = need("astropy.units")
    with pytest.warns(UserWarning, match="initial has units"):
        assert wf.sum([1.0], initial=2 * units.km) == 3
    assert wf.sum([1, 2] * units.one) == 3


@pytest.fixture
def grid():
    coordinates = {"lat": [-10, 0, 10], "lon": [1, 2, 3]}
    return need("xarray").DataArray(np.arange(9.0).reshape(3, 3) ** 2, coordinates)


def test_xarray_options_are_aligned(grid):
    assert wf.sum(grid, where=grid.lat == 0) == grid.sel(lat=0).sum()
    mask = grid > 10
    for where in (mask, mask.T, mask[::-1, [1, 2, 0]].T, mask.variable.T):
        assert_array_equal(wf.sum(grid, 0, where=where), grid.where(mask).sum("lat"))
    scale = (grid.lat + 11.0)[::-1] / 100
    want = wf.softmax((grid * scale + grid.lat).transpose(*grid.dims), 1)
    assert_allclose(wf.softmax(grid, "lon", scale=scale, bias=1.0 * grid.lat), want)
    assert_array_equal(wf.max(grid, dim=("lon",)), grid.max("lon"))
    assert_array_equal(wf.finish(wf.partial("argmax", grid, "lat", start=5)), [7, 7, 7])


def test_xarray_labels_that_disagree(grid):
    with pytest.raises(ValueError, match="labels of where disagree"):
        wf.sum(grid, where=(grid > 10).assign_coords(lat=[0, 10, 20]))
    with pytest.raises(ValueError, match="dimension 'time'"):
        wf.sum(grid, where=(grid.lat == 0).rename(lat="time"))
    with pytest.raises(ValueError, match="labels of scale disagree"):
        wf.softmax(grid, "lon", scale=1.0 * grid.lon)


def test_pandas_options_are_aligned(weighted_mean):
    pandas = need("pandas")
    frame = pandas.DataFrame([[1.0, 2], [4, 8]], index=["x", "y"], columns=["a", "b"])
    assert wf.sum(frame.a, where=(frame.a > 2)[::-1]) == 4
    assert wf.sum(frame, where=frame.a > 2) == 12
    assert wf.sum(frame, where=frame.loc["x"] > 1) == 10
    assert wf.sum(frame, where=(frame == 2).iloc[::-1, ::-1]) == 2
    assert weighted_mean(frame.a, pandas.Series({"y": 2.0, "x": 1.0})) == 3
    assert wf.sum(frame.a.to_numpy(), where=(frame.a > 2)[::-1]) == 1  # nothing to align with
    for index in (["x", "z"], ["x", "x"], [0, 1]):
        with pytest.raises(ValueError, match="labels of where disagree"):
            wf.sum(frame.a, where=pandas.Series([True, False], index))
    square = pandas.DataFrame(frame.to_numpy())
    with pytest.warns(UserWarning, match="several axes"):
        assert wf.sum(square, where=square[0] > 2) == 10


def test_a_data_array_backed_by_dask(grid):
    need("dask")
    lazy = grid.chunk(2)
    assert_array_equal(wf.mean(lazy), wf.mean(grid), strict=True)
    assert type(wf.mean(lazy)) is np.float64
    assert_array_equal(wf.sum(lazy, "lon", where=lazy.T > 10), wf.sum(grid, 1, where=grid > 10))
    assert wf.sum(lazy, where=grid.lat == 0) == wf.sum(grid, where=lazy.lat == 0) == 50
    out = np.zeros(3, np.float32)
    assert wf.max(lazy, 0, out=out) is out
    assert_array_equal(out, grid[2])
    assert wf.finish(wf.partial("max", lazy)) == 64


def test_it_is_read_chunk_by_chunk():
    dask, array = need("dask"), need("dask.array")
    x = need("xarray").DataArray(array.arange(1 << 23, chunks=1 << 18, dtype=np.float64))
    wf.mean(x[:1])  # imports
    tracemalloc.start()
    try:
        with dask.config.set(scheduler="sync"):
            assert wf.mean(x) == ((1 << 23) - 1) / 2
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sparse", [scipy.sparse.csr_matrix, scipy.sparse.coo_array])
def test_sparse_matrices_are_refused(sparse):
    with pytest.raises(TypeError, match=r"sparse.*toarray"):
        wf.sum(sparse(np.eye(2)))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_masked_array_gives_the_same_by_the_quick_way_and_the_general_one(rng, order):
    data = np.asarray(rng.standard_normal((5, 7)), order=order)
    x = np.ma.masked_array(data, np.eye(5, 7, dtype=bool))
    for function in (wf.mean, wf.argmax, wf.softmax, wf.median):
        quick, general = function(x, 1), function(x, 1, where=[True])
        assert type(quick) is np.ndarray and np.array_equal(quick, general)
    assert np.allclose(wf.mean(x, 1), x.mean(1))
    x[2] = np.ma.masked
    with pytest.warns(UserWarning):
        assert np.isnan(wf.mean(x, 1)[2])
