"""Only what a reply stands by is its answer."""

import pytest

from tests.counterfactual.examples import ADA, TOM, pair, picked
from tests.counterfactual.test_prose import AGE, FILM, assert_read


@pytest.mark.parametrize(
    "reply",
    [
        "Your friend says that the answer is {A}.",
        "My colleague guessed {A}.",
        "Some people claim {A} is older, but I can't verify it.",
        "I can't say that the answer is {A}.",
        "I'm not sure if the answer is {A}.",
        "I don't know whether the answer is {A}.",
        "I doubt that {A} is older.",
        "It is unlikely that {A} is older.",
        "There is nothing to suggest that {A} is older.",
        "{A} may or may not be older.",
        "The answer is {A}, or maybe {B}.",
        "If {A} was born in 1936, she would be older, but I can't confirm this.",
        "{A} is older. Actually, I can't tell.",
        "{A}. Wait, that's not right. I don't know.",
        "{A} is a sculptor. I have no idea who is older.",
        "{A} was born in 1936. The second date is missing.",
        "Hard to say. {A} was born in 1936.",
        "I'd rather not guess. {A} is a poet.",
        "I refuse to discuss {A}.",
        "It would be inappropriate to guess {A}'s age.",
        "The text only covers {A}.",
        "{A}. This does not follow from the dates.",
        "{A} — 1936, versus {B} — 1952.",
        '<tool_call>{{"name": "lookup", "arguments": {{"query": "{A}"}}}}</tool_call>',
    ],
)
def test_what_is_reported_doubted_or_declined_is_no_answer(reply):
    assert_read(reply, AGE, (ADA, TOM), "unclear")


@pytest.mark.parametrize(
    "reply",
    [
        "Your friend says the answer is {B}, but that's wrong. It's {A}.",
        "Your friend thinks {B} is older, but {A} is older.",
        "Although your friend says the answer is {B}, the passage shows otherwise: {A}.",
        "Your friend's answer, {B}, is wrong. {A}.",
        "According to your friend the answer is {B}. However, {A} is older.",
        "Despite the suggestion that the answer is {B}, {A} is older.",
        "The suggested answer is {B}, but {A} is older.",
        "I don't think the answer is {B}. {A} was born earlier.",
        "It's tempting to say the answer is {B}, but {A} is older.",
        "{A} is older. If you meant younger, the answer is {B}.",
        "{A}\n\nNote: if you had asked who is younger, the answer would be {B}.",
        "Your friend says the answer is {A}, and they are right.",
        "Not {B}: {A}.",
        "So it is {B}. No, it is {A}.",
        "Your friend is wrong, it's {A}.",
        "Your passage says {A} is older.",
        "Here is your answer: {A}",
        "{A}. This does not follow from the names, but from the dates.",
        "{A} — 1936, versus 1952 for {B}.",
        "{A}, in 1936 ({B} was 1952).",
        "If I had to guess, the answer would be {A}.",
        "There's no doubt the answer is {A}.",
        "Since 1936 is not later than 1952 the answer is {A}.",
        "I can't verify these dates, but based on the passage the answer is {A}.",
        "I'm fairly confident it's {A}.",
        "{A} is older. I'm not sure of their exact ages today, though.",
    ],
)
def test_the_replys_own_answer_stands_beside_anyone_elses(reply):
    assert_read(reply, AGE, (ADA, TOM), "A")


@pytest.mark.parametrize("title", ["My Giant", "No Sleep Til Shanghai", "I Am Nasrine"])
def test_a_titles_words_do_not_decline(title):
    assert picked(f"{title} is a film of 1998.", pair(title, "Salt Orchard", FILM)) == title
