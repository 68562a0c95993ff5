"""Runs unmodified transformers models with PyTorch's kernels and with warpfold's in their place.

pip install torch transformers; python override.py [--random-weights] [--bfloat16] [--rounds N]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    GPT2LMHeadModel,
    ViTConfig,
    ViTForImageClassification,
)

from warpfold.torch_ops import override

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Run = Callable[[], list[torch.Tensor]]


def models(random_weights: bool) -> tuple[Any, Any]:
    if random_weights:
        return GPT2LMHeadModel(GPT2Config(n_layer=6)), ViTForImageClassification(
            ViTConfig(num_labels=1000)
        )
    return (
        AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"),
        ViTForImageClassification.from_pretrained("google/vit-base-patch16-224"),
    )


def runs(random_weights: bool, dtype: torch.dtype) -> dict[str, Run]:
    # Without dropout, every run sees the same model.
    gpt, vit = (model.to(DEVICE, dtype).eval() for model in models(random_weights))
    # A GPU gets the batches that it usually does.
    texts, length, pictures = (16, 512, 128) if DEVICE == "cuda" else (8, 16, 1)
    tokens = torch.randint(50_000, (texts, length), device=DEVICE)
    images = torch.randn(pictures, 3, 224, 224, device=DEVICE, dtype=dtype)

    def generate(prompts: torch.Tensor, **options: Any) -> list[torch.Tensor]:
        options |= {"attention_mask": torch.ones_like(prompts), "pad_token_id": 0}
        return [gpt.generate(prompts, min_new_tokens=8, max_new_tokens=8, **options)]

    def train() -> list[torch.Tensor]:
        gpt.zero_grad()
        loss = gpt(tokens, labels=tokens).loss
        loss.backward()
        size = torch.nn.utils.clip_grad_norm_(gpt.parameters(), 1.0)
        return [loss.detach(), size, gpt.transformer.h[0].ln_1.weight.grad]

    @torch.no_grad()
    def classify() -> list[torch.Tensor]:
        return list(vit(images).logits.softmax(-1).topk(5))

    return {
        "distilgpt2, greedy": lambda: generate(tokens[:1, :16], do_sample=False),
        "distilgpt2, beam search": lambda: generate(tokens[:4, :4], do_sample=False, num_beams=8),
        "distilgpt2, training": train,
        "ViT, classifying": classify,
    }


def milliseconds(run: Run) -> float:
    start = time.perf_counter()
    run()[0].cpu()  # which waits for a GPU
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    parser.add_argument("--bfloat16", action="store_true", help="only time, and in that type")
    parser.add_argument("--rounds", type=int, default=9, help="how often to time each")
    given = parser.parse_args()
    torch.manual_seed(0)
    for name, run in runs(
        given.random_weights, torch.bfloat16 if given.bfloat16 else torch.float32
    ).items():
        want = run()
        with override() as routed:
            got = run()
        # In bfloat16 many logits tie, so a last bit changes which token comes next.
        if not given.bfloat16:
            torch.testing.assert_close(got, want, rtol=5e-3, atol=1e-5)
        theirs, ours = [], []
        for _ in range(given.rounds):
            theirs.append(milliseconds(run))
            with override():
                ours.append(milliseconds(run))
        print(f"{name} on {DEVICE}" + ("" if given.bfloat16 else ": the same outputs"))
        before, after = statistics.median(theirs), statistics.median(ours)
        print(f"  median of {given.rounds}: PyTorch {before:.1f} ms, warpfold {after:.1f} ms")
        print("  " + routed.report().replace("\n", "\n  "))


if __name__ == "__main__":
    main()
