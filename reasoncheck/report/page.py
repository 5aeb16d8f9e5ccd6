"""`report.html`: the verdict, the figures behind it, and every case's evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reasoncheck.report import provenance
from reasoncheck.report.adapter import pytest_html_page
from reasoncheck.report.changes import case_changes, leading, metric_changes
from reasoncheck.report.charts import Drawing, breakdowns_of, charts_of
from reasoncheck.report.payload import payload
from reasoncheck.report.render import render, static
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.records import graded_by_check
from reasoncheck.results.repeats import most_repeats
from reasoncheck.results.run import Run

_STYLES = ("base.css", "verdict.css", "charts.css", "cases.css", "evidence.css")
_SCRIPTS = ("elements.js", "store.js", "address.js", "evidence.js", "filters.js", "list.js")


@dataclass(frozen=True)
class Section:
    """One check's part of the page. `ungraded` counts its cases by why they have no grade."""

    figures: Figures
    leading: Sequence[Measure]
    charts: Sequence[Drawing]
    breakdowns: Sequence[Drawing]
    ungraded: Sequence[tuple[tuple[str, str], int]]


def report_page(run: Run) -> str:
    """The whole report of any run, finished or not, as one file that needs no other."""
    metrics = metric_changes(run)
    cases = case_changes(run, metrics.values())
    earlier = {record.check for record in run.baseline.records} if run.baseline else set()
    body = render(
        "report.html",
        run=run,
        sections=_sections(run),
        changes=metrics,
        earlier=earlier,
        repeats=most_repeats(run.records),
        moved=Counter(change.kind for change in cases.values()),
        payload=payload(run, cases),
        command=provenance.repetition(run.catalog, run.manifest),
        in_memory=provenance.is_in_memory(run.manifest),
        model=provenance.model_facts(run.manifest.model),
        size=provenance.model_size(run.manifest.model),
    )
    views = [run.catalog.view_of(figures.check) for figures in run.figures]
    own = dict.fromkeys(path for view in views for path in view.static)
    page = pytest_html_page(
        title=f"{run.headline.capitalize()}: {run.manifest.label} · reasoncheck",
        body=body,
        styles=static(*_STYLES, *(path for path in own if path.suffix == ".css")),
        script=static(*_SCRIPTS, *(path for path in own if path.suffix == ".js")),
        versions=run.manifest.versions,
        failed_tests=run.manifest.failed_tests,
    )
    return str(page)


def _sections(run: Run) -> list[Section]:
    now = graded_by_check(run.records)
    before = graded_by_check(run.baseline.records if run.baseline else ())
    sections = []
    for figures in run.figures:
        sides = now.get(figures.check, ()), before.get(figures.check, ())
        charts = list(charts_of(run.catalog, figures, *sides))
        ungraded = Counter(
            (record.status, record.explanation)
            for record in run.records
            if record.check == figures.check and not record.graded
        )
        breakdowns = list(breakdowns_of(figures, charts))
        sections.append(
            Section(figures, leading(run, figures), charts, breakdowns, ungraded.most_common())
        )
    return sections
