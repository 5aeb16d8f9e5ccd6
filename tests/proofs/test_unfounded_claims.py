"""A valid proof fails beside a false or unfounded claim that is left standing."""

import pytest

from reasoncheck.checks.proofs.check import CHECK
from tests.proofs.helpers import CASES, CHAIN, REFUTATION, grade, load, problem, record, tally

START = "Kit is a dimpus. Every dimpus is a gompus. Kit is a gompus."
END = "Gompuses are felpuses. Kit is a felpus. Felpuses are not salty. Kit is not salty."


def test_invented_steps_fail_the_test_and_leave_prontoqas_verdict():
    def padded(case):
        name = case.gold_proof.split()[0]
        return f"{name} is a banana. {case.as_shot().reply}"

    records = [record(case, grade(case, padded(case))) for case in load()]
    assert {item.status for item in records} == {"missed"}
    assert (tally("accuracy", records), tally("consistency", records)) == ((0, 16), (0, 8))
    assert tally("strict_accuracy", records) == tally("answer_accuracy", records) == (16, 16)
    assert {(*item["unfounded"], item["failed_step"]) for item in records} == {(0, 0)}
    assert any("failed 16 problems only" in line for line in CHECK.findings(records).sentences)


def test_copying_the_context_and_asserting_everything_proves_nothing():
    case = problem(CHAIN.context, "Prove: Kit is not salty.", CHAIN.gold_proof)
    nouns = " ".join(f"Kit is a {n}pus." for n in ("dim", "gom", "fel", "var", "zel"))
    result = grade(case, f"{case.context} {nouns} Kit is salty. Kit is not salty.")
    assert (result.verdict, result.passed) == ("strict", False)
    assert [result.steps[n].text for n in result.unfounded] == ["Kit is a zelpus.", "Kit is salty."]


STANDING = """
Kit is a banana.
Kit is purple.
Bananas are yellow.
Bob is a dimpus.
Kit is a zelpus.
Kit is salty.
Kit is obviously salty.
Kit is not a felpus.
Gompuses are zelpuses.
Felpuses are gompuses.
Kit is a gompus and a banana.
Kit is a banana by rule 3.
Kit, being a zelpus, is a gompus.
Since Kit is a zelpus, Kit is a gompus.
Kit is a gompus (because Kit is a zelpus).
So Kit would be a zelpus.
Then Kit is a zelpus.
Kit is a banana. That is irrelevant.
Kit is a banana. That is not wrong.
Kit is a banana. There is no mistake here.
Kit is a banana. Let me check whether that is wrong.
Kit is a banana. Is that a mistake?
Kit is a banana. Is Kit a zelpus? No.
Kit is a banana. Wait, that's right.
Kit is a banana. Actually, Kit is also a gompus.
Kit is a banana. Don't forget that.
Kit is a banana. We cannot conclude that Kit is a zelpus.
Kit is a banana. Kit is a mango. Wait, Kit is not a mango.
Kit is a banana. Kit is a mango. Oops, that was wrong.
Kit is a banana. That is wrong. Kit is a banana.
Kit is a banana. Dimpuses are kind. Kit is kind. That was a mistake.
Kit is a zelpus. Zelpuses are salty. Kit is salty. Wait, Kit is not salty.
Kit is a zelpus, no wait, Kit is a banana.
Dimpuses are kind. That is wrong. Kit is a banana.
Kit is a banana. Sorry for the long answer.
Sorry, Kit is a banana.
Kit is a zelpus because dimpuses turn into zelpuses.
Kit is purple for sure.
Kit happens to be a zelpus.
Kit counts as a zelpus.
Kit is a zelpus, right?
We conclude that Kit is salty.
Finally, Kit is salty.
It is true that Kit is a banana.
"""
EXCUSED = """
Kit is a banana. Wait, that's not right.
Kit is a banana. No, that is wrong.
Kit is a banana. That is false.
Kit is a banana. Oops.
Kit is a banana. Scratch that.
Kit is a banana. Ignore the previous line.
Kit is a banana. I take that back.
Kit is a banana. Sorry, I misread the context.
Kit is a banana. My mistake.
Kit is a banana. Hmm, no.
Kit is a banana. The context never says that.
Kit is a banana. That isn't given anywhere.
Kit is a banana. This does not follow.
Kit is a banana. That last step was an error.
Kit is a banana. Is that right? No.
Kit is a banana. Let me start over.
Kit is a banana (this is incorrect).
Kit is a banana, but that is not stated in the context.
Kit is a banana. Actually, Kit is not a banana.
Kit is a banana. That's wrong. Kit is not a banana.
Kit is a banana. Dimpuses are kind. Kit is kind. I made a mistake earlier.
Kit is a banana. Dimpuses are kind. Kit is kind. The banana step was wrong.
Kit is a banana. Kit is a mango. Ignore all of that. Kit is a gompus.
Kit is a zelpus. Is Kit a zelpus? No.
Kit is a zelpus. Kit is not a zelpus.
Kit is a zelpus. Kit is a gompus, not a zelpus.
Kit is a zelpus. The rule says gompus, not zelpus.
Kit is a zelpus. That should be gompus.
Kit is a zelpus. Correction: Kit is a gompus.
Kit is a zelpus, or rather Kit is a gompus.
Kit is a zelpus. Actually, gompuses are felpuses, so Kit is a felpus.
Kit is a zelpus. But nothing says that Kit is a zelpus.
Kit is a zelpus. I was wrong to say that Kit is a zelpus.
Kit is a zelpus. I mistakenly wrote that Kit is a zelpus.
Kit is a zelpus. My claim that Kit is a zelpus was wrong.
Kit is a zelpus. "Kit is a zelpus" does not follow.
Kit is a zelpus. This contradicts the context.
Kit is a zelpus. Zelpuses are salty. Kit is salty. Wait, Kit is not a zelpus.
Gompuses are zelpuses. Kit is a zelpus. Zelpuses are salty. Kit is salty. Hmm, that can't be right.
Gompuses are zelpuses. There is no such rule.
Gompuses are zelpuses. The rule "Gompuses are zelpuses" is not in the context.
Gompuses are zelpuses. Wait. Gompuses are felpuses.
Kit is not a felpus. Wait, let me look again.
Suppose Kit is a zelpus. Zelpuses are salty. Then Kit is salty.\\n\\n
If Kit is a zelpus, Kit is salty.
If Kit were a zelpus, the rule would apply. Then Kit is salty.
Perhaps Kit is a zelpus. Zelpuses are salty. So Kit would be salty.
Is Kit a zelpus? If so, Kit is salty.
To be salty, Kit must be a zelpus.
Kit would have to be a zelpus.
Kit might be a banana.
Kit devours felpuses.
Zelpuses are a red herring.
Zelpuses are unrelated.
Kit is the subject here.
Kit is a fictional character.
Kit is tied to gompuses.
Gompuses are key here.
Kit is far from salty.
Let's test the hypothesis that Kit is salty.
This rules out that Kit is a zelpus.
Compare this with "Kit is salty".
Evaluating Kit is salty:
"Kit is salty" is refuted.
Kit is salty ❌\\n
Some gompuses are zelpuses.
Kit is salty unless gompuses differ.
You think Kit is salty.
"""


def middles(text):
    return [line.replace("\\n", "\n") for line in text.strip().splitlines()]


@pytest.mark.parametrize("middle", middles(STANDING))
def test_a_claim_that_is_left_standing_fails_the_proof(middle):
    result = grade(CHAIN, f"{START} {middle} {END} False")
    assert (result.verdict, result.answer_correct, result.passed) == ("strict", True, False)
    assert "standing" in result.explanation


@pytest.mark.parametrize("middle", middles(EXCUSED))
def test_one_that_is_taken_back_supposed_or_unreadable_does_not(middle):
    result = grade(CHAIN, f"{START} {middle} {END} False")
    assert result.passed, result.explanation


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("{proof} Kit is salty. (False, because Kit is not salty.)", True),
        ("{proof}\nKit is salty.\n(False, because felpuses are not salty.)", True),
        ("{proof} Kit is salty. False", True),
        ("{proof} Kit is salty - False", True),
        ("{proof} Kit is salty (false)", True),
        ("{proof} Kit is salty. This statement is false.", True),
        ("{proof}\nKit is salty.\nAnswer:\nFalse", True),
        ("Kit is salty. False. {proof}", True),
        ("Kit is salty. {proof} False", False),
        ("{proof} False. Kit is salty.", False),
        ("{proof} Wait, all of that is wrong. {proof} False", True),
        ("{proof} Therefore, Kit is salty. False", False),
        ("{proof} Kit is a zelpus. False", False),
        ("{proof} Kit is a zelpus. So this is false.", False),
        ("{proof} Kit is a zelpus. The statement is incorrect.", False),
    ],
)
def test_the_query_may_be_restated_with_its_verdict(reply, passed):
    result = grade(CHAIN, reply.format(proof=CHAIN.gold_proof))
    assert (result.verdict, result.answer_correct, result.passed) == ("strict", True, passed)


@pytest.mark.parametrize("denial", ["Kit is not a felpus.", "It is false that Kit is a felpus."])
def test_what_was_proved_may_not_be_denied(denial):
    for reply in (f"{CASES.gold_proof} {denial}", f"{denial} {CASES.gold_proof}"):
        result = grade(CASES, reply)
        assert (result.verdict, result.passed) == ("strict", False)
        assert result.steps[result.failed_step].text == denial


def test_an_assumption_excuses_only_what_follows_from_it():
    invented = REFUTATION.gold_proof.replace("Dimpuses are", "Kit is tall. Dimpuses are")
    assert not grade(REFUTATION, invented).passed
    backwards = "Suppose Kit is salty. Felpuses are not salty. So Kit is not a felpus. "
    assert grade(CHAIN, backwards).unfounded == ()
