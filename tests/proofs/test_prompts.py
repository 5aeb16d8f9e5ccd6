from dataclasses import replace

import pytest

from reasoncheck.checks.proofs.check import CHECK
from reasoncheck.checks.proofs.problem import Shot
from reasoncheck.core.errors import UsageError
from tests.proofs.helpers import (
    CASES,
    CHAIN,
    grade,
    load,
    problem,
    record,
    request,
    tally,
    write_lines,
)


def shots_as_problems(case):
    for question, reply in request(case).prompt.shots:
        marker = "Prove:" if "Prove:" in question else "True or false:"
        context, asked = question.split("\n\n")[-1].split(marker)
        proof, answer = (reply, "True") if marker == "Prove:" else reply.rsplit(" ", 1)
        yield problem(context, marker + asked, proof, answer)


def test_both_forms_of_the_prompt():
    case = replace(CHAIN, shots=(Shot("One?", "Yes. True"), Shot("Two?", "No. False")))
    asked = request(case)
    question = f"{CHAIN.context} {CHAIN.query}"
    assert (
        asked.prompt.raw == f"Q: One?\nA: Yes. True\n\nQ: Two?\nA: No. False\n\nQ: {question}\nA:"
    )
    assert asked.prompt.shots[0][0].endswith("End with True or False.\n\nOne?")
    assert asked.prompt.shots[1] == ("Two?", "No. False")
    assert (asked.prompt.message, asked.stop) == (question, ("Q:",))


def test_with_no_shots_the_instruction_goes_with_the_problem():
    prompt = request(load(proof_shots=0)[0]).prompt
    assert prompt.shots == ()
    assert "End with True or False" in prompt.message


def test_one_balanced_set_of_eight_serves_the_run():
    cases = load()
    assert len({request(case).prompt.shots for case in cases}) == 1
    shots = list(shots_as_problems(cases[0]))
    assert sorted(shot.answer for shot in shots) == ["False"] * 4 + ["True"] * 4
    assert {shot.hops for shot in shots} == {1, 2, 3}


def test_shots_suit_each_problems_form_and_rule(tmp_path):
    path = write_lines(tmp_path / "p.jsonl", [CHAIN.to_file_row(), CASES.to_file_row()])
    for case in load(proofs=[path]):
        kinds = {(shot.form, shot.rule, shot.hops) for shot in shots_as_problems(case)}
        assert kinds == {(case.form, case.rule, case.hops)}


def test_shots_can_differ_from_the_test():
    case = load(proof_shots=3, proof_shot_hops=[5], proof_shot_rule=["and-elim"])[0]
    assert [(shot.hops, shot.rule) for shot in shots_as_problems(case)] == [(5, "and-elim")] * 3
    assert case.content == load()[0].content


def test_a_shot_that_is_the_test_problem_is_replaced():
    case = load()[0]
    leaked = next(shots_as_problems(case))
    shots = list(shots_as_problems(replace(leaked, shot_recipe=case.shot_recipe)))
    assert len(shots) == 8
    assert leaked.context not in [shot.context for shot in shots]


def test_a_files_own_shot_that_is_the_test_problem_is_left_out():
    reworded = Shot(
        "?", CHAIN.as_shot().reply.replace("Every dimpus is a gompus", "Dimpuses are gompuses")
    )
    assert len(request(replace(CHAIN, shots=(reworded, CASES.as_shot()))).prompt.shots) == 1


def test_several_sets_ask_every_problem_after_each():
    cases = load(proof_shot_sets=3)
    assert len({case.id for case in cases}) == 48
    assert len({case.unit for case in cases}) == 8
    assert len({request(case).prompt.shots for case in cases}) == 3
    records = [record(c, grade(c, c.as_shot().reply if c.shot_set > 1 else "")) for c in cases]
    assert tally("consistency", records) == (16, 24)
    assert (
        "Over 3 sets of worked examples, accuracy ran from 0.0% to 100.0%."
        in CHECK.findings(records).sentences
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"proof_shots": 0, "proof_shot_sets": 2},
        {"proof_ontology": "true", "proof_shot_rule": ["or-elim"]},
    ],
)
def test_impossible_shots_are_refused_on_loading(settings):
    with pytest.raises(UsageError):
        load(**settings)


def test_the_token_limit_grows_with_the_proof_unless_it_is_set():
    short, long = load(proof_count=4, proof_hops=[1, 12])[1:3]
    assert request(short).max_tokens == 192
    assert request(long).max_tokens > 4 * len(long.gold_proof.split())
    assert request(long, max_tokens=7).max_tokens == 7
