"""Options that belong to the run, whatever its checks and its model."""

import re
from dataclasses import dataclass
from pathlib import Path

from reasoncheck.core.options import option, whole_number

DEFAULT_GATE = re.compile(r"\s*default\s*:")


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("write I/N with I from 1 to N, as in 2/4")
    return int(match[1]), int(match[2])


@dataclass(frozen=True)
class RunOptions:
    preset: str | None = option(None, "all of one study's settings at once", metavar="NAME")
    suite: str = option(
        "smoke",
        "the built-in cases of each check that is given no file",
        choices=("smoke", "release", "hard"),
    )
    fixtures: str | None = option(
        None,
        "the folder of the smoke suite (default: the installed copy)",
        metavar="DIR",
        path="always",
    )
    evals: str = option(
        "evals",
        "a folder whose tests never run without the ini file's gates",
        metavar="DIR",
        path="always",
    )
    replay: str | None = option(
        None,
        "grade the cases and outputs stored in a file or a log, with no model",
        metavar="FILE",
        path="always",
    )
    limit: int | None = option(
        None, "at most N cases a check, as a seeded sample", metavar="N", parse=whole_number(1)
    )
    sample_seed: int = option(0, "the seed of that sample", metavar="N", parse=whole_number(0))
    shard: tuple[int, int] | None = option(
        None, "the I-th of N disjoint parts; gates wait for merge", metavar="I/N", parse=parse_shard
    )
    gate: tuple[str, ...] = option((), "a gate; the flag adds to the ini file's", metavar="EXPR")
    partial: bool = option(False, "allow gates on checks that were left out")
    max_errors: int = option(
        0,
        "how many cases may be errors without failing the run",
        metavar="N",
        parse=whole_number(0),
    )
    baseline: str | None = option(
        None,
        "an earlier run's folder, or anything that can be replayed",
        metavar="RUN",
        path="always",
    )
    label: str | None = option(None, "this run's name in reports and comparisons", metavar="TEXT")
    out: str = option("reasoncheck-run", "the run folder", metavar="DIR", path="always")
    cache: str | None = option(
        None, "the output cache (default: the user's cache folder)", metavar="DIR", path="always"
    )
    no_cache: bool = option(False, "neither read nor write the cache")
    repeats: int = option(
        1, "sample each case K times, with different seeds", metavar="K", parse=whole_number(1)
    )
    stop_early: bool = option(False, "end the run as soon as a gate is certain to fail")
    dry_run: bool = option(False, "say what the run would cost, and load no weights")

    @property
    def fixtures_folder(self) -> Path:
        return Path(self.fixtures) if self.fixtures else suite_folder() / "fixtures"


def suite_folder() -> Path:
    """The folder that holds `evals/` and `fixtures/`: inside a wheel, or the checkout's root."""
    package = Path(__file__).resolve().parent.parent
    return package / "suite" if (package / "suite").is_dir() else package.parent
