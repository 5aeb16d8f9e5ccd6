"""What a check provides. A check is pure: it imports neither pytest nor torch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from reasoncheck.core.digest import digest
from reasoncheck.core.metric import Breakdown, Findings, Metric
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Json, Row
from reasoncheck.core.settings import Settings


class Case(Protocol):
    @property
    def id(self) -> str:
        """Unique within the check, and the same in every run."""

    @property
    def label(self) -> str:
        """The test's id: readable, stable, and holding `id`."""

    @property
    def unit(self) -> str:
        """Shared by cases that are sampled, sharded and counted as one, such as twins."""

    @property
    def content(self) -> tuple[str, ...]:
        """What must be equal for two runs to have asked the same thing, prompting aside."""

    def to_row(self) -> Json:
        """JSON values from which `Check.case_from_row` rebuilds an equal case."""


def case_digest(case: Case) -> str:
    return digest(*case.content)[:16]


class Result(Protocol):
    """A graded case: what the `check` fixture returns."""

    @property
    def status(self) -> Literal["passed", "missed", "skipped"]:
        """A result that is "skipped" is inconclusive: metrics see it, and its test is skipped."""

    @property
    def explanation(self) -> str:
        """One line that says what the model did."""

    def to_row(self) -> Json:
        """The outputs and their grades. The record holds these beside the case's own fields."""


CaseT = TypeVar("CaseT", bound=Case)


@dataclass(frozen=True)
class Origin:
    """Where cases came from: a file or a generator, how they were built, and what was left out."""

    name: str
    sha256: str
    method: str = ""
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class CaseSet(Generic[CaseT]):
    """Cases in their files' order. `cases` may be a stream, and is read once, before `origins`."""

    cases: Iterable[CaseT]
    origins: Sequence[Origin]


class Check(Protocol[CaseT]):
    name: str
    fixture: str
    title: str
    case_type: type[CaseT]
    metrics: Sequence[Metric]
    breakdowns: Sequence[Breakdown]

    def load(self, settings: Settings, work: Path) -> CaseSet[CaseT]:
        """Every case that the settings name, before `--rc-limit` and `--rc-shard`.

        This runs once a run, in a process of its own. `work` is a folder for files keyed by
        content, which may outlive the run.
        """

    def log_rows(self, path: Path) -> Iterator[Row] | None:
        """The rows to replay from a file in a format of the check's own, or None for any other."""

    def recognises(self, row: Row) -> bool:
        """Whether a row to replay, which does not name its check, is one of this check's."""

    def case_from_row(self, row: Row) -> CaseT:
        """The case in a row to replay, a record, or what `Case.to_row` gave."""

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        """The outputs stored in a row to replay or a graded record, as `grade` takes them."""

    def requests(self, case: CaseT, settings: Settings) -> Sequence[Request]:
        """What the model must do for this case."""

    def grade(self, case: CaseT, outputs: Sequence[Output], settings: Settings) -> Result:
        """Grade one output for each request. No text makes this raise."""

    def findings(self, records: Sequence[Record]) -> Findings:
        """What the graded records show beyond their metrics. There is at least one record."""
