"""From a failed gate to a case, and what a selection of cases may decide."""

import pytest

from reasoncheck.results.markdown import summary_markdown
from tests.report import runs
from tests.results.made_up import records
from tests.results.test_verdict import ABOVE, LENIENT, balanced, terminal, verdicts

MEANING = "(pairs with both questions answered correctly)"
PAIRED = ["no_regression(counterfactual.consistency)", "within(counterfactual.consistency, 3%)"]


@pytest.mark.parametrize(
    ("gate", "start"),
    [
        (
            "counterfactual.consistency >= 90%",
            f"30.0 points short of 90.0% {MEANING}: 60.0% (12/20)",
        ),
        ("low(counterfactual.consistency) >= 50%", f"may be 11.3 points short of 50.0% {MEANING}"),
        (ABOVE, f"may be 11.3 points short of chance {MEANING}"),
        ("counterfactual.same_answer <= 75%", "25.0 points over 75.0% (failed pairs that"),
        *((gate, f"fell 40.0 points, from 100.0% to 60.0% {MEANING}; 8 lost") for gate in PAIRED),
    ],
)
def test_a_failed_gate_leads_with_the_shortfall_and_ends_with_a_case(gate, start):
    run = runs.run_of(balanced(12, 20), balanced(20, 20), settings={"gate": [gate]})
    [line] = [line for line in terminal(run).splitlines() if line.startswith("gate FAILED")]
    assert line.startswith(f"gate FAILED  {gate}: {start}")
    assert line.endswith("reasoncheck show out p12")
    assert "reasoncheck show reasoncheck-run p12" in summary_markdown(run)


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
