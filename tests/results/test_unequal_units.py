"""Values, intervals, bounds and tests all weigh cases, however unequal the units are."""

import numpy as np
import pytest

from reasoncheck.core.metric import Observation
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import drop_bound, effective_units, mcnemar, mean_test, wilson
from reasoncheck.results.estimate import estimate
from reasoncheck.results.paired import compare
from tests.results.made_up import run_of

SIZES = {
    "one giant": [100] + [1] * 200,
    "a few large": [20] * 5 + [1] * 100,
    "all sorts": list(range(1, 11)) * 8,
}
by_sizes = pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)


def whole_units(values, sizes):
    return [
        Observation(f"{unit}-{n}", str(unit), float(value))
        for unit, (value, size) in enumerate(zip(values, sizes, strict=True))
        for n in range(size)
    ]


def test_a_third_of_the_cases_lost_in_one_unit_is_not_within_3_percent():
    def records(giant):
        return [
            Record("mine", o.id, "passed" if o.value else "missed", "", o.unit, "d", True)
            for o in whole_units([giant] + [1] * 200, SIZES["one giant"])
        ]

    [gate] = run_of(records(0), "within(mine.pass_rate, 3%)", before=records(1)).gates
    assert gate.status == "failed"
    assert gate.change.worst_drop > gate.change.drop == pytest.approx(1 / 3)
    assert gate.change.detectable > gate.change.drop
    [gate] = run_of(records(1), "within(mine.pass_rate, 3%)", before=records(1)).gates
    assert "201 groups of them differ so much in size that they count as 3" in gate.detail


def test_a_run_whose_value_rose_is_never_worse():
    sizes = SIZES["one giant"]
    before, after = [0] + [1] * 200, [1] + [0] * 20 + [1] * 180
    change = compare(whole_units(before, sizes), whole_units(after, sizes), higher_is_better=True)
    assert change.drop < 0
    assert change.p_worse >= 0.5


def test_equal_units_count_in_full_and_one_odd_unit_changes_little():
    assert effective_units([2] * 250) == 250
    assert 997 < effective_units([1] * 1000 + [2]) < 1001
    sizes = [1] * 100 + [2]
    before, after = whole_units([1] * 101, sizes), whole_units([0] * 5 + [1] * 96, sizes)
    assert compare(before, after, higher_is_better=True).p_worse == mcnemar(5, 0)


@by_sizes
@pytest.mark.parametrize("share", [0.5, 0.8, 0.9, 0.97])
def test_the_interval_covers(sizes, share):
    draws = np.random.default_rng(0).random((2000, len(sizes))) < share
    units = effective_units(sizes)
    intervals = [wilson(value, units) for value in draws @ sizes / sum(sizes)]
    first = estimate(whole_units(draws[0], sizes))
    assert (first.low, first.high) == pytest.approx(intervals[0])
    assert np.mean([low <= share <= high for low, high in intervals]) >= 0.94


@by_sizes
def test_equal_models_are_rarely_called_worse_and_worse_ones_are(sizes):
    random, weights = np.random.default_rng(1), np.array(sizes)

    def alarms(lose, gain):
        moves = random.choice([1, -1, 0], (400, len(sizes)), p=[lose, gain, 1 - lose - gain])
        reach = np.quantile(sizes, 0.95, method="higher" if max(sizes) <= 10 else "lower")
        found = [mean_test(drops, reach) for drops in (moves * weights).tolist()]
        before, after = (whole_units(moves[0] != way, sizes) for way in (-1, 1))
        assert compare(before, after, higher_is_better=True).p_worse == pytest.approx(found[0])
        return np.mean(np.array(found) <= 0.05)

    assert alarms(0.1, 0.1) <= 0.05
    assert alarms(0.4, 0.01) > 0.9


@by_sizes
@pytest.mark.parametrize(("margin", "churn"), [(0.1, 0), (0.2, 0.1), (0.5, 0.05)])
def test_a_model_at_the_margin_is_rarely_within_it(sizes, margin, churn):
    chances = [margin + churn, churn, 1 - margin - 2 * churn]
    moves = np.random.default_rng(2).choice([1, -1, 0], (1000, len(sizes)), p=chances)
    units = effective_units(sizes)
    lost, gained = ((moves == way) @ sizes / sum(sizes) * units for way in (1, -1))
    bounds = [drop_bound(*both, units) for both in zip(lost, gained, strict=True)]
    before, after = (whole_units(moves[0] != way, sizes) for way in (-1, 1))
    assert compare(before, after, higher_is_better=True).worst_drop == pytest.approx(bounds[0])
    assert np.mean(np.array(bounds) <= margin) <= 0.05
