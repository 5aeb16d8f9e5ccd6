"""`evals/test_saliency.py` on its own, from the model to the gates."""

import json
import subprocess
import sys
from statistics import median_low

import pytest

from tests.support.needs import ROOT
from tests.support.tiny_models import save_llama


def run(out, *flags):
    command = [sys.executable, "-m", "pytest", "evals/test_saliency.py", "-p", "no:cacheprovider"]
    own = ["-o", "rc_gate=", f"--rc-out={out}", f"--rc-cache={out.parent / 'cache'}"]
    done = subprocess.run([*command, *own, *flags], cwd=ROOT, capture_output=True, text=True)
    assert (out / "summary.json").exists(), done.stdout + done.stderr
    return done.returncode, json.loads((out / "summary.json").read_text())["metrics"]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saliency")
    model = f"--rc-model={save_llama(folder / 'model')}"
    flags = ["--rc-saliency-pairs=3", "--rc-max-tokens=2", "--rc-gate=saliency.converged >= 100%"]
    code, metrics = run(folder / "run", model, *flags)
    assert code == 0
    return folder / "run" / "cases.jsonl", metrics


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_overlap_needs_no_other_check(first):
    cases, metrics = first
    assert {name.partition(".")[0] for name in metrics} == {"saliency"}
    assert metrics["saliency.overlap"]["total"] == 3
    aligned = [record["aligned"] for record in records_in(cases)]
    assert (metrics["saliency.alignment"]["count"], len(aligned)) == (sum(aligned), 6)


def test_a_gate_cannot_pass_on_the_few_that_converged(first, tmp_path):
    cases, _ = first

    def error_share(record):
        total = sum(abs(word["score"] or 0) for word in record["words"])
        return record["attribution"]["error"] / total

    aligned = [record for record in records_in(cases) if record["aligned"]]
    tolerance = median_low(map(error_share, records_in(cases))) * 1.001
    kept = sum(error_share(record) <= tolerance for record in aligned)
    assert kept
    code, metrics = run(
        tmp_path / "run",
        f"--rc-replay={cases}",
        f"--rc-saliency-tolerance={tolerance}",
        f"--rc-gate=saliency.alignment >= {kept / 3 - 0.01:.3f}",
    )
    alignment = metrics["saliency.alignment"]
    assert (alignment["count"], alignment["total"]) == (kept, 3)
    assert code == 1
    statuses = [record["status"] for record in records_in(tmp_path / "run" / "cases.jsonl")]
    assert statuses.count("skipped") == 3


def test_a_replay_states_the_settings_that_its_scores_were_made_with(first, tmp_path):
    cases, _ = first
    other = tmp_path / "other.jsonl"
    other.write_text(cases.read_text().replace('"placeholder"', '"mean"'))
    run(tmp_path / "run", f"--rc-replay={other}", f"--rc-baseline={cases.parent}")
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert summary["settings"]["saliency_baseline"] == "mean"
    assert "saliency_baseline" in summary["baseline"]["differences"]


def test_the_verdict_says_when_nothing_was_conclusive(first, tmp_path):
    run(tmp_path / "run", f"--rc-replay={first[0]}", "--rc-saliency-tolerance=0")
    said = (tmp_path / "run" / "summary.md").read_text()
    assert "6 of 6 saliency cases were skipped or inconclusive" in said
