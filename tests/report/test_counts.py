"""Every figure beside a link is the number of cases that the link opens, on every check."""

import re
from functools import cache

import reasoncheck
from reasoncheck.core.record import Record
from tests.faithfulness import planted as tamperers
from tests.faithfulness.helpers import answered, load
from tests.report import runs
from tests.report.runs import OLDER, SKIPS, YOUNGER
from tests.results.made_up import repeated
from tests.robustness.planted import Reader
from tests.robustness.running import loaded, records_of
from tests.thinking import planted as thinkers

GATES = ["no_regression(proofs.consistency)", "no_regression(saliency.overlap_original)"]
OPENED = """links => links.map(link => {
  link.click();
  const [kind, row] = [link.closest("figure")?.classList[1] ?? "", link.closest("tr")?.textContent];
  return [kind, link.textContent, row, document.querySelector("#case-count").firstChild.data];
})"""


def questions_and_thoughts(habit):
    # A file's own column may have the name of one of the list's filters.
    rows = [{**row, "status": "ab"[n % 2]} for n, row in enumerate(thinkers.sums(8))]
    options = {"questions": rows, "thinking_cases": 4, "no_cache": True, "progress": False}
    run = reasoncheck.evaluate(thinkers.thinker(habit), checks=["questions", "thinking"], **options)
    return [Record.from_json(case) for case in run.cases]


@cache
def run():
    """Two repeats against a baseline of one, with lost twins, an error and a new case."""
    interventions, variants = load().cases[:4], loaded()[0]

    def pairs(lost):
        flipped = [OLDER if n in lost else YOUNGER for n in range(30)]
        return [runs.pair(f"p{n}", OLDER, flipped[n], dataset="ab"[n >= 10]) for n in range(30)]

    before = [
        *pairs(()),
        runs.pair("error"),
        *runs.twins("s"),
        *runs.twins("t"),
        runs.saliency("s"),
        *answered(interventions, tamperers.keeps_its_answer),
        *records_of(Reader(), variants),
        *questions_and_thoughts(thinkers.works_it_out),
    ]
    now = [
        *pairs(range(10)),
        runs.ungraded_pair("error", "error", "timed out"),
        *runs.twins("s", second=SKIPS),
        *runs.twins("t", SKIPS, "I do not know."),
        runs.proof("new", rule="or-elim"),
        runs.saliency("s", term=0.1),
        *answered(interventions, tamperers.keeps_its_answer),
        *records_of(Reader(common_terms_only=True), variants),
        *questions_and_thoughts(thinkers.guesses),
    ]
    return runs.run_of(repeated(now, now), before, settings={"gate": GATES})


def promised(kind, text, row):
    if kind == "of-tally":
        return int(re.search(r"(\d+)\s+[\d.]+%", row.replace(text, "", 1))[1])
    if kind == "of-shifts":
        return 2 * int(re.search(r" on (\d+) ", row)[1])
    if kind in ("of-grid", "of-curve"):
        return max(map(int, re.findall(r"/(\d+)", row)))
    return int(re.search(r"\d+", text)[0])


def test_each_link_opens_as_many_cases_as_it_says(reader):
    page = reader.open(run())
    assert "Show the 3 lost cases (in 2 twin pairs)" in " ".join(page.inner_text(".gates").split())
    assert page.get_by_role("link", name="Show the 10 cases").is_visible()
    assert page.locator("#charts article").count() == len(run().figures) == 7
    links = page.locator("main a[href^='#cases?']").evaluate_all(OPENED)
    assert {kind for kind, *_ in links} == {"", "of-tally", "of-grid", "of-shifts", "of-crosstab"}
    wrong = [
        (kind, text, opened)
        for kind, text, row, opened in links
        if promised(kind, text, row) != int(re.search(r"(\d+) cases?$", opened)[1])
    ]
    assert wrong == []


def test_both_runs_are_given_as_shares_and_every_case_is_accounted_for(reader):
    page = reader.open(run())
    tally = page.locator(".of-tally", has_text="Pair outcomes").inner_text()
    assert "Share of 60 Baseline, of 30 Both correct 40 66.7% was 100.0%" in " ".join(tally.split())
    total, *parts = map(int, re.findall(r"\d+", page.inner_text("#moved")))
    assert total == sum(parts) == len(run().records)
    assert "1 could not be graded in both runs" in page.inner_text("#moved")
    said = " ".join(page.inner_text("main").split())
    for figures in run().figures:
        for sentence in (*figures.findings.sentences, *figures.causes.sentences, *run().warnings):
            assert sentence.partition(": ")[2] in said
            assert sentence in said or sentence.startswith("no_regression")
