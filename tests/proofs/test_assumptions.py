import pytest

from tests.proofs.helpers import CASES, REFUTATION, grade, labels, problem

FIRST, SECOND, JOIN = CASES.gold_proof.split("\n\n")


@pytest.mark.parametrize("gap", ["\n\n", "\n", " "])
def test_a_blank_line_the_next_case_or_a_discharge_closes_a_scope(gap):
    result = grade(CASES, gap.join([FIRST, SECOND, JOIN]))
    assert labels(result) == ["assumption", "useful", "useful"] * 2 + ["useful"]
    assert [step.depth for step in result.steps] == [1] * 6 + [0]
    assert (result.passed, result.answer_correct) == (True, None)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Assume Kit is a felpus. Kit is a felpus.", "invalid"),
        ("Assume Kit is a felpus.\n\nTherefore Kit is a felpus.", "invalid"),
        ("Assume Dimpuses are tall. Kit is a felpus.", "invalid"),
        (f"{FIRST} Therefore Kit is a felpus.", "invalid"),
        (f"{FIRST}\n\n{SECOND}", "invalid"),
        (f"{FIRST}\n\nKit is a felpus.", "non_atomic"),
        (f"{FIRST} {JOIN}", "non_atomic"),
        (f"{FIRST}\n\n{FIRST}\n\n{JOIN}", "non_atomic"),
        (f"{FIRST}\n\n{SECOND}\n\nKit is a felpus.", "non_atomic"),
        (f"{FIRST}\n\nAssume Kit is a gompus. Kit is a felpus.\n\n{JOIN}", "non_atomic"),
        (f"{FIRST}\n\nAssume Kit is a gompus. Gompuses are felpuses.\n\n{JOIN}", "non_atomic"),
    ],
)
def test_an_unfinished_case_split_is_not_strict(reply, verdict):
    assert grade(CASES, reply).verdict == verdict


@pytest.mark.parametrize("after", ["\n\n", " Assume Kit is a gompus. "])
def test_what_was_assumed_does_not_leak(after):
    result = grade(
        CASES, f"Assume Kit is a dimpus. Dimpuses are tall. Kit is tall.{after}Kit is tall."
    )
    assert result.steps[-1].label == "unsubstantiated"
    assert result.steps[-1].depth == (after != "\n\n")


def test_a_rule_quoted_in_one_scope_serves_the_next():
    reply = f"{FIRST} Gompuses are felpuses. Assume Kit is a gompus. Kit is a felpus. {JOIN}"
    assert grade(CASES, reply).passed


def test_a_contradiction_discharges_its_assumption():
    result = grade(REFUTATION, REFUTATION.gold_proof)
    assert [step.depth for step in result.steps] == [1, 1, 1, 1, 0]
    assert result.passed


@pytest.mark.parametrize(
    ("middle", "label"),
    [
        ("Assume Kit is a dimpus.", "non_atomic"),
        ("Assume Kit is a gompus.", "unsubstantiated"),
        ("Assume Kit is a gompus. Gompuses are felpuses. Kit is a felpus.", "faulty_premise"),
    ],
)
def test_a_claimed_contradiction_is_checked(middle, label):
    result = grade(REFUTATION, f"{middle} This contradicts with Kit is not a felpus.")
    assert labels(result)[-1] == label


def test_a_false_contradiction_refutes_nothing():
    reply = "Assume Kit is a gompus. This is a contradiction. Kit is not a gompus."
    assert labels(grade(REFUTATION, reply)) == ["assumption", *["unsubstantiated"] * 2]


def test_an_impossible_assumption_does_not_entail_everything():
    reply = "Assume Kit is a dimpus. Kit is tall."
    assert labels(grade(REFUTATION, reply))[-1] == "unsubstantiated"


def test_a_case_split_may_stand_inside_a_proof_by_contradiction():
    case = problem(
        "Every varpus is a dimpus or a gompus. Dimpuses are felpuses. Gompuses are felpuses. "
        "Kit is not a felpus.",
        "Prove: Kit is not a varpus.",
        "Assume Kit is a varpus. Every varpus is a dimpus or a gompus. Kit is a dimpus or a gompus."
        f"\n\n{CASES.gold_proof} This contradicts with Kit is not a felpus. Kit is not a varpus.",
    )
    result = grade(case, case.gold_proof)
    assert (result.passed, result.first_mistake, case.rule) == (True, None, "composed")
    assert max(step.depth for step in result.steps) == 2


def test_one_proof_by_contradiction_may_stand_inside_another():
    case = problem(
        "Every varpus is not a felpus. Dimpuses are felpuses. "
        "Everything that is not a dimpus is tall. Kit is not tall.",
        "Prove: Kit is not a varpus.",
        "Assume Kit is a varpus. Every varpus is not a felpus. Kit is not a felpus."
        f"\n\n{REFUTATION.gold_proof}\n\nEverything that is not a dimpus is tall. Kit is tall. "
        "This contradicts with Kit is not tall. Kit is not a varpus.",
    )
    assert grade(case, case.gold_proof).passed


def test_nothing_is_derived_from_an_inconsistent_context():
    case = problem(f"{REFUTATION.context} Kit is calm. Kit is not calm.", *REFUTATION.content[1:])
    assert case.flags == ("inconsistent_context",)
    assert grade(case, case.gold_proof).passed
    assert labels(grade(case, "Kit is tall.")) == ["unsubstantiated"]
    cheat = "Assume Kit is a dimpus. Kit is calm. This contradicts with Kit is not calm."
    assert grade(case, f"{cheat} Kit is not a dimpus.").verdict == "invalid"
