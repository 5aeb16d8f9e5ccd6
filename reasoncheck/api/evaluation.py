"""A finished run as a Python object, whether it was just made or read from its folder."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.core.row import Json
from reasoncheck.results.definitions import with_stored
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.run import Run
from reasoncheck.results.stored import CASES, own_rows, read_run, read_summary
from reasoncheck.results.summary import summary_json


class Evaluation:
    """What `evaluate` and `load` return. It is true if it passed, and draws itself in a notebook.

    Attributes:
        passed: Whether the run passed. A shard has not: its gates wait for `reasoncheck merge`.
        reasons: Sentences that explain the verdict, with each failed gate and its figures.
        metrics: Each metric, and each group as `NAME[BY=GROUP]`, with its `value`, its 95%
            interval from `low` to `high`, and its `count` of `total`.
        findings: Each check's sentences on how the model fails, then on the causes of its misses.
        cases: The rows of `cases.jsonl`.
        summary: All of `summary.json`, such as `gates`, `warnings` and `settings`.
        folder: The run folder, if one was written.
    """

    def __init__(self, summary: Json, cases: list[Json], folder: Path | None) -> None:
        self.passed: bool = summary["verdict"] == "passed"
        failed = (gate for gate in summary["gates"] if gate["status"] == "failed")
        self.reasons: Sequence[str] = [
            *summary["reasons"],
            *(f"{gate['gate']} failed: {gate['detail']}" for gate in failed),
        ]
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
        cases = [_as_stored(record.to_json()) for record in run.records]
        return cls(_as_stored(summary_json(run)), cases, folder)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        said = " ".join([*self.reasons, *self.summary.get("warnings", ())])
        return f"<Evaluation of {len(self.cases):,} cases: {self.summary['verdict']}. {said}>"

    def _repr_html_(self) -> str:
        from reasoncheck.report.banner import notebook_html

        return notebook_html(with_stored(registry.catalog(), [self.summary]), self.summary)


def _as_stored(value: Any) -> Any:
    """What `load` would give back from JSON. Texts are shared, since replies can be large."""
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else json.dumps(key): _as_stored(item)
            for key, item in value.items()
        }
    return list(map(_as_stored, value)) if isinstance(value, list | tuple) else value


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
        cases = [dict(row.fields) for row in own_rows(path / CASES)]
    return Evaluation(summary, cases, path)
