"""How a check shows itself: in the report, in `reasoncheck show`, and beside another run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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

    `labels` words the values, in their order. `good` is the one that is no failure. One that is
    only reached `by_link`, from a chart, gets no menu and is not shown beside each case.
    """

    name: str
    title: str
    value: Callable[[Record], str | None]
    labels: Mapping[str, str] = field(default_factory=dict)
    good: str | None = None
    by_link: bool = False


class Tally(NamedTuple):
    """A bar for each value of a facet."""

    title: str
    facet: Facet


class Crosstab(NamedTuple):
    """How many cases have each value of a facet. `cells` goes by row, then by column.

    Shares are of the cases in the cells. Those with another value are counted below the table.
    """

    title: str
    facet: Facet
    cells: Mapping[str, Mapping[str, str]]
    note: str = ""
    within: Mapping[str, str] = {}


class Grid(NamedTuple):
    """A row for each group of the breakdown `by`. `columns` maps metrics to their headings.

    A chart with `within` draws only the cases that have these values of facets or breakdowns.
    """

    title: str
    by: str
    columns: Mapping[str, str]
    within: Mapping[str, str] = {}


class Curve(NamedTuple):
    """Shares over a breakdown whose groups are numbers, with the first one's chance level.

    `columns` maps metrics to the names of their lines. `mark` is a quantity that is drawn on the
    same axis: where it was not measured, there is no curve.
    """

    title: str
    by: str
    columns: Mapping[str, str]
    mark: str = ""
    within: Mapping[str, str] = {}


class Shift(NamedTuple):
    """How a share moved in the cases `within` some filters: by -1, 0 or 1 in each of them."""

    within: Mapping[str, str]
    moves: Sequence[Observation]
    words: str


class Shifts(NamedTuple):
    """Rises and falls by their names, each with its interval, all on one scale."""

    title: str
    rows: Mapping[str, Shift]
    note: str = ""


class Series(NamedTuple):
    """One share, called `line`, at several places on an `axis`. Each scores the same cases."""

    title: str
    axis: str
    line: str
    points: Mapping[int, Sequence[Observation]]
    chance: float


Chart = Tally | Crosstab | Grid | Curve | Shifts | Series


def _stated_outcome(record: Record) -> str | None:
    return outcome if isinstance(outcome := record.data.get("outcome"), str) else None


class View:
    """Says how a check's cases are listed, filtered, opened and charted. `Check.view` returns one.

    The report, `reasoncheck show` and `reasoncheck compare` know a check only through its view.
    Subclass it to add `facets` and `charts`. By default a case opens to its prompts, its replies
    and its fields; a field `question` is its title, and a field `outcome` gets a filter and chart.

    `static` names .js and .css files for the report. A script draws a check's graded cases with
    `EVIDENCE.set(check, (now, before) => elements)`, from the parts in report/static/elements.js.

    `reasoncheck compare` gives a verdict on the first headline metric and on those `compared`.
    It plots by model the metrics that `plotted` maps to their headings.

    `nouns` says what a metric counts, by its name, where that is not a case: "twin pair".
    `gives_causes` is False where a miss is not the reply's doing, so that its cause says nothing.
    """

    facets: Sequence[Facet] = (Facet("outcome", "Outcome", _stated_outcome),)
    static: Sequence[Path] = ()
    compared: Sequence[str] = ()
    plotted: Mapping[str, str] = {}
    nouns: Mapping[str, str] = {}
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
        """For the graded records of every repeat, one at least. An empty chart is left out."""
        return [Tally(facet.title, facet) for facet in self.facets]


def stored_prompt(record: Record, at: int = 0) -> str:
    """The exact prompt of one of a case's requests, or "" where it was not stored."""
    prompts = record.data.get("prompts") or ()
    return str(prompts[at]) if at < len(prompts) else ""
