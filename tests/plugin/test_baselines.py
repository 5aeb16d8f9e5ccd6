"""`--rc-replay` and `--rc-baseline`."""

import json

import pytest

from reasoncheck import UsageError, evaluate
from tests.support.needs import shared
from tests.support.project import HOLDS, answered_row, pair_row, write_rows

GATE = "no_regression(counterfactual.consistency)"
NO_REGRESSION = f"--rc-gate={GATE}"


@pytest.fixture
def based(project):
    project.script(wrong=[])
    assert project.evaluate(out="base").passed
    project.script(weights="worse", wrong=[0, 1, 2, 3, 4])
    return project


def test_a_runs_own_cases_replay_to_the_same_records(project):
    project.script(too_long="Ash5")
    records = project.pytest("evals", HOLDS).records
    project.script()
    again = project.pytest("evals", HOLDS, "--rc-replay=reasoncheck-run/cases.jsonl", "-n2")
    assert (again.code, again.records) == (3, records)
    assert not project.events("load")


def test_a_regression_fails_and_the_baseline_is_graded_afresh(based):
    stored = based.folder / "base/cases.jsonl"
    rows = [json.loads(line) for line in stored.read_text().splitlines()]
    write_rows(stored, [{**row, "status": "missed", "outcome": "reversed"} for row in rows])
    ran = based.pytest("evals", NO_REGRESSION, "--rc-baseline=base", "--rc-system=Be brief.")
    assert ran.code == 1
    assert ran.summary["gates"][0]["change"]["lost"] == ["p0", "p1", "p2", "p3", "p4"]
    assert ran.summary["baseline"]["differences"] == {"system": [None, "Be brief."]}


def test_a_baseline_that_cannot_serve_is_refused_before_the_model_loads(based):
    def refusal(**options):
        with pytest.raises(UsageError) as refused:
            based.evaluate(**{"gate": GATE, "baseline": "base", **options})
        return str(refused.value)

    ran = based.pytest("evals", NO_REGRESSION, "--rc-baseline=base", "--rc-out=base")
    assert (ran.code, "would be replaced" in ran.text) == (4, True), ran
    ran = based.pytest("evals", NO_REGRESSION, "--rc-baseline=base", "--rc-limit=3")
    assert (ran.code, "could not fail on 3 cases" in ran.text) == (4, True), ran
    assert "needs at least" in refusal(gate="within(counterfactual.consistency, 2%)")
    rows = [*map(pair_row, range(6)), pair_row(7, context="Other words.")]
    write_rows(based.folder / "pairs.jsonl", rows)
    assert "2 of the baseline's 8 cases are missing" in refusal()
    summary = based.folder / "base/summary.json"
    summary.write_text(json.dumps({**json.loads(summary.read_text()), "complete": False}))
    assert "not complete" in refusal()
    assert not based.events("load")


def counts(run, metric):
    return run.metrics[metric].count, run.metrics[metric].total


def test_within_needs_the_drop_ruled_out(tmp_path):
    base, near, far = (
        write_rows(tmp_path / f"{wrong}.jsonl", [answered_row(n, n >= wrong) for n in range(150)])
        for wrong in (0, 1, 12)
    )
    options = {"baseline": base, "gate": "within(counterfactual.consistency, 5%)"}
    assert evaluate(replay=near, **options).passed
    assert not evaluate(replay=far, **options).passed


def test_the_13b_model_regresses_from_the_70b_and_not_the_other_way_round(tmp_path):
    large, small = (
        shared(f"data/proofs/logs/{model}/llama_3hop.log")
        for model in ("platypus2-instruct-70b", "llama-chat-13b-q4_k_m")
    )
    gate = "no_regression(proofs.strict_accuracy)"
    best = evaluate(replay=large, out=tmp_path / "70b")
    assert counts(best, "proofs.strict_accuracy") == (21, 40)
    worse = evaluate(replay=small, gate=gate, baseline=best.folder, out=tmp_path / "13b")
    change = worse.summary["gates"][0]["change"]
    assert (worse.passed, len(change["lost"]) - len(change["gained"])) == (False, 21 - 5)
    assert evaluate(replay=large, gate=gate, baseline=worse.folder).passed


def test_replaying_the_comparison_study_gives_its_outcome_for_every_pair(tmp_path):
    answers = shared("data/comparison/olmo-7b-answers.jsonl")
    run = evaluate(replay=answers, scoring="study", out=tmp_path)
    expected = [json.loads(line)["study_outcome"] for line in answers.read_bytes().splitlines()]
    assert [case["outcome"] for case in run.cases] == expected
    assert counts(run, "counterfactual.consistency") == (3157, 9677)
    assert counts(run, "counterfactual.favours_original") == (2359, 3027)
    assert (tmp_path / "report.html").stat().st_size < 15_000_000
