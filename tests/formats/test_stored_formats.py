"""What users stored with a release opens whole in every later one.

The files in `format-1/` were written by the first release. Never write them again: a new format
gets a new folder beside them.
"""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from reasoncheck import registry
from reasoncheck.core.settings import Settings
from reasoncheck.results.baseline import load_baseline
from reasoncheck.results.stored import read_run
from tests.support.project import Project

STORED = Path(__file__).parent / "format-1"


def test_a_run_folder_serves_as_a_baseline_for_the_same_cases():
    stored = read_run(STORED / "run")
    fresh = load_baseline(registry.catalog(), STORED / "run", Settings())
    assert [(r.id, r.digest) for r in fresh.records] == [(r.id, r.digest) for r in stored.records]
    assert Counter(record.check for record in fresh.records) == {
        "counterfactual": 2,
        "proofs": 2,
        "saliency": 2,
    }


def test_its_cases_replay_with_every_field_and_metric(tmp_path):
    project = Project(tmp_path)
    project.copy_evals("counterfactual", "proofs", "saliency")
    ran = project.pytest("evals", f"--rc-replay={STORED / 'run/cases.jsonl'}")
    summary = json.loads((STORED / "run/summary.json").read_text())
    assert set(summary) <= set(ran.summary)
    for section in ("metrics", "settings"):
        assert set(summary[section]) <= set(ran.summary[section])
    for old, new in zip(read_run(STORED / "run").records, ran.records, strict=True):
        assert set(old.to_json()) <= set(new)


def test_a_cache_still_spares_the_model(tmp_path):
    project = Project.of_pairs(tmp_path, count=2)
    (tmp_path / "cache").mkdir()
    with closing(sqlite3.connect(tmp_path / "cache/outputs.sqlite")) as database:
        database.executescript((STORED / "cache.sql").read_text())
    assert project.pytest("evals").summary["requests"] == {"computed": 0, "cached": 4}
