import pytest

from reasoncheck.models.stops import find_stop
from reasoncheck.replies.thinking import without_thinking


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
    ],
)
def test_thinking_is_told_from_the_answer(text, answer, still_thinking):
    assert without_thinking(text) == (answer, still_thinking)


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
