"""`--rc-stop-early`: the cases go in seeded rounds, and the gates are watched after each unit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.digest import digest
from reasoncheck.core.record import Record
from reasoncheck.core.request import Request
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.grading import Ask, attempts, follow_ups, requests_for
from reasoncheck.engine.plan import Plan, Planned
from reasoncheck.results.baseline import aligned
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.early import Watch
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.run import StoredRun

Unit = list[Planned]
_FEWEST_UNITS = 16


def watched(catalog: Catalog, plan: Plan, options: RunOptions) -> set[str]:
    """The checks whose gates may end the run. A shard or a selection decides none."""
    if not options.stop_early or options.shard or options.replay or plan.is_selection:
        return set()
    return {gate.entry.check for gate in gates_for(catalog, options)} & set(plan.origins)


def rounds(catalog: Catalog, plan: Plan, options: RunOptions) -> list[list[Unit]]:
    """Each round is batched by itself. The last holds the cases that are not watched."""
    checks = watched(catalog, plan, options)
    units: dict[tuple[str, str], Unit] = defaultdict(list)
    rest = []
    for case in plan.due():
        if case.check in checks:
            units[case.check, case.unit].append(case)
        elif case.offset is not None:
            rest.append([case])
    order = sorted(units, key=lambda key: digest("order", options.sample_seed, key[1]))
    queues = [[units[key] for key in order if key[0] == c] for c in plan.origins if c in checks]
    found: list[list[Unit]] = []
    done = 0
    while done < max(map(len, queues), default=0):
        # Rounds grow, so that batches fill while little is computed past a stop.
        size = max(_FEWEST_UNITS, done // 4)
        found += filter(None, (queue[done : done + size] for queue in queues))
        done += size
    return [*found, rest]


def requests_of(
    catalog: Catalog, units: Sequence[Unit], store: CaseStore, settings: Settings
) -> Iterator[Request]:
    for planned in (case for unit in units for case in unit if case.offset is not None):
        check = catalog.checks[planned.check]
        yield from requests_for(check, store.case(check, planned.offset or 0), settings)


def follow_ups_of(
    catalog: Catalog, units: Sequence[Unit], store: CaseStore, settings: Settings, ask: Ask
) -> list[Request]:
    """What follows up the replies of these cases, for which it waits.

    Asked in one call, they are batched alike whichever test later comes for them first.
    """
    return [
        request
        for unit in units
        for planned in unit
        if (check := catalog.checks[planned.check]).follows_up
        for _, further in follow_ups(check, store.case(check, planned.offset or 0), settings, ask)
        for request in further
    ]


def watch(
    catalog: Catalog,
    plan: Plan,
    store: CaseStore,
    settings: Settings,
    baseline: StoredRun | None,
    ask: Ask,
    keep: Callable[[Sequence[Record]], None],
) -> str | None:
    """Why a gate is certain to fail, or None once all are run. `keep` gets each unit's records.

    Where no gate is watched, only the follow-ups are run here, and the rest is left to the tests.
    """

    def follow_up(units: Sequence[Unit]) -> None:
        if further := follow_ups_of(catalog, units, store, settings, ask):
            ask(further)

    options = settings.of(RunOptions)
    *early, rest = rounds(catalog, plan, options)
    if not watched(catalog, plan, options):
        follow_up(rest)
        return None
    planned: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for unit in (unit for units in early for unit in units):
        planned[unit[0].check][unit[0].unit] = [case.id for case in unit]
    earlier = aligned(catalog, baseline.records if baseline else (), plan.cases)
    gates = Watch(catalog, gates_for(catalog, options), planned, earlier)
    for units in early:
        ask(list(requests_of(catalog, units, store, settings)))
        follow_up(units)
        for unit in units:
            check = catalog.checks[unit[0].check]
            cases = [store.case(check, case.offset or 0) for case in unit]
            new = [a.record for case in cases for a in attempts(check, case, settings, ask)]
            keep(new)
            if sentence := gates.add(new):
                return sentence
    ask(list(requests_of(catalog, rest, store, settings)))
    follow_up(rest)
    return None
