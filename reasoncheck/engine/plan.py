"""The cases that a run selected. Under xdist only workers collect, so it can travel by file."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from reasoncheck.cases.identity import shared_units
from reasoncheck.cases.store import Entry, Index
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.digest import digest
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json

_NAME = "plan.json"


class Planned(NamedTuple):
    """A selected case. `offset` is its place in the store, and None for a user's own test."""

    check: str
    id: str
    unit: str
    digest: str
    offset: int | None
    in_this_shard: bool = True

    @classmethod
    def of(cls, check: str, entry: Entry) -> "Planned":
        return cls(check, entry.id, entry.unit, entry.digest, entry.offset)


@dataclass(frozen=True)
class Plan:
    """`cases` are those of every shard, in the order of their records.

    `available` counts each check's cases before any were deselected.
    `open_ended` says that some test brings cases of its own to `check`.
    """

    cases: Sequence[Planned] = ()
    origins: dict[str, Sequence[Json]] = field(default_factory=dict)
    available: dict[str, int] = field(default_factory=dict)
    users_checks: Sequence[str] = ()
    needs_model: bool = False
    open_ended: bool = False
    in_other_shards: int = 0

    @classmethod
    def of(
        cls,
        checks: Iterable[str],
        cases: Collection[Planned],
        indexes: Mapping[str, Index],
        marked: Mapping[str, int],
        **rest: Any,
    ) -> "Plan":
        """`checks` names every known check, in order.

        `indexes` are those of the checks that were asked for, even if they have no case.
        `marked` counts the user's own tests under each name, before any were deselected.
        """
        order = {name: place for place, name in enumerate(checks)}
        names = [name for name in order if name in indexes]
        units = shared_units(list(cases))
        cases = [case._replace(unit=unit) for case, unit in zip(cases, units, strict=True)]
        return cls(
            sorted(
                cases, key=lambda c: (order.get(c.check, len(order)), c.check, c.offset or 0, c.id)
            ),
            {name: indexes[name].origins for name in names},
            {name: len(indexes[name].entries) + indexes[name].deselected for name in names}
            | {name: marked[name] for name in marked.keys() & {case.check for case in cases}},
            sorted(marked),
            **rest,
        )

    @property
    def is_selection(self) -> bool:
        """Whether `-k` or node ids left out some of a check's cases."""
        counts = Counter(case.check for case in self.cases)
        return any(counts[check] < total for check, total in self.available.items())

    def due(self) -> Iterator[Planned]:
        return (case for case in self.cases if case.in_this_shard)

    def case_sets(self) -> dict[str, Json]:
        """What the manifest says of each check's cases."""
        cases: dict[str, list[tuple[str, str]]] = {check: [] for check in self.origins}
        for case in self.cases:
            cases.setdefault(case.check, []).append((case.id, case.digest))
        return {
            check: {
                "count": len(selected),
                "available": self.available.get(check, len(selected)),
                "digest": digest(selected),
                "origins": list(self.origins.get(check, ())),
            }
            for check, selected in cases.items()
        }

    def in_order(self, records: Iterable[Record], position_key: str | None) -> list[Record]:
        """Planned cases in the plan's order, then any others by name."""
        places = {case[:2]: place for place, case in enumerate(self.cases)}
        ordered = sorted(
            records, key=lambda r: (places.get((r.check, r.id), len(places)), r.check, r.id)
        )
        return [
            replace(r, data={**r.data, position_key: places[r.check, r.id]})
            if position_key and (r.check, r.id) in places
            else r
            for r in ordered
        ]

    def write(self, folder: Path) -> None:
        # Every worker collects the same tests, so the first to finish speaks for all.
        if not (folder / _NAME).exists():
            with atomic_text(folder / _NAME) as file:
                file.write(json.dumps(vars(self)))

    @classmethod
    def read(cls, folder: Path) -> "Plan | None":
        if not (folder / _NAME).exists():
            return None
        stored = json.loads((folder / _NAME).read_bytes())
        return cls(**{**stored, "cases": [Planned(*case) for case in stored["cases"]]})
