"""What the cases of a plan ask of the model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.check import Case, Check
from reasoncheck.core.request import Request
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.grading import Ask, follow_ups, requests_for
from reasoncheck.engine.plan import Plan, Planned
from reasoncheck.results.catalog import Catalog


@dataclass(frozen=True)
class Workload:
    """A plan, with what it takes to read its cases and to make their requests."""

    catalog: Catalog
    plan: Plan
    store: CaseStore
    settings: Settings

    @property
    def options(self) -> RunOptions:
        return self.settings.of(RunOptions)

    def cases(self, planned: Iterable[Planned]) -> Iterator[tuple[Check[Any], Case]]:
        """A user's own test has no stored case, and is passed over."""
        for case in planned:
            if case.offset is not None:
                check = self.catalog.checks[case.check]
                yield check, self.store.case(check, case.offset)

    def requests(self, planned: Iterable[Planned]) -> list[Request]:
        cases = self.cases(planned)
        return [r for check, case in cases for r in requests_for(check, case, self.settings)]

    def follow_ups(self, planned: Iterable[Planned], ask: Ask) -> list[Request]:
        """What follows up the replies of these cases, for which it waits.

        Asked in one call, they are batched alike whichever test later comes for them first.
        """
        following = {name for name, check in self.catalog.checks.items() if check.follows_up}
        return [
            request
            for check, case in self.cases(case for case in planned if case.check in following)
            for _, further in follow_ups(check, case, self.settings, ask)
            for request in further
        ]
