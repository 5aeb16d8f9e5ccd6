"""How a check shows itself: in the report, in `reasoncheck show`, and beside another run."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reasoncheck.core.metric import Observation
from reasoncheck.core.record import Record


class Exchange(NamedTuple):
    """One question and its whole reply, as plain text.

    `grades` are lines that say how the reply was judged. `prompt` is exactly what the model was
    given. Where that was not stored, `context` is shown before the question.
    """

    question: str
    reply: str
    expected: str = ""
    grades: Sequence[str] = ()
    prompt: str = ""
    context: str = ""


@dataclass(frozen=True)
class Facet:
    """A filter of the case list, which checks share by its `name`. `value` gets a graded record.

    `labels` words the values, in their order. `good` is the one that is no failure.
    """

    name: str
    title: str
    value: Callable[[Record], str | None]
    labels: Mapping[str, str] = field(default_factory=dict)
    good: str | None = None


class Tally(NamedTuple):
    """A bar for each value of a facet."""

    title: str
    facet: Facet


class Crosstab(NamedTuple):
    """How many of `records` have each value of a facet. `cells` goes by row, then by column.

    Shares are of the cases in the cells. Those with another value are counted below the table.
    """

    title: str
    facet: Facet
    cells: Mapping[str, Mapping[str, str]]
    records: Sequence[Record]
    note: str = ""


class Gauges(NamedTuple):
    """Some metrics by name, each with its interval and against its chance level."""

    title: str
    metrics: Sequence[str]


class Grid(NamedTuple):
    """A row for each group of the breakdown `by`. `columns` maps metrics to their headings."""

    title: str
    by: str
    columns: Mapping[str, str]


class Curve(NamedTuple):
    """Shares over a breakdown whose groups are numbers, with the first one's chance level.

    `lines` maps metrics to their names. `mark` is a quantity that is drawn on the same axis: where
    it was not measured, there is no curve. `only` names the groups to draw, if not all.
    """

    title: str
    by: str
    lines: Mapping[str, str]
    mark: str = ""
    only: Collection[str] | None = None


class Drops(NamedTuple):
    """How far a share fell in each group of the breakdown `by`. A rise is a drop below zero.

    A row is the drop, the two ends of its 95% interval, and words such as "from 90% to 40%".
    """

    title: str
    by: str
    rows: Mapping[str, tuple[float, float, float, str]]
    note: str = ""


class Series(NamedTuple):
    """One share, called `line`, at several places on an `axis`. Each scores the same cases."""

    title: str
    axis: str
    line: str
    points: Mapping[int, Sequence[Observation]]
    chance: float


Chart = Tally | Crosstab | Gauges | Grid | Curve | Drops | Series


def _stated_outcome(record: Record) -> str | None:
    return outcome if isinstance(outcome := record.data.get("outcome"), str) else None


class View:
    """As it stands, a case opens to its prompts, its replies and its record's fields.

    A field named `question` lists the case, and one named `outcome` gets a filter and a chart.

    `static` names .js and .css files for the report. A script draws a check's graded cases with
    `EVIDENCE.set(check, (now, before) => elements)`, from the parts in report/static/elements.js.

    `reasoncheck compare` gives a verdict on the first headline metric and on those `compared`.
    It plots by model the metrics that `plotted` maps to their headings.

    `gives_causes` is False where a miss is not the reply's doing, so that its cause says nothing.
    """

    facets: Sequence[Facet] = (Facet("outcome", "Outcome", _stated_outcome),)
    static: Sequence[Path] = ()
    compared: Sequence[str] = ()
    plotted: Mapping[str, str] = {}
    gives_causes = True

    def question(self, record: Record) -> str:
        """What a case is listed as. The record may not be graded."""
        return str(record.data.get("question") or record.id)

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        """What a graded case asked, and what was replied."""
        if "exchanges" in record.data:
            turns = record["exchanges"]
            return [Exchange(t["prompt"], t["reply"], prompt=t["prompt"]) for t in turns]
        reply = str(record.data.get("output") or "")
        return [Exchange(self.question(record), reply, prompt=stored_prompt(record))]

    def answers(self, record: Record) -> Sequence[object]:
        """What the grader read in a graded case's replies. Two runs agree where these are equal."""
        return [record.status]

    def charts(self, records: Sequence[Record]) -> Iterable[Chart]:
        """For the graded records (one at least) of the first repeat. An empty chart is left out."""
        return [Tally(facet.title, facet) for facet in self.facets]


def stored_prompt(record: Record, at: int = 0) -> str:
    """The exact prompt of one of a case's requests, or "" where it was not stored."""
    prompts = record.data.get("prompts") or ()
    return str(prompts[at]) if at < len(prompts) else ""
