"""What an OpenAI-compatible server is sent."""

import re
import threading
import traceback
from functools import partial
from itertools import cycle

import pytest

import reasoncheck
from reasoncheck.core.errors import ModelError, RequestError
from tests.backends.asking import ask, request, texts
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.openai_stand_in import Response, refusal

OPENAI_FIELDS = {"model", "messages", "max_tokens", "temperature", "top_p", "stop", "seed"}
OPENAI_FIELDS |= {"frequency_penalty", "presence_penalty"}


def strict(allowed, say=lambda unknown, body: f"Unknown parameter: '{unknown[0]}'."):
    def script(call):
        unknown = sorted(set(call.body) - allowed)
        return refusal(400, say(unknown, call.body)) if unknown else "Yes."

    return script


def test_every_setting_that_a_server_may_default_is_sent(serve, backend):
    server = serve()
    ask(backend(server.spec, system="S"), request("Q", 7, shots=(("q", "a"),)))
    body = server.calls[0].body
    turns = [(turn["role"], turn["content"]) for turn in body.pop("messages")]
    assert turns == [("system", "S"), ("user", "q"), ("assistant", "a"), ("user", "Q")]
    assert body == {
        "model": "stand-in",
        "max_tokens": 7,
        "temperature": 0,
        "top_p": 1,
        "top_k": -1,
        "min_p": 0,
        "frequency_penalty": 0,
        "presence_penalty": 0,
        "repetition_penalty": 1,
        "repeat_penalty": 1,
        "dry_multiplier": 0,
        "xtc_probability": 0,
        "typical_p": 1,
        "top_n_sigma": -1,
        "dynatemp_range": 0,
        "mirostat": 0,
        "ignore_eos": False,
        "skip_special_tokens": False,
        "spaces_between_special_tokens": False,
    }


def test_sampling_settings_and_template_arguments_are_sent(serve, backend):
    server = serve()
    settings = {"temperature": 0.7, "top_p": 0.9, "top_k": 5}
    opened = backend(server.spec, template_kwargs={"enable_thinking": False}, **settings)
    for text in "aba":
        ask(opened, text)
    first, other, again = (call.body for call in server.calls)
    assert first.items() >= {**settings, "chat_template_kwargs": {"enable_thinking": False}}.items()
    assert first["seed"] == again["seed"] != other["seed"]


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
@pytest.mark.parametrize(("raw", "path"), [(False, "chat/completions"), (True, "completions")])
def test_the_url_may_be_written_in_the_usual_ways(serve, backend, ending, raw, path):
    server = serve()
    assert texts(backend(f"openai:{server.url}{ending}", raw=raw), "Q") == ["Yes."]
    assert server.posted[-1].path == f"/v1/{path}"


@pytest.mark.parametrize("url", ["", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_what_is_no_url_is_refused(backend, url):
    with pytest.raises(ModelError, match="openai:http://HOST:PORT"):
        backend(f"openai:{url}")


@pytest.mark.parametrize(
    "say",
    [
        lambda unknown, body: f"Unknown parameter: '{unknown[0]}'.",
        lambda unknown, body: "Bad request",
        lambda unknown, body: f"Extra inputs are not permitted in {body}",
    ],
    ids=["names one", "names none", "echoes all"],
)
def test_only_the_fields_that_a_server_refuses_are_left_out(serve, backend, say):
    server = serve(strict(OPENAI_FIELDS | {"repetition_penalty"}, say))
    opened = backend(server.spec)
    assert texts(opened, "a", "b") == ["Yes.", "Yes."]
    assert {"repetition_penalty", "presence_penalty", "top_p"} <= set(server.calls[-1].body)
    assert "top_k" in opened.info.details["refused_fields"]
    before = len(server.calls)
    ask(opened, "c")
    assert len(server.calls) == before + 1


def test_top_k_is_turned_off_in_the_spelling_that_the_server_takes(serve, backend):
    server = serve(lambda call: refusal(422, "negative") if call.body.get("top_k", 0) < 0 else "Y")
    assert texts(backend(server.spec), "Q") == ["Y"]
    assert server.calls[-1].body["top_k"] == 0


def test_a_refused_prompt_costs_no_field(serve, backend):
    server = serve(lambda call: refusal(400, f"long: {call.body}") if call.message == "L" else "Y")
    opened = backend(server.spec)
    ask(opened, "L")
    ask(opened, "Q")
    assert server.calls[-1].body.keys() == server.calls[0].body.keys()


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"temperature": 1.0, "top_k": 50}, "top_k"),
        ({"template_kwargs": {"enable_thinking": False}}, "chat_template_kwargs"),
    ],
)
def test_what_the_user_asked_for_is_never_left_out(serve, backend, asked, field):
    with pytest.raises(ModelError, match=field):
        ask(backend(serve(strict(OPENAI_FIELDS)).spec, **asked), "Q")


def test_the_token_limit_takes_its_newer_name_when_asked_to(serve, backend):
    def script(call):
        return refusal(400, "Use 'max_completion_tokens'.") if "max_tokens" in call.body else "a b"

    assert texts(backend(serve(script).spec), request("Q", 1)) == ["a"]


def test_a_server_with_several_models_needs_one_named(serve, backend):
    server = serve(models=("small", "large"))
    with pytest.raises(ModelError, match="--rc-served-model one of: small, large"):
        backend(server.spec).load([])
    assert texts(backend(server.spec, served_model="large"), "Q") == ["Yes."]


def test_a_server_need_not_list_its_models(serve, backend):
    assert texts(backend(serve(models=None).spec), "Q") == ["Yes."]


def test_requests_in_flight_reach_the_concurrency_and_no_more(serve, backend):
    together = threading.Barrier(3, timeout=30)

    def script(call):
        together.wait()
        return call.message

    server = serve(script)
    opened = backend(server.spec, concurrency=3)
    asked = [str(row) for row in range(12)]
    assert texts(opened, *asked) == asked
    assert server.most_in_flight == 3


def test_nothing_is_sent_before_loading(serve, backend):
    server = serve()
    backend(server.spec).prepare(request("Q"))
    assert server.received == []


def test_a_redirect_is_not_followed(serve, backend):
    other = serve()
    server = serve(lambda call: Response(307, headers={"Location": other.url}))
    with pytest.raises(ModelError, match="redirects"):
        ask(backend(server.spec), "Q")
    assert other.received == []


def test_outputs_are_reused_only_for_a_named_revision(serve, backend):
    server, other = serve(), serve()
    assert backend(server.spec).info.identity is None
    variants = [
        backend(server.spec, revision="a"),
        backend(server.spec, revision="b"),
        backend(other.spec, revision="a"),
        backend(f"{server.spec}?deployment=b", revision="a"),
        backend(server.spec, revision="a", served_model="m"),
        backend(server.spec, revision="a", raw=True),
        backend(server.spec, revision="a", template_kwargs={"enable_thinking": False}),
    ]
    assert len({each.info.identity for each in variants} - {None}) == len(variants)
    assert backend(f"{server.spec}?api-key=k", revision="a").info == variants[0].info


IDENTITIES_AS_RELEASED = {
    "LocalHost:8000": "8dcd7c621a05",
    "https://host.invalid:443/v1/": "91004c4a0cde",
    "HTTP://host.invalid:80/v1": "7053089c5634",
    "http://me:p%40ss@[2001:DB8:0:0::1]:8000/v1": "8439387ce35b",
    "https://bücher.invalid/modèle 1/v1": "5aff73dc5e40",
    "http://host.invalid/%7euser/a%2fb/100%/{x}|y": "4741c122de4e",
    "http://host.invalid//a/./b/../v1": "0219db808051",
    "http://host.invalid/v1?m=a+b%2fc&d={é} x&key=k#top": "0a4135f1055c",
    "http://host.invalid/sk-Zq81gateway/v1": "114eba1f386d",
}


@pytest.mark.parametrize(("url", "identity"), IDENTITIES_AS_RELEASED.items())
def test_an_awkward_url_keeps_its_cache_key(backend, url, identity):
    assert backend(f"openai:{url}", revision="r").info.identity[:12] == identity


CACHED = {"checks": "counterfactual", "limit": 2, "revision": "r", "max_tokens": 9}


@pytest.mark.parametrize(
    ("named", "later"),
    [
        (None, [{"id": "ckpt-200"}]),
        (None, [{"id": "ckpt-100", "root": "/runs/retrained"}]),
        ("ckpt-100", [{"id": "ckpt-200"}]),
        ("ckpt-100", [{"id": "ckpt-200"}, {"id": "ckpt-300"}]),
    ],
)
def test_a_revision_is_refused_once_the_server_has_another_model(serve, tmp_path, named, later):
    server = serve(models=("ckpt-100",))
    run = partial(reasoncheck.evaluate, server.spec, served_model=named, cache=tmp_path, **CACHED)
    run()
    server.models, server.pages = None, {"/v1/models": lambda body: {"data": later}}
    for limit in (2, 3):
        with pytest.raises(ModelError, match="came from ckpt-100, but the server now"):
            run(limit=limit)
    assert len(server.calls) == 4


def test_so_is_the_revision_that_a_broken_run_was_kept_under(serve, tmp_path):
    server = serve(lambda call: "Yes." if len(server.calls) < 3 else refusal(401, "Revoked."))
    options = {**CACHED, "revision": None, "cache": tmp_path, "concurrency": 1}
    with pytest.raises(ModelError) as caught:
        reasoncheck.evaluate(server.spec, **options)
    said = "".join(traceback.format_exception(caught.value))
    server.models, options["revision"] = ("another",), re.findall(r"kept-\w+", said)[0]
    with pytest.raises(ModelError, match="now has another"):
        reasoncheck.evaluate(server.spec, **options)


def test_so_it_is_on_koboldcpp(serve, tmp_path):
    server = serve(kind=KoboldStandIn)
    reasoncheck.evaluate(server.spec, cache=tmp_path, **CACHED)
    server.model = "koboldcpp/another"
    with pytest.raises(ModelError, match="now has koboldcpp/another"):
        reasoncheck.evaluate(server.spec, cache=tmp_path, **CACHED)


def test_the_cache_serves_a_model_that_is_still_listed_or_cannot_be_reached(serve, tmp_path):
    server = serve(models=("mine",))
    run = partial(reasoncheck.evaluate, server.spec, served_model="mine", cache=tmp_path, **CACHED)
    first = run()
    server.models = ("added", "mine")
    again = run()
    assert again.summary["model"] == first.summary["model"]
    server.stop()
    for ran in (again, run()):
        assert (ran.summary["requests"], ran.cases) == ({"computed": 0, "cached": 4}, first.cases)


def answering_as(serve, listed, *answering):
    """A server that takes any name, and answers under these in turn."""
    server, names = serve(), cycle(answering)
    entries = [{"id": each} if isinstance(each, str) else each for each in listed]
    reply = {"choices": [{"message": {"content": "Yes."}}]}
    server.respond = lambda got: Response(
        body={**reply, "model": next(names)} if got.body else {"data": entries}
    )
    return server


def test_another_model_answering_for_the_named_one_ends_the_run(serve, backend):
    with pytest.raises(ModelError, match=r"does not serve candidate.*one of: old"):
        ask(backend(answering_as(serve, ["old"], "old").spec, served_model="candidate"), "Q")


@pytest.mark.parametrize(("asked", "listed"), [("large", "large"), ("unlisted", "small")])
def test_the_name_that_a_server_answers_under_is_recorded(serve, backend, asked, listed):
    opened = backend(answering_as(serve, [listed], "large-0613").spec, served_model=asked)
    assert texts(opened, "Q") == ["Yes."]
    assert opened.info.details["answered_as"] == "large-0613"


@pytest.mark.parametrize(
    ("asked", "answered", "is_taken"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", True),
        ("gpt-4", "gpt-4-0613", True),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", True),
        ("mistral-large-latest", "mistral-large-2411", True),
        ("models/gemini-2.0-flash", "gemini-2.0-flash-001", True),
        ("qwen/qwen3-8b:free", "qwen/qwen3-8b", True),
        ("candidate", "other-model", False),
        ("candidate", "candidate-q4", False),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("ckpt-1000", "ckpt-1200", False),
        ("ckpt-1", "ckpt-100", False),
        ("qwen3:8b", "qwen3:4b", False),
        ("new/final", "old/final", False),
    ],
)
def test_a_reply_from_another_listed_model_is_an_error(serve, backend, asked, answered, is_taken):
    server = answering_as(serve, [asked, answered], answered)
    (outcome,) = ask(backend(server.spec, served_model=asked), "Q")
    assert outcome.text == "Yes." if is_taken else f"answered with {answered}," in str(outcome)


@pytest.mark.parametrize("answered", ["gpt-4o-mini-2024-07-18", "openai/gpt-4o-mini"])
def test_so_is_one_from_a_release_of_another_listed_model(serve, backend, answered):
    server = answering_as(serve, ["gpt-4o", "gpt-4o-mini"], answered)
    assert type(ask(backend(server.spec, served_model="gpt-4o"), "Q")[0]) is RequestError


def test_vllms_names_for_one_checkpoint_are_one_model_and_its_adapters_are_not(serve, backend):
    listed = [{"id": name, "root": "/ckpt"} for name in ("first", "second")]
    server = answering_as(serve, [*listed, {**listed[0], "id": "lora", "parent": "first"}], "first")
    assert texts(backend(server.spec, served_model="second"), "Q") == ["Yes."]
    assert type(ask(backend(server.spec, served_model="lora"), "Q")[0]) is RequestError


def test_a_model_that_takes_over_during_a_run_is_not_scored(serve, backend):
    opened = backend(answering_as(serve, ["old"], "old", "new").spec)
    assert texts(opened, "a") == ["Yes."]
    assert "answered with new" in str(ask(opened, "b")[0])


def test_another_models_replies_pass_no_run_and_are_not_kept(serve, tmp_path):
    server = answering_as(serve, ["candidate", "other-model"], "other-model")
    options = {"checks": "counterfactual", "limit": 2, "revision": "r", "cache": tmp_path}
    for _ in range(2):
        run = reasoncheck.evaluate(server.spec, served_model="candidate", **options)
        assert (run.passed, {case["status"] for case in run.cases}) == (False, {"error"})
        assert run.summary["requests"]["cached"] == 0


def test_the_environments_proxy_is_used_unless_it_is_bypassed(serve, backend, monkeypatch):
    server, proxy = serve(), serve()
    proxy.respond = lambda got: Response(body={"choices": [{"text": "By proxy."}]})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "example.invalid")
    assert texts(backend(server.spec), "Q") == ["By proxy."]
    assert proxy.posted[-1].path == f"{server.url}/v1/chat/completions"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert texts(backend(server.spec), "Q") == ["Yes."]
