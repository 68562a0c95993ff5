"""Swaps warpfold into a language model's decoding, sampling and loss, and compares with PyTorch.

pip install torch transformers; python distilgpt2.py [TEXT]
"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import warpfold as wf

MODEL = "distilbert/distilgpt2"
TEXT = "The quickest way from London to Paris is by"
NEW_TOKENS = 12


def continuations(model, prompt, requests):
    """A sequence for each (seed, temperature). Each token is also drawn alone, on the CPU."""
    seeds, temperatures = (
        torch.tensor(column, device=prompt.device) for column in zip(*requests, strict=True)
    )
    tokens = prompt.expand(len(requests), -1)
    for step in range(NEW_TOKENS):
        logits = model(tokens, logits_to_keep=1).logits[:, -1]
        options = {"step": step, "top_k": 50, "top_p": 0.9}
        drawn = wf.sample(logits, seed=seeds, temperature=temperatures, **options)
        alone = [
            wf.sample(row.cpu(), seed=s, temperature=t, **options)
            for row, (s, t) in zip(logits, requests, strict=True)
        ]
        assert drawn.tolist() == [int(token) for token in alone]
        tokens = torch.cat([tokens, drawn[:, None]], 1)
    return tokens


def main():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL).to(device).eval()
    text = " ".join(sys.argv[1:]) or TEXT
    prompt = tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids.to(device)
    logits, targets = model(prompt).logits[0], prompt[0, 1:]

    last = logits[-1].detach()
    token = wf.argmax(last)
    probability = wf.softmax(last)[token]
    assert token == last.argmax()
    torch.testing.assert_close(probability, last.double().softmax(0)[token].float())
    print(f"{text!r} goes on with {tokenizer.decode(token)!r}, with probability {probability:.3f}")

    ours = wf.mean(wf.cross_entropy(logits[:-1], targets))
    theirs = torch.nn.functional.cross_entropy(logits[:-1].double(), targets).float()
    weights = model.transformer.h[-1].mlp.c_proj.weight
    gradients = [torch.autograd.grad(loss, weights, retain_graph=True) for loss in (ours, theirs)]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)
    likelihood = -ours.item() * len(targets)
    print(f"log-likelihood {likelihood:.3f}, loss {ours.item():.5f} (PyTorch: {theirs.item():.5f})")

    with torch.no_grad():
        sampled = continuations(model, prompt, [(1, 0.5), (2, 0.8), (3, 1.0)])
    for tokens in sampled:
        print("sampled:", repr(tokenizer.decode(tokens[1:])))
    print(f"On {device}, the token, loss and gradient agree with PyTorch's.")


if __name__ == "__main__":
    main()
