import pytest

from tests.proofs import shortcuts
from tests.proofs.helpers import grade
from tests.proofs.shortcuts import GUIDES, SHORTCUTS, arrivals, score, views_of


@pytest.fixture(scope="module")
def default_problems():
    return views_of(count=2000)


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_shortcut_works_on_default_problems(shortcut, default_problems):
    assert 0.45 <= score(shortcut, default_problems) <= 0.55


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_shortcut_works_on_one_twin_alone(shortcut, default_problems):
    assert 0.45 <= score(shortcut, default_problems[::2]) <= 0.55


@pytest.mark.parametrize("hops", [2, 5])
def test_no_shortcut_works_at_other_depths(hops):
    problems = views_of(count=600, hops=(hops,))
    assert all(0.42 <= score(shortcut, problems) <= 0.58 for shortcut in SHORTCUTS)


@pytest.mark.parametrize("hops", [3, 4, 5])
def test_both_rules_on_the_property_are_equally_near_when_direction_is_ignored(hops):
    for view in views_of(count=100, hops=(hops,)):
        assert [view.distance(subject) for subject, _ in view.rivals] == [hops - 1] * 2


@pytest.mark.parametrize("guide", GUIDES)
def test_no_count_finds_the_proof_more_often_than_a_random_walk(guide, default_problems):
    assert arrivals(guide, default_problems) <= 0.29


@pytest.mark.parametrize("hops", [2, 3, 4, 8])
def test_a_random_walk_finds_one_proof_in_four(hops):
    assert {grade(view.problem, "").random_walk for view in views_of(count=20, hops=(hops,))} == {
        0.25
    }


@pytest.mark.parametrize("hops", [2, 5])
def test_a_classifier_learns_no_answer_from_a_concepts_surroundings(hops):
    tested, training = (views_of(count=600, hops=(hops,), seed=seed) for seed in (0, 1))
    assert 0.42 <= score(shortcuts.learn_to_answer(training), tested) <= 0.58
    for guide in (shortcuts.learn_to_walk(training), *GUIDES):
        assert arrivals(guide, tested) <= 0.38


def test_the_classifier_does_learn_the_classic_style():
    tested, training = (views_of(count=100, style="classic", seed=seed) for seed in (0, 1))
    assert score(shortcuts.learn_to_answer(training), tested) > 0.95
    assert arrivals(shortcuts.learn_to_walk(training), tested) > 0.95


def test_the_length_of_a_word_does_not_tell_whose_it_is():
    def rule_with_a_word_as_long(view):
        rule = min(view.rivals, key=lambda rule: abs(len(rule[0][0]) - len(view.start[0])))
        return view.believing(rule[1])

    assert 0.42 <= score(rule_with_a_word_as_long, views_of(count=400, hops=(8,))) <= 0.58


def test_the_searches_that_the_docs_admit_to_do_work(default_problems):
    assert score(shortcuts.rule_that_shares_no_cause, default_problems) == 1
    assert 0.45 <= arrivals(shortcuts.one_rule_ahead, default_problems) <= 0.55


def test_counting_still_solves_the_classic_style():
    assert score(shortcuts.most_frequent_subject, views_of(count=200, style="classic")) == 1


@pytest.mark.parametrize(
    "shortcut", [shortcuts.search_ignoring_direction, shortcuts.longest_branch_forwards]
)
def test_mirrored_chains_alone_do_not_stop_a_search(shortcut):
    assert score(shortcut, views_of(count=100, distractors="none")) == 1
