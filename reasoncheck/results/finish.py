"""The one way to end a run, for pytest and for `reasoncheck merge`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.results import folder
from reasoncheck.results.baseline import cases_of, require_same_cases
from reasoncheck.results.run import Fault, Manifest, Run, StoredRun
from reasoncheck.results.verdict import judge


def finish(
    out: Path,
    manifest: Manifest,
    records: Sequence[Record],
    baseline: StoredRun | None,
    page: Callable[[Run], str],
) -> Run:
    """Judge a run and write the folder that `folder.begin` claimed. `page` draws the report."""
    if baseline:
        whole = manifest.complete and not manifest.settings.get("shard")
        try:
            require_same_cases(baseline, cases_of(records), so_far=not whole)
        except UsageError as error:
            manifest.faults.append(Fault(error.exit_code, str(error)))
            baseline = None
    run = judge(manifest, records, baseline)
    folder.write(out, run, page)
    return run
