import bz2
import errno
import gzip
import io
import lzma
import os
import pickle
import tarfile
import zipfile
from functools import partial
from pathlib import Path

import pytest

from reasoncheck.cases.files import read_rows
from reasoncheck.cases.text import read_head, read_text
from reasoncheck.core.errors import UsageError
from tests.cases.saving import RECORDS, as_lines, refusal, save

LINES = as_lines(RECORDS).encode()
GZIPPED = gzip.compress(LINES)


def tarred():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("cases.json"))
    return content.getvalue()


def workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), LINES, zipfile.ZIP_DEFLATED)
    return content.getvalue()


FAULTS = {
    "empty": (b"", "the file is empty"),
    "blank": ("\ufeff \r\n\n", "the file is empty"),
    "empty-array": ("[ ]", "holds no records"),
    "empty-object": ("{}", "holds no records"),
    "empty-wrapper": ('{"data": []}', "holds no records"),
    "header-only": ("id,question\n", "holds no records"),
    "cut-gzip": (GZIPPED[:-4], "gzip data is cut short"),
    "bad-checksum": (GZIPPED[:-8] + bytes(4) + GZIPPED[-4:], "gzip data is damaged"),
    "gzip-twice": (gzip.compress(GZIPPED), "unpack it"),
    "bzip2": (bz2.compress(LINES), "an archive"),
    "xz": (lzma.compress(LINES), "an archive"),
    "tar": (tarred(), "an archive"),
    "workbook": (workbook(), "a workbook"),
    "pickle": (pickle.dumps(RECORDS), "binary data"),
    "zeros": (bytes(100), "binary data"),
    "lfs": ("version https://git-lfs.example/spec/v1\nsize 9\n", "git lfs pull"),
    "web-page": ("\n<!DOCTYPE html>\n<html>", "web page"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_with_no_usable_records_is_named_for_what_it_is(tmp_path, fault):
    content, cause = FAULTS[fault]
    assert cause in refusal(tmp_path, content)


@pytest.mark.parametrize(
    "reader",
    [lambda path: list(read_rows(path)), read_text, partial(read_head, characters=9)],
    ids=["rows", "text", "head"],
)
def test_a_path_that_cannot_be_read(tmp_path, monkeypatch, reader):
    with pytest.raises(UsageError, match=r"absent\.json: there is no such file"):
        reader(tmp_path / "absent.json")
    if isinstance(reader, partial):
        assert reader(tmp_path) == ""  # A folder may be a harness's log, which has no one format.
    else:
        with pytest.raises(UsageError, match="this is a folder"):
            reader(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(UsageError, match="this is a pipe"):
            reader(tmp_path / "pipe")

    # File modes do not bind root, who often runs CI.
    def deny(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    path = save(tmp_path, LINES)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", deny)
        with pytest.raises(UsageError, match=r"cannot be read \(Permission denied\)"):
            reader(path)
