"""Paired gates judge the mean, however differently two models come by it."""

from functools import cache

import numpy as np
import pytest

from reasoncheck import registry
from reasoncheck.core.metric import Observation
from reasoncheck.core.statistics import mcnemar, mean_test
from reasoncheck.results.comparison import verdicts
from reasoncheck.results.gate_syntax import parse_gates
from reasoncheck.results.paired import compare, compare_amounts
from tests.results.made_up import observed, records, repeated, run_of
from tests.results.test_early import NO_REGRESSION, watch_of

# How many of a unit's cases a model gets right, given its mean.
HABITS = {
    "slips anywhere": lambda random, sizes, mean: random.binomial(sizes, mean),
    "all or nothing": lambda random, sizes, mean: sizes * (random.random(sizes.shape) < mean),
    "finds some hard": lambda random, sizes, mean: random.binomial(
        sizes, random.beta(mean, 1 - mean, sizes.shape)
    ),
}
SIZES = {"twins": [2], "repeats": [4], "variants": [5, 6, 7, 8], "twins repeated": [16]}


def change_of(before, after, sizes):
    old, new = (
        [
            Observation(f"{unit}-{n}", str(unit), n < right)
            for unit, (right, size) in enumerate(zip(side, sizes, strict=True))
            for n in range(size)
        ]
        for side in (before, after)
    )
    return compare(old, new, higher_is_better=True)


def exact_p(drops, reach):
    """A race between two queues of exponential clocks, one clock at a time."""
    gains = [-drop for drop in drops if drop < 0] + [reach]
    wins = [1.0] * len(gains) + [0.0]
    for loss in (drop for drop in drops if drop > 0):
        for at in reversed(range(len(gains))):
            wins[at] = (gains[at] * wins[at] + loss * wins[at + 1]) / (loss + gains[at])
    return wins[0]


def test_the_saddlepoint_is_close_to_the_exact_tail():
    random = np.random.default_rng(0)
    for _ in range(100):
        drops = [*random.integers(1, 5, random.integers(1, 40)), *-random.integers(0, 9, 6)]
        assert mean_test(drops, 8) == pytest.approx(exact_p(drops, 8), rel=0.05)
    assert mean_test([1] * 4, 4) == pytest.approx(exact_p([1] * 4, 4), rel=0.05)
    assert mean_test([1] * 100_000, 2) == 0
    assert mean_test([1e-9] + [-1] * 1000, 1) == pytest.approx(1)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_whole_units_lost_and_gained_get_mcnemars_test(size):
    change = change_of([size] * 30 + [0] * 3, [0] * 9 + [size] * 24, [size] * 33)
    assert (change.p_worse, change.p_better) == (mcnemar(9, 3), mcnemar(3, 9))
    assert exact_p([size] * 9 + [-size] * 3, size) == pytest.approx(change.p_worse)


def test_twins_that_lose_two_problems_outweigh_as_many_that_gain_one():
    change = change_of([2, 1] * 50, [0, 2] * 50, [2] * 100)
    assert (change.drop, verdicts([change], 0.02)[0][1]) == (0.25, "worse")


def test_a_model_that_never_gets_some_cases_fails_beside_one_that_slips_less():
    random = np.random.default_rng(0)
    for _ in range(5):
        before = repeated(*(records(random.random(200) < 0.9) for _ in range(4)))
        now = repeated(*[records(random.random(200) < 0.7)] * 4)
        assert run_of(now, NO_REGRESSION, before=before).exit_code == 1


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize(("units", "mean"), [(20, 0.9), (60, 0.97), (200, 0.9)])
def test_a_model_that_slips_anywhere_is_rarely_worse_than_an_equal_one(sizes, units, mean):
    """Its many small losses against rare large gains are the hardest case for a test."""
    random, sizes = np.random.default_rng(1), np.resize(sizes, (400, units))
    before = HABITS["all or nothing"](random, sizes, mean)
    after = HABITS["slips anywhere"](random, sizes, mean)
    found = [mean_test(drops, sizes.max()) for drops in (before - after).tolist()]
    assert change_of(before[0], after[0], sizes[0]).p_worse == pytest.approx(found[0])
    assert np.mean(np.array(found) <= 0.05) <= 0.05


@pytest.mark.parametrize("old", HABITS)
@pytest.mark.parametrize("new", HABITS)
def test_a_model_at_the_margin_is_rarely_within_it(old, new):
    random, sizes = np.random.default_rng(2), np.resize([2, 3], (100, 60))
    sides = HABITS[old](random, sizes, 0.95), HABITS[new](random, sizes, 0.85), sizes
    assert sum(change_of(*one).worst_drop <= 0.1 for one in zip(*sides, strict=True)) <= 6


@pytest.mark.parametrize(
    ("size", "loss", "gain", "lose"),
    [(1, 1, 1, 0.15), (2, 2, 1, 2 / 15), (2, 2, 2, 0.15), (4, 4, 1, 0.12), (4, 3, 4, 6 / 35)],
)
def test_a_fall_of_10_points_on_200_units_is_caught_when_a_fifth_change(size, loss, gain, lose):
    assert (lose * loss - (0.2 - lose) * gain) / size == pytest.approx(0.1)
    caught = cache(lambda lost, gained: mean_test([loss] * lost + [-gain] * gained, size) <= 0.05)
    draws = np.random.default_rng(3).multinomial(200, [lose, 0.2 - lose, 0.8], 1000).tolist()
    assert np.mean([caught(lost, gained) for lost, gained, _ in draws]) >= 0.9


@pytest.mark.parametrize(("old", "new", "stops"), [(0.88, 0.9, 0), (0.9, 0.9, 0), (0.95, 0.7, 4)])
def test_stopping_early_weighs_a_unit_by_how_far_it_moved(old, new, stops):
    random, gates = np.random.default_rng(4), parse_gates(registry.catalog(), [NO_REGRESSION])
    planned = {"mine": {f"c{n}": [f"c{n}"] for n in range(300)}}

    def is_stopped():
        before = repeated(*[records(random.random(300) < old)] * 4)
        now = repeated(*(records(random.random(300) < new) for _ in range(4)))
        watch = watch_of(gates, planned, before)
        return any(watch.add(now[n::300]) for n in range(300))

    assert sum(is_stopped() for _ in range(4)) == stops


def test_steadily_longer_replies_are_rarely_worse_than_rare_runaways_of_the_same_mean():
    random = np.random.default_rng(5)

    def p_worse():
        steady = random.uniform(0.5, 1.5, 100)
        before, after = steady + 6 * (random.random(100) < 0.04), steady + 0.24
        both = observed(before.tolist()), observed(after.tolist())
        return compare_amounts(*both, "tokens", higher_is_better=False).p_worse

    assert np.mean([p_worse() <= 0.05 for _ in range(200)]) <= 0.05
