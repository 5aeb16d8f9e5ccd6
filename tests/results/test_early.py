"""Stopping early is quick on a bad model, and keeps the false alarms within 5% in all."""

import random
from dataclasses import replace
from statistics import median

import pytest

from reasoncheck import registry
from reasoncheck.core.metric import Metric, Observation, each
from reasoncheck.results.catalog import CheckMetric
from reasoncheck.results.early import Watch
from reasoncheck.results.gate_syntax import Gate, parse_gates
from reasoncheck.results.gates import decide
from tests.report import runs
from tests.results.made_up import records
from tests.results.test_verdict import ABOVE, LENIENT, balanced

NO_REGRESSION = "no_regression(mine.pass_rate)"


def watch_of(gates, planned, before):
    return Watch(registry.catalog(), gates, planned, before or ())


def stop(gates, now, before=None, planned=None):
    """After how many units, which are single cases, the run stops, and with what words."""
    units = {str(n): ["case"] for n in range(planned or len(now))}
    watch = watch_of(gates, {now[0].check: units}, before)
    said = ((n, watch.add([record])) for n, record in enumerate(now, 1))
    return next(((n, words) for n, words in said if words), (None, None))


@pytest.mark.parametrize("right", [0, 0.25])
def test_a_collapsed_or_guessing_model_fails_the_release_pairs_soon(right):
    dice, gates = random.Random(0), parse_gates(registry.catalog(), [LENIENT, ABOVE])
    kinds = (balanced(0, 2), balanced(2, 2))

    def stopped():
        drawn = [dice.choice(kinds[dice.random() < right]) for _ in range(400)]
        return stop(gates, drawn, planned=1000)

    stops = [stopped() for _ in range(11)]
    assert max(n for n, _ in stops) <= (300 if right else 50)
    assert median(n for n, _ in stops) <= 150
    assert f'the gate "{ABOVE}" is certain to fail: after {stops[0][0]} of 1,000' in stops[0][1]


@pytest.mark.parametrize(
    ("gate", "most"), [(NO_REGRESSION, 120), ("within(mine.pass_rate, 2%)", 300)]
)
def test_a_10_point_drop_is_stopped(gate, most):
    dice, before = random.Random(1), records([1] * 500)
    drawn = (records([dice.random() > 0.1 for _ in before]) for _ in range(9))
    assert (
        median(
            stop(parse_gates(registry.catalog(), [gate]), now, before, 1000)[0] or 999
            for now in drawn
        )
        <= most
    )


def test_equal_models_fail_early_or_at_the_end_at_most_5_percent_of_the_time():
    dice, gates = random.Random(2), parse_gates(registry.catalog(), [NO_REGRESSION])
    early = either = 0
    for _ in range(300):
        now, before = (records([dice.random() < 0.5 for _ in range(60)]) for _ in range(2))
        stopped = stop(gates, now, before)[0] is not None
        [final] = decide(gates, now, before, partial=False, stop_early=True)
        early, either = early + stopped, either + (stopped or final.status == "failed")
    assert early <= 3
    assert 0 < either <= 15


def test_the_final_test_gives_up_what_stopping_may_spend():
    before, now = records([1] * 10 + [0] * 3), records([0] * 10 + [1] * 3)
    gates = parse_gates(registry.catalog(), [NO_REGRESSION])
    found = [decide(gates, now, before, partial=False, stop_early=early) for early in (False, True)]
    assert [(round(d.change.p_worse, 3), d.status) for [d] in found] == [
        (0.046, "failed"),
        (0.046, "passed"),
    ]


@pytest.mark.parametrize("at_least", [True, False])
def test_a_threshold_that_just_holds_is_hardly_ever_stopped_in_any_order(at_least):
    dice, now = random.Random(3), records([1] * 42 + [0] * 18)
    (gate,) = parse_gates(registry.catalog(), ["mine.pass_rate >= 70%"])
    gates = [replace(gate, at_least=at_least)]
    assert sum(stop(gates, dice.sample(now, 60))[0] is not None for _ in range(300)) <= 3


def test_a_gate_that_can_no_longer_hold_stops_at_once():
    now = records([1, 1, 0, 1, 0] + [1] * 5)
    assert stop(parse_gates(registry.catalog(), ["mine.pass_rate >= 100%"]), now)[0] == 3
    assert stop(parse_gates(registry.catalog(), ["mine.pass_rate >= 90%"]), now)[0] == 5
    assert stop(parse_gates(registry.catalog(), ["mine.pass_rate >= 80%"]), now)[0] is None


def test_a_metric_or_chance_level_that_does_not_add_up_by_unit_is_left_to_the_end():
    def commonest(seen):
        odd = sum(int(record.id[1:]) % 2 for record in seen) / len(seen)
        return {"the commonest answer": max(odd, 1 - odd)}

    def with_company(seen):
        return [Observation(record.id, record.unit, len(seen) > 1) for record in seen]

    passed = each(lambda record: record.status == "passed")
    for kind, metric in (
        ("above_chance", Metric("mine.a", "", passed, chance=commonest)),
        ("value", Metric("mine.b", "", with_company)),
    ):
        gates, now = (
            [Gate("g", kind, CheckMetric("mine", metric), True, 0.5)],
            records([1, 1, 0] * 60),
        )
        assert decide(gates, now, [], partial=False)[0].status == "passed"
        assert stop(gates, now)[0] is None


def test_errors_are_no_evidence():
    errors = [replace(runs.pair("a"), status="error", graded=False)] * 200
    assert (
        stop(parse_gates(registry.catalog(), [ABOVE, "counterfactual.consistency >= 90%"]), errors)[
            0
        ]
        is None
    )
