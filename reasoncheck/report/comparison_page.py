"""A comparison as one page. It has no script."""

from reasoncheck.report import comparison_wording
from reasoncheck.report.charts import PROOF_LEVELS
from reasoncheck.report.facets import title_of
from reasoncheck.report.provenance import model_size
from reasoncheck.report.render import render, security_policy, static
from reasoncheck.results.comparison import Comparison

_MOST_LISTED = 50


def comparison_page(comparison: Comparison) -> str:
    records = [
        {(record.check, record.id): record for record in entrant.run.records}
        for entrant in comparison.entrants
    ]
    page = render(
        "comparison.html",
        comparison=comparison,
        records=records,
        most_listed=_MOST_LISTED,
        levels=PROOF_LEVELS,
        words=comparison_wording,
        model_size=model_size,
        title_of=title_of,
        policy=security_policy(),
        styles=static("base.css", "charts.css", "comparison.css"),
    )
    return str(page)
