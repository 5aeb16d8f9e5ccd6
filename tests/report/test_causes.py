"""The causes of misses in the summary, the report, `show` and `compare`."""

from pathlib import Path

from reasoncheck.cli import main
from reasoncheck.core.request import Output
from reasoncheck.replies.causes import Reading
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.records import with_replies
from reasoncheck.results.summary import summary_json
from reasoncheck.results.terminal import summary_lines
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER

AGAIN = 'Wait, <u class="mine">let me</u> check again. '
OPENING = "<think>🤔 Both are named in the passage. "
LOOP = OPENING + AGAIN * 200
WORKING = " ".join(f"Row {n} holds {n**3 % 97} and {n * n}." for n in range(60))
GIVEN_UP = f"<think>{WORKING} So the answer is 4. Or is it? {WORKING}</think>Answer: 5"
LOST = "Of 4 lost, 2 looped, 1 gave no answer that could be read and 1 was wrong."


def before():
    return runs.pairs(range(5), 6)


def now():
    replies = (LOOP, LOOP, "No idea.", OLDER, f"It is {YOUNGER}. " * 50, OLDER)
    return [runs.pair(f"p{n}", OLDER, reply) for n, reply in enumerate(replies)]


def abandoned():
    reading = Reading(False, abandoned_at=GIVEN_UP.index("4. Or"))
    return with_replies(runs.users_test("test_a", GIVEN_UP, "no"), [Output(GIVEN_UP)], [reading])


def test_every_summary_gives_the_causes_of_the_misses_and_of_the_losses():
    run = runs.run_of(now(), before())
    terminal = "\n".join(line.text for line in summary_lines(run, Path("run"), verbose=True))
    for text in (terminal, summary_markdown(run)):
        assert "Of 5 missed, 2 looped, 2 were wrong and 1 gave no answer" in text
        assert LOST in text
        assert "1 passed and then repeated itself." in text
        assert "max-tokens" not in text
    figures = summary_json(run)["checks"]["counterfactual"]
    assert figures["causes"] == {"looped": 2, "wrong": 2, "unclear": 1}
    assert figures["causes_of_lost"] == {"looped": 2, "unclear": 1, "wrong": 1}


def test_a_run_with_no_miss_says_nothing_of_causes():
    (figures,) = runs.run_of(runs.pairs({0}, 1)).figures
    assert figures.causes.sentences == []


def test_compare_gives_the_causes_of_the_losses(tmp_path, capsys):
    old, new = runs.saved(tmp_path / "old", before()), runs.saved(tmp_path / "new", now())
    assert main(["compare", str(old), str(new), "-o", str(tmp_path / "c.html")]) == 0
    assert f"new: {LOST}" in capsys.readouterr().out
    assert LOST in (tmp_path / "c.html").read_text()


def test_show_marks_a_loop_and_an_abandoned_answer(tmp_path, capsys):
    folder = str(runs.saved(tmp_path / "run", [*now(), abandoned()]))

    def show(*arguments):
        assert main(["show", folder, *arguments]) == 0
        return capsys.readouterr().out

    folded = show("p0")
    assert "MISSED (looped)" in folded
    assert f"  [The loop starts here.]\n  | {AGAIN.strip()}\n  [It repeats that about 199" in folded
    assert (folded.count("check again"), show("p0", "--whole").count("check again")) == (1, 200)
    assert "for the last time.]\n  |  So the answer is 4.\n" in show("test_a")


def test_the_report_filters_by_cause_and_marks_the_replies(reader):
    looping_proof = runs.proof("proof", f"Kit is a wimpus. {'Kit is hollow. ' * 99}")
    page = reader.open(runs.run_of([*now(), abandoned(), looping_proof], before()))
    causes = page.locator("#metrics .causes")
    assert causes.nth(1).inner_text() == LOST
    assert reader.follow(causes.first.get_by_role("link", name="2 looped")) == ["p0", "p1"]

    reply = reader.evidence("p0").locator(".marked")
    assert reply.locator(".loop pre").inner_text() == AGAIN
    assert reply.inner_text().count("check again") == 1
    reply.locator("summary").click()
    assert "".join(reply.locator("pre").all_text_contents()) == LOOP
    assert page.locator(".mine").count() == 0

    page.select_option("select[name=cause]", "repeated")
    assert reader.listed() == ["p4"]
    page.select_option("select[name=check]", "")
    page.select_option("select[name=cause]", "abandoned")
    reply = reader.evidence(abandoned().id).locator(".marked")
    assert reply.locator(".abandoned pre").inner_text() == " So the answer is 4."
    assert reply.inner_text().endswith("Answer: 5")
    page.select_option("select[name=cause]", "looped")
    assert reader.evidence("proof").locator(".loop").is_visible()
