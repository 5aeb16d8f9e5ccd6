"""Filling a run's case store, from a check's own sources or from a file to replay."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck.cases.store import CaseStore, StoreWriter
from reasoncheck.core.check import Check
from reasoncheck.core.errors import UsageError
from reasoncheck.core.folders import cache_folder, keep_from_others
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.results.baseline import load_baseline
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.repeats import repeat_of
from reasoncheck.results.replay import Replay
from reasoncheck.results.run import StoredRun


def build(catalog: Catalog, store: CaseStore, check: str, settings: Settings) -> None:
    """Build a check's cases, unless the store has them."""
    options = settings.of(RunOptions)
    try:
        if store.has(check):
            return
        # pytest may collect before it knows that a run has begun, and has read the baseline.
        if options.baseline and not store.knows_baseline:
            note_baseline(store, load_baseline(catalog, Path(options.baseline), settings))
        if options.replay:
            _build_replay(catalog, store, Path(options.replay), settings)
        else:
            _build(store, catalog.checks[check], settings)
    except OSError as error:
        raise UsageError(
            f"cannot store the cases: {error}. Free some space, or set --rc-cache or TMPDIR."
        ) from None


def note_baseline(store: CaseStore, baseline: StoredRun) -> None:
    store.note_baseline(record for record in baseline.records if repeat_of(record) == 1)


def _build(store: CaseStore, check: Check[Any], settings: Settings) -> None:
    options = settings.of(RunOptions)
    work = (cache_folder(options) or store.folder) / "cases"
    work.mkdir(parents=True, exist_ok=True)
    keep_from_others(work)
    units = sorted({case.unit for case in store.baseline(check.name)})
    loaded = check.load(settings.but(baseline_units=units), work)
    if check.applies_limit:
        options = replace(options, limit=None)
    with store.rows_path(check.name).open("wb") as file:
        writer = StoreWriter(store, check.name, file)
        for number, case in enumerate(loaded.cases, 1):
            files = " + ".join(origin.name for origin in loaded.origins) or "the case files"
            writer.add(case, Row(case.to_row(), f"{files}, {check.fixture or 'case'} {number}"))
        writer.finish(loaded.origins, options)


def _build_replay(catalog: Catalog, store: CaseStore, path: Path, settings: Settings) -> None:
    options = settings.of(RunOptions)
    with ExitStack() as files:
        writers = {
            name: StoreWriter(store, name, files.enter_context(store.rows_path(name).open("wb")))
            for name in catalog.checks
        }
        replay, replayed = Replay(catalog, path, settings), set()
        for check, case, row in replay.cases():
            writers[check.name].add(case, row)
            replayed.add(check.name)
        origin = replay.origin()
        for name, writer in writers.items():
            cases = replay.summary.get("case_sets", {}).get(name, {})
            deselected = cases.get("available", 0) - cases.get("count", 0)
            by_unit = catalog.checks[name].applies_limit
            origins = [origin if name in replayed else replace(origin, notes=())]
            writer.finish(origins, options, deselected=deselected, by_unit=by_unit)
