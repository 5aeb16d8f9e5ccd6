"""What a run stores of a check that may be gone when the run is opened, such as a notebook's.

Its grades cannot be made again without its class. Its metrics and groups still can, since the run
keeps what each of them observed in each record.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from reasoncheck.core.check import Check, SimpleCase
from reasoncheck.core.metric import Breakdown, Metric, Observation
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.repeats import apart, case_id, repeat_of

_DESCRIBING = ("name", "meaning", "better", "headline", "paired", "quantity", "is_difference")
_MEASURED = "as_measured"


def definition(check: Check[Any] | None, graded: Iterable[Record]) -> Json | None:
    """For `summary.json`, from a check's graded records. Our own checks need none."""
    if check is None or type(check).__module__.startswith("reasoncheck."):
        return None
    records = list(graded)
    metrics = [metric for metric in check.metrics if not metric.fit]
    ids = {(case_id(record), repeat_of(record)): record.id for record in records}
    cases: Json = {
        r.id: {"groups": {by.name: by.group(r) for by in check.breakdowns}} for r in records
    }
    for repeat, part in enumerate(apart(records), 1):
        # What is observed of a whole unit goes with the unit's first record.
        first = {record.unit: record.id for record in reversed(part)}
        for metric in metrics if part else ():
            for seen in metric.observe(part):
                holder = ids.get((seen.id, repeat)) or ids[first.get(seen.unit, part[0].id), repeat]
                cases[holder].setdefault(metric.name, []).append(seen)
    return {
        "title": check.title,
        "metrics": [{key: getattr(metric, key) for key in _DESCRIBING} for metric in metrics],
        "breakdowns": {by.name: by.metrics for by in check.breakdowns},
        "cases": cases,
    }


class StoredCheck(Check[SimpleCase]):
    """Stands in for a check whose class is not at hand. It measures, but cannot grade."""

    case_type = SimpleCase

    def __init__(self, name: str, stored: Json) -> None:
        self.name, self.title = name, stored["title"]
        self.metrics = list(map(_metric, stored["metrics"]))
        self.breakdowns = [_breakdown(*item) for item in stored["breakdowns"].items()]


def with_stored(catalog: Catalog, summaries: Iterable[Json]) -> Catalog:
    """The catalog, with a stand-in for each check of these runs that it lacks."""
    stand_ins = {
        name: StoredCheck(name, part["definition"])
        for summary in summaries
        for name, part in summary.get("checks", {}).items()
        if "definition" in part and name not in catalog.checks
    }
    return catalog.plus(stand_ins.values()) if stand_ins else catalog


def as_measured(record: Record, summary: Json) -> Record:
    """The record of a `StoredCheck`, with what its run observed in it."""
    cases = summary["checks"][record.check].get("definition", {}).get("cases", {})
    return replace(record, data={**record.data, _MEASURED: cases.get(record.id, {})})


def _metric(stored: Json) -> Metric:
    def observe(records: Sequence[Record]) -> Iterator[Observation]:
        for record in records:
            yield from (Observation(*seen) for seen in record[_MEASURED].get(stored["name"], ()))

    return Metric(observe=observe, **stored)


def _breakdown(name: str, metrics: Sequence[str]) -> Breakdown:
    return Breakdown(name, lambda r: r[_MEASURED].get("groups", {}).get(name), tuple(metrics))
