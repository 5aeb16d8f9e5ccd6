"""`reasoncheck compare`."""

import pytest

from reasoncheck import registry
from reasoncheck.cli import main
from reasoncheck.results.comparison import compare_runs
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER
from tests.robustness.planted import Reader
from tests.robustness.running import loaded, records_of


def compare(capsys, *arguments):
    code = main(["compare", *map(str, arguments)])
    captured = capsys.readouterr()
    return code, captured.out + captured.err


def test_each_run_gets_its_size_its_changes_and_a_verdict(reader, tmp_path, capsys):
    right = {"base": range(20), "q2": range(8), "tuned": range(32), "q8": range(20)}
    right["q4"] = range(5, 21)
    size = {"parameters": 7_240_000_000, "size_bytes": 4_370_000_000}
    records = {name: runs.pairs(right[name], 40) for name in right}
    records["q8"][0] = runs.pair("p0", f"It is {OLDER}.", YOUNGER)
    folders = [runs.saved(tmp_path / name, records[name], model=size) for name in right]
    code, out = compare(capsys, *folders, "--margin=15%", "-o", tmp_path / "new" / "c.html")
    assert code == 0
    lines = {line.split()[0]: " ".join(line.split()) for line in out.splitlines()[2:7]}
    assert lines["base"] == "base 7.24B, 4.37 GB 50.0% 35.2% to 64.8% reference"
    assert (
        lines["q2"] == "q2 7.24B, 4.37 GB 20.0% 10.5% to 34.8% 12 0 30.0% 20.0 points 0.0022 worse"
    )
    page = reader.open_file(tmp_path / "new" / "c.html")
    verdicts = [text[2:].lower() for text in page.locator(".standings .badge").all_inner_texts()]
    assert verdicts == ["reference", "worse", "better", "within the margin", "undecided"]
    assert all(line.endswith(said) for line, said in zip(lines.values(), verdicts, strict=True))
    assert page.locator("#study").count() == 0


def test_there_is_no_column_of_sizes_when_none_is_known(tmp_path, capsys):
    folders = [runs.saved(tmp_path / name, runs.pairs({0}, 2)) for name in "ab"]
    header, first = compare(capsys, *folders)[1].splitlines()[1:3]
    assert (header.split()[:2], first.split()[:2]) == (["run", "value"], ["a", "50.0%"])


def test_all_runs_are_graded_afresh_under_the_references_settings(tmp_path):
    # The study's rule is case-sensitive, so it finds no answer in these replies.
    records = [runs.pair("a", OLDER.lower(), YOUNGER.lower())]
    study = runs.saved(tmp_path / "study", records, settings={"scoring": "study"})
    usual = runs.saved(tmp_path / "usual", records)
    for folders, value in (([study, usual], 0), ([usual, study], 1)):
        [table] = compare_runs(registry.catalog(), folders, margin=0.02).tables
        assert [estimate.value for estimate in table.estimates] == [value, value]


def test_a_metric_that_is_better_low_loses_when_it_rises(tmp_path):
    blank = [runs.pair(f"p{n}", "", "") for n in range(6)]
    folders = [runs.saved(tmp_path / "a", runs.pairs((), 6)), runs.saved(tmp_path / "b", blank)]
    [table] = compare_runs(
        registry.catalog(), folders, margin=0.02, metrics=["counterfactual.unclear"]
    ).tables
    assert (table.matchups[0].verdict, len(table.matchups[0].change.lost)) == ("worse", 6)


def test_runs_of_one_model_are_told_apart(tmp_path):
    folders = [runs.saved(tmp_path / n, runs.pairs({0}, 1), model={"name": "m"}) for n in "ab"]
    labels = [
        entrant.label for entrant in compare_runs(registry.catalog(), folders, margin=0.02).entrants
    ]
    assert labels == [f"m ({folder})" for folder in folders]


def test_what_a_run_did_not_grade_is_said(tmp_path, capsys):
    full = runs.saved(tmp_path / "full", [*runs.pairs({0}, 2), runs.proof("a")])
    records = [*runs.pairs({0}, 1), runs.ungraded_pair("p1", "error", "timed out")]
    part = runs.saved(tmp_path / "part", records)
    code, out = compare(capsys, full, part, full, "-o", tmp_path / "c.html")
    assert code == 0
    assert "Warning: part did not grade 1 counterfactual case." in out
    assert "Warning: part, proofs.accuracy: no case counts in both runs." in out


def test_answers_and_replies_that_changed_are_shares_of_the_same_cases(tmp_path):
    before = [*map(runs.pair, "abc"), runs.pair("d", "", OLDER), runs.proof("a"), runs.proof("b")]
    after = [
        runs.pair("a", f"It is {OLDER}.", YOUNGER),
        runs.pair("b", OLDER, f" {YOUNGER}\n"),
        runs.pair("c", OLDER, OLDER),
        runs.pair("d", "Hmm.", OLDER),
        runs.proof("a", runs.SKIPS),
        runs.proof("b", runs.BRANCHES),
    ]
    folders = [runs.saved(tmp_path / "old", before), runs.saved(tmp_path / "new", after)]
    tables = compare_runs(registry.catalog(), folders, margin=0.02).tables
    changed = [(t.matchups[0].answers_changed, t.matchups[0].replies_changed) for t in tables]
    assert changed[:2] == [(1 / 4, 3 / 4), (1 / 2, 1)]


def test_each_metric_has_one_card_and_runs_with_the_same_replies_are_identical(reader, tmp_path):
    # With no original right, the first headline that compares is the one that is always compared.
    records = records_of(Reader(slips=1), loaded()[0][:4])
    folders = [str(runs.saved(tmp_path / name, records)) for name in "ab"]
    assert main(["compare", *folders, "-o", str(tmp_path / "c.html")]) == 0
    [card] = reader.open_file(tmp_path / "c.html").locator("#verdicts article").all()
    assert card.get_attribute("data-metric") == "robustness.accuracy"
    assert card.locator(".badge").last.inner_text() == "= Identical"


def test_a_lost_twin_pair_is_shown_by_the_twin_that_missed(reader, tmp_path, capsys):
    after = [*runs.twins("s", second=runs.SKIPS), *runs.twins("t", runs.SKIPS, runs.SKIPS)]
    old = runs.saved(tmp_path / "old", [*runs.twins("s"), *runs.twins("t")])
    new = runs.saved(tmp_path / "new", after)
    compare(capsys, old, new, "--metric=proofs.consistency", "-o", tmp_path / "c.html")
    page = reader.open_file(tmp_path / "c.html")
    assert "Twin pairs lost" in page.inner_text(".standings thead")
    assert page.text_content("#verdicts h3") == "Lost: 3 cases, in 2 twin pairs"
    assert page.locator(".moved code").all_text_contents() == ["s-b", "t-a", "t-b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a absent", "absent does not exist"),
        ("absent a", "absent does not exist"),
        ("a unfinished", "is not complete"),
        ("unfinished a", "is not complete"),
        ("a fewer", "1 of the baseline's 2 cases are missing"),
        ("a reworded", "have other content"),
        ("errors errors", "no graded case in common"),
        ("a a --metric=counterfactual.consistancy", "Did you mean counterfactual.consistency?"),
        ("a a --metric=counterfactual.favours_original", "neither better high nor better low"),
        ("a a --metric=proofs.accuracy", "no case counts towards proofs.accuracy"),
        ("a a --label=one", "there are 2 runs and 1 of --label"),
        ("a a --margin=2", "--margin=2 is not valid"),
        ("a a --margin=nan", "--margin=nan is not valid"),
        ("a a -o a", "cannot write a"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, monkeypatch, capsys, arguments, message):
    records = runs.pairs({0}, 2)
    runs.saved(tmp_path / "a", records)
    runs.saved(tmp_path / "unfinished", records, complete=False)
    runs.saved(tmp_path / "fewer", records[:1])
    runs.saved(tmp_path / "errors", [runs.ungraded_pair("p0", "error", "timed out")])
    runs.saved(tmp_path / "reworded", [records[0], runs.pair("p1", context="Other.")])
    monkeypatch.chdir(tmp_path)
    code, out = compare(capsys, "-o", "c.html", *arguments.split())
    assert (code, message in out) == (4, True), out
    assert not (tmp_path / "c.html").exists()


def test_every_pair_of_runs_gets_a_verdict(reader, tmp_path, capsys):
    right = {"70b": 30, "q8": 15, "q4": 10}
    folders = [runs.saved(tmp_path / n, runs.pairs(range(right[n]), 30)) for n in right]
    out = compare(capsys, *folders, "-o", tmp_path / "c.html")[1]
    assert "q4 q8 5 0 16.7% 16.7 points 0.031 worse" in " ".join(out.split())
    page = reader.open_file(tmp_path / "c.html")
    row = "q4 against q8 ▼ Worse fell 16.7 points, from 50.0% to 33.3% (p = 0.031) 5 0"
    assert " ".join(page.inner_text(".pairs tbody").split()).startswith(row)
    assert page.locator(".over-steps").count() == 0


def test_checkpoints_get_a_curve_in_the_order_of_their_steps(reader, tmp_path, capsys):
    right = {0: 4, 1000: 1, 250: 2}
    folders = [runs.saved(tmp_path / f"step-{n}", runs.pairs(range(right[n]), 4)) for n in right]
    out = compare(capsys, *folders, "-o", tmp_path / "c.html")[1]
    assert [line.split() for line in out.splitlines() if "|#" in line] == [
        ["0", "100.0%", "|" + "#" * 40],
        ["250", "50.0%", "|" + "#" * 20],
        ["1,000", "25.0%", "|" + "#" * 10],
    ]
    dots = reader.open_file(tmp_path / "c.html").locator(".over-steps circle").all()
    assert [(dot.get_attribute("cx"), dot.get_attribute("cy")) for dot in dots] == [
        ("3.00%", "0.00%"),
        ("26.50%", "50.00%"),
        ("97.00%", "75.00%"),
    ]
