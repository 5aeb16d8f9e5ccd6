"""A check from outside brings its own part of the page, or gets a plain one."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from reasoncheck import registry, report
from reasoncheck.core.check import Check, SimpleCase
from reasoncheck.core.metric import Breakdown, Fit, Metric, Observation, each
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from reasoncheck.core.view import Curve, Shift, Shifts, View
from reasoncheck.report.banner import notebook_html
from reasoncheck.results.records import graded_record
from reasoncheck.results.summary import summary_json
from tests.report import runs


@dataclass(frozen=True)
class Sum(SimpleCase):
    question: str
    terms: int


class Sums(Check):
    name = fixture = "sums"
    case_type = Sum
    breakdowns = (Breakdown("terms", lambda record: str(record["terms"]), ("sums.accuracy",)),)
    metrics = (
        Metric(
            "sums.accuracy",
            "right sums",
            each(lambda record: record.status == "passed"),
            headline=True,
            chance=lambda records: {"a guess": 1 / records[0]["terms"]},
        ),
        Metric(
            "sums.length",
            "of replies",
            each(lambda r: len(r["output"])),
            "lower",
            True,
            quantity="digits",
        ),
        Metric(
            "sums.depth",
            "the longest sum",
            each(lambda record: 1),
            headline=True,
            paired=False,
            quantity="terms",
            fit=lambda records: Fit(8, 4, math.inf, beyond=True),
        ),
    )

    def passes(self, case, reply):
        return reply == str(case.terms)


@pytest.fixture
def sums(monkeypatch):
    check = Sums()
    monkeypatch.setitem(registry.catalog().checks, "sums", check)
    return check


def added(check, wrong=11):
    """Four sums each of 2, 4 and 8 ones, of which 4, 2 and 0 are right."""
    records = []
    for terms, right in ((2, 4), (4, 2), (8, 0)):
        for n in range(4):
            case = Sum(f"s{terms}-{n}", "+".join("1" * terms), terms)
            outputs = [Output(str(terms if n < right else wrong), "stop", f"Add: {case.question}")]
            result = check.grade(case, outputs, Settings())
            records.append(graded_record("sums", case, outputs, result))
    return records


def test_nothing_in_report_names_a_check():
    # Two checks have everyday words for names, which count only in quotes or in a metric's name.
    everyday = {"questions", "thinking"}
    names = [rf"[\"']{n}|{n}\.\w" if n in everyday else n for n in registry.catalog().checks]
    names = "|".join([*names, "proof", "twin_", "flipped", "first_mistake"])
    files = [p for p in Path(report.__file__).parent.rglob("*.*") if p.suffix != ".pyc"]
    assert len(files) > 20
    assert [p.name for p in files if re.search(rf"{names}|[\"']twin", p.read_text("utf-8"))] == []


def test_with_no_view_a_case_shows_its_prompt_reply_and_fields(sums, reader):
    page = reader.open(runs.run_of(added(sums)))
    assert page.locator(".case .asked b").first.inner_text() == "1+1+1+1"
    evidence = reader.evidence("s4-3")
    assert evidence.locator(".panel pre").all_inner_texts() == ["Add: 1+1+1+1", "11"]
    assert evidence.locator(".facts").inner_text().split() == ["terms", "4", "finish", "stop"]


def test_a_view_brings_its_charts_and_its_script(sums, reader, tmp_path):
    script = tmp_path / "view.js"
    script.write_text(
        'EVIDENCE.set("sums", () => h("p.own", '
        'withChanges("Léa was in May 1950, not later.", "Léa was in 1950, not sooner.")));'
    )

    class SumView(View):
        static = (script,)

        def charts(self, records):
            yield Curve("By length", "terms", {"sums.accuracy": "Right"}, mark="sums.depth")
            yield Curve("Nothing measured", "digits", {"sums.accuracy": "Right"})
            rows = {
                terms: Shift({"terms": terms}, [Observation(n, n, move) for n in "abcdefghij"], "")
                for terms, move in (("2", 1), ("8", -1))
            }
            yield Shifts("Shifts", rows)

    sums.view = SumView
    page = reader.open(runs.run_of(added(sums)))
    assert page.locator(".charts figcaption").all_inner_texts() == ["By length", "Shifts"]
    points = "dots => dots.map(dot => dot.getAttribute('cx') + ' ' + dot.getAttribute('cy'))"
    assert page.eval_on_selector_all(".lines circle", points) == [
        *("3.00% 0.00%", "50.00% 50.00%", "97.00% 100.00%")
    ]
    assert page.locator(".level line").last.get_attribute("y2") == "87.50%"
    assert [page.get_attribute(".lines rect", key) for key in ("x", "width")] == [
        "50.00%",
        "47.00%",
    ]
    shifts = page.locator(".of-shifts")
    assert shifts.locator("b").all_inner_texts() == ["+100.0", "−100.0"]
    assert shifts.locator(".axis span").all_inner_texts() == ["−100", "−50", "0", "+50", "+100"]
    rise, fall = (bar.bounding_box() for bar in shifts.locator(".fill").all())
    assert (fall["x"] + fall["width"], fall["width"]) == pytest.approx(
        (rise["x"], rise["width"]), abs=1
    )
    assert reader.follow(shifts.get_by_role("link", name="8")) == [f"s8-{n}" for n in range(4)]
    assert reader.evidence("s8-0").locator(".own mark").all_inner_texts() == ["May", "later"]


def test_a_quantity_is_drawn_in_its_own_unit(sums, reader):
    run = runs.run_of(added(sums, wrong=1111), added(sums))
    page = reader.open(run)
    length = page.locator("#metrics [data-metric='sums.length']")
    assert length.locator(".value").inner_text() == "2.5 digits"
    assert "baseline 1.5 digits" in length.inner_text()
    track, fill, before = (
        length.locator(at).bounding_box() for at in (".scale", ".fill", ".scale .before")
    )
    assert fill["width"] < track["width"]
    assert (before["x"] + before["width"] / 2 - track["x"]) / fill["width"] == pytest.approx(
        0.6, 0.01
    )
    assert "1.5 digits 2.5 digits +66.7% worse" in " ".join(page.inner_text("#baseline").split())
    for text in (page.inner_text("#metrics"), notebook_html(registry.catalog(), summary_json(run))):
        assert "beyond 8 terms" in text
        assert "4 or more" in text
