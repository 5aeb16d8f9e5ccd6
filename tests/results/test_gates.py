from dataclasses import replace

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Metric, each
from reasoncheck.results.catalog import CheckMetric
from reasoncheck.results.gate_syntax import Gate, parse_gates
from reasoncheck.results.gates import decide
from tests.report import runs
from tests.results.made_up import records, run_of

SEVEN_OF_TEN = records([1] * 7 + [0] * 3)


@pytest.mark.parametrize(
    ("gate", "holds"),
    [
        ("mine.pass_rate >= 70%", True),
        ("mine.pass_rate>=0.7", True),
        ("mine.pass_rate >= 70.01 %", False),
        ("mine.pass_rate >= .7", True),
        ("low(mine.pass_rate) >= 39%", True),
        ("low(mine.pass_rate) >= 40%", False),
        ("counterfactual.unclear <= 30%", True),
        ("counterfactual.unclear <= 29%", False),
        ("high(counterfactual.unclear) <= 61%", True),
        ("high( counterfactual.unclear ) <= 60%", False),
        ("proofs.accuracy >= 0%", False),
    ],
)
def test_thresholds(gate, holds):
    pairs = [runs.pair(f"p{n}", *["Hm."] * 2 * (n < 3)) for n in range(10)]
    assert run_of(SEVEN_OF_TEN + pairs, gate).exit_code == (0 if holds else 1)


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("proofs.accuracy >= 70", "write 70%"),
        ("proofs.accuracy >= 101%", "0% to 100%"),
        ("proofs.accuracy > 0.5", "METRIC >= 70%"),
        ("proofs.accuracy >= nan", "METRIC >= 70%"),
        ("proofs.accuracy >= 5% or 1", "METRIC >= 70%"),
        ("proofs.accuracy", "in quotes"),
        ("", "METRIC >= 70%"),
        ("proof.acuracy >= 5%", "Did you mean proofs.accuracy?"),
        ("same_answer <= 5%", "Did you mean counterfactual.same_answer?"),
        ("proofs.pass_rate >= 5%", "no metric"),
        ("proofs.accuracy[depth=3] >= 5%", "Use hops"),
        ("high(proofs.accuracy) >= 5%", "easier to pass"),
        ("low(proofs.accuracy) <= 5%", "easier to pass"),
        ("within(proofs.accuracy, 0%)", "above 0%"),
        ("within(proofs.accuracy, 1)", "below 100%"),
        ("no_regression(counterfactual.favours_original)", "cannot regress"),
        ("within(counterfactual.same_answer, 5%)", "other cases in each run"),
    ],
)
def test_a_bad_gate_names_its_remedy(gate, words):
    with pytest.raises(UsageError, match="bad gate") as refusal:
        parse_gates(registry.catalog(), [gate])
    assert words in str(refusal.value)


def test_every_metric_has_a_full_and_unique_name():
    names = [
        metric.name for check in registry.catalog().checks.values() for metric in check.metrics
    ]
    assert [registry.catalog().find(name).metric.name for name in names] == names
    assert all("." in name for name in names)
    for check in registry.catalog().checks.values():
        assert {name for by in check.breakdowns for name in by.metrics} <= set(names)


def test_holms_correction_spans_the_no_regression_gates():
    before = records([1] * 40) + records([1] * 40, "other")
    now = records([0] * 5 + [1] * 35) + records([1] * 40, "other")
    gate = "no_regression(mine.pass_rate)"
    assert run_of(now, gate, before=before).exit_code == 1
    assert run_of(now, gate, "no_regression( mine.pass_rate )", before=before).exit_code == 1
    both = run_of(now, gate, "no_regression(other.pass_rate)", before=before)
    assert (both.exit_code, both.gates[0].change.detectable) == (0, 6 / 40)


@pytest.mark.parametrize(("cases", "warned"), [(20, True), (1000, False)])
def test_no_regression_warns_when_it_holds_for_want_of_cases(cases, warned):
    now = records([0] * 3 + [1] * (cases - 3))
    (gate,) = run_of(now, "no_regression(mine.pass_rate)", before=records([1] * cases)).gates
    assert (gate.status, gate.warning is not None) == ("passed", warned)


@pytest.mark.parametrize(
    ("kind", "at_least", "share"),
    [("value", True, 0.5), ("value", False, 0.5), ("low", True, 0.2), ("no_regression", False, 0)],
)
def test_no_gate_passes_on_the_few_cases_that_were_conclusive(kind, at_least, share):
    ideal = 1 if at_least or kind == "no_regression" else 0
    metric = Metric("mine.aligned", "", each(lambda r: ideal if r.status == "passed" else None))
    gate = Gate("the gate", kind, CheckMetric("mine", metric), at_least, share)

    def status(conclusive):
        graded = records([1] * conclusive + [0] * (40 - conclusive))
        return decide([gate], graded, graded, partial=False)[0].status

    assert (status(39), status(8)) == ("passed", "failed")


def with_ungraded(count, status):
    whole = records([1] * 40)
    return [replace(record, status=status, graded=False) for record in whole[:count]] + whole[
        count:
    ]


@pytest.mark.parametrize("gate", ["mine.pass_rate >= 90%", "no_regression(mine.pass_rate)"])
def test_no_gate_passes_on_the_few_cases_that_were_not_skipped(gate):
    (few,) = run_of(with_ungraded(2, "skipped"), gate, before=records([1] * 40)).gates
    assert (few.status, few.detail.endswith("2 cases not graded")) == ("passed", True)
    assert run_of(with_ungraded(9, "skipped"), gate, before=records([1] * 40)).exit_code == 1


def test_no_comparison_passes_on_the_few_cases_that_its_baseline_graded():
    run = run_of(
        records([1] * 40), "no_regression(mine.pass_rate)", before=with_ungraded(20, "error")
    )
    assert (run.exit_code, "not graded in the baseline" in run.gates[0].detail) == (1, True)


def test_a_pass_says_what_it_does_not_cover():
    run = run_of(SEVEN_OF_TEN + records([0], "other"), "mine.pass_rate >= 60%")
    assert run.reasons == ["1 gate held.", "No gate covers the misses in other."]
