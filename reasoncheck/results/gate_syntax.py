"""Reading gate expressions. A bad one is refused before anything runs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import options_of
from reasoncheck.core.run_options import DEFAULT_GATE, RunOptions
from reasoncheck.results.catalog import Catalog, CheckMetric

_METRIC = r"(?P<metric>[\w.-]+(?:\[[^\]]+\])?)"
_SHARE = r"(?P<share>(?:\d+(?:\.\d*)?|\.\d+)\s*%?)"
_BOUND = rf"\s*(?P<sign>>=|<=)\s*{_SHARE}"
_SUITES = re.compile(r"(?P<suites>[^:(\[]*):(?P<rest>.*)")

GateForm = Literal["value", "low", "high", "above_chance", "no_regression", "within"]
_FORMS: dict[GateForm, re.Pattern[str]] = {
    "value": re.compile(_METRIC + _BOUND),
    "low": re.compile(rf"low\s*\(\s*{_METRIC}\s*\){_BOUND}"),
    "high": re.compile(rf"high\s*\(\s*{_METRIC}\s*\){_BOUND}"),
    "above_chance": re.compile(rf"above_chance\s*\(\s*{_METRIC}\s*\)"),
    "no_regression": re.compile(rf"no_regression\s*\(\s*{_METRIC}\s*\)"),
    "within": re.compile(rf"within\s*\(\s*{_METRIC}\s*,\s*{_SHARE}\s*\)"),
}


@dataclass(frozen=True)
class Gate:
    """`share` is the threshold, or the margin of `within`. With no `suites` it applies to all.

    A gate that `is_default` must suit any run. It is left out of the demo and where its check has
    no cases, and asks for no more than a perfect score. One that `is_implied` came with a
    baseline, and is also left undecided where that gives it too little to go on.
    """

    text: str
    kind: GateForm
    entry: CheckMetric
    at_least: bool
    share: float
    suites: tuple[str, ...] = ()
    is_default: bool = False
    is_implied: bool = False

    @property
    def needs_baseline(self) -> bool:
        return self.kind in ("no_regression", "within")

    @property
    def needs_repeats(self) -> bool:
        return self.entry.metric.name.partition("[")[0] == f"{self.entry.check}.always_right"

    @property
    def counts_tokens(self) -> bool:
        return self.entry.metric.name.partition("[")[0] == f"{self.entry.check}.reply_tokens"

    def applies_to(self, suite: str) -> bool:
        return not self.suites or suite in self.suites


def parse_gates(
    catalog: Catalog, texts: Iterable[str], users_checks: Iterable[str] | None = None
) -> list[Gate]:
    """The distinct gates, of every suite, in order. `users_checks` is as for `Catalog.find`."""
    gates: dict[object, Gate] = {}
    for text in texts:
        try:
            gate = _parse(catalog, text.strip(), users_checks)
        except UsageError as error:
            raise UsageError(f'bad gate "{text}": {error}') from None
        gates.setdefault((_demand(gate), gate.suites), gate)
    return list(gates.values())


def gates_for(
    catalog: Catalog, options: RunOptions, users_checks: Iterable[str] | None = None
) -> list[Gate]:
    """The distinct gates that apply to a run's suite. A bad gate of any suite is refused."""
    texts = [
        gate.text for gate in parse_gates(catalog, options.gate) if gate.applies_to(options.suite)
    ]
    gates: dict[object, Gate] = {}
    for gate in parse_gates(catalog, texts, users_checks):
        gates.setdefault(_demand(gate), gate)
    paired = {gate.entry.check for gate in gates.values() if gate.needs_baseline}
    implied = parse_gates(
        catalog,
        (
            f"no_regression({check.metrics[0].name})"
            for check in catalog.checks.values()
            if check.must_not_regress and options.baseline and check.name not in paired
        ),
    )
    return [*gates.values(), *(replace(g, is_default=True, is_implied=True) for g in implied)]


def _demand(gate: Gate) -> object:
    return gate.kind, gate.entry.metric.name, gate.at_least, gate.share, gate.is_default


def _parse(catalog: Catalog, text: str, users_checks: Iterable[str] | None) -> Gate:
    named = _SUITES.fullmatch(text)
    for kind, form in _FORMS.items():
        if match := form.fullmatch(named["rest"].strip() if named else text):
            parts = match.groupdict()
            entry = catalog.find(parts["metric"], users_checks)
            at_least = parts.get("sign") == ">=" or kind == "above_chance"
            share = _share(parts.get("share") or "0", entry.metric.quantity, kind == "within")
            gate = Gate(text, kind, entry, at_least, share)
            _refuse_if_unsound(gate)
            if DEFAULT_GATE.match(text):
                return replace(gate, is_default=True)
            return replace(gate, suites=_suites(named["suites"])) if named else gate
    raise UsageError(
        'write "METRIC >= 70%", "METRIC <= 0.1", "low(METRIC) >= X", "high(METRIC) <= X", '
        '"above_chance(METRIC)", "no_regression(METRIC)" or "within(METRIC, 2%)". '
        "In a shell, put it in quotes."
    )


def _suites(text: str) -> tuple[str, ...]:
    known = next(option.choices for option in options_of(RunOptions) if option.name == "suite")
    names = tuple(name.strip() for name in text.split(","))
    for name in names:
        if name not in known:
            raise UsageError(
                f'there is no suite "{name}". Before the colon, name one or more of '
                f"{', '.join(known)}, with commas between them."
            )
    return names


def _share(text: str, quantity: str | None, is_margin: bool) -> float:
    number, percent = text.rstrip("% \t"), text.endswith("%")
    share = Fraction(number) / (100 if percent else 1)
    if quantity and is_margin and share >= 1 and not percent:
        raise UsageError(
            f"the margin is a share of the baseline's {quantity}. Write it as a percentage."
        )
    if quantity and not is_margin and percent:
        raise UsageError(f"this metric counts {quantity}, and is no share. Leave the % out.")
    if share > 1 and not quantity:
        remedy = "" if percent else f" For a percentage, write {number}%."
        raise UsageError(
            f"this metric runs from 0 to 1, or 0% to 100%, and {text} is more.{remedy}"
        )
    return float(share)


def _refuse_if_unsound(gate: Gate) -> None:
    if gate.kind in ("low", "high") and gate.at_least != (gate.kind == "low"):
        raise UsageError(
            "this gets easier to pass as the cases get fewer. "
            'Write "low(METRIC) >= X" or "high(METRIC) <= X".'
        )
    metric = gate.entry.metric
    if gate.kind == "above_chance" and (metric.chance is None or metric.better != "higher"):
        raise UsageError(f"{metric.name} has no chance level to be above. Gate it with >= or <=.")
    if gate.needs_baseline and (why := metric.why_incomparable):
        raise UsageError(f"{why}, so it cannot regress. Gate it with >= or <=.")
    is_threshold = gate.kind in ("value", "low", "high")
    if is_threshold and not metric.quantity and metric.better == ("higher", "lower")[gate.at_least]:
        sign = "<=" if gate.at_least else ">="
        raise UsageError(
            f"{metric.better} is better for {metric.name}, so the worse a model is, the more "
            f'easily it would pass. Write "{metric.name} {sign} X".'
        )
    unbounded = metric.quantity and metric.better == "lower"
    if gate.kind == "within" and (gate.share == 0 or (gate.share >= 1 and not unbounded)):
        raise UsageError("the margin must be above 0% and below 100%, as in within(METRIC, 2%).")
