"""A finished run as a Python object, whether it was just made or read from its folder."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from reasoncheck import registry
from reasoncheck.cases.files import read_rows
from reasoncheck.core.row import Json
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.run import Run
from reasoncheck.results.stored import CASES, read_run, read_summary
from reasoncheck.results.summary import summary_json


class Evaluation:
    """What `evaluate` and `load` return. It draws itself in a notebook.

    Attributes:
        passed: Whether the run passed. A shard has not: its gates wait for `reasoncheck merge`.
        reasons: Sentences that explain the verdict.
        metrics: Each metric, and each group as `NAME[BY=GROUP]`, with its `value`, its 95%
            interval from `low` to `high`, and its `count` of `total`.
        findings: Each check's sentences on how the model fails.
        cases: The rows of `cases.jsonl`.
        summary: All of `summary.json`, such as `gates`, `warnings` and `settings`.
        folder: The run folder, if one was written.
    """

    def __init__(self, summary: Json, cases: list[Json], folder: Path | None) -> None:
        self.passed: bool = summary["verdict"] == "passed"
        self.reasons: Sequence[str] = summary["reasons"]
        figures = summary["metrics"] | summary["breakdowns"]
        self.metrics: dict[str, Estimate] = {
            name: Estimate.from_json(row) for name, row in figures.items()
        }
        self.findings: dict[str, Sequence[str]] = {
            name: check["findings"] for name, check in summary["checks"].items()
        }
        self.cases, self.summary, self.folder = cases, summary, folder

    @classmethod
    def of(cls, run: Run, folder: Path | None) -> "Evaluation":
        # Through JSON, so that it equals what `load` gives.
        stored = json.dumps([summary_json(run), [record.to_json() for record in run.records]])
        summary, cases = json.loads(stored)
        return cls(summary, cases, folder)

    def __repr__(self) -> str:
        said = " ".join([*self.reasons, *self.summary.get("warnings", ())])
        return f"<Evaluation of {len(self.cases):,} cases: {self.summary['verdict']}. {said}>"

    def _repr_html_(self) -> str:
        from reasoncheck.report.banner import notebook_html

        return notebook_html(registry.catalog(), self.summary)


def load(folder: str | os.PathLike[str]) -> Evaluation:
    """The run in a folder that `--rc-out`, `evaluate(out=...)` or `reasoncheck merge` wrote.

    Its verdict and figures are the stored ones. To grade its replies afresh, replay them.

    Raises:
        UsageError: The folder holds no run, or a damaged one.
    """
    path = Path(folder).expanduser()
    cases = [record.to_json() for record in read_run(path).records]
    summary = read_summary(path)
    if not cases and summary["checks"]:  # it was cut short
        cases = [dict(row.fields) for row in read_rows(path / CASES)]
    return Evaluation(summary, cases, path)
