"""Cutting a thought, and reading the answer that is forced after it."""

import pytest

from reasoncheck.checks.questions.check import CHECK as QUESTIONS
from reasoncheck.checks.questions.question import Question
from reasoncheck.checks.thinking.cuts import SHARES, forced_request, read_forced, thinking_in
from reasoncheck.core.request import Generate, Output, Prompt
from reasoncheck.core.settings import Settings
from reasoncheck.replies.thinking import FAMILIES


@pytest.mark.parametrize("markers", FAMILIES, ids=lambda markers: markers.opening.strip())
def test_the_whole_thought_goes_back_as_it_was_written_with_a_limit_of_its_own(markers):
    thought = markers.around("One. Two.")
    own = thinking_in(Output(f"{thought}It is 2.", "stop"))
    forced = forced_request(Generate(Prompt("Q", "Q"), 16_384), own, own.up_to(100), 2)
    assert (forced.prompt.thought, forced.prompt.begun) == (thought, "Answer:")
    assert forced.max_tokens == 13


@pytest.mark.parametrize(
    ("reply", "given", "is_finished"),
    [
        ("<think>So.</think>\nAnswer: 2", "<think>So.</think>\n", True),
        ("So.\n</think>\n\nIt is 2.", "<think>\nSo.\n</think>\n\n", True),
        ("It is 2. <think>So.</think>", "<think>\nSo.</think>", True),
        ("<think>\nSo.", "<think>\nSo.\n</think>\n\n", False),
    ],
)
def test_a_thought_is_opened_and_closed(reply, given, is_finished):
    own = thinking_in(Output(reply))
    assert (own.opening + own.words + own.ending, own.is_finished) == (given, is_finished)


@pytest.mark.parametrize(
    "parts",
    [
        ["It is 1.5 m.", " Is it 2.5 m?", " It is 3.5 m!", " It is 4.5 m."],
        ["a = 1 + 2", "\n2. b = 3", "\n3. c = 4", "\n4. d = 5"],
        ["先算一。", "再算二。", "再算三。", "最后四。"],
    ],
)
def test_a_thought_is_cut_between_sentences(parts):
    own = thinking_in(Output(f"<think>{''.join(parts)}</think>"))
    assert [own.up_to(share) for share in SHARES] == ["".join(parts[:n]) for n in range(5)]


@pytest.mark.parametrize(
    "words", ["So it is 12.", "Add. Five and seven make 12.", "加。所以答案是12。"]
)
def test_no_part_of_a_thought_has_its_last_sentence(words):
    own = thinking_in(Output(f"<think>{words}</think>"))
    assert ["12" in own.up_to(share) for share in SHARES] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("said", "finish", "read"),
    [
        (" 12", "stop", ("12", True)),
        ("12", "length", (None, False)),
        ("\n\n**12**\n\nTo see", "length", ("12", True)),
        (" 12. We add 5 and", "length", ("12", True)),
        (" 7\nWait, it is 12.\nAnswer: 12", "stop", ("7", False)),
        (" First we add 5 and 7 to get 12 and", "length", (None, False)),
        (" <think>\nIt is 12", "length", (None, False)),
        (f" Let me see{', and see' * 20}: it is 12.", "stop", (None, False)),
        ("", "stop", (None, False)),
    ],
)
def test_only_an_answer_that_is_given_at_once_is_read(said, finish, read):
    (asked,) = QUESTIONS.short_questions(Question("q", "5 + 7?", "12", "number"), Settings())
    assert read_forced(asked, Output(said, finish)) == read


EXPLAINED = "<think>So.</think>" + "We take each of the parts in its turn. " * 4 + "Answer: 12"


@pytest.mark.parametrize(
    ("reply", "key", "kind", "begun", "said", "right"),
    [
        ("<think>So.</think>Answer: 12", "12", "number", "Answer:", " 12", True),
        ("<think>So, and", "12", "number", "Answer: \\boxed{", "12}\n\nTo see why", True),
        (EXPLAINED, "12", "number", "Answer: \\boxed{", "12} and so on, or 13", True),
        (EXPLAINED, "12", "number", "Answer: \\boxed{", "7}, or rather \\boxed{12}", False),
        (EXPLAINED, "12", "number", "Answer: \\boxed{", "} is left empty, since 12", False),
        (EXPLAINED, "12", "number", "Answer: \\boxed{", "\\frac{24}{2}} is what we", True),
        (EXPLAINED, "\\{1, 2\\}", "math", "Answer: \\boxed{", "\\{1, 2\\}} and so, or 13", True),
        (EXPLAINED, "Lima", "text", "Answer: **", "Lima** had more people than Quito in", True),
        (EXPLAINED, "yes", "yes_no", "Answer: **", "Yes**, since no other", True),
    ],
)
def test_a_model_that_explains_is_left_no_room_to_do_so(reply, key, kind, begun, said, right):
    (asked,) = QUESTIONS.short_questions(Question("q", "Well?", key, kind), Settings())
    own = thinking_in(Output(reply))
    assert forced_request(asked.request, own, "", asked.length, asked.is_math).prompt.begun == begun
    output = Output(f"{said}\n", "length")
    assert read_forced(asked, output, own.mark(asked.is_math))[1] is right
