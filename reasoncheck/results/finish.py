"""The one way to end a run, for pytest, `evaluate` and `reasoncheck merge`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.core.record import Record
from reasoncheck.results import folder
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.keywords import with_keywords
from reasoncheck.results.records import INCOMPLETE, united
from reasoncheck.results.run import Manifest, Run, StoredRun
from reasoncheck.results.verdict import judge


def finish(
    catalog: Catalog,
    out: Path | None,
    manifest: Manifest,
    records: Sequence[Record],
    baseline: StoredRun | None,
    page: Callable[[Run], str],
) -> Run:
    """Judge a run and write the folder that `folder.begin` claimed. `page` draws the report."""
    records = united(records)
    if not manifest.complete:
        records = [replace(record, data={**record.data, INCOMPLETE: True}) for record in records]
    run = judge(catalog, manifest, records, baseline)
    if manifest.is_from_python:
        run = with_keywords(run)
    if out:
        folder.write(out, run, page)
    return run
