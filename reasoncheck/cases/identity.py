"""Which cases are the same, whatever their ids."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Protocol, TypeVar


class Identified(Protocol):
    """A case as a plan or a record names it. `digest` stands for its content."""

    @property
    def check(self) -> str: ...

    @property
    def id(self) -> str: ...

    @property
    def unit(self) -> str: ...

    @property
    def digest(self) -> str: ...


Same = TypeVar("Same", bound=Identified)


def shared_units(cases: Sequence[Identified], prompts: Sequence[Hashable] = ()) -> list[str]:
    """The unit in which each case is counted, given what each was asked if that is known.

    Copies of a case are no more evidence than the case alone. So units with any content or
    prompts in common become one, under the least of their names, in whatever order they come.
    """
    parents: dict[tuple[str, str], tuple[str, str]] = {}
    owners: dict[Hashable, tuple[str, str]] = {}

    def root(unit: tuple[str, str]) -> tuple[str, str]:
        while parents.setdefault(unit, unit) != unit:
            parents[unit] = parents[parents[unit]]  # keeps long chains from forming
            unit = parents[unit]
        return unit

    for case, asked in zip(cases, prompts or [None] * len(cases), strict=True):
        unit = case.check, case.unit
        for content in filter(None, (case.digest, asked)):
            owner = owners.setdefault((case.check, content), unit)
            least, other = sorted((root(unit), root(owner)))
            parents[other] = least
    return [root((case.check, case.unit))[1] for case in cases]


def partners(earlier: Sequence[Identified], cases: Sequence[Same]) -> dict[tuple[str, str], Same]:
    """For each earlier case, by check and id, the one among `cases` that has its content, if any.

    That is the case of the same id if it can be. Ids shift when they are line numbers, and differ
    between harnesses. No case is the partner of two.
    """
    free = {(case.check, case.id, case.digest): case for case in cases}
    found = {
        (old.check, old.id): free.pop(key)
        for old in earlier
        if (key := (old.check, old.id, old.digest)) in free
    }
    renamed = defaultdict(list)
    for case in reversed(free.values()):
        renamed[case.check, case.digest].append(case)
    for old in earlier:
        if (old.check, old.id) not in found and renamed[old.check, old.digest]:
            found[old.check, old.id] = renamed[old.check, old.digest].pop()
    return found
