"""Decoding follows the options and nothing in the model's defaults but its end tokens."""

from collections import Counter

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.backend import Prepared
from reasoncheck.models.hf.reply import TorchDetokenizer, TorchReply
from tests.hf.running import TEXTS, ask, edit_json, edit_weights, open_model, replies, run
from tests.support.tiny_models import CHAT_TEMPLATE, byte_tokenizer

either_mode = pytest.mark.parametrize("reference", [False, True])


def always_say(folder, text):
    """Make the model give this token whatever it is asked."""
    [token] = byte_tokenizer().encode(text, add_special_tokens=False)

    def change(weights):
        weights["model.embed_tokens.weight"][:, 0] = 100
        weights["lm_head.weight"][token, 0] = 100

    edit_weights(folder, change)
    return token


def feed(text, stop, *, prompt="", tokenizer=None):
    """The output of a reply whose model would write `text`, and how many tokens it took."""
    tokenizer = tokenizer or byte_tokenizer()
    tokens = tokenizer.encode(text, add_special_tokens=False)
    prepared = Prepared(ask(prompt, len(tokens), stop), prompt)
    reply = TorchReply(prepared, TorchDetokenizer(tokenizer, ()), ModelOptions())
    while not reply.finish:
        reply.advance(None, tokens[len(reply.tokens)])
    return reply.outcome().text, reply.finish, len(reply.tokens)


@either_mode
def test_the_models_own_defaults_are_ignored(llama, copy, reference):
    edit_json(
        copy / "generation_config.json",
        do_sample=True,
        temperature=5.0,
        repetition_penalty=9.0,
        no_repeat_ngram_size=1,
        num_beams=3,
        min_new_tokens=40,
        suppress_tokens=list(range(5, 200)),
    )
    assert run(open_model(copy, reference=reference), TEXTS) == run(open_model(llama), TEXTS)


@either_mode
def test_the_generation_configs_end_tokens_are_honoured(copy, reference):
    token = always_say(copy, "x")
    [before] = run(open_model(copy, reference=reference), [ask("a", 3)])
    edit_json(copy / "generation_config.json", eos_token_id=[1, token])
    [after] = run(open_model(copy, reference=reference), [ask("a", 3)])
    assert (before.text, before.finish, after.text, after.finish) == ("xxx", "length", "", "stop")


def test_the_token_that_closes_a_turn_ends_a_reply(copy):
    always_say(copy, "<|system|>")
    assert run(open_model(copy), ["a"])[0].finish == "length"
    template = CHAT_TEMPLATE.replace("{{ eos_token }}", "<|system|>\n")
    (copy / "chat_template.jinja").write_text(template)
    assert run(open_model(copy), ["a"])[0].finish == "stop"


@pytest.mark.parametrize(
    ("text", "stop", "prompt", "expected"),
    [
        ("one\nQ: two", ("Q:",), "", ("one\n", "stop", 6)),
        ("one Q:", ("Q:",), "", ("one ", "stop", 6)),
        ("one Q", ("Q:", ""), "", ("one Q", "length", 5)),
        ("né 終わり!", ("終わり",), "", ("né ", "stop", 13)),
        ("<think>Q:</think>a Q: b", ("Q:",), "", ("<think>Q:</think>a ", "stop", 21)),
        ("Q:</think>a Q: b", ("Q:",), "<think>\n", ("<think>Q:</think>a ", "stop", 14)),
    ],
)
def test_a_stop_string_ends_a_reply_at_once_but_not_in_thinking(text, stop, prompt, expected):
    assert feed(text, stop, prompt=prompt) == expected


def test_a_sentencepiece_reply_keeps_its_leading_space():
    core = Tokenizer(models.WordLevel({"▁a": 0, "▁Sam": 1, "▁.": 2}))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core)
    assert feed("Sam .", (), tokenizer=tokenizer)[0] == " Sam ."


def test_a_sample_depends_on_the_seed_and_the_prompt_alone(llama):
    options = {"temperature": 1.0, "top_k": 50, "top_p": 0.95}
    backend = open_model(llama, **options)
    together = replies(backend, TEXTS)
    assert together == [replies(backend, [text])[0] for text in TEXTS]
    assert together == replies(open_model(llama, reference=True, **options), TEXTS)
    assert together != replies(open_model(llama, seed=1, **options), TEXTS)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.1, 0.5, 0.15, 0.25]),
        ({"temperature": 0.5}, [0.029, 0.725, 0.065, 0.181]),
        ({"temperature": 1e-30}, [0, 1, 0, 0]),
        ({"top_k": 2}, [0, 2 / 3, 0, 1 / 3]),
        ({"top_p": 0.8}, [0, 5 / 9, 1.5 / 9, 2.5 / 9]),
        ({"top_p": 0.0}, [0, 1, 0, 0]),
    ],
)
def test_samples_follow_the_distribution(options, expected):
    logits, draws = torch.tensor([0.1, 0.5, 0.15, 0.25]).log(), 2000
    reply = TorchReply(
        Prepared(ask("a", draws), "a"),
        TorchDetokenizer(byte_tokenizer(), ()),
        ModelOptions(**{"temperature": 1.0} | options),
    )
    counts = Counter(reply.advance(logits, 1) for _ in range(draws))
    assert [counts[token] / draws for token in range(4)] == pytest.approx(expected, abs=0.035)
    assert set(counts) == {token for token in range(4) if expected[token]}
