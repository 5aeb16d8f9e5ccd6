"""Choosing the originals, and making their variants."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reasoncheck.cases.sampling import BaselineCases, some_units
from reasoncheck.checks.robustness.variant import Variant, variants_of
from reasoncheck.core.check import Case, CaseSet, Origin, case_digest
from reasoncheck.core.digest import digest
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import Variation

# How many of a check's cases are varied, unless its suite or --rc-limit says otherwise.
_SAMPLE = 200


def load_variants(
    variations: Iterable[Variation], settings: Settings, work: Path
) -> CaseSet[Variant]:
    """The variants of a sample of each check's cases, drawn as that check draws its own."""
    run, only = settings.of(RunOptions), settings.only
    variants: list[Variant] = []
    sources: list[Origin] = []
    summaries = []
    for variation in variations:
        if only and variation.check.name not in only:
            continue
        loaded = variation.check.load(settings, work)
        if not (units := [case.unit for case in _without_copies(loaded.cases)]):
            continue
        if not isinstance(loaded.cases, Sequence):
            # A stream is read twice, so that only the chosen cases are held.
            loaded = variation.check.load(settings, work)
        is_suite = variation.uses_suite(settings)
        size = run.limit or (variation.samples.get(run.suite, _SAMPLE) if is_suite else _SAMPLE)
        chosen = some_units(units, size, run.sample_seed, settings.of(BaselineCases).baseline_units)
        originals = [case for case in _without_copies(loaded.cases) if case.unit in chosen][:size]
        made = [variants_of(variation, variation.original(case, settings)) for case in originals]
        variants += (variant for some in made for variant in some)
        sources += loaded.origins
        summaries.append(_origin(variation, made, len(units), is_suite))
    return CaseSet(variants, sources + summaries)


def _without_copies(cases: Iterable[Case]) -> Iterator[Case]:
    """Copies under other ids would get other variants, and so count as independent evidence."""
    units: dict[str, str] = {}
    return (case for case in cases if units.setdefault(case_digest(case), case.unit) == case.unit)


def _origin(variation: Variation, made: list[list[Variant]], total: int, is_suite: bool) -> Origin:
    cases = f"{variation.noun}s"
    counts = Counter(variant.kind for some in made for variant in some)
    notes = []
    if none := made.count([]):
        notes.append(
            f"Robustness left out {none:,} of {len(made):,} {cases}: no variant can be made "
            "soundly from their text."
        )
    short = [kind for kind in variation.kinds or counts if counts[kind] < len(made) - none]
    if short and not is_suite:
        notes.append(
            f"Some variants can be made soundly from only some of the {len(made):,} {cases}: "
            f"{', '.join(f'{kind} from {counts[kind]:,}' for kind in short)}."
        )
    return Origin(
        f"variants of the {cases}",
        digest([variant.content for some in made for variant in some]),
        f"from {len(made):,} of {total:,} {cases}",
        {"no variant can be made soundly": none} if none else {},
        notes,
    )
