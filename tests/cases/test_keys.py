import json

import pytest

from reasoncheck.cases.files import read_rows
from tests.cases.saving import as_csv, as_lines, read, refusal, save


@pytest.mark.parametrize("write", [as_csv, as_lines, json.dumps])
def test_case_and_spaces_in_field_names_do_not_matter(tmp_path, write):
    content = write([{" ID": "a", "Flipped Question\xa0": "B"}])
    assert read(tmp_path, content) == [{"id": "a", "flipped_question": "B"}]


def test_keys_that_collide_are_refused(tmp_path):
    message = refusal(tmp_path, '{"id": 1}\n{"answer": "A", "Answer ": "B"}')
    assert message.startswith(", line 2: 'answer' and 'Answer ' name the same field")


def test_a_nested_field_is_found_in_any_case(tmp_path):
    [fields] = read(tmp_path, '[{"contexts": [{"Title ": "A", "SENT_ID": 0}]}]')
    [passage] = fields["contexts"]
    assert (passage["title"], passage.get("sent_id"), passage.get("text", "none")) == (
        "A",
        0,
        "none",
    )
    assert "title" in passage
    assert "text" not in passage


def test_nested_keys_that_are_data_stay_as_written(tmp_path):
    passages = {"Ash Vale": "A village.", "ASH VALE": "An album."}
    [fields] = read(tmp_path, json.dumps([{"Context": passages}]))
    assert list(fields["context"].items()) == list(passages.items())
    assert fields["context"].get("ash_vale") is None


def test_numeric_ids_read_as_text(tmp_path):
    path = save(tmp_path, '[{"id": 12}, {"id": 12.0}, {"id": 1.2e1}, {"id": "12"}]')
    assert [row.text("id") for row in read_rows(path)] == ["12"] * 4
