"""Collection: one test for each case, the shard's share of them, and the plan."""

import gc
import sys
from functools import partial

import pytest

from reasoncheck import registry
from reasoncheck.cases.sampling import shard_of
from reasoncheck.core.errors import UsageError
from reasoncheck.core.folders import make_private
from reasoncheck.plugin.context import Context
from reasoncheck.plugin.roles import ROLE, Slot, owed_by, reaches_ours, role_of

_MANY_TESTS = 2000
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


class Collector:
    def __init__(self, context: Context) -> None:
        self._context = context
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
                slots = self._slots(fixture)
                ids = [slot.entry.label if slot.entry else "none" for slot in slots]
                metafunc.parametrize(fixture, slots, ids=ids, indirect=True)

    def _slots(self, fixture: str) -> list[Slot]:
        name = next(
            check.name for check in registry.catalog().checks.values() if check.fixture == fixture
        )
        try:
            entries = () if self._refusal else self._context.index(name).entries
        except UsageError as error:
            # Raised here it would be one traceback for each eval file.
            self._refusal, entries = error, ()
        return [Slot(name, entry) for entry in entries] or [Slot(name, None)]

    @pytest.hookimpl(tryfirst=True, specname="pytest_collection_modifyitems")
    def pytest_assign_roles(self, items: list[pytest.Item]) -> None:
        try:
            if self._refusal:
                raise self._refusal
            items[:] = [item for item in items if self._assign_role(item)]
        except UsageError as error:
            items.clear()
            raise pytest.UsageError(str(error)) from None

    def _assign_role(self, item: pytest.Item) -> bool:
        """Whether the test has anything to run."""
        role = role_of(item)
        if role is None:
            return True
        item.stash[ROLE] = role
        if sys.flags.optimize and (role.name or item.config.getoption("assertmode") == "plain"):
            raise UsageError(
                "Python is stripping assertions, so a test could pass on a wrong answer. "
                "Run without -O, and unset PYTHONOPTIMIZE."
            )
        if role.name:
            names = (case.id for case in owed_by(item) if case.check == role.name)
            self._marked.setdefault(role.name, set()).update(names)
        if self._context.options.replay and (
            role.uses_model or (role.checks_cases and not role.slots)
        ):
            return False
        for slot in (slot for slot in role.slots if not slot.entry):
            self._empty.add(slot.check)
            origins = self._context.index(slot.check).origins
            if not (notes := [note for origin in origins for note in origin["notes"]]):
                return False
            item.add_marker(pytest.mark.skip(" ".join(notes)))
        if item.config.getoption("keyword"):
            from reasoncheck.core.check import case_keyword

            item.extra_keyword_matches.update(case_keyword(*case[:2]) for case in owed_by(item))
        return True

    @pytest.hookimpl(trylast=True, specname="pytest_collection_modifyitems")
    def pytest_take_shard(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if self._context.options.shard is None:
            return
        index, count = self._context.options.shard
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
        whole = session.items if self._unsharded is None else self._unsharded
        tests = [item for item in whole if ROLE in item.stash]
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
        roles = [test.stash[ROLE] for test in tests if test in due]
        running = [role for role in roles if all(slot.entry for slot in role.slots)]
        Plan.of(
            registry.catalog().checks,
            cases.values(),
            {name: self._context.index(name) for name in names},
            {name: len(tests) for name, tests in self._marked.items()},
            needs_model=any(role.uses_model or role.checks_cases for role in running),
            open_ended=any(role.checks_cases and not role.slots for role in roles),
            in_other_shards=len(tests) - len(roles),
        ).write(make_private(self._context.private))


def _unit(item: pytest.Item) -> str | None:
    """What a test is sharded by. A test that owes no record runs in every shard."""
    return next((case.unit for case in owed_by(item)), None) if ROLE in item.stash else None
