"""Every pair of runs, and a detectable drop that agrees with the verdict beside it."""

import random

import pytest

from reasoncheck import registry
from reasoncheck.results.comparison import compare_runs, verdicts
from reasoncheck.results.paired import compare
from tests.report import runs
from tests.results.made_up import observed


def compared(tmp_path, right):
    folders = [runs.saved(tmp_path / name, runs.pairs(range(n), 30)) for name, n in right.items()]
    return compare_runs(registry.catalog(), folders, margin=0.02)


@pytest.mark.parametrize("order", [("70b", "q8", "q4"), ("70b", "q4", "q8")])
def test_two_runs_are_compared_though_neither_is_the_reference(tmp_path, order):
    right = {"70b": 21, "q8": 10, "q4": 5}
    comparison = compared(tmp_path, {name: right[name] for name in order})
    assert [(p.one.label, p.other.label) for p in comparison.pairs] == [
        order[:2],
        order[::2],
        order[1:],
    ]
    assert comparison.pairs[2].sentence == (
        "q4 is worse than q8 on counterfactual.consistency: 16.7% against 33.3%, p = 0.031."
    )
    assert comparison.steps is None


def test_more_pairs_are_corrected_for_and_checkpoints_have_steps(tmp_path):
    comparison = compared(tmp_path, {"step 0": 5, "step 50": 5, "step 100": 7, "step 1000": 10})
    matchup = comparison.pairs[4]
    assert len(comparison.pairs) == 6
    assert "step 50 may be worse than step 1000" in matchup.sentence
    assert matchup.p_value == pytest.approx(3 / 32)
    assert comparison.steps == [0, 50, 100, 1000]


@pytest.mark.parametrize("per_unit", [1, 2, 7])
def test_the_detectable_drop_never_contradicts_the_verdict(per_unit):
    dice, seen = random.Random(0), set()

    def change():
        before = [dice.random() < 0.8 for _ in range(40 * (1 + per_unit))]
        lose, gain = dice.random() / 3, dice.random() / 2
        after = [dice.random() > lose if old else dice.random() < gain for old in before]
        return compare(observed(before, per_unit), observed(after, per_unit), higher_is_better=True)

    for _ in range(25):
        for judged, verdict, _ in verdicts([change() for _ in range(4)], 0.02):
            found = judged.detectable is not None and judged.drop >= judged.detectable
            assert found == (verdict == "worse")
            seen.add(found)
    assert seen == {True, False}
