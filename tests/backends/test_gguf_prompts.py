"""What a GGUF model is given."""

import pytest
import torch
from transformers import AutoModelForCausalLM

from reasoncheck.core.errors import ModelError, RequestError
from tests.backends.asking import ask, request
from tests.hf.running import edit_weights
from tests.support.tiny_models import CHAT_TEMPLATE, byte_tokenizer, save_llama

TURNS = "{% for message in messages %}{{ message.content }}{% endfor %}"
BOS = 0


@pytest.mark.parametrize(
    ("add_bos", "template", "count"),
    [
        (True, "{{ bos_token }}" + TURNS, 1),
        (True, TURNS, 1),
        (True, None, 1),
        (False, "{{ bos_token }}" + TURNS, 1),
        (False, TURNS, 0),
        (False, None, 0),
    ],
)
def test_a_bos_comes_once_if_the_file_or_its_template_wants_one(
    backend, export, add_bos, template, count
):
    tokens = backend(export(add_bos=add_bos, template=template)).prepare(request("Hi")).tokens
    assert (list(tokens[:count]), len(tokens)) == ([BOS] * count, count + 2)


def test_the_files_template_is_used_unless_raw(backend, export):
    path, asked = export(), request("Q", shots=(("q", "a"),))
    chat, raw = backend(path, system="S"), backend(path, raw=True)
    assert chat.prepare(asked).text == (
        "<s><|system|>S</s><|user|>q</s><|assistant|>a</s><|user|>Q</s><|assistant|>"
    )
    assert (raw.prepare(asked).text, raw.info.chat_template) == ("Q", None)
    assert chat.info.chat_template


def test_a_template_that_opens_the_thinking_opens_the_reply(backend, export):
    opened = backend(export(), template_kwargs={"enable_thinking": True})
    (output,) = ask(opened, request("Q", 30, stop=tuple("abcdefghijklmnopqrstuvwxyz")))
    assert output.prompt.endswith("<think>\n")
    assert output.text.startswith("<think>")


def test_templates_written_for_transformers_render(backend, export):
    template = (
        "{% for message in messages %}\n"
        "  {% generation %}{{ message.content | tojson }}{% endgeneration %}\n"
        "  {% if not loop.last %}{% continue %}{% endif %}\n"
        "{% endfor %}{% if tools is not none %}tools{% endif %}{{ strftime_now('%Y') }}"
    )
    assert backend(export(template=template)).prepare(request("<é>")).text == '"<é>"2024'


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        ("{{ messages.__class__.__mro__ }}" + TURNS, {}, "unsafe"),
        ("{% if %}", {}, "fails"),
        ("{{ raise_exception('No system role') }}", {}, "No system role"),
        ("{{ messages[-1].content }}", {"system": "Be brief."}, "leaves out the system prompt"),
        (TURNS, {"template_kwargs": {"enable_thinking": False}}, "never reads it"),
        (None, {"template_kwargs": {"enable_thinking": False}}, "has no chat template"),
    ],
)
def test_a_template_that_cannot_do_as_asked_is_refused(backend, export, template, options, cause):
    path = export(template=template)
    with pytest.raises(ModelError, match=cause):
        backend(path, **options)
    assert backend(path, raw=True).prepare(request("Q")).text == "Q"


def test_the_prompt_and_its_reply_may_fill_the_context_but_no_more(backend, export):
    opened = backend(export(), raw=True)
    opened.prepare(request("a" * 8000, 191))
    with pytest.raises(RequestError, match="8,192"):
        opened.prepare(request("a" * 8000, 192))


def test_odd_text_is_an_error_of_its_own_or_runs(backend, export):
    empty, broken, odd = ask(backend(export(add_bos=False), raw=True), "", "\ud800", "a\0b 東")
    assert "empty" in str(empty)
    assert "cannot render" in str(broken)
    assert odd.prompt == "a\0b 東"


def test_a_template_for_one_turn_takes_no_shots(backend, export):
    opened = backend(export(template="{{ messages[-1].content }}"))
    plain, with_shots = ask(opened, "Q", request("Q", shots=(("q", "a"),)))
    assert plain.prompt == "Q"
    assert "leaves out earlier turns" in str(with_shots)


def test_the_token_that_closes_a_turn_ends_a_reply_as_in_transformers(backend, export, tmp_path):
    template = CHAT_TEMPLATE.replace("{{ eos_token }}", "<|system|>")
    folder = save_llama(tmp_path / "tuned", chat_template=template)
    tokenizer = byte_tokenizer()
    prompt = torch.tensor([list(backend(folder).prepare(request("Q")).tokens)])
    first = int(AutoModelForCausalLM.from_pretrained(folder)(prompt).logits[0, -1].argmax())
    rows = [first, tokenizer.convert_tokens_to_ids("<|system|>")]

    def close_the_turn_at_once(weights):
        weights["lm_head.weight"][rows] = weights["lm_head.weight"][rows[::-1]]

    edit_weights(folder, close_the_turn_at_once)
    outputs = [ask(backend(model), "Q")[0] for model in (folder, export(folder=folder))]
    assert [(output.text, output.finish) for output in outputs] == [("", "stop")] * 2
