"""Metrics that count tokens or hops: their intervals, their gates and how they are written."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from reasoncheck import Check, SimpleCase, registry
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Fit, Metric, each
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.estimate import estimate
from reasoncheck.results.gate_syntax import parse_gates
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.paired import compare_amounts, units_needed
from reasoncheck.results.summary import metrics_csv, summary_json
from tests.results.made_up import observed, records, run_of

LENGTH = Metric("mine.length", "", each(lambda r: r["n"]), "lower", quantity="tokens")
DEPTH = Metric("mine.depth", "", each(lambda r: 1), quantity="hops", fit=lambda rs: rs[0]["fit"])


class Mine(Check):
    name = "mine"
    case_type = SimpleCase
    metrics = (Catalog().metrics_of("mine")[0], LENGTH, DEPTH)


@pytest.fixture(autouse=True)
def metrics(monkeypatch):
    monkeypatch.setitem(registry.catalog().checks, "mine", Mine())


def counted(lengths, fit=None):
    made = zip(records([1] * len(lengths)), lengths, strict=True)
    return [replace(record, data={"n": n, "fit": fit}) for record, n in made]


@pytest.mark.parametrize(
    ("gate", "lengths", "fit", "holds"),
    [
        ("mine.length <= 500", [400, 600], None, True),
        ("mine.length <= 499.5", [400, 600], None, False),
        ("high(mine.length) <= 500", [400] * 2, None, False),
        ("high(mine.length) <= 500", [400] * 40, None, True),
        ("mine.length <= 500", [1] * 99 + [None], None, False),
        ("low(mine.depth) >= 8", [1], Fit(11, 8, 16), True),
        ("low(mine.depth) >= 8", [1], Fit(11, 4, 16), False),
        ("mine.depth >= 32", [1], Fit(32, 16, math.inf, True), True),
        ("mine.depth >= 33", [1], Fit(32, 16, math.inf, True), False),
        ("mine.depth <= 40", [1], Fit(32, 16, math.inf, True), False),
        ("mine.depth >= 0", [1], None, False),
        ("mine.depth <= 99", [1], None, False),
    ],
)
def test_thresholds(gate, lengths, fit, holds):
    assert run_of(counted(lengths, fit), gate).exit_code == (0 if holds else 1)


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("mine.length <= 50%", "counts tokens"),
        ("within(mine.length, 20)", "as a percentage"),
        ("no_regression(mine.depth)", "cannot regress"),
    ],
)
def test_bad_gates(gate, words):
    with pytest.raises(UsageError, match=words):
        parse_gates(registry.catalog(), [gate])


def test_a_bar_on_a_quantity_may_point_either_way():
    assert "Check the sign" in run_of(counted([400]), "mine.length >= 9").gates[0].warning


def test_a_quantity_is_written_as_one():
    lengths, fit = [1200, 1300], Fit(32, 16, math.inf, True)
    run = run_of(
        counted(lengths, fit), "mine.depth >= 8", "mine.length <= 9", before=counted([0, 0])
    )
    assert "beyond 32 hops" in summary_markdown(run)
    assert "16 or more" in summary_markdown(run)
    assert "1,250 tokens" in summary_markdown(run)
    depth = json.loads(json.dumps(summary_json(run), allow_nan=False))["metrics"]["mine.depth"]
    assert [depth[key] for key in ("value", "high", "beyond", "quantity")] == [
        32,
        None,
        True,
        "hops",
    ]
    assert "mine.depth,32,2,2,16,\n" in metrics_csv(run)


@pytest.mark.parametrize(
    ("factor", "statuses"),
    [(1, "passed passed passed"), (1.1, "failed passed passed"), (1.3, "failed failed passed")],
)
def test_the_margin_is_relative(factor, statuses):
    before = list(range(100, 300))
    gates = ("no_regression(mine.length)", "within(mine.length, 20%)", "within(mine.length, 200%)")
    run = run_of(counted([n * factor for n in before]), *gates, before=counted(before))
    assert [gate.status for gate in run.gates] == statuses.split()
    assert run.gates[1].change.drop == pytest.approx(factor - 1)
    unknown = run_of(counted([None, *before[1:]]), *gates, before=counted(before))
    assert {gate.status for gate in unknown.gates} == {"failed"}


def change(before, after):
    return compare_amounts(observed(before), observed(after), "tokens", higher_is_better=False)


def test_units_needed_is_the_fewest_that_can_pass():
    same = [7] * units_needed(0.2, "tokens")
    assert change(same, same).worst_drop <= 0.2 < change(same[1:], same[1:]).worst_drop


@pytest.mark.parametrize(("units", "skew"), [(20, 0.5), (40, 1), (100, 1)])
def test_intervals_and_gates_hold_their_level_on_skewed_lengths(units, skew):
    random = np.random.default_rng(0)
    one, other = random.lognormal(0, skew, (2, 300, units))
    twins = np.repeat(one, 2, axis=1).tolist()
    intervals = [estimate(observed(row, per_unit=2), "tokens") for row in twins]
    assert np.mean([e.low <= math.exp(skew**2 / 2) <= e.high for e in intervals]) >= 0.95
    equal = [change(*both) for both in zip(one.tolist(), other.tolist(), strict=True)]
    assert np.mean([c.p_worse <= 0.05 for c in equal]) <= 0.075
    assert all((c.p_worse <= 0.05) == (c.drop >= c.detectable) for c in equal)
    longer = one * other * 1.2 / math.exp(skew**2 / 2)
    at_margin = [change(*both) for both in zip(one.tolist(), longer.tolist(), strict=True)]
    assert np.mean([c.worst_drop <= 0.2 for c in at_margin]) <= 0.06


@pytest.mark.parametrize("units", [40, 100, 250])
@pytest.mark.parametrize(("steady", "runaway"), [(0, 6), (0.1, 6), (0.15, 3)])
def test_within_holds_its_level_when_a_few_replies_run_away(units, steady, runaway):
    random = np.random.default_rng(0)
    before = random.uniform(0.5, 1.5, (100, units))
    rare = random.random(before.shape) < (0.2 - steady) / runaway
    after = before * (1 + steady) + runaway * rare
    at_margin = [change(*both) for both in zip(before.tolist(), after.tolist(), strict=True)]
    assert np.mean([c.worst_drop <= 0.2 for c in at_margin]) <= 0.06
