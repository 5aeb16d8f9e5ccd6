"""The checks that a run knows, and every metric that a name can stand for."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from reasoncheck.core.check import Check
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Breakdown, Metric, Observation, each
from reasoncheck.core.record import Record
from reasoncheck.core.view import View
from reasoncheck.results.causes import cause_metrics
from reasoncheck.results.repeats import always_right, over_repeats

T = TypeVar("T")

_GROUPED = re.compile(r"(?P<metric>[^\[]+)\[(?P<by>[^=\]]+)=(?P<group>.+)\]")
CHECK_NAME = re.compile(r"[A-Za-z_][\w-]*")


@dataclass(frozen=True)
class CheckMetric:
    """A metric, the check whose records it reads, and the one group that it is `within`, if any."""

    check: str
    metric: Metric
    within: tuple[Breakdown, str] | None = None


class Catalog:
    """`checks` maps names to checks, in the order in which they are shown.

    Any other name is taken for that of a user's own tests, marked `reasoning(name)`.
    """

    def __init__(self, checks: Iterable[Check[Any]] = ()) -> None:
        given = list(checks)
        for check in given:
            _require_whole(check)
        _require_distinct("name", [check.name for check in given])
        given.sort(key=lambda check: (check.rank, check.name))
        self.checks = {check.name: check.among(given) for check in given}
        _require_distinct("metric", [m.name for name in self.checks for m in self.metrics_of(name)])

    def plus(self, checks: Iterable[Check[Any]]) -> "Catalog":
        """With these checks too. One takes the place of a check of its own class and name."""
        added = list(checks)
        replaced = {(type(check), getattr(check, "name", None)) for check in added}
        kept = [c for c in self.checks.values() if (type(c), c.name) not in replaced]
        return Catalog([*kept, *added])

    def metrics_of(self, check: str) -> Sequence[Metric]:
        """A check's own metrics, then those that every check has.

        A user's own tests have only their pass rate for their own.
        """
        if check in self.checks:
            own = self.checks[check].metrics
        else:
            passed = each(lambda record: record.status == "passed")
            own = [Metric(f"{check}.pass_rate", "tests that passed", passed, headline=True)]
        taken = {metric.name for metric in own}
        return [*map(over_repeats, own), *(m for m in _shared(check) if m.name not in taken)]

    def breakdowns_of(self, check: str, records: Iterable[Record] = ()) -> Sequence[Breakdown]:
        """The check's own, and then the groups that these records of it name."""
        if check not in self.checks:
            return ()
        owner = self.checks[check]
        named = (name for r in records if owner.has_groups for name in r.data.get("groups", ()))
        return [*owner.breakdowns, *(_by_group(owner, name) for name in dict.fromkeys(named))]

    def view_of(self, check: str) -> View:
        return self.checks[check].view() if check in self.checks else View()

    def find(self, name: str, users_checks: Iterable[str] | None = None) -> CheckMetric:
        """Look up a name such as `CHECK.accuracy` or `CHECK.accuracy[BREAKDOWN=GROUP]`.

        Until the tests are collected, `users_checks` is None and any `NAME.pass_rate` is taken.
        """
        # Where every case is in each group, the groups are metrics of their own, named like this.
        is_own = any(m.name == name for check in self.checks.values() for m in check.metrics)
        if not is_own and (grouped := _GROUPED.fullmatch(name)):
            entry = self.find(grouped["metric"], users_checks)
            by, group = (
                self._breakdown(entry.check, grouped["by"].strip()),
                grouped["group"].strip(),
            )
            return CheckMetric(entry.check, in_group(entry.metric, by, group), (by, group))
        owners = self._users_check_in(name) if users_checks is None else users_checks
        known = {
            metric.name: CheckMetric(owner, metric)
            for owner in (*self.checks, *owners)
            for metric in self.metrics_of(owner)
        }
        if name in known:
            return known[name]
        nearest = [other for other in known if other.endswith(f".{name}")]
        nearest = nearest or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
        if nearest:
            raise UsageError(f"there is no metric {name}. Did you mean {' or '.join(nearest)}?")
        raise UsageError(f"there is no metric {name}. Use one of {', '.join(known)}.")

    def _users_check_in(self, name: str) -> list[str]:
        check, _, rest = name.rpartition(".")
        # Any check has the shared metrics, but a name close to a known one is more likely a slip.
        is_slip = rest != "pass_rate" and difflib.get_close_matches(check, self.checks, cutoff=0.8)
        exists = CHECK_NAME.fullmatch(check) and name in {m.name for m in self.metrics_of(check)}
        return [check] if exists and not is_slip else []

    def _breakdown(self, check: str, name: str) -> Breakdown:
        known = {by.name: by for by in self.breakdowns_of(check)}
        if name not in known and check in self.checks and self.checks[check].has_groups:
            return _by_group(self.checks[check], name)
        if name not in known:
            if like := [m.name for m in self.metrics_of(check) if f"[{name}=" in m.name]:
                raise UsageError(f"there is no such {name}. Use one of {', '.join(like)}.")
            remedy = f"Use {' or '.join(known)}" if known else "Leave the brackets out"
            raise UsageError(f"the {check} check has no breakdown by {name}. {remedy}.")
        return known[name]


def _by_group(check: Check[Any], name: str) -> Breakdown:
    return Breakdown(name, lambda r: r.data.get("groups", {}).get(name), (check.metrics[0].name,))


def _require_whole(check: Check[Any]) -> None:
    kind = type(check).__name__
    if missing := [key for key in ("name", "case_type") if not hasattr(check, key)]:
        raise UsageError(f"the check {kind} has no {missing[0]}. Give its class one.")
    if not CHECK_NAME.fullmatch(check.name):
        raise UsageError(f"the check {kind} needs a name of letters, digits, _ and - alone.")
    if check.follows_up and type(check).variants is not Check.variants:
        raise UsageError(
            f"the check {kind} has variants and follow-ups, but a variant is asked only once. "
            "Make two checks of it."
        )


def _require_distinct(what: str, values: Sequence[str]) -> None:
    if twice := [value for value, count in Counter(values).items() if count > 1]:
        raise UsageError(f"two checks have the {what} {twice[0]}. Rename or uninstall one.")


def _shared(check: str) -> Sequence[Metric]:
    return (
        Metric(f"{check}.always_right", "cases right in every repeat", always_right, headline=True),
        Metric(
            f"{check}.reply_tokens",
            "the mean length of a reply, thinking included",
            _reply_tokens,
            better="lower",
            quantity="tokens",
        ),
        *cause_metrics(check),
    )


def _reply_tokens(records: Sequence[Record]) -> list[Observation]:
    """A case with no count is inconclusive, or a few counted ones would speak for all."""
    seen = [
        Observation(r.id, r.unit, n) for r in records for n in r.data.get("reply_tokens") or [None]
    ]
    return seen if any(item.value is not None for item in seen) else []


def in_group(metric: Metric, by: Breakdown, group: str) -> Metric:
    def within(read: Callable[[Sequence[Record]], T]) -> Callable[[Sequence[Record]], T]:
        return lambda records: read([record for record in records if by.group(record) == group])

    return replace(
        metric,
        name=f"{metric.name}[{by.name}={group}]",
        observe=within(metric.observe),
        chance=within(metric.chance) if metric.chance else None,
        fit=within(metric.fit) if metric.fit else None,
    )
