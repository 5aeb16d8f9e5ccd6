"""Replies, case text and names that look like markup are shown as they are."""

from reasoncheck.cli import main
from reasoncheck.results.run import FailedTest
from tests.report import runs

MARKUP = (
    '</textarea></script><script>document.title="ran"</script><u class="mine">x</u> &amp; {{7*7}}'
)


def test_markup_is_text_everywhere_in_a_report(reader):
    records = [
        runs.pair(MARKUP, MARKUP, MARKUP, context=MARKUP, dataset=MARKUP),
        runs.pair("other", dataset="plain"),
        runs.proof("proof", MARKUP),
        runs.saliency("saliency", MARKUP),
        runs.users_test("test_a", MARKUP, MARKUP),
        runs.ungraded_pair("error", "error", MARKUP),
    ]
    origin = {"name": MARKUP, "sha256": "ab", "method": MARKUP, "left_out": {MARKUP: 1}}
    run = runs.run_of(
        records,
        [runs.proof("proof")],
        model={"name": MARKUP, "details": {MARKUP: MARKUP}},
        settings={"system": MARKUP},
        case_sets={"counterfactual": {"origins": [origin]}},
        versions={MARKUP: MARKUP},
        failed_tests=[FailedTest(MARKUP, MARKUP)],
    )
    page = reader.open(run)
    for record in records[:1] + records[2:]:
        assert MARKUP in reader.evidence(record.id).locator("pre").all_text_contents()
    for place in ("main h1", ".origins", "#environment", ".col-testId", ".log", ".command"):
        assert MARKUP in page.text_content(place)
    assert page.locator(".mine").count() == 0
    assert page.title() == f"Failed: {MARKUP} · reasoncheck"


def test_control_characters_and_half_a_surrogate_pair_do_no_harm(reader):
    reader.open(runs.run_of([runs.pair("a\ud83d", "one\x00two\u202ethree", "\ud83d")]))
    reader.page.click(".case > summary")
    assert reader.page.inner_text(".evidence pre") == r"one\u0000two\u202ethree"


def test_the_policy_refuses_a_request_and_a_script_of_another_origin(reader):
    page = reader.open(runs.run_of(runs.pairs({0}, 1)))
    (reader.folder / "beside.css").write_text("body { display: none }")
    refused = page.evaluate(
        """() => new Promise(resolve => {
          const seen = [];
          document.addEventListener("securitypolicyviolation", event => {
            if (seen.push(event.effectiveDirective) === 2) resolve(seen.sort());
          });
          const make = (tag, fields) => Object.assign(document.createElement(tag), fields);
          document.body.append(make("link", {rel: "stylesheet", href: "beside.css"}));
          document.body.append(make("script", {text: "document.title = 'ran'"}));
          setTimeout(() => resolve(seen), 10000);
        })"""
    )
    assert refused == ["script-src-elem", "style-src-elem"]
    assert page.title() != "ran"
    assert page.is_visible("#verdict")
    reader.trouble.clear()


def test_markup_is_text_in_a_comparison(reader, tmp_path, capsys):
    old = runs.saved(tmp_path / "old", [runs.pair(MARKUP)])
    new = runs.saved(tmp_path / "new", [runs.pair(MARKUP, MARKUP, MARKUP)])
    labels = [f"--label={MARKUP}", "--label=red\x1b[31m\nline"]
    assert main(["compare", str(old), str(new), *labels, "-o", str(tmp_path / "c.html")]) == 0
    assert r"red\x1b[31m line" in capsys.readouterr().out
    page = reader.open_file(tmp_path / "c.html")
    assert MARKUP in page.inner_text("h1")
    assert MARKUP in page.text_content(".moved")
    assert page.locator(".mine, script").count() == 0
