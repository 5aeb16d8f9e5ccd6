"""`report.html`."""

from reasoncheck.report.render import render
from reasoncheck.results.run import Run


def report_page(run: Run) -> str:
    """The whole report of a run, as one file that needs no other."""
    return str(render("report.html", run=run))
