"""Nothing in a user's file is lost without a word."""

from pathlib import Path

import pytest

from reasoncheck.checks.counterfactual.asking import with_controls
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.core.errors import UsageError
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import ADA, TOM, only_pair, pair, record, write_lines

FAULTS = Path(__file__).with_name("faults")
ONE, TWO = f"{ADA} was born in 1940.", f"{TOM} was born in 1952."


def load(path, work, **settings):
    loaded = load_pairs(
        Settings({"pairs": [str(path)], "pair_entities": "rules", **settings}), work
    )
    return list(loaded.cases), loaded.origins[0]


def notes_of(tmp_path, *records, **settings):
    return load(write_lines(tmp_path / "mine.jsonl", records), tmp_path, **settings)[1].notes


@pytest.mark.parametrize(
    ("name", "count", "has_passages"),
    [
        ("own-domain.csv", 10, True),
        ("ctxs-nested-answers.json", 1, True),
        ("passage-field.jsonl", 3, True),
        ("longbench.jsonl", 1, True),
        ("gold-answer-field.jsonl", 1, False),
        ("gold-column.csv", 1, False),
    ],
)
def test_files_as_other_tools_write_them(name, count, has_passages, tmp_path):
    pairs, origin = load(FAULTS / name, tmp_path)
    assert len(pairs) == count
    assert {bool(case.context) for case in pairs} == {has_passages}
    assert len(origin.notes) == (not has_passages)


def test_the_studys_preset_tries_no_common_comparative(tmp_path):
    pairs, origin = load(FAULTS / "own-domain.csv", tmp_path, preset="comparison-study")
    assert [case.term for case in pairs] == ["earlier"]
    (note,) = origin.notes
    assert "9 of 10 records were left out (no term to flip: 9)" in note
    assert '"Which drug has the higher dose, Alvexin or Bortamol?". --rc-pair-term=' in note
    assert load(FAULTS / "own-domain.csv", tmp_path, preset="comparison-study")[1] == origin


@pytest.mark.parametrize(
    "fields",
    [
        {"documents": [ONE, TWO]},
        {"docs": [{"page_content": ONE}, {"page_content": TWO}]},
        {"context": [{"title": ADA, "contents": ONE}, {"title": TOM, "body": TWO}]},
        {"context": {ADA: ONE, TOM: TWO}},
        {"context": [], "retrieved_contexts": f'["{ONE}", "{TWO}"]'},
        {"passages": {"passage_text": [ONE, TWO], "is_selected": [1, 0]}},
        {"passage_1": ONE, "passage_2": TWO},
        {"context_a": ONE, "context_b": TWO},
    ],
)
def test_passages_are_found_under_other_names_in_records_and_in_pairs(fields):
    finished = {**pair().to_row(), **fields}
    assert only_pair(record(**fields)).context == only_pair(finished).context == f"{ONE}\n{TWO}"


@pytest.mark.parametrize(
    "fields",
    [
        {"query": record()["question"], "ground_truth": ADA},
        {"user_input": record()["question"], "reference": ADA, "response": TOM},
        {"input": record()["question"], "target": [ADA]},
        {"instruction": record()["question"], "input": ONE, "expected_output": ADA},
        record(answer={"value": ADA, "aliases": ["Ada"]}),
    ],
)
def test_questions_and_answers_are_found_under_other_names(fields):
    built = only_pair(fields)
    assert (built.answer, built.context) == (ADA, ONE if "instruction" in fields else "")


@pytest.mark.parametrize(
    "fields",
    [
        {"wiki": f"{ONE} {TWO}"},
        {"extra": {"hits": [{"extract": ONE}]}},
        {"documents": [{"abstract": ONE}]},
        {"context": [{"title": ADA, "abstract": ONE}]},
        {"question_context": ONE},
    ],
)
def test_a_pair_is_not_asked_without_what_may_be_its_passage(fields, tmp_path):
    for row in (record(**fields), {**pair().to_row(), **fields}):
        with pytest.raises(UsageError, match=f'line 1: the text under "{next(iter(fields))}"'):
            notes_of(tmp_path, row)


def test_passages_in_a_column_of_an_unknown_name_are_refused(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(f'Question,Answer,Source text\n"{record()["question"]}",{ADA},{ONE} {TWO}\n')
    with pytest.raises(UsageError, match=r'"Source text".*--rc-pair-context=none'):
        load(path, tmp_path)
    assert [case.context for case in load(path, tmp_path, pair_context="none")[0]] == [""]


@pytest.mark.parametrize("field", ["ctxs", "source_text"])
def test_text_that_was_not_read_beside_a_passage_is_named(field, tmp_path):
    fields = {field: [TWO], "context": ONE}
    for row in (record(**fields), {**pair().to_row(), **fields}):
        assert f'under "{field}" was not read, in 1 record' in notes_of(tmp_path, row)[-1]


def test_a_pairs_own_fields_are_not_taken_for_its_passage(tmp_path):
    asked = with_controls(pair(id="batch 2 pair 7"), ["order"]).to_row()
    titled = record(supporting_facts=[["Class of 1950", 0]])
    assert "2 of 2 pairs have no context" in notes_of(tmp_path, asked, titled)[0]


def test_a_models_reply_is_never_taken_for_a_passage(tmp_path):
    (note,) = notes_of(tmp_path, record(response=ONE, explanation=ONE, level="hard"))
    assert f'1 of 1 pairs has no context, such as "Who is older, {ADA} or {TOM}?"' in note
    assert "--rc-pair-context=none" in note


def test_nothing_is_said_where_nothing_is_lost(tmp_path):
    assert notes_of(tmp_path, record(wiki=ONE), pair_context="none") == ()
    assert notes_of(tmp_path, record(context=ONE, comment=TWO)) == ()
    assert load_pairs(Settings(), tmp_path).origins[0].notes == ()
