"""The quick way for CuPy's arrays, on a stand-in for CuPy whose memory is the host's.

test_cuda.py has the real one.
"""

import importlib.util
import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import warpfold as wf
from warpfold import _core


def alloc(size):
    memory = np.empty(size, np.uint8)
    return SimpleNamespace(ptr=memory.ctypes.data, device_id=0, memory=memory)


class Array:
    def __init__(self, shape, dtype, data=None, strides=None):
        self.data = data or alloc(math.prod(shape) * dtype.itemsize)
        self.values = np.ndarray(shape, dtype, self.data.memory, strides=strides)
        self.shape, self.dtype, self.strides = shape, dtype, self.values.strides


def upload(values):
    array = Array(values.shape, values.dtype, strides=values.strides)
    array.values[...] = values
    return array


@pytest.fixture(scope="module", autouse=True)
def _stand_in():
    name = "warpfold._arrays.cupy"
    cuda = SimpleNamespace(
        alloc=alloc,
        get_current_stream=lambda: SimpleNamespace(ptr=0),
        runtime=SimpleNamespace(getDevice=lambda: 0),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=Array, cuda=cuda))
        spec = importlib.util.find_spec(name)
        module = importlib.util.module_from_spec(spec)  # a copy, which nothing else sees
        spec.loader.exec_module(module)
    module._DLPACK_CUDA = 1  # DLPack's code of the CPU


def test_results_options_and_out(rng):
    x = rng.standard_normal((300, 7), dtype=np.float32).T
    given, mask = upload(x), upload(x > 0)
    result = wf.softmax(given, where=mask)
    assert np.array_equal(result.values, wf.softmax(x, where=x > 0))
    assert result.strides == x.strides
    assert wf.sum(given).values == wf.sum(x)
    values, indices = wf.top_k(given, 3)
    assert np.array_equal([values.values, indices.values], wf.top_k(x, 3))
    out = upload(np.zeros(7))
    assert wf.max(given, 1, out=out) is out
    assert np.array_equal(out.values, x.max(1))


def test_a_call_that_needs_scratch(rng):
    x = rng.standard_normal(1 << 20, dtype=np.float32)
    assert wf.median(upload(x)).values == np.median(x)


def test_another_device_or_library_is_left_to_the_general_way():
    x, elsewhere = upload(np.ones(3)), upload(np.ones(3))
    elsewhere.data.device_id = 1

    def quick(array, **options):
        return _core.quick(array, None, False, None, [("sum", options, None, None)])

    assert quick(x)[0].values == 3
    assert quick(elsewhere) is None
    assert quick(x, weights=elsewhere) is None
    assert quick(x, weights=np.ones(3)) is None
