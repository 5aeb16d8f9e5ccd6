"""The comparisons hold their stated error rates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from reasoncheck import registry
from reasoncheck.core.statistics import drop_bound, holm, mcnemar
from reasoncheck.results.gate_syntax import parse_gates
from reasoncheck.results.gates import decide
from reasoncheck.results.paired import compare, units_needed
from tests.results.made_up import observed, records

TRIALS = 4000


@given(st.integers(0, 60), st.integers(1, 60))
def test_mcnemar_is_the_exact_one_sided_test(lost, gained):
    expected = binomtest(lost, lost + gained, alternative="greater").pvalue
    assert mcnemar(lost, gained) == pytest.approx(expected)


def test_holm():
    assert holm([0.03, 0.01, 0.04, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_direction_follows_the_metric():
    before, after = observed([1, 1, 1, 0]), observed([0, 0, 1, 0])
    higher = compare(before, after, higher_is_better=True)
    lower = compare(before, after, higher_is_better=False)
    assert (higher.lost, higher.drop) == (("c0", "c1"), 0.5)
    assert (lower.lost, lower.gained, lower.drop) == ((), ("c0", "c1"), -0.5)


def test_twins_that_fail_together_count_once():
    before, after = observed([1] * 8, per_unit=2), observed([0] * 8, per_unit=2)
    change = compare(before, after, higher_is_better=True)
    assert (len(change.lost), change.p_worse, change.detectable) == (8, pytest.approx(1 / 16), None)


def test_forty_cases_that_agree_can_detect_five_lost():
    same = observed([1, 0] * 20)
    assert compare(same, same, higher_is_better=True).detectable == 5 / 40


def test_no_drop_is_detectable_that_the_metric_has_no_room_for():
    few = observed([1] * 4 + [0] * 36)
    assert compare(few, few, higher_is_better=True).detectable is None
    assert compare(few, few, higher_is_better=False).detectable == 5 / 40


@pytest.mark.parametrize("margin", [0.01, 0.02, 0.1, 0.5])
def test_units_needed_is_the_fewest_that_can_pass(margin):
    needed = units_needed(margin)
    assert drop_bound(0, 0, needed) <= margin < drop_bound(0, 0, needed - 1)


def test_the_bound_is_defined_at_the_extremes():
    assert drop_bound(5, 0, 5) == 1
    assert -1 < drop_bound(0, 50, 50) < -0.8


def test_no_regression_gates_together_fail_equal_models_at_most_5_percent_of_the_time():
    random = np.random.default_rng(0)
    names = ["a", "b", "c"]
    gates = parse_gates(registry.catalog(), [f"no_regression({name}.pass_rate)" for name in names])
    difficulty = random.random(60)

    def model():
        return [r for name in names for r in records(random.random(60) > difficulty, name)]

    runs = (decide(gates, model(), model(), partial=False) for _ in range(400))
    failed = sum(any(gate.status == "failed" for gate in run) for run in runs)
    assert 0 < failed / 400 <= 0.05


@pytest.mark.parametrize("units", [40, 200, 1000])
@pytest.mark.parametrize("churn", [0.02, 0.2])
def test_one_no_regression_fails_equal_models_at_most_5_percent_of_the_time(units, churn):
    draws = np.random.default_rng(1).multinomial(units, [churn, churn, 1 - 2 * churn], TRIALS)
    assert np.mean([mcnemar(lost, gained) <= 0.05 for lost, gained, _ in draws]) <= 0.05


@pytest.mark.parametrize(("units", "margin"), [(40, 0.1), (180, 0.02), (250, 0.02), (1000, 0.02)])
@pytest.mark.parametrize("churn", [0, 0.01, 0.1])
def test_within_passes_a_model_at_the_margin_at_most_about_5_percent_of_the_time(
    units, margin, churn
):
    shares = [churn + margin, churn, 1 - 2 * churn - margin]
    draws, counts = np.unique(
        np.random.default_rng(2).multinomial(units, shares, TRIALS), axis=0, return_counts=True
    )
    passes = np.array([drop_bound(lost, gained, units) <= margin for lost, gained, _ in draws])
    assert 0.005 < counts[passes].sum() / TRIALS <= 0.055


@pytest.mark.parametrize("higher", [True, False])
def test_a_case_that_is_inconclusive_in_either_run_is_never_a_gain(higher):
    good, bad = int(higher), int(not higher)
    before, after = [None, None, None, good, bad], [good, bad, None, None, None]
    change = compare(observed(before), observed(after), higher_is_better=higher)
    assert (len(change.lost), change.gained, change.inconclusive) == (2, (), 5)
