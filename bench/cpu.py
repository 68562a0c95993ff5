"""Timing on the CPU: the best single call, on all cores, with a fresh output."""

import ctypes
import time

import ml_dtypes
import numpy as np
import torch

import native
from machine import Machine, torch_peer


class Cpu(Machine):
    device = "cpu"
    pool_bytes = 1 << 30
    pools_kept = 1
    peer_names = ("numpy", "torch")

    def __init__(self) -> None:
        super().__init__()
        self.floors = native.load("cpu_floor.c")
        self.floor_input = np.ones(self.pool_bytes, np.uint8)
        np.seterr(all="ignore")

    def copies(self, size):
        return 1

    def native(self, tensor):
        if tensor.dtype == torch.bfloat16:
            return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        return tensor.numpy()

    def tensor(self, result):
        result = np.asarray(result)
        if result.dtype == ml_dtypes.bfloat16:
            return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(result)

    def time(self, function, inputs):
        time.sleep(0.05)  # lets the previous contender's threads stop spinning
        times, start = [], time.perf_counter()
        while time.perf_counter() - start < (0.3 if len(times) >= 3 else 1.0):
            before = time.perf_counter()
            function(inputs[0])
            times.append(time.perf_counter() - before)
        return min(times) * 1e6

    def _pass_time(self, size, copies):
        def passing(x):
            source = ctypes.c_void_p(x.ctypes.data), ctypes.c_size_t(size)
            if copies:
                to = np.empty(size, np.uint8)
                self.floors.floor_copy(*source, ctypes.c_void_p(to.ctypes.data))
            else:
                self.floors.floor_read(*source)

        return self.time(passing, [self.floor_input])

    def peers(self, problem, bases, name):
        x = problem.view(bases[0])
        if name == "torch":
            return self.time(torch_peer(problem), [x])
        import scipy.special

        function = getattr(np, problem.op, None) or getattr(scipy.special, problem.op)
        return self.time(lambda x: function(x, axis=problem.axis), [self.native(x)])
