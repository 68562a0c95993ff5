import math
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats

import sampler
import warpfold as wf

LOGITS = np.load(Path(__file__).parents[2] / "cli" / "demo" / "logits.npy")
INF, NAN = np.inf, np.nan
FILTERS = [
    {},
    {"temperature": 0.8, "top_k": 50, "top_p": 0.9},
    {"temperature": 1.5, "top_p": 0.7},
    {"min_p": 0.05},
    {"temperature": 2, "top_k": 3000, "top_p": 0.95, "min_p": 0.01},
]
# Of distilgpt2's logits with seed 7 and step 3, for each of FILTERS. Later releases keep these.
RECORDED = [
    [284, 449, 262, 1578, 1829, 4502, 2253, 11],
    [13, 286, 262, 1578, 1829, 286, 2253, 11],
    [2437, 5158, 262, 13316, 1829, 4458, 2253, 2585],
    [13, 286, 262, 1578, 1829, 286, 2253, 11],
    [1820, 4422, 309, 8329, 1829, 15006, 2253, 1717],
]


def drawn(logits, device, count=4000, **options):
    rows = np.broadcast_to(np.asarray(logits, np.float32), (count, len(logits)))
    return wf.sample(rows, seed=1, device=device, **options)


def kept_probabilities(logits, temperature=1, top_k=0, top_p=1, min_p=0):
    order = np.argsort(-logits, kind="stable")[: top_k or None]
    p = np.exp((logits[order].astype(float) - logits.max()) / temperature)
    p = np.where((np.cumsum(p) - p < top_p * p.sum()) & (p >= min_p), p, 0)
    result = np.zeros(len(logits))
    result[order] = p / p.sum()
    return result


def test_philox_gives_its_published_value():
    assert sampler.philox(0, 0, 0, 0) == (0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C)


@pytest.mark.parametrize(("options", "tokens"), list(zip(FILTERS, RECORDED, strict=True)))
def test_recorded_tokens(options, tokens, device):
    assert wf.sample(LOGITS, seed=7, step=3, device=device, **options).tolist() == tokens
    by_manual = [
        sampler.sample(row.astype(np.float32), 7, 3, i, **options) for i, row in enumerate(LOGITS)
    ]
    assert by_manual == tokens


@pytest.mark.parametrize("options", FILTERS)
@pytest.mark.parametrize(
    ("length", "dtype"), [(7, np.float32), (300, np.float64), (5000, np.float32)]
)
def test_the_manual_defines_the_token(options, length, dtype, device, rng):
    x = (rng.normal(size=(12, length)) * 3).round(1).astype(dtype)
    seeds = rng.integers(0, 1 << 64, 12, np.uint64)
    tokens = wf.sample(x, seed=seeds, step=-5, device=device, **options)
    assert tokens.tolist() == [
        sampler.sample(r, int(s), -5, **options) for r, s in zip(x, seeds, strict=True)
    ]


@pytest.mark.parametrize("options", [*FILTERS[:4], {"top_k": 200, "top_p": 0.8, "min_p": 0.1}])
@pytest.mark.parametrize("varying", ["seed", "step", "position"])
def test_distribution(options, varying, device, rng):
    logits, count = rng.normal(size=300).astype(np.float32), 60000
    numbers = {"seed": np.zeros(count, int)} if varying == "step" else {"seed": 9}
    if varying != "position":
        numbers[varying] = np.arange(count)
    rows = np.broadcast_to(logits, (count, 300))
    tokens, log_p = wf.sample(rows, return_log_prob=True, device=device, **numbers, **options)
    p = kept_probabilities(logits, **options)
    np.testing.assert_allclose(log_p, np.log(p[tokens]), atol=1e-4)
    seen = np.bincount(tokens, minlength=300)
    assert stats.chisquare(seen[p > 0], count * p[p > 0]).pvalue > 1e-4
    # Neighbouring draws are independent.
    pairs = np.histogram2d(tokens[:-1:2], tokens[1::2], bins=3)[0]
    assert stats.chi2_contingency(pairs).pvalue > 1e-4


@pytest.mark.parametrize("options", FILTERS)
def test_a_token_depends_on_its_slice_alone(options, torch_device, rng):
    x = torch.from_numpy(rng.integers(-64, 64, (9, 3001)) / 8).float().to(torch_device)
    seeds = torch.arange(9, device=torch_device) * 1001
    tokens = wf.sample(x, seed=seeds, **options)
    assert [
        int(wf.sample(row, seed=int(s), **options)) for row, s in zip(x, seeds, strict=True)
    ] == tokens.tolist()
    for other in (
        x.half(),
        x.bfloat16(),
        x.T.contiguous().T,
        torch.nn.functional.pad(x, (0, 999), value=-INF),
    ):
        assert torch.equal(wf.sample(other, seed=seeds, **options), tokens)
    each = {
        name: torch.full((9,), value if name == "top_k" else float(value), device=torch_device)
        for name, value in options.items()
    }
    assert torch.equal(wf.sample(x, seed=seeds, **each), tokens)
    assert torch.equal(wf.sample(x.cpu(), seed=seeds.cpu(), **options), tokens.cpu())


@pytest.mark.parametrize(
    ("logits", "options", "possible"),
    [
        ([-INF, 1, 1, -INF], {}, {1, 2}),
        ([0] * 41, {"top_p": 0.9999999}, set(range(41))),
        ([NAN] * 5, {"top_k": 4, "top_p": 0.8}, {-1}),
        ([-INF] * 5, {"top_k": 4, "top_p": 0.8}, {-1}),
        ([0, 1, INF], {}, {-1}),
        ([0, *[-INF] * 4], {"top_k": 4, "top_p": 0.8}, {0}),
        *[
            (np.log([4, 2, 1, 1]), {"top_p": p}, set(range(n)))
            for p, n in ((0, 1), (0.01, 1), (0.6, 2), (0.8, 3), (1, 4))
        ],
        (np.log([0.45, 0.25, 0.2, 0.1]), {"top_k": 2, "top_p": 0.6}, {0}),
        ([2, 2, 1, -INF], {"min_p": 1}, {0, 1}),
        ([2, 2, 1, -INF], {"min_p": 0.3}, {0, 1, 2}),
        ([700] * 3, {}, {0, 1, 2}),
        ([-700] * 3, {}, {0, 1, 2}),
        ([1, 3, 3], {"temperature": 0}, {1}),
        ([1, 3, 3], {"temperature": 1e-30}, {1, 2}),
        ([3e38, -3e38], {}, {0}),
    ],
)
@pytest.mark.parametrize("padding", [0, 200])
def test_hard_cases(logits, options, possible, padding, device):
    assert set(drawn([*logits, *[-INF] * padding], device, **options).tolist()) == possible


def test_mass_is_not_added_in_a_narrow_type(torch_device):
    x = torch.zeros(131072, dtype=torch.bfloat16, device=torch_device).expand(64, -1)
    tokens, log_p = wf.sample(x, seed=3, top_p=0.9, return_log_prob=True)
    assert 100000 < tokens.max() < 117965
    np.testing.assert_allclose(log_p.cpu(), -math.log(117965), atol=2e-6)


def test_a_bad_number_is_refused_and_a_bad_element_spoils_its_slice(device):
    x = np.zeros((3, 40), np.float32)
    for name, bad in (("temperature", -1), ("temperature", INF), ("top_p", 1.5), ("min_p", NAN)):
        with pytest.raises(ValueError, match=name):
            wf.sample(x, seed=0, **{name: bad})
        tokens, log_p = wf.sample(
            x, seed=0, return_log_prob=True, device=device, **{name: [0.5, bad, 0.5]}
        )
        assert (tokens < 0).tolist() == np.isnan(log_p).tolist() == [False, True, False]
    for seed in (0.5, 1 << 64, [1, 2, 0.5]):
        with pytest.raises(ValueError, match="seed"):
            wf.sample(x, seed=seed)
    with pytest.raises(TypeError, match="seed"):
        wf.sample(x)


def test_bias_and_mask(device, rng):
    x, bias = rng.normal(size=(2, 50, 400)).astype(np.float32)
    where = rng.random(400) < 0.5
    wanted = wf.sample(
        np.where(where, x + bias, np.float32(-INF)), seed=[-1] * 49 + [2**64 - 1], top_k=20
    )
    got = wf.sample(x, seed=[2**64 - 1] * 50, bias=bias, where=where, top_k=20, device=device)
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("seed", [5, np.arange(7)[:, None], np.arange(21).reshape(7, 3)])
def test_dask(seed, rng):
    da = pytest.importorskip("dask.array")
    x = rng.normal(size=(7, 3, 500))
    lazy = wf.sample(da.from_array(x, (3, 2, 200)), seed=seed, top_p=0.9, return_log_prob=True)
    for got, wanted in zip(
        da.compute(*lazy), wf.sample(x, seed=seed, top_p=0.9, return_log_prob=True), strict=True
    ):
        np.testing.assert_array_equal(got, wanted)


def test_compile_and_vmap(torch_device):
    x = torch.randn(6, 300, device=torch_device, requires_grad=True)

    def draw(logits, step):
        return wf.sample(logits, seed=2**63 + 1, step=step, top_k=9, temperature=0.7)

    compiled = torch.compile(draw, fullgraph=True, backend="aot_eager")
    for step in (1, 2, torch.tensor(3, device=torch_device)):
        assert torch.equal(compiled(x, step), draw(x.detach(), step))
    assert torch.vmap(draw, (0, None))(x, 4).tolist() == [int(draw(row, 4)) for row in x]
    with pytest.raises(NotImplementedError, match="no gradient"):
        wf.sample(x, seed=1, return_log_prob=True)


def test_graph_capture_reads_the_step_from_the_device(torch_device):
    if torch_device == "cpu":
        pytest.skip("graphs need --device cuda")
    x, step = (
        torch.randn(4, 50000, device=torch_device),
        torch.zeros((), dtype=int, device=torch_device),
    )
    wanted = [wf.sample(x, seed=1, step=n, top_k=50, top_p=0.9) for n in range(4)]
    wf.sample(x, seed=1, step=step, top_k=50, top_p=0.9)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tokens = wf.sample(x, seed=1, step=step, top_k=50, top_p=0.9)
        step += 1
    for each in wanted:
        graph.replay()
        assert torch.equal(tokens, each)
