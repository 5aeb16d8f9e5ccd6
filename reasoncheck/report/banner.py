"""The verdict, gates and headline metrics, as a piece of someone else's page."""

import os
from pathlib import Path
from urllib.parse import quote

from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.report.changes import leading
from reasoncheck.report.render import render
from reasoncheck.results.folder import REPORT
from reasoncheck.results.run import Run


def banner(run: Run, page: Path) -> str:
    """HTML for the file at `page`, with a relative link to the run's own report."""
    report = Path(Settings(run.manifest.settings).of(RunOptions).out, REPORT).absolute()
    try:
        link = quote(os.fsencode(Path(os.path.relpath(report, page.parent)).as_posix()))
    except ValueError:  # another drive
        link = report.as_uri()
    measures = [measure for figures in run.figures for measure in leading(run, figures)]
    html = render("banner.html", run=run, measures=measures, link=link)
    return html.encode("utf-8", "backslashreplace").decode()
