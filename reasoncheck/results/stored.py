"""Reading a run folder back."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from reasoncheck.core.errors import Fault, UsageError
from reasoncheck.core.record import STATUSES, Record
from reasoncheck.core.row import Json, Row
from reasoncheck.results.run import FailedTest, Manifest, StoredRun

FORMAT = 1
SUMMARY = "summary.json"
CASES = "cases.jsonl"
PREVIOUS = "previous"


def read_run(folder: Path) -> StoredRun:
    """The run in a folder. One that is not complete has no records."""
    summary = read_summary(folder)
    summary.setdefault("tokens", {})  # which the first release did not count
    try:
        manifest = Manifest(**{item.name: summary[item.name] for item in fields(Manifest)})
        manifest.faults = [Fault(**fault) for fault in summary["faults"]]
        manifest.failed_tests = [FailedTest(**test) for test in summary["failed_tests"]]
        expected = sum(sum(check["statuses"].values()) for check in summary["checks"].values())
    except (KeyError, TypeError, AttributeError) as error:
        raise _damaged(folder, f"{SUMMARY} lacks or misspells {error}") from None
    if manifest.complete is not True:
        manifest.complete = False
        return StoredRun(folder, manifest, [])
    records = [_record(row) for row in own_rows(folder / CASES)] if expected else []
    distinct = len({(record.check, record.id) for record in records})
    if not len(records) == distinct == expected:
        raise _damaged(
            folder, f"{CASES} has {distinct} distinct cases in {len(records)} lines, not {expected}"
        )
    return StoredRun(folder, manifest, records)


def read_summary(folder: Path) -> Json:
    if not (folder / SUMMARY).is_file():
        cause = f"has no {SUMMARY}" if folder.exists() else "does not exist"
        raise UsageError(f"the run folder {folder} {cause}. Name the folder of a run.")
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise _damaged(folder, f"{SUMMARY} is not JSON ({error})") from None
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
        raise _damaged(folder, f"{SUMMARY} is not reasoncheck's")
    if summary["format"] != FORMAT:
        raise UsageError(
            f"the run in {folder} has format {summary['format']}, and this version reads "
            f"format {FORMAT}. Upgrade reasoncheck."
        )
    return summary


def holds_records(path: Path) -> bool:
    """Whether a file begins as a run's `cases.jsonl` does, whatever its name."""
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        line = file.readline() if file.peek().startswith(b'{"check": ') else b""
        return b'"digest": ' in line and b'"graded": ' in line
    return False


def own_rows(path: Path) -> Iterator[Row]:
    """The lines of a `cases.jsonl`. A reply may hold any text, so none of the guards apply."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _row(line, f"{path}, line {number}")
    except OSError as error:
        raise _damaged(path.parent, f"{path.name} cannot be read ({error.strerror})") from None


def _row(line: bytes, where: str) -> Row:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(line), dict):
            return Row(fields, where)
    raise UsageError(f"{where}: this is not as reasoncheck writes it. Restore the file.")


def _record(row: Row) -> Record:
    for key in ("check", "id", "explanation", "unit", "digest"):
        row.text(key)
    if row.text("status") not in STATUSES or not isinstance(row.fields.get("graded"), bool):
        raise row.error('"status" or "graded" is not as reasoncheck writes it. Restore the file.')
    try:
        return Record.from_json(row.fields)
    except (LookupError, TypeError):
        raise row.error("a field is not as reasoncheck writes it. Restore the file.") from None


def _damaged(folder: Path, cause: str) -> UsageError:
    return UsageError(f"the run in {folder} is damaged: {cause}. Restore it, or run it again.")
