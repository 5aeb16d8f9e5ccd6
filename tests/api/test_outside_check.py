"""The check that the docs build is installed, and gets all that a built-in one gets."""

import json
import re
import subprocess
import sys

import pytest

from tests.docs.test_examples import blocks
from tests.support.needs import ROOT
from tests.support.project import Project

PAGE = ROOT / "docs/extending.md"
ADDER = """
    import re
    from reasoncheck.core.request import Output
    from reasoncheck.models.backend import BatchLimits, ModelInfo, Prepared

    class Adder:
        limits, digits = BatchLimits(8, 10_000), 8

        def __init__(self, options):
            self.info = ModelInfo(options.model, "adder", None)

        def prepare(self, request):
            return Prepared(request, request.prompt.message)

        def load(self, plan):
            pass

        def run(self, batch):
            sums = [sum(map(int, re.findall(r"\\d+", item.text)[:2])) for item in batch]
            return [Output(f"It is {n % 10 ** (self.digits + 1):,}.", "stop") for n in sums]

        def close(self):
            open("closed", "w").close()

    class Short(Adder):
        digits = 4
"""
OTHERS = """
    from dataclasses import dataclass
    from reasoncheck import Check, Grade, Problem, Prompt, SimpleCase

    class Answers(Check):
        name, fixture, case_type = "answers", "riddle", Problem

        def cases(self, settings):
            yield Problem("a", "Jo is red.", "True or false: Jo is red.", "", "True", 0, "", "a")

        def case_from_row(self, row):
            return next(self.cases(None))

        def prompt(self, case):
            return "1 + 1"

        def grade(self, case, outputs, settings):
            return Grade(True, "weighed", outputs[0], {"unit": "kg"})

    @dataclass(frozen=True)
    class Embed:
        prompt: Prompt

    class Odd(Check):
        name, fixture, title, case_type = "odd", "odd", "Odd", SimpleCase

        def cases(self, settings):
            yield SimpleCase("b")

        def requests(self, case, settings):
            return [Embed(Prompt("b", "b"))]

    ODD = Odd()

    class Odder(SimpleCase):
        pass

    class Heir(Answers):
        name, fixture, case_type = "heir", "heir", Odder

        def case_from_row(self, row):
            return Odder("c")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("outside"))
    package = Project(project.folder / "package")
    _, check, test = blocks(PAGE, "python")
    package.write("sums.py", check)
    package.write("pyproject.toml", blocks(PAGE, "toml")[0])
    site = project.folder / "site"
    options = ["-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package.folder], check=True)
    project.env["PYTHONPATH"] += f":{site}"
    project.write("evals/test_sums.py", test)
    project.write("adder.py", ADDER)
    project.write("pytest.ini", "[pytest]\nrc_model = python:adder:Adder\nrc_no_cache = true\n")
    assert len(check.splitlines()) + len(test.splitlines()) <= 45
    return project


def test_it_is_gated_replayed_sharded_compared_and_drawn(project):
    good = project.pytest("evals", "--rc-gate=sums.accuracy[digits=8] >= 100%", out="good")
    assert (good.code, good.counts("sums.accuracy")) == (0, (60, 60)), good
    assert (project.folder / "closed").exists()

    short = "--rc-model=python:adder:Short", "--rc-gate=no_regression(sums.accuracy)"
    for shard in "12":
        ran = project.pytest("evals", *short, f"--rc-shard={shard}/2", out=f"shard{shard}")
        assert ran.summary["verdict"] == "deferred", ran
    merged = project.reasoncheck(
        "merge", "shard1", "shard2", "-o", "bad", "--baseline=good", out="bad"
    )
    assert (merged.code, merged.counts("sums.accuracy")) == (1, (40, 60)), merged
    assert len(merged.summary["gates"][0]["change"]["lost"]) == 20

    replay = project.pytest("evals", "--rc-replay=bad/cases.jsonl", out="replay")
    assert replay.records == merged.records
    compared = project.reasoncheck("compare", "good", "bad")
    assert re.search(r"sums\.accuracy(?s:.*)66\.7%", compared.text), compared
    page = (merged.folder / "report.html").read_text()
    assert "Sums" in page
    assert "By digits" in page


def test_shared_and_extended_case_types_a_unit_field_and_an_odd_request(project, tmp_path):
    other = Project(tmp_path)
    other.env["PYTHONPATH"] += f":{project.folder}:{tmp_path}"
    other.write("others.py", OTHERS)
    other.write("others-1.dist-info/METADATA", "Name: others\nVersion: 1\n")
    points = "[reasoncheck.checks]\nanswers = others:Answers\nodd = others:ODD\n"
    points += "heir = others:Heir\n"
    other.write("others-1.dist-info/entry_points.txt", points)
    other.write(
        "test_them.py",
        """
        from others import Odder
        def test_a(riddle, check): check(riddle)
        def test_b(odd, check): check(odd)
        def test_c(check): check(Odder("c"))
        """,
    )
    ran = other.pytest("--rc-model=python:adder:Adder", "--rc-no-cache")
    answer, odd, heir = sorted(ran.records, key=lambda record: record["id"])
    assert (heir["check"], heir["status"]) == ("heir", "passed")
    assert (answer["check"], answer["unit"], answer["own_fields"]) == (
        "answers",
        "a",
        {"unit": "kg"},
    )
    assert (odd["status"], ran.code, ran.summary["complete"]) == ("error", 3, True), ran
    assert "Embed is not a kind of request" in odd["explanation"]
    assert "killed" not in json.dumps(ran.summary)
