"""The process that builds the cases."""

from contextlib import closing

import psutil
import pytest

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import UsageError
from reasoncheck.core.settings import Settings
from reasoncheck.host.builder import Builder

CHECKS = """
import os
from reasoncheck import Check, SimpleCase

class Loud(Check):
    name, fixture, case_type = "loud", "loud", SimpleCase

    def cases(self, settings):
        print('"not an answer"', flush=True)
        return []

class Dying(Loud):
    name = fixture = "dying"

    def cases(self, settings):
        print("its last words", flush=True)
        os._exit(9)
"""


@pytest.fixture
def build(tmp_path):
    (tmp_path / "odd.py").write_text(CHECKS)
    (about := tmp_path / "odd-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: odd\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[reasoncheck.checks]\na = odd:Loud\nb = odd:Dying\n")

    def build(check, **options):
        builder.build(store := CaseStore(tmp_path), check, Settings({"no_cache": True, **options}))
        return store.index(check).entries

    with closing(Builder(tmp_path)) as builder:
        build.close = builder.close
        yield build


def test_one_process_builds_every_check_whatever_they_print_or_refuse(build):
    before = set(psutil.Process().children())
    assert build("loud") == []
    with pytest.raises(UsageError, match=r"missing\.jsonl"):
        build("questions", questions=["missing.jsonl"])
    assert build("proofs")
    (process,) = set(psutil.Process().children()) - before
    build.close()
    assert not process.is_running()


def test_its_death_is_told_with_what_it_printed(build):
    with pytest.raises(UsageError, match=r"the dying cases failed \(status 9\):\nits last words"):
        build("dying")
