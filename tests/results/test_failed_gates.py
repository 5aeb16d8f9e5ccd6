"""From a failed gate to a case, and what a selection of cases may decide."""

import math
import re

import pytest

from reasoncheck.results.markdown import summary_markdown
from tests.report import runs
from tests.results.made_up import records, run_of
from tests.results.test_verdict import ABOVE, LENIENT, balanced, terminal, verdicts

MEANING = "This metric measures pairs with both questions answered correctly."
WIDE = "60.0% (12/20, 95% interval 38.7% to 78.1%)"
FELL = "fell 40.0 points, from 100.0% to 60.0% (8 lost, 0 gained)"
PAIRED = ["no_regression(counterfactual.consistency)", "within(counterfactual.consistency, 3%)"]


@pytest.mark.parametrize(
    ("gate", "start"),
    [
        (
            "counterfactual.consistency >= 90%",
            f"60.0% (12/20) is 30.0 points short of 90.0%. {MEANING}",
        ),
        ("low(counterfactual.consistency) >= 50%", f"{WIDE} may be 11.3 points short of 50.0%."),
        (ABOVE, f"{WIDE} may be 11.3 points short of chance, since guessing from word order"),
        ("counterfactual.same_answer <= 75%", "100.0% (8/8) is 25.0 points over 75.0%."),
        (PAIRED[0], f"{FELL}, which is more than noise (p = 0.0039). {MEANING}"),
        (PAIRED[1], f"{FELL}, which is not within the margin of 3.0 points. {MEANING}"),
    ],
)
def test_a_failed_gate_gives_its_shortfall_and_a_case_to_look_at(gate, start):
    run = runs.run_of(balanced(12, 20), balanced(20, 20), settings={"gate": [gate]})
    [line] = [line for line in terminal(run).splitlines() if line.startswith("gate FAILED")]
    assert line.startswith(f"gate FAILED  {gate}: {start}")
    assert "next: reasoncheck show out p12" in terminal(run)
    assert "reasoncheck show reasoncheck-run p12" in summary_markdown(run)


@pytest.mark.parametrize(("lost", "gained"), [(1, 1), (3, 3), (2, 1)])
def test_an_undecided_within_gate_says_how_many_cases_would_do(lost, gained):
    def decided(times):
        same = [1] * (100 - lost - gained)
        before, now = [1] * lost + [0] * gained + same, [0] * lost + [1] * gained + same
        gate = "within(mine.pass_rate, 3%)"
        return run_of(records(now * times), gate, before=records(before * times)).gates[0]

    said = re.search(r"100 cases are too few .* About (\d+) would do", decided(1).detail)
    hundreds = int(said[1]) / 100
    assert decided(math.ceil(hundreds)).status == "passed"
    assert decided(math.floor(hundreds / 1.2)).status == "failed"


def test_the_case_to_look_at_is_the_twin_that_went_wrong():
    def twins(second):
        return [
            runs.proof("t-a", unit="t", twin="t-b"),
            runs.proof("t-b", second, unit="t", twin="t-a"),
        ]

    run = runs.run_of(twins(runs.SKIPS), settings={"gate": ["proofs.consistency >= 50%"]})
    assert run.gates[0].against == ("t-b",)


def test_the_markdown_shows_three_lost_cases_with_both_replies():
    markdown = summary_markdown(runs.run_of(runs.pairs({0}, 6), runs.pairs(range(6), 6)))
    assert markdown.count("### Lost: ") == 3
    question = f"- Who is younger, {runs.OLDER} or {runs.YOUNGER}?"
    assert (
        markdown.count(f"{question}\n  - Baseline: {runs.YOUNGER}\n  - This run: {runs.OLDER}") == 3
    )
    assert 'A case is "lost", or has "regressed", when' in markdown


def test_a_gate_that_did_not_run_is_not_counted():
    gates = [LENIENT, ABOVE, "proofs.accuracy >= 5%"]
    run = runs.run_of(balanced(0, 2), settings={"gate": gates, "partial": True})
    assert run.reasons[0] == "1 of 2 gates failed, and 1 did not run."


def selected(now, gates, baseline=None, **settings):
    case_sets = {"counterfactual": {"count": len(now), "available": 40}}
    return runs.run_of(now, baseline, settings={"gate": gates, **settings}, case_sets=case_sets)


@pytest.mark.parametrize(("right", "total", "code"), [(2, 2, 0), (1, 2, 1), (30, 32, 1)])
def test_a_selection_passes_no_gate_of_a_baseline_and_fails_on_any_miss(right, total, code):
    gates = [*PAIRED, LENIENT, "proofs.accuracy >= 5%"]
    run = selected(balanced(right, total), gates, balanced(40, 40))
    assert (run.exit_code, {gate.status for gate in run.gates}) == (code, {"not_run"})
    assert len(run.gates[0].change.lost) == total - right
    assert all("decides nothing about the release" in text for text in verdicts(run))
    assert run.outcome == ("failed" if code else "passed on the selected cases only")


def test_a_selection_can_show_a_regression():
    run = selected(balanced(0, 6), PAIRED, balanced(40, 40))
    assert [gate.status for gate in run.gates] == ["failed", "not_run"]


def test_a_suites_gate_does_not_pass_on_a_selection():
    run = selected(balanced(30, 32), [LENIENT, f"release: {ABOVE}"], suite="release")
    assert (run.exit_code, run.gates[1].status) == (1, "not_run")


def test_a_failing_case_that_is_picked_out_fails_whatever_the_gates_excuse():
    assert selected(balanced(0, 2)[:1], [LENIENT]).exit_code == 1
    assert selected(balanced(1, 2), [LENIENT]).outcome == "passed on the selected cases only"


def test_a_selection_of_ones_own_tests_decides_nothing_either():
    run = runs.run_of(
        records([1] * 8),
        records([1] * 9),
        settings={"gate": ["no_regression(mine.pass_rate)"]},
        case_sets={"mine": {"count": 8, "available": 9}},
    )
    assert (run.outcome, run.gates[0].status) == ("passed on the selected cases only", "not_run")
