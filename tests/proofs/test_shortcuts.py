import pytest

from reasoncheck.proofs.generator.problems import generate
from reasoncheck.proofs.generator.recipe import Recipe
from tests.proofs import shortcuts
from tests.proofs.shortcuts import SHORTCUTS, View, score


def views(**recipe):
    return [View(problem) for problem in generate(Recipe(**recipe))]


@pytest.fixture(scope="module")
def default_problems():
    return views(count=2000)


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_shortcut_works_on_default_problems(shortcut, default_problems):
    assert 0.45 <= score(shortcut, default_problems) <= 0.55


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_no_shortcut_works_on_one_twin_alone(shortcut, default_problems):
    assert 0.45 <= score(shortcut, default_problems[::2]) <= 0.55


@pytest.mark.parametrize("hops", [2, 5])
def test_no_shortcut_works_at_other_depths(hops):
    problems = views(count=600, hops=(hops,))
    assert all(0.42 <= score(shortcut, problems) <= 0.58 for shortcut in SHORTCUTS)


def test_counting_still_solves_the_classic_style():
    assert score(shortcuts.most_frequent_subject, views(count=200, style="classic")) == 1


@pytest.mark.parametrize(
    "shortcut", [shortcuts.search_ignoring_direction, shortcuts.longest_branch_forwards]
)
def test_mirrored_chains_alone_do_not_stop_a_search(shortcut):
    assert score(shortcut, views(count=100, distractors="none")) == 1
