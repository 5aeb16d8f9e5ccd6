"""What a check provides. A check is pure: it imports neither pytest nor torch."""

import json
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from reasoncheck.core.digest import digest
from reasoncheck.core.metric import Breakdown, Findings, Metric, each
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record, case_row
from reasoncheck.core.request import Generate, Output, Prompt, Request
from reasoncheck.core.row import Json, Row
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import Variation
from reasoncheck.core.view import View
from reasoncheck.replies.thinking import without_thinking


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


def case_keyword(check: str, name: str) -> str:
    """What `pytest -k` takes to select this case and no other."""
    plain = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[-40:]
    return f"{check}/{plain}/{digest(check, name)[:6]}"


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
    """Where cases came from: a file or a generator, how they were built, and what was left out.

    `notes` are whole sentences that the user must see, such as why cases were left out.
    """

    name: str
    sha256: str
    method: str = ""
    left_out: dict[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class CaseSet(Generic[CaseT]):
    """Cases in their files' order. `cases` may be a stream, and is read once, before `origins`."""

    cases: Iterable[CaseT]
    origins: Sequence[Origin]


@dataclass(frozen=True)
class SimpleCase:
    """A case that is its own unit. Subclass it as a frozen dataclass of JSON values."""

    id: str

    @property
    def label(self) -> str:
        return self.id

    @property
    def unit(self) -> str:
        return self.id

    @property
    def content(self) -> tuple[str, ...]:
        return (json.dumps(self.to_row(), sort_keys=True),)

    def to_row(self) -> Json:
        return asdict(self)


@dataclass(frozen=True)
class Grade:
    """The result of a check that asks one question. `details` are added to the case's record."""

    passed: bool
    explanation: str
    output: Output
    details: Json = field(default_factory=dict)

    @property
    def status(self) -> Literal["passed", "missed"]:
        return "passed" if self.passed else "missed"

    def to_row(self) -> Json:
        return {"output": self.output.text, "finish": self.output.finish, **self.details}


class ShortQuestion(NamedTuple):
    """A question whose answer takes a few words, so that it can be asked for at once.

    `request` is the check's own. `read` gives the answer in a reply, or None if it has none, and
    whether that is right. `guess` is the chance of guessing it, and `length` the characters of the
    longest answer that is to be expected. `is_math` says that it is a number or an expression.
    """

    text: str
    answer: str
    request: Generate
    read: Callable[[Output], tuple[str | None, bool]]
    guess: float = 0
    length: int = 0
    is_math: bool = False


class Check(Generic[CaseT]):
    """One question about a model: its cases, what each asks, and how the replies are graded.

    A simple check gives `name`, `case_type` and, for pytest, `fixture`. It writes `cases`,
    `prompt` and `passes`. Those feed `load`, `requests` and `grade`, which a larger check writes in
    their place.

    `options` is a frozen dataclass whose fields become flags, and `presets` gives values for them
    by the name of a `--rc-preset`. Checks are shown by `rank`, then by name.
    One that `applies_limit` itself is not cut to `--rc-limit` cases afterwards.

    With `has_groups`, a case's row may have `groups`, such as {"subject": "algebra"}. Each is a
    breakdown of the first metric, though no one knew of it before the cases were read.
    With `must_not_regress`, a baseline brings a `no_regression` gate on the first metric, unless
    the check has a paired gate already.
    """

    name: str
    fixture: str = ""
    case_type: type[CaseT]
    title: str = ""
    metrics: Sequence[Metric] = ()
    breakdowns: Sequence[Breakdown] = ()
    options: type[Any] | None = None
    presets: Mapping[str, Json] = {}
    max_tokens: int = 64
    rank: int = 100
    applies_limit: bool = False
    has_groups: bool = False
    must_not_regress: bool = False

    def __init_subclass__(cls) -> None:
        """A class with a name of its own has metrics of its own, even if it inherits them."""
        if not (name := vars(cls).get("name")):
            return
        parent = next((vars(c)["name"] for c in cls.__mro__[1:] if "name" in vars(c)), name)

        def own(metric: str) -> str:
            return re.sub(rf"^{re.escape(parent)}\.", f"{name}.", metric)

        passed = each(lambda record: record.status == "passed")
        accuracy = Metric(f"{name}.accuracy", "cases that passed", passed, headline=True)
        cls.title = vars(cls).get("title") or name.capitalize()
        cls.metrics = [replace(m, name=own(m.name)) for m in cls.metrics] or [accuracy]
        cls.breakdowns = [replace(by, metrics=tuple(map(own, by.metrics))) for by in cls.breakdowns]

    def among(self, checks: "Sequence[Check[Any]]") -> "Check[CaseT]":
        """This check, or a copy of it that works on the cases of these, which a run knows."""
        return self

    def is_about(self, checks: Collection[str], metric: str = "", group: str = "") -> bool:
        """Whether this check, or a metric or group of it, belongs in a run of those alone."""
        return self.name in checks

    def cases(self, settings: Settings) -> Iterable[CaseT]:
        """Every case, in an order that is the same in each run."""
        raise NotImplementedError(f"the {self.name} check must define cases() or load()")

    def prompt(self, case: CaseT) -> str | Prompt:
        """What the model is asked."""
        raise NotImplementedError(f"the {self.name} check must define prompt() or requests()")

    def passes(self, case: CaseT, reply: str) -> bool:
        """Whether a reply is right. It is given without its thinking."""
        raise NotImplementedError(f"the {self.name} check must define passes() or grade()")

    def load(self, settings: Settings, work: Path) -> CaseSet[CaseT]:
        """Every case that the settings name, before `--rc-limit` and `--rc-shard`.

        This runs once a run, under pytest in a process of its own. `work` is a folder for files
        keyed by content, which may outlive the run.
        """
        cases = list(self.cases(settings))
        return CaseSet(cases, [Origin(self.name, digest([case.to_row() for case in cases]))])

    def log_rows(self, path: Path) -> Iterator[Row] | None:
        """The rows to replay from a file in a format of the check's own, or None for any other."""
        return None

    def recognises(self, row: Row) -> bool:
        """Whether a row to replay, which does not name its check, is one of this check's."""
        return False

    def unclaimed_rows(self, rows: Sequence[Row], settings: Settings) -> Iterable[Row] | None:
        """The rows to replay, made from all those of a file that no check recognises, or None.

        The rows of another harness's log have the fields of `cases.logs.Sample`.
        """
        return None

    def case_from_row(self, row: Row) -> CaseT:
        """The case in a row to replay, a record, or what `Case.to_row` gave."""
        names = [item.name for item in fields(self.case_type)]  # type: ignore[arg-type]
        try:
            return self.case_type(**{n: row.fields[n] for n in names if n in row.fields})
        except TypeError:
            raise row.error(f"a {self.name} case has {', '.join(names)}. Add them.") from None

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        """The outputs stored in a row to replay or a graded record, as `grade` takes them."""
        return [stored_output(row)]

    def requests(self, case: CaseT, settings: Settings) -> Sequence[Request]:
        """What the model must do for this case."""
        asked = self.prompt(case)
        limit = settings.of(ModelOptions).max_tokens or self.max_tokens
        return [Generate(Prompt(asked, asked) if isinstance(asked, str) else asked, limit)]

    def follow_up(self, case: CaseT, outputs: Sequence[Output]) -> Sequence[Request]:
        """Further requests, made from the outputs of `requests` alone. No text makes this raise.

        There is one such round. Each output has its `request`, to make a new one from.
        """
        return ()

    @property
    def follows_up(self) -> bool:
        return type(self).follow_up is not Check.follow_up

    def grade(self, case: CaseT, outputs: Sequence[Output], settings: Settings) -> Result:
        """Grade one output for each request, then each follow-up. No text makes this raise."""
        reply, still_thinking = without_thinking(outputs[0].text, outputs[0].finish)
        if still_thinking:
            return Grade(False, "the token limit cut off the model's thinking", outputs[0])
        passed = bool(self.passes(case, reply))
        said = textwrap.shorten(reply, 120, placeholder="…")
        return Grade(passed, f'{"right" if passed else "wrong"}: "{said}"', outputs[0])

    def findings(self, records: Sequence[Record]) -> Findings:
        """What the graded records show beyond their metrics. There is at least one record."""
        return Findings()

    def changes(self, before: Sequence[Record], after: Sequence[Record]) -> Iterable[str]:
        """Sentences on what the graded records of two runs show beyond their metrics."""
        return ()

    def smaller(self, case: CaseT) -> Iterator[CaseT]:
        """Sound cases that are this one with something taken out, boldest first, for `shrink`."""
        return iter(())

    def variants(self, case: CaseT) -> Mapping[str, Any]:
        """By name, the case changed in one known way, each with its own right answer.

        The robustness check asks them, and this check grades them. They must be the same in every
        run. One that is asked in several ways is a tuple of `Asking`, as `variation` describes.
        """
        return {}

    def variation(self) -> Variation:
        """How the `variants` are sampled, asked and explained."""
        return Variation(self)

    def short_questions(self, case: CaseT, settings: Settings) -> Iterator[ShortQuestion]:
        """For the thinking check: the case's own question, then any like it with another answer.

        That other may be a case of the same unit instead. A case with no short answer has none.
        """
        return iter(())

    def remarks(self, records: Sequence[Record]) -> Iterable[str]:
        """Findings that need every check's records. It is asked even if it has no cases itself."""
        return ()

    def view(self) -> View:
        """The check's own charts, filters and evidence in the report."""
        return View()


def stored_case(check: Check[CaseT], row: Row) -> CaseT:
    """The case in a row to replay or a record."""
    return check.case_from_row(case_row(row))


def lost_its_output(case: Case, row: Row) -> bool:
    """Whether a case's own field `output` holds the row's reply, which would then always be right.

    That is so in a row that no run wrote, and in a record of a release that overwrote the field.
    """
    return "output" in case.to_row() and row.fields.get("digest") != case_digest(case)


def stored_output(row: Row, prefix: str = "") -> Output:
    """The reply in a row's `output` and `finish`, whose names may have a prefix."""
    # Tables store an empty reply as null, but a missing column is a mistake.
    text = row.text(f"{prefix}output", "" if f"{prefix}output" in row.fields else None)
    finish = row.text(f"{prefix}finish", "")
    return Output(text, "length" if finish == "length" else "stop" if finish == "stop" else None)
