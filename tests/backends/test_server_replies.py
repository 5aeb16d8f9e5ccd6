"""How an OpenAI-compatible server's replies are read."""

import re

import pytest

from reasoncheck.core.errors import RequestError
from reasoncheck.replies.thinking import FAMILIES
from tests.backends.asking import ask, request, texts
from tests.support.openai_stand_in import Reply, Response, cut, refusal

PARTS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
    {"type": "text", "text": "Rome"},
]


@pytest.mark.parametrize(
    ("reply", "text", "finish"),
    [
        (Reply(None), "", "stop"),
        (Reply("Rome", finish=None), "Rome", None),
        (Reply("Rome", "Hm."), "<think>Hm.</think>Rome", "stop"),
        (Reply("Rome", "Hm.", reasoning_field="reasoning"), "<think>Hm.</think>Rome", "stop"),
        (Reply(None, "Hm.", "length"), "<think>Hm.", "length"),
        (Reply("", "Hm.", "length"), "<think>Hm.", "length"),
        (Reply("Ro", "Hm.", "length"), "<think>Hm.</think>Ro", "length"),
        (Reply(None, "Hm."), "<think>Hm.</think>", "stop"),
        (Reply("Rome", "<think>a</think>Oslo"), "<think>aOslo</think>Rome", "stop"),
        (Reply("Rome", "a[/THINK]Oslo"), "<think>aOslo</think>Rome", "stop"),
        (Reply("<|begin_of_box|>Rome<|im_end|></s>"), "Rome", "stop"),
        (Reply("<s>Oslo</s> Rome"), "<s>Oslo</s> Rome", "stop"),
        (Reply("Rome", "\n\n"), "Rome", "stop"),
        (Reply(PARTS), "<think>Hm.</think>Rome", "stop"),
        (Reply("\ud800"), "\ud800", "stop"),
    ],
    ids=ascii,
)
def test_content_and_reasoning_make_one_text(serve, backend, reply, text, finish):
    (output,) = ask(backend(serve(lambda call: reply).spec), "Q")
    assert (output.text, output.finish) == (text, finish)


@pytest.mark.parametrize("reason", ["content_filter", "error", "abort"])
def test_a_reply_that_the_server_ended_is_no_answer(serve, backend, reason):
    (outcome,) = ask(backend(serve(lambda call: Reply("Ro", finish=reason)).spec), "Q")
    assert isinstance(outcome, RequestError)
    assert reason in str(outcome)


def test_a_base_model_is_stopped_by_the_server(serve, backend):
    server = serve(lambda call: "True Q: and on and on")
    assert texts(backend(server.spec, raw=True), request("A:", stop=("Q:",))) == ["True "]
    assert [call.body["stop"] for call in server.calls] == [["Q:"]]


def test_a_chat_model_is_too_once_it_is_known_not_to_think(serve, backend):
    server = serve(lambda call: "True Q: and on")
    opened = backend(server.spec)
    for _ in range(2):
        assert texts(opened, request("A", stop=("Q:",))) == ["True "]
    assert [call.body.get("stop") for call in server.calls] == [None, ["Q:"]]


def test_thinking_that_the_servers_template_opened_is_not_stopped(serve, backend):
    opened = backend(serve(lambda call: "Q: hm</think>True Q: on").spec)
    for _ in range(2):
        assert texts(opened, request("A", stop=("Q:",))) == ["Q: hm</think>True "]


def test_nor_is_it_when_the_limit_cuts_it_off_before_any_marker(serve, backend):
    opened = backend(serve(lambda call: "So Q: hm hm</think>True").spec)
    ask(opened, "A")
    (output,) = ask(opened, request("A", 3, stop=("Q:",)))
    assert (output.text, output.finish) == ("So Q: hm", "length")


def test_a_model_that_begins_to_think_late_is_asked_again_only_once(serve, backend):
    def script(call):
        if call.message == "easy":
            return "True"
        thought = cut("So Q: hm", call.body.get("stop", ()), 20).content
        return Reply("False Q: on" if thought == "So Q: hm" else None, thought)

    server = serve(script)
    opened = backend(server.spec)
    replies = [texts(opened, request(text, stop=("Q:",))) for text in ("easy", "hard", "hard")]
    assert replies == [["True"], *[["<think>So Q: hm</think>False "]] * 2]
    assert len(server.calls) == 4


@pytest.mark.parametrize("markers", FAMILIES, ids=lambda family: family.opening.strip())
@pytest.mark.parametrize("raw", [False, True], ids=["chat", "raw"])
def test_every_familys_markers_come_through_and_no_stop_string_ends_a_thought(
    serve, backend, markers, raw
):
    whole = markers.around("So Q: hm") + "True "

    def vllm(call):
        skipped = call.body.get("skip_special_tokens", True)
        return re.sub(r"<[^>]+>|\[[^]]+]", "", whole) if skipped else whole + "Q: on"

    opened = backend(serve(vllm).spec, raw=raw)
    for _ in range(2):
        assert texts(opened, request("A:", stop=("Q:",))) == [whole]


def test_a_raw_prompt_may_open_the_thinking(serve, backend):
    opened = backend(serve(lambda call: "Q: hm</think>True").spec, raw=True)
    assert texts(opened, request("A: <think>\n", stop=("Q:",))) == ["<think>Q: hm</think>True"]


def test_a_server_that_takes_no_stop_strings_has_them_applied_for_it(serve, backend):
    server = serve(lambda call: refusal(400, "no stop") if "stop" in call.body else "True Q: on")
    assert texts(backend(server.spec, raw=True), request("A:", stop=("Q:",))) == ["True "]


@pytest.mark.parametrize(
    ("usage", "reasoning", "is_error"),
    [
        ({"completion_tokens": 2, "total_tokens": 7}, None, True),
        ({"completion_tokens": 64}, None, False),
        ({"completion_tokens": 2, "total_tokens": 69}, None, False),
        ({"completion_tokens": 2}, "Left out of the count.", False),
        ({"completion_tokens": 0}, None, False),
    ],
)
def test_a_reply_that_the_servers_own_limit_cut_is_an_error(
    serve, backend, usage, reasoning, is_error
):
    choice = {"message": {"content": "The", "reasoning": reasoning}, "finish_reason": "length"}
    body = {"choices": [choice], "usage": {"prompt_tokens": 5, **usage}}
    (outcome,) = ask(backend(serve(lambda call: Response(body=body)).spec), request("Q", 64))
    assert isinstance(outcome, RequestError) == is_error
