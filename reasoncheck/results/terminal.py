"""A run as lines for the terminal: one screen of what matters most, or with `-v` all of it."""

import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from reasoncheck.core.phrases import counted, listed
from reasoncheck.core.printable import printable
from reasoncheck.replies.causes import CAUSES
from reasoncheck.results import wording
from reasoncheck.results.caveats import is_at_chance
from reasoncheck.results.folder import REPORT
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.run import Run

# With pytest's heading above them and its counts below, these make a screen of 30 rows.
_ROWS, _COLUMNS = 28, 100
_MOST_ROWS_OF_A_LINE = 4
# Lines get room in this order: so many of one kind, then so many of the next.
_ROOM = (
    ("frame", math.inf),
    ("failed gate", 3),
    ("warning", 2),
    ("reason", 1),
    ("check", 8),
    ("count of causes", 2),
    ("detail", 1),
    ("finding", 1),
    ("failed gate", 8),
    *((kind, 4) for kind in ("detail", "count of causes", "warning", "reason")),
    ("finding", 2),
    *((kind, math.inf) for kind in ("failed gate", "warning", "reason", "count of causes")),
    *((kind, math.inf) for kind in ("note", "detail", "check", "other gate")),
)
_COLOURS = {"passed": "green", "failed": "red"}
_MOST_LISTED = 10


class Line(NamedTuple):
    """A line's `kind` decides whether it gets room on the screen."""

    text: str
    style: str | None = None
    kind: str = "frame"


def summary_lines(run: Run, folder: Path, *, verbose: bool = False) -> list[Line]:
    """Scores, findings, gates, the verdict and what to type next. None can steer a terminal."""
    lines = [
        *_heading(run, verbose),
        *(_every_check(run) if verbose else _headlines(run)),
        Line(""),
        *_gates(run, verbose),
        *_verdict(run),
    ]
    # These are to be copied, so they are never cut or broken within a word.
    ending = [*_next_step(run, folder), Line(f"report: {folder / REPORT}")]
    if not verbose:
        lines = _fitted(lines, _ROWS - sum(math.ceil(len(e.text) / _COLUMNS) for e in ending))
    return [line._replace(text=printable(line.text)) for line in (*lines, *ending)]


def _fitted(lines: Sequence[Line], rows: int) -> list[Line]:
    """The lines that have room, wrapped, and then a count of those that have none."""
    wrapped = list(map(_wrapped, lines))
    shown: dict[str, list[int]] = {kind: [] for kind, _ in _ROOM}
    rows -= 2  # for that count
    for kind, most in _ROOM:
        waiting = [at for at, line in enumerate(lines) if line.kind == kind][len(shown[kind]) :]
        limit = min(most, len(shown["failed gate"])) if kind == "detail" else most
        for at in waiting:
            if len(shown[kind]) >= limit or len(wrapped[at]) > rows:
                break
            shown[kind].append(at)
            rows -= len(wrapped[at])
    left_out = Counter(line.kind for line in lines) - Counter({k: len(shown[k]) for k in shown})
    kinds = ("failed gate", "warning", "reason", "check", "note", "other gate")
    counts = [counted(left_out[kind], kind) for kind in kinds if left_out[kind]]
    more = Line("more: -v prints every metric and finding")
    if counts:
        more = Line(f"more: {listed(counts)} did not fit. -v prints everything.", "bold")
    for at in set(shown["failed gate"]) - {detail - 1 for detail in shown["detail"]}:
        wrapped[at] = _wrapped(lines[at]._replace(text=lines[at].text.removesuffix(":")))
    kept = [row for at in sorted(chain(*shown.values())) for row in wrapped[at]]
    return kept + _wrapped(more)


def _wrapped(line: Line) -> list[Line]:
    rows = textwrap.wrap(
        printable(line.text),
        _COLUMNS,
        subsequent_indent="    " if line.text.startswith(" ") else "  ",
        break_on_hyphens=False,
        max_lines=_MOST_ROWS_OF_A_LINE,
        placeholder=" ... (-v has the rest)",
    )
    return [line._replace(text=row) for row in rows or [""]]


def _heading(run: Run, verbose: bool) -> Iterator[Line]:
    model = run.manifest.model
    facts = [str(model[key]) for key in ("backend", "dtype", "device") if model.get(key)]
    yield Line(f"model: {run.manifest.label}" + (f" ({', '.join(facts)})" if facts else ""))
    if verbose and (tokens := wording.tokens(run.manifest.tokens)):
        yield Line(f"tokens: {tokens}")
    if run.baseline:
        differs = f", which differs in {wording.some([*run.differences], 3)}"
        yield Line(f"baseline: {run.baseline.folder}{differs if run.differences else ''}")
    if run.baseline and verbose:
        yield Line(f"  It is a run of {run.baseline.manifest.label}. {wording.LOST}")
        for name, (old, new) in run.differences.items():
            yield Line(f"  {name} was {old}, and is now {new}")


def _headlines(run: Run) -> Iterator[Line]:
    rows = []
    for figures in run.figures:
        # A fitted depth is what the hard suite is run for.
        main = [m for m in figures.measures.values() if m is figures.lead or m.metric.fit]
        ungraded = wording.statuses(figures.statuses, ("error", "skipped") if main else None)
        cells = list(map(wording.cells, main)) or [{"metric": figures.check}]
        rows += [{**cells[0], "also": ungraded}, *cells[1:]]
    yield Line("")
    yield from _table(rows)
    said = [*_findings(run), *_notes(run)]
    yield from [Line(""), *said] if said else []


def _findings(run: Run) -> Iterator[Line]:
    """The most telling first. Each check has a turn before any has a second."""
    advised: set[str] = set()

    def causes(figures: Figures) -> str:
        advice = [text for text in figures.causes.advice if text not in advised]
        advised.update(advice)
        return " ".join([figures.causes.brief, *advice])

    checks, turns = _by_concern(run), []
    for figures in (figures for figures in checks if figures.causes.lost):
        yield Line(f"{figures.check}: {causes(figures)}", kind="count of causes")
    for figures in checks:
        first = [causes(figures)] if figures.causes.are_telling else []
        turns.append([f"{figures.check}: {s}" for s in (*first, *figures.findings.sentences)])
    sentences = chain((loss.sentence for loss in run.losses), *zip_longest(*turns))
    yield from (Line(sentence, kind="finding") for sentence in sentences if sentence)


def _by_concern(run: Run) -> list[Figures]:
    """Checks with a failed gate come first, then those at chance, and then the lowest scores."""
    failed = {gate.metric.partition("[")[0] for gate in run.gates if gate.status == "failed"}

    def score(lead: Measure | None) -> float:
        # Only its finding explains a check with no score, or a difference such as thinking's gain.
        if lead is None or lead.estimate.value is None or lead.metric.is_difference:
            return -0.5
        return -1 if is_at_chance(lead) else lead.estimate.value

    return sorted(run.figures, key=lambda f: (failed.isdisjoint(f.measures), score(f.lead)))


def _every_check(run: Run) -> Iterator[Line]:
    for figures in run.figures:
        yield Line("")
        yield Line(f"{figures.check}: {wording.statuses(figures.statuses)}", "bold")
        causes = {f"{figures.check}.{cause}" for cause in CAUSES}
        yield from _table(
            [
                wording.cells(measure)
                for name, measure in figures.measures.items()
                if name not in causes or measure.estimate.value or _has_moved(measure)
            ]
        )
        if (lead := figures.lead) and lead.chance:
            yield Line(f"  On {lead.metric.name}, {wording.chance(lead.chance, lead.metric)}.")
        yield from (Line(f"  {sentence}") for sentence in figures.sentences)
    yield from (Line(loss.sentence, "bold") for loss in run.losses)
    yield from _notes(run)


def _has_moved(measure: Measure) -> bool:
    return bool(measure.change and measure.change.drop)


def _notes(run: Run) -> Iterator[Line]:
    for check, notes in run.notes.items():
        yield from (Line(f"{check}: {note}", "yellow", "note") for note in notes)


def _table(rows: Sequence[dict[str, str]]) -> Iterator[Line]:
    columns = [column for column in wording.COLUMNS if any(column in row for row in rows)]
    table = [{column: column for column in columns}, *rows]
    width = {column: max(len(row.get(column, "")) for row in table) for column in columns}
    for row in table if rows else ():
        cells = [f"{row.get(c, ''):{'<' if c == 'metric' else '>'}{width[c]}}" for c in columns]
        text = f"{'  '.join(cells).rstrip()}  {row.get('also', '')}".rstrip()
        yield Line(text, "bold") if row is table[0] else Line(text, kind="check")


def _gates(run: Run, verbose: bool) -> Iterator[Line]:
    for gate in sorted(run.gates, key=lambda gate: gate.status != "failed"):
        status, colour = gate.status.replace("_", " ").upper(), _COLOURS.get(gate.status, "yellow")
        if gate.status == "passed" and run.manifest.settings.get("demo"):
            status = "HELD"
        if gate.status != "failed":
            yield Line(f"gate {status}  {gate.gate}: {gate.detail}", colour, "other gate")
            continue
        yield Line(f"gate {status}  {gate.gate}:", colour, "failed gate")
        yield Line(f"  {gate.detail}", kind="detail")
        if verbose and gate.against:
            yield Line(f"  cases that count against it: {wording.some(gate.against, _MOST_LISTED)}")


def _verdict(run: Run) -> Iterator[Line]:
    colour = _COLOURS.get(run.verdict, "yellow")
    outcome = run.outcome.replace(run.headline, run.headline.upper(), 1)
    yield Line(f"verdict: {outcome}. {run.reasons[0]}", colour)
    yield from (Line(f"  {reason}", colour, "reason") for reason in run.reasons[1:])
    yield from (Line(f"  warning: {warning}", "yellow", "warning") for warning in run.warnings)


def _next_step(run: Run, folder: Path) -> Iterator[Line]:
    """A run that is not complete has no case to show, and its fault names the remedy."""
    if not run.manifest.complete:
        return
    out = shlex.quote(str(folder))
    telling = chain(
        (record.id for record in run.records if record.status == "error"),
        *(gate.against for gate in run.gates),
        *(f.lead.change.lost for f in run.figures if f.lead and f.lead.change),
        (record.id for record in run.records if record.status == "missed"),
    )
    # What was lost may be a whole unit, which has no record of its own.
    case = next(filter({record.id for record in run.records}.__contains__, telling), None)
    if run.verdict == "deferred":
        yield Line(f"next: reasoncheck merge {out} OTHER_SHARDS -o MERGED")
    elif run.verdict == "passed" and run.manifest.settings.get("demo"):
        yield Line("next: pytest evals/ -n auto --rc-model=YOUR_MODEL")
    elif case:
        yield Line(f"next: {wording.show_command(folder, case)}")
    elif run.verdict == "passed" and not run.manifest.narrowed:
        yield Line(f"next: to compare a model with this run, add --rc-baseline={out} --rc-out=NEW")
