"""Ollama, which is found behind an `openai:` spec and spoken to in its own API."""

import pytest

from reasoncheck.core.errors import ModelError
from tests.backends.asking import ask, request, texts
from tests.support.ollama_stand_in import OllamaStandIn
from tests.support.openai_stand_in import Reply


def test_a_raw_prompt_stays_raw_uncut_and_unpenalized(serve, backend):
    server = serve(kind=OllamaStandIn)
    ask(backend(server.spec, raw=True), "Q")
    body = server.calls[0].body
    assert body.items() >= {"raw": True, "truncate": False, "shift": False}.items()
    assert body["options"].items() >= {"temperature": 0, "repeat_penalty": 1, "top_k": 0}.items()


@pytest.mark.parametrize(
    ("arguments", "think"),
    [
        (None, None),
        ({"enable_thinking": False}, False),
        ({"enable_thinking": True, "reasoning_effort": "low"}, "low"),
        ({"enable_thinking": False, "reasoning_effort": "low"}, False),
    ],
)
def test_thinking_is_switched_and_read(serve, backend, arguments, think):
    server = serve(lambda call: Reply("Rome", "Hm."), kind=OllamaStandIn)
    assert texts(backend(server.spec, template_kwargs=arguments), "Q") == ["<think>Hm.</think>Rome"]
    assert server.calls[0].body.get("think") == think


def test_other_template_arguments_are_refused(serve, backend):
    with pytest.raises(ModelError, match="cannot pass date_string"):
        backend(serve(kind=OllamaStandIn).spec, template_kwargs={"date_string": "x"}).load([])


def test_a_reply_that_ran_out_of_context_is_an_error(serve, backend):
    server = serve(lambda call: " w" * 99, kind=OllamaStandIn, context=30)
    (outcome,) = ask(backend(server.spec), request(" w" * 25))
    assert "after 6 of 20 tokens" in str(outcome)


def test_a_tag_in_a_name_does_not_make_a_server_ollama(serve, backend):
    server = serve(models=("tuned:2",))
    assert texts(backend(server.spec), "Q") == ["Yes."]
    assert server.posted[-1].path == "/v1/chat/completions"
