"""Several runs, each set against the first and against each other on the cases that they share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Literal

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.core.statistics import ALPHA, holm, holm_levels
from reasoncheck.results import baseline
from reasoncheck.results.baseline import aligned, matched
from reasoncheck.results.catalog import Catalog, CheckMetric
from reasoncheck.results.definitions import with_stored
from reasoncheck.results.estimate import Estimate, estimate_of
from reasoncheck.results.gates import is_inconclusive
from reasoncheck.results.measure import change_in
from reasoncheck.results.moves import Said, moved_cases, said
from reasoncheck.results.paired import Change
from reasoncheck.results.records import graded_by_check
from reasoncheck.results.run import StoredRun
from reasoncheck.results.stored import read_run, read_summary

Verdict = Literal["worse", "better", "within the margin", "undecided", "identical"]


@dataclass(frozen=True)
class Entrant:
    """A run on the reference's cases and under its grading. `said` goes by check, then by case."""

    label: str
    run: StoredRun
    graded: Mapping[str, Sequence[Record]]
    said: Mapping[str, Mapping[str, Said]]


@dataclass(frozen=True)
class Matchup:
    """How the run `other` did against the run `one`, on one metric.

    Where no case counts in both runs, there is no `change`. Its bounds and `p_value` are corrected
    for the number of comparisons. Against the first run, `cases` has those "lost" and those
    "gained". The two shares are of the cases that both runs graded.
    """

    one: Entrant
    other: Entrant
    change: Change | None = None
    cases: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    answers_changed: float | None = None
    replies_changed: float | None = None
    verdict: Verdict = "undecided"
    p_value: float = 1.0


@dataclass(frozen=True)
class Table:
    """One metric: an estimate for each run, and a matchup for every two.

    The reference's matchups come first, and `chance` is measured on its cases.
    """

    entry: CheckMetric
    estimates: Sequence[Estimate]
    matchups: Sequence[Matchup]
    chance: Mapping[str, float]

    @property
    def against_first(self) -> Sequence[Matchup]:
        return self.matchups[: len(self.estimates) - 1]

    @property
    def among_others(self) -> list[Matchup]:
        return [matchup for matchup in self.matchups[len(self.estimates) - 1 :] if matchup.change]

    @property
    def compares(self) -> bool:
        return any(matchup.change for matchup in self.against_first)


@dataclass(frozen=True)
class Comparison:
    """`tables` have verdicts, all corrected together over `tests` matchups. `study` has none."""

    catalog: Catalog
    entrants: Sequence[Entrant]
    tables: Sequence[Table]
    study: Sequence[Table]
    margin: float
    tests: int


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
    study = [table for name in plotted if (table := _table(catalog, name, entrants)).compares]
    changes = [matchup.change for table in tables for matchup in table.matchups if matchup.change]
    judged = iter(verdicts(changes, margin))
    tables = [
        replace(
            table, matchups=[_judged(m, next(judged)) if m.change else m for m in table.matchups]
        )
        for table in tables
    ]
    return Comparison(catalog, entrants, tables, study, margin, len(changes))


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


def _judged(matchup: Matchup, judgement: Judgement) -> Matchup:
    change, verdict, p_value = judgement
    if not (matchup.replies_changed or change.lost or change.gained):
        verdict = "identical"
    return replace(matchup, change=change, verdict=verdict, p_value=p_value)


def _entrants(catalog: Catalog, folders: Sequence[Path], labels: Sequence[str]) -> list[Entrant]:
    first = baseline.run_folder(folders[0])
    settings = Settings(read_run(first).manifest.settings if first else None)
    runs = [baseline.load_baseline(catalog, folder, settings) for folder in folders]
    runs[1:] = [_on_cases_of(catalog, runs[0], run) for run in runs[1:]]
    entrants = []
    for label, run in zip(labels or _labels(runs), runs, strict=True):
        graded = graded_by_check(run.records)
        views = {check: catalog.view_of(check) for check in graded}
        replies = {c: {r.id: said(views[c], r) for r in own} for c, own in graded.items()}
        entrants.append(Entrant(label, run, graded, replies))
    return entrants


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
    tables = []
    for name in dict.fromkeys(catalog.find(name).metric.name for name in metrics):
        entry = catalog.find(name)
        if why := entry.metric.why_incomparable:
            raise UsageError(f"{why}, so no run is worse on it. Name another --metric.")
        tables.append(_table(catalog, name, entrants))
        if not tables[-1].compares:
            nothing = f"no case counts towards {name} both in the first run and in another."
            raise _refusal(entrants, [entry.check], f"{nothing} Name another --metric.")
    return tables


def _usual(catalog: Catalog, entrants: Sequence[Entrant]) -> Iterator[Table]:
    """Few metrics, since each one makes every other verdict harder to reach."""
    for check in entrants[0].graded:
        headlines = (metric for metric in catalog.metrics_of(check) if metric.headline)
        tables = (_table(catalog, metric.name, entrants) for metric in headlines)
        if first := next((table for table in tables if table.compares), None):
            others = [n for n in catalog.view_of(check).compared if n != first.entry.metric.name]
            yield from (first, *(_table(catalog, name, entrants) for name in others))


def _table(catalog: Catalog, name: str, entrants: Sequence[Entrant]) -> Table:
    entry = catalog.find(name)
    metric, check = entry.metric, entry.check

    def matchup(one: Entrant, other: Entrant) -> Matchup:
        sides = one.graded.get(check, ()), other.graded.get(check, ())
        old, new = one.said.get(check, {}), other.said.get(check, {})
        both = [(old[case], new[case]) for case in new if case in old]
        if not both or not (change := change_in(metric, *sides)):
            return Matchup(one, other)
        is_listed = one is entrants[0]
        cases = moved_cases(catalog.view_of(check), metric, change, *sides) if is_listed else {}
        answers = fmean(before.answers != after.answers for before, after in both)
        replies = fmean(before != after for before, after in both)
        return Matchup(one, other, change, cases, answers, replies)

    records = [entrant.graded.get(check, ()) for entrant in entrants]
    estimates = [estimate_of(metric, own) for own in records]
    chance = metric.chance(records[0]) if metric.chance and records[0] else {}
    return Table(entry, estimates, [matchup(*two) for two in combinations(entrants, 2)], chance)
