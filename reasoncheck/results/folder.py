"""Writing a run folder. `summary.json` goes last, and says `complete: false` until then."""

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.run import Manifest, Run
from reasoncheck.results.stored import CASES, SUMMARY
from reasoncheck.results.summary import gates_xml, metrics_csv, summary_json

REPORT = "report.html"
PREVIOUS = "previous"
_VERDICT_FILES = (REPORT, "summary.md", "gates.xml", "metrics.csv")


def begin(folder: Path, manifest: Manifest, reason: str = "The run has not finished.") -> None:
    """Claim the folder for a run, so that an earlier one cannot pass for it.

    The earlier run moves to `previous/`. That takes no disk space, so it works on a full disk.
    """
    exit_code = manifest.faults[0].exit_code if manifest.faults else 2
    unfinished = Run(manifest, (), (), (), "failed", [reason], exit_code)
    try:
        _retire(folder)
        _write(folder / SUMMARY, _json(unfinished))
    except OSError as error:
        raise UsageError(_cannot_write(folder, error)) from None


def write(folder: Path, run: Run, page: Callable[[Run], str]) -> None:
    """Write a folder that `begin` claimed. If that fails, nothing in it says that it passed."""
    try:
        with atomic_text(folder / CASES) as file:
            for record in run.records:
                file.write(json.dumps(record.to_json(), ensure_ascii=False) + "\n")
        for name, draw in zip(
            _VERDICT_FILES, (page, summary_markdown, gates_xml, metrics_csv), strict=True
        ):
            _write(folder / name, draw(run))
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
    names = [name for name in (SUMMARY, *_VERDICT_FILES, CASES) if (folder / name).exists()]
    if not names or (names == [SUMMARY] and (folder / PREVIOUS).is_dir()):
        return
    try:
        (folder / PREVIOUS).mkdir(exist_ok=True)
    except OSError:
        for name in names:
            (folder / name).replace(folder / f"{PREVIOUS}-{name}")
        return
    for name in names:
        (folder / name).replace(folder / PREVIOUS / name)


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
