"""`--rc-replay` and `--rc-baseline`."""

import json

import pytest

from tests.support.needs import shared
from tests.support.project import HOLDS, Project, answered_row, pair_row, write_rows

NO_REGRESSION = "--rc-gate=no_regression(counterfactual.consistency)"


@pytest.fixture
def based(project):
    project.script(wrong=[])
    assert project.pytest("evals", out="base").code == 0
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
    def refusal(*flags):
        ran = based.pytest("evals", NO_REGRESSION, "--rc-baseline=base", *flags)
        assert ran.code == 4, ran
        assert not based.events("load")
        return ran.text

    assert "could not fail on 3 cases" in refusal("--rc-limit=3")
    assert "needs at least" in refusal("--rc-gate=within(counterfactual.consistency, 2%)")
    assert "would be replaced" in refusal("--rc-out=base")
    rows = [*map(pair_row, range(6)), pair_row(7, context="Other words.")]
    write_rows(based.folder / "pairs.jsonl", rows)
    assert "2 of the baseline's 8 cases are missing" in refusal()
    summary = based.folder / "base/summary.json"
    summary.write_text(json.dumps({**json.loads(summary.read_text()), "complete": False}))
    assert "not complete" in refusal()


def test_within_needs_the_drop_ruled_out(project):
    for name, wrong in (("base", 0), ("near", 1), ("far", 12)):
        write_rows(
            project.folder / f"{name}.jsonl", [answered_row(n, n >= wrong) for n in range(150)]
        )
    project.pytest("evals", "--rc-replay=base.jsonl", out="base")
    flags = ("--rc-baseline=base", "--rc-gate=within(counterfactual.consistency, 5%)")
    assert project.pytest("evals", "--rc-replay=near.jsonl", *flags).code == 0
    assert project.pytest("evals", "--rc-replay=far.jsonl", *flags).code == 1


def test_the_13b_model_regresses_from_the_70b_and_not_the_other_way_round(tmp_path):
    project = Project(tmp_path)
    project.copy_evals("counterfactual", "proofs", "saliency")
    large, small = (
        f"--rc-replay={shared(f'data/proofs/logs/{model}/llama_3hop.log')}"
        for model in ("platypus2-instruct-70b", "llama-chat-13b-q4_k_m")
    )
    gate = "--rc-gate=no_regression(proofs.strict_accuracy)"
    assert project.pytest("evals", large, out="70b").counts("proofs.strict_accuracy") == (21, 40)
    worse = project.pytest("evals", small, gate, "--rc-baseline=70b", out="13b")
    change = worse.summary["gates"][0]["change"]
    assert (worse.code, len(change["lost"]) - len(change["gained"])) == (1, 21 - 5)
    assert change["lost"][0] in worse.text
    assert project.pytest("evals", large, gate, "--rc-baseline=13b").code == 0


def test_replaying_the_comparison_study_gives_its_outcome_for_every_pair(tmp_path):
    answers = shared("data/comparison/olmo-7b-answers.jsonl")
    project = Project(tmp_path)
    project.copy_evals("counterfactual")
    ran = project.pytest("evals", "-q", f"--rc-replay={answers}", "--rc-scoring=study")
    expected = [json.loads(line)["study_outcome"] for line in answers.read_bytes().splitlines()]
    assert [record["outcome"] for record in ran.records] == expected
    assert ran.counts("counterfactual.consistency") == (3157, 9677)
    assert ran.counts("counterfactual.favours_original") == (2359, 3027)
    assert (ran.folder / "report.html").stat().st_size < 15_000_000
