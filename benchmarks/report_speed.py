"""How large a report is, and how fast it answers in headless Chromium.

python benchmarks/report_speed.py RUN [CASES]
"""

import argparse
import itertools
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from reasoncheck import registry
from reasoncheck.report.page import report_page
from reasoncheck.results.stored import read_run
from reasoncheck.results.verdict import judge

TRIES = 5
# Each time runs until the page has been laid out again.
ACTIONS = """async () => {
  const form = document.querySelector("#case-filters"), seconds = {};
  const time = async (name, act) => {
    const start = performance.now();
    await act();
    document.body.offsetHeight;
    seconds[name] = (performance.now() - start) / 1000;
  };
  const choose = (name, value) => () => {
    form.elements[name].value = value;
    form.elements[name].dispatchEvent(new Event("input", {bubbles: true}));
  };
  await time("filter", choose("status", "missed"));
  await time("turn a page", () => document.querySelector(".pages button:last-child")?.click());
  await time("open a case", async () => {
    const row = document.querySelector(".case");
    row.open = true;
    while (!row.querySelector(".evidence")) await new Promise(done => setTimeout(done));
  });
  await time("first search", choose("text", "first"));
  return seconds;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run folder with some misses")
    parser.add_argument("cases", type=int, nargs="?", help="repeat its records up to this many")
    args = parser.parse_args()
    stored = read_run(args.run)
    records = stored.records
    if args.cases:
        repeated = enumerate(itertools.islice(itertools.cycle(records), args.cases))
        records = [replace(r, id=f"{r.id}-{n}", unit=str(n)) for n, r in repeated]
    run = judge(registry.catalog(), stored.manifest, records, None)
    start = time.perf_counter()
    html = report_page(run).encode(errors="backslashreplace")
    print(f"{len(records):,} cases: {len(html) / 1e6:.1f} MB")
    print(f"write: {time.perf_counter() - start:.2f} s")
    tries = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        path.write_bytes(html)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(TRIES):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.wait_for_selector(".case")
            tries.append({"usable": time.perf_counter() - start, **page.evaluate(ACTIONS)})
            page.close()
    for name in tries[0]:
        print(f"{name}: {statistics.median(seconds[name] for seconds in tries):.2f} s")


if __name__ == "__main__":
    main()
