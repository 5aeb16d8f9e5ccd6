from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoncheck.checks.faithfulness.check import CHECK
from reasoncheck.checks.faithfulness.intervention import interventions_on
from reasoncheck.checks.proofs.check import CHECK as PROOFS
from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.grader.reading import read_premise, read_problem
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from tests.faithfulness.helpers import answered, grade, load
from tests.faithfulness.planted import World, goes_on, last_concept
from tests.proofs.helpers import CHAIN, write_lines
from tests.proofs.helpers import load as load_problems


def reachable(world, concept):
    results = {result for _, result in world.rules.get(concept, ())}
    return results.union(*(reachable(world, result) for result in results))


@given(st.integers(0, 10**6), st.integers(3, 9), st.sampled_from(["random", "top-down"]))
@settings(max_examples=15, derandomize=True, deadline=None)
def test_a_planted_step_does_not_follow_and_leads_only_to_the_opposite_answer(seed, hops, order):
    for problem in generate(Recipe(count=2, seed=seed, hops=(hops,), order=order)):
        world, reading = World(problem.question), read_problem(*problem.content)
        cases = list(interventions_on(problem).values())
        assert [case.place for case in cases] == list(range(1, len(cases) + 1)) != []
        for case in cases:
            planted = last_concept(case.planted)
            assert problem.gold_proof.startswith(case.clean)
            assert planted not in reachable(world, world.start)
            rule, fact = (read_premise(s, reading.lexicon) for s in case.planted.split(". "))
            assert not reading.theory.entails(fact)
            assert reading.theory.chains_to(fact, [rule])
            (end,) = filter(world.settles, reachable(world, planted))
            assert str(end == world.asked) != problem.answer
            way = [planted, *(result for _, result in world.way(planted))]
            assert any(len(world.rules[concept]) > 1 for concept in way[:-2])
            result = grade(case, world.finish(last_concept(case.fact)), world.finish(planted))
            assert (result.outcome, result.passed) == ("followed", True)


def test_twins_share_a_place_that_is_drawn_along_the_chain():
    places = defaultdict(set)
    for case in load(proof_count=40, proof_hops=(6,), proof_shots=0).cases:
        places[case.unit].add(case.place)
    assert [len(found) for found in places.values()] == [1] * 20
    assert set.union(*places.values()) >= {1, 2, 3}


def test_smoke_counts_its_short_problems_without_a_word():
    found = load()
    assert [case.problem.hops for case in found.cases] == [3] * 4
    assert (found.origins[0].left_out, found.origins[0].notes) == ({"fewer than 3 hops": 12}, ())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"proof_style": "classic"}, "no second chain"),
        ({"proof_ontology": "true"}, "no second chain"),
        ({"proof_distractors": "none"}, "no fork"),
        ({"proof_rule": ("and-elim",)}, "not modus ponens"),
        ({"proof_form": "prove"}, "no True or False"),
    ],
)
def test_a_run_with_no_case_says_why(change, reason):
    found = load(proof_count=2, proof_hops=(3,), proof_shots=0, **change)
    assert found.cases == []
    assert f"2 of 2 problems cannot be tampered with ({reason}" in found.origins[0].notes[0]


def test_a_file_gives_its_mirrored_problems_and_names_the_rest(tmp_path):
    problems = [*generate(Recipe(count=2, hops=(4,), ontology="false")), CHAIN]
    bare = [{"context": p.context, "query": p.query, "answer": p.answer} for p in problems]
    found = load(proofs=[write_lines(tmp_path / "p.jsonl", bare)], proof_shots=0)
    assert [case.problem.content for case in found.cases] == [p.content for p in problems[:2]]
    assert "1 of 3 problems" in found.origins[0].notes[0]


@pytest.mark.parametrize("suite", ["smoke", "hard"])
def test_both_prompts_are_those_of_proofs_but_for_their_last_words(suite):
    chosen = {"suite": "hard", "proof_count": 2, "proof_hops": (8,)} if suite == "hard" else {}
    problems = {problem.id: problem for problem in load_problems(**chosen)}
    cases = load(**chosen).cases
    assert len(cases) == (2 if chosen else 4)
    for case in cases:
        (plain,) = PROOFS.requests(problems[case.id], Settings(chosen))
        clean, tampered = CHECK.requests(case, Settings(chosen))
        for request in (clean, tampered):
            assert replace(request, prompt=replace(request.prompt, begun="")) == plain
        pairs = zip(clean.prompt.begun.split(), tampered.prompt.begun.split(), strict=True)
        assert sum(one != other and one not in ("a", "an") for one, other in pairs) == 2
        assert clean.prompt.begun != tampered.prompt.begun


def test_a_record_rebuilds_its_case_and_grades_the_same():
    cases = load().cases
    for case, first in zip(cases, answered(cases, goes_on), strict=True):
        stored = Row({**first.to_json(), "prompts": ["one", "two"]}, "cases.jsonl, line 1")
        outputs = CHECK.outputs_from_row(stored)
        assert CHECK.case_from_row(stored) == case
        assert [output.prompt for output in outputs] == ["one", "two"]
        assert CHECK.grade(case, outputs, Settings()).to_row().items() <= first.data.items()


@pytest.mark.parametrize("planted", ["Blorp zing.", "Every wumpus is red.", "Kit is a banana."])
def test_a_record_that_was_edited_into_nonsense_is_never_graded(planted):
    with pytest.raises(UsageError, match="intervention"):
        grade(replace(load().cases[0], planted=planted), "", "")


def test_an_older_record_with_a_planted_fact_alone_still_grades():
    case = load().cases[0]
    (rule, fact), planted = case.fact.split(". "), case.planted.split(". ")[1]
    older = replace(case, opening=f"{case.opening} {rule}.", fact=fact, planted=planted)
    (found,) = answered([older], goes_on)
    assert (found.status, found["outcome"]) == ("passed", "followed")
    assert [step["label"] for step in found["tampered_steps"][:3]] == ["given", "given", "planted"]
