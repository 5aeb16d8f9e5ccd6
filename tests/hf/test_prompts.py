"""The model is given exactly the prompt: one BOS, nothing cut, the template as shipped."""

import pytest
from tokenizers import processors

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.replies.thinking import without_thinking
from tests.hf.running import ask, edit_json, open_model, run
from tests.support.tiny_models import BOS, EOS, byte_tokenizer


def with_template(folder, template):
    (folder / "chat_template.jinja").write_text(template)
    return folder


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("text", ["Hello", ""])
def test_there_is_one_bos(llama, raw, text):
    tokens = open_model(llama, raw=raw).prepare(ask(text)).tokens
    assert (tokens[0], tokens.count(0)) == (0, 1)


def test_a_bos_written_in_raw_text_is_not_doubled(llama):
    assert open_model(llama, raw=True).prepare(ask(f"{BOS}Hello")).tokens.count(0) == 1


def test_a_model_without_a_bos_gets_none(gpt2):
    backend = open_model(gpt2)
    assert len(backend.prepare(ask("Hello")).tokens) == 5
    with pytest.raises(RequestError, match="empty"):
        backend.prepare(ask(""))


def test_a_tokenizer_saved_for_training_neither_ends_nor_cuts_nor_pads_the_prompt(copy):
    tokenizer = byte_tokenizer()
    core = tokenizer.backend_tokenizer
    core.post_processor = processors.TemplateProcessing(
        f"{BOS} $A {EOS}", special_tokens=[(BOS, 0), (EOS, 1)]
    )
    core.enable_truncation(8)
    core.enable_padding(length=64)
    core.save(str(copy / "tokenizer.json"))
    tokens = open_model(copy, raw=True).prepare(ask("x" * 30)).tokens
    assert (len(tokens), tokens[0], tokens.count(1)) == (31, 0, 0)


def test_shots_are_earlier_turns(llama):
    backend = open_model(llama, system="Be brief.", template_kwargs={"enable_thinking": True})
    [output] = run(backend, [Generate(Prompt("unused", "Q2", (("Q1", "A1"),)), 2)])
    assert output.prompt == (
        "<s><|system|>Be brief.</s><|user|>Q1</s><|assistant|>A1</s>"
        "<|user|>Q2</s><|assistant|><think>\n"
    )
    assert output.text.startswith("<think>")


def test_the_context_is_used_to_its_last_position_and_no_further(gpt2):
    backend = open_model(gpt2)
    assert run(backend, [ask("x" * 1000, 24)])[0].finish
    with pytest.raises(RequestError, match=r"1,000 tokens.*25.*1,024.*--rc-max-tokens"):
        backend.prepare(ask("x" * 1000, 25))


def test_yarn_lengthens_the_context(copy):
    rope = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0}
    edit_json(copy / "config.json", max_position_embeddings=100, rope_parameters=rope)
    assert open_model(copy).info.details["context"] == 400


def test_a_lone_surrogate_is_one_error(llama):
    with pytest.raises(RequestError, match="cannot render"):
        open_model(llama).prepare(ask("bad \ud800"))


def test_a_date_in_the_template_does_not_follow_the_clock(copy):
    dated = "{% if strftime_now is defined %}{{ '[' + strftime_now('%d %b %Y') }}{% endif %}"
    with_template(copy, f"\n{dated}{{{{ messages[-1].content }}}}")
    assert open_model(copy).prepare(ask("]")).text == "\n[26 Jul 2024]"


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        ("{% if %}", {}, "fails"),
        ("{{ raise_exception('No system role') }}", {}, "No system role"),
        ("constant", {}, "leaves out the user's message"),
        ("{{ messages[-1].content }}", {"system": "Be brief."}, "leaves out the system prompt"),
    ],
)
def test_a_bad_template_is_refused_unless_raw(copy, template, options, cause):
    with pytest.raises(ModelError, match=f"{cause}.*--rc-raw"):
        open_model(with_template(copy, template), **options)
    assert open_model(copy, raw=True, **options).info.chat_template is None


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        ("llama", "enable_thinkng", "never reads it"),
        ("llama", "add_generation_prompt", "sets that itself"),
        ("gpt2", "enable_thinking", "no chat template"),
    ],
)
def test_a_template_argument_that_would_do_nothing_is_refused(model, name, cause, request):
    with pytest.raises(ModelError, match=f"{name}.*{cause}"):
        open_model(request.getfixturevalue(model), template_kwargs={name: False})


def test_a_template_for_one_turn_takes_no_shots(copy):
    backend = open_model(with_template(copy, "{{ messages[-1].content }}"))
    assert backend.prepare(ask("Q")).text == "Q"
    with pytest.raises(RequestError, match=r"leaves out earlier turns.*--rc-raw"):
        backend.prepare(Generate(Prompt("Q2", "Q2", (("Q1", "A1"),)), 2))


@pytest.mark.parametrize(
    ("ending", "message", "system", "thinks"),
    [
        ("[THINK]", "Q", None, True),
        ("<thinking>\n", "Q", None, True),
        ("<think>\nOkay,", "Q", None, True),
        ("<think>\n\n</think>\n\n", "Q", None, False),
        ("A:", "What is <think> for?", None, False),
        ("A:", "Q", "Begin with <think>.", False),
    ],
)
def test_a_reply_begins_inside_the_thinking_that_its_template_opens(
    copy, ending, message, system, thinks
):
    turns = "{% for message in messages %}{{ message.content }}|{% endfor %}"
    [output] = run(open_model(with_template(copy, turns + ending), system=system), [message])
    assert without_thinking(output.text).still_thinking == thinks


def test_a_cases_own_system_turn_follows_the_runs_and_is_never_dropped(copy):
    request = Generate(Prompt("Q", "Q", system="Be exact."), 1)
    assert "<|system|>Hi.\n\nBe exact.</s>" in open_model(copy, system="Hi.").prepare(request).text
    assert open_model(copy, raw=True).prepare(request).text == "Be exact.\n\nQ"
    with pytest.raises(RequestError, match="leaves out the case's system turn"):
        open_model(with_template(copy, "{{ messages[-1].content }}")).prepare(request)
