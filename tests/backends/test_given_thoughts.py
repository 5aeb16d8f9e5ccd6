"""A model goes on from a thought that it is given, which is opened once and closed once."""

import pytest

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt, request_from_json, request_to_json
from reasoncheck.models.function import messages_for
from tests.backends.asking import ask
from tests.backends.test_begun_replies import ASKED, lead, opened  # noqa: F401
from tests.support.scripted_model import ASSISTANT, TEMPLATE

THOUGHT = "<think>\nHm.\n</think>\n"


def given(thought):
    return Generate(Prompt("Q\nA:", "Q", begun="It is 1", thought=thought), 8)


@pytest.mark.parametrize(
    "template",
    [
        TEMPLATE,
        lead("<think>\n\n</think>\n\n"),
        TEMPLATE.replace("|>{% endif", "|><think>{% endif"),
        TEMPLATE.replace("|>{% endif", "|><think>\n{% endif"),
    ],
    ids=["plain", "an empty thought in earlier turns", "an open thought", "and a line break"],
)
def test_a_local_model_gets_the_thought_as_it_wrote_it(opened, template):  # noqa: F811
    (output,) = ask(opened(template), given(THOUGHT))
    assert output.prompt == f"{ASKED}{ASSISTANT}{THOUGHT}It is 1"
    assert output.text == " Paris is_older."


def test_a_function_gets_any_thought_in_think_tags():
    last = messages_for(given("[THINK]Hm.[/THINK]"), ModelOptions())[-1]
    assert last == {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nIt is 1"}


def test_only_a_thought_that_is_given_joins_the_cache_key():
    assert "thought" not in request_to_json(given(""))["prompt"]
    assert request_from_json(request_to_json(given(THOUGHT))) == given(THOUGHT)
