import datetime
import gzip
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from reasoncheck.cases import limits
from tests.cases.saving import RECORDS, places, read, refusal


def as_parquet(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def test_rows_come_in_order_across_batches_and_groups(tmp_path):
    records = [
        {**RECORDS[n % 2], "id": n, "context": {"title": ["A"], "sentences": [["B."]]}}
        for n in range(200)
    ]
    content = as_parquet(pa.Table.from_pylist(records), row_group_size=90)
    assert read(tmp_path, content) == records
    assert read(tmp_path, gzip.compress(content)) == records
    assert places(tmp_path, content)[-1] == "row 200"


def test_values_are_json_values(tmp_path):
    table = pa.table(
        {
            "ID ": [Decimal("12.00")],
            "scores": [[Decimal("0.5"), None]],
            "answer": [float("nan")],
            "term": pa.array(["older"]).dictionary_encode(),
            "output": ["Zoë".encode()],
            "made": [{"on": datetime.date(2020, 1, 2)}],
            "context": pa.array([[("Ash Vale", "Text.")]], pa.map_(pa.string(), pa.string())),
        }
    )
    assert json.dumps(read(tmp_path, as_parquet(table)), ensure_ascii=False) == (
        '[{"id": 12, "scores": [0.5, null], "answer": null, "term": "older", "output": "Zoë", '
        '"made": {"on": "2020-01-02"}, "context": {"Ash Vale": "Text."}}]'
    )


def test_nested_field_names_are_found_in_any_case(tmp_path):
    [fields] = read(tmp_path, as_parquet(pa.table({"contexts": [[{"Title": "A"}]]})))
    assert fields["contexts"][0]["title"] == "A"


def test_faults_are_named(tmp_path):
    content = as_parquet(pa.Table.from_pylist(RECORDS))
    assert "cut short" in refusal(tmp_path, content[:-20])
    assert "same field" in refusal(tmp_path, as_parquet(pa.table({"id": [1], "ID": [2]})))
    assert "no records" in refusal(tmp_path, as_parquet(pa.table({"id": pa.array([], "int8")})))
    binary = as_parquet(pa.table({"id": [b"a", b"\xff"]}))
    assert refusal(tmp_path, binary).startswith(", row 2: a binary value")


def test_limits_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "NESTING", 3)
    assert (
        len(read(tmp_path, as_parquet(pa.table({"id": ["x" * 900] * 99, "a": [[[1]]] * 99})))) == 99
    )
    one_of_many = pa.table({"id": ["x"] * 70 + ["x" * 1001]})
    assert refusal(tmp_path, as_parquet(one_of_many)).startswith(", row 71: the record is larger")
    all_of_them = pa.table({"id": ["x" * 2000, "y" * 2000]})
    assert refusal(tmp_path, as_parquet(all_of_them)).startswith(", rows 1 to 2: the record is")
    assert "nested deeper" in refusal(tmp_path, as_parquet(pa.table({"a": [[[[1]]]]})))


def labelled(columns, /, **features):
    described = json.dumps({"info": {"features": features}})
    return as_parquet(pa.table(columns).replace_schema_metadata({"huggingface": described}))


def labels(*names):
    return {"names": names, "_type": "ClassLabel"}


def test_the_class_labels_of_datasets_are_read_as_their_names(tmp_path):
    truth, number = labels("False", "True"), {"dtype": "int64", "_type": "Value"}
    content = labelled(
        {
            "Answer": [1, -1],
            "hops": [2, None],
            "count": [1, 0],
            "tags": [[0, 1], []],
            "steps": [[{"valid": 0, "size": 1}], None],
            "columns": [{"valid": [1]}, {"valid": []}],
        },
        Answer=truth,
        hops=labels("1", "2", "3"),
        count=number,
        tags={"feature": truth, "_type": "List"},
        steps=[{"valid": truth, "size": number}],
        columns={"feature": {"valid": truth}, "_type": "Sequence"},
        dropped=truth,
    )
    assert [list(row.values()) for row in read(tmp_path, content)] == [
        ["True", "3", 1, ["False", "True"], [{"valid": "False", "size": 1}], {"valid": ["True"]}],
        [None, None, 0, [], None, {"valid": []}],
    ]
    assert "the code 2 has no label" in refusal(tmp_path, labelled({"a": [2]}, a=truth))
