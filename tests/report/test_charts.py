"""The charts hold the run's figures as text, and lead to their cases."""

from reasoncheck.report.charts import MOST_GROUPS, breakdowns_of
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER


def mixed():
    return runs.run_of(
        [
            *runs.pairs({0}, 3),
            runs.pair("blank", "", YOUNGER),
            runs.proof("right"),
            runs.proof("branches", runs.BRANCHES),
            runs.proof("skips", runs.SKIPS),
            runs.saliency("s1"),
            runs.saliency("s2"),
            runs.saliency("s3", YOUNGER, term=0.1),
            runs.saliency("s4", OLDER, error=9.0),
        ]
    )


def rows(page, title):
    chart = page.locator(".charts figure", has_text=title)
    return [" ".join(text.split()) for text in chart.locator("tbody tr").all_inner_texts()]


def test_each_chart_has_the_figures_and_links_to_its_cases(reader):
    page = reader.open(mixed())
    assert rows(page, "Pair outcomes") == [
        "Both correct 1 25.0%",
        "Same answer twice 2 50.0%",
        "Both wrong 0 0.0%",
        "Unclear or blank 1 25.0%",
    ]
    assert rows(page, "Accuracy by term") == ["older 75.0% 3/4 50.0% 2/4 25.0% 1/4"]
    assert rows(page, "First mistakes")[:3] == [
        "No mistake 1 33.3%",
        "Wrong branch 1 33.3%",
        "Skipped step 1 33.3%",
    ]
    assert rows(page, "Proof accuracy by hops") == ["2 33.3% 1/3"]
    assert rows(page, "Valid proofs by hops") == ["2 33.3% 1/3 66.7% 2/3 66.7% 2/3"]
    assert rows(page, "Correct against aligned") == [
        "Correct answer 2 66.7% 0 0.0%",
        "Wrong answer 0 0.0% 1 33.3%",
    ]
    assert "Baseline: placeholder" in page.inner_text(".of-crosstab")
    assert reader.follow(page.get_by_role("link", name="Same answer twice")) == ["p1", "p2"]
    assert reader.follow(page.get_by_role("link", name="Wrong branch")) == ["branches"]
    assert reader.follow(page.get_by_role("link", name="1 of 4 cases")) == ["s4-original"]


def test_only_a_proof_that_passes_has_no_mistake_and_other_rules_are_no_cliff(reader):
    replies = ["I do not know.", "", "Kit is a wimpus. True", runs.GOLD, f"{runs.GOLD} False"]
    others = [runs.proof(f"o{n}", said, hops=5, rule="or-elim") for n, said in enumerate(replies)]
    page = reader.open(runs.run_of([*others, runs.proof("a", hops=2), runs.proof("b", hops=5)]))
    assert [row for row in rows(page, "First mistakes") if not row.endswith(" 0 0.0%")] == [
        "No mistake 2 28.6%",
        "Stops short of the conclusion 1 14.3%",
        "Valid proof, but no right answer 2 28.6%",
        "No proof 2 28.6%",
    ]
    by_hops = page.locator(".charts figure", has_text="Proof accuracy by hops")
    assert by_hops.locator("thead code").all_inner_texts() == ["proofs.accuracy"]
    assert rows(page, "Proof accuracy by hops") == ["2 100.0% 1/1", "5 100.0% 1/1"]
    assert rows(page, "by rule") == ["modus-ponens 100.0% 2/2", "or-elim 0.0% 0/5"]
    assert "No proof" in reader.evidence("o0").locator(".judgement").first.inner_text()
    assert reader.follow(by_hops.get_by_role("link", name="5")) == ["b"]


def test_bars_are_drawn_to_scale_and_nothing_overflows_a_phone(reader):
    reader.page.set_viewport_size({"width": 360, "height": 700})
    page = reader.open(mixed())
    scale = page.locator("#metrics [data-metric='counterfactual.accuracy_original'] .scale")
    track, fill = scale.bounding_box(), scale.locator(".fill").bounding_box()
    assert round(fill["width"] / track["width"], 2) == 0.75
    for name in ("p1", "branches", "s1-original"):
        reader.evidence(name)
    page.evaluate("document.querySelectorAll('details:not(.case)').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    cut_off = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
    assert page.eval_on_selector_all(".card", cut_off) == 0


def test_a_breakdown_with_many_groups_keeps_the_largest():
    records = [runs.pair(f"p{n}", dataset=f"set {n}") for n in range(MOST_GROUPS + 5)]
    records.append(runs.pair("again", dataset=f"set {MOST_GROUPS + 4}"))
    [grid] = breakdowns_of(runs.run_of(records).figures[0])
    assert (len(grid.rows), grid.left_out) == (MOST_GROUPS, 5)
    assert f"set {MOST_GROUPS + 4}" in grid.rows


def test_a_breakdown_with_many_metrics_has_one_in_each_row():
    records = [runs.proof("a", hops=2), runs.proof("b", runs.SKIPS, hops=3)]
    [grid] = breakdowns_of(runs.run_of(records).figures[0])
    assert list(grid.columns.values()) == ["hops 2", "hops 3"]
    assert [cell.value for cell in grid.rows["strict_accuracy"].values()] == [1, 0]
