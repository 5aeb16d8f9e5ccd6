"""Reading gate expressions. A bad one is refused before anything runs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from reasoncheck.core.errors import UsageError
from reasoncheck.results import catalog

_METRIC = r"(?P<metric>[\w.-]+(?:\[[^\]]+\])?)"
_SHARE = r"(?P<share>(?:\d+(?:\.\d*)?|\.\d+)\s*%?)"
_BOUND = rf"\s*(?P<sign>>=|<=)\s*{_SHARE}"

Kind = Literal["value", "low", "high", "no_regression", "within"]
_FORMS: dict[Kind, re.Pattern[str]] = {
    "value": re.compile(_METRIC + _BOUND),
    "low": re.compile(rf"low\s*\(\s*{_METRIC}\s*\){_BOUND}"),
    "high": re.compile(rf"high\s*\(\s*{_METRIC}\s*\){_BOUND}"),
    "no_regression": re.compile(rf"no_regression\s*\(\s*{_METRIC}\s*\)"),
    "within": re.compile(rf"within\s*\(\s*{_METRIC}\s*,\s*{_SHARE}\s*\)"),
}


@dataclass(frozen=True)
class Gate:
    """`share` is the threshold, or the margin of `within`."""

    text: str
    kind: Kind
    entry: catalog.Entry
    at_least: bool
    share: float

    @property
    def needs_baseline(self) -> bool:
        return self.kind in ("no_regression", "within")


def parse_gates(texts: Iterable[str], users_checks: Iterable[str] | None = None) -> list[Gate]:
    """The distinct gates, in order. `users_checks` is as for `catalog.find`."""
    gates: dict[object, Gate] = {}
    for text in texts:
        try:
            gate = _parse(text.strip(), users_checks)
        except UsageError as error:
            raise UsageError(f'bad gate "{text}": {error}') from None
        gates.setdefault((gate.kind, gate.entry.metric.name, gate.at_least, gate.share), gate)
    return list(gates.values())


def _parse(text: str, users_checks: Iterable[str] | None) -> Gate:
    for kind, form in _FORMS.items():
        if match := form.fullmatch(text):
            parts = match.groupdict()
            entry = catalog.find(parts["metric"], users_checks)
            gate = Gate(text, kind, entry, parts.get("sign") == ">=", _share(parts.get("share")))
            _refuse_if_unsound(gate)
            return gate
    raise UsageError(
        'write "METRIC >= 70%", "METRIC <= 0.1", "low(METRIC) >= X", "high(METRIC) <= X", '
        '"no_regression(METRIC)" or "within(METRIC, 2%)". In a shell, put it in quotes.'
    )


def _share(text: str | None) -> float:
    if text is None:
        return 0.0
    number = text.rstrip("% \t")
    share = Fraction(number) / (100 if text.endswith("%") else 1)
    if share > 1:
        remedy = "" if text.endswith("%") else f" For a percentage, write {number}%."
        raise UsageError(f"metrics run from 0 to 1, or 0% to 100%, and {text} is more.{remedy}")
    return float(share)


def _refuse_if_unsound(gate: Gate) -> None:
    if gate.kind in ("low", "high") and gate.at_least != (gate.kind == "low"):
        raise UsageError(
            "this gets easier to pass as the cases get fewer. "
            'Write "low(METRIC) >= X" or "high(METRIC) <= X".'
        )
    if gate.needs_baseline and (why := gate.entry.metric.why_incomparable):
        raise UsageError(f"{why}, so it cannot regress. Gate it with >= or <=.")
    if gate.kind == "within" and not 0 < gate.share < 1:
        raise UsageError("the margin must be above 0% and below 100%, as in within(METRIC, 2%).")
