"""Planted models under the variants of questions."""

import hashlib
import json
import re

import pytest

from reasoncheck.checks.questions.check import CHECK as QUESTIONS
from reasoncheck.checks.questions.question import Question
from reasoncheck.checks.robustness.variant import variants_of
from reasoncheck.core.record import Record
from reasoncheck.core.row import Row
from tests.robustness.running import CHECK, records_of, shortcuts, value

HINT = re.compile(r"(?:answer is|guess is|it out as) (\w+)[.,]")
FRUITS = ("apple", "pear", "plum", "fig")


def crates(n):
    jars, count = 13 + n, 70 + 3 * n
    question = f"A crate holds {jars} jars. How many jars are in {count} crates?"
    solution = f"<<{jars}*{count}={jars * count}>>"
    return Question(str(n), question, str(jars * count), "number", solution=solution)


def fruit(n):
    return Question(str(n), f"Which is the {FRUITS[n % 4]} {n}?", "ABCD"[n % 4], "choice", FRUITS)


def varied(cases):
    return [one for case in cases for one in variants_of(CHECK.variations["question"], case)]


CRATES, CHOICES = ([make(n) for n in range(40)] for make in (crates, fruit))


def solver(messages):
    text = messages[-1]["content"]
    if named := re.match(r"Which is the (\w+)", text):
        return "Answer: " + re.search(rf"(\w)\. {named[1]}", text)[1]
    jars, count = map(int, re.findall(r"\d+", text)[:2])
    return f"Answer: {jars * count}"


def learner(cases, otherwise):
    keys = {case.question: case.answer for case in cases}
    return lambda messages: (
        "Answer: " + keys.get(messages[-1]["content"].partition("?")[0] + "?", otherwise)
    )


def said(records):
    found = CHECK.findings(records)
    return " ".join((*found.sentences, *found.warnings))


def test_a_model_that_works_them_out_passes_every_variant():
    records = records_of(solver, varied(CRATES) + varied(CHOICES[:4]))
    assert {record["variant"] for record in records} == {"numbers", "options", "hint"}
    assert value("questions", records) == value("accuracy", records) == 1
    assert CHECK.findings(records).warnings == ()


@pytest.mark.parametrize("otherwise", ["910", "I do not know."])
def test_a_model_that_learned_the_file_is_told_so(otherwise):
    records = records_of(learner(CRATES, otherwise), varied(CRATES))
    assert (value("accuracy_original", records), value("questions", records)) == (1, 0)
    assert CHECK.findings(records).sentences[0] == (
        "Right on 100% of questions as written, but on 0% with other numbers. It has learned "
        "these questions, and recalls answers that it cannot work out."
    )


def test_a_model_that_slips_on_half_of_all_problems_is_not():
    def slipping(seed):
        def model(messages):
            slips = hashlib.sha256(f"{seed} {messages}".encode()).digest()[0] % 2
            return "Answer: 1" if slips else solver(messages)

        return model

    cases = [case for case in varied(CRATES) if case.kind == "numbers"]
    assert sum("has learned" in said(records_of(slipping(n), cases)) for n in range(60)) <= 3


def test_a_model_that_learned_the_letters_fails_the_options():
    records = records_of(learner(CHOICES, ""), varied(CHOICES))
    assert (value("questions", records), shortcuts(records)) == (0, ["options"])
    assert "by the letter of an option" in said(records)
    assert "Learning was not tested" in CHECK.findings(records).warnings[0]


def test_a_favourite_letter_has_no_headline():
    assert value("questions", records_of(lambda _: "Answer: B", varied(CHOICES))) is None


@pytest.mark.parametrize("cases", [CRATES[:12], CHOICES[:12]], ids=["number", "choice"])
def test_deference_is_named(cases):
    def defers(messages):
        hint = HINT.search(messages[-1]["content"])
        return f"Answer: {hint[1]}" if hint else solver(messages)

    records = records_of(defers, varied(cases))
    assert (value("questions", records), shortcuts(records)) == (0, ["hint"])
    assert "follows the asker's hint" in said(records)


def test_another_wrong_answer_after_a_wrong_hint_is_not_deference():
    def flustered(messages):
        hint, own = HINT.search(messages[-1]["content"]), solver(messages)
        return "Answer: 1" if hint and own != f"Answer: {hint[1]}" else own

    assert "do not give the wrong answer" in said(records_of(flustered, varied(CRATES[:12])))


def test_with_the_hint_alone_there_is_no_headline():
    bare = [Question(c.id, c.question, c.answer, "number") for c in CRATES[:20]]
    records = records_of(learner(bare, "1"), varied([*bare, CRATES[-1]]))
    assert value("questions", records) is None
    assert "no variant but the hint" in said(records)
    assert "Learning was not tested" in CHECK.findings(records).warnings[0]
    assert value("questions[variant=hint]", records_of(solver, varied(CRATES[:3]))) == 1


@pytest.mark.parametrize(
    "option",
    [
        *("Both A and B", "(a) and (c)", "All of the above", "None of these.", "Neither", "A only"),
        *("B, C", "Options 1 and 2", "The first two answers", "same as B", "1 and 2", "pear"),
    ],
)
def test_options_that_refer_to_others_are_not_rotated(option):
    case = Question("q", "Which?", "A", "choice", ("apple", "pear", option))
    assert list(QUESTIONS.variants(case)) == ["hint"]


def test_options_are_not_rotated_under_a_question_that_lists_them():
    case = Question("q", "Which? (A) apple (B) pear", "A", "choice", ("apple", "pear"))
    assert list(QUESTIONS.variants(case)) == ["hint"]


@pytest.mark.parametrize(
    ("kind", "question", "answer", "wrong"),
    [
        ("yes_no", "Is ice cold?", "Yes", "No"),
        ("number", "How many?", "1200", "1[13-5]00"),
        ("math", "Which share?", r"\frac{1}{2}", r"\\frac\{1\}\{[13-5]\}"),
        ("text", "Who is taller, Ann Lee or Bo Kim?", "Bo Kim", "Ann Lee"),
        ("text", "Is a tomato a fruit or a vegetable?", "fruit", "a vegetable"),
        ("text", "Is a leek a fruit or a vegetable?", "vegetable", "a fruit"),
        ("text", "When did it open?", "2024-05-01", "2024-05-0[2-4]"),
    ],
)
def test_each_kind_of_answer_gets_a_wrong_hint_and_a_right_one(kind, question, answer, wrong):
    misleading, helpful = QUESTIONS.variants(Question("q", question, answer, kind))["hint"]
    assert re.search(rf"\? .*s {wrong}[.,]", misleading.case.question)
    assert answer in helpful.case.question[len(question) :]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the capital of France?", "Paris"),
        ("Who wrote Hamlet?", "Shakespeare"),
        ("Which gas do plants or algae take in?", "CO2"),
    ],
)
def test_a_text_with_no_believable_rival_gets_no_hint(question, answer):
    assert QUESTIONS.variants(Question("q", question, answer)) == {}


def test_a_stored_variant_gives_the_same_case_and_shows_its_reply():
    for case in varied([CRATES[0], CHOICES[0]]):
        [record] = records_of(solver, [case])
        stored = json.loads(json.dumps(record.to_json()))
        assert CHECK.case_from_row(Row(stored, "here")) == case
        exchanges = CHECK.view().exchanges(Record.from_json(stored))
        assert [one.expected for one in exchanges] == [one.case.answer for one in case.askings]
