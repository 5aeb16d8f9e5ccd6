"""The cases that a run and its baseline both have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reasoncheck.cases.identity import Identified, partners
from reasoncheck.core.record import Record
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.caveats import Overlap
from reasoncheck.results.records import case_of
from reasoncheck.results.repeats import case_id, repeat_of
from reasoncheck.results.run import Manifest, StoredRun


def matched(
    catalog: Catalog, baseline: StoredRun, manifest: Manifest, cases: Sequence[Identified]
) -> StoredRun:
    """The baseline on the cases that a run has too, with `overlaps` that count the others.

    `cases` are the run's records, or its plan.
    """
    records = aligned(catalog, baseline.records, cases)
    theirs, ours, both = (
        Counter(case.check for case in _once(side)) for side in (baseline.records, cases, records)
    )
    limit, earlier_limit = (side.settings.get("limit") for side in (manifest, baseline.manifest))
    is_plan = not any(isinstance(case, Record) for case in cases)
    overlaps = {}
    for check in filter(theirs.__contains__, ours):
        due = theirs[check]
        if is_plan:  # which lacks the cases that tests make for themselves
            due = min(due, baseline.manifest.case_sets.get(check, {}).get("count", due))
        if limit and (not earlier_limit or limit < earlier_limit):
            due = min(due, limit)
        shared = both[check]
        overlaps[check] = Overlap(
            shared, ours[check] - shared, theirs[check] - shared, max(due - shared, 0)
        )
    return replace(baseline, records=records, overlaps=overlaps)


def aligned(
    catalog: Catalog, earlier: Sequence[Record], cases: Sequence[Identified]
) -> list[Record]:
    """The earlier records of these cases, in the cases' units. Beside records, under their ids."""
    found = partners(_once(earlier), _once(cases))
    kept = []
    for record in earlier:
        if case := found.get((record.check, case_id(record))):
            if isinstance(case, Record) and case.id != case_id(record):
                record = _renamed(catalog, record, case)
            kept.append(record if record.unit == case.unit else replace(record, unit=case.unit))
    return kept


def _once(cases: Sequence[Identified]) -> list[Identified]:
    return [case for case in cases if not isinstance(case, Record) or repeat_of(case) == 1]


def _renamed(catalog: Catalog, record: Record, partner: Record) -> Record:
    """The case's other fields are its partner's too, since they may name a twin or a group."""
    data = dict(record.data)
    if check := catalog.checks.get(record.check):
        old, new = (case_of(check, side).to_row() for side in (record, partner))
        data |= {key: value for key, value in new.items() if data.get(key) == old.get(key)}
    return replace(record, id=partner.id + record.id.removeprefix(case_id(record)), data=data)
