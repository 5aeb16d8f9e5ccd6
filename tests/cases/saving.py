"""Writing a case file and reading it back. Its name says nothing of its format."""

import csv
import io
import json

import pytest

from reasoncheck.cases.files import read_rows
from reasoncheck.core.errors import UsageError

RECORDS = [
    {"id": "a", "question": "Who is older, Zoë Ash; or 李明?", "output": '\n\n "Zoë"\tis. '},
    {"id": "b", "question": "Which came first\u2028or\x85last 🙂?", "output": ""},
]


def as_lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def as_csv(records, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **{"lineterminator": "\n", **options})
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def save(folder, content):
    path = folder / "cases.data"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content):
    return [dict(row.fields) for row in read_rows(save(folder, content))]


def places(folder, content):
    path = save(folder, content)
    return [row.where.removeprefix(f"{path}, ") for row in read_rows(path)]


def refusal(folder, content):
    """The message for a file, which must be one line that starts with the file's name."""
    path = save(folder, content)
    with pytest.raises(UsageError) as caught:
        list(read_rows(path))
    message = str(caught.value)
    assert message.startswith(str(path))
    assert "\n" not in message
    return message.removeprefix(str(path))
