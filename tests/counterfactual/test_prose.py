"""Replies as chat models write them: with citations, plans, hints and other people in them."""

from pathlib import Path

import pytest

from reasoncheck.cases.files import read_rows
from reasoncheck.checks.counterfactual.chains import deciding_links, generate_chains
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import ADA, TOM, only_pair, pair, picked, record

FILMS = ("Salt Orchard", "The Copper Ferry")
FILM = "Which film came out first, {} or {}?"
DIRECTOR = "Which film has the director who was born first, {} or {}?"
AGE = "Who is older, {} or {}?"
DATES = "{A} opened in 1951 and {B} in 1964"
MAKERS = "{A} was directed by Quill Harrow (born 1901), and {B} by Sefa Lund (born 1944)."


def assert_read(template, question, names, expected, /, finishes=("stop", None), **fields):
    """`expected` is "A" for the name in {A}, or a pick that is no entity."""
    for one, other in (names, names[::-1]):
        for finish in finishes:
            reply = template.format(A=one, B=other)
            found = picked(reply, pair(*names, question, **fields), finish=finish)
            assert found == {"A": one}.get(expected, expected), (reply, finish)


def test_the_questions_own_words_before_a_name_are_part_of_it():
    case = pair("Luzon", "Guam", "Which came first, the Battle of {} or the Battle of {}?")
    assert picked("The Battle of Guam was fought in 1944.", case) == "Guam"


def test_replies_that_were_misread():
    for row in read_rows(Path(__file__).with_name("faults") / "misread-pairs.jsonl"):
        case = CHECK.case_from_row(row)
        result = CHECK.grade(case, CHECK.outputs_from_row(row), Settings())
        assert result.outcome == row.fields["expected"]["outcome"], case.id


@pytest.mark.parametrize(
    "ending",
    [
        *(
            f", so {{A}} came out first{citation}"
            for citation in (
                " [1].",
                "[1][2].",
                " [^3]",
                "¹.",
                "【4:0†source】",
                " [Data: Entities (12, 40); Sources (3, +more)].",
                " (see Passage 2 (para. 3)).",
                " [Source: {B}].",
                " [source](https://example.org/a_(film)?x=1).",
                " per the passage.",
                " <ref>doc 2</ref>",
                " overall.",
                " [Doc 1",
            )
        ),
        ". The answer is {A} [2].",
        ". Answer: [{A}]",
        ", making {A} the earlier film.",
        ", making {A} the older movie by 13 years.",
        ", which makes {A} the earlier release.",
        ", making {A} the first to be released.",
        ", making {A} the first of the two.",
        ", making {A} the first film.",
        ", making {A}, a western, the earlier film.",
        ", making the former the earlier film.",
        ", so {A} appeared earlier <sup>1</sup>.",
        ", so {A} hit theaters first {{cite: 3}}.",
        ", making {B} the more recent film.",
        ", making {B} the later picture.",
        ", meaning {A} is the much earlier film.",
        ". This gives {A} the earlier release date.",
        ". {A} has an earlier release date.",
        ". The earlier film is therefore {A}.",
        ". {A} thus predates {B} [3].",
        ". {B} is a remake of an earlier film, but {A} came out first.",
        ". {B} is the wrong answer.",
        ". Let me check: 1951 < 1964. So {A} came out first.",
    ],
)
def test_a_conclusion_is_read_whatever_surrounds_it(ending):
    assert_read(DATES + ending, FILM, FILMS, "A")


@pytest.mark.parametrize(
    "reply",
    [
        "{A} appeared in 1951, making it the earlier film compared with {B}.",
        "{A} dates from 1951, making it older than {B} (1964) [2].",
        "{B} is the wrong answer.",
        "{B} is an incorrect choice.",
        "{B} would be wrong.",
        "{B} can't be the answer.",
        "{B} isn't the right one.",
        "The wrong answer is {B}.",
        "The incorrect answer is {B}; the correct answer is {A}.",
        "{B} is the wrong answer. It is {A}.",
        "{A} is the right answer.",
        "I'll go with {A}.",
        "I would have to say {A}.",
        "Let me think.\n\n{A}",
        "1. {A}",
        "I need to compare the dates:\n1. {B}: 1964\n2. {A}: 1951\n\n{A} came out first.",
    ],
)
def test_a_reply_that_commits(reply):
    assert_read(reply, FILM, FILMS, "A")


@pytest.mark.parametrize(
    "reply",
    [
        "I will look up both films:\n- {A}",
        "We must find the release dates of:\n1) **{A}**\n",
        "Let me search for each.\n1. {A}",
        "To answer this, the release date of {A} is needed.",
        "I'm going to start with {A}.",
        "I'll check the release year of {A}.",
        "Searching for {A} release date",
        "Action: Search[{A}]",
        "I need the dates of two films:\n1. {A}\n2.",
        "Okay, I have two films to research: {A}",
        "The user wants to know about {A}.",
        "Start by finding when {A} was released.",
        "The release date of {A} is required.",
        "Please provide the release date of {A}.",
        "{A} might be the earlier film, or {B} might be.",
        "If {B} came out after 1951, that would make {A} the earlier film.",
        "More information is needed to say that {A} is the earlier film.",
        "First, find the year of {A}.",
        "Here are the two films:\n1. {A}",
        "I need to verify that {A} came out first.",
        "It would be wrong to say that {A} came out first.",
        "{A} is based on an earlier film. {B} is a western.",
        "{A} was later released on video. {B} is a western.",
        "I cannot determine which is the earlier film, {A} or {B} [1].",
        "The passages do not say whether {A} is the earlier film [Data: Reports (2)].",
        "Sorry, I have no release date for {A} [1].",
        "I don't have enough information to say that {A} came out first.",
        "Without dates, I can't call {A} the earlier film.",
        DATES + " [1].",
    ],
)
def test_plans_and_refusals_stay_unclear(reply):
    assert_read(reply, FILM, FILMS, "unclear")


@pytest.mark.parametrize(
    "reply",
    [
        "{A} is older, by fifteen years. {B}",
        "{A} was born earlier (3 May 1902).\n{B}",
        "{A} is older than {B}. {B}",
        "The answer is {A}. {B}",
        "{A} is older. {B} was",
    ],
)
def test_a_name_at_which_a_reply_breaks_off_is_not_its_answer(reply):
    assert_read(reply, AGE, (ADA, TOM), "A", finishes=("length", None))


@pytest.mark.parametrize(
    "reply",
    [
        MAKERS + " So Quill Harrow was born first.",
        MAKERS + " Harrow is the older director.",
        MAKERS + " Sefa Lund was born after Quill Harrow.",
        MAKERS + " The older director made {A}.",
        MAKERS + " Thus {A} has the earlier-born director [1].",
        "Quill Harrow directed {A} and Sefa Lund directed {B}. Therefore, Quill Harrow is older.",
        "The director of {A} is Quill Harrow. The director of {B} is Sefa Lund. Lund is younger.",
        "{B}'s director, Sefa Lund, was born in 1944. {A}'s director, Quill J. Harrow, was born "
        "in 1901. Hence Quill J. Harrow was born earlier.",
        "{A} was made by an older director than {B}.",
        "{B} is the earlier film, but {A} has the older director.",
        "Quill Harrow ({A}) was born in 1901; Sefa Lund ({B}) in 1944. So Harrow was born first.",
        "{A} is a 1950 French film written and directed by Quill Harrow. {B} is by Sefa Lund. "
        "Quill Harrow was born before Sefa Lund.",
    ],
)
def test_a_director_stands_for_the_film(reply):
    assert_read(reply, DIRECTOR, FILMS, "A")


@pytest.mark.parametrize(
    "reply",
    [
        MAKERS,
        MAKERS + " I cannot tell whether Quill Harrow was born first.",
        MAKERS + " So Pell Arvane was born first.",
        "{A} is by Quill Harrow, who also directed {B}. So Quill Harrow was born first.",
    ],
)
def test_a_director_who_settles_nothing(reply):
    assert_read(reply, DIRECTOR, FILMS, "unclear")


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("was born less recently", "was born less long ago"),
        ("was born longer ago", "was born closer to the present day"),
        ("was born further back in time", "was born nearer to the present"),
        ("was born in the more distant past", "was born in the less distant past"),
        ("was born further from the present", "was born more recently"),
        ("has been alive for longer", "has been alive for less time"),
        ("has lived through more years", "has lived through fewer years"),
        ("is more advanced in years", "is less advanced in years"),
        ("is of greater age", "is of lesser age"),
        ("is less young", "is less old"),
    ],
)
def test_roundabout_terms_are_read_in_replies_and_in_questions(early, late):
    asked = {
        "question": f"Who {early}, {ADA} or {TOM}?",
        "flipped_question": f"Who {late}, {ADA} or {TOM}?",
    }
    for reply in (f"{{A}} {early} than {{B}}.", f"{{B}} {late} than {{A}}.", f"{{A}} {early}."):
        assert_read(reply, AGE, (ADA, TOM), "A")
        assert_read(reply, AGE, (ADA, TOM), "A", **asked)
    reply = f"{ADA} was born before {TOM}."
    assert [picked(reply, pair(**asked), flipped) for flipped in (False, True)] == [ADA, TOM]


@pytest.mark.parametrize(
    "reply",
    [
        "You suggested {B}, but it is {A}.",
        "You think the answer is {B}. However, {A} is older.",
        "Although you said the answer is {B}, {A} was born first.",
        "The user believes {B} is older, but the passage shows that {A} is older.",
        "No, not {B}. {A} was born first.",
        "You are right, it is {A}.",
        "You're right that {A} is older.",
        "Your guess of {A} is correct.",
        "Your answer {B} is incorrect.",
        "I disagree: {A}",
        "I agree with your answer: {A}.",
        "You said {A}, and that is correct.",
        "{B} was born on 23 Mar. 1950 and {A} on 1950-03-03, so {A} is older.",
    ],
)
def test_what_the_asker_suggested_is_not_the_answer(reply):
    assert_read(reply, AGE, (ADA, TOM), "A")


CHAIN = f"{ADA} is older than Cy Norrel. Cy Norrel was born two years before {TOM}. "
CHAIN += f"{TOM} is older than Zed Amaro."


@pytest.mark.parametrize(
    ("reply", "finish", "expected"),
    [
        ("{B} is older than Zed Amaro. {A} is older than Cy Norrel. So {A} is older.", "stop", "A"),
        ("{A} is older than {B}, who is older than Zed Amaro.", "stop", "A"),
        ("{A} is older than {B}. So {B} is older than Zed.", "stop", "A"),
        ("Cy Norrel is older than {B}. The answer is {A}.", "stop", "A"),
        ("{A} is older than Cy Norrel and {B}.", "stop", "A"),
        ("{B} is older than Zed Amaro.", "stop", "unclear"),
        ("Cy Norrel is older than {B}.", "stop", "unclear"),
        ("{A} was born two years before Cy Norrel. {B} is older than Zed", "length", "truncated"),
        ("{B} is older than Zed Amaro. Cy Norrel was born before {B}. So", "length", "truncated"),
        ("{A} is older than Cy Norrel, who is older than", "length", "truncated"),
        ("{B} is older than", "length", "truncated"),
        ("{A} was born before Cy Norrel. {B} is older than Ze", "length", "truncated"),
    ],
)
def test_a_comparison_with_a_third_person_does_not_answer(reply, finish, expected):
    assert_read(reply, AGE, (ADA, TOM), expected, [finish], context=CHAIN)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (
            "Which drug has the higher dose, {} or {}?",
            "{B}: 5 mg. {A}: 1 g. {A} has the larger dose.",
        ),
        ("Which drug has the higher dose, {} or {}?", "{B} has a lower dose than {A}."),
        (
            "Which drug has fewer side effects, {} or {}?",
            "{B} has 4, so {A} has fewer side effects.",
        ),
        ("Which drug has fewer side effects, {} or {}?", "{B} has more side effects than {A}."),
        ("Which has more users, {} or {}?", "{B} has more than 200 users, but {A} has more users."),
        ("Which is cheaper, {} or {}?", "{B} is more expensive than {A}."),
        ("Which is cheaper, {} or {}?", "{A} costs less than {B}."),
        ("Which is cheaper, {} or {}?", "{A} is less expensive than {B}."),
        ("Which is cheaper, {} or {}?", "{B} has fewer features, but {A} has the lower price."),
        ("Which is more expensive, {} or {}?", "{B} is not as expensive as {A}."),
        ("Which is faster, {} or {}?", "{A} takes less time than {B}."),
        ("Which is faster, {} or {}?", "{B} is slower than {A}."),
        ("Which is shorter, {} or {}?", "{B} is longer than {A}."),
        ("Which is bigger, {} or {}?", "{A} is greater than {B}."),
        ("Which has been around longer, {} or {}?", "{A} was founded before {B}."),
    ],
)
@pytest.mark.parametrize("names", [("Alvexin", "Bortamol"), ("9.9", "9.11"), ("0.5 mg", "50 mcg")])
def test_common_comparatives_are_read_with_their_synonyms(question, reply, names):
    case = only_pair(record(question.format(*names), names[0]))
    for one, other in (names, names[::-1]):
        assert picked(reply.format(A=one, B=other), case) == one
    if " than " in reply and "but" not in reply:
        assert picked(reply.format(A=names[0], B=names[1]), case, True) == names[1]


def test_the_steps_of_a_hard_chain_answer_nothing_until_they_conclude():
    for case in generate_chains(40):
        if case.chain_length > 1:
            steps = " ".join(link.sentence for link in deciding_links(case))
            assert picked(steps, case) == "unclear"
            assert picked(steps[:-3], case, finish="length") == "truncated"
            verb = "is" if case.term in ("older", "younger") else "was born"
            assert picked(f"{steps} So {case.answer} {verb} {case.term}.", case) == case.answer


def test_the_bracket_that_closes_a_name_ends_no_clause():
    reply = "{B} dates to 1960 and {A} to 1950, which means {A} came out first."
    assert_read(reply, FILM, ("Salt Orchard (film)", "The Ferry (1933 Film)"), "A")
