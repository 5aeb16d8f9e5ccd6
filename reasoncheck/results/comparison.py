"""Several runs, each set against the first and against each other on the cases that they share."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Literal

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.core.statistics import ALPHA, holm, holm_levels
from reasoncheck.results import baseline, wording
from reasoncheck.results.agreement import Agreement, agreement
from reasoncheck.results.baseline import aligned, matched
from reasoncheck.results.catalog import Catalog, CheckMetric
from reasoncheck.results.definitions import with_stored
from reasoncheck.results.estimate import Estimate, estimate_of
from reasoncheck.results.gates import is_inconclusive
from reasoncheck.results.measure import change_in
from reasoncheck.results.paired import Change
from reasoncheck.results.records import graded_by_check
from reasoncheck.results.run import StoredRun
from reasoncheck.results.stored import read_run, read_summary

Verdict = Literal["worse", "better", "within the margin", "undecided"]

_STEP = re.compile(r"\b(?:step|checkpoint)[ _-]?(\d+)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Entrant:
    """A run on the reference's cases and under its grading, and how it was made differently."""

    label: str
    run: StoredRun
    graded: Mapping[str, Sequence[Record]]
    differences: Mapping[str, tuple[object, object]]
    agreement: Mapping[str, Agreement]


@dataclass(frozen=True)
class Standing:
    """One run on one metric. The reference has no `change`, and no verdict.

    `p_value` is for the way that the metric moved. It, and the change's `detectable` and
    `worst_drop`, are corrected for the number of comparisons.
    """

    entrant: Entrant
    estimate: Estimate
    change: Change | None = None
    verdict: Verdict | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Table:
    """One metric, with a standing for each run. `chance` is measured on the reference's cases."""

    entry: CheckMetric
    standings: Sequence[Standing]
    chance: Mapping[str, float]


@dataclass(frozen=True)
class Matchup:
    """Two runs on one metric. The change and the verdict are those of `other` against `one`."""

    metric: str
    one: Entrant
    other: Entrant
    change: Change
    verdict: Verdict
    p_value: float

    @property
    def sentence(self) -> str:
        """Which is worse, if the cases say so at all, or else ""."""
        change = self.change
        worse, better = (self.other, self.one) if change.drop > 0 else (self.one, self.other)
        values = (change.after, change.before) if change.drop > 0 else (change.before, change.after)
        figures = " against ".join(wording.amount(value, change.quantity) for value in values)
        than = f"worse than {better.label} on {self.metric}: {figures}"
        if self.verdict in ("worse", "better"):
            return f"{worse.label} is {than}, p = {self.p_value:.2g}."
        if (alone := min(change.p_worse, change.p_better)) <= ALPHA and not is_inconclusive(change):
            return (
                f"{worse.label} may be {than}, p = {alone:.2g} taken alone, but "
                f"{self.p_value:.2g} among so many comparisons."
            )
        return ""


@dataclass(frozen=True)
class Comparison:
    """`tables` have verdicts, corrected over `tests` comparisons. `study` only describes.

    `pairs` has every two runs on each table's metric. Those with the reference repeat the tables.
    The rest are corrected among themselves, metric by metric, so that they weaken no other verdict.
    """

    catalog: Catalog
    entrants: Sequence[Entrant]
    tables: Sequence[Table]
    study: Sequence[Table]
    margin: float
    tests: int
    pairs: Sequence[Matchup] = ()

    @property
    def steps(self) -> list[int] | None:
        """Each run's training step, if they are checkpoints named like "step 500"."""
        found = [_STEP.search(entrant.label) for entrant in self.entrants]
        steps = [int(match[1]) for match in found if match]
        return steps if len(set(steps)) == len(self.entrants) else None


def compare_runs(
    catalog: Catalog,
    folders: Sequence[Path],
    *,
    margin: float,
    metrics: Sequence[str] = (),
    labels: Sequence[str] = (),
) -> Comparison:
    """Raises UsageError for a run that is missing or incomplete, or if nothing can be compared."""
    if labels and len(labels) != len(folders):
        raise UsageError(
            f"there are {len(folders)} runs and {len(labels)} of --label. "
            "Give one for each run, in their order, or none."
        )
    runs = filter(None, map(baseline.run_folder, folders))
    catalog = with_stored(catalog, map(read_summary, runs))
    entrants = _entrants(catalog, folders, labels)
    tables = _named(catalog, metrics, entrants) if metrics else list(_usual(catalog, entrants))
    if not tables:
        nothing = "these runs have no graded case in common. Compare runs that finished."
        raise _refusal(entrants, entrants[0].graded, nothing)
    plotted = [name for check in entrants[0].graded for name in catalog.view_of(check).plotted]
    study = [_table(catalog.find(name), entrants) for name in plotted]
    changes = [row.change for table in tables for row in table.standings[1:] if row.change]
    judged = iter(verdicts(changes, margin))
    tables = [replace(table, standings=list(_judged(table.standings, judged))) for table in tables]
    pairs = [matchup for table in tables for matchup in _matchups(table, margin)]
    study = list(filter(_compares, study))
    return Comparison(catalog, entrants, tables, study, margin, len(changes), pairs)


def _matchups(table: Table, margin: float) -> Iterator[Matchup]:
    metric, check = table.entry.metric, table.entry.check
    reference, *others = table.standings
    for row in others:
        if row.change and row.verdict and row.p_value is not None:
            yield Matchup(
                metric.name, reference.entrant, row.entrant, row.change, row.verdict, row.p_value
            )
    found = [
        (one, other, change)
        for one, other in combinations([row.entrant for row in others], 2)
        if (change := change_in(metric, one.graded.get(check, ()), other.graded.get(check, ())))
    ]
    judged = verdicts([change for _, _, change in found], margin)
    for (one, other, _), judgement in zip(found, judged, strict=True):
        yield Matchup(metric.name, one, other, *judgement)


Judgement = tuple[Change, Verdict, float]


def verdicts(changes: Sequence[Change], margin: float) -> list[Judgement]:
    """Each change with its bounds corrected, its verdict, and its corrected p-value.

    "Worse", "better" and "within the margin" are each a one-sided claim, and Holm's method holds
    each kind to a 5% chance of any false one. A real drop is "worse" however small it is.
    """
    worse = holm([change.p_worse for change in changes])
    better = holm([change.p_better for change in changes])
    bounds = _holm_bounds(changes, margin)
    levels = holm_levels([change.p_worse for change in changes])
    judgements = []
    for change, p_worse, p_better, bound, level in zip(
        changes, worse, better, bounds, levels, strict=True
    ):
        verdict: Verdict = "undecided"
        if is_inconclusive(change):
            pass
        elif p_worse <= ALPHA:
            verdict = "worse"
        elif p_better <= ALPHA:
            verdict = "better"
        elif bound <= margin:
            verdict = "within the margin"
        corrected = replace(change, alpha=level, worst_drop=bound)
        judgements.append((corrected, verdict, min(p_worse, p_better)))
    return judgements


def _holm_bounds(changes: Sequence[Change], margin: float) -> list[float]:
    """Holm's steps on bounds: each change that clears the margin leaves more of 5% for the rest."""
    bounds = [1.0] * len(changes)
    waiting = list(range(len(changes)))
    while waiting:
        for at in waiting:
            bounds[at] = changes[at].bound(ALPHA / len(waiting))
        still = [at for at in waiting if bounds[at] > margin]
        waiting = still if len(still) < len(waiting) else []
    return bounds


def _judged(standings: Sequence[Standing], judged: Iterator[Judgement]) -> Iterator[Standing]:
    yield standings[0]
    for row in standings[1:]:
        if row.change is None:
            yield replace(row, verdict="undecided")
        else:
            change, verdict, p_value = next(judged)
            yield replace(row, change=change, verdict=verdict, p_value=p_value)


def _entrants(catalog: Catalog, folders: Sequence[Path], labels: Sequence[str]) -> list[Entrant]:
    first = baseline.run_folder(folders[0])
    settings = Settings(read_run(first).manifest.settings if first else None)
    runs = [baseline.load_baseline(catalog, folder, settings) for folder in folders]
    runs[1:] = [_on_cases_of(catalog, runs[0], run) for run in runs[1:]]
    graded = [graded_by_check(run.records) for run in runs]
    return [
        Entrant(
            label,
            run,
            own,
            baseline.differences(runs[0].manifest, run.manifest),
            {
                check: agreement(catalog.view_of(check), graded[0].get(check, ()), own[check])
                for check in own
            },
        )
        for label, run, own in zip(labels or _labels(runs), runs, graded, strict=True)
    ]


def _on_cases_of(catalog: Catalog, reference: StoredRun, run: StoredRun) -> StoredRun:
    """A run on the reference's cases, without the checks in which it lacks too many of those."""
    overlaps = matched(catalog, reference, run.manifest, run.records).overlaps
    records = [r for r in run.records if r.check in overlaps and not overlaps[r.check].refusal]
    return replace(run, records=aligned(catalog, records, reference.records), overlaps=overlaps)


def _refusal(entrants: Sequence[Entrant], checks: Collection[str], otherwise: str) -> UsageError:
    """Why nothing of these checks can be compared."""
    for entrant in entrants:
        for check, overlap in entrant.run.overlaps.items():
            if check in checks and overlap.refusal:
                return UsageError(
                    f"{entrant.label} cannot be compared on {check} with the first run, which is "
                    f"its baseline: {overlap.refusal}"
                )
    return UsageError(otherwise)


def _labels(runs: Sequence[StoredRun]) -> list[str]:
    """One model is often run twice with other settings, and then the folders tell them apart."""
    names = [run.manifest.label for run in runs]
    return [
        name if names.count(name) == 1 else f"{name} ({run.folder})"
        for name, run in zip(names, runs, strict=True)
    ]


def _named(catalog: Catalog, metrics: Sequence[str], entrants: Sequence[Entrant]) -> list[Table]:
    entries = [catalog.find(name) for name in metrics]
    tables = []
    for name, entry in {entry.metric.name: entry for entry in entries}.items():
        if why := entry.metric.why_incomparable:
            raise UsageError(f"{why}, so no run is worse on it. Name another --metric.")
        tables.append(_table(entry, entrants))
        if not _compares(tables[-1]):
            nothing = f"no case counts towards {name} both in the first run and in another."
            raise _refusal(entrants, [entry.check], f"{nothing} Name another --metric.")
    return tables


def _usual(catalog: Catalog, entrants: Sequence[Entrant]) -> Iterator[Table]:
    """Few metrics, since each one makes every other verdict harder to reach."""
    for check in entrants[0].graded:
        headlines = (metric for metric in catalog.metrics_of(check) if metric.headline)
        tables = (_table(CheckMetric(check, metric), entrants) for metric in headlines)
        if first := next(filter(_compares, tables), None):
            yield first
            yield from (_table(catalog.find(n), entrants) for n in catalog.view_of(check).compared)


def _table(entry: CheckMetric, entrants: Sequence[Entrant]) -> Table:
    metric = entry.metric
    reference = entrants[0].graded.get(entry.check, ())
    standings = []
    for at, entrant in enumerate(entrants):
        records = entrant.graded.get(entry.check, ())
        change = change_in(metric, reference, records) if at else None
        standings.append(Standing(entrant, estimate_of(metric, records), change))
    chance = metric.chance(reference) if metric.chance and reference else {}
    return Table(entry, standings, chance)


def _compares(table: Table) -> bool:
    return any(row.change for row in table.standings)
