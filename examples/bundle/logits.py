"""Prints what logits.c and rust/examples/logits.rs print, from the Python package."""

import sys

import numpy as np

import warpfold as wf


def hash_of(values: np.ndarray) -> int:
    digest = 0x811C9DC5
    for word in values.view(np.uint32).ravel().tolist():
        digest = (digest ^ word) * 0x01000193 % 2**32
    return digest


logits = np.load(sys.argv[1])
print(f"softmax {hash_of(wf.softmax(logits, exact=True, dtype=np.float32)):08x}")
print(f"rms_norm {hash_of(wf.rms_norm(logits, exact=True, dtype=np.float32)):08x}")
print("sample", wf.sample(logits, seed=2026, top_k=50, top_p=0.9).tolist())
