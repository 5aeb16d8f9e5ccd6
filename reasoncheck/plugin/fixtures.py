"""`check`, `model`, and one fixture for each check's cases."""

from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck import registry
from reasoncheck.plugin.context import CONTEXT
from reasoncheck.plugin.roles import ROLE, Slot, ours

if TYPE_CHECKING:
    from reasoncheck.host.client import Model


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
    role = request.node.stash.get(ROLE, None)
    if role is None or not role.checks_cases:
        # Another plugin, such as pytest-check, has a fixture of this name, and the test means it.
        return request.getfixturevalue("check")
    from reasoncheck.plugin.checker import Checker

    return Checker(request.config.stash[CONTEXT], role)


def model(pytestconfig: pytest.Config) -> "Model":
    """The model under test, which one process serves to all workers."""
    return pytestconfig.stash[CONTEXT].model


def _case_fixture() -> Callable[[pytest.FixtureRequest], Any]:
    def case(request: pytest.FixtureRequest) -> Any:
        """One case of a check. The test runs once for each case in the run."""
        slot = getattr(request, "param", None)
        if not isinstance(slot, Slot):
            # The test parametrizes this name indirectly, with cases of its own.
            return request.param
        stored = request.config.stash[CONTEXT].case(slot)
        request.node.stash[ROLE].given.append((stored, slot.check))
        return stored

    return case
