"""Holds the command's report of a real checkpoint to NumPy: checkpoint.py COMMAND"""

import json
import subprocess
import sys

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

path = hf_hub_download("distilbert/distilgpt2", "model.safetensors")
arrays = load_file(path)
printed = subprocess.check_output([sys.argv[1], "absmax,argmax,mean,std", path, "--json"])
rows = {row["name"]: row for row in json.loads(printed)}
assert rows.keys() == arrays.keys()
for name, x in arrays.items():
    row = rows[name]
    assert (row["shape"], row["absmax"], row["argmax"]) == ([*x.shape], abs(x).max(), x.argmax())
    assert abs(row["mean"] - x.mean(dtype="f8")) <= 4e-6 * abs(x).mean(dtype="f8"), name
    np.testing.assert_allclose(row["std"], x.std(dtype="f8"), 1e-5, err_msg=name)
print(f"{len(rows)} arrays of distilgpt2 agree with NumPy")
