"""The stored outputs that a replay or a baseline names, and what their run says of them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reasoncheck.cases.files import read_rows
from reasoncheck.cases.logs import read_log
from reasoncheck.core.check import Case, Check, Origin, lost_its_output, stored_case
from reasoncheck.core.digest import digest, file_digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json, Row
from reasoncheck.core.settings import Settings
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.records import (
    INCOMPLETE,
    POSITION,
    opened_in,
    stored_attempt,
    stored_outputs,
)
from reasoncheck.results.stored import CASES, SUMMARY, holds_records, own_rows

PARTIAL_REPLAY = "replay of "


class Replay:
    """Reads stored outputs, and gives each of their rows to the check that can grade it.

    They are in a file, or in another harness's folder of logs. Once `cases` has been read,
    `why_partial` says if they are only part of a run.
    """

    def __init__(self, catalog: Catalog, path: Path, settings: Settings) -> None:
        self._checks, self._path, self._settings = catalog.checks, path, settings
        self._is_ours = holds_records(path)
        self._log = None if self._is_ours else read_log(path)
        self.why_partial: str | None = None
        self.summary = _summary_beside(path)

    def cases(self) -> Iterator[tuple[Check[Any], Case, Row]]:
        """Each case with its check, and the row that has its outputs. There is at least one."""
        row = None
        for check, row in self._rows():
            is_graded = row.fields.get("graded") is not False
            if is_graded:
                stored_outputs(check, row)  # A row without them is refused now.
            case = stored_case(check, row)
            if is_graded and lost_its_output(case, row):
                raise row.error(
                    f'the case\'s own field "output" cannot be told from its reply. Run the '
                    f"{check.name} check again, and replay that run's {CASES}."
                )
            yield check, case, row
        if row is None:
            raise UsageError(
                f"{self._path} holds nothing to replay. Name a file with stored outputs."
            )

    def origin(self) -> Origin:
        method = f"{PARTIAL_REPLAY}{self.why_partial}" if self.why_partial else "replay"
        files = [task.path for task in self._log.tasks] if self._log else [self._path]
        first, *more = map(file_digest, files)
        notes = self._log.notes if self._log else ()
        return Origin(self._path.name, digest(first, *more) if more else first, method, notes=notes)

    def records(self) -> list[Record]:
        """The replies, graded."""
        records: dict[tuple[str, str], Record] = {}
        cases = list(self.cases())
        opened = {
            name: opened_in(check, (row for owner, _, row in cases if owner is check))
            for name, check in self._checks.items()
        }
        for check, case, row in cases:
            record = stored_attempt(check, case, row, self._settings, opened[check.name]).record
            if records.setdefault((check.name, record.id), record) is not record:
                raise row.error(f'the id "{record.id}" is a duplicate. Give each case its own.')
        return list(records.values())

    def _rows(self) -> Iterator[tuple[Check[Any], Row]]:
        for check in () if self._is_ours else self._checks.values():
            if (rows := check.log_rows(self._path)) is not None:
                return ((check, row) for row in rows)
        if self._log:
            return self._offered([Row(one._asdict(), one.where) for one in self._log.samples()])
        if self._path.is_dir():
            raise UsageError(
                f"{self._path}: this folder has no log of lm-eval (run it with --log_samples) or "
                f"of Inspect. Name a file in it, such as a run's {CASES}."
            )
        return self._sorted_out()

    def _sorted_out(self) -> Iterator[tuple[Check[Any], Row]]:
        checks, count, unclaimed = self._checks, 0, []
        for row in own_rows(self._path) if self._is_ours else read_rows(self._path):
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
                unclaimed.append(row)
        if unclaimed:
            # Among the rows of other checks, it is one of theirs that lacks a field.
            yield from self._offered(unclaimed, is_whole_file=len(unclaimed) == count)
        if summary := self.summary:
            written = sum(sum(part["statuses"].values()) for part in summary["checks"].values())
            if count < written:
                self.why_partial = f"only {count:,} of its run's {written:,} records"
            self._note(unfinished=not summary["complete"], shard=summary["settings"].get("shard"))

    def _offered(
        self, rows: Sequence[Row], *, is_whole_file: bool = True
    ) -> Iterator[tuple[Check[Any], Row]]:
        for check in self._checks.values() if is_whole_file else ():
            if (taken := check.unclaimed_rows(rows, self._settings)) is not None:
                return ((check, row) for row in taken)
        raise rows[0].error(
            f"this is not a case with stored outputs (its fields: {', '.join(rows[0].fields)}). "
            f"Give cases with their output, a log or a run's {CASES}."
        )

    def _note(self, *, unfinished: object, shard: object) -> None:
        if unfinished:
            self.why_partial = "a run that is not complete"
        elif shard:
            self.why_partial = "a shard (join the shards with reasoncheck merge)"


def replayed_model(path: Path) -> Json:
    """What stands for the model of stored outputs. Files often differ only in their folder."""
    parts = path.absolute().parts[-1 if path.is_dir() else -2 :]
    return {"name": "/".join(parts), "backend": "replay"}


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
