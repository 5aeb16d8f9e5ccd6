"""Reports and comparisons of the two studies' own outputs."""

import json

import pytest

from reasoncheck import registry
from reasoncheck.cases.files import read_rows
from reasoncheck.cli import main
from reasoncheck.core.settings import Settings
from reasoncheck.results.comparison import compare_runs
from reasoncheck.results.records import graded_record
from tests.report import runs
from tests.support import needs

LOGS = {
    "q4": "llama-chat-13b-q4_k_m",
    "q8": "llama-chat-13b-q8_0",
    "33b": "wizard-1.0-uncensored-33b",
    "70b": "platypus2-instruct-70b",
}
STRICT = "proofs.strict_accuracy"


def replayed(name, rows):
    check, settings = registry.catalog().checks[name], Settings()
    records = []
    for row in rows:
        case, outputs = check.case_from_row(row), check.outputs_from_row(row)
        records.append(graded_record(name, case, outputs, check.grade(case, outputs, settings)))
    return records


@pytest.fixture(scope="module")
def logs():
    paths = {name: needs.shared(f"data/proofs/logs/{LOGS[name]}/llama_3hop.log") for name in LOGS}
    read = registry.catalog().checks["proofs"].log_rows
    return {name: replayed("proofs", read(path)) for name, path in paths.items()}


def test_the_small_model_fails_against_the_large_one_and_its_lost_proofs_come_first(logs, reader):
    settings = {"gate": [f"no_regression({STRICT})"]}
    assert runs.run_of(logs["70b"], logs["q4"], settings=settings).verdict == "passed"
    page = reader.open(runs.run_of(logs["q4"], logs["70b"], settings=settings))
    assert page.inner_text("main h1 strong") == "Failed"
    strict = {name: {r.id for r in logs[name] if r["verdict"] == "strict"} for name in LOGS}
    lost = strict["70b"] - strict["q4"]
    assert set(reader.listed()[:19]) == lost
    assert set(reader.follow(page.get_by_role("link", name="Show the 19 lost"))) == lost


def test_the_four_models_give_the_studys_plot(logs, reader, tmp_path):
    folders = [str(runs.saved(tmp_path / name, logs[name])) for name in ("q4", "33b", "70b", "q8")]
    assert main(["compare", *folders, "-o", str(tmp_path / "c.html")]) == 0
    page = reader.open_file(tmp_path / "c.html")
    for metric, counts in ((STRICT, (5, 12, 21)), ("proofs.skip_accuracy", (11, 19, 30))):
        values = page.locator(f"#study [data-metric='{metric}'] .value").all_inner_texts()
        assert values[:3] == [f"{count / 40:.1%}" for count in counts]
        assert len(values) == 4


def test_quantization_cost_what_the_reference_verdicts_say(logs, tmp_path):
    lines = needs.shared("data/proofs/reference-verdicts.jsonl").read_text("utf-8").splitlines()
    q8, q4 = (
        {
            row["trial"]
            for row in map(json.loads, lines)
            if row["log"] == f"{LOGS[name]}/llama_3hop.log" and row["verdict"] == "strict"
        }
        for name in ("q8", "q4")
    )
    assert (len(q8 - q4), len(q4 - q8)) == (7, 1)
    folders = [runs.saved(tmp_path / name, logs[name]) for name in ("q8", "q4")]
    tables = {
        table.entry.metric.name: table
        for table in compare_runs(registry.catalog(), folders, margin=0.02).tables
    }
    standing = tables[STRICT].matchups[0]
    trials = {record.id: record["trial"] for record in logs["q8"]}
    # In trial 26 the Q8 model drops a plural ending. The reference grader counts that as invalid.
    assert {trials[name] for name in standing.change.lost} - {26} == q8 - q4
    assert {trials[name] for name in standing.change.gained} == q4 - q8
    assert standing.verdict == "worse"


def test_the_report_of_9677_pairs_is_small_and_draws_one_page(reader):
    rows = read_rows(needs.shared("data/comparison/olmo-7b-answers.jsonl"))
    page = reader.open(runs.run_of(replayed("counterfactual", rows)))
    [report] = reader.folder.iterdir()
    assert report.stat().st_size < 15_000_000
    assert page.inner_text("#case-count") == "1–25 of 9,677 cases"
    assert page.locator("*").count() < 3000
