import gzip
import json

import pytest

from reasoncheck.cases import text as source
from reasoncheck.cases.text import read_head, read_text
from reasoncheck.core.errors import UsageError
from tests.cases.saving import RECORDS, as_csv, as_lines, read, refusal, save

FORMATS = {
    "array": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "lines": as_lines(RECORDS, ensure_ascii=False),
    "wrapper": json.dumps({"data": RECORDS}, ensure_ascii=False, indent=1),
    "csv": as_csv(RECORDS),
}
FORMS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-le-no-bom": lambda text: text.encode("utf-16-le"),
    "utf-16-be-no-bom": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip-in-parts": lambda text: b"".join(gzip.compress(p.encode()) for p in (text[:9], text[9:])),
    "all-at-once": lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("format_", FORMATS)
def test_every_form_gives_the_same_rows_wherever_a_block_ends(tmp_path, monkeypatch, format_, form):
    content = FORMS[form](FORMATS[format_])
    assert read(tmp_path, content) == RECORDS
    monkeypatch.setattr(source, "BLOCK_BYTES", 1)
    assert read(tmp_path, content) == RECORDS


@pytest.mark.parametrize("format_", FORMATS)
def test_blank_lines_around_the_records_are_ignored(tmp_path, format_):
    assert read(tmp_path, f"\n  \n{FORMATS[format_]}\n \t\n\n") == RECORDS


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_text(tmp_path, form):
    text = "\n\nQ: Zoë\u2028is 冷.  \n\nA: no\n"
    path = save(tmp_path, FORMS[form](text))
    assert read_text(path) == text
    assert read_head(path, 9) == text[:9]


def test_a_lone_carriage_return_in_a_log_is_kept(tmp_path):
    assert read_text(save(tmp_path, "10%\r100%\r\nQ:\n")) == "10%\r100%\nQ:\n"


def test_a_long_head_is_whole(tmp_path):
    assert read_head(save(tmp_path, "🙂\r\n" * 9000), 10_001) == ("🙂\n" * 9000)[:10_001]


@pytest.mark.parametrize("content", [b"", bytes(range(1, 256))])
def test_a_file_without_text_has_a_head_but_is_refused_whole(tmp_path, content):
    path = save(tmp_path, content)
    assert len(read_head(path, 100)) == min(len(content), 100)
    with pytest.raises(UsageError, match=r"empty|binary"):
        read_text(path)


@pytest.mark.parametrize("block_bytes", [5, 1000])
def test_a_legacy_encoding_is_refused_at_its_line(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    message = refusal(tmp_path, "id,question\na,b\nc,Zoë?\n".encode("cp1252"))
    assert message.startswith(", line 3: byte 0xEB is not valid UTF-8")
    assert "Save it as UTF-8" in message
