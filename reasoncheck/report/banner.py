"""The verdict, gates and headline metrics, as a piece of someone else's page."""

import os
from pathlib import Path
from urllib.parse import quote

from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.report.render import render
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.folder import REPORT
from reasoncheck.results.run import Run
from reasoncheck.results.summary import summary_json


def banner(run: Run, page: Path) -> str:
    """HTML for the file at `page`, with a relative link to the run's own report."""
    report = Path(Settings(run.manifest.settings).of(RunOptions).out, REPORT).absolute()
    try:
        link = quote(os.fsencode(Path(os.path.relpath(report, page.parent)).as_posix()))
    except ValueError:  # another drive
        link = report.as_uri()
    return notebook_html(run.catalog, summary_json(run), link)


def notebook_html(catalog: Catalog, summary: Json, link: str = "") -> str:
    """A run's `summary.json`, with no script and no style sheet, in the colours of its page."""
    gated = {gate["metric"] for gate in summary["gates"]}
    every = (metric for check in summary["checks"] for metric in catalog.metrics_of(check))
    metrics = {m.name: m for m in every if m.headline or m.name in gated}
    estimates = {
        name: Estimate.from_json(row) for name, row in summary["metrics"].items() if name in metrics
    }
    html = render("banner.html", run=summary, metrics=metrics, estimates=estimates, link=link)
    return html.encode("utf-8", "backslashreplace").decode()
