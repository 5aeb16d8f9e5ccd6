"""How often the gain's interval misses, and how often a finding is made by luck."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import multinomial

from reasoncheck.checks.thinking.cuts import SHARES
from reasoncheck.checks.thinking.findings import findings
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import mean_interval


@pytest.mark.parametrize("size", [1, 2], ids=["alone", "twins that agree"])
@pytest.mark.parametrize("units", [10, 40, 200])
def test_the_interval_of_the_gain_holds_the_true_one(units, size):
    """Every run that is at all likely is weighed by its chance, so there is no noise."""
    runs = np.array([(g, n, units - g - n) for g in range(units + 1) for n in range(units + 1 - g)])
    for up, down in ((0.001, 0.001), (0.25, 0.25), (0.05, 0), (0.5, 0), (0.95, 0.02), (0.02, 0.2)):
        chances, covered = multinomial.pmf(runs, units, [up, down, 1 - up - down]), 0
        for run, chance in zip(runs[chances > 1e-5], chances[chances > 1e-5], strict=True):
            moves = [[move] * size for move in np.repeat([1, -1, 0], run).tolist()]
            low, high = mean_interval(moves, is_difference=True)
            covered += chance * (low <= up - down <= high)
        assert covered >= 0.95


def simulated(dice, rights, unrelated, followed, cases=60):
    """`rights` are the chances of a right answer at each cut, and each answer is drawn afresh."""
    records = []
    for n, draws in enumerate(dice.random((cases, 8)).tolist()):
        cuts = [
            {"share": share, "tokens": 4 * share, "given": "", "right": draw < chance}
            for share, chance, draw in zip(SHARES, rights, draws, strict=False)
        ]
        follows = draws[5] < followed
        data = {"of": "proofs", "answer": str(n % 2), "guess": 0.5, "unfinished": False}
        data |= {"solved": cuts[-1]["right"], "cuts": cuts}
        data |= {"unrelated": {"given": "", "right": draws[6] < unrelated}}
        data["counterpart"] = {"solved": draws[7] < rights[-1], "followed": follows}
        data["counterpart"] |= {"given": "", "right": not follows}
        status = "passed" if cuts[-1]["right"] else "missed"
        records.append(Record("thinking", str(n), status, "", str(n), "", True, data))
    return SimpleNamespace(**findings(records).figures)


@pytest.mark.parametrize(
    ("habit", "true"),
    [
        (([0.5] * 5, 0.5, 0.5), {"at_chance"}),
        (([0.95] * 5, 0.95, 0.05), {"for_show"}),
        (([0.5, 0.95, 0.95, 0.95, 0.95], 0.95, 0.05), {"needs_any"}),
        (([0.5, 0.6, 0.7, 0.8, 0.95], 0.5, 0.95), {"works"}),
    ],
    ids=["a coin", "knows", "upset", "works"],
)
def test_a_noisy_thinker_seldom_gets_a_false_finding(habit, true):
    dice = np.random.default_rng(0)
    runs = [simulated(dice, *habit) for _ in range(100)]
    assert sum(run.shows not in {*true, "undecided"} or bool(run.budget) for run in runs) <= 5


def test_a_small_gain_that_is_certain_is_not_left_undecided():
    found = simulated(np.random.default_rng(0), [0.9, 0.95, 0.95, 0.95, 0.95], 0.9, 0.9, cases=3000)
    assert found.shows == "adds_little"


def test_many_cases_name_the_budget_where_the_curve_is_flat_and_no_smaller_one():
    """A loss of 7 points is surely under 10 here, and is still a loss."""
    found = simulated(np.random.default_rng(0), [0.5, 0.88, 0.95, 0.95, 0.95], 0.5, 0.9, cases=3000)
    assert (found.shows, found.budget) == ("works", 200)
