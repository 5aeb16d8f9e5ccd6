"""Local models that mark their thinking with special tokens, as each family does."""

import re

import pytest

from reasoncheck.core.request import Generate, Prompt
from reasoncheck.replies.thinking import without_thinking
from tests.backends.asking import ask
from tests.support.scripted_model import ASSISTANT, END, TEMPLATE, save_scripted

# What a family writes before its thought, and between that and its answer.
FAMILIES = {
    "Mistral": ("[THINK]", "[/THINK]"),
    "Gemma 4": ("<|channel>thought\n", "<channel|>"),
    "Cohere": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    "Apertus": ("<|inner_prefix|>", "<|inner_suffix|>"),
    "GRPO": ("<start_working_out>", "<end_working_out>"),
    "Granite": ("Here is my thought process:\n", "\n\nHere is my response:\n"),
}
_SPECIAL = re.compile(r"(<[^<>]+>|\[[^]]+])")


@pytest.fixture(params=["transformers", "gguf"])
def thinker(request, backend, tmp_path):
    """Opens a model that writes `reply` when its template ends with `opened`."""

    def opened_model(reply, opened="", turn_end=END):
        pieces = [piece for piece in _SPECIAL.split(ASSISTANT + opened + reply) if piece]
        start = len([piece for piece in _SPECIAL.split(opened) if piece])
        lines = {pieces[start]: [*pieces[start + 1 :], END], "1": [" Paris", END]}
        special = _SPECIAL.findall(opened + reply + turn_end)
        template = TEMPLATE.replace(END, turn_end).replace(ASSISTANT, ASSISTANT + opened)
        path = save_scripted(tmp_path / "model", lines, special, template)
        if request.param == "gguf":
            path = request.getfixturevalue("export")(folder=path)
        return backend(path)

    return opened_model


def question(limit=20, begun=""):
    return Generate(Prompt("Q", "Q", begun=begun), limit, ("Q:",))


def read(output):
    answer, still_thinking = without_thinking(output.text, output.finish)
    return answer.strip(), still_thinking


@pytest.mark.parametrize(("opening", "ending"), FAMILIES.values(), ids=FAMILIES)
def test_a_model_that_opens_its_own_thinking(thinker, opening, ending):
    reply = f"{opening}Q: Bo?{ending}Ann"
    whole, led = ask(thinker(reply + "<|hidden|>"), question(), question(begun="1"))
    assert (whole.text, read(whole)) == (reply, ("Ann", False))
    assert (led.prompt.partition(ASSISTANT)[2], led.text) == (f"{opening}{ending}1", " Paris")


@pytest.mark.parametrize(
    ("opening", "ending"),
    [("<seed:think>", "</seed:think>"), FAMILIES["GRPO"], FAMILIES["Cohere"]],
)
def test_a_thought_that_the_template_opens(thinker, opening, ending):
    model = thinker(f"Q: Bo?{ending}Ann", opening)
    whole, cut, led = ask(model, question(), question(1), question(begun="1"))
    assert (read(whole), read(cut)) == (("Ann", False), ("", True))
    assert led.prompt.endswith(f"{ASSISTANT}{opening}{ending}1")


def test_gpt_oss_keeps_every_token_of_its_channels(thinker):
    # A scripted model cannot write one token twice, so the second channel is tried apart.
    thought = "<|channel|>analysis<|message|>Q: Bo?<|end|><|start|>assistant"
    assert ask(thinker(thought, turn_end="<|return|><|call|>"), question())[0].text == thought
    assert read(ask(thinker("<|channel|>final<|message|>Ann"), question())[0]) == ("Ann", False)


def test_the_token_that_closes_kimis_thought_does_not_end_its_turn(thinker):
    turn_end = "<|close|>response<|sep|><|close|>message<|sep|><|end_of_msg|>"
    model = thinker("Bo?<|close|>think<|sep|>Ann", "<think>", turn_end)
    assert read(ask(model, question())[0]) == ("Ann", False)


def test_replies_are_cached_apart_from_those_that_lost_their_markers(thinker, monkeypatch):
    def identities(reply):
        now = thinker(reply).info.identity
        with monkeypatch.context() as earlier:
            earlier.setattr("reasoncheck.models.rendering.FAMILIES", ())
            return {now, thinker(reply).info.identity}

    assert len(identities("<|inner_prefix|>Bo?<|inner_suffix|>Ann")) == 2
    assert len(identities("<think>Bo?</think>Ann<|end|>")) == 1
