"""The report's chart of drops, and a variant beside its original."""

from tests.questions.test_variants import CRATES, learner, varied
from tests.report import runs
from tests.robustness.planted import Reader
from tests.robustness.running import loaded, records_of


def test_drops_are_charted_and_the_change_is_marked(reader):
    records = records_of(Reader(common_terms_only=True, one_pass="forwards"), loaded()[0])
    page = reader.open(runs.run_of(records))
    pairs, problems = page.locator(".of-drops").all()
    assert "from 100% to 0% on 4 pairs" in pairs.inner_text()
    assert "100% forward and 0% reversed, on 2 problems" in problems.inner_text()
    wording = records[0]
    panels = reader.evidence(wording.id).locator(".panel")
    assert panels.nth(0).locator("mark").first.inner_text() == wording["original"]["term"]
    marked = panels.nth(1).locator("mark").first.inner_text()
    assert marked in wording["changed"][0]["asked"][0]
    assert marked not in wording["original"]["question"]
    order = next(r for r in records if (r["of"], r["variant"]) == ("problem", "order"))
    assert reader.evidence(order.id).locator(".context").count() == 3


def test_a_question_is_shown_beside_its_new_numbers(reader):
    records = records_of(learner(CRATES, "910"), varied(CRATES[:3]))
    page = reader.open(runs.run_of(records))
    assert "from 100% to 0% on 3 questions" in page.locator(".of-drops").inner_text()
    changed = reader.evidence(records[0].id).locator(".panel").nth(1)
    assert changed.locator("mark").first.inner_text().isdecimal()
    assert f"answered 910; expected {records[0]['changed'][0]['answer']}" in changed.inner_text()
