"""Real processes are killed. Nothing hangs, nothing is left behind, and nothing passes."""

import os
import resource
import signal
import stat
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import psutil
import pytest

from tests.support.openai_stand_in import HANG, OpenAIStandIn
from tests.support.project import HOLDS, gone, wait_until

ANY = "--rc-gate=counterfactual.consistency >= 0%"
ANNOUNCING = """
    import os, pathlib

    def test_it(pair, check):
        pathlib.Path(f"waiting-{os.getpid()}").touch()
        assert check(pair).consistent
"""


def heed_ctrl_c():
    """A shell's background job ignores SIGINT, and so would every process that it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Blocked:
    """A run whose model has finished one batch of four prompts and is stuck in the next."""

    def __init__(self, project, *mode):
        project.write("evals/test_counterfactual.py", ANNOUNCING)
        project.script(block_after=1)
        self.project, self.process = (
            project,
            project.start("evals", ANY, *mode, preexec_fn=heed_ctrl_c),
        )
        self.host = psutil.Process(wait_until(lambda: project.events("blocked"))[0]["pid"])
        waiting = wait_until(lambda: list(project.folder.glob("waiting-*")))
        self.tester = int(waiting[0].name.removeprefix("waiting-"))
        self.family = psutil.Process(self.process.pid).children(recursive=True)

    def socket(self):
        return Path(next(c.laddr for c in self.host.net_connections("unix") if c.laddr))

    def end(self):
        ran = self.project.wait(self.process)
        wait_until(lambda: all(map(gone, self.family)))
        assert (ran.summary["complete"], ran.summary["verdict"]) == (False, "failed"), ran
        return ran


def assert_resumes(project):
    project.script()
    run = project.evaluate(gate="counterfactual.consistency >= 50%", out="reasoncheck-run")
    assert (run.passed, run.summary["requests"]) == (True, {"computed": 12, "cached": 4}), run


def test_the_host_is_killed(project, mode):
    run = Blocked(project, *mode)
    run.host.kill()
    ran = run.end()
    assert ran.code == 3, ran
    assert "the model's process has gone" in ran.text
    assert_resumes(project)


def test_the_user_presses_ctrl_c(project, mode):
    run = Blocked(project, *mode)
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.end().code == 2
    assert_resumes(project)


@pytest.mark.usefixtures("after_a_pass")
def test_the_controller_gets_sigkill(project, mode):
    run = Blocked(project, *mode)
    private = run.socket().parent
    run.process.kill()
    assert run.end().code == -signal.SIGKILL
    assert not private.exists()
    assert_resumes(project)


def test_a_worker_is_killed(project):
    run = Blocked(project, "-n2")
    os.kill(run.tester, signal.SIGKILL)
    project.write("go", "")
    assert run.end().code == 1


def test_only_the_runs_own_processes_can_reach_the_host(project):
    run = Blocked(project)
    assert stat.S_IMODE(run.socket().parent.stat().st_mode) == 0o700
    assert not run.host.net_connections("inet")
    with pytest.raises(AuthenticationError):
        Client(str(run.socket()), authkey=b"a guess")
    project.write("go", "")
    assert project.wait(run.process).code == 0


@pytest.mark.parametrize("fate", ["hangs", "goes away"])
def test_a_server_fails_in_the_middle_of_a_run(project, fate):
    def reply(call):
        return HANG if len(server.calls) > 4 else "Ann"

    with OpenAIStandIn(reply) as server:
        patience = "--rc-timeout=1" if fate == "hangs" else "--rc-timeout=60"
        flags = (f"--rc-model={server.spec}", patience, "--rc-retries=0", "--rc-concurrency=1")
        process = project.start("evals", ANY, "-n2", *flags)
        if fate == "goes away":
            wait_until(lambda: len(server.calls) > 4)
            server.stop()
        ran = project.wait(process)
    assert (ran.code, ran.summary["complete"]) == (3, False), ran


@pytest.mark.parametrize(
    ("most_bytes", "flags", "words"),
    [
        (1_000, (), "cannot write the run folder"),
        (10_000, (), "cannot use the cache"),
        (30_000, ("--rc-no-cache",), "cannot write the run folder"),
    ],
)
@pytest.mark.usefixtures("after_a_pass")
def test_the_disk_is_full(project, most_bytes, flags, words):
    """A limit on the size of files makes writes fail as on a full disk, and needs no mount."""

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    ran = project.wait(
        project.start("evals", HOLDS, *flags, "-p", "no:cacheprovider", preexec_fn=fill)
    )
    assert ran.code in (3, 4), ran
    assert words in ran.text
    assert (
        not (ran.folder / "gates.xml").exists()
        or "<failure" in (ran.folder / "gates.xml").read_text()
    )
    assert not (ran.folder / "summary.json").exists() or ran.summary["complete"] is False


def test_two_runs_share_a_cache_at_once(project):
    processes = [project.start("evals", HOLDS, f"--rc-out={name}") for name in "ab"]
    first, second = (
        project.wait(process, name) for process, name in zip(processes, "ab", strict=True)
    )
    assert (first.code, second.code) == (0, 0)
    assert first.records == second.records
    assert project.evaluate().summary["model_loads"] == 0


def test_a_damaged_cache_is_set_aside(project):
    project.write("cache/outputs.sqlite", "not a database " * 100)
    ran = project.pytest("evals", HOLDS)
    assert ran.code == 0, ran
    assert "warning: the cache is damaged" in ran.text
    (aside,) = project.folder.glob("cache/*.damaged-*")
    assert aside.read_text().startswith("not a database")


def test_two_runs_do_not_share_a_folder(project):
    run = Blocked(project)
    second = project.pytest("evals", HOLDS)
    assert (second.code, "another run is writing" in second.text) == (4, True)
    project.write("go", "")
    assert project.wait(run.process).code == 0
