"""Weights are known by their content, which is read only when it may have changed."""

import hashlib
import os
import time

import pytest

from reasoncheck.models import weights
from reasoncheck.models.weights import weights_digest


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """The files that were hashed. Every file counts as large, and as written long ago."""
    hashed, usual = [], weights.file_digest
    monkeypatch.setattr(weights, "file_digest", lambda path: hashed.append(path) or usual(path))
    monkeypatch.setattr(weights, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(weights, "ALWAYS_READ_BYTES", 0)
    monkeypatch.setattr(weights, "SETTLED_NS", -(10**9))
    return hashed


@pytest.fixture
def file(tmp_path):
    (tmp_path / "weights").write_bytes(b"old")
    return tmp_path / "weights"


def test_a_file_is_read_once(reads, file):
    assert weights_digest(file) == weights_digest(file) == sha256(b"old")
    assert len(reads) == 1


def test_a_change_that_keeps_the_size_and_the_time_is_seen(reads, file):
    before = file.stat()
    weights_digest(file)
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        time.sleep(0.01)
        file.write_bytes(b"new")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert weights_digest(file) == sha256(b"new")


def test_a_file_that_was_just_written_is_not_remembered(reads, file, monkeypatch):
    monkeypatch.setattr(weights, "SETTLED_NS", 10**12)
    weights_digest(file)
    weights_digest(file)
    assert len(reads) == 2


def test_the_hubs_blob_is_not_read_until_it_is_written_to(reads, tmp_path):
    blob = tmp_path / "blobs" / sha256(b"old")
    blob.parent.mkdir()
    blob.write_bytes(b"old")
    link = tmp_path / "model.gguf"
    link.symlink_to(blob)
    assert (weights_digest(link), reads) == (sha256(b"old"), [])
    link.write_bytes(b"newer")
    assert weights_digest(link) == sha256(b"newer")


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"sha256": 5}', b"\xff"])
def test_a_damaged_note_is_ignored(reads, file, tmp_path, damage):
    weights_digest(file)
    (note,) = (tmp_path / "cache").rglob("*.json")
    note.write_bytes(damage)
    assert weights_digest(file) == sha256(b"old")


def test_no_cache_folder_is_needed(reads, file, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    assert weights_digest(file) == sha256(b"old")
