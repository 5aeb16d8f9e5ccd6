"""How figures are written, wherever they are shown."""

from collections.abc import Mapping, Sequence

from reasoncheck.results.estimate import Estimate
from reasoncheck.results.paired import Change


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def points(share: float) -> str:
    return f"{share * 100:.1f} points"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def fraction(measured: Estimate) -> str:
    count = f"{measured.count:,}" if isinstance(measured.count, int) else f"{measured.count:,.1f}"
    return f"{count}/{measured.total:,}"


def interval(measured: Estimate) -> str:
    return "n/a" if measured.low is None else f"{percent(measured.low)} to {percent(measured.high)}"


def sensitivity(change: Change) -> str:
    """What a comparison on this many cases could have found."""
    if change.detectable is None:
        return f"{counted(change.cases, 'case')} cannot detect any drop"
    return f"{counted(change.cases, 'case')} can detect a drop of {points(change.detectable)}"


def movement(change: Change) -> str:
    doubt = f", with {change.inconclusive:,} inconclusive" if change.inconclusive else ""
    return (
        f"{percent(change.before)} -> {percent(change.after)}, "
        f"{len(change.lost):,} lost and {len(change.gained):,} gained{doubt}"
    )


def chance(levels: Mapping[str, float]) -> str:
    return ", ".join(f"{strategy} {percent(level)}" for strategy, level in levels.items())


def some(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
