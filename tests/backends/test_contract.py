"""What every back end promises, on one model whose replies are known."""

import json
from dataclasses import asdict
from functools import partial

import pytest

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.request import Output
from tests.backends.asking import ask, attribution_request, request, texts
from tests.support import needs
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.llama_server import llama_server
from tests.support.ollama_stand_in import OllamaStandIn
from tests.support.openai_stand_in import OpenAIStandIn
from tests.support.scripted_model import CONTEXT, ECHO, scripted_reply

# Defaults under which the scripted model writes other replies.
SERVER_FLAGS = ("--temp", "2", "--repeat-penalty", "1.5", "--presence-penalty", "1")
SERVER_FLAGS += ("--frequency-penalty", "1", "--ctx-size", str(2 * CONTEXT), "--parallel", "2")


def scripted_call(call):
    return scripted_reply(call.body.get("prompt"))


@pytest.fixture(
    scope="module",
    params=["transformers", "gguf", "llama-server", "openai", "ollama", "kobold"],
)
def spec(request, tmp_path_factory):
    fixture = request.getfixturevalue
    if request.param == "transformers":
        yield fixture("scripted_folder")
    elif request.param == "gguf":
        needs.module("llama_cpp")
        yield fixture("scripted_gguf")
    else:
        log = tmp_path_factory.mktemp("server") / "log"
        start = {
            "llama-server": lambda: llama_server(fixture("scripted_gguf"), log, *SERVER_FLAGS),
            "openai": lambda: OpenAIStandIn(scripted_call, context=CONTEXT),
            "ollama": lambda: OllamaStandIn(scripted_call, context=CONTEXT),
            "kobold": lambda: KoboldStandIn(
                lambda body: scripted_reply(body["prompt"]), context=CONTEXT
            ),
        }
        with start[request.param]() as server:
            yield server.spec


@pytest.fixture(params=[False, True], ids=["fast", "reference"])
def raw(request, backend, spec):
    if request.param and isinstance(spec, str):
        return partial(backend, spec, raw=True, concurrency=1)
    return partial(backend, spec, raw=True, reference=request.param)


def test_outputs_come_in_order_with_their_prompts(raw):
    assert ask(raw(), "a 1", "b 5", "c 6") == [
        Output(" Paris is_older.", "stop", "a 1"),
        Output("", "stop", "b 5"),
        Output(" Zoë 東京", "stop", "c 6"),
    ]


def test_each_reply_is_greedy_and_unpenalized_up_to_its_own_limit(raw):
    outputs = ask(raw(), request("4", 3), request("4", 12), request("4", 1))
    assert [(o.text, o.finish) for o in outputs] == [(ECHO * n, "length") for n in (3, 12, 1)]


def test_a_stop_string_ends_only_its_own_reply(raw):
    stopped, whole = ask(raw(), request("2", stop=("never", "Q:")), request("2"))
    assert (stopped.text, stopped.finish) == (" First. ", "stop")
    assert whole.text == " First. Q: runs_on"


def test_a_stop_string_does_not_fire_inside_thinking(raw):
    (output,) = ask(raw(), request("3", stop=("Q:",)))
    assert (output.text, output.finish) == ("<think> Hm. Q:inside</think>Rome. ", "stop")


def test_thinking_that_the_limit_cuts_is_left_open(raw):
    (output,) = ask(raw(), request("3", 2, stop=("Q:",)))
    assert (output.text, output.finish) == ("<think> Hm.", "length")


def test_a_prompt_that_does_not_fit_is_one_error(raw):
    first, long, last = ask(raw(), "1", "a b " * CONTEXT + "1", "6")
    assert isinstance(long, RequestError)
    assert "context" in str(long)
    assert (first.text, last.text) == (" Paris is_older.", " Zoë 東京")


def test_outputs_do_not_depend_on_earlier_batches(raw):
    batch = [request(f"shared start {line}", 8, ("Q:",)) for line in "1234"]
    used = raw()
    ask(used, "shared start 3", "other 4")
    assert ask(used, *batch) == ask(raw(), *batch)


@pytest.mark.parametrize("spec", ["transformers", "gguf", "llama-server"], indirect=True)
def test_sampling_follows_the_seed(backend, spec):
    prompts = [f"{word} 4" for word in "abcdefgh"]
    first, again, other = (
        texts(backend(spec, raw=True, temperature=1.0, top_k=2, seed=seed), *prompts)
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_chat_gets_the_system_prompt_and_shots(backend, spec):
    chat = backend(spec, system="Be brief.")
    asked = request("Which? 1", stop=("Q:",), shots=(("Example?", "Indeed."),))
    for output in ask(chat, asked) + ask(chat, asked):
        if chat.info.backend == "kobold":
            assert (output.prompt, output.text) == ("Be brief.\n\nWhich? 1", " Paris is_older.")
        else:
            parts = ("Be brief.", "Example?", "Indeed.", "Which? 1")
            assert sorted(parts, key=output.prompt.index) == list(parts)
            assert (output.text, output.finish) == ("Chatting. ", "stop")


def test_info_is_plain_and_the_same_each_time(backend, spec):
    revision = "one" if isinstance(spec, str) else None
    first, second = (backend(spec, revision=revision) for _ in range(2))
    assert first.info.identity
    assert json.loads(json.dumps(asdict(first.info))) == asdict(second.info)
    assert min(first.limits.rows, first.limits.tokens) >= 1


def test_gradients_are_given_or_declined(backend, spec):
    opened = backend(spec)
    (outcome,) = ask(opened, attribution_request())
    if opened.info.backend == "transformers":
        assert outcome.attribution
    else:
        assert isinstance(outcome, UnsupportedError)


def test_it_closes_twice_and_without_loading(backend, spec):
    idle, used = backend(spec), backend(spec, raw=True)
    assert texts(used, "5") == [""]
    for each in (idle, used, used):
        each.close()
