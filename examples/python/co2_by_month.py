"""Carbon dioxide at Mauna Loa by calendar month, and running totals, beside pandas.

The record is Keeling and Whorf's weekly one of 1958 to 2001, from the Scripps Institution of
Oceanography, as statsmodels ships it. Some weeks are missing.
"""

import calendar
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from statsmodels.datasets import co2

import warpfold as wf


def with_warpfold(ppm: Any, months: Any) -> dict[str, Any]:
    mean, spread = wf.group(["mean", ("std", {"correction": 1})], ppm, months, 12, skip_nan=True)
    return {
        "mean": mean,
        "spread": spread,
        "running total": wf.cumulative_sum(ppm, skip_nan=True),
        "running mean": wf.scan("mean", ppm, skip_nan=True),
        "record high": wf.scan("max", ppm, skip_nan=True),
    }


def with_pandas(ppm: pd.Series) -> dict[str, pd.Series]:
    by_month, so_far = ppm.groupby(ppm.index.month), ppm.expanding()
    return {
        "mean": by_month.mean(),
        "spread": by_month.std(),
        "running total": so_far.sum(),
        "running mean": so_far.mean(),
        "record high": so_far.max(),
    }


def main() -> None:
    record = co2.load_pandas().data["co2"]
    ppm, months = record.to_numpy(), record.index.month.to_numpy() - 1
    in_memory = with_warpfold(ppm, months)
    (through_dask,) = da.compute(with_warpfold(da.from_array(ppm, 100), da.from_array(months, 100)))
    for name, want in with_pandas(record).items():
        np.testing.assert_allclose(in_memory[name], want, rtol=1e-12, err_msg=name)
        np.testing.assert_allclose(through_dask[name], want, rtol=1e-12, err_msg=name)

    print(f"{len(ppm)} weeks, {np.isnan(ppm).sum()} of them missing")
    for month in range(12):
        mean, spread = in_memory["mean"][month], in_memory["spread"][month]
        print(f"{calendar.month_abbr[month + 1]}  {mean:.2f} ppm, spread {spread:.2f}")
    print(f"In memory and through Dask, these match pandas: {', '.join(in_memory)}")


if __name__ == "__main__":
    main()
