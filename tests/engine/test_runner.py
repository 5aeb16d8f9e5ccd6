"""The same faults leave the same run folders under pytest, under xdist and from Python."""

import json
import os
import re
import resource
import shutil
import signal

import pytest

from tests.api.test_python_advice import in_python
from tests.support.openai_stand_in import HANG, OpenAIStandIn
from tests.support.project import SCRIPTED, Project, pair_row, wait_until, write_rows

GATE = "counterfactual.consistency >= 50%"
CALLERS = ("pytest", "-n2", "evaluate")
FROM_PYTHON = """
    import json, sys
    import reasoncheck

    usual = {"model": sys.argv[1], "pairs": "pairs.jsonl", "cache": "cache"}
    options = usual | json.loads(sys.argv[2])
    run = reasoncheck.evaluate(checks="counterfactual", out="reasoncheck-run", **options)
    sys.exit(run.summary["exit_code"])
"""
COUNTING = """
    import os

    def pytest_runtest_logreport(report):
        if report.when == "teardown" and "PYTEST_XDIST_WORKER" not in os.environ:
            with open("graded", "a") as file:
                file.write(".")
"""


def start(project, caller, most_bytes=None, **options):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if most_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    options = {"gate": GATE, **options}
    project.write("graded", "")
    if caller == "evaluate":
        return project.start(SCRIPTED, json.dumps(options), module="script", preexec_fn=prepare)
    flags = [f"--rc-{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags += ["-n2"] * (caller == "-n2")
    return project.start("evals", "-p", "no:cacheprovider", *flags, preexec_fn=prepare)


def wait_for_graded(project, caller, count):
    """From Python the cases are graded in turn, so those before the one that waits are done."""
    wait_until(
        lambda: caller == "evaluate" or len((project.folder / "graded").read_text()) == count
    )


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    """A project whose run on seven pairs has passed, and which has since got an eighth."""
    project = Project.of_pairs(tmp_path_factory.mktemp("passed"), 7)
    project.write("script.py", FROM_PYTHON)
    project.write("conftest.py", COUNTING)
    assert project.wait(start(project, "pytest")).code == 0
    write_rows(project.folder / "pairs.jsonl", map(pair_row, range(8)))
    return project.folder


def stuck_on_the_last_pair(project, caller, **script):
    project.script(block_after=0, **script)
    process = start(project, caller)
    wait_until(lambda: project.events("blocked"))
    wait_for_graded(project, caller, 7)
    return process


def a_bad_option(project, caller):
    project.wait(start(project, caller, limit="many"))


def a_bad_gate(project, caller):
    project.wait(start(project, caller, gate="counterfactual.consistence >= 50%"))


def the_model_dies(project, caller):
    process = stuck_on_the_last_pair(project, caller, fatal=True)
    project.write("go", "")
    project.wait(process)


def ctrl_c_twice(project, caller):
    for _ in range(2):
        process = stuck_on_the_last_pair(project, caller)
        os.killpg(process.pid, signal.SIGINT)
        project.wait(process)


def no_room_for_the_report(project, caller):
    project.wait(start(project, caller, most_bytes=50_000))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("fault", "exit_code", "words", "kept"),
    [
        (a_bad_option, 4, "is not valid: give a whole number", 0),
        (a_bad_gate, 4, "there is no metric", 0),
        (the_model_dies, 3, "the weights are gone", 7),
        (ctrl_c_twice, 2, "interrupted", 7),
        (no_room_for_the_report, 3, "cannot write the run folder", 8),
    ],
)
def test_a_fault_leaves_the_same_folder_whoever_called(
    passed, tmp_path, fault, exit_code, words, kept
):
    found = []
    for caller in CALLERS:
        project = Project(shutil.copytree(passed, tmp_path / caller))
        fault(project, caller)
        folder = project.folder / "reasoncheck-run"
        assert contents(folder / "previous") == contents(passed / "reasoncheck-run"), caller
        files = contents(folder)
        summary = json.loads(files["summary.json"])
        assert (summary["verdict"], summary["complete"]) == ("failed", False), caller
        assert (summary["exit_code"], words in summary["reasons"][0]) == (exit_code, True), caller
        assert len(files.get("cases.jsonl", b"").splitlines()) == kept, caller
        figures = {key: summary[key] for key in ("metrics", "gates", "missed_tests")}
        reasons = [in_python(reason) for reason in summary["reasons"]]
        found.append((sorted(files), files.get("cases.jsonl"), figures, reasons))
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("caller", ["-n2", "evaluate"])
def test_a_servers_replies_outlast_ctrl_c_and_are_reused_only_on_request(passed, tmp_path, caller):
    def reply(call):
        return HANG if "Ash7" in call.message and hangs else "Ann"

    def asked(**options):
        server.calls.clear()
        project.wait(start(project, "evaluate", model=server.spec, **options))
        return [call.message for call in server.calls]

    project, hangs = Project(shutil.copytree(passed, tmp_path / "project")), True
    with OpenAIStandIn(reply) as server:
        process = start(project, caller, model=server.spec, concurrency=1)
        wait_until(lambda: any("Ash7" in call.message for call in server.calls))
        answered = {call.message for call in server.calls if "Ash7" not in call.message}
        os.killpg(process.pid, signal.SIGINT)
        ran = project.wait(process)
        revision = re.findall(r"kept-\w+", ran.text)[-1]
        assert f'add revision="{revision}"' in in_python(ran.summary["reasons"][1])
        hangs = False
        rest, whole = asked(revision=revision), asked()
    assert len(answered) > 2
    assert sorted([*rest, *answered]) == sorted(whole)
