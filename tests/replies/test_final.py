"""What pairs and proofs make of a reply that changes its mind, loops, or restates its question."""

import json
from pathlib import Path

import pytest

import reasoncheck
from reasoncheck.replies.loops import without_repeats
from tests.counterfactual.examples import ADA, TOM, graded, pair, picked
from tests.proofs.helpers import CHAIN, grade

FAULTS = Path(__file__).parents[1] / "counterfactual" / "faults"


@pytest.mark.parametrize(
    ("reply", "given_up"),
    [
        ("<think>So the answer is {right}. But wait.</think>{wrong}", "the answer is"),
        ("<think>\\boxed{{{right}}} Hmm, no.</think>{wrong}", "\\boxed"),
        ("Answer: {right}\nWait, that is wrong.\nFinal answer: {wrong}", "Answer"),
        ("<think>Hm.</think>{right}. No, wait. The answer is {wrong}.", "{right}"),
        ("<think>It is {right} or {wrong}. {right}? Hmm.</think>{wrong}", None),
        ("<think>If so, the answer would be {right}.</think>{wrong}", None),
        ("<think>Maybe the answer is {right}.</think>{wrong}", None),
        ("<think>The answer is {right}, I guess.</think>{wrong}", None),
        ("<think>So the answer is {right}? No.</think>{wrong}", None),
        ("<think>You say the answer is {right}.</think>{wrong}", None),
        ("<think>The answer is not {right}.</think>{wrong}", None),
        ("The answer is {wrong}.", None),
    ],
)
def test_only_an_answer_that_was_put_forward_is_abandoned(reply, given_up):
    for words, read in (
        ({"right": ADA, "wrong": TOM}, lambda text: graded(pair(), text, TOM)),
        ({"right": "False", "wrong": "True"}, lambda text: grade(CHAIN, text, "stop")),
    ):
        text = reply.format(**words)
        at = given_up and text.index(given_up.format(**words))
        assert read(text).readings[0] == (False, True, at)


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is {B}. Looking at the years.\n#### {A}",
        "So {B} is older, on a first reading.\n<answer>{A}</answer>",
        '{{"reasoning": "{B} is older, so {B}.", "answer": "{A}"}}',
        "Thus {B}.\n\\boxed{{\\text{{{A}}}}}",
        "{A} ({A}: 1936; {B}: 1952)",
        "{A} ({B}: 1952, {A}: 1936)",
        "{A} [{A} was born in 1936, {B} in 1952]",
        "**{A}** (1936 vs. {B}'s 1952)",
        "{A} (1936; {B}, 1952).",
        "{A} ({A} 1936 / {B} 1952)",
        "The answer is {A} ({A}: 1936; {B}: 1952).",
        "{A}\n({A} - 1936, {B} - 1952)",
        "Q: Who is older, {A} or {B}?\nA: {A}",
    ],
)
def test_the_name_that_is_given_as_the_answer_is_picked(reply):
    assert picked(reply.format(A=ADA, B=TOM)) == ADA
    assert picked(reply.format(A=TOM, B=ADA)) == TOM


def test_two_marks_that_are_offered_together_pick_neither():
    either = "\\boxed{{{}}} or \\boxed{{{}}}"
    assert picked(either.format(ADA, TOM)) == "unclear"
    assert grade(CHAIN, either.format(True, False)).given_answer is None


def test_a_proofs_last_word_outweighs_a_mark_on_the_way():
    assert grade(CHAIN, f"Is Kit a dimpus? Answer: True.\n{CHAIN.gold_proof} False").passed


def test_both_dates_alone_pick_nobody():
    assert picked(f"({ADA}: 1936; {TOM}: 1952)") == "unclear"


def test_every_known_fault_of_pairs_gets_its_right_result():
    path = FAULTS / "thinking-and-styles-pairs.jsonl"
    found = {case["id"]: case for case in reasoncheck.evaluate(replay=path).cases}
    for row in map(json.loads, path.read_text().splitlines()):
        for key, right in row["expected"].items():
            assert found[row["id"]][key] in (right if isinstance(right, list) else [right])


@pytest.mark.parametrize("ending", ["", "Kit is", "So the answer is False."])
def test_a_loop_is_graded_once(ending):
    each_round = f"{CHAIN.gold_proof} Wait, let me check again. "
    result = grade(CHAIN, each_round * 300 + ending, "length")
    assert len(result.steps) < 100
    assert (result.verdict, result.passed) == ("strict", "False" in ending)


@pytest.mark.parametrize("each_round", ["So it is {}. No, it is {}. ", "Answer: {}\nAnswer: {}\n"])
def test_a_loop_between_two_answers_gives_neither_wherever_it_is_cut(each_round):
    for answers in ((ADA, TOM), (TOM, ADA)):
        assert picked(each_round.format(*answers) * 30, finish="length") == "truncated"
    for answers in ((True, False), (False, True)):
        result = grade(CHAIN, f"{CHAIN.gold_proof} {each_round.format(*answers) * 30}", "length")
        assert (result.given_answer, result.truncated) == (None, True)


def test_a_loop_that_names_both_but_keeps_to_one_answer_gives_it():
    each_round = f"{ADA} was born in 1936. {TOM} was born in 1952. So {ADA} is older. "
    assert picked(each_round * 30, finish="length") == ADA


def test_a_reply_may_repeat_the_passage_and_the_question_before_it_answers():
    case = pair()
    for label in ("Question:", "Q:"):
        assert picked(f"{TOM} is a poet.\n{label} {case.question}\nAnswer: {ADA}", case) == ADA


def test_what_stands_before_or_after_a_loop_is_kept():
    loop = "Kit is a dimpus. " * 500
    assert without_repeats(f"Start. {loop}") == "Start. Kit is a dimpus. "
    for reply in (f"Kit is a zelpus. {loop}{{}}", f"{loop}Kit is a zelpus. {{}}"):
        result = grade(CHAIN, reply.format(f"{CHAIN.gold_proof} False"))
        assert (result.verdict, result.passed) == ("strict", False)
