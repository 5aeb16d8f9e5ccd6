"""How figures are written, wherever they are shown."""

import math
import shlex
from collections.abc import Mapping, Sequence

from reasoncheck.core.metric import Metric
from reasoncheck.core.phrases import counted as counted
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.measure import Measure
from reasoncheck.results.paired import Change

COLUMNS = ("metric", "score", "cases", "95% interval", "chance", "baseline", "lost", "gained")
LOST = (
    'A case is "lost", or has "regressed", when it did better in the baseline than in this run. '
    '"Gained" is the reverse.'
)


def headline(verdict: str, settings: Mapping[str, object]) -> str:
    """The verdict's word. The demo does not say "passed", since it asks so little."""
    return "set-up works" if verdict == "passed" and settings.get("demo") else verdict


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def points(share: float) -> str:
    return f"{share * 100:.1f} points"


def statuses(counts: Mapping[str, int], only: Sequence[str] | None = None) -> str:
    """Such as "3 passed, 2 errors"."""
    return ", ".join(
        counted(count, status) if status == "error" else f"{count:,} {status}"
        for status, count in counts.items()
        if count and status in (only or counts)
    )


def amount(number: float | None, quantity: str | None) -> str:
    """A metric's figure: "52.5%" for a share, "412.3 tokens" for a quantity."""
    if number is None or quantity is None:
        return percent(number)
    return f"{_number(number)} {quantity}"


def _number(number: float) -> str:
    return f"{number:,.1f}".removesuffix(".0")


def value(measured: Estimate) -> str:
    return "beyond " * measured.beyond + amount(measured.value, measured.quantity)


def fraction(measured: Estimate) -> str:
    """What the value was counted on."""
    if measured.quantity:
        return f"n = {measured.total:,}"
    count = f"{measured.count:,}" if isinstance(measured.count, int) else f"{measured.count:,.1f}"
    return f"{count}/{measured.total:,}"


def interval(measured: Estimate) -> str:
    if measured.low is None or measured.high is None:
        return "n/a"
    low = _number(measured.low) if measured.quantity else percent(measured.low)
    if math.isinf(measured.high):
        return f"{low} or more"
    return f"{low} to {_number(measured.high) if measured.quantity else percent(measured.high)}"


def cells(measure: Measure) -> dict[str, str]:
    """A metric's row of a table, by those of the `COLUMNS` that it has something for."""
    measured, change = measure.estimate, measure.change
    row = {
        "metric": measure.metric.name,
        "score": value(measured),
        "cases": fraction(measured),
        "95% interval": interval(measured),
    }
    if measure.chance:
        row["chance"] = amount(max(measure.chance.values()), measured.quantity)
    if change:
        row["baseline"] = amount(change.before, change.quantity)
        row["lost"], row["gained"] = f"{len(change.lost):,}", f"{len(change.gained):,}"
    return row


def drop(change: Change, size: float) -> str:
    """A change's size: in points for a share, and relative to the baseline for a quantity."""
    if math.isinf(size):
        return "any size"
    return percent(size) if change.quantity else points(size)


def worsening(change: Change) -> str:
    """What a change for the worse is called."""
    return "rise" if math.isinf(change.room) else "drop"


def detectable(change: Change) -> str:
    """The smallest change for the worse that a comparison on these cases could have found."""
    if change.detectable is None:
        return "too few cases to tell" if change.room else "nothing to lose"
    return drop(change, change.detectable)


def sensitivity(change: Change) -> str:
    """What a comparison could have missed."""
    cases, worse = counted(change.cases, "case"), worsening(change)
    if change.detectable is None:
        return f"too few cases could get worse for any {worse} to show"
    return f"on {cases}, a {worse} of less than {detectable(change)} would not show"


def shift(change: Change) -> str:
    """Such as "fell 40.0 points, from 52.5% to 12.5%"."""
    before, after = (amount(side, change.quantity) for side in (change.before, change.after))
    if not change.drop:
        return f"stayed at {after}"
    way = "rose" if change.after > change.before else "fell"
    size = "" if math.isinf(change.drop) else f" {drop(change, abs(change.drop))},"
    return f"{way}{size} from {before} to {after}"


def movement(change: Change) -> str:
    """The shift, and how many cases moved each way."""
    worse, better = ("worse", "better") if change.quantity else ("lost", "gained")
    doubt = f", {change.inconclusive:,} inconclusive" if change.inconclusive else ""
    moved = f"{len(change.lost):,} {worse}, {len(change.gained):,} {better}{doubt}"
    return f"{shift(change)} ({moved})"


def chance(levels: Mapping[str, float], metric: Metric | None = None) -> str:
    """Such as "tossing a coin scores 25.0%"."""
    words, quantity = (metric.chance_words, metric.quantity) if metric else ({}, None)
    return ", ".join(
        f"{words.get(name, name)} scores {amount(level, quantity)}"
        for name, level in levels.items()
    )


def tokens(totals: Mapping[str, int]) -> str:
    """A run's totals, or "" if its back end counted none."""
    parts = {"prompt": "in prompts", "reply": "in replies"}
    return ", ".join(f"{totals[key]:,} {where}" for key, where in parts.items() if totals.get(key))


def show_command(folder: object, case: str) -> str:
    """The command that prints a case's prompt, reply and grades."""
    return shlex.join(["reasoncheck", "show", str(folder), *["--"] * case.startswith("-"), case])


def some(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
