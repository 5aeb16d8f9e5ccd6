"""The one way to end a run, for pytest, `evaluate` and `reasoncheck merge`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.results import folder
from reasoncheck.results.baseline import cases_of, require_same_cases
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.records import united
from reasoncheck.results.run import Fault, Manifest, Run, StoredRun
from reasoncheck.results.verdict import judge

# Each record of a run that did not finish has this field, so that no copy passes for a whole run.
INCOMPLETE = "run_incomplete"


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
    if baseline:
        whole = manifest.complete and not manifest.settings.get("shard") and not manifest.narrowed
        try:
            require_same_cases(baseline, cases_of(records), so_far=not whole)
        except UsageError as error:
            manifest.faults.append(Fault(error.exit_code, str(error)))
            baseline = None
    if not manifest.complete:
        records = [replace(record, data={**record.data, INCOMPLETE: True}) for record in records]
    run = judge(catalog, manifest, records, baseline)
    if out:
        folder.write(out, run, page)
    return run
