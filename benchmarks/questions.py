"""Grading and reporting stored replies to questions: 10,000 in a minute, and growth from there."""

import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase

import psutil

from benchmarks.ratio import Ratio
from benchmarks.workloads import scaled
from reasoncheck.core.run_options import suite_folder

REPLIES = 10_000
_GATE = "questions.accuracy>=50%"
_PYTEST = (
    *("-m", "pytest", "-q", "-p", "no:rerunfailures", "test_questions.py"),
    *("--rc-replay=replies.jsonl", f"--rc-gate={_GATE}"),
)
_EVALUATE = (
    "-c",
    "import reasoncheck\n"
    f"assert reasoncheck.evaluate(replay='replies.jsonl', gate='{_GATE}', out='run').passed",
)


def measure(scale: float = 1.0) -> list[Ratio]:
    """Times and memory are those of all of a run's processes. The times are CPU seconds."""
    count = scaled(REPLIES, scale)
    under_pytest, memory = run(count, _PYTEST)
    (small, low), (large, high) = (run(size, _EVALUATE) for size in (count, 10 * count))
    return [
        Ratio(
            f"{count:,} stored replies under pytest",
            "a minute",
            under_pytest,
            60 * scale,
            1,
            f"peak memory {memory:,.0f} MB",
        ),
        Ratio(
            f"{10 * count:,} stored replies through evaluate",
            f"ten times {count:,}",
            large,
            10 * small,
            1,
            f"peak memory {high:,.0f} MB against {low:,.0f} MB, {high / low:.1f} times as much",
        ),
    ]


def run(count: int, arguments: tuple[str, ...]) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a replay, report included."""
    dice = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        test = suite_folder() / "evals/test_questions.py"
        (Path(name) / test.name).write_bytes(test.read_bytes())
        with (Path(name) / "replies.jsonl").open("w") as file:
            file.writelines(json.dumps(_row(number, dice)) + "\n" for number in range(count))
        process = psutil.Popen([sys.executable, *arguments], cwd=name, stdout=subprocess.DEVNULL)
        seconds: dict[int, float] = {}
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                members = [process, *process.children(recursive=True)]
                seconds.update((one.pid, sum(one.cpu_times()[:2])) for one in members)
                peak = max(peak, sum(one.memory_info().rss for one in members))
            time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"the replay of {count:,} replies failed")
    return sum(seconds.values()), peak / 1e6


def _row(number: int, dice: random.Random) -> dict[str, object]:
    """Half are numbers, a third choices and the rest expressions. A quarter are answered wrong."""
    crates, jars, broken = 3 + number, dice.randint(6, 40), dice.randint(2, 9)
    left, slip = crates * jars - broken, int(dice.random() < 0.25)
    story = f"A shop gets {crates} crates of {jars} jars each, and {broken} of the jars are broken."
    working = (
        "Let us work through this step by step.\n\n"
        f"1. The shop gets {crates} crates, and each of them holds {jars} jars, so there are "
        f"{crates} × {jars} = {crates * jars} jars in all.\n"
        f"2. We are told that {broken} of these are broken, and so cannot be sold.\n"
        f"3. Taking those away leaves {crates * jars} - {broken} = {left + slip} jars.\n\n"
        f"To check, add the broken jars back, which should give {crates * jars} again.\n\n"
    )
    row = {"question": f"{story} How many are whole?", "subject": f"shop {number % 20}"}
    if number % 6 < 3:
        ending = dice.choice(["Answer: {}", "So **{}** jars are whole.", "$\\boxed{{{}}}$"])
        return {**row, "answer": left, "output": working + ending.format(left + slip)}
    if number % 6 < 5:
        at = dice.randrange(3)
        choices = [str(left + n - at) for n in range(4)]
        ending = f"The answer is ({ascii_uppercase[at + slip]})."
        return {
            **row,
            "choices": choices,
            "answer": ascii_uppercase[at],
            "output": working + ending,
        }
    return {
        **row,
        "question": f"{story} How many are whole once x more come?",
        "answer": f"x + {left}",
        "output": f"{working}\\[\\boxed{{{left + slip} + x}}\\]",
    }
