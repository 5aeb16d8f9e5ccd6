"""A served model gets its thought opened once and closed once, or the request is skipped."""

from dataclasses import replace

import pytest

from reasoncheck.checks.thinking.cuts import forced_request, thinking_in
from reasoncheck.core.errors import UnsupportedError
from reasoncheck.core.request import Generate, Prompt
from tests.backends.asking import ask, texts
from tests.support import template_stand_in as servers
from tests.support.gguf_export import export_gguf
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.llama_server import fetch, llama_server
from tests.support.openai_stand_in import OpenAIStandIn, refusal
from tests.support.scripted_model import ASSISTANT, END, LINES, save_scripted
from tests.support.template_stand_in import BOS, FAMILIES, WORDS

ASKED = Generate(Prompt("Q: Sum?\nA:", "Sum?"), 40)
BEGUN = replace(ASKED, prompt=replace(ASKED.prompt, begun="Answer:"))
HEAD = f"{BOS}<|user|>Sum?</s><|assistant|>"
CUTS = ("", "Six and one.", WORDS)


def forced(opened, words):
    """As the thinking check asks, from the thought that came through this server."""
    return forced_request(ASKED, thinking_in(ask(opened, ASKED)[0]), words, 1)


def require_exact_prompts(server, opened):
    requests = {forced(opened, words): words for words in CUTS} | {BEGUN: ""}
    for request, words in requests.items():
        assert texts(opened, request) == [" 7"]
        assert server.prompts[-1] == f"{HEAD}{server.family.markers.around(words)}Answer:"


@pytest.mark.parametrize("parser", [False, True], ids=["unparsed", "parsed"])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", [servers.Vllm, servers.Tgi, servers.Sglang, servers.Ollama])
def test_the_model_gets_each_cut_of_its_thought(serve, backend, kind, family, parser):
    server = serve(FAMILIES[family], kind=kind, parser=parser)
    require_exact_prompts(server, backend(server.spec))


@pytest.mark.parametrize(
    ("kind", "family"), [(servers.DeepSeek, "R1"), (servers.Mistral, "Magistral")]
)
def test_so_it_does_from_a_service_that_takes_a_prefix(serve, backend, kind, family):
    server = serve(FAMILIES[family], kind=kind, parser=True)
    require_exact_prompts(server, backend(server.spec))


def test_deepseek_names_the_url_that_takes_a_prefix(serve, backend):
    kind = type("Stable", (servers.DeepSeek,), {"base": "/v1"})
    (outcome,) = ask(backend(serve(FAMILIES["R1"], kind=kind, parser=True).spec), BEGUN)
    assert type(outcome) is UnsupportedError
    assert "using beta api" in str(outcome)


def test_an_echo_of_the_thought_is_never_taken_for_the_answer(serve, backend):
    server = serve(FAMILIES["Magistral"], kind=servers.Mistral)
    opened = backend(server.spec)
    request = forced(opened, WORDS)
    generate = server.generate
    server.generate = lambda prompt, limit: (
        ("", generate(prompt, limit)[1]) if WORDS in prompt else generate(prompt, limit)
    )
    assert texts(opened, request) == [""]


@pytest.mark.parametrize(
    ("kind", "family", "parser", "is_run"),
    [
        (servers.Vllm, "Qwen3", True, True),
        (servers.Vllm, "Qwen3.5", True, True),
        (servers.Vllm, "Qwen3", False, True),
        (servers.Vllm, "Magistral", False, True),
        (servers.Vllm, "Magistral", True, False),
        (servers.Vllm, "R1", True, False),
        (servers.Vllm, "R1", False, False),
        (servers.Vllm, "doubling", False, False),
        (servers.Tgi, "R1", False, False),
        (servers.Tgi, "doubling", False, False),
        (servers.TemplateStandIn, "Qwen3", True, False),
        (servers.TemplateStandIn, "Magistral", False, False),
    ],
)
def test_by_chat_alone_a_thought_that_would_be_mangled_is_skipped(
    serve, backend, kind, family, parser, is_run
):
    server = serve(FAMILIES[family], kind=kind, parser=parser, only_chat=True)
    opened = backend(server.spec)
    (outcome,) = ask(opened, forced(opened, WORDS))
    if is_run:
        assert server.prompts[-1] == f"{HEAD}{server.family.markers.around(WORDS)}Answer:"
    else:
        assert type(outcome) is UnsupportedError
        assert not any(WORDS in str(got.body) for got in server.posted)


def test_a_rendered_prompt_that_is_not_the_chats_is_not_used(serve, backend):
    server = serve(FAMILIES["R1"], kind=servers.Vllm)
    server.at_detokenize = lambda body: {"prompt": "Sum?"}
    opened = backend(server.spec)
    assert type(ask(opened, forced(opened, WORDS))[0]) is UnsupportedError


def test_the_500_of_an_older_llama_server_is_a_refusal(serve, backend):
    said = refusal(500, "Assistant response prefill is incompatible with enable_thinking.")
    server = serve(lambda call: said if call.body["messages"][1:] else "<think>Hm.</think>7")
    opened = backend(server.spec)
    assert type(ask(opened, forced(opened, "Hm."))[0]) is UnsupportedError


@pytest.mark.parametrize("kind", [OpenAIStandIn, KoboldStandIn])
def test_a_raw_prompt_ends_in_the_thought_and_the_answers_start(serve, backend, kind):
    server = serve(lambda call: "<think>Hm. So.</think>\n7", kind=kind)
    opened = backend(server.spec, raw=True)
    ask(opened, forced(opened, "Hm."))
    assert server.posted[-1].body["prompt"] == "Q: Sum?\nA:<think>Hm.</think>\nAnswer:"


@pytest.fixture(scope="module")
def thinking_gguf(tmp_path_factory, one_torch_thread):
    """It thinks after its role, and after the line break with which a template opens a thought."""
    thought = [" Hm.", "</think>", "Rome.", END]
    lines = {ASSISTANT: ["<think>", *thought], "\n": thought, ":": LINES["1"]}
    folder = save_scripted(tmp_path_factory.mktemp("thinker"), lines)
    return export_gguf(folder, folder / "thinker.gguf", add_bos=True)


@pytest.mark.parametrize("family", ["Qwen3", "R1"])
def test_a_real_llama_server_reads_just_that(stack, backend, thinking_gguf, tmp_path, family):
    flags = ("--ctx-size", "512", "--parallel", "1", "--jinja", "--log-verbose")
    flags += ("--chat-template", FAMILIES[family].template)
    server = stack.enter_context(llama_server(thinking_gguf, tmp_path / "log", *flags))
    opened, root = backend(server.spec), server.spec.removeprefix("openai:").removesuffix("/v1")
    for words in ("", "Hm."):
        (output,) = ask(opened, forced(opened, words))
        text = f"{HEAD}{FAMILIES[family].markers.around(words)}Answer:"
        assert output.text == " Paris is_older."
        assert output.prompt_tokens == len(fetch(f"{root}/tokenize", {"content": text})["tokens"])
