"""A user's project, in which tests run pytest as a real process."""

import json
import os
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import psutil

import reasoncheck
from tests.support.needs import ROOT

SCRIPTED = "python:tests.support.scripted_backend:ScriptedBackend"
HOLDS = "--rc-gate=counterfactual.consistency >= 50%"


def pair_row(number, **changes):
    ann, bob = f"Ann Ash{number}", f"Bob Birch{number}"
    return {
        "id": f"p{number}",
        "context": f"{ann} was born in 1900. {bob} was born in 1950.",
        "question": f"Who was born earlier, {ann} or {bob}?",
        "flipped_question": f"Who was born later, {ann} or {bob}?",
        "term": "earlier",
        "answer": ann,
        "flipped_answer": bob,
        **changes,
    }


def answered_row(number, right):
    row = pair_row(number)
    second = row["flipped_answer"] if right else row["answer"]
    return {**row, "output": row["answer"], "flipped_output": second}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@dataclass
class Ran:
    code: int
    text: str
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def records(self):
        return list(map(json.loads, (self.folder / "cases.jsonl").read_bytes().splitlines()))

    def counts(self, metric):
        return tuple(self.summary["metrics"][metric][key] for key in ("count", "total"))

    def __repr__(self):
        return f"exit code {self.code}:\n{self.text}"


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.python = sys.executable
        folder.mkdir(parents=True, exist_ok=True)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTEST_", "GITHUB_", "PYTHONDONTWRITEBYTECODE"))
        }
        self.env = {**inherited, "PYTHONPATH": str(ROOT), "SCRIPT_FOLDER": str(folder)}
        # Plugins that came with other packages only slow each start.
        self.env["PYTEST_ADDOPTS"] = (
            "-p no:hypothesispytest -p no:anyio -p no:repeat -p no:rerunfailures"
        )

    @classmethod
    def of_pairs(cls, folder, count=8, **script):
        """The counterfactual eval on a scripted model, which gets pairs 0 and 1 wrong."""
        project = cls(folder)
        project.write(
            "pytest.ini",
            f"[pytest]\nrc_model = {SCRIPTED}\nrc_pairs = pairs.jsonl\nrc_cache = cache\n",
        )
        project.copy_evals("counterfactual")
        write_rows(folder / "pairs.jsonl", map(pair_row, range(count)))
        project.script(**script)
        return project

    def copy_evals(self, *checks):
        for check in checks:
            self.write(f"evals/test_{check}.py", (ROOT / f"evals/test_{check}.py").read_text())

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        return path

    def script(self, **script):
        self.write("script.json", json.dumps({"wrong": [0, 1], **script}))
        (self.folder / "backend.log").unlink(missing_ok=True)

    def events(self, kind):
        log = self.folder / "backend.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def prompts(self):
        return [prompt for batch in self.events("batch") for prompt in batch["prompts"]]

    def start(self, *arguments, module="pytest", **options):
        return subprocess.Popen(
            [self.python, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )

    def wait(self, process, out="reasoncheck-run"):
        try:
            text, _ = process.communicate(timeout=900)
        finally:
            process.kill()
        return Ran(process.returncode, text, self.folder / out)

    def pytest(self, *arguments, out=None):
        named = [f"--rc-out={out}"] if out else []
        return self.wait(self.start(*arguments, *named), out or "reasoncheck-run")

    def evaluate(self, **options):
        """The run of `of_pairs` in this process, which is quicker where pytest is not the point."""
        with chdir(self.folder):
            usual = {"checks": "counterfactual", "pairs": "pairs.jsonl", "cache": "cache"}
            return reasoncheck.evaluate(SCRIPTED, **usual | options)

    def reasoncheck(self, *arguments, out="."):
        return self.wait(self.start(*arguments, module="reasoncheck"), out)
