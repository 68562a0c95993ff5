"""The benchmark's problems, and its check of results."""

import dataclasses
from pathlib import Path

import pytest
import torch

import warpfold as wf


@pytest.fixture(autouse=True)
def _bench_on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")


def test_the_sweep_is_seeded_large_and_varied():
    import problems

    drawn = problems.drawn(300, 0, 64e6, 256e6)
    assert drawn == problems.drawn(300, 0, 64e6, 256e6) != problems.drawn(300, 1, 64e6, 256e6)
    assert all(64e6 <= problem.base_bytes < 300e6 for problem in drawn)
    assert {problem.op for problem in drawn} == set(problems.SWEPT)
    assert {len(problem.shape) for problem in drawn} == {1, 2, 3, 4, 5}
    assert len(problems.listed()) == 54


def test_the_check_tells_right_from_wrong():
    from problems import SWEPT
    from reference import is_right

    x = 1 + torch.rand(5, 4, 6, generator=torch.Generator().manual_seed(0))
    for op in SWEPT:
        result = getattr(wf, op)(x, (0, 2))
        assert is_right(op, x, (0, 2), result), op
        wrongs = [result * 1.01, result * torch.nan] if result.is_floating_point() else [~result]
        assert not any(is_right(op, x, (0, 2), wrong) for wrong in wrongs), op


def test_the_family_agrees_with_pytorch_and_a_wrong_result_is_noticed():
    import family
    import family_cases

    for listed in family_cases.listed():
        shape = tuple(min(n, 9 if len(listed.shape) > 2 else 101) for n in listed.shape)
        args = {key: min(value, 7) for key, value in listed.args.items()}
        case = dataclasses.replace(listed, shape=shape, args=args)
        torch.manual_seed(0)
        tensors = family_cases.inputs(case, "cpu")
        ours = family_cases.in_warpfold(case, "cpu")
        incoming = torch.randn_like(ours(*tensors)) if case.trains else None
        got = family.results_of(ours, tensors, incoming)
        assert family.is_right(case, tensors, incoming, got), case.name
        if case.op != "sample":
            assert not family.is_right(case, tensors, incoming, [-got[0], *got[1:]]), case.name
        elif case.args:
            assert not family.is_right(case, tensors, None, [tensors[0].argmin(1)]), case.name
