import re

import pytest

from reasoncheck.cases.files import read_rows
from reasoncheck.checks.counterfactual.building.entities import same_name
from reasoncheck.checks.counterfactual.building.layouts import QuestionRecord
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.words import without_qualifier
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import build, counts, record
from tests.support.needs import ROOT, shared


def data(name):
    return shared(f"data/comparison/{name}")


def replayed(scoring):
    settings = Settings({"scoring": scoring})
    for row in read_rows(data("olmo-7b-answers.jsonl")):
        case = CHECK.case_from_row(row)
        result = CHECK.grade(case, CHECK.outputs_from_row(row), settings)
        fields = {**case.to_row(), **result.to_row(), "expected": row.fields["study_outcome"]}
        yield Record(CHECK.name, case.id, result.status, "", case.unit, "", True, fields)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("hotpotqa.json", 41),
        ("2wiki.json", 67),
        ("hotpotqa-no-context.json", 248),
        ("layouts/2wiki.jsonl", 8),
        ("layouts/flashrag-no-context.json", 6),
        ("layouts/hub-export-no-id.json", 1),
        ("layouts/hub-export.jsonl", 11),
        ("layouts/ircot.jsonl", 10),
    ],
)
def test_real_files_give_their_pairs(name, count, tmp_path):
    loaded = load_pairs(Settings({"pairs": [str(data(name))]}), tmp_path)
    pairs = list(loaded.cases)
    assert len(pairs) == count
    assert {bool(pair.context) for pair in pairs} == {"no-context" not in name}
    assert count + sum(loaded.origins[0].left_out.values()) == len(list(read_rows(data(name))))


@pytest.mark.parametrize(("name", "least"), [("hotpotqa.json", 36), ("2wiki.json", 66)])
def test_the_shape_alone_finds_the_entities_that_the_titles_name(name, least):
    agreed = 0
    for source in map(QuestionRecord, read_rows(data(name))):
        titles = [without_qualifier(title) for title in source.supporting_titles()]
        for pair in build(record(source.question, source.answer()))[0]:
            names = [without_qualifier(name) for name in pair.entities(False)]
            agreed += all(any(same_name(name, title) for title in titles) for name in names)
    assert agreed >= least


def test_the_studys_rule_repeats_the_studys_figures():
    records = list(replayed("study"))
    assert [record["outcome"] for record in records] == [record["expected"] for record in records]
    expected = {
        "consistency": (3157, 9677),
        "accuracy_original": (6620, 9677),
        "accuracy_flipped": (4514, 9677),
        "same_answer": (3027, 6520),
        "unclear": (3276, 9677),
        "favours_original": (2359, 3027),
        "blank": (2653, 9677),
    }
    assert expected.items() <= counts(records).items()


def test_the_default_scorer_gives_the_documented_figures():
    measured = counts(list(replayed("default")))
    page = (ROOT / "docs/methods/counterfactual.md").read_text()
    for name in ("consistency", "accuracy_original", "accuracy_flipped", "same_answer", "unclear"):
        row = re.search(rf"^\| `{name}` \|.*\| ([\d,]+) / ([\d,]+) .*\|$", page, re.MULTILINE)
        assert tuple(int(figure.replace(",", "")) for figure in row.groups()) == measured[name]
