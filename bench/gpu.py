"""Timing on a CUDA GPU: the median replay of a graph whose inputs add up to 512 MB or more, so
that the L2 cache holds none of them."""

import ctypes
import math
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property

import torch

import native
from machine import Machine, jax_peer, torch_peer

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def stream() -> ctypes.c_void_p:
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)


class Gpu(Machine):
    device = "cuda"
    pool_bytes = 2 << 30
    pools_kept = 32
    peer_names = ("torch", "compiled", "cupy", "cub", "jax")

    def __init__(self) -> None:
        super().__init__()
        self.pass_time = cache(self.pass_time)  # a GPU's times repeat
        self.architecture = "sm_{}{}".format(*torch.cuda.get_device_capability())
        self.stream = torch.cuda.Stream()
        self.scratch = torch.zeros(1 << 22, dtype=torch.uint8, device="cuda")
        self.sink = torch.zeros(64, device="cuda")
        self.memory = torch.cuda.graph_pool_handle()
        self.latest_graph = None  # while one graph lives, the next reuses its memory

    @cached_property
    def floors(self) -> ctypes.CDLL:
        return native.load("gpu_floor.cu", self.architecture)

    @cached_property
    def cub(self) -> ctypes.CDLL:
        return native.load("cub_peers.cu", self.architecture)

    def copies(self, size):
        return max(2, min(512, math.ceil(512e6 / size)))

    def warm(self, jobs):
        def attempt(job):
            job()  # drops the result; a failure shows again when the job is measured

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            threads.submit(lambda: self.floors)
            for job in jobs:
                threads.submit(attempt, job)

    def time(self, function, inputs):
        calls = len(inputs) * math.ceil(8 / len(inputs))
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for x in inputs[:2]:
                function(x)
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(self.memory, capture_error_mode="relaxed")
            try:
                outputs = [function(inputs[i % len(inputs)]) for i in range(calls)]
            finally:
                graph.capture_end()
            self.latest_graph = graph
            graph.replay()
            marks = [torch.cuda.Event(enable_timing=True) for _ in range(6)]
            marks[0].record()
            for mark in marks[1:]:
                graph.replay()
                mark.record()
        marks[-1].synchronize()
        del outputs
        return statistics.median(map(torch.cuda.Event.elapsed_time, marks, marks[1:])) * 1e3 / calls

    def time_slow(self, function, inputs):
        function(inputs[0])
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        function(inputs[1])
        end.record()
        end.synchronize()
        once = start.elapsed_time(end) * 1e3
        return once if once > 2000 else self.time(function, inputs)

    def pass_time(self, size, copies):
        def passing(loads):
            def function(x):
                to = torch.empty_like(x) if copies else self.sink
                size_t = ctypes.c_size_t(size)
                self.floors.floor_pass(loads, copies, address(x), size_t, address(to), stream())
                return to

            return function

        bases = [base.view(torch.uint8) for base in self.bases("f32", (math.ceil(size / 4),))]
        return min(self.time(passing(loads), bases) for loads in (2, 4, 8))

    def call_cub(self, name, x, *rest):
        scratch = address(self.scratch), ctypes.c_size_t(len(self.scratch))
        if error := getattr(self.cub, name)(*scratch, address(x), *rest, stream()):
            raise RuntimeError(f"CUB's {name} failed with CUDA error {error}")

    def peers(self, problem, bases, name):
        inputs = [problem.view(base) for base in bases]
        if name == "torch":
            return self.time(torch_peer(problem), inputs)
        if name == "compiled":
            torch._dynamo.reset()
            return self.time(torch.compile(torch_peer(problem), dynamic=False), inputs)
        if name == "cub":
            entry = f"{problem.op}_{problem.dtype}"
            if problem.group != "whole" or not hasattr(self.cub, entry):
                return None
            return self.time(lambda x: self.call_cub(entry, x, address(self.sink), len(x)), inputs)
        return self._cupy(problem, bases) if name == "cupy" else self._jax(problem, bases)

    def _cupy(self, problem, bases):
        import cupy

        if problem.dtype == "bf16" or not hasattr(cupy, problem.op):
            return None
        axis = None if len(problem.axes) == len(problem.shape) else problem.axis
        with cupy.cuda.ExternalStream(self.stream.cuda_stream):
            inputs = [problem.view(cupy.from_dlpack(base)) for base in bases]
            taken = self.time(lambda x: getattr(cupy, problem.op)(x, axis=axis), inputs)
        cupy.get_default_memory_pool().free_all_blocks()
        return taken

    def _jax(self, problem, bases):
        """JAX cannot be captured: by wall clock over a full queue, so on large inputs only."""
        import jax

        if problem.group == "small":
            return None
        function = jax_peer(problem)
        inputs = [jax.numpy.from_dlpack(base) for base in bases] * math.ceil(8 / len(bases))
        batch = jax.jit(lambda xs: [function(x) for x in xs])
        times = []
        for _ in range(4):
            start = time.perf_counter()
            for _ in range(10):
                outputs = batch(inputs)
            jax.block_until_ready(outputs)
            times.append((time.perf_counter() - start) * 1e5 / len(inputs))
        return min(times)
