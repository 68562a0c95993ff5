"""The table of result hashes, over 1 to 4 shards in torch.distributed and in Dask."""

import datetime
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import warpfold as wf
from exact_table import CASES, CUTS, DTYPES, ROWS, hash_of

RANKS = 4


@pytest.mark.parametrize("cuts", CUTS, ids=lambda cuts: str(len(cuts) - 1))
def test_dask(cuts):
    import dask.array as da

    chunks = ((5, ROWS - 5), tuple(np.diff(cuts)))
    for case in CASES:
        x, options = case.arguments(lambda array: da.from_array(array, chunks, name=False))
        lazy = getattr(wf, case.op)(x, 1, dtype=DTYPES[case.result], **options)
        assert hash_of(lazy.compute(scheduler="sync")) == case.hash, case


def results_of_rank(rank, store, device):
    """The bytes of each case's result, for each count of shards that includes this rank."""
    import torch
    import torch.distributed as dist

    import warpfold.distributed as wfd

    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    dist.init_process_group("gloo", f"file://{store}", datetime.timedelta(seconds=120), RANKS, rank)
    groups = [dist.new_group(list(range(count + 1))) for count in range(RANKS)]

    def torch_dtype(dtype):
        return getattr(torch, np.dtype(dtype).name)

    results = {}
    for cuts, group in list(zip(CUTS, groups, strict=True))[rank:]:

        def shard(array, columns=slice(*cuts[rank : rank + 2])):
            whole = torch.from_numpy(array.view(np.uint8)).view(torch_dtype(array.dtype))
            return whole.to(device)[:, columns]

        for case in CASES:
            x, options = case.arguments(shard)
            options |= {"dtype": torch_dtype(DTYPES[case.result]), "group": group}
            if "softmax" in case.op:
                y = getattr(wfd, case.op)(x, 1, **options)
            else:
                y = wfd.reduce(x, case.op, 1, keepdims=True, **options)
            results[len(cuts) - 1, case] = y.cpu().flatten().view(torch.uint8).numpy()
    dist.barrier()
    dist.destroy_process_group()
    return results


def test_torch_distributed(tmp_path, torch_device):
    with ProcessPoolExecutor(RANKS, multiprocessing.get_context("spawn")) as pool:
        store = tmp_path / "store"
        futures = [pool.submit(results_of_rank, rank, store, torch_device) for rank in range(RANKS)]
        ranks = [future.result() for future in futures]
    for count in range(1, RANKS + 1):
        for case in CASES:
            pieces = [
                r[count, case].reshape(ROWS, r[count, case].size // ROWS) for r in ranks[:count]
            ]
            wholes = [np.hstack(pieces)] if "softmax" in case.op else pieces
            assert {hash_of(whole) for whole in wholes} == {case.hash}, (count, case)
