"""A run's cases on disk, so that they are built once and no worker has to hold them all."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from reasoncheck.cases.identity import Identified, partners
from reasoncheck.cases.sampling import some_units
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.check import Case, CaseT, Check, Origin, case_digest, stored_case
from reasoncheck.core.digest import digest
from reasoncheck.core.row import Json, Row
from reasoncheck.core.run_options import RunOptions

_LONGEST_LABEL = 120
_BASELINE = "baseline-cases.json"


class Entry(NamedTuple):
    """A case without its text, which is at `offset` in the store."""

    id: str
    label: str
    unit: str
    digest: str
    offset: int


class _Named(NamedTuple):
    check: str
    id: str
    unit: str
    digest: str


@dataclass(frozen=True)
class Index:
    """`deselected` counts the cases that a replayed run had left out."""

    entries: Sequence[Entry]
    origins: Sequence[Json]
    deselected: int = 0


class CaseStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, BinaryIO] = {}

    def has(self, check: str) -> bool:
        return self.index_path(check).exists()

    def index(self, check: str) -> Index:
        stored = json.loads(self.index_path(check).read_bytes())
        return Index(**{**stored, "entries": [Entry(*entry) for entry in stored["entries"]]})

    def row(self, check: str, offset: int) -> Row:
        if check not in self._files:
            self._files[check] = self.rows_path(check).open("rb")
        self._files[check].seek(offset)
        return Row(*json.loads(self._files[check].readline()))

    def case(self, check: Check[CaseT], offset: int) -> CaseT:
        return stored_case(check, self.row(check.name, offset))

    def note_baseline(self, cases: Iterable[Identified]) -> None:
        """Say which cases the run's baseline has, so that samples take those first."""
        with atomic_text(self.folder / _BASELINE) as file:
            file.write(json.dumps([(c.check, c.id, c.unit, c.digest) for c in cases]))

    @property
    def knows_baseline(self) -> bool:
        return (self.folder / _BASELINE).exists()

    def baseline(self, check: str) -> Sequence[Identified]:
        cases = json.loads((self.folder / _BASELINE).read_bytes()) if self.knows_baseline else ()
        return [_Named(*case) for case in cases if case[0] == check]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def rows_path(self, check: str) -> Path:
        return self.folder / f"{check}.jsonl"

    def index_path(self, check: str) -> Path:
        return self.folder / f"{check}.index.json"


class StoreWriter:
    """Writes one check's cases. They count as stored once `finish` has written the index."""

    def __init__(self, store: CaseStore, check: str, file: BinaryIO) -> None:
        self._store, self._check, self._file = store, check, file
        self._entries: dict[str, Entry] = {}
        self._repeats: dict[str, str] = {}

    def add(self, case: Case, row: Row) -> None:
        # A record keeps the id and unit that its run gave it, as to a repeat or a derived case.
        recorded = all(key in row.fields for key in ("check", "id", "unit", "graded"))
        name, unit = (row.text("id"), row.text("unit")) if recorded else (case.id, case.unit)
        if name in self._entries:
            self._file.flush()
            first = self._store.row(self._check, self._entries[name].offset)
            raise row.error(
                f'the id "{name}" is a duplicate, first used in {first.where}. '
                "Give each case its own id, or remove the repeated one."
            )
        if name != case.id and "repeat" in row.fields:
            self._repeats[name] = case.id
        label = _test_id(case.label + name.removeprefix(case.id), name)
        self._entries[name] = Entry(name, label, unit, case_digest(case), self._file.tell())
        self._file.write(json.dumps([row.fields, row.where], default=str).encode() + b"\n")

    def finish(
        self,
        origins: Sequence[Origin],
        options: RunOptions,
        *,
        deselected: int = 0,
        by_unit: bool = False,
    ) -> None:
        """`--rc-limit` counts cases, or with `by_unit` their units."""
        self._file.flush()
        firsts = [entry for entry in self._entries.values() if entry.id not in self._repeats]
        named = [_Named(self._check, entry.id, entry.unit, entry.digest) for entry in firsts]
        known = {case.unit for case in partners(self._store.baseline(self._check), named).values()}
        kept = {entry.id for entry in _limited(firsts, options, known, by_unit)}
        entries = [e for e in self._entries.values() if self._repeats.get(e.id, e.id) in kept]
        index = Index(entries, list(map(asdict, origins)), deselected)
        with atomic_text(self._store.index_path(self._check)) as file:
            file.write(json.dumps(vars(index)))


def _limited(entries: list[Entry], run: RunOptions, first: set[str], by_unit: bool) -> list[Entry]:
    if run.limit is None or len(entries) <= run.limit:
        return entries
    units = [entry.unit for entry in entries]
    chosen = some_units([*set(units)] if by_unit else units, run.limit, run.sample_seed, first)
    return [entry for entry in entries if entry.unit in chosen][: None if by_unit else run.limit]


def _test_id(label: str, name: str) -> str:
    """The label in characters that a shell and `-k` take. A hash keeps changed ones apart."""
    plain = re.sub(r"[^A-Za-z0-9_.:+-]+", "-", label)
    if plain == label and len(plain) <= _LONGEST_LABEL:
        return plain
    return f"{plain[:_LONGEST_LABEL].strip('-')}-{digest(name)[:6]}"
