"""The address and the list are always in step, and the keyboard goes where the eye does."""

from dataclasses import replace
from functools import cache

from tests.report import runs


@cache
def run():
    """Pairs m0 to m59 miss, and p0 passes. A pair and a proof share the id "both"."""
    miss = runs.pair("m", runs.OLDER, runs.OLDER)
    spoken = runs.pair("p0", f"{runs.OLDER}, by a furlong.", runs.YOUNGER)
    misses = [replace(miss, id=f"m{n}", unit=f"m{n}") for n in range(60)]
    accented = runs.pair("a b&c#é", question="Who is older, Léa Møller or Ada Quill?")
    return runs.run_of([*misses, spoken, accented, runs.pair("both"), runs.proof("both")])


def address(page):
    return page.evaluate("location.hash")


def opened(page):
    page.wait_for_selector(".case[open] .evidence")
    rows = "rows => rows.map(row => `${row.dataset.check} ${row.dataset.id}`)"
    return page.eval_on_selector_all(".case[open]", rows)


def focused(page):
    name = "e => e.closest('.case')?.dataset.id ?? (e.id || e.name || e.innerText)"
    return page.evaluate(f"({name})(document.activeElement)")


def test_back_and_reload_bring_back_the_filters_the_page_and_the_open_case(reader):
    page = reader.open(run())
    everything = page.inner_text("#case-count")
    reader.follow(page.get_by_role("link", name="Same answer twice"))
    filtered = "#cases?check=counterfactual&outcome=same_answer"
    page.get_by_role("button", name="Next").last.click()
    reader.evidence("m30")
    assert address(page) == f"{filtered}&page=2&case=m30"
    page.reload()
    assert opened(page) == ["counterfactual m30"]
    assert page.inner_text("#case-count").startswith("26–50 of 60 cases")

    for link, section in (("Metrics", "#metrics"), ("Cases", "#cases")):
        page.locator("nav").get_by_role("link", name=link).click()
        assert address(page) == f"{filtered}&page=2&case=m30".replace("#cases", section)
        assert opened(page) == ["counterfactual m30"]
    for _ in range(4):
        page.go_back()
    assert (address(page), reader.listed()[0]) == (filtered, "m0")
    page.go_back()
    assert (address(page), page.inner_text("#case-count")) == ("", everything)
    page.go_forward()
    assert page.input_value("[name=outcome]") == "same_answer"


def test_a_link_opens_one_case_wherever_it_is(reader):
    page = reader.open(run(), "#cases?case=m55")
    assert (opened(page), focused(page)) == (["counterfactual m55"], "m55")
    assert 0 < page.locator(".case[open]").bounding_box()["y"] < page.viewport_size["height"]
    link = reader.evidence("a b&c#é").get_by_role("link", name="Link to this case")
    for typed, cases in {
        link.get_attribute("href"): ["counterfactual a b&c#é"],
        "#cases?case=both": ["counterfactual both", "proofs both"],
        "#cases?case=proofs/both": ["proofs both"],
        "#cases?status=passed&page=9&case=m3": ["counterfactual m3"],
    }.items():
        page.goto(page.url.partition("#")[0] + typed)
        assert opened(page) == cases
    assert address(page) == "#cases?case=m3"
    page.goto(page.url + "x")
    assert "no case m3x" in page.inner_text("#case-list")


def test_back_returns_to_the_open_case_or_to_where_the_page_was(reader):
    page = reader.open(run())
    case = reader.evidence("m20").locator("..")
    case.evaluate("row => row.scrollIntoView({block: 'center'})")
    place = case.bounding_box()
    page.locator("nav").get_by_role("link", name="Charts").click()
    charts = page.evaluate("scrollY")
    assert page.locator("#charts").bounding_box()["y"] < 100
    page.get_by_role("link", name="Both correct").dispatch_event("click")
    page.go_back()
    assert page.evaluate("scrollY") == charts
    page.go_back()
    assert case.bounding_box() == place
    # This link is above the case, which is off the screen when it is clicked.
    reader.follow(page.get_by_role("link", name="Both correct"))
    page.go_back()
    assert 0 < case.bounding_box()["y"] < page.viewport_size["height"]


def test_each_search_and_each_opened_case_is_one_step_back(reader):
    page = reader.open(run())
    box = page.locator("[name=text]")
    box.press_sequentially("m1")
    reader.evidence("m12")
    box.fill("m2")
    box.fill("m3")
    for key in ("Backspace", "Backspace", "p", "0"):
        box.press(key)
    steps = []
    for _ in range(6):
        steps.append((box.input_value(), page.locator(".case[open]").count()))
        if steps[-1][0]:
            page.go_back()
    assert steps == [("p0", 0), ("m3", 0), ("m2", 0), ("m1", 1), ("m1", 0), ("", 0)]


def test_replies_are_searched_and_a_link_to_a_case_keeps_the_filters(reader):
    page = reader.open(run(), "#cases?status=passed")
    link = reader.evidence("p0").get_by_role("link", name="Link to this case")
    page.fill("[name=text]", "FURLONG")
    assert reader.listed() == ["p0"]
    reader.evidence("p0")
    href = link.get_attribute("href")
    assert href == "#cases?status=passed&text=FURLONG&case=p0"
    page = reader.open(run(), href)
    assert (opened(page), reader.listed(), address(page)) == (["counterfactual p0"], ["p0"], href)


def test_the_keyboard_follows_links_and_is_never_dropped(reader):
    page = reader.open(run())
    page.get_by_role("link", name="Both correct").press("Enter")
    assert focused(page) == "case-count"
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (focused(page), opened(page)) == ("p0", ["counterfactual p0"])
    page.get_by_role("button", name="Clear filters").press("Enter")
    assert focused(page) == "text"
    page.get_by_role("button", name="Last").last.press("Enter")
    assert focused(page) == "Previous"
    page.locator("nav").get_by_role("link", name="Cases").press("Enter")
    page.keyboard.press("Tab")
    assert focused(page) == "text"


def test_search_ignores_accents(reader):
    page = reader.open(run())
    page.locator("[name=text]").press_sequentially("lea")
    assert reader.listed() == ["a b&c#é"]
    for words in ("LÉA moller", "Le\u0301a"):
        page.fill("[name=text]", words)
        assert reader.listed() == ["a b&c#é"]
