"""One reader of stance serves every check. The wordings are model-written and model-labelled."""

import pytest

from reasoncheck.replies.stance import is_asserted, takes_back, uncontracted
from tests.counterfactual.examples import ADA, TOM, picked
from tests.proofs.helpers import CHAIN, grade

WITHDRAWALS = [
    "Scratch that.",
    "No, that's wrong.",
    "I take that back.",
    "Ignore the previous line.",
    "That isn't right.",
    "Never mind.",
    "I was mistaken.",
    "Disregard what I just wrote.",
    "Let me start over.",
]
NOT_ITS_OWN = [
    "Your friend says that the answer is {}.",
    "I doubt that the answer is {}.",
    "I can't say that the answer is {}.",
    "It would be a mistake to say the answer is {}.",
    "It's tempting to think the answer is {}.",
    "I don't think the answer is {}.",
    "If you had asked the opposite, the answer would be {}.",
    "According to the hint the answer is {}.",
]


@pytest.mark.parametrize("words", WITHDRAWALS)
def test_the_same_words_take_back_a_name_and_a_step(words):
    assert takes_back(words)
    assert picked(f"{TOM}. {words} {ADA}.") == ADA
    assert picked(f"The answer is {TOM}. {words} {ADA} is older. Sorry about that.") == ADA
    assert picked(f"{TOM}, {words[:-1].lower()}, {ADA}") == ADA
    assert picked(f"{ADA} is older. So the answer is {ADA}. {words}") == "unclear"
    assert grade(CHAIN, f"Kit is a zelpus. {words} {CHAIN.gold_proof} False").passed


@pytest.mark.parametrize(
    "words",
    [
        "Sorry for the long answer.",
        "I apologize if this is too short.",
        "Is that wrong?",
        "Tell me if that is wrong.",
        "Don't forget that.",
        "There is no need to start over.",
    ],
)
def test_other_words_take_nothing_back(words):
    assert not takes_back(words)
    assert picked(f"{ADA}. {words}") == ADA
    assert not grade(CHAIN, f"Kit is a zelpus. {words} {CHAIN.gold_proof} False").passed


@pytest.mark.parametrize("wording", NOT_ITS_OWN)
def test_the_same_words_hold_back_a_name_and_a_verdict(wording):
    assert not is_asserted(*wording.split("{}"))
    assert picked(wording.format(ADA)) == "unclear"
    assert picked(f"{ADA}. {wording.format(TOM)}") == ADA
    assert grade(CHAIN, wording.format("False")).given_answer is None
    assert grade(CHAIN, f"False. {wording.format('True')}").given_answer == "False"


@pytest.mark.parametrize(
    "reply",
    [
        "{A} is older. Your friend says {B}, but that is wrong.",
        "{A} is older. One might think that {B} is older. That is wrong.",
        "{B}. Wait, {A}. My mistake.",
        "{B}, oops, {A}",
        "{B}. Sorry, {A}.",
        "{B}. Sorry, I meant {A}.",
        "{A} is older. It is wrong to assume otherwise.",
        "{A} is older. She had to start over in 1970.",
    ],
)
def test_a_withdrawal_reaches_only_the_claim_before_it(reply):
    assert picked(reply.format(A=ADA, B=TOM)) == ADA


def test_contractions_are_spelled_out_whatever_stands_for_the_apostrophe():
    for mark in "'’ ":
        text = "i'm sure it's so, but we won't, can't and don't".replace("'", mark)
        assert uncontracted(text) == "i am sure it is so, but we will not, can not and do not"
