"""What particular servers really do, each on a stand-in that does it."""

import json

import pytest

import reasoncheck
from reasoncheck.replies.loops import find_loop
from tests.backends.asking import ask, texts
from tests.support.ollama_stand_in import OllamaStandIn
from tests.support.openai_stand_in import Response, refusal


@pytest.mark.parametrize("behind_a_gateway", [False, True])
def test_tgi_gets_no_repetition_penalty(serve, backend, behind_a_gateway):
    def tgi(call):
        penalty = call.body.get("presence_penalty", -1) + 2
        choices = [{"text": "Plain." if penalty == 1 else "Punished."}]
        return Response(body={"choices": choices, "system_fingerprint": "3.3.4-sha-9f38d93"})

    server = serve(tgi)
    if not behind_a_gateway:
        server.pages = {"/info": lambda body: {"model_id": "m", "max_concurrent_requests": 128}}
    opened = backend(server.spec)
    assert texts(opened, "a") + texts(opened, "b") == ["Plain.", "Plain."]
    assert len(server.calls) == 2 + behind_a_gateway


ABORTED = {
    "500": Response(500, {"error": "prediction aborted, token repeat limit reached"}),
    "blank": Response(body={"message": {"content": ""}, "done": False}),
    "repeats": Response(body={"message": {"content": "So" + "!" * 31}, "done": False}),
    "words": Response(body={"message": {"content": "So" + " the" * 31}, "done": False}),
    "thinking": Response(body={"message": {"content": "", "thinking": "Hm"}, "done": False}),
}


@pytest.mark.parametrize("aborted", ABORTED.values(), ids=ABORTED)
def test_a_reply_that_ollama_aborts_is_a_loop_and_is_not_asked_again(serve, backend, aborted):
    server = serve(lambda call: aborted, kind=OllamaStandIn)
    assert all(map(find_loop, texts(backend(server.spec), *"abcdefghij")))
    assert len(server.calls) == 10


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (ABORTED["500"], "looped"),
        (refusal(500, "Failed to parse input at pos 12: </tool_call>"), "unclear"),
        (refusal(500, "The model produced output that does not match the format"), "unclear"),
    ],
)
def test_a_500_that_is_the_models_fault_is_a_miss(serve, answer, cause):
    server = serve(lambda call: answer)
    run = reasoncheck.evaluate(server.spec, checks="counterfactual", limit=6, no_cache=True)
    assert [(case["status"], case["cause"]) for case in run.cases] == [("missed", cause)] * 6


def stream(*chunks, end="data: [DONE]\n\n", line="\n"):
    events = "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks)
    text = f": keep-alive\n\n{events}{end}".replace("\n", line)
    return Response(body=text.encode(), headers={"Content-Type": "text/event-stream"})


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


CHUNKS = (
    {"choices": []},
    delta(role="assistant", content=None, reasoning_content="H"),
    delta(reasoning_content="m."),
    delta(content="Zo"),
    delta(content="ë\u2028\n\ndata: x"),
    delta("stop"),
    {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 5}},
)


@pytest.mark.parametrize("options", [{}, {"line": "\r\n"}, {"end": ""}])
def test_a_gateway_that_only_streams_is_read(serve, backend, options):
    (output,) = ask(backend(serve(lambda call: stream(*CHUNKS, **options)).spec), "Q")
    assert output.text == "<think>Hm.</think>Zoë\u2028\n\ndata: x"
    assert (output.finish, output.reply_tokens) == ("stop", 5)


def test_one_that_must_be_asked_to_stream_is(serve, backend):
    def gateway(call):
        if not call.body.get("stream"):
            return refusal(400, "Stream must be set to true")
        return stream({"choices": [{"text": "Ye"}]}, {"choices": [{"text": "s."}]})

    assert texts(backend(serve(gateway).spec, raw=True), "Q") == ["Yes."]


@pytest.mark.parametrize(
    "broken",
    [
        stream(delta(content="No"), end=""),
        stream(delta(content="No"), end='data: {"choi'),
        stream(delta(content="No"), {"error": {"message": "Overloaded."}}),
    ],
    ids=["ended early", "ended inside an event", "an error"],
)
def test_a_stream_that_broke_is_asked_again(serve, backend, broken):
    answers = iter([broken, stream(delta("stop", content="Yes."))])
    assert texts(backend(serve(lambda call: next(answers)).spec), "Q") == ["Yes."]
