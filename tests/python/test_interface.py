"""The public interface is recorded in signatures.txt, and may only grow.

After adding to it: python tests/python/test_interface.py > tests/python/signatures.txt
"""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

import warpfold
import warpfold.distributed
import warpfold.nn
import warpfold.torch_ops
from warpfold._call.descriptors import KEYWORD, WRITTEN
from warpfold._results import NAMED


def signature(function):
    found = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    return found.replace(parameters=parameters, return_annotation=found.empty)


def public():
    for module in (warpfold, warpfold.distributed, warpfold.nn):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def interface():
    for name, value in public():
        if not inspect.isclass(value):
            yield f"{name}{signature(value)}"
            continue
        yield f"class {name}({', '.join(base.__name__ for base in value.__bases__)})"
        for member in sorted({*vars(value), *inspect.get_annotations(value)}):
            if member in ("__init__", "__call__") or not member.startswith("_"):
                found = getattr(value, member, None)
                yield f"{name}.{member}{signature(found) if callable(found) else ''}"
    for operator in (torch.ops.warpfold.reduce, torch.ops.warpfold.softmax_backward):
        yield str(operator.default._schema)  # exported programs hold these


def test_signatures_are_as_recorded():
    assert list(interface()) == Path(__file__).with_name("signatures.txt").read_text().splitlines()


def test_everything_has_a_docstring():
    assert [name for name, value in public() if not value.__doc__] == []
    assert "correction: " in warpfold.var.__doc__


def test_each_function_takes_the_options_of_its_descriptor():
    for name, operation in NAMED.items():
        keywords = {*inspect.signature(getattr(warpfold, name)).parameters}
        keywords -= {"x", "logits", "p_logits", "axis", "dim", "overwrite_logits"}
        # `segment`, `group` and `scan` take these, and a reduction's state only starts a scan.
        others = {"offsets", "shard", "keys", "grouping", "groups", "scan", "exclusive", "reverse"}
        others |= {"state"} if operation.job == "reduces" else set()
        others |= {*WRITTEN}
        options = {KEYWORD[option] for option in operation.options} - others
        options = {"largest" if option == "smallest" else option for option in options}
        assert keywords - {"keepdims", "keepdim", "ddof"} == options | {"dtype", "out", "device"}
        assert ("keepdim" in keywords) == ("keepdims" in keywords) != operation.maps
        assert ("ddof" in keywords) == ("correction" in keywords)


def test_pickles_of_release_1_0():
    saved = pickle.loads((Path(__file__).parent / "data" / "release_1_0.pickle").read_bytes())
    x = np.array([[1.0, 5, 3]])
    assert saved["fold"](x) == warpfold.finish(saved["state of a fold"]) == saved["results"]
    assert saved["results"].second == 3 and saved["function"] is warpfold.sum
    assert warpfold.finish(saved["state with scales"]) == pytest.approx(np.log(np.exp(2 * x).sum()))


if __name__ == "__main__":
    print(*interface(), sep="\n")
