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
    right = {"70b": 21, "q8": 12, "q4": 5}
    [table] = compared(tmp_path, {name: right[name] for name in order}).tables
    sides = [(matchup.one.label, matchup.other.label) for matchup in table.matchups]
    assert sides == [order[:2], order[::2], order[1:]]
    [last] = table.among_others
    assert last.verdict == ("worse" if order[2] == "q4" else "better")


def test_one_correction_covers_every_pair_so_no_smaller_drop_is_worse_than_a_larger(tmp_path):
    [table] = compared(tmp_path, {"a": 20, "b": 20, "c": 15}).tables
    assert [m.verdict for m in table.matchups] == ["identical", "undecided", "undecided"]
    assert [m.p_value for m in table.matchups[1:]] == pytest.approx([3 / 32] * 2)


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
