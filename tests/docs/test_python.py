"""The examples that are run from Python, with tiny or planted models for the reader's own."""

import pytest

import reasoncheck
from tests.docs.test_examples import blocks
from tests.questions.helpers import sums, write
from tests.support import tiny_models
from tests.support.needs import ROOT

DOCS = ROOT / "docs"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def example(page, word):
    (source,) = (source for source in blocks(DOCS / page, "python") if word in source)
    return source


def test_evaluate():
    source = example("reference/api.md", "runs/a").replace("limit=200", "limit=8")
    exec(source, {"model": lambda _: "I do not know.", "tokenizer": None})
    assert reasoncheck.load("runs/a").metrics["proofs.accuracy"].value == 0


def test_the_reward_is_lower_for_a_loop():
    source = example("how-to/train.md", "reward").replace("proof_count=1000", "proof_count=2")
    exec(source, names := {"generate": lambda _: "Let me think about it. " * 60})
    assert names["reward"] == -0.5


def test_the_callback_chooses_a_checkpoint(tmp_path):
    from transformers import AutoModelForCausalLM

    tokenizer = tiny_models.byte_tokenizer()
    tokenizer.pad_token = tokenizer.eos_token
    ends = list(range(len(tokenizer)))  # so that every reply ends at once
    shape = tiny_models.LLAMA_SHAPE
    folder = tiny_models.save_model(tmp_path / "model", "llama", eos_token_id=ends, **shape)
    write(tmp_path / "ours.jsonl", sums(4))
    rows = [{"input_ids": [5, 6, 7], "labels": [5, 6, 7]}]
    source = example("how-to/train.md", "Trainer")
    names = {"model": AutoModelForCausalLM.from_pretrained(folder), "tokenizer": tokenizer}
    names |= {"train_dataset": rows, "eval_dataset": rows}
    exec(source.replace("eval_steps=500", "eval_steps=1, save_steps=1, max_steps=1"), names)
    assert names["trainer"].state.best_metric == 0
    assert reasoncheck.load("runs/step-1").metrics["questions.accuracy"].total == 4


def test_the_check_is_varied_from_python():
    (variants,) = blocks(DOCS / "extending.md", "py")
    exec(example("extending.md", "class Sums") + variants, names := {"__name__": __name__})
    checks = [names["Sums"](), "robustness"]
    run = reasoncheck.evaluate(lambda _: "0", checks=checks, limit=4, progress=False)
    assert run.metrics["robustness.accuracy[variant=swapped]"].total == 4
