"""The default summary fits one screen, and counts whatever it has no room for."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import reasoncheck
from reasoncheck.results.terminal import summary_lines
from tests.report import runs
from tests.results.made_up import records, run_of
from tests.results.test_verdict import LENIENT, balanced
from tests.thinking import planted

LONG = "This sentence goes on, and takes up most of a row of the screen before it ends. "


def screen(run, **how):
    return [line.text for line in summary_lines(run, Path("runs/new"), **how)]


def assert_fits(rows):
    """pytest adds a heading and its own last line."""
    assert len(rows) <= 28, "\n".join(rows)
    assert max(map(len, rows)) <= 100, "\n".join(rows)


def summary_of(text):
    """What follows pytest's dots."""
    rows = text.rpartition("[100%]")[2].strip().splitlines()
    assert " reasoncheck " in rows[0], text
    assert_fits(rows[1:-1])
    return " ".join(" ".join(rows).split())


def test_a_check_has_one_row_with_its_headline_interval_and_chance():
    rows = screen(runs.run_of(balanced(3, 4), settings={"gate": [LENIENT]}))
    (row,) = (row for row in rows if row.startswith("counterfactual."))
    assert " ".join(row.split()) == "counterfactual.consistency 75.0% 3/4 30.1% to 95.4% 50.0%"
    assert rows[-2:] == ["next: reasoncheck show runs/new p3", "report: runs/new/report.html"]


def test_a_pass_accounts_for_the_misses_that_pytest_counts():
    rows = screen(runs.run_of(balanced(3, 4), settings={"gate": [LENIENT]}))
    assert "verdict: PASSED. 1 gate held. 1 test missed, which the gates allow." in rows


@pytest.mark.parametrize("checks", [1, 12])
@pytest.mark.parametrize("failing", [0, 2, 25])
@pytest.mark.parametrize("warnings", [0, 25])
def test_each_failed_gate_and_warning_is_shown_or_counted(checks, failing, warnings):
    names = [f"check{n}" for n in range(checks)]
    now = [record for name in names for record in records([1, 0] * 5, name)]
    gates = [f"check0.pass_rate >= {bar}%" for bar in (*range(1, 9), *range(60, 60 + failing))]
    run = run_of(now, *gates, before=[replace(record, status="passed") for record in now])
    run = replace(run, warnings=[LONG * (n % 9 + 1) for n in range(warnings)])
    assert_fits(rows := screen(run))
    more = " ".join(rows).partition("more: ")[2]

    def shown_or_counted(start, noun):
        counted = re.search(rf"(\d+) {noun}", more)
        return sum(row.startswith(start) for row in rows), int(counted[1]) if counted else 0

    for start, noun, total in (
        ("gate FAILED", "failed gate", failing),
        ("  warning:", "warning", warnings),
        ("check", "check", checks),
        ("gate PASSED", "other gate", 8),
    ):
        shown, counted = shown_or_counted(start, noun)
        assert shown + counted == total
        assert shown or not total or noun == "other gate"
    assert sum(row.startswith("verdict: ") for row in rows) == 1
    in_full = "\n".join(screen(run, verbose=True))
    assert (in_full.count("gate FAILED"), in_full.count("  warning: ")) == (failing, warnings)


def test_a_long_fault_is_cut_and_says_so():
    run = replace(run_of(records([1])), verdict="failed", reasons=["x" * 5000 + LONG])
    assert_fits(rows := screen(run))
    assert "-v has the rest" in " ".join(rows)


def test_the_causes_of_the_cases_lost_stay_however_many_gates_fail():
    gates = [f"counterfactual.consistency >= {bar}%" for bar in range(70, 100)]
    rows = screen(runs.run_of(balanced(12, 20), balanced(20, 20), settings={"gate": gates}))
    assert_fits(rows)
    assert "counterfactual: Of 8 lost, 8 were wrong." in rows
    promising = [at for at, row in enumerate(rows) if row.endswith(":")]
    assert promising
    assert all(rows[at + 1].startswith("  60.0%") for at in promising)


def test_advice_that_fits_two_checks_is_given_once():
    loop = "Wait, let me check again. " * 200
    rows = screen(runs.run_of([runs.pair("p", loop, loop), runs.proof("q", loop)]))
    text = " ".join(" ".join(rows).split())
    assert (text.count("Of 1 missed, 1 looped."), text.count("More tokens will not")) == (2, 1)


def test_verbose_has_every_metric_but_no_cause_that_never_came_up():
    rows = screen(runs.run_of([runs.pair("p", runs.OLDER, "No idea.")]), verbose=True)
    names = {row.split()[0] for row in rows if row.startswith("counterfactual.")}
    assert {"counterfactual.accuracy_flipped", "counterfactual.unclear"} <= names
    assert not {f"counterfactual.{c}" for c in ("looped", "truncated", "abandoned")} & names


def test_a_check_that_graded_nothing_still_has_its_row():
    skipped = [replace(r, status="skipped", graded=False) for r in records([1, 1], "other")]
    rows = screen(run_of([*records([1]), *skipped]))
    assert ["other", "2", "skipped"] in [row.split() for row in rows]


def test_questions_and_thinking_against_a_baseline_fit_with_the_finding_on_thinking(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    finished = []
    monkeypatch.setattr(reasoncheck.Evaluation, "of", lambda run, _: finished.append(run))
    options = {"questions": planted.sums(40), "thinking_cases": 20, "no_cache": True}
    options["checks"] = ["questions", "robustness", "thinking"]
    reasoncheck.evaluate(planted.thinker(planted.works_it_out), out="base", **options)
    reasoncheck.evaluate(planted.thinker(planted.guesses), baseline="base", **options)
    for run in finished:
        assert_fits(rows := screen(run))
        assert any(row.startswith("thinking: ") for row in rows)
    assert rows[1].startswith("baseline: base")
    assert any(re.match(r"questions: Of \d+ lost", row) for row in rows)
