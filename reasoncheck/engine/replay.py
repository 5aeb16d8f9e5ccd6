"""The file that `--rc-replay` names: its rows, and what its run says of them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reasoncheck.cases.files import read_rows
from reasoncheck.core.check import Check
from reasoncheck.core.row import Json, Row
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.finish import INCOMPLETE
from reasoncheck.results.merge import POSITION
from reasoncheck.results.stored import CASES, SUMMARY


class Replay:
    """Reads a file of stored outputs, and gives each of its rows to the check that can grade it.

    Once `rows` has been read, `why_partial` says if they are only part of a run.
    """

    def __init__(self, catalog: Catalog, path: Path) -> None:
        self._catalog = catalog
        self.why_partial: str | None = None
        self.summary = _summary_beside(path)
        self._path = path

    def rows(self) -> Iterator[tuple[Check[Any], Row]]:
        checks = self._catalog.checks
        for check in checks.values():
            if (rows := check.log_rows(self._path)) is not None:
                yield from ((check, row) for row in rows)
                return
        count = 0
        for row in read_rows(self._path):
            count += 1
            self._note(unfinished=INCOMPLETE in row.fields, shard=POSITION in row.fields)
            named = row.text("check", "")
            if named in checks:
                yield checks[named], row
            elif named and "nodeid" in row.fields:
                continue  # A user's own test is code, and has no case to replay.
            elif named and "graded" in row.fields:
                raise row.error(
                    f"the {named} check is not installed. Install its package, or give the check "
                    "to evaluate(checks=...)."
                )
            elif owner := next((check for check in checks.values() if check.recognises(row)), None):
                yield owner, row
            else:
                raise row.error(
                    f"this is not a case with stored outputs (its fields: {', '.join(row.fields)})"
                    ". --rc-replay takes cases with their output, a log or a run's cases.jsonl."
                )
        if summary := self.summary:
            written = sum(sum(part["statuses"].values()) for part in summary["checks"].values())
            if count < written:
                self.why_partial = f"only {count:,} of its run's {written:,} records"
            self._note(unfinished=not summary["complete"], shard=summary["settings"].get("shard"))

    def _note(self, *, unfinished: object, shard: object) -> None:
        if unfinished:
            self.why_partial = "a run that is not complete"
        elif shard:
            self.why_partial = "a shard (join the shards with reasoncheck merge)"


def settings_of(path: Path) -> Json:
    """Those of the run that wrote a file. They say which gates hold for its replay too."""
    settings: Json = _summary_beside(path).get("settings", {})
    return settings


def _summary_beside(path: Path) -> Json:
    if path.name == CASES and path.with_name(SUMMARY).is_file():
        with suppress(ValueError, TypeError):
            summary: Json = json.loads(path.with_name(SUMMARY).read_bytes())
            if {"complete", "checks", "settings", "case_sets"} <= set(summary):
                return summary
    return {}
