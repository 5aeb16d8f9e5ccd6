"""Collection: which tests are reasoning tests, one for each case, the shard's share, the plan."""

import gc
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pytest

from reasoncheck import registry
from reasoncheck.cases.sampling import sample_units, shard_of
from reasoncheck.core.errors import UsageError
from reasoncheck.core.folders import make_private
from reasoncheck.plugin.state import RunState

if TYPE_CHECKING:
    from reasoncheck.cases.store import Entry
    from reasoncheck.core.record import Record
    from reasoncheck.engine.plan import Planned

F = TypeVar("F", bound=Callable[..., Any])
_MARK = "_is_reasoncheck_fixture"
_MANY_TESTS = 2000
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


class CaseParam(NamedTuple):
    """The parameter of a case fixture. A check with no cases gets one with no entry."""

    check: str
    entry: "Entry | None"


@dataclass(slots=True)
class ItemState:
    """What a reasoning test uses, and what it has gathered so far.

    `name` is the argument of its `reasoning` marker. `given` holds each case that a fixture handed
    out, with its check's name.
    """

    params: tuple[CaseParam, ...]
    checks_cases: bool
    uses_model: bool
    name: str | None
    records: "list[Record]" = field(default_factory=list)
    given: list[tuple[object, str]] = field(default_factory=list)


ITEM_STATE = pytest.StashKey[ItemState]()


class CollectionPlugin:
    """Parametrizes reasoning tests with their cases, and writes the plan of those selected."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._fixtures = [declared.fixture for declared in registry.declarations()]
        self._refusal: UsageError | None = None
        self._marked: dict[str, set[str]] = {}
        self._empty: set[str] = set()
        self._unsharded: list[pytest.Item] | None = None

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        for fixture in self._fixtures:
            if reaches_ours(metafunc._arg2fixturedefs, fixture) and not any(
                fixture in call.params for call in metafunc._calls
            ):
                params = self._params(fixture)
                ids = [param.entry.label if param.entry else "none" for param in params]
                metafunc.parametrize(fixture, params, ids=ids, indirect=True)

    def _params(self, fixture: str) -> list[CaseParam]:
        name = next(
            check.name for check in registry.catalog().checks.values() if check.fixture == fixture
        )
        try:
            entries = (
                () if self._refusal or not self._runs(name) else self._state.index(name).entries
            )
        except UsageError as error:
            # Raised here it would be one traceback for each eval file.
            self._refusal, entries = error, ()
        return [CaseParam(name, entry) for entry in entries] or [CaseParam(name, None)]

    def _runs(self, check: str) -> bool:
        from reasoncheck.results.scope import runs

        return runs(registry.catalog(), check, self._state.settings)

    @pytest.hookimpl(tryfirst=True, specname="pytest_collection_modifyitems")
    def pytest_find_reasoning_tests(self, items: list[pytest.Item]) -> None:
        try:
            if self._refusal:
                raise self._refusal
            items[:] = self._within_limit([item for item in items if self._note_state(item)])
        except UsageError as error:
            items.clear()
            raise pytest.UsageError(str(error)) from None

    def _note_state(self, item: pytest.Item) -> bool:
        """Whether the test has anything to run."""
        test = _state_of(item)
        if test is None:
            return True
        checks = [param.check for param in test.params]
        if self._state.settings.only and (
            test.name or not checks or not all(map(self._runs, checks))
        ):
            return False
        item.stash[ITEM_STATE] = test
        if sys.flags.optimize and (test.name or item.config.getoption("assertmode") == "plain"):
            raise UsageError(
                "Python is stripping assertions, so a test could pass on a wrong answer. "
                "Run without -O, and unset PYTHONOPTIMIZE."
            )
        if test.name:
            names = (case.id for case in owed_by(item) if case.check == test.name)
            self._marked.setdefault(test.name, set()).update(names)
        if self._state.options.replay and (
            test.uses_model or (test.checks_cases and not test.params)
        ):
            return False
        for param in (param for param in test.params if not param.entry):
            self._empty.add(param.check)
            origins = self._state.index(param.check).origins
            if not (notes := [note for origin in origins for note in origin["notes"]]):
                return False
            item.add_marker(pytest.mark.skip(" ".join(notes)))
        if item.config.getoption("keyword"):
            from reasoncheck.core.check import case_keyword

            item.extra_keyword_matches.update(case_keyword(*case[:2]) for case in owed_by(item))
        return True

    def _within_limit(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Sample marked tests as `--rc-limit` does cases. Those that take a case follow it."""
        options = self._state.options
        if options.limit is None:
            return items
        marked = {
            item: next(owed_by(item))
            for item in items
            if (test := item.stash.get(ITEM_STATE, None)) and test.name and not test.params
        }
        left_out: set[str] = set()
        for name, tests in self._marked.items():
            own = {case.id for case in marked.values() if case.check == name}
            left_out |= own - sample_units(own, options.limit, options.sample_seed)
            tests -= left_out
        return [item for item in items if item not in marked or marked[item].id not in left_out]

    @pytest.hookimpl(trylast=True, specname="pytest_collection_modifyitems")
    def pytest_take_shard(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if self._state.options.shard is None:
            return
        index, count = self._state.options.shard
        self._unsharded = list(items)
        others = [
            item
            for item in items
            if (unit := _unit(item)) is not None and shard_of(unit, count) != index
        ]
        config.hook.pytest_deselected(items=others)
        gone = set(others)
        items[:] = [item for item in items if item not in gone]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._state.release("builder")
        whole = session.items if self._unsharded is None else self._unsharded
        tests = [item for item in whole if ITEM_STATE in item.stash]
        if not tests:
            return
        if len(tests) >= _MANY_TESTS:
            # Tests and records live to the end, so searching them for garbage is wasted time.
            session.config.add_cleanup(partial(gc.set_threshold, *gc.get_threshold()))
            gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        try:
            self._write_plan(tests, set(session.items))
        except (OSError, UsageError) as error:
            session.items.clear()
            raise pytest.UsageError(f"cannot write the run's plan: {error}") from None

    def _write_plan(self, tests: list[pytest.Item], due: set[pytest.Item]) -> None:
        """`tests` are the selected reasoning tests of all shards, and `due` those of this one."""
        from reasoncheck.engine.plan import Plan

        cases = {c[:2]: c._replace(in_this_shard=False) for t in tests for c in owed_by(t)}
        cases |= {case[:2]: case for test in tests if test in due for case in owed_by(test)}
        names = {check for check, _ in cases} & set(registry.catalog().checks) | self._empty
        states = [test.stash[ITEM_STATE] for test in tests if test in due]
        running = [test for test in states if all(param.entry for param in test.params)]
        Plan.of(
            registry.catalog().checks,
            cases.values(),
            {name: self._state.index(name) for name in names},
            {name: len(tests) for name, tests in self._marked.items()},
            needs_model=any(test.uses_model or test.checks_cases for test in running),
            open_ended=any(test.checks_cases and not test.params for test in states),
            in_other_shards=len(tests) - len(states),
        ).write(make_private(self._state.private))


def _unit(item: pytest.Item) -> str | None:
    """What a test is sharded by. A test that owes no record runs in every shard."""
    return next((case.unit for case in owed_by(item)), None) if ITEM_STATE in item.stash else None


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


def _state_of(item: pytest.Item) -> ItemState | None:
    """None for a test that has nothing to do with us."""
    if not isinstance(item, pytest.Function):
        return None
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    params = tuple(value for value in parameters if isinstance(value, CaseParam))
    definitions = item._fixtureinfo.name2fixturedefs
    uses_model = reaches_ours(definitions, "model")
    checks_cases = reaches_ours(definitions, "check") and (
        bool(params)
        or all(getattr(d.func, _MARK, "check" in d.argnames) for d in definitions["check"])
    )
    involved = bool(params) or uses_model or checks_cases
    name = _marked_name(item, involved)
    return ItemState(params, checks_cases, uses_model, name) if involved or name else None


def _marked_name(item: pytest.Item, involved: bool) -> str | None:
    marker = item.get_closest_marker("reasoning")
    if marker is None:
        return None
    name = marker.args[0] if marker.args else marker.kwargs.get("name")
    if not isinstance(name, str) and not involved:
        return None  # The project has a marker of its own by this name.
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

    test = item.stash[ITEM_STATE]
    cases = [Planned.of(param.check, param.entry) for param in test.params if param.entry]
    if test.checks_cases:
        yield from cases
    if test.name and len(cases) == len(test.params):
        name = _unrepeated(item)
        content = digest(name, *(case.digest for case in cases))[:16]
        yield Planned(test.name, name, cases[0].unit if cases else name, content, None)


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
