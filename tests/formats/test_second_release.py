"""What the second release stored still opens, and the names in its docs are still there.

That release wrote `second-release/`: a run with repeats of a model that thinks, its cache, and the
examples of its docs, which `tests/docs/test_examples.py` runs. Never write them again.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

import pytest

import reasoncheck
from reasoncheck.cli import main
from tests.docs.test_examples import blocks
from tests.support.project import Project
from tests.support.thinker import THINKER

STORED = Path(__file__).parent / "second-release"
RECORDS = list(map(json.loads, (STORED / "run/cases.jsonl").read_text().splitlines()))
AS_THEN = {
    "checks": ["counterfactual", "proofs", "robustness"],
    "pairs": STORED / "pairs.jsonl",
    "proofs": STORED / "problems.jsonl",
    "proof_shots": 0,
    "repeats": 2,
    "temperature": 1,
}


def test_its_run_loads_shows_compares_and_replays_with_every_field(capsys):
    assert reasoncheck.load(STORED / "run").cases == RECORDS
    assert main(["show", str(STORED / "run"), "p0"]) == 0
    assert "Ann Ash0" in capsys.readouterr().out
    assert main(["compare", str(STORED / "run"), str(STORED / "run")]) == 0
    replayed = reasoncheck.evaluate(replay=STORED / "run/cases.jsonl")
    cases = {(case["check"], case["id"]): case for case in replayed.cases}
    for old in (record for record in RECORDS if record["check"] != "echo"):
        new = cases[old["check"], old["id"]]
        assert set(old) <= set(new)
        assert (old["digest"], old["status"]) == (new["digest"], new["status"])


def test_its_cache_spares_the_model_and_its_run_is_a_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Project(tmp_path).script(thinks=10)
    with closing(sqlite3.connect("outputs.sqlite")) as database:
        database.executescript((STORED / "cache.sql").read_text())
    run = reasoncheck.evaluate(THINKER, cache=".", baseline=STORED / "run", **AS_THEN)
    assert run.summary["requests"] == {"computed": 0, "cached": 56}
    change = run.summary["metrics"]["robustness.accuracy"]["change"]
    assert (change["cases"], change["lost"], change["gained"]) == (28, 0, 0)


def test_the_names_that_its_examples_import_are_there():
    sources = [s for page in STORED.glob("docs/*.md") for s in blocks(page, "py(?:thon)?")]
    imports = re.findall(r"^from (reasoncheck\S*) import (.*)", "".join(sources), re.MULTILINE)
    names = [f"{module}:{name}" for module, listed in imports for name in listed.split(", ")]
    assert len(names) > 10
    for name in (*names, "reasoncheck.core.view:View", "reasoncheck.models.backend:Backend"):
        resolve_name(name)


@pytest.mark.parametrize("word", ["def ask", "runs/a"])
def test_its_examples_of_evaluate_run(word, tmp_path, monkeypatch):
    class Client:
        text = "I do not know."

        def chat(self, messages):
            return self

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (source,) = (s for s in blocks(STORED / "docs/api.md", "python") if word in s)
    names = {"reasoncheck": reasoncheck, "client": Client(), "tokenizer": None}
    exec(source.replace("limit=200", "limit=20"), names := names | {"model": lambda _: Client.text})
    assert names["run"].metrics["counterfactual.consistency"].value == 0
