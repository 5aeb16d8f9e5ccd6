"""A model goes on from a thought that it is given, which is opened once and closed once."""

import random

import pytest

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt, request_from_json, request_to_json
from reasoncheck.engine.batches import form_batches
from reasoncheck.models.batching import shared_length
from reasoncheck.models.function import messages_for
from reasoncheck.models.hf.packed_attention import Pass
from reasoncheck.replies.thinking import THINK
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
        TEMPLATE.replace("['content']", "['content'].split('</think>')[-1]"),
        lead("<think>\n"),
        TEMPLATE.replace("|>{% endif", "|><think>{% endif"),
        TEMPLATE.replace("|>{% endif", "|><think>\n{% endif"),
    ],
    ids=["plain", "closes one first", "drops it", "doubles it", "opens it", "and breaks the line"],
)
def test_a_local_model_gets_the_thought_as_it_wrote_it(opened, template):  # noqa: F811
    (output,) = ask(opened(template), given(THOUGHT))
    assert output.prompt == f"{ASKED}{ASSISTANT}{THOUGHT}It is 1"
    assert output.text == " Paris is_older."


def forced(case, length):
    """What the thinking check asks of one case: five cuts of a thought, and two other thoughts."""
    dice = random.Random(case)
    question, own, counterpart, unrelated = (
        "".join(dice.choices("abcdefgh", k=size)) for size in (256, length, length, length // 2)
    )
    return [
        Generate(Prompt(question, question, begun="Answer:", thought=THINK.around(words)), 1)
        for words in (*(own[: length * n // 4] for n in range(5)), counterpart, unrelated)
    ]


@pytest.mark.parametrize("is_gguf", [False, True], ids=["transformers", "gguf"])
@pytest.mark.parametrize(
    ("length", "batch_tokens", "spare"),
    [(200, None, 1.15), (1000, None, 1.05), (4000, 5000, 1.25)],
    ids=["short", "longer than the question", "too long for a batch"],
)
def test_what_the_cuts_share_is_computed_once(
    backend, random_folder, export, work, monkeypatch, is_gguf, length, batch_tokens, spare
):
    """A prefix is kept for the next batch in whole blocks, and `spare` allows for that."""
    model = backend(export() if is_gguf else random_folder, batch_tokens=batch_tokens)
    plan = [
        model.prepare(r) for case in range(2 if batch_tokens else 12) for r in forced(case, length)
    ]
    model.load(plan)
    run = Pass.run

    def counted(self, *arguments):
        work.append((len(self._positions), None))
        return run(self, *arguments)

    monkeypatch.setattr(Pass, "run", counted)
    for batch in form_batches(plan, model.limits):
        model.run([plan[at] for at in batch])
    prompts = sorted(list(item.tokens) for item in plan)
    distinct = sum(map(len, prompts)) - sum(map(shared_length, prompts, prompts[1:]))
    assert distinct <= sum(size for size, _ in work) <= spare * distinct


def test_a_function_gets_any_thought_in_think_tags():
    last = messages_for(given("[THINK]Hm.[/THINK]"), ModelOptions())[-1]
    assert last == {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nIt is 1"}


def test_only_a_thought_that_is_given_joins_the_cache_key():
    assert "thought" not in request_to_json(given(""))["prompt"]
    assert request_from_json(request_to_json(given(THOUGHT))) == given(THOUGHT)
