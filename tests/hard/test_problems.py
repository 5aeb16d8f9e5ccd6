from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import pytest

from reasoncheck.checks.proofs import chance as shown
from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import BESIDE_THE_LADDER
from reasoncheck.checks.proofs.options import MODUS_PONENS, RULES
from reasoncheck.core.digest import digest
from tests.hard.running import HARD, PROOFS, hard_problems, metric, record_of
from tests.hard.solvers import prover
from tests.proofs import oracle, shortcuts
from tests.proofs.helpers import grade, load
from tests.proofs.shortcuts import GUIDES, SHORTCUTS, View, arrivals, score
from tests.proofs.test_suites import generate_command

HARD_SHA256 = "bcbeea40caf0d2cc6fbbaf67585c18d40946b2a5c87bf76c537a602ab226abb8"
RUNGS = (2, 4, 8, 16, 32)


@cache
def views():
    """By rung, and the other rules by name."""
    groups = defaultdict(list)
    for problem in hard_problems():
        groups[problem.hops if problem.rule == MODUS_PONENS else problem.rule].append(View(problem))
    return groups


def first_twins(*groups):
    return [view.problem for group in groups for view in views()[group][:2]]


def test_the_suite_is_pinned():
    """A change here breaks users' baselines, so it goes with a new generator version."""
    assert Counter((problem.rule, problem.hops) for problem in hard_problems()) == {
        **{(MODUS_PONENS, hops): 80 for hops in RUNGS},
        **{(rule, 5): 20 for rule in RULES[1:]},
    }
    assert digest([problem.to_file_row() for problem in hard_problems()]) == HARD_SHA256


def test_a_sound_solver_passes_every_rung():
    assert {record_of(PROOFS, case, prover).status for case in first_twins(*RUNGS)} == {"passed"}
    for view in (view for hops in RUNGS for view in views()[hops][:12]):
        assert prover(view.problem.question).endswith(view.problem.answer)


def test_the_other_rules_problems_hold_by_a_second_solver_and_by_the_grader():
    for problem in generate(replace(BESIDE_THE_LADDER, count=12)):
        assert oracle.answer(problem) == problem.answer
        assert grade(problem, problem.as_shot().reply).passed


@pytest.mark.parametrize("shortcut", [*SHORTCUTS, *shortcuts.FURTHER_SHORTCUTS])
def test_no_shortcut_works_on_a_rung_above_the_first_or_beside_the_ladder(shortcut):
    ladder = [score(shortcut, views()[hops]) for hops in RUNGS[1:]]
    assert all(0.35 <= each <= 0.65 for each in ladder)
    assert 0.44 <= sum(ladder) / len(ladder) <= 0.56
    if shortcut is not shortcuts.rule_nearest_the_fact:  # It cannot read a rule with "or".
        others = [score(shortcut, views()[rule]) for rule in RULES[1:]]
        assert all(0.15 <= each <= 0.85 for each in others)
        assert 0.37 <= sum(others) / len(others) <= 0.63


@pytest.mark.parametrize("guide", GUIDES)
def test_no_count_finds_the_proof_more_often_than_a_walk_among_four_ways(guide):
    for groups in (RUNGS, RULES[1:]):
        assert arrivals(guide, [view for group in groups for view in views()[group]]) <= 0.36


def test_a_classifier_learns_no_answer_from_a_concepts_surroundings():
    learned = shortcuts.learn_to_answer(shortcuts.views_of(count=200, hops=(4, 8)))
    assert 0.4 <= score(learned, views()[4] + views()[8]) <= 0.6


def chance(cases):
    return metric(PROOFS, "answer_accuracy").chance([record_of(PROOFS, c, str) for c in cases])


def test_the_rule_that_solves_the_first_rung_is_its_chance_level():
    assert score(shortcuts.rule_whose_subject_is_nearest, views()[2]) == 1
    assert chance(first_twins(2))[shown.NEAREST] == 1
    assert chance(first_twins(4)) == {"coin": 0.5, shown.WALK_OR_COIN: 0.625}


def test_the_release_suite_shows_its_shortcuts_too():
    levels = chance(load(suite="release", proof_count=10))
    assert (levels[shown.NEAREST], levels[shown.NO_SHARED_CAUSE]) == (0.7, 0.6)
    assert levels[shown.BEST] == 0.85


def test_the_top_rung_and_its_reply_fit_in_16000_tokens():
    """SmolLM2's tokenizer gives these texts more than two characters a token."""
    for problem in hard_problems():
        (request,) = PROOFS.requests(problem, HARD)
        assert len(request.prompt.shots) == 4
        assert len(request.prompt.raw) / 2 + request.max_tokens < 16_000


def test_a_reply_has_room_to_follow_every_way():
    for problem in first_twins(*RUNGS):
        (request,) = PROOFS.requests(problem, HARD)
        # Half of the context is the individual's, and a hop takes a rule and a shorter fact.
        assert len(problem.context) / 3 < request.max_tokens


def test_options_change_the_ladder_and_its_shots():
    few = load(suite="hard", proof_hops=[2, 8], proof_count=4, proof_shots=1)
    assert [(case.rule, case.hops) for case in few[::2]] == [(MODUS_PONENS, 2), (MODUS_PONENS, 8)]
    assert {case.shot_recipe.count for case in few} == {1}


def test_generate_warns_of_the_ladders_seed(tmp_path):
    printed = generate_command("--seed=2001", "--hops=2", "-n", 2, "-o", tmp_path / "p.jsonl")
    assert "holds 2 of the hard suite's" in printed
