import pytest

from reasoncheck.core.atomic import atomic_text
from reasoncheck.report.page import report_page
from tests.support import needs


@pytest.fixture(scope="package")
def browser():
    needs.module("playwright")
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


class Reader:
    """Opens pages, and keeps every console message, script error and request that they cause."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.trouble = []
        self._opened = []
        page.set_default_timeout(20_000)
        page.on("console", lambda message: self.trouble.append(message.text))
        page.on("pageerror", lambda error: self.trouble.append(str(error)))
        page.on("request", self._requested)

    def _requested(self, request):
        if not request.url.startswith((*self._opened, "data:")):
            self.trouble.append(f"requested {request.url}")

    def open_file(self, path, address=""):
        self._opened.append(path.as_uri())
        self.page.goto(path.as_uri() + address)
        self.page.wait_for_selector("#cases[aria-busy]", state="detached")
        return self.page

    def open(self, run, address=""):
        path = self.folder / f"report-{len(self._opened)}.html"
        with atomic_text(path) as file:
            file.write(report_page(run))
        return self.open_file(path, address)

    def listed(self):
        self.page.wait_for_selector("#cases[aria-busy]", state="detached")
        return self.page.eval_on_selector_all(".case", "rows => rows.map(row => row.dataset.id)")

    def follow(self, link):
        """Click a link that filters the cases, and wait until it has."""
        self.page.evaluate("document.querySelector('#case-list').append(new Comment('stale'))")
        link.click()
        self.page.wait_for_function(
            "() => !document.querySelector('#case-list').innerHTML.includes('<!--')"
        )
        return self.listed()

    def evidence(self, name):
        row = self.page.locator(".case").nth(self.listed().index(name))
        row.locator("> summary").click()
        row.locator(".evidence").wait_for()
        return row.locator(".evidence")


@pytest.fixture
def reader(browser, tmp_path):
    """The test fails if a page logs anything, throws, or makes a request."""
    page = browser.new_page()
    # pytest-html's own script throws in a folder whose name is not ASCII.
    reader = Reader(page, tmp_path / "rapports d'été #1")
    yield reader
    page.close()
    assert reader.trouble == []
