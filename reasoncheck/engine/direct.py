"""A whole run in this process, with the cases that `pytest evals/` would have."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from reasoncheck.cases.sampling import shard_of
from reasoncheck.cases.store import CaseStore, Entry
from reasoncheck.core.errors import ReasoncheckError
from reasoncheck.core.folders import make_private, private_path
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.engine.building import build
from reasoncheck.engine.grading import attempts, replayed
from reasoncheck.engine.life_cycle import LifeCycle
from reasoncheck.engine.plan import Plan, Planned
from reasoncheck.engine.progress import Meter
from reasoncheck.engine.session import Opener, Session
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.run import Fault, Run


def run_checks(
    catalog: Catalog,
    settings: Settings,
    checks: Sequence[str],
    out: Path | None,
    meter: Meter,
    opener: Opener | None,
) -> Run:
    """Raises if the run is refused or the model cannot be run, and `out` then says why."""
    with ExitStack() as held:
        cycle = held.enter_context(
            closing(LifeCycle(catalog, settings, out, {"checks": list(checks)}))
        )
        try:
            private = make_private(private_path())
            held.callback(shutil.rmtree, private, ignore_errors=True)
            cycle.begin(private)
            store = held.enter_context(closing(CaseStore(private)))
            cycle.admit(_plan(store, checks, cycle))
            records, complete = _records(store, cycle, meter, opener)
            cycle.note(meter.facts)
            if cycle.options.dry_run:
                return cycle.costed(meter.facts)
            # Repeats of a case are one test.
            missed = {(r.check, r.unit, r.digest) for r in records if r.status == "missed"}
            cycle.manifest.missed_tests = len(missed)
            if not cycle.plan.cases:
                cycle.manifest.faults.append(Fault(5, "None of the checks has a case."))
            return cycle.finish(records, complete=complete)
        except ReasoncheckError as error:
            cycle.abandon(error)
            raise


def _plan(store: CaseStore, checks: Sequence[str], cycle: LifeCycle) -> Plan:
    for name in checks:
        build(cycle.catalog, store, name, cycle.settings)
    indexes = {name: store.index(name) for name in checks}
    shard, shards = cycle.options.shard or (1, 1)
    cases = [
        Planned.of(name, entry)._replace(in_this_shard=shard_of(entry.unit, shards) == shard)
        for name, index in indexes.items()
        for entry in index.entries
    ]
    return Plan.of(cycle.catalog.checks, cases, indexes, {})


def _records(
    store: CaseStore, cycle: LifeCycle, meter: Meter, opener: Opener | None
) -> tuple[list[Record], bool]:
    """The records, and whether they are all that were due."""
    due = [(cycle.catalog.checks[case.check], case, case.offset or 0) for case in cycle.plan.due()]
    records: list[Record] = []
    if cycle.options.replay or not due:
        for check, case, offset in due:
            entry = Entry(case.id, "", case.unit, case.digest, offset)
            records.append(
                replayed(check, store.case(check, offset), cycle.settings, store, entry)[0]
            )
        return records, True
    with closing(Session(cycle.settings, meter.update, opener)) as session:
        session.start(cycle.catalog, cycle.plan, store)
        cycle.note(meter.facts)
        if cycle.options.dry_run:
            return [], False
        if so_far := cycle.watch(store, session.ask):
            return so_far, False
        for check, _, offset in due:
            made = attempts(check, store.case(check, offset), cycle.settings, session.ask)
            records += [attempt.record for attempt in made]
    return records, True
