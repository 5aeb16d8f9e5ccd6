"""What the verdict says, in the terminal and in `summary.md`."""

import re
from pathlib import Path

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Findings, Metric
from reasoncheck.core.run_options import RunOptions
from reasoncheck.results.gate_syntax import gates_for, parse_gates
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.terminal import summary_lines
from tests.report import runs
from tests.results.made_up import records, refusal, run_of

LENIENT = "counterfactual.unclear <= 50%"
ABOVE = "above_chance(counterfactual.consistency)"


def terminal(run):
    """The default summary, with each wrapped or indented row joined to the one above."""
    return re.sub(r"\n +", " ", "\n".join(line.text for line in summary_lines(run, Path("out"))))


def verdicts(run):
    """The terminal from its verdict on, and the Markdown before its first table."""
    markdown = summary_markdown(run).partition("\n| ")[0].replace("\\", "")
    return terminal(run).partition("verdict: ")[2], markdown


def balanced(right, total):
    """Pairs in which the older one is named first and second by turns."""
    turned = {
        key: f"Who is {term}, {runs.YOUNGER} or {runs.OLDER}?"
        for key, term in (("question", "older"), ("flipped_question", "younger"))
    }
    return [
        runs.pair(f"p{n}", runs.OLDER, runs.YOUNGER if n < right else runs.OLDER, **fields)
        for n, fields in enumerate([{}, turned] * (total // 2))
    ]


def test_a_pass_at_chance_says_so():
    run = runs.run_of(balanced(0, 4), settings={"gate": [LENIENT]})
    assert run.exit_code == 0
    for text in verdicts(run):
        assert "passed, but no better than chance" in text.lower().splitlines()[0]
        assert "counterfactual.consistency (0.0% against 50.0%)" in text
    good = runs.run_of(balanced(3, 4), settings={"gate": [LENIENT]})
    assert (good.outcome, good.warnings) == ("passed", [])


@pytest.mark.parametrize(
    ("gate", "values"),
    [
        ("no_regression(mine.pass_rate)", [0] * 500),
        ("mine.pass_rate >= 0%", [1] * 4),
    ],
)
def test_a_gate_that_could_not_have_failed_says_so(gate, values):
    for text in verdicts(run_of(records(values), gate, before=records(values))):
        assert "with a warning" in text
        assert f"{gate}: this could not have failed" in text


def test_a_checks_warnings_reach_the_verdict(monkeypatch):
    found = Findings(warnings=("Half were cut off.",))
    monkeypatch.setattr(
        type(registry.catalog().checks["counterfactual"]), "findings", lambda *_: found
    )
    assert all("Half were cut off." in text for text in verdicts(runs.run_of(balanced(2, 2))))


@pytest.mark.parametrize(("right", "status"), [(0, "failed"), (26, "failed"), (27, "passed")])
def test_above_chance_needs_the_low_end_above_the_best_level(right, status):
    [gate] = runs.run_of(balanced(right, 40), settings={"gate": [ABOVE]}).gates
    assert gate.status == status


def test_a_group_has_its_own_chance_level():
    gates = [f"above_chance(counterfactual.consistency[position={p}])" for p in ("first", "second")]
    run = runs.run_of(balanced(20, 20), settings={"gate": gates})
    # Where the older one comes first, word order alone gets every pair right.
    assert [gate.status for gate in run.gates] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("above_chance(proofs.readable)", "no chance level"),
        ("above_chance(proofs.readable[hops=2])", "no chance level"),
        ("above_chance(mine.pass_rate)", "no chance level"),
        (f"relase: {ABOVE}", 'no suite "relase"'),
        (f"release smoke: {ABOVE}", "commas between"),
        (f": {ABOVE}", "no suite"),
        ("release: proofs.acuracy >= 5%", "Did you mean"),
    ],
)
def test_a_bad_gate_is_refused_whatever_the_suite(gate, words):
    with pytest.raises(UsageError, match=words):
        gates_for(registry.catalog(), RunOptions(gate=(gate,)))


def test_a_gate_applies_to_the_suites_that_it_names():
    def run(suite, *gates):
        return runs.run_of(balanced(0, 4), settings={"gate": list(gates), "suite": suite})

    assert run("release", LENIENT, f"release: {ABOVE}").exit_code == 1
    assert run("smoke", LENIENT, f"release , smoke : {ABOVE}").exit_code == 1
    smoke = run("smoke", LENIENT, f"release: {ABOVE}")
    assert (smoke.exit_code, len(smoke.gates)) == (0, 1)
    assert all("1 gate for release did not apply" in text for text in verdicts(smoke))
    assert "no gate applies" in run("smoke", f"release: {ABOVE}").reasons[0]
    assert len(run("release", ABOVE, f"release: {ABOVE}").gates) == 1
    assert (
        parse_gates(registry.catalog(), ["counterfactual.consistency[dataset=a:b] >= 1%"])[0].suites
        == ()
    )


def test_what_was_left_out_is_said_once_and_for_a_check_with_no_cases():
    noted = {"name": "own.csv", "left_out": {"no term": 9}, "notes": ["Nine have no term."]}
    counted = {"name": "p.jsonl", "left_out": {"unsound": 2, "too long": 1}}
    case_sets = {
        "counterfactual": {"count": 2, "origins": [noted]},
        "saliency": {"count": 0, "origins": [noted, counted]},
    }
    run = runs.run_of(balanced(2, 2), case_sets=case_sets)
    for text in (terminal(run), summary_markdown(run)):
        assert text.count("Nine have no term.") == 1
        assert "p.jsonl: 3 left out (unsound: 2; too long: 1)." in text
        assert "no term: 9" not in text


@pytest.mark.parametrize("shared", [records([1]), []])
def test_a_check_that_the_baseline_lacks_is_new(shared):
    now, before = [*shared, *records([1], "later")], records([1])
    run = run_of(now, "later.pass_rate >= 50%", before=before)
    assert run.exit_code == 0
    assert all("later check is new" in text for text in (terminal(run), summary_markdown(run)))
    assert "baseline graded none" in refusal("no_regression(later.pass_rate)", now, before)


@pytest.mark.parametrize(
    ("suite", "right", "total", "said"),
    [
        ("release", 40, 40, True),
        ("release", 39, 40, True),
        ("release", 36, 40, False),
        ("release", 4, 4, False),
        ("smoke", 40, 40, False),
    ],
)
def test_a_model_at_the_ceiling_of_release_is_pointed_to_hard(
    monkeypatch, suite, right, total, said
):
    check = registry.catalog().checks["counterfactual"]
    ladder = Metric("counterfactual.rungs", "", lambda _: (), quantity="hops", fit=lambda _: None)
    monkeypatch.setattr(type(check), "metrics", (*check.metrics, ladder))
    others = records([1] * 40)
    run = runs.run_of([*balanced(right, total), *others], settings={"suite": suite})
    for text in verdicts(run):
        assert ("ceiling" in text, "--rc-suite=hard" in text) == (said, said)
        assert "mine.pass_rate" not in text


def test_a_model_that_fell_from_its_baseline_is_not_at_the_ceiling():
    run = runs.run_of(balanced(114, 120), balanced(120, 120), settings={"suite": "release"})
    assert run.warnings == []
