"""What a verdict must say besides "passed" or "failed", or it would mislead."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reasoncheck.core.phrases import listed
from reasoncheck.core.row import Json
from reasoncheck.results import wording
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gates import MOST_INCONCLUSIVE, Decision
from reasoncheck.results.measure import Figures, Measure

# A model is at the ceiling with this value, on enough cases for the interval to begin this high.
_CEILING, _CEILING_LOW = 0.95, 0.7


@dataclass(frozen=True)
class Overlap:
    """How many of a check's cases are in both a run and its baseline, and in only one of them.

    Of those `only_in_baseline`, the `missing` were not merely left out by a smaller sample.
    """

    shared: int
    new: int
    only_in_baseline: int
    missing: int

    @property
    def refusal(self) -> str | None:
        """Why the shared cases cannot speak for the baseline's, and the remedy, if that is so."""
        if self.missing <= MOST_INCONCLUSIVE * (due := self.shared + self.missing):
            return None
        return (
            f"{self.missing:,} of the baseline's {due:,} cases are missing or have other content. "
            "Use its case files and --rc-suite, or make it again on today's cases."
        )

    def sentence(self, check: str) -> str | None:
        """What is compared, unless both runs have the same cases."""
        if not self.new and not self.only_in_baseline:
            return None
        sides = {"this run": self.new, "the baseline": self.only_in_baseline}
        others = listed([f"{n:,} that only {side} has" for side, n in sides.items() if n])
        return (
            f"The comparison is on the {wording.counted(self.shared, f'{check} case')} that both "
            f"runs have. It leaves out {others}."
        )


def is_at_chance(measure: Measure | None) -> bool:
    """Whether a rule that does no reasoning scores as well. Lenient gates pass such a model."""
    if measure is None or measure.metric.better != "higher" or not measure.chance:
        return False
    # A perfect score on cases that a shortcut also solves is no fault of the model's.
    value = measure.estimate.value
    return value is not None and value != 1 and value <= max(measure.chance.values())


def warnings(figures: Sequence[Figures], gates: Sequence[Decision]) -> Iterator[str]:
    if useless := [
        f"{m.metric.name} ({wording.value(m.estimate)} against "
        f"{wording.amount(max(m.chance.values()), m.metric.quantity)})"
        for part in figures
        if (m := part.lead) and is_at_chance(m)
    ]:
        yield f"The model is no better than chance on {listed(useless)}."
    yield from (f"{gate.gate}: {gate.warning}" for gate in gates if gate.warning)
    yield from (warning for part in figures for warning in part.findings.warnings)


def ceiling(catalog: Catalog, figures: Sequence[Figures]) -> Iterator[str]:
    """For a run of the release suite. Only a check that fits a depth has a ladder to point to."""
    if topped := [
        f"{first.metric.name} ({wording.value(first.estimate)})"
        for part in figures
        if (first := part.lead) and any(metric.fit for metric in catalog.metrics_of(part.check))
        if (first.estimate.value or 0) >= _CEILING and (first.estimate.low or 0) >= _CEILING_LOW
        if not (first.change and first.change.p_worse <= first.change.alpha)
    ]:
        yield (
            f"The model is at the ceiling of the release suite on {' and '.join(topped)}, so these "
            "cases can hardly tell it from a better one. Measure it with --rc-suite=hard."
        )


def case_notes(
    case_sets: dict[str, Json], overlaps: Mapping[str, Overlap | None]
) -> dict[str, list[str]]:
    """How each check's cases differ from the baseline's, and what their sources say of them.

    A source that checks share speaks once. A check that the baseline lacks has no overlap.
    """
    said = {}
    for check, overlap in overlaps.items():
        if overlap is None:
            said[f"The {check} check is new: the baseline has no such cases."] = check
        elif note := overlap.sentence(check):
            said[note] = check
    for check, cases in case_sets.items():
        for origin in cases.get("origins", ()):
            for note in origin.get("notes") or _left_out(origin):
                said.setdefault(note, check)
    return {check: [n for n in said if said[n] == check] for check in dict.fromkeys(said.values())}


def _left_out(origin: Json) -> Iterator[str]:
    if counts := origin.get("left_out"):
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        yield f"{origin['name']}: {sum(counts.values()):,} left out ({reasons})."
