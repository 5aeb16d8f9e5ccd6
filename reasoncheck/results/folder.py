"""Writing a run folder. `summary.json` goes last, and says `complete: false` until then."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.errors import Fault, ReasoncheckError, UsageError
from reasoncheck.core.record import Record
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.keywords import with_keywords
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.records import INCOMPLETE, united
from reasoncheck.results.run import Manifest, Run, StoredRun
from reasoncheck.results.stored import CASES, PREVIOUS, SUMMARY
from reasoncheck.results.summary import gates_xml, metrics_csv, summary_json
from reasoncheck.results.verdict import judge

REPORT = "report.html"
_VERDICT_FILES = (REPORT, "summary.md", "gates.xml", "metrics.csv")
_SIGNATURE = "\n<!-- written by reasoncheck -->\n"
# What each file holds in every release. Any other file of that name is someone else's.
_MARKS = {
    SUMMARY: (rb'"format":\s*\d', rb'"complete":', rb'"verdict":', rb'"exit_code":'),
    CASES: (rb'\A.*"check":', rb'\A.*"digest":', rb'\A.*"graded":'),
    REPORT: (rb'<!-- written by reasoncheck -->|<section id="verdict" class="card">',),
    "summary.md": (rb"\A## reasoncheck (passed|failed|deferred)",),
    "gates.xml": (rb'<testsuite name="reasoncheck gates"',),
    "metrics.csv": (rb"\Ametric,value,count,total,low,high\r?\n",),
}


def require_apart(folder: Path, baseline: str | Path | None) -> None:
    named = Path(baseline).resolve() if baseline else None
    named = named.parent if named and named.name == CASES else named
    if named in (folder.resolve(), (folder / PREVIOUS).resolve()):
        raise UsageError(
            f"the baseline {baseline} is inside this run's folder, and would be replaced. "
            "Move it elsewhere, or choose another folder with --rc-out."
        )


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder."""
    with contextlib.ExitStack() as held:
        # Any other fault shows when the folder is written, and some systems have no such locks.
        with contextlib.suppress(OSError, ImportError):
            import fcntl

            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(
                    f"another run is writing to {folder}. Give each run its own --rc-out."
                ) from None
        yield


def begin(folder: Path, manifest: Manifest) -> None:
    """Claim the folder for a run, so that an earlier one cannot pass for it.

    The earlier run moves to `previous/`. That takes no disk space, so it works on a full disk.
    If a file that no run wrote is in the way, this raises UsageError and touches nothing.
    """
    try:
        _retire(folder)
    except OSError as error:
        raise UsageError(_cannot_write(folder, error)) from None
    say_unfinished(folder, manifest)


def say_unfinished(folder: Path, manifest: Manifest) -> None:
    """In a folder that `begin` claimed, say that there is no result, and give the fault if any."""
    fault = manifest.faults[0] if manifest.faults else Fault(2, "The run has not finished.")
    unfinished = Run(manifest, (), (), (), "failed", [fault.message], fault.exit_code)
    try:
        _write(folder / SUMMARY, _json(unfinished))
    except OSError as error:
        raise UsageError(_cannot_write(folder, error)) from None


def finish(
    catalog: Catalog,
    folder: Path | None,
    manifest: Manifest,
    records: Sequence[Record],
    baseline: StoredRun | None,
    page: Callable[[Run], str],
) -> Run:
    """Judge a run, and write its folder if it has one. `page` draws the report."""
    records = united(records)
    if not manifest.complete:
        records = [replace(record, data={**record.data, INCOMPLETE: True}) for record in records]
    run = judge(catalog, manifest, records, baseline)
    if manifest.is_from_python:
        run = with_keywords(run)
    if folder:
        write(folder, run, page)
    return run


def write(folder: Path, run: Run, page: Callable[[Run], str]) -> None:
    """Write a folder that `begin` claimed. If that fails, nothing in it says that it passed."""
    _require_ours((folder / name, name) for name in _MARKS)
    try:
        with atomic_text(folder / CASES) as file:
            for record in run.records:
                file.write(json.dumps(record.to_json(), ensure_ascii=False) + "\n")
        texts = (page(run) + _SIGNATURE, summary_markdown(run), gates_xml(run), metrics_csv(run))
        for name, text in zip(_VERDICT_FILES, texts, strict=True):
            _write(folder / name, text)
        _write(folder / SUMMARY, _json(run))
    except BaseException as error:
        for name in _VERDICT_FILES:
            with contextlib.suppress(OSError):
                (folder / name).unlink()
        if isinstance(error, OSError):
            raise ReasoncheckError(_cannot_write(folder, error)) from None
        raise
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        # The verdict is safe in the folder, and must not hang on a convenience.
        with contextlib.suppress(OSError), Path(step_summary).open("ab") as file:
            file.write((folder / "summary.md").read_bytes() + b"\n")


def _retire(folder: Path) -> None:
    """Only a complete run takes the place of the last complete one."""
    names = [name for name in (SUMMARY, *_VERDICT_FILES, CASES) if (folder / name).exists()]
    _require_ours((folder / name, name) for name in names)
    if not names or (names == [SUMMARY] and _is_complete(folder / SUMMARY) is False):
        return
    previous = folder / PREVIOUS
    with contextlib.suppress(OSError):
        previous.mkdir(exist_ok=True)
    aside = {n: previous / n if previous.is_dir() else folder / f"{PREVIOUS}-{n}" for n in _MARKS}
    _require_ours((aside[name], name) for name in names)
    worth_less = _is_complete(folder / SUMMARY) is False and _is_complete(aside[SUMMARY])
    # A summary that says "passed" moves first. One that says "not complete" stays to the last.
    for name in reversed(names) if worth_less else names:
        if worth_less:
            (folder / name).unlink()
        else:
            (folder / name).replace(aside[name])


def _is_complete(summary: Path) -> bool | None:
    """None if there is no summary to tell."""
    with contextlib.suppress(OSError, ValueError):
        return json.loads(summary.read_bytes()).get("complete") is True
    return None


def _require_ours(files: Iterable[tuple[Path, str]]) -> None:
    """Each path is about to be replaced by the run folder's file of the name beside it."""
    for path, name in files:
        if path.exists() and not _written_by_a_run(path, name):
            raise UsageError(
                f"{path} was not written by a run, and this run would replace it. "
                "Move it, or choose another folder with --rc-out."
            )


def _written_by_a_run(path: Path, name: str) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            content = file.readline() if name == CASES else file.read()
    except OSError:
        return False
    # A run with no records leaves an empty file, in which there is nothing to lose.
    return not content or all(re.search(mark, content) for mark in _MARKS[name])


def _write(path: Path, text: str) -> None:
    with atomic_text(path) as file:
        file.write(text)


def _json(run: Run) -> str:
    return json.dumps(summary_json(run), indent=2, ensure_ascii=False) + "\n"


def _cannot_write(folder: Path, error: OSError) -> str:
    return (
        f"cannot write the run folder {folder}: {error.strerror or error}. "
        "Free some space, or choose another folder with --rc-out."
    )
