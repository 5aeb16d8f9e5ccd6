import pytest

from reasoncheck.models.decoding import find_stop
from reasoncheck.replies.thinking import FAMILIES, split_reply, with_working, without_thinking


@pytest.mark.parametrize(
    ("text", "answer", "still_thinking"),
    [
        ("Ann", "Ann", False),
        ("<think>Bob?</think>Ann", "Ann", False),
        ("[THINK]Bob?[/THINK]Ann", "Ann", False),
        ("Bob?</think>Ann", "Ann", False),
        ("<think>a</think>Ann<think>b</think>.", "Ann.", False),
        ("<think>Bob, or", "", True),
        ("Ann<think>or <think>Bob", "Ann", True),
        ("<THINKING>Bob?</Thinking>Ann", "Ann", False),
        ("<think>Bob?[/THINK]Ann", "Ann", False),  # as earlier releases stored a GGUF's reply
        ("<think>I end with </reasoning> Bob</think>Ann", "Ann", False),
        ("analysisMaybe Bob.assistantfinalAnn", "Ann", False),
        ("analysis maybe Bob.assistantfinalAnn", "Ann", False),
        ("analysisWe need Bob, or", "", True),
        ("analysis我们需要", "", True),
        ("<|start|>assistant<|channel|>final<|message|>Ann<|return|>", "Ann", False),
        ("Bob<|END_THINKING|><|START_TEXT|>Ann<|END_TEXT|>", "Ann", False),
        ("Here's my thought process: Bob? Here's my response: Ann", " Ann", False),
        ("<reasoning>Bob?</reasoning><answer>Ann</answer>", "<answer>Ann</answer>", False),
        ("<reasoning>Bob? <answer>Ann</answer>", "<answer>Ann</answer>", False),
        ("<reasoning>Bob?</reasoning>Ann</reasoning>", "Ann", False),
        ("<reasoning>Bob, or", "", True),
    ],
)
def test_thinking_is_told_from_the_answer(text, answer, still_thinking):
    assert without_thinking(text) == (answer, still_thinking)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.opening.strip())
def test_every_family_is_read_whole_and_cut_off(family):
    text = family.around("Q: Bob?") + "Ann"
    ((start, end, markers),) = split_reply(text, "stop").thoughts
    assert (text[start:end].strip(), markers) == ("Q: Bob?", family)
    assert without_thinking(text, "stop").answer.strip() == "Ann"
    assert without_thinking(family.opening + "Bob", "length") == ("", True)
    assert find_stop(text, ["Q:"]) is find_stop(family.opening + "Q:", ["Q:"]) is None


@pytest.mark.parametrize(
    "text",
    [
        "analysis of the dates shows that Ann is older.",
        "Analysis: Ann. The assistant finally agrees.",
        "analysis: Ann",
        "Here is my thought process: 1902 is before 1931, so Ann.",
        "Ann was born in 1902. Here is my response: Ann",
        "Ann. Here is my thought process: the dates. Here is my response: Ann",
        "My reasoning, I [think], is that 1 < 2 and 3 > 2. <thİnk>",
    ],
)
def test_ordinary_prose_is_no_thinking(text):
    assert without_thinking(text, "stop") == without_thinking(text) == (text, False)


def test_working_can_be_kept_and_thinking_cannot():
    text = "<think>Bob?</think><reasoning>Ann is old.</reasoning><answer>Ann</answer>"
    assert with_working(text).answer.split() == ["Ann", "is", "old.", "<answer>Ann</answer>"]
    assert with_working("Ann is old.<end_working_out>Ann").answer == "Ann is old.\nAnn"


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("abQ:", 2),
        ("a\n\nQ:", 1),
        ("<think>Q:", None),
        ("<think>Q:</think>aQ:", 18),
        ("Q:<think>", 0),
        ("[THINK]Q:", None),
        ("none", None),
    ],
)
def test_a_stop_string_never_fires_inside_thinking(text, at):
    assert find_stop(text, ("Q:", "\n\n")) == at
