import json

import pytest

from tests.cases.saving import RECORDS, as_lines, places, read, refusal


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"version": 2, "tags": ["x"], "none": [], "rows": RECORDS, "meta": {"n": 2}}),
        json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
        json.dumps({key: {"7": RECORDS[0][key], "3": RECORDS[1][key]} for key in RECORDS[0]}),
        as_lines(RECORDS, indent=2),
        "".join("\ufeff" + as_lines([record]) for record in RECORDS),
    ],
    ids=["wrapper", "lists-by-column", "pandas-default", "indented-lines", "joined-files"],
)
def test_layouts(tmp_path, content):
    assert read(tmp_path, content) == RECORDS


def test_an_object_of_objects_gives_its_keys(tmp_path):
    content = '{"Example 2": {"Test": {"query": "q"}}, "example1": {"test": {"query": "r"}}}'
    assert read(tmp_path, content) == [
        {"_key": "Example 2", "test": {"query": "q"}},
        {"_key": "example1", "test": {"query": "r"}},
    ]
    assert places(tmp_path, content) == ["record 'Example 2'", "record 'example1'"]


def test_a_single_record_is_not_taken_for_a_wrapper(tmp_path):
    record = {"question_text": "Who?", "contexts": [{"title": "A"}, {"title": "B"}]}
    assert read(tmp_path, json.dumps(record)) == [record]


def test_rows_know_their_place(tmp_path):
    assert places(tmp_path, '\n{"id": 1}\n\n{\n"id": 2}\n{"id": 3}') == [
        "line 2",
        "line 4",
        "line 6",
    ]
    assert places(tmp_path, json.dumps(RECORDS)) == ["record 1", "record 2"]


def test_values_are_those_that_python_wrote(tmp_path):
    record = {"id": 2**70, "score": 0.1, "output": "\ud83d", "answer": float("nan")}
    [fields] = read(tmp_path, json.dumps([record]))
    assert fields == {**record, "answer": None}
    assert type(fields["score"]) is float


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        ('{"id": 1}\n{"id": 2\n{"id": 3}\n', ", line 2:", "on line 3"),
        ('{"id": 1}\n{"id": "a\n{"id": 3}\n', ", line 2:", "at the end of the line"),
        ('[{"id": 1},\n {"id": 2,}]', ", record 2, line 2:", "comma"),
        ('[{"id": 1},]', ", record 2, line 1:", "last comma"),
        ('[{"id": 1} {"id": 2}]', ", record 1, line 1:", "expecting ',' or ']'"),
        ('[{"id": 1}]\n[{"id": 2}]', ", line 2:", "expecting the end of the file"),
        ('// mine\n[{"id": 1}]', ", line 1:", "Remove any comment"),
        ('```json\n{"id": 1}\n```', ", line 1:", "code fence"),
        ("{'id': 1}", ", line 1:", "a JSON library"),
        ('{"id": 1}\n["id", 2]', ", line 2:", "the record is a list"),
        ('[{"id": 1}, null]', ", record 2:", "the record is null"),
        ('{"id": 1}\n{"id": 2, "id": 3}', ", line 2:", "'id' appears twice"),
        ('{"a": {"id": 1}, "a": {"id": 2}}', ", line 1:", "'a' appears twice"),
        ('{"train": [{"id": 1}], "test": [{"id": 2}]}', ":", "both 'train' and 'test'"),
        ('{"question": ["a", "b"], "id": [1]}', ":", "'id' does not have the same rows"),
        pytest.param('{"id": ' + "9" * 5000 + "}", ", line 1:", "too many digits", id="digits"),
    ],
)
def test_faults_are_named(tmp_path, content, place, cause):
    message = refusal(tmp_path, content)
    assert message.startswith(place)
    assert cause in message


@pytest.mark.parametrize("value", [RECORDS, {"data": RECORDS}, {"a": RECORDS[0], "b": RECORDS[1]}])
def test_a_file_cut_anywhere_is_refused(tmp_path, value):
    text = json.dumps(value, ensure_ascii=False)
    for length in range(1, len(text)):
        assert "cut short" in refusal(tmp_path, text[:length])


@pytest.mark.parametrize(
    "record",
    [
        {"id": "a", "steps": [{"text": "One."}, {"text": "Two."}]},
        {"id": "a", "tags": []},
        {"id": "a", "data": [{"id": 1}]},
        {"id": "a", "nodeid": "test_mine", "exchanges": [{"prompt": "Hi", "output": "Hello"}]},
        {"input": "Who?", "ctxs": [{"id": 1, "title": "A"}], "spans": [{"id": 2}]},
        {"id": "a", "question": {"stem": "Who?"}},
        {"context": {"Ash": "A village."}, "answer": {"text": "Ash"}},
    ],
)
def test_a_record_is_read_alike_alone_and_among_others(tmp_path, record):
    assert read(tmp_path, as_lines([record] * 2)) == [record] * 2
    assert read(tmp_path, as_lines([record])) == [record]


@pytest.mark.parametrize(
    ("wrapper", "key"),
    [
        ({"id": "my-set", "mine": RECORDS, "authors": [{"name": "Kim"}]}, "mine"),
        ({"version": 2, "samples": [{"id": 1, "input": "Who?"}]}, "samples"),
        ({"mine": [{"input": "Who?"}]}, "mine"),
    ],
)
def test_a_wrapper_is_told_by_its_records_or_its_key(tmp_path, wrapper, key):
    assert read(tmp_path, as_lines([wrapper])) == wrapper[key]


def test_a_second_list_of_the_same_records_is_not_dropped(tmp_path):
    content = json.dumps({"data": [{"input": "A"}], "more": [{"input": "B"}]})
    assert "both 'data' and 'more'" in refusal(tmp_path, content)
