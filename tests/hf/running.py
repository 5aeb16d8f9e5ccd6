"""Asking the transformers back end, and asking stock transformers the same."""

import json

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.models.hf.backend import TransformersBackend

SHOTS = "Every wumpus is a tumpus. Each tumpus is red. "
# A shared prefix, one prompt inside another, a near twin, a repeat, and text to quote.
TEXTS = [SHOTS + end for end in ("a", "Sam is", "Sam is a cat. " * 6, "Sam is a cat. " * 6 + "x")]
TEXTS += [SHOTS + "zy" * 9, SHOTS + "a", SHOTS]


def open_model(folder, **options):
    placed = {} if "device_map" in options else {"device": "cpu"}
    return TransformersBackend(ModelOptions(model=str(folder), **placed | options))


def ask(text, max_tokens=12, stop=()):
    return Generate(Prompt(text, text), max_tokens, stop)


def run(backend, requests):
    requests = [ask(item) if isinstance(item, str) else item for item in requests]
    prepared = [backend.prepare(request) for request in requests]
    backend.load(prepared)
    return backend.run(prepared)


def replies(backend, requests):
    return [output.text for output in run(backend, requests)]


def stock_replies(folder, texts, max_tokens=12, model=None):
    """Raw greedy replies from whole forward passes: no cache, no batch and no `generate`."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = model or AutoModelForCausalLM.from_pretrained(folder)
    found = []
    for text in texts:
        prompt, reply = tokenizer.encode(text), []
        while len(reply) < max_tokens and tokenizer.eos_token_id not in reply:
            with torch.no_grad():
                reply.append(int(model(torch.tensor([prompt + reply])).logits[0, -1].argmax()))
        found.append(tokenizer.decode(reply, skip_special_tokens=True))
    return found


def watch_passes(backend):
    """A list that gets the input shape and the logits of each later forward pass."""
    backend.load([])
    passes = []
    backend.model.register_forward_hook(
        lambda _model, _args, kwargs, result: passes.append(
            (tuple(kwargs["input_ids"].shape), result.logits.clone())
        ),
        with_kwargs=True,
    )
    return passes


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder, change):
    weights = {name: w.clone() for name, w in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
