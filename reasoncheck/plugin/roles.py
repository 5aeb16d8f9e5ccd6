"""Telling which tests are reasoning tests, and what each of them is planned to do."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pytest

from reasoncheck.core.errors import UsageError

if TYPE_CHECKING:
    from reasoncheck.cases.store import Entry
    from reasoncheck.core.record import Record
    from reasoncheck.engine.plan import Planned

F = TypeVar("F", bound=Callable[..., Any])
_MARK = "_is_reasoncheck_fixture"


class Slot(NamedTuple):
    """The parameter of a case fixture. A check with no cases gets one slot with no entry."""

    check: str
    entry: "Entry | None"


@dataclass(slots=True)
class TestRole:
    """`name` is the argument of the `reasoning` marker. The rest is filled in as the test runs.

    `given` holds each case that a fixture handed out, with its check's name.
    """

    slots: tuple[Slot, ...]
    checks_cases: bool
    uses_model: bool
    name: str | None
    records: "list[Record]" = field(default_factory=list)
    given: list[tuple[object, str]] = field(default_factory=list)


ROLE = pytest.StashKey[TestRole]()


def ours(fixture: F) -> F:
    setattr(fixture, _MARK, True)
    return fixture


def reaches_ours(definitions: Mapping[str, Sequence[Any]], name: str) -> bool:
    """Whether an argument comes from our fixture, directly or through fixtures that wrap it."""
    for definition in reversed(definitions.get(name, ())):
        if getattr(definition.func, _MARK, False):
            return True
        if name not in definition.argnames:
            return False
    return False


def role_of(item: pytest.Item) -> TestRole | None:
    """None for a test that has nothing to do with us."""
    if not isinstance(item, pytest.Function):
        return None
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    slots = tuple(value for value in parameters if isinstance(value, Slot))
    definitions = item._fixtureinfo.name2fixturedefs
    uses_model = reaches_ours(definitions, "model")
    checks_cases = reaches_ours(definitions, "check") and (
        bool(slots)
        or all(getattr(d.func, _MARK, "check" in d.argnames) for d in definitions["check"])
    )
    involved = bool(slots) or uses_model or checks_cases
    name = _marked_name(item, involved)
    return TestRole(slots, checks_cases, uses_model, name) if involved or name else None


def _marked_name(item: pytest.Item, involved: bool) -> str | None:
    marker = item.get_closest_marker("reasoning")
    if marker is None:
        return None
    name = marker.args[0] if marker.args else marker.kwargs.get("name")
    if not isinstance(name, str) and not involved:
        return None  # The project has a marker of its own by this name.
    from reasoncheck import registry
    from reasoncheck.results.catalog import CHECK_NAME

    taken = {
        metric.name.split(".")[0]
        for c in registry.catalog().checks.values()
        for metric in c.metrics
    }
    if not isinstance(name, str) or not CHECK_NAME.fullmatch(name) or name in taken:
        raise UsageError(
            f'{item.nodeid}: write the marker as @pytest.mark.reasoning("name"), with a name of '
            f"letters, digits, _ and - other than {', '.join(sorted(taken))}."
        )
    return name


def owed_by(item: pytest.Item) -> "Iterator[Planned]":
    """The cases that a reasoning test must leave a record of."""
    from reasoncheck.core.digest import digest
    from reasoncheck.engine.plan import Planned

    role = item.stash[ROLE]
    cases = [Planned.of(slot.check, slot.entry) for slot in role.slots if slot.entry]
    if role.checks_cases:
        yield from cases
    if role.name and len(cases) == len(role.slots):
        name = _unrepeated(item)
        content = digest(name, *(case.digest for case in cases))[:16]
        yield Planned(role.name, name, cases[0].unit if cases else name, content, None)


def _unrepeated(item: pytest.Item) -> str:
    """A test's id without the count that a plugin adds to run it again, so that it counts once.

    pytest-repeat and pytest-flakefinder both do that with a parameter whose name begins `__`.
    """
    name = item.nodeid
    for key, count in (item.callspec.params if hasattr(item, "callspec") else {}).items():
        if key.startswith("__") and isinstance(count, int):
            part = rf"{count + 1}-\d+" if "repeat" in key else str(count)
            name = re.sub(rf"(.*)(?:\[{part}\]$|-{part}(?=[]-])|(?<=\[){part}-)", r"\1", name)
    return name
