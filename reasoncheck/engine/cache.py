"""The output cache: one SQLite file that several runs may share at once."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import ModelError
from reasoncheck.core.folders import keep_from_others
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Output, request_to_json
from reasoncheck.models.backend import ModelInfo, Prepared
from reasoncheck.replies.thinking import FIRST_KNOWN, split_reply

T = TypeVar("T")

# Part of every key. Raise it when a fix changes what a back end gives for the same request.
_VERSION = 1
_READ_AS_THINKING = "read as thinking"
_SCHEMA = "CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, output TEXT, checksum TEXT)"
_SELECT = "SELECT CAST(output AS BLOB), CAST(checksum AS BLOB) FROM outputs WHERE key = ?"
_INSERT = "INSERT OR REPLACE INTO outputs VALUES (?,?,?)"
_SECONDS_TO_GATHER_ROWS = 0.05  # when they come thick, since a commit costs more CPU than a request
_SECONDS_TO_WAIT_FOR_A_LOCK = 120
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def cache_key(info: ModelInfo, options: ModelOptions, prepared: Prepared) -> str:
    """A hash of everything that determines an output."""
    sampling = [options.temperature, options.top_p, options.top_k, options.seed]
    return digest(
        _VERSION,
        [info.identity, info.backend, info.dtype, options.reference],
        [options.raw, options.system, options.template_kwargs],
        sampling if options.temperature else None,
        prepared.text,
        request_to_json(prepared.request),
        *prepared.seeds,
    )


class OutputCache:
    """Each call opens the file anew, so it follows another run that has set a damaged one aside."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._path = folder / "outputs.sqlite"
        for stored in folder.glob("outputs.sqlite*"):
            keep_from_others(stored)
        self._queueing, self._writing = threading.Lock(), threading.Lock()
        self._unwritten: list[tuple[str, str, str]] = []
        self._was_shared = False
        self._warn = warn
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> list[Output | None]:
        def read(database: sqlite3.Connection) -> list[Output | None]:
            return [_checked(key, database.execute(_SELECT, (key,)).fetchone()) for key in keys]

        return self._use(read)

    def put(self, outputs: Mapping[str, Output]) -> None:
        """A commit is slow, so rows are left to a thread that is already waiting to make one."""
        texts = {key: json.dumps(output.to_json()) for key, output in outputs.items()}
        rows = [(key, text, _checksum(key, text, outputs[key])) for key, text in texts.items()]
        with self._queueing:
            is_first = not self._unwritten
            self._unwritten += rows
        if not (is_first and rows):
            return
        if self._was_shared or self._writing.locked():
            time.sleep(_SECONDS_TO_GATHER_ROWS)
        with self._writing:
            with self._queueing:
                rows, self._unwritten = self._unwritten, []
            self._was_shared = len(rows) > len(outputs)
            self._use(lambda db: db.executemany(_INSERT, rows))

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                try:
                    return self._transaction(action)
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                        raise
                    self._set_aside(error)
                    return self._transaction(action)
            except (sqlite3.Error, OSError) as error:
                raise ModelError(
                    f"cannot use the cache {self._path}: {error}. Free some space, choose another "
                    "folder with --rc-cache, or pass --rc-no-cache."
                ) from None

    def _transaction(self, action: Callable[[sqlite3.Connection], T]) -> T:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(0o600)
        with (
            closing(sqlite3.connect(self._path, _SECONDS_TO_WAIT_FOR_A_LOCK)) as database,
            database,
        ):
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute(_SCHEMA)
            return action(database)

    def _set_aside(self, error: Exception) -> None:
        aside = self._path.with_name(f"{self._path.name}.damaged-{secrets.token_hex(4)}")
        with suppress(FileNotFoundError):
            self._path.replace(aside)
        self._warn(f"the cache is damaged ({error}). It was set aside as {aside}.")


def _checked(key: str, row: tuple[bytes | None, bytes | None] | None) -> Output | None:
    """SQLite does not notice damage inside a value. The checksum does, and it counts as absent."""
    text, checksum = ((part or b"").decode(errors="replace") for part in row or (None, None))
    if checksum not in (digest(key, text), digest(key, text, _READ_AS_THINKING)):
        return None
    output = Output(**json.loads(text))
    return output if checksum == _checksum(key, text, output) else None


def _checksum(key: str, text: str, output: Output) -> str:
    """Earlier releases let stop strings fire in most families' thinking. Such a row lacks the mark
    that a reply gets here if the model itself ended in that thinking, so it counts as absent.
    """
    parts = split_reply(output.text, "length")
    ends_inside = output.finish == "stop" and parts.still_thinking
    if ends_inside and parts.thoughts[-1].markers not in FIRST_KNOWN:
        return digest(key, text, _READ_AS_THINKING)
    return digest(key, text)
