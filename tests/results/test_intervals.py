import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from reasoncheck.results.estimate import estimate
from tests.results.made_up import observed


@given(st.lists(st.booleans(), min_size=1, max_size=300))
def test_the_interval_is_scipys_wilson_interval(values):
    measured = estimate(observed(values))
    expected = binomtest(sum(values), len(values)).proportion_ci(method="wilson")
    assert (measured.count, measured.total) == (sum(values), len(values))
    assert (measured.low, measured.high) == pytest.approx(tuple(expected))


def test_two_twins_are_one_unit():
    twins = estimate(observed([1, 1, 0, 0] * 10, per_unit=2))
    singles = estimate(observed([1, 0] * 10))
    assert (twins.total, twins.units) == (40, 20)
    assert (twins.low, twins.high) == (singles.low, singles.high)


def test_inconclusive_cases_are_counted_apart():
    measured = estimate(observed([1, None, 0, None, 1]))
    assert (measured.count, measured.total, measured.inconclusive) == (2, 3, 2)
    assert estimate(observed([None])).value is None
