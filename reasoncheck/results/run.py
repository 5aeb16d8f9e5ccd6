"""A finished run: what its folder and its report are written from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reasoncheck.core.errors import Fault
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.results import wording
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.caveats import Overlap, is_at_chance
from reasoncheck.results.gates import Decision
from reasoncheck.results.losses import Loss
from reasoncheck.results.measure import Figures


@dataclass(frozen=True)
class FailedTest:
    """A test or a file that failed for some other reason than a miss."""

    nodeid: str
    text: str


@dataclass
class Manifest:
    """What was run, and what happened to it besides its records.

    `model` has the fields of `ModelInfo`, or only `name` and `backend` when none was opened.
    `settings` has every option. `case_sets` gives each selected check's `origins` and the
    `digest` and `count` of its cases before sharding. `selection` is what narrowed the tests.
    `missed_tests` counts the tests that failed as misses, which only a gate can excuse.
    `tokens` has the totals `prompt` and `reply`, cached outputs included, if they were counted.
    """

    model: Json
    settings: Json
    complete: bool = False
    model_loads: int = 0
    requests: Json = field(default_factory=lambda: {"computed": 0, "cached": 0})
    case_sets: dict[str, Json] = field(default_factory=dict)
    selection: Json = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    started: str = ""
    seconds: float = 0.0
    missed_tests: int = 0
    faults: list[Fault] = field(default_factory=list)
    failed_tests: list[FailedTest] = field(default_factory=list)
    tokens: Json = field(default_factory=dict)

    @property
    def label(self) -> str:
        return str(self.settings.get("label") or self.model["name"])

    @property
    def is_from_python(self) -> bool:
        """Whether `evaluate` made the run. It selects checks, where pytest selects tests."""
        return "checks" in self.selection

    @property
    def narrowed(self) -> list[str]:
        """The checks of which `-k` or node ids selected some cases, but not all."""
        sets = self.case_sets.items()
        return [check for check, s in sets if 0 < s.get("count", 0) < s.get("available", 0)]


@dataclass(frozen=True)
class StoredRun:
    """A run folder, read back. One that was matched with a later run has `overlaps`, by check."""

    folder: Path
    manifest: Manifest
    records: Sequence[Record]
    overlaps: Mapping[str, Overlap] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """`reasons` explain the verdict in plain sentences. A shard's verdict is "deferred".

    The baseline has the records of the cases that both runs have, graded afresh. `differences`
    maps each setting in which it differs to its value there and here.

    `warnings` belong beside the verdict, and `notes` say where each check's cases came from.
    """

    manifest: Manifest
    records: Sequence[Record]
    figures: Sequence[Figures]
    gates: Sequence[Decision]
    verdict: Literal["passed", "failed", "deferred"]
    reasons: Sequence[str]
    exit_code: int
    baseline: StoredRun | None = None
    differences: Mapping[str, tuple[object, object]] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    losses: Sequence[Loss] = ()
    catalog: Catalog = field(default_factory=Catalog)

    @property
    def headline(self) -> str:
        return wording.headline(self.verdict, self.manifest.settings)

    @property
    def outcome(self) -> str:
        """The verdict in a few words, which never say a bare "passed" over a warning."""
        if self.headline != "passed" or not self.warnings:
            return self.headline
        if self.manifest.narrowed:
            return "passed on the selected cases only"
        if any(is_at_chance(part.lead) for part in self.figures):
            return "passed, but no better than chance"
        return f"passed, with {'warnings' if self.warnings[1:] else 'a warning'}"
