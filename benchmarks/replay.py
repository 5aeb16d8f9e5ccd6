"""Replaying pairs, report included, against pytest running as many empty tests.

`python -m benchmarks.replay` also shows how time and memory grow, and what a worker costs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

import psutil

from benchmarks.ratio import Ratio
from benchmarks.workloads import pairs, scaled
from reasoncheck.cli import main as reasoncheck

STUDY_PAIRS = 9677
REPLAY = (
    "evals/test_counterfactual.py",
    "--rc-replay=replies.jsonl",
    "-orc_gate=counterfactual.unclear<=50%",
)
_EMPTY = ("test_empty.py",)
_TURNS = 3
# The aim is 3, which is not reached. This is set to catch a slowdown from today's 3.5.
_MOST_TIMES = 4
# Only our own tests need that plugin, which keeps the frames of every test that fails.
_WITHOUT_RERUNS = ("-p", "no:rerunfailures")


def measure(scale: float = 1.0) -> list[Ratio]:
    """The sides take turns, and each one's best time counts, since a machine's speed drifts."""
    count = scaled(STUDY_PAIRS, scale)
    with _project(count) as folder:
        turns = [[_pytest(folder, *run)[0] for run in (REPLAY, _EMPTY)] for _ in range(_TURNS)]
    ours, empty = map(min, zip(*turns, strict=True))
    work = f"replaying {count:,} pairs, report included"
    return [Ratio(work, "pytest running as many empty tests", ours, empty, 1 / _MOST_TIMES)]


def _growth() -> None:
    print("| Pairs | Workers | Time | Peak memory | Largest worker |\n" + "|---" * 5 + "|")
    for count, workers in ((10_000, 0), (10_000, 2), (10_000, 4), (100_000, 0)):
        with _project(count) as folder:
            seconds, peaks = _pytest(folder, *REPLAY, f"-n{workers}")
        worker = f"{max(peaks[1:]) / 1e6:.0f} MB" if workers else ""
        cells = (f"{count:,}", workers, f"{seconds:.1f} s", f"{peaks[0] / 1e6:,.0f} MB", worker)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


@contextmanager
def _project(count: int) -> Iterator[Path]:
    """Generated pairs with replies, of which a third pass, as in the comparison study."""
    samples = [pair.to_row() for pair in pairs(min(count, 1000))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Path(os.devnull).open("w") as quiet, redirect_stdout(quiet):
            reasoncheck(["init", name])
        with (folder / "replies.jsonl").open("w") as file:
            for number in range(count):
                row = samples[number % len(samples)]
                second = row["answer"] if number % 3 else row["flipped_answer"]
                replies = {"output": f"{row['answer']} (born", "flipped_output": f"It is {second}."}
                file.write(json.dumps({**row, **replies, "id": f"pair-{number}"}) + "\n")
        (folder / "test_empty.py").write_text(
            f"import pytest\n@pytest.mark.parametrize('n', range({count}))\ndef test(n): pass\n"
        )
        yield folder


def _pytest(folder: Path, *arguments: str) -> tuple[float, list[int]]:
    """The seconds that a run took, and the peak memory of its controller and then each worker."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "pytest", "-q", *_WITHOUT_RERUNS, *arguments]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    peaks = {process.pid: 0}
    while process.poll() is None:
        with suppress(psutil.Error):
            workers = [child for child in process.children() if "-m" not in child.cmdline()]
            for member in (process, *workers):
                peaks[member.pid] = max(peaks.get(member.pid, 0), member.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"pytest {' '.join(arguments)} exited with {process.returncode}")
    return time.perf_counter() - start, list(peaks.values())


if __name__ == "__main__":
    _growth()
