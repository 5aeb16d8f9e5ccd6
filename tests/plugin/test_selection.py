"""pytest's own ways to choose and list tests."""

import re
from xml.etree import ElementTree

from tests.support.project import HOLDS


def test_the_model_works_only_on_what_k_selects(project, mode):
    ran = project.pytest("evals", HOLDS, "-k", "p3 or p4", *mode)
    assert ran.code == 0, ran
    assert [record["id"] for record in ran.records] == ["p3", "p4"]
    assert len(project.prompts()) == 4
    assert "Only 2 of 8 counterfactual cases were selected." in ran.summary["reasons"]


def test_collect_only_lists_ids_that_can_be_run_and_touches_nothing(project):
    listed = project.pytest("evals", HOLDS, "--collect-only", "-q")
    nodeids = re.findall(r"^evals/\S+$", listed.text, re.MULTILINE)
    assert (listed.code, len(nodeids)) == (0, 8)
    assert not listed.folder.exists()
    assert not project.events("load")

    ran = project.pytest(nodeids[5])
    assert (ran.code, [record["id"] for record in ran.records]) == (0, ["p5"])
    assert len(project.prompts()) == 2


def test_a_run_cut_short_or_narrowed_passes_no_gate(project, mode):
    gate = "--rc-gate=counterfactual.consistency >= 0%"
    stopped = project.pytest("evals", gate, "-x", *mode)
    assert (stopped.code, stopped.summary["complete"]) == (1, False), stopped

    project.script(weights="mended", wrong=[])
    narrowed = project.pytest("evals", gate, "--lf", *mode)
    assert {record["id"] for record in narrowed.records} <= {"p0", "p1"}
    assert {record["status"] for record in narrowed.records} == {"passed"}
    assert (narrowed.code, narrowed.summary["complete"]) == (1, False), narrowed
    assert [gate["status"] for gate in narrowed.summary["gates"]] == ["failed"]


def test_junit_lists_misses_as_failures_with_their_explanations(project):
    ran = project.pytest("evals", HOLDS, "--junitxml=junit.xml", "-n2")
    tree = ElementTree.parse(project.folder / "junit.xml")
    assert (ran.code, len(tree.findall(".//testcase"))) == (0, 8)
    explanations = {record["explanation"] for record in ran.records if record["status"] == "missed"}
    assert {failure.text for failure in tree.findall(".//failure")} == explanations


def test_a_limit_takes_a_sample_in_the_files_order(project):
    three, five = ([r["id"] for r in project.evaluate(limit=n).cases] for n in (3, 5))
    assert (len(three), len(five)) == (3, 5)
    assert set(three) < set(five)
    assert five == sorted(five)
