"""NIST's Statistical Reference Datasets for univariate summaries, which are not in this repository.

WARPFOLD_NIST names a folder with NAME.txt for each set, one value a line, and certified.tsv.
"""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import warpfold as wf

FOLDER = Path(os.environ.get("WARPFOLD_NIST", Path(__file__).parents[3] / "shared/data/nist"))
# Of the deviation. Rounding the inputs to float64 already costs the rest.
DIGITS = dict.fromkeys(["PiDigits", "Lottery", "Lew", "NumAcc1", "NumAcc2"], 14)
DIGITS |= {"Mavro": 13, "Michelso": 13, "NumAcc3": 9, "NumAcc4": 8}


@pytest.mark.skipif(not FOLDER.is_dir(), reason="NIST's data is missing: set WARPFOLD_NIST")
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("name", DIGITS)
def test_certified_values(name, exact, device):
    with (FOLDER / "certified.tsv").open() as file:
        certified = next(row for row in csv.DictReader(file, delimiter="\t") if row["name"] == name)
    x = np.loadtxt(FOLDER / f"{name}.txt")
    mean, deviation = wf.reduce(x, ["mean", "std"], correction=1, exact=exact, device=device)
    assert len(x) == int(certified["n"])
    assert mean == pytest.approx(float(certified["mean"]), rel=1e-14, abs=0)
    assert deviation == pytest.approx(float(certified["sd"]), rel=10.0 ** -DIGITS[name], abs=0)
