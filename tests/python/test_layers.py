"""The package's imports go downward through its layers and form no loop, wherever they stand."""

import ast
import graphlib
import importlib.util
import shutil
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python" / "warpfold"
# The other private modules are the operations, in layer 3.
LAYERS = {"_core": 0, "_arrays": 1, "_call": 2, "_frameworks": 4, "distributed": 4, "torch_ops": 4}
LAYERS["nn"] = 4


def layer(module):
    parts = module.split(".")
    return 5 if len(parts) == 1 else LAYERS.get(parts[1], 3)


def imports(folder):
    """For each module, those of the package that it imports."""
    files = {}
    for file in [*folder.rglob("*.py"), folder / "_core.pyi"]:
        parts = file.relative_to(folder.parent).with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = file
    graph = {module: set() for module in files}
    del files["warpfold._core"]  # its stub imports types alone
    for module, file in files.items():
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names} & graph.keys()
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{base}.{alias.name}" for alias in node.names]
                graph[module] |= {name if name in graph else base for name in names} & graph.keys()
    return graph


def check(folder):
    graph = imports(folder)
    graphlib.TopologicalSorter(graph).prepare()
    upward = [(a, b) for a in graph for b in graph[a] if layer(b) > layer(a)]
    assert not upward, "imports from a higher layer"


def test_the_package():
    check(PACKAGE)
    assert "warpfold._frameworks.dask" in imports(PACKAGE)["warpfold._frameworks"]


def test_no_import_is_hidden_from_the_check():
    dynamic = [f.name for f in PACKAGE.rglob("*.py") if "import_module" in f.read_text()]
    assert dynamic == ["__init__.py"]  # the top one, which nothing imports


@pytest.mark.parametrize(
    ("file", "line", "error"),
    [
        ("_call/direct.py", "from . import tiles", graphlib.CycleError),
        ("_arrays/library.py", "import warpfold._arrays.lookup", graphlib.CycleError),
        ("_folds.py", "from ._states import State", graphlib.CycleError),
        ("_devices.py", "from warpfold import sum", graphlib.CycleError),
        ("_arrays/warning.py", "from .._call.tracing import untraced", AssertionError),
    ],
)
def test_a_planted_import_is_caught(tmp_path, file, line, error):
    folder = shutil.copytree(PACKAGE, tmp_path / "warpfold")
    with (folder / file).open("a") as source:
        source.write(f"\ndef planted():\n    {line}\n")
    with pytest.raises(error):
        check(folder)
