"""`check`, `model`, and one fixture for each check's cases."""

from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.plugin.collection import ITEM_STATE, CaseParam, ItemState, ours
from reasoncheck.plugin.state import RUN_STATE, RunState

if TYPE_CHECKING:
    from reasoncheck.core.check import Case, Check
    from reasoncheck.host.client import Model
    from reasoncheck.results.records import Attempt


def fixtures_plugin() -> ModuleType:
    plugin = ModuleType(__name__)
    vars(plugin).update(
        check=pytest.fixture(ours(check)), model=pytest.fixture(ours(model), scope="session")
    )
    for declared in registry.declarations():
        vars(plugin)[declared.fixture] = pytest.fixture(
            ours(_case_fixture()), name=declared.fixture
        )
    return plugin


def check(request: pytest.FixtureRequest) -> Any:
    """Run a case on the model, grade it, and attach its record to the test."""
    test = request.node.stash.get(ITEM_STATE, None)
    if test is None or not test.checks_cases:
        # Another plugin, such as pytest-check, has a fixture of this name, and the test means it.
        return request.getfixturevalue("check")
    return CheckFixture(request.config.stash[RUN_STATE], test)


def model(pytestconfig: pytest.Config) -> "Model":
    """The model under test, which one process serves to all workers."""
    return pytestconfig.stash[RUN_STATE].model


def _case_fixture() -> Callable[[pytest.FixtureRequest], Any]:
    def case(request: pytest.FixtureRequest) -> Any:
        """One case of a check. The test runs once for each case in the run."""
        param = getattr(request, "param", None)
        if not isinstance(param, CaseParam):
            # The test parametrizes this name indirectly, with cases of its own.
            return request.param
        stored = request.config.stash[RUN_STATE].case(*param)
        request.node.stash[ITEM_STATE].given.append((stored, param.check))
        return stored

    return case


class CheckFixture:
    """The `check` fixture, which runs a case on the model and grades it."""

    def __init__(self, state: RunState, test: ItemState) -> None:
        self._state, self._test = state, test

    def __repr__(self) -> str:
        return "<check>"

    def __call__(self, case: "Case", name: str | None = None) -> Any:
        """The graded result, or of several repeats the worst. It counts towards the metrics.

        A case that is inconclusive, or beyond the back end, is skipped.
        """
        __tracebackhide__ = True
        check = self._check_of(case, name)
        made = self._attempts(check, case)
        records = [attempt.record for attempt in made]
        own = [
            param.entry for param in self._test.params if param.check == check.name and param.entry
        ]
        if own and all(entry.id != records[0].id for entry in own):
            # A case that a test derives from its own case is not independent of it.
            records = [replace(record, unit=own[0].unit) for record in records]
        self._test.records += records
        return _result(made)

    def probe(self, case: "Case", name: str | None = None) -> Any:
        """The graded result, which counts towards no metric. For cases that a test searches for."""
        __tracebackhide__ = True
        return _result(self._attempts(self._check_of(case, name), case))

    def _attempts(self, check: "Check[Any]", case: "Case") -> "list[Attempt]":
        from reasoncheck.core.check import case_digest
        from reasoncheck.engine.grading import attempts, replayed
        from reasoncheck.results.records import Attempt, ungraded_record

        state = self._state
        if not state.options.replay:
            return attempts(check, case, state.settings, state.model.outcomes)
        for name, entry in self._test.params:
            if name == check.name and entry and entry.digest == case_digest(case):
                return [replayed(check, case, state.settings, state.store, entry)]
        error = UnsupportedError(f"--rc-replay has no stored outputs for {case.id} in this test")
        return [Attempt(ungraded_record(check.name, case, "skipped", str(error)), error)]

    def _check_of(self, case: "Case", name: str | None) -> "Check[Any]":
        """The check that is named, or that the case was collected for, or that its class is of."""
        checks = registry.catalog().checks
        if name is not None and name not in checks:
            raise ValueError(f"there is no check {name}. Use one of {', '.join(checks)}.")
        for given, collected in self._test.given:
            if given is case and name in (None, collected):
                return checks[collected]
        among = [checks[name]] if name else list(checks.values())
        own = {param.check for param in self._test.params}
        # The nearest class first: a case may extend the class of another check's cases.
        for kind in type(case).__mro__:
            found = [check for check in among if check.case_type is kind]
            found = [check for check in found if check.name in own] or found
            if found[1:] and found[0].rank == found[1].rank:
                raise TypeError(
                    f"a {kind.__name__} may be a case of {found[0].name} or of {found[1].name}. "
                    f'Name its check, as in check(case, "{found[0].name}").'
                )
            if found:
                return found[0]
        kinds = ", ".join(check.case_type.__name__ for check in among)
        raise TypeError(f"check() takes one of {kinds}, not {type(case).__name__}")


def _result(made: "list[Attempt]") -> Any:
    __tracebackhide__ = True
    from reasoncheck.engine.grading import worst

    record, result = worst(made)
    if record.status == "skipped":
        pytest.skip(record.explanation)
    if isinstance(result, RequestError):
        raise result
    return result
