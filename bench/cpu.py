"""Timing on the CPU: the best single call, on all cores, with a fresh output."""

import ctypes
import time

import ml_dtypes
import numpy as np
import torch

import native
from machine import Machine, jax_peer, torch_peer

ONNX_OPS = {"softmax": "Softmax", "log_softmax": "LogSoftmax", "argmin": "ArgMin"}
ONNX_OPS |= {"argmax": "ArgMax", "logsumexp": "ReduceLogSumExp"}
ONNX_OPS |= {op: f"Reduce{op.title()}" for op in ("sum", "prod", "min", "max", "mean")}


class Cpu(Machine):
    device = "cpu"
    pool_bytes = 1 << 30
    pools_kept = 1
    peer_names = ("numpy", "torch", "jax", "onnxruntime")

    def __init__(self) -> None:
        super().__init__()
        self.floors = native.load("cpu_floor.c")
        self.floor_input = np.ones(self.pool_bytes, np.uint8)
        np.seterr(all="ignore")

    def copies(self, size):
        return 1

    def _fill_pool(self, dtype, kind):
        """In NumPy's memory, which has huge pages. The floor reads the same memory."""
        pool = super()._fill_pool(dtype, kind)
        self.floor_input = pool.view(torch.uint8).numpy().copy()
        return torch.from_numpy(self.floor_input).view(pool.dtype)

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

    def pass_time(self, size, copies):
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
        if name == "jax":
            return self._jax(problem, self.native(bases[0]))
        if name == "onnxruntime":
            return self._onnxruntime(problem, self.native(x))
        import scipy.special

        function = getattr(np, problem.op, None) or getattr(scipy.special, problem.op)
        return self.time(lambda x: function(x, axis=problem.axis), [self.native(x)])

    def _jax(self, problem, base):
        import jax

        function = jax.jit(jax_peer(problem))
        x = jax.numpy.asarray(base)
        function(x).block_until_ready()
        return self.time(lambda x: function(x).block_until_ready(), [x])

    def _onnxruntime(self, problem, x):
        """It reuses its output, which saves it the page faults that the others pay."""
        import onnxruntime
        from onnx import helper, numpy_helper

        op = ONNX_OPS.get(problem.op)
        lacks_type = problem.dtype in ("bf16", "bool") or (op, problem.dtype) == ("ReduceSum", "u8")
        if not op or lacks_type or not x.flags.c_contiguous:
            return None
        if op.startswith("Reduce"):
            node = helper.make_node(op, ["x", "axes"], ["y"])
            constants = [numpy_helper.from_array(np.array(problem.axes), "axes")]
        else:
            node, constants = helper.make_node(op, ["x"], ["y"], axis=problem.axis), []
        given = helper.make_tensor_value_info(
            "x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
        )
        result = helper.make_empty_tensor_value_info("y")
        graph = helper.make_graph([node], problem.name, [given], [result], constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        return self.time(lambda x: session.run(None, {"x": x}), [x])
