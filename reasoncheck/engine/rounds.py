"""`--rc-stop-early`: the cases go in seeded rounds, and the gates are watched after each unit."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

from reasoncheck.core.digest import digest
from reasoncheck.core.record import Record
from reasoncheck.engine.grading import Ask, attempts
from reasoncheck.engine.plan import Planned
from reasoncheck.engine.workload import Workload
from reasoncheck.results.baseline import aligned
from reasoncheck.results.early import Watch
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.run import StoredRun

Unit = list[Planned]
_FEWEST_UNITS = 16


def watched(work: Workload) -> set[str]:
    """The checks whose gates may end the run. A shard or a selection decides none."""
    options = work.options
    if not options.stop_early or options.shard or options.replay or work.plan.is_selection:
        return set()
    return {gate.entry.check for gate in gates_for(work.catalog, options)} & set(work.plan.origins)


def rounds(work: Workload) -> list[list[Unit]]:
    """Each round is batched by itself. The last holds the cases that are not watched."""
    plan, checks = work.plan, watched(work)
    units: dict[tuple[str, str], Unit] = defaultdict(list)
    rest = []
    for case in plan.due():
        if case.check in checks:
            units[case.check, case.unit].append(case)
        else:
            rest.append([case])
    order = sorted(units, key=lambda key: digest("order", work.options.sample_seed, key[1]))
    queues = [[units[key] for key in order if key[0] == c] for c in plan.origins if c in checks]
    found: list[list[Unit]] = []
    done = 0
    while done < max(map(len, queues), default=0):
        # Rounds grow, so that batches fill while little is computed past a stop.
        size = max(_FEWEST_UNITS, done // 4)
        found += filter(None, (queue[done : done + size] for queue in queues))
        done += size
    return [*found, rest]


def watch(
    work: Workload, baseline: StoredRun | None, ask: Ask, keep: Callable[[Sequence[Record]], None]
) -> str | None:
    """Why a gate is certain to fail, or None once all are run. `keep` gets each unit's records.

    Where no gate is watched, only the follow-ups are run here, and the rest is left to the tests.
    """

    def follow_up(units: Sequence[Unit]) -> None:
        if further := work.follow_ups(chain(*units), ask):
            ask(further)

    *early, rest = rounds(work)
    if not watched(work):
        follow_up(rest)
        return None
    planned: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for unit in chain(*early):
        planned[unit[0].check][unit[0].unit] = [case.id for case in unit]
    earlier = aligned(work.catalog, baseline.records if baseline else (), work.plan.cases)
    gates = Watch(work.catalog, gates_for(work.catalog, work.options), planned, earlier)
    for units in early:
        ask(work.requests(chain(*units)))
        follow_up(units)
        for unit in units:
            made = (attempts(check, case, work.settings, ask) for check, case in work.cases(unit))
            new = [attempt.record for attempt in chain(*made)]
            keep(new)
            if sentence := gates.add(new):
                return sentence
    ask(work.requests(chain(*rest)))
    follow_up(rest)
    return None
