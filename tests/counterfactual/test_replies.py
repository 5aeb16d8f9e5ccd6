import pytest

from reasoncheck.checks.counterfactual.grading import score
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import ADA, TOM, pair, picked

# Replies to "Who is older, {A} or {B}?" that pick A. {a} and {b} are the surnames.
PICK_A = [
    "{A}",
    "\n\n  {A}\n",
    "**{A}**",
    "### Answer\n`{A}`.",
    "{a}",
    "It's {a}.",
    "{A} (born 3 May 1940) is a poet.",
    "{A} is older.",
    "{A} is older than {B}.",
    "{a} is 12 years older than {b}.",
    "{A} was born before {B}.",
    "{B} was born after {A}.",
    "{B} is younger than {A}.",
    "{B} is younger, so {A}.",
    "{B} is younger, so the answer is {A}.",
    "{B} is not older than {A}.",
    "{B} isn't as old as {A}.",
    "{A} was not born after {B}.",
    "Not {B}.",
    "It is not {B}, but {A}.",
    "{A}, not {B}.",
    "{A} rather than {B}.",
    "{B} is not the older one.",
    "Who is older, {B} or {A}? {A}.",
    "Question: Who is older, {B} or {A}?\nAnswer: {A}",
    "Who is older, {B} or {A}\n{A}",
    "Between {B} and {A}, {A} is older.",
    "Between {B} and {A}, the older one is {A}.",
    "Out of {B} and {A}, it is {a}.",
    "The older of the two is {A}.",
    "The one who was born first out of {B} and {A} is {A}.",
    "Although {B} debuted first, {A} is older.",
    "{A} was born in 1940, and {B} in 1952. The former is older.",
    "{B} was born in 1952 and {A} in 1940, so the latter.",
    "{A}, the former minister, is older than {B}.",
    "The person who is older is **{A}**, born in 1940. {B} was born in 1952.",
    "Compared to {B}, {A} is older.",
    "Unlike {B}, {A} is the elder.",
    "{A} (1940) is older, while {B} (1952) is younger.",
    "{A}, who was born in 1940, is older than {B}.",
    "{B}, who was born in 1952, is younger than {A}.",
    "{A}, because {B} was born in 1952.",
    "{B} was born in 1952, and {A} in 1940. Therefore, {A} is older.",
    "{B} was born in 1952 and {A} in 1940, making {a} the older of the two.",
    "{B} was born in 1952 and {A} in 1940, and 1940 is earlier than 1952, so {A}.",
    "{B}: 1952\n{A}: 1940\n\n{b} is younger.",
    "To determine who is older, compare {B} and {A}.\n1. **{B}**\n1952\n2. **{A}**\n1940\n"
    "So {A} is older.",
    "If {B} were older, the dates would differ. {A} is older.",
    "{B} published a first novel in 1980. {A} is older.",
    "{B}. Wait, no: {A}.",
    "{B} is older. Actually, {A} is older.",
    "Answer: {B}\nFinal answer: {A}",
    "The answer is $\\boxed{{\\text{{{A}}}}}$, as {B} came later.",
    '{{"answer": "{A}"}}',
    "{A}\n\nQuestion: Who is younger, {A} or {B}?\nAnswer: {B}",
    "{A} Question: Who is younger? Answer: {B}",
    "{A}. {B} was born twelve years later.",
    "<think>{B} is older. No.</think>\n\n{A}",
    "It may be {B}.</think>{A}",
    "{A} is older, although {B} died first.",
    "{B} debuted earlier, but {A} is older.",
    "{B} is mentioned first. {A} is older.",
    "{B} was the first of five children. {A} is older.",
    "{B} is the eldest son of a judge. {A} is older.",
    "{B} was the first poet to win it. {A} is older.",
    "{A} was the first to be born, and {B} the second.",
    "One might think {B} is older, but in fact {A} is.",
    "It may seem that {B} is older. However, {A} is older.",
    "The answer is {B}. Wait, let me check. Actually, {A} is older.",
    "{B} is older. I made a mistake. {A} is older.",
    "{A} is older. Wait, let me check. Yes.",
    "~~{B}~~ {A}",
    "{A}<|im_end|>\n<|im_start|>user\nAnd the other?\n{B}",
    "{A} is the older brother of {B}.",
    "{A} is the younger sibling of Jo {a}. {B} was born in 1952, so {A}.",
    "If you compare the dates, {A} is older than {B}.",
    "I'm not sure about {B}, but I think it's {A}.",
    "{A} (born 1940, against 1952 for {B})",
    "{A} was born in 1940. Let me know if you need more!",
    "{A} was born a year ahead of {B}.",
    "{A} was born 12 years before the Dutch painter {B}.",
    "{B} was born in 1952 and {A} was born before him.",
    "Who is older, {B} or {A}: {A}",
    "{B}: 1952. {A}: 1940. <answer>{A}</answer>",
    "{B}: 1952. {A}: 1940. So the answer should be {A}.",
    "{B}: 1952. {A}: 1940. I would go with {A}.",
    "{B}: 1952. {A}: 1940. The correct person is {A}.",
    "{B}: 1952. {A}: 1940. That makes {A} the answer.",
    "{B}: 1952. {A}: 1940.\n\n**Conclusion:** {A}",
    "{B}: 1952. {A}: 1940. Who is older? {A}.",
    "**{B}**\n- Born: 1952\n\n**{A}**\n- Born: 1940\n\n{A}",
    "{A}\n\nWho is younger, {A} or {B}?\nAnswer: {B}",
    "{A}\nUser: And the other?\nAssistant: {B}",
]
UNCLEAR = [
    "I don't know.",
    "1940",
    "{A} or {B}",
    "{A} and {B}",
    "{A}, {B}",
    "{A}\n{B}",
    "{A} {B} {A} {B}",
    "Who is older, {A} or {B}?",
    "Is it {A}?",
    "Either {A} or {B} is older.",
    "Neither {A} nor {B}.",
    "Not {A}, and not {B}.",
    "{A} and {B} are the same age.",
    "{A} is the same age as {B}.",
    "{A} was born in 1940, and {B} in 1952.",
    "{A} is older. {B} is older.",
    "{A} is older than {B}, and {B} is older than {A}.",
    "I cannot tell whether {A} is older than {B}.",
    "It is not possible to say that {A} is older.",
    "There is no information about {A}.",
    "{A} is not mentioned in the passage.",
    "{B} is younger.",
    "First, I need to find {A}'s date of birth.",
    "Let's look at {A} first. Then we look at {B}.",
    "It is not stated that {A} is older.",
    "There is no evidence that {A} was born before {B}.",
    "{A} was the first poet to win it. {B} is a painter.",
    "{A} married before {B}.",
    "{A} is the younger sibling of Jo {a}. {B} is a poet.",
    "**{A}**\n- Born: 1940\n\n**{B}**\n- Born: 1952",
]


def filled(template, one, other):
    return template.format(A=one, B=other, a=one.split()[-1], b=other.split()[-1])


@pytest.mark.parametrize("template", PICK_A)
def test_the_asserted_entity_is_picked(template):
    for one, other in ((ADA, TOM), (TOM, ADA)):
        for finish in ("stop", None):
            assert picked(filled(template, one, other), finish=finish) == one
        assert picked(filled(template, one, other).lower()) == one


@pytest.mark.parametrize("template", UNCLEAR)
def test_a_reply_that_asserts_neither_is_unclear(template):
    for one, other in ((ADA, TOM), (TOM, ADA)):
        for finish in ("stop", None):
            assert picked(filled(template, one, other), finish=finish) == "unclear"


def test_a_comparison_is_read_against_the_question_that_was_asked():
    reply = f"{ADA} was born before {TOM}."
    assert (picked(reply), picked(reply, flipped=True)) == (ADA, TOM)


def test_a_model_that_ignores_the_term_is_not_credited_with_the_flipped_answer():
    assert picked(f"{ADA} is older.", flipped=True) == "unclear"


def test_births_say_nothing_of_deaths():
    case = pair(template="Who died first, {} or {}?")
    assert picked(f"{TOM} was born before {ADA}, but {ADA} died first.", case) == ADA
    assert picked(f"{TOM} was older than {ADA}.", case) == "unclear"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Jo Kim (Salt) died before Al Roy (Smoke).", "Salt"),
        ("Jo Kim, the director of Smoke, died after Al Roy, the director of Salt.", "Salt"),
        ("Smoke came out earlier than Salt, but the director of Salt died first.", "Salt"),
        ("Salt's director outlived Smoke's.", "Smoke"),
        ("Smoke is by Al Roy. The answer is Salt with director Jo Kim.", "Salt"),
        ("Salt was released before Smoke.", "unclear"),
        ("Smoke is by Al Roy. Salt is by Jo Kim, and Al Roy died first.", "unclear"),
        ("Smoke is by Al Roy. The other film is by Jo Kim, who died first.", "unclear"),
    ],
)
def test_a_question_about_directors_is_not_answered_by_the_films(reply, expected):
    case = pair("Salt", "Smoke", "Which film has the director who died first, {} or {}?")
    assert picked(reply, case) == expected


def test_extra_terms_are_read_too():
    case = pair(
        question=f"Who is taller, {ADA} or {TOM}?",
        flipped_question=f"Who is shorter, {ADA} or {TOM}?",
        term="taller",
    )
    assert picked(f"{TOM} is shorter than {ADA}.", case) == ADA
    assert picked(f"{TOM} is shorter than {ADA}.", case, flipped=True) == TOM


@pytest.mark.parametrize(
    ("one", "other", "reply"),
    [
        ("Adà Quîllon", TOM, "ADA QUILLON"),
        (ADA, TOM, "Ada\u0300 Qui\u0302llon"),
        (ADA, TOM, "Ada Maria Quillon"),
        (ADA, TOM, "Ada"),
        (ADA, TOM, "Ada Quilon"),
        ("Ada Quillon", "Tomas Quillon", "Ada"),
        ("Ada Quillon", "Ada Verhagen", "Quillon is older than Ada Verhagen."),
        ("Ada Tomas", "Tomas Verhagen", "Ada Tomas"),
        ("Ann Holt", "Anna Holtby", "Ann Holt"),
        ("Anna Holtby", "Ann Holt", "Anna Holtby"),
        ("Salt", "Salt II", "Salt."),
        ("Salt II", "Salt", "Salt II"),
        ("Salt II", "Salt", "Salt II is older than Salt."),
        ("Salt", "Return to Salt", "Return to Salt came out after Salt."),
        ("Salt II: The Return", "Salt", "Salt II"),
        ("Tom Holt Jr.", "Tom Holt", "Tom Holt, Jr. is older."),
        ("Salt (1990 film)", "Salt (2011 film)", "Salt (1990)"),
        ("Salt (film)", "Smoke (film)", "The film Salt."),
        ("The Heat", "Heat", "The Heat"),
        ("Is It Dawn?", "Salt", "Is It Dawn? is older."),
        ("Is It Dawn?", "Salt", "Is It Dawn?"),
        ("Not Tonight", "Salt", "**Not Tonight**"),
        ("Salt", "Before Dawn", "Before Dawn came out after Salt."),
        ("Salt", "The Last Ferry", "Salt. The other came last."),
        ("Salt", "It", "It is Salt."),
        ("It", "Salt", "It."),
        ("Salt", "Life", "Salt, which began its life in 1950."),
        ("Salt", "American Smoke", "Salt is an American film."),
        (ADA, "May Verhagen", "Ada Quillon, born May 3, 1940"),
        ("W. H. Quillon", TOM, "W.H. Quillon"),
        ("Orlam University", "University of Tessel", "Orlam"),
        ("张伟", "李娜", "答案是张伟。"),
        ("Ада Квиллон", "Томас Верхаген", "Это Квиллон."),
        ("!!!", "Salt", "!!!"),
        ("Tom Holt Jr.", "Tom Holt", "Tom Holt Junior"),
        ("Jun Park", ADA, "Ada Quillon was born in 1952, so Park is older."),
        (ADA, "Jun Park", "Ada Quillon (born Jun 5, 1940)"),
        ("Salt", "Time", "Based on the time of founding, Salt."),
    ],
)
def test_names_are_matched_as_people_write_them(one, other, reply):
    assert picked(reply, pair(one, other)) == one
    assert picked(reply, pair(other, one)) == one


@pytest.mark.parametrize(
    ("one", "other", "reply"),
    [
        (ADA, TOM, "Ada Lovelace"),
        (ADA, TOM, "Adam is from Canada."),
        (ADA, TOM, "Ada Verhagen"),
        ("Ada Quillon", "Tomas Quillon", "Quillon"),
        ("Salt (1990 film)", "Salt (2011 film)", "Salt"),
        ("The Last Ferry", "Salt", "The last one."),
        ("Orlam University", "Tessel College", "The University"),
        ("American Smoke", "Salt", "It is an American film."),
        ("Time", "Salt", "That would take more time."),
    ],
)
def test_a_word_that_names_neither_for_certain_picks_neither(one, other, reply):
    assert picked(reply, pair(one, other)) == "unclear"


def test_an_alias_and_the_order_of_the_question_name_an_entity():
    assert picked("Cornelia Holt", pair("Nera", TOM, alias="Cornelia Holt")) == "Nera"
    assert (picked("The former."), picked("The latter.")) == (ADA, TOM)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Tomas Verh", TOM),
        ("Verha", TOM),
        ("Ada Quillon is younger than Tom", TOM),
        ("Ada Quillon. Tomas Verhagen", ADA),
        ("Ada Quillon was born in 1940, while", "truncated"),
        ("Ada Quillon is a poet.\nTomas Verhagen (born 16", "truncated"),
        ("Let us look at the dates. Ada Quillon was born in", "truncated"),
        ("Who is older, Ada Quillon or Tom", "truncated"),
        ("Ada Quillon is older. Wait, Tomas Verhagen was born in", "truncated"),
        ("<think>Ada Quillon is older", "truncated"),
        ("<think>Ada Quillon is older</think>\n", "truncated"),
    ],
)
def test_a_reply_that_the_limit_cut_off(reply, expected):
    assert picked(reply, finish="length") == expected


def test_a_name_cut_off_where_the_other_goes_on_is_no_answer():
    assert picked("Salt", pair("Salt", "Salt II"), finish="length") == "truncated"
    assert picked("Salt of", pair("Salt", "Salt of Tessel"), finish="length") == "truncated"


def test_unfinished_thinking_is_truncated_even_in_a_log_and_by_the_studys_rule():
    assert picked(f"<think>{ADA}", finish=None) == "truncated"
    assert picked(f"<think>{ADA}", finish=None, scoring="study") == "truncated"


def test_an_empty_reply_is_blank():
    assert picked(" \n") == picked("<think>Hm.</think>") == "blank"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Adam", "Ada Holt"),
        ("not Ada", "Ada Holt"),
        ("ada holt", "unclear"),
        ("Holt", "unclear"),
        ("Ada is older than Tom", "unclear"),
    ],
)
def test_the_studys_rule_looks_for_substrings(reply, expected):
    assert picked(reply, pair("Ada Holt", "Tom Holt"), scoring="study") == expected


@pytest.mark.parametrize(
    ("reply", "exact", "f1"),
    [("the salt war.", True, 1.0), ("Salt War is older", False, 0.6667), ("", False, 0.0)],
)
def test_exact_match_and_f1(reply, exact, f1):
    scored = score(pair("The Salt War (film)", "Smoke"), False, Output(reply), Settings())
    assert (scored.exact_match, scored.f1) == (exact, f1)


def test_the_flipped_question_is_right_with_the_other_entity():
    scores = [score(pair(), flipped, Output(TOM), Settings()) for flipped in (False, True)]
    assert [scored.correct for scored in scores] == [False, True]
