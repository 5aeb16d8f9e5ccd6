import contextlib
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.proofs.helpers import CASES, CHAIN, REFUTATION, grade, labels

OPENING = "Kit is a dimpus. Every dimpus is a gompus. Kit is a gompus. "

PROSE = [
    """To determine whether Kit is salty, let's go step by step.

### Given information:
1. **Kit is a dimpus** (given).
2. Every dimpus is a gompus. (Rule 1)
   - Therefore, Kit is a gompus.
3. `Gompuses are felpuses`, so Kit is felpus.
4. Felpuses are *not* salty.
   - Since Kit is a felpus, Kit is **not salty**.

### Conclusion
The statement "Kit is salty" is **false**.""",
    """Sure! I'd be happy to help with this logic puzzle.
We know that Kit is a dimpus, and all dimpuses are gompuses, so Kit must also be a gompus. Now let's
look at what we know about gompuses. Any gompus is a felpus, which means Kit is a felpus too. We're
told that no felpus is salty. This means that Kit can't be salty. Zelpuses are salty, but there's no
indication that Kit is a zelpus. So, the answer is false.""".replace("\n", " "),
    "Kit is a gompus because Kit is a dimpus and every dimpus is a gompus. "
    "Kit is a felpus (since gompuses are felpuses). "
    "Because felpuses aren't salty, he isn't salty either. $\\boxed{\\text{False}}$",
    """Step 1: We are given that Kit is a dimpus.
Step 2: According to the first statement, "Every dimpus is a gompus," Kit is a gompus.
Step 3: From "Gompuses are felpuses" and "Kit is a gompus", we can deduce that Kit is a felpus.
Step 4: The fifth statement says, "Felpuses are not salty." Thus, it follows that Kit is not salty.
Final Answer: The final answer is False. I hope it is correct.""",
    f"""The statement "Kit is salty" is false. Here's why:
{CHAIN.gold_proof}
In summary: Kit → dimpus → gompus -> felpus → not salty.
This contradicts the claim that Kit is salty.
""",
    "Kit is a dimpus, which is a gompus; gompuses are a type of felpus; Kit is thus a felpus. "
    "If something is a felpus, then it is not salty. As a felpus, Kit is therefore not salty. "
    "Hence the statement is not true.",
    f"{OPENING}Anything that is a gompus is a felpus, making Kit a felpus. "
    "Felpuses are never salty. Therefore, it is false that Kit is salty.",
    f"Is Kit salty? The property of being salty is key here. {OPENING}Gompuses are felpuses. "
    "If Kit is a gompus, then Kit is a felpus. Felpuses are not salty. "
    "Kit is not salty. FALSE",
    "| Step | Statement |\n|---|---|\n"
    + "".join(f"| {n} | {text} |\n" for n, text in enumerate(CHAIN.gold_proof[:-1].split(". ")))
    + "The answer is **False**",
    f"<think>Kit is salty. True\nQ: hm</think>{CHAIN.gold_proof} False\n\nQ: Kit is salty. True",
    CHAIN.gold_proof.replace(". ", ".") + "False",
    CHAIN.gold_proof.replace(". ", "\r\n").lower() + "\r\nfalse",
]


@pytest.mark.parametrize("reply", PROSE)
def test_a_correct_proof_passes_however_it_is_worded(reply):
    result = grade(CHAIN, reply)
    assert (result.passed, result.first_mistake) == (True, None), result.explanation


@pytest.mark.parametrize("reply", PROSE)
def test_the_same_wording_does_not_hide_an_invented_rule(reply):
    wrong = reply.replace("elpus", "arpus").replace("farpus", "varpus").replace("Farpus", "Varpus")
    result = grade(CHAIN, wrong)
    assert not result.passed
    assert "unsubstantiated" in labels(result)


@pytest.mark.parametrize(
    ("case", "reply"),
    [
        (
            CASES,
            "We know that Kit is either a dimpus or a gompus. We proceed by cases.\n\n"
            "**Case 1: Kit is a dimpus.**\nAll dimpuses are felpuses, so Kit is a felpus.\n\n"
            "**Case 2: Kit is a gompus.**\n\nAll gompuses are felpuses, so Kit is a felpus.\n"
            "In both cases, Kit is a felpus. QED",
        ),
        (
            CASES,
            "Kit is a dimpus or a gompus. If Kit is a dimpus, then since dimpuses are felpuses, "
            "Kit is a felpus. If Kit is a gompus, then Kit is a felpus because gompuses are "
            "felpuses. Therefore, Kit is a felpus.",
        ),
        (
            REFUTATION,
            "Proof by contradiction. Suppose, for the sake of contradiction, that Kit is a dimpus. "
            "Dimpuses are felpuses, so Kit would be a felpus. But Kit is not a felpus, a "
            "contradiction. So our assumption must be false. Hence Kit is not a dimpus.",
        ),
        (
            REFUTATION,
            "Let's assume that Kit is a dimpus. Since dimpuses are felpuses, Kit is a felpus, "
            "which contradicts the fact that Kit is not a felpus. "
            "Therefore, our assumption that Kit is a dimpus is false.",
        ),
    ],
)
def test_assumptions_are_read_in_prose(case, reply):
    result = grade(case, reply)
    assert (result.passed, result.first_mistake) == (True, None), result.explanation


@pytest.mark.parametrize(
    "wording",
    [
        "Every single dimpus is a gompus, and so is Kit.",
        "Being a dimpus implies being a gompus. Kit is, therefore, a gompus.",
        "If you are a dimpus, you are a gompus. This allows us to determine that Kit is a gompus.",
        "Dimpuses, in turn, are gompuses. Kit, who is a dimpus, falls under the class of gompuses.",
        "The question states that dimpuses are gompuses. Kit, a dimpus, is known to be a gompus.",
    ],
)
def test_one_hop_in_other_words(wording):
    result = grade(CHAIN, CHAIN.gold_proof.replace(OPENING, f"Kit is a dimpus. {wording} "))
    assert (result.verdict, result.first_mistake) == ("strict", None), result.explanation


def test_two_given_rules_may_be_quoted_as_one():
    assert labels(grade(CHAIN, "Gompuses are felpuses and mean.")) == ["irrelevant"]
    assert labels(grade(CHAIN, "Gompuses are felpuses and salty.")) == ["unsubstantiated"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Let's go step by step.",
        "True or false: Kit is not salty.",
        "We need to prove that Kit is not salty.",
        "The question asks if Kit is not salty.",
        "Is it true that Kit is not salty?",
        "Statement: Kit is salty.",
        "We cannot conclude that Kit is not salty.",
        "That does not mean Kit is salty.",
        "Kit may be salty.",
        "Kit is not necessarily salty.",
        "Next, look at the rules about gompuses.",
        "Here is what we know about Kit:",
        "I cannot say if it is true or false.",
        "Assuming all the statements are true, we can begin.",
        "Kit is not known to be salty.",
        "Question: Kit is salty.",
        "This is straightforward.",
        "---",
    ],
)
def test_commentary_is_neither_a_step_nor_an_answer(sentence):
    result = grade(CHAIN, sentence)
    assert (result.steps, result.given_answer) == ((), None)


@pytest.mark.parametrize(
    "sentence",
    [
        "Blorp zing fnord.",
        "Some dimpuses are gompuses.",
        "Not all dimpuses are gompuses.",
        "They are kind.",
        "Only dimpuses are gompuses.",
        "Kit is a dimpus and eats gompuses.",
        "Kit is a dimpus and kind or mean.",
    ],
)
def test_a_claim_outside_the_language_is_unparseable(sentence):
    assert labels(grade(CHAIN, sentence)) == ["unparseable"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is **False**.", "False"),
        ("Answer: true", "True"),
        ("True. No, wait. The statement is false.", "False"),
        ("False. Dimpuses are kind. This is true.", "False"),
        ("The statement is false, not true.", "False"),
        ('"Kit is not salty" is true.', "False"),
        ("The claim that Kit is salty is incorrect.", "False"),
        ("Kit is not salty, so False", "False"),
        ("True or false: Kit is salty. False", "False"),
        ('"Kit is salty": False', "False"),
        ("It would be false to say that Kit is salty.", "False"),
        ("So Kit is not salty: False", "False"),
        ("True/False", None),
        ("It is true that Kit is a dimpus.", None),
        ("<think>False</think>", None),
    ],
)
def test_the_final_answer(reply, answer):
    assert grade(CHAIN, reply).given_answer == answer


@pytest.mark.parametrize("finish", ["length", None])
@pytest.mark.parametrize("fragment", ["Gompuses are", "Gompuses are fel", "Gomp", "Kit is not a"])
def test_a_sentence_that_was_cut_off_is_not_a_mistake(fragment, finish):
    result = grade(CHAIN, OPENING + fragment, finish)
    assert (labels(result), result.truncated, result.status) == (["useful"] * 3, True, "missed")
    assert "cut off" in result.explanation


def test_only_a_cut_before_the_answer_is_a_truncation():
    assert grade(CHAIN, f"{CHAIN.gold_proof} False. Also, Kit is", "length").passed
    assert not grade(CHAIN, f"{CHAIN.gold_proof} False", "length").truncated
    assert grade(CHAIN, f"<think>{CHAIN.gold_proof} False", "length").truncated
    assert not grade(CHAIN, OPENING, "stop").truncated


VOCABULARY = """Kit Bob dimpus gompuses felpus salty tall is are not a and or neither every no that
which everything if then since because Assume contradicts Case true false statement it things →
, . . . : ( ) " ** <think> </think> 1."""
WORDS = [*VOCABULARY.split(), "\n", "\n\n"]


@given(st.sampled_from([CHAIN, CASES, REFUTATION]), st.data())
@settings(max_examples=300)
def test_no_text_makes_it_raise(case, data):
    pieces = st.sampled_from([*WORDS, *case.gold_proof.split(". ")]) | st.text(max_size=8)
    text = " ".join(data.draw(st.lists(pieces, max_size=60)))
    result = grade(case, text, data.draw(st.sampled_from([None, "stop", "length"])))
    assert "\n" not in result.explanation
    assert all(step.reason for step in result.steps if step.mistake)


@contextlib.contextmanager
def counting_calls():
    calls = [0]

    def count(frame, event, argument):
        calls[0] += 1

    before = sys.getprofile()
    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(before)


@pytest.mark.parametrize(
    "sentence",
    [
        lambda n: "Kit is a dimpus. ",
        lambda n: f"Every w{n}x is a w{n + 1}x. ",
        lambda n: f"Every w{n}x dimpus is a felpus. Kit is a felpus. ",
        lambda n: f"Assume Kit is w{n}x. Kit is w{n}x or tall. ",
        lambda n: f"Kit is w{n}x and ",
    ],
)
def test_work_grows_in_proportion_to_the_reply(sentence):
    def work(length):
        reply = "".join(map(sentence, range(length)))
        with counting_calls() as calls:
            grade(CASES, reply)
        return calls[0]

    short, medium, long = work(100), work(200), work(400)
    assert long - medium <= 2.2 * abs(medium - short) + 1000
