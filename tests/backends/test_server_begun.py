"""A server goes on from a begun reply, or is found not to, whatever its model is like."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.models.backend import BEGUN, supports
from reasoncheck.models.servers.begun import QUESTION
from reasoncheck.replies.thinking import FAMILIES, THINK
from tests.backends.asking import ask, texts
from tests.support import chat_stand_in
from tests.support.chat_stand_in import ChatStandIn
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.llama_server import fetch, llama_server
from tests.support.ollama_stand_in import OllamaStandIn
from tests.support.openai_stand_in import Reply, Response, refusal

NO_THINKING = THINK.around("")


def begun(start="Ida is red.", raw="Q: Why?\nA:"):
    return Generate(Prompt(raw, "Why?", begun=start), 20, ("Q:",))


def weak(prompt):
    return " True"


def obliging(prompt):
    """It finishes the count even in a new turn, and so looks as if it had been continued."""
    return ", thirteen, fourteen, fifteen" if QUESTION in prompt else " True"


def copying(prompt):
    """It goes on only from what is begun. In a new turn it says the last one again."""
    if prompt.endswith("<assistant>"):
        return prompt.split("<assistant>")[1].partition("<end>")[0] or "one, two"
    return obliging(prompt)


@pytest.mark.parametrize("model", [weak, obliging, copying])
@pytest.mark.parametrize("last_turn", ["flags", "continue", "echo"])
def test_a_server_that_continues_gives_only_what_the_model_added(serve, backend, last_turn, model):
    server = serve(model, last_turn, kind=ChatStandIn)
    opened = backend(server.spec)
    assert supports(opened, BEGUN)
    (output,) = ask(opened, begun())
    assert output.text == " True"
    assert output.prompt.endswith("[assistant]\nIda is red.")
    assert server.prompts[-1] == "<user>Why?<end><assistant>Ida is red."


@pytest.mark.parametrize("model", [weak, obliging, copying])
@pytest.mark.parametrize(
    ("last_turn", "reason"),
    [("close", "starts a new turn"), ("drop", "ignores"), ("refuse", "must end with a user")],
)
def test_one_that_does_not_is_skipped_with_the_reason(serve, backend, last_turn, reason, model):
    server = serve(model, last_turn, kind=ChatStandIn)
    skipped, plain = ask(backend(server.spec), begun(), "Hello")
    assert type(skipped) is UnsupportedError
    assert reason in str(skipped)
    assert not isinstance(plain, RequestError)
    assert not any("Ida" in call.text for call in server.calls)


@pytest.mark.parametrize(
    ("last_turn", "model", "is_run"),
    [
        ("continue", copying, True),
        ("echo", weak, True),
        ("close", copying, False),
        ("drop", copying, False),
        ("continue", weak, False),
    ],
)
def test_without_token_counts_the_reply_must_show_it(serve, backend, last_turn, model, is_run):
    (outcome,) = ask(backend(serve(model, last_turn, kind=ChatStandIn, counts=False).spec), begun())
    assert outcome.text == " True" if is_run else "no token counts" in str(outcome)


def test_a_higher_limit_does_not_let_a_copy_pass_for_an_echo(serve, backend):
    server = serve(copying, "close", kind=ChatStandIn)
    (outcome,) = ask(backend(server.spec, request_fields={"max_tokens": 500}), begun())
    assert "starts a new turn" in str(outcome)


def test_a_count_of_the_messages_words_proves_nothing(serve, backend):
    assert type(ask(backend(serve().spec), begun())[0]) is UnsupportedError


@pytest.mark.parametrize("last_turn", ["continue", "echo"])
def test_a_model_that_starts_again_keeps_its_words(serve, backend, last_turn):
    server = serve(lambda prompt: "Ida is red. So.", last_turn, kind=ChatStandIn)
    assert texts(backend(server.spec), begun()) == ["Ida is red. So."]


def test_a_stop_string_in_the_echo_does_not_end_the_reply(serve, backend):
    assert texts(backend(serve(weak, "echo", kind=ChatStandIn).spec), begun("Q: a")) == [" True"]


@pytest.mark.parametrize("last_turn", ["flags", "echo"])
@pytest.mark.parametrize("unthinking", ["", NO_THINKING], ids=["by us", "by the template"])
def test_thinking_is_closed_once_and_empty(serve, backend, last_turn, unthinking):
    def thinker(prompt):
        return "<think>Hm.</think>True" if prompt.endswith("<assistant>") else " True"

    server = serve(thinker, last_turn, kind=ChatStandIn, unthinking=unthinking)
    opened = backend(server.spec, template_kwargs={"enable_thinking": True, "day": 1})
    assert texts(opened, begun()) == [" True"]
    assert server.prompts[-1].endswith(f"<assistant>{NO_THINKING}Ida is red.")
    assert server.calls[-1].body["chat_template_kwargs"] == {"enable_thinking": False, "day": 1}


@pytest.mark.parametrize("markers", FAMILIES, ids=lambda family: family.opening.strip())
def test_thinking_is_closed_with_the_models_own_markers(serve, backend, markers):
    def thinker(prompt):
        return markers.around("Hm.") + "True" if prompt.endswith("<assistant>") else " True"

    server = serve(thinker, "flags", kind=ChatStandIn)
    assert texts(backend(server.spec), begun()) == [" True"]
    assert server.prompts[-1].endswith(f"<assistant>{markers.around('')}Ida is red.")


@pytest.mark.parametrize(
    ("vocabulary", "opening"),
    [
        ("<think>", NO_THINKING),
        ("<seed:think>", "<seed:think></seed:think>"),
        ("<|channel>", "<|channel>thought\n<channel|>"),
        ("<other>", ""),
    ],
)
def test_markers_that_a_parser_hides_are_found_by_their_token_count(
    serve, backend, monkeypatch, vocabulary, opening
):
    def count(text):
        return len(re.findall(rf"{re.escape(vocabulary)}|<(?:user|assistant|end)>|\w+|\S", text))

    def parsed(call):
        response = chat(call)
        if call.body["messages"][-1]["role"] == "user":
            response.body["choices"][0]["message"]["reasoning"] = "Hm."
        return response

    monkeypatch.setattr(chat_stand_in, "count", count)
    server = serve(weak, "flags", kind=ChatStandIn)
    chat, server.script = server.script, parsed
    assert texts(backend(server.spec), begun()) == [" True"]
    assert server.prompts[-1].endswith(f"<assistant>{opening}Ida is red.")


def test_a_continuation_that_a_parser_files_as_thinking_is_the_reply(serve, backend):
    server = serve(weak, "flags", kind=ChatStandIn)
    chat = server.script
    server.script = lambda call: Reply(None, " So.") if "Ida" in call.text else chat(call)
    assert texts(backend(server.spec), begun()) == [" So."]


def test_all_slots_share_one_probe_on_a_server_that_refuses_unknown_fields(serve, backend):
    server = serve(weak, "continue", kind=ChatStandIn)
    chat, unknown = server.script, {"min_p", "continue_final_message"}
    server.script = lambda call: refusal(400, "No.") if unknown & set(call.body) else chat(call)
    opened = backend(server.spec)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: texts(opened, begun(f"N{n}.")), range(8))) == [[" True"]] * 8
    assert sum("Gladly" in prompt for prompt in server.prompts) == 1


def test_a_probe_that_fails_is_an_error_and_is_tried_again(serve, backend):
    server = serve(weak, "continue", kind=ChatStandIn)
    chat, opened = server.script, backend(server.spec, retries=0)
    server.script = lambda call: refusal(503, "Busy.") if "Gladly" in call.text else chat(call)
    assert type(ask(opened, begun())[0]) is RequestError
    server.script = chat
    assert texts(opened, begun()) == [" True"]


@pytest.mark.parametrize("options", [{}, {"kind": OllamaStandIn}, {"kind": KoboldStandIn}])
@pytest.mark.parametrize(
    ("raw", "sent"),
    [("A:", "A: Ida is red."), ("A:\n<think>", "A:\n<think>\n</think>\n\nIda is red.")],
)
def test_a_raw_prompt_ends_in_the_beginning_and_needs_no_probe(serve, backend, options, raw, sent):
    server = serve(lambda call: " So. Q: on", **options)
    assert texts(backend(server.spec, raw=True), begun(raw=raw)) == [" So. "]
    assert {got.body["prompt"] for got in server.posted} == {sent}


def test_ollama_is_told_not_to_think(serve, backend):
    server = serve(lambda call: obliging(call.text), kind=OllamaStandIn)
    assert texts(backend(server.spec), begun()) == [" True"]
    body = server.calls[-1].body
    assert body["messages"][-1] == {"role": "assistant", "content": "Ida is red."}
    assert body["think"] is False


THINKING_TEMPLATE = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content.split('</think>')[-1] }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|><think>\n{% endif %}"
)


@pytest.mark.parametrize(
    ("flags", "joint"),
    [
        ((), ""),
        (("--no-prefill-assistant",), ""),
        (("--chat-template", THINKING_TEMPLATE), NO_THINKING),
    ],
    ids=["default", "only when asked", "thinking"],
)
def test_a_real_llama_server_continues(stack, backend, scripted_gguf, tmp_path, flags, joint):
    """The scripted model's reply depends on the last token alone, and it cannot pass the probe."""
    flags = ("--ctx-size", "512", "--parallel", "1", "--jinja", *flags)
    server = stack.enter_context(llama_server(scripted_gguf, tmp_path / "log", *flags))
    (chat,) = ask(backend(server.spec), begun("So 1"))
    rendered = f"<|user|>Why?</s><|assistant|>{joint}"
    whole, raw = ask(backend(server.spec, raw=True), f"{rendered}So 1", begun("So 1"))
    assert chat.text == raw.text == " Paris is_older."
    assert (chat.prompt_tokens, chat.reply_tokens) == (whole.prompt_tokens, 3)


def test_a_real_llama_server_is_found_to_start_a_new_turn(
    stack, serve, backend, scripted_gguf, tmp_path
):
    """A gateway in front of it passes on only the fields that it knows."""
    flags = ("--ctx-size", "512", "--parallel", "1", "--no-prefill-assistant")
    server = stack.enter_context(llama_server(scripted_gguf, tmp_path / "log", *flags))
    url = f"{server.spec.removeprefix('openai:')}/chat/completions"

    def forward(call):
        known = {name: call.body[name] for name in ("messages", "max_tokens", "temperature")}
        return Response(body=fetch(url, known))

    assert "starts a new turn" in str(ask(backend(serve(forward).spec), begun("So 1"))[0])
