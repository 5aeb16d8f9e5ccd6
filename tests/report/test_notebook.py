"""A run as a notebook draws it."""

import json

from reasoncheck import registry
from reasoncheck.report.banner import notebook_html
from reasoncheck.results.summary import summary_json
from tests.report import runs
from tests.support import needs

MARKUP = "<script>alert(1)</script><style>p { color: red }</style>"


def test_a_run_draws_itself_in_the_colours_of_the_notebook(reader):
    settings = {"gate": ["counterfactual.consistency >= 90%"], "label": MARKUP}
    html = notebook_html(
        registry.catalog(), summary_json(runs.run_of(runs.pairs({0, 1, 2}, 4), settings=settings))
    )
    page = reader.page
    page.set_content(f'<body style="background:#111;color:rgb(238, 238, 238)">{html}')
    text = " ".join(page.inner_text("body").split())
    assert text.startswith(f"reasoncheck failed: {MARKUP}")
    assert "counterfactual.consistency >= 90% failed" in text
    assert "counterfactual.consistency 75.0% 3/4 30.1% to 95.4%" in text
    assert "1 of 1 failed pair" in text
    assert page.locator("script, style, link, [id]").count() == 0
    colours = "all => [...new Set(all.map(each => getComputedStyle(each).color))]"
    assert page.eval_on_selector_all("body *", colours) == ["rgb(238, 238, 238)"]


def test_a_run_of_the_first_release_is_drawn_as_stored():
    summary = json.loads((needs.ROOT / "tests/formats/format-1/run/summary.json").read_bytes())
    summary["metrics"]["proofs.accuracy"]["value"] = 0.123
    assert "<b>12.3%</b>" in notebook_html(registry.catalog(), summary)
