"""Filtering and paging."""

from dataclasses import replace

from reasoncheck.report.page import report_page
from reasoncheck.report.payload import CHUNK
from tests.report import runs


def mixed():
    proofs = [runs.proof("right"), runs.proof("skips", runs.SKIPS)]
    return runs.run_of([*runs.pairs({0}, 3), *proofs, runs.proof("branches", runs.BRANCHES)])


def test_filters_combine_and_count_what_they_would_leave(reader):
    page = reader.open(mixed())
    assert reader.listed() == ["p1", "p2", "skips", "branches", "p0", "right"]
    page.select_option("[name=check]", "proofs")
    assert reader.listed() == ["skips", "branches", "right"]
    statuses = page.locator("[name=status] option").all_inner_texts()
    assert statuses == ["All", "Missed (2)", "Passed (1)"]
    page.select_option("[name=mistake]", "wrong_branch")
    assert reader.listed() == ["branches"]
    page.click("text=Clear filters")
    page.select_option("[name=outcome]", "same_answer")
    assert reader.listed() == ["p1", "p2"]
    page.fill("[name=text]", "QUILL p2")
    assert reader.listed() == ["p2"]
    page.fill("[name=text]", "nowhere & 100%")
    assert page.inner_text("#case-count").startswith("0 cases")


def test_an_address_keeps_its_filters(reader):
    page = reader.open(mixed(), "#cases?check=proofs&status=missed")
    assert reader.listed() == ["skips", "branches"]
    page.fill("[name=text]", "hollow")
    page.reload()
    page.wait_for_selector(".case")
    assert reader.listed() == ["branches"]


def test_a_long_list_is_drawn_and_inflated_only_in_part(reader):
    total = 3 * CHUNK + 7
    model = runs.pair("p")
    records = [
        replace(model, id=f"p{n}", unit=f"p{n}", data={**model.data, "output": f"reply {n}"})
        for n in range(total)
    ]
    reader.page.add_init_script(
        "window.inflated = 0; window.DecompressionStream = class extends DecompressionStream {"
        " constructor(format) { super(format); window.inflated++; } }"
    )
    page = reader.open(runs.run_of(records))
    assert reader.listed() == [f"p{n}" for n in range(25)]
    page.get_by_role("button", name="Next").first.click()
    assert page.inner_text("#case-count") == f"26–50 of {total} cases"
    page.get_by_role("button", name="Last").first.click()
    assert reader.listed()[-1] == f"p{total - 1}"
    assert page.evaluate("inflated") == 1
    for n in (total - 1, total - 7):
        assert reader.evidence(f"p{n}").locator("pre").first.inner_text() == f"reply {n}"
    assert page.evaluate("inflated") == 2


def test_the_page_works_in_a_sandboxed_frame(reader):
    html = report_page(runs.run_of(runs.pairs({0}, 2), versions={"torch": "2.13.0"}))
    reader.page.set_content('<iframe sandbox="allow-scripts" width="900" height="600"></iframe>')
    reader.page.eval_on_selector("iframe", "(frame, html) => frame.srcdoc = html", html)
    frame = reader.page.frame_locator("iframe")
    frame.locator("[name=status]").select_option("passed")
    assert frame.locator(".case").get_attribute("data-id") == "p0"
    assert frame.locator("#environment").inner_text().split() == ["torch", "2.13.0"]
