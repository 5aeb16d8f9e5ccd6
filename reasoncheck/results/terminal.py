"""A run as lines for the terminal."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reasoncheck.core.printable import printable
from reasoncheck.results import wording
from reasoncheck.results.folder import REPORT
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.run import Run

_COLOURS = {"passed": "green", "failed": "red"}
_MOST_LISTED = 10


class Line(NamedTuple):
    text: str
    style: str | None = None


def summary_lines(run: Run, folder: Path, *, verbose: bool = False) -> list[Line]:
    """Metrics, gates, the verdict and the report's path. Nothing in them can steer a terminal."""
    return [Line(printable(text), style) for text, style in _lines(run, folder, verbose)]


def _lines(run: Run, folder: Path, verbose: bool) -> Iterator[Line]:
    yield Line(_model(run))
    if tokens := wording.tokens(run.manifest.tokens):
        yield Line(f"tokens: {tokens}")
    if run.baseline:
        yield Line(f"baseline: {run.baseline.manifest.label} ({run.baseline.folder})")
        yield Line(f"  {wording.LOST}")
        for name, (old, new) in run.differences.items():
            yield Line(f"  differs in {name}: {old} -> {new}")
    gated = {gate.metric for gate in run.gates}
    notes = dict(run.notes)
    for figures in run.figures:
        shown = [
            m
            for name, m in figures.measures.items()
            if verbose or m.metric.headline or name in gated
        ]
        yield Line("")
        yield from _check(figures, shown)
        yield from (Line(f"  {note}", "yellow") for note in notes.pop(figures.check, ()))
    for check, sentences in notes.items():
        yield from (Line(""), Line(f"{check}: no cases", "bold"))
        yield from (Line(f"  {note}", "yellow") for note in sentences)
    yield Line("")
    for gate in run.gates:
        status = gate.status.replace("_", " ").upper()
        if gate.status == "passed" and run.manifest.settings.get("demo"):
            status = "HELD"
        text = f"gate {status}  {gate.gate}: {gate.detail}"
        if gate.against:
            text += f". See one: {wording.show_command(folder, gate.against[0])}"
        yield Line(text, _COLOURS.get(gate.status, "yellow"))
        if gate.against and gate.change and not gate.change.quantity:
            yield Line(f"  lost: {wording.some(gate.against, _MOST_LISTED)}")
    yield from (Line(loss.sentence, "bold") for loss in run.losses)
    colour = _COLOURS.get(run.verdict, "yellow")
    outcome = run.outcome.replace(run.headline, run.headline.upper(), 1)
    yield Line(f"verdict: {outcome}. {run.reasons[0]}", colour)
    yield from (Line(f"  {reason}", colour) for reason in run.reasons[1:])
    yield from (Line(f"  warning: {warning}", "yellow") for warning in run.warnings)
    yield Line(f"report: {folder / REPORT}")


def _model(run: Run) -> str:
    model = run.manifest.model
    facts = [str(model[key]) for key in ("backend", "dtype", "device") if model.get(key)]
    return f"model: {run.manifest.label}" + (f" ({', '.join(facts)})" if facts else "")


def _check(figures: Figures, shown: list[Measure]) -> Iterator[Line]:
    counts = ", ".join(f"{count:,} {status}" for status, count in figures.statuses.items() if count)
    yield Line(f"{figures.check}: {counts}", "bold")
    name_width = max((len(measure.metric.name) for measure in shown), default=0)
    count_width = max((len(wording.fraction(measure.estimate)) for measure in shown), default=0)
    value_width = max([7, *(len(wording.value(measure.estimate)) for measure in shown)])
    for measure in shown:
        measured = measure.estimate
        chance = (
            f"  chance: {wording.chance(measure.chance, measure.metric)}" if measure.chance else ""
        )
        yield Line(
            f"  {measure.metric.name:<{name_width}} {wording.value(measured):>{value_width}}  "
            f"{wording.fraction(measured):>{count_width}}  [{wording.interval(measured)}]{chance}"
        )
        if measure.change:
            yield Line(f"    {wording.since_baseline(measure.change)}")
    for sentence in (*figures.causes.sentences, *figures.findings.sentences):
        yield Line(f"  {sentence}")
