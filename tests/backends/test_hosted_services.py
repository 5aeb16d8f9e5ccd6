"""Hosted services, each on a stand-in that refuses and answers as the service is reported to."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

import reasoncheck
from reasoncheck.core.errors import ModelError, RequestError, UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.engine.cache import cache_key
from reasoncheck.models.servers import connection, throttle
from tests.backends.asking import ask, request, texts
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.ollama_stand_in import OllamaStandIn
from tests.support.openai_stand_in import Reply, Response, refusal

KEY = "Zq81kept0123456789"
IDENTITY_IN_THE_FIRST_RELEASE = "603ec040f78f8e90e97445162728dc3244cbaf0c1437ab6c8db8a2466e76d67a"
KEYS_UNDER_ONE_SEED = ("263eb483c5a7", "9d0cc7ddf598")


def answer(content="Yes.", finish="stop", **rest):
    choice = {"message": {"content": content}, "finish_reason": finish}
    return Response(body={"choices": [choice], **rest})


@pytest.mark.parametrize("status", [401, 403, 500, 501])
def test_a_named_model_needs_no_list_of_models(serve, backend, status):
    server = serve()
    usual = server.respond
    server.respond = lambda got: usual(got) if got.body else refusal(status, "Missing scopes.")
    assert texts(backend(server.spec, served_model="stand-in"), "Q") == ["Yes."]
    if status < 500:
        with pytest.raises(ModelError, match="give --rc-served-model"):
            ask(backend(server.spec), "Q")


def test_a_bad_key_still_ends_the_run_of_a_named_model(serve, backend):
    with pytest.raises(ModelError, match="wants a key"):
        ask(backend(serve(key=KEY).spec, served_model="stand-in"), "Q")


def claude(call):
    if {"temperature", "top_p"} & set(call.body):
        return refusal(400, "`temperature` is deprecated for this model.")
    return "Yes."


def test_the_temperature_is_left_out_only_when_the_user_says_so(serve, backend):
    server = serve(claude)
    with pytest.raises(ModelError, match=r'--rc-request-fields=.."temperature": null'):
        ask(backend(server.spec), "Q")
    assert texts(backend(server.spec, request_fields={"temperature": None}), "Q") == ["Yes."]


def reasoning_model(call):
    """OpenAI's, which thinks for 400 tokens and shows none of them."""
    if "max_tokens" in call.body:
        return refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    allowed = {"model", "messages", "max_completion_tokens", "seed", "reasoning_effort"}
    if unknown := set(call.body) - allowed:
        return refusal(400, f"Unsupported parameter: '{min(unknown)}'.")
    if call.body["max_completion_tokens"] < 400:
        said = "Could not finish the message because max_tokens or model output limit was reached."
        return refusal(400, said)
    usage = {"prompt_tokens": 9, "completion_tokens": 402, "total_tokens": 411}
    return answer(usage={**usage, "completion_tokens_details": {"reasoning_tokens": 400}})


@pytest.mark.parametrize("first", [20, 2000])
def test_a_reasoning_model_is_run_and_its_thinking_is_counted(serve, backend, first):
    server = serve(reasoning_model)
    opened = backend(server.spec, request_fields={"temperature": None, "reasoning_effort": "low"})
    outputs = {limit: ask(opened, request("Q", limit))[0] for limit in (first, 2020 - first)}
    assert (outputs[20].text, outputs[20].finish) == ("<think>", "length")
    assert (outputs[2000].text, outputs[2000].reply_tokens) == ("Yes.", 402)
    assert server.calls[-1].body["reasoning_effort"] == "low"


def test_a_service_that_wants_a_higher_limit_is_probed_with_the_requests_own(serve, backend):
    def script(call):
        return refusal(400, "No.") if "min_p" in call.body or call.body["max_tokens"] < 99 else "Y"

    assert texts(backend(serve(script).spec), request("Q", 99)) == ["Y"]


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}, (5, 2)),
        ({"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 97}, (5, 92)),
        (
            {"completion_tokens": 2, "completion_tokens_details": {"reasoning_tokens": 9}},
            (None, 11),
        ),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, (None, None)),
        ({"prompt_tokens": 5, "completion_tokens": "2"}, (5, None)),
        (None, (None, None)),
    ],
)
def test_tokens_are_counted_from_usage(serve, backend, usage, counts):
    (output,) = ask(backend(serve(lambda call: answer(usage=usage)).spec), "Q")
    assert (output.prompt_tokens, output.reply_tokens) == counts


@pytest.mark.parametrize(("kind", "read"), [(OllamaStandIn, 3), (KoboldStandIn, 4)])
def test_other_apis_count_too(serve, backend, kind, read):
    (output,) = ask(backend(serve(lambda call: "It is.", kind=kind).spec), "a b c")
    assert (output.prompt_tokens, output.reply_tokens) == (read, 2)


def test_a_reply_cut_off_in_unseen_thinking_is_still_thinking(serve, backend):
    usage = {"prompt_tokens": 5, "completion_tokens": 0, "total_tokens": 25}
    server = serve(lambda call: answer(None, "length", usage=usage))
    assert texts(backend(server.spec), "Q") == ["<think>"]


def gemini(call):
    if unknown := set(call.body) - {"model", "messages", "max_tokens", "temperature", "top_p"}:
        said = f'Invalid JSON payload received. Unknown name "{max(unknown)}": Cannot find field.'
        return Response(400, [{"error": {"code": 400, "message": said}}])
    if call.message.startswith("content_filter"):
        return Reply("Ro", finish=call.message)
    return "Yes."


def test_gemini_is_sampled_without_a_seed_and_that_is_recorded(serve, backend):
    server = serve(gemini)
    opened = backend(server.spec, temperature=0.7)
    assert texts(opened, "Q") == ["Yes."]
    assert server.calls[-1].body["temperature"] == 0.7
    assert "seed" in opened.info.details["refused_fields"]


@pytest.mark.parametrize("reason", ["PROHIBITED_CONTENT", "RECITATION"])
def test_a_reply_that_geminis_filter_ended_is_no_answer(serve, backend, reason):
    filtered, other = ask(backend(serve(gemini).spec), f"content_filter: {reason}", "Q")
    assert type(filtered) is RequestError
    assert reason in str(filtered)
    assert other.text == "Yes."


@pytest.mark.parametrize(
    "ending", ["/openai/deployments/mine/chat/completions?api-version=2024-10-21", "/openai/v1"]
)
def test_azure_gets_the_key_in_its_own_header(serve, backend, monkeypatch, ending):
    def azure(got):
        if got.headers.get("api-key") != KEY:
            return refusal(401, "Access denied due to invalid subscription key.")
        return answer(model="gpt") if got.body else Response(body={"data": [{"id": "gpt"}]})

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server, other = serve(), serve()
    server.respond = azure
    assert texts(backend(f"openai:{server.url}{ending}", served_model="mine"), "Q") == ["Yes."]
    ask(backend(other.spec), "Q")
    assert "api-key" not in other.calls[0].headers


FLAGGED = {"code": 403, "message": "Not allowed.", "metadata": {"flagged_input": "bad"}}


def test_one_prompt_that_openrouter_flags_is_one_error(serve, backend):
    server = serve(lambda call: Response(403, {"error": FLAGGED}) if call.message == "bad" else "Y")
    opened = backend(server.spec)
    (flagged,) = ask(opened, "bad")
    assert "filter refused the prompt" in str(flagged)
    assert "key" not in str(flagged)
    assert texts(opened, "good") == ["Y"]


def test_a_reply_with_no_choices_is_tried_again(serve, backend):
    replies = iter([Response(body={"choices": []}), "Yes."])
    assert texts(backend(serve(lambda call: next(replies)).spec), "Q") == ["Yes."]


@pytest.fixture
def clock(monkeypatch):
    """The real waits, on a clock that jumps to the end of each."""
    clock, sleep = SimpleNamespace(now=1.0), asyncio.sleep

    async def jump(seconds):
        end = clock.now + seconds
        await sleep(0.002 if seconds else 0)
        clock.now = max(clock.now, end)

    monkeypatch.setattr(connection, "FIRST_WAIT_S", 0.5)
    monkeypatch.setattr(connection.asyncio, "sleep", jump)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_limit_of_requests_a_minute_is_waited_out_without_hammering(serve, backend, clock):
    minutes = {}

    def limited(call):
        passed = minutes.setdefault(clock.now // 60, [])
        passed.append(call)
        return "Yes." if len(passed) <= 10 else refusal(429, "Rate limit reached.")

    server = serve(limited)
    opened = backend(server.spec, concurrency=8, retries=1)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: texts(opened, str(n)), range(40))) == [["Yes."]] * 40
    assert 180 <= clock.now < 300
    assert len(server.calls) < 40 + 3 * 30


def test_a_limit_that_never_lifts_ends_the_run(serve, backend, clock):
    with pytest.raises(ModelError, match="rate limit does not lift"):
        ask(backend(serve(lambda call: refusal(429, "Slow down.")).spec), *"abcdefgh")
    assert 120 < clock.now < 240


def test_what_no_wait_would_mend_is_not_waited_for(serve, backend, clock):
    def script(call):
        if call.message == "broke":
            return Response(429, {"error": {"message": "Quota.", "code": "insufficient_quota"}})
        return refusal(429, "Request too large for gpt.") if call.message == "long" else "Yes."

    opened = backend(serve(script).spec)
    assert "too large" in str(ask(opened, "long")[0])
    with pytest.raises(ModelError, match="out of credit"):
        ask(opened, "broke")
    assert clock.now == 1


def test_fields_are_merged_at_every_depth(serve, backend):
    server = serve()
    fields = {"chat_template_kwargs": {"a": None, "c": 3}, "min_p": None, "top_p": 0.5}
    ask(backend(server.spec, template_kwargs={"a": 1, "b": 2}, request_fields=fields), "Q")
    body = server.calls[0].body
    assert (body["chat_template_kwargs"], body["top_p"]) == ({"b": 2, "c": 3}, 0.5)
    assert "min_p" not in body


def test_fields_reach_ollama_and_koboldcpp(serve, backend):
    ollama, kobold = serve(kind=OllamaStandIn), serve(kind=KoboldStandIn)
    fields = {"temperature": None, "num_ctx": 9, "reasoning_effort": "low"}
    for server in (ollama, kobold):
        ask(backend(server.spec, request_fields=fields), "Q")
    assert ollama.calls[0].body["think"] == "low"
    for settings in (ollama.calls[0].body["options"], kobold.bodies[0]):
        assert (settings["num_ctx"], "temperature" in settings) == (9, False)


def test_a_refused_field_of_the_users_is_named_and_never_dropped(serve, backend):
    server = serve(lambda call: refusal(400, "No.") if "min_p" in call.body else "Yes.")
    with pytest.raises(ModelError, match="--rc-request-fields, which names min_p"):
        ask(backend(server.spec, request_fields={"min_p": 0.1}), "Q")


@pytest.mark.parametrize("text", ['{"messages": []}', '{"stream": true}', '{"model": "m"}', "[]"])
def test_fields_that_would_change_the_question_are_refused(text):
    option = next(each for each in options_of(ModelOptions) if each.name == "request_fields")
    with pytest.raises(UsageError, match="--rc-request-fields"):
        option.value_of(text)


def test_fields_are_in_the_identity_of_those_who_give_some(backend):
    def identity(**options):
        return backend("openai:http://127.0.0.1:1/v1", revision="r", **options).info.identity

    assert identity() == identity(request_fields={}) == IDENTITY_IN_THE_FIRST_RELEASE
    fields = [{"a": 1}, {"a": 2}, {"a": None}, {"temperature": None}]
    others = {identity(request_fields=each) for each in fields}
    assert len({identity(), identity(request_fields=fields[-1], seed=1), *others}) == 6


def test_fields_are_shown_without_their_secrets(serve, backend):
    fields = {"max_tokens": 50, "data_sources": [{"authentication": {"key": KEY}}]}
    opened = backend(serve(lambda call: json.dumps(call.body)[-99:]).spec, request_fields=fields)
    shown = {"max_tokens": 50, "data_sources": [{"authentication": {"key": "[hidden]"}}]}
    assert opened.info.details["request_fields"] == shown
    (text,) = texts(opened, "Q")
    assert "[hidden]" in text
    assert KEY not in text


@pytest.mark.parametrize("options", [{}, {"kind": OllamaStandIn}, {"kind": KoboldStandIn}])
def test_each_sample_has_its_own_seed(serve, backend, options):
    server = serve(**options)
    opened = backend(server.spec, temperature=1.0)
    bodies = []
    for sample in (0, 1, 2, 1):
        ask(opened, replace(request("Q"), sample=sample))
        bodies.append(json.dumps(server.posted[-1].body))
    assert len(set(bodies)) == 3


@pytest.mark.parametrize("options", [{}, {"kind": OllamaStandIn}, {"kind": KoboldStandIn}])
@pytest.mark.parametrize(
    "fields",
    [
        {"seed": 4242424},
        {"random_seed": "4242424"},
        {"options": {"seed": 4242424}},
        {"providers": [{"config": {"randomSeed": 4242424.0}}]},
    ],
    ids=str,
)
def test_a_users_seed_gives_each_repeat_its_own(serve, backend, options, fields):
    server = serve(**options)
    opened = backend(server.spec, temperature=1.0, request_fields=fields)
    bodies = []
    for sample in (0, 1, 2, 1):
        ask(opened, replace(request("Q"), sample=sample))
        bodies.append(json.dumps(server.posted[-1].body))
    assert ["4242424" in body for body in bodies] == [True, False, False, False]
    assert bodies[1] == bodies[3] != bodies[2]


def test_a_seed_that_is_random_or_removed_stays_so(serve, backend):
    server = serve()
    for seed in (-1, None):
        opened = backend(server.spec, temperature=1.0, request_fields={"seed": seed})
        ask(opened, replace(request("Q"), sample=1))
    assert [call.body.get("seed") for call in server.calls] == [-1, None]


def test_repeats_that_were_cached_under_one_seed_are_not_taken_again(backend):
    options = {"revision": "r", "temperature": 1.0, "request_fields": {"seed": 42}}
    opened = backend("openai:http://127.0.0.1:1/v1", **options)
    samples = (opened.prepare(replace(request("Q"), sample=sample)) for sample in (0, 1))
    keys = [cache_key(opened.info, ModelOptions(**options), each)[:12] for each in samples]
    assert [key in KEYS_UNDER_ONE_SEED for key in keys] == [True, False]


def test_loading_sends_no_prompt_and_says_how_to_keep_replies(serve, backend):
    server = serve()
    opened = backend(server.spec)
    opened.load([opened.prepare(request("Q"))])
    assert server.calls == []
    assert "--rc-revision" in opened.why_uncached


def test_a_run_folder_has_the_fields_and_none_of_their_secrets(serve, tmp_path):
    options = {"checks": ["counterfactual"], "limit": 2, "revision": "r", "progress": False}
    fields = json.dumps({"api_key": KEY, "reasoning_effort": "low"})
    out, cache = tmp_path / "run", tmp_path / "cache"
    reasoncheck.evaluate(serve().spec, **options, out=out, cache=cache, request_fields=fields)
    assert b"reasoning_effort" in (out / "report.html").read_bytes()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
