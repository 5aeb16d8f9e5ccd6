"""The report's chart of what each variant costs, and a variant beside its original."""

from statistics import fmean

from reasoncheck.checks.robustness.metrics import original_passes
from tests.questions.test_variants import CRATES, learner, varied
from tests.report import runs
from tests.robustness.planted import Reader
from tests.robustness.running import loaded, records_of


def test_drops_are_charted_and_the_change_is_marked(reader):
    records = records_of(Reader(common_terms_only=True, one_pass="forwards"), loaded()[0])
    page = reader.open(runs.run_of(records))
    rows = [" ".join(row.split()) for row in page.locator(".of-shifts tbody tr").all_inner_texts()]
    assert rows[0].startswith("pairs: wording from 100% to 0% on 4 pairs −100.0")
    [order] = [row for row in rows if row.startswith("problems: order")]
    written = fmean(map(original_passes, (r for r in records if r["of"] == "problem")))
    assert f"from {written:.0%} to 0% on 2 problems (forward 100%, reversed 0%)" in order
    wording = records[0]
    panels = reader.evidence(wording.id).locator(".panel")
    assert panels.nth(0).locator("mark").first.inner_text() == wording["original"]["term"]
    marked = panels.nth(1).locator("mark").first.inner_text()
    assert marked in wording["changed"][0]["asked"][0]
    assert marked not in wording["original"]["question"]
    order = next(r for r in records if (r["of"], r["variant"]) == ("problem", "order"))
    assert reader.evidence(order.id).locator(".context").count() == 3


def test_a_regressed_variant_shows_its_old_reply_beside_the_new_and_an_original_counts_once(reader):
    cases = [case for case in loaded()[0] if case.of == "pair"]
    before, now = records_of(Reader(), cases), records_of(Reader(slips=1), cases)
    settings = {"gate": ["no_regression(robustness.accuracy_original)"]}
    page = reader.open(runs.run_of(now, before, settings=settings))
    assert "0/4," in page.inner_text("#metrics [data-metric='robustness.accuracy_original']")
    lost = reader.follow(page.get_by_role("link", name="Show the 4 lost cases"))
    assert len({r["original"]["id"] for r in now if r.id in lost}) == len(lost) == 4 < len(now)
    old, new = reader.evidence(now[0].id).locator(".columns").last.locator("pre").all()
    replies = [side[0]["changed"][0]["flipped_output"] for side in (before, now)]
    assert [old.inner_text(), new.inner_text()] == replies
    assert old.bounding_box()["y"] == new.bounding_box()["y"]


def test_a_question_is_shown_beside_its_new_numbers(reader):
    records = records_of(learner(CRATES, "910"), varied(CRATES[:3]))
    page = reader.open(runs.run_of(records))
    assert "from 100% to 0% on 3 questions" in page.locator(".of-shifts").inner_text()
    changed = reader.evidence(records[0].id).locator(".panel").nth(1)
    assert changed.locator("mark").first.inner_text().isdecimal()
    assert f"answered 910; expected {records[0]['changed'][0]['answer']}" in changed.inner_text()
