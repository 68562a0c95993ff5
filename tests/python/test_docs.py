"""Runs the manual's Python: each page as one program, the calls that stand side by side, and the
docstrings' examples. Also follows links, and holds the reference to its sources."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import torch
import torch.distributed as dist

import warpfold as wf

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
ALL_PAGES = sorted(
    page
    for folder in (".", "docs", "docs/reference", "bench", "cli/demo")
    for page in (ROOT / folder).glob("*.md")
)
PAGES = [page for page in ALL_PAGES if BLOCK.search(page.read_text())]


def test_the_pages_were_found():
    assert ROOT / "docs" / "python.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {}
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], page, "exec"), names)


def test_calls_side_by_side_agree():
    x, y = torch.randn(2, 4, 6, generator=torch.Generator().manual_seed(0))
    names = {"np": np, "scipy": scipy, "torch": torch, "F": torch.nn.functional, "wf": wf}
    names |= {"x": x, "y": y, "w": y[0], "a": x.numpy(), "v": y[0].abs().numpy()}
    names["labels"] = names["keys"] = torch.tensor([1, 0, 1, 1])
    text = (ROOT / "docs" / "migrating.md").read_text()
    pairs = re.findall(r"^\| `(.*)` \| `(wf\..*)` \|$", text, re.MULTILINE)
    assert len(pairs) > 30
    for theirs, ours in pairs:
        if theirs.startswith("a."):
            names["keys"] = np.asarray(names["keys"])
        np.testing.assert_allclose(eval(ours, names), eval(theirs, names), 1e-5, 1e-6, err_msg=ours)


@pytest.fixture
def one_rank():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    yield
    dist.destroy_process_group()


def test_docstrings_examples(one_rank):
    runner, names = doctest.DocTestRunner(), {"np": np, "torch": torch, "dist": dist, "wf": wf}
    for module in (wf, wf.nn, wf.torch_ops, wf.distributed):
        for value in (module, *(getattr(module, name) for name in module.__all__)):
            test = doctest.DocTestParser().get_doctest(value.__doc__, names, value.__name__, "", 0)
            assert test.examples or not inspect.isfunction(value), (
                f"{value.__name__} has no example"
            )
            assert not runner.run(test, clear_globs=False).failed, value.__name__
            names = test.globs if value is module else names


def test_the_reference_is_up_to_date():
    for path, text in runpy.run_path(ROOT / "tools" / "reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
