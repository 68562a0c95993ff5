"""Write the demo's data: distilgpt2's next-token logits for a short text, and PyTorch's results.

The model is distilbert/distilgpt2, by Hugging Face, under the Apache License 2.0.
Needs numpy, torch and transformers. Usage: python make_logits.py
"""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
TEXT = "The President of the United States of America"
CANDIDATES = 5  # spelled out for each position, since the whole vocabulary is 400 kB


def main() -> None:
    folder = Path(__file__).parent
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
    tokens = tokenizer(TEXT, return_tensors="pt").input_ids[0]
    with torch.no_grad():
        logits = model(tokens[None]).logits[0].half()
    np.save(folder / "logits.npy", logits.numpy())
    np.save(folder / "tokens.npy", tokens.numpy())

    spelled = set(tokens.tolist()) | set(logits.topk(CANDIDATES).indices.flatten().tolist())
    lines = [f"{token}\t{json.dumps(tokenizer.decode([token]))}\n" for token in sorted(spelled)]
    (folder / "spellings.tsv").write_text("".join(lines))

    log_probabilities = logits.double().log_softmax(-1)
    results = {
        "greedy": logits.argmax(-1).tolist(),
        "probability": log_probabilities.amax(-1).exp().tolist(),
        "log_likelihood": log_probabilities[:-1].gather(1, tokens[1:, None]).sum().item(),
    }
    (folder / "pytorch.json").write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
