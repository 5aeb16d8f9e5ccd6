"""The robustness check: a variant passes when its own check's rule finds it right."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from reasoncheck.cases.sampling import BaselineCases, some_units
from reasoncheck.checks.robustness.findings import findings_of
from reasoncheck.checks.robustness.metrics import ACCURACIES, headline, variation_of
from reasoncheck.checks.robustness.options import FIXTURE
from reasoncheck.checks.robustness.variant import Variant, VariantResult, asking_rows, variants_of
from reasoncheck.checks.robustness.view import VariantView
from reasoncheck.core.check import Case, CaseSet, Check, Origin, Result, case_digest, stored_case
from reasoncheck.core.digest import digest
from reasoncheck.core.metric import Breakdown, Findings
from reasoncheck.core.phrases import listed
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import Asking, Variation
from reasoncheck.replies.causes import Reading

# How many of a check's cases are varied, unless its suite or --rc-limit says otherwise.
_SAMPLE = 200


class Robustness(Check[Variant]):
    """Asks the other checks' cases again with one thing changed, to expose a model's shortcuts.

    It varies those of `checks` that offer `variants`, and has a headline for each.
    """

    name = "robustness"
    fixture = FIXTURE
    rank = 4
    case_type = Variant
    applies_limit = True

    def __init__(self, checks: Sequence[Check[Any]] = ()) -> None:
        self.checks = [check for check in checks if type(check).variants is not Check.variants]
        self.variations = {one.of: one for one in (check.variation() for check in self.checks)}
        self.metrics = (*map(headline, self.variations.values()), *ACCURACIES)
        names = tuple(metric.name for metric in self.metrics)
        self.breakdowns = (Breakdown("variant", itemgetter("variant"), names, self._originals),)

    def _originals(self, record: Record) -> str:
        return f"{variation_of(record['of'], self.variations).noun}s"

    def __reduce__(self) -> tuple[Any, ...]:
        # Its metrics hold functions that cannot be pickled.
        return type(self), (self.checks,)

    def among(self, checks: Sequence[Check[Any]]) -> "Robustness":
        return type(self)(checks)

    def is_about(self, checks: Collection[str], metric: str = "", group: str = "") -> bool:
        chosen = [one for one in self.variations.values() if one.check.name in checks]
        others = {one.headline for one in self.variations.values() if one not in chosen}
        return metric not in others and any(group in ("", *one.kinds) for one in chosen)

    def load(self, settings: Settings, work: Path) -> CaseSet[Variant]:
        """The variants of a sample of each check's cases, drawn as that check draws its own."""
        variants: list[Variant] = []
        sources: list[Origin] = []
        summaries = []
        for variation in self.variations.values():
            if settings.only and variation.check.name not in settings.only:
                continue
            sample, total = _sample(variation, settings, work)
            if total:
                originals = (variation.original(case, settings) for case in sample.cases)
                made = [variants_of(variation, case) for case in originals]
                variants += (variant for some in made for variant in some)
                sources += sample.origins
                summaries.append(_origin(variation, made, total, variation.uses_suite(settings)))
        return CaseSet(variants, sources + summaries)

    def recognises(self, row: Row) -> bool:
        return {"variant", "original", "changed"} <= row.fields.keys()

    def case_from_row(self, row: Row) -> Variant:
        variation, parts = asking_rows(row, self.variations)
        askings = []
        for part in parts:
            case = stored_case(variation.check, part)
            plain = variation.questions(case)
            asked = tuple(map(str, part.nested("asked", list) or plain))
            if len(asked) != len(plain):
                raise part.error(
                    '"asked" must hold each of the questions. Mend it, or leave it out.'
                )
            askings.append(Asking(part.text("role"), case, () if asked == plain else asked))
        original, *changed = askings
        alone = row.fields.get("alone") is True
        return Variant(variation, row.text("variant"), original.case, tuple(changed), alone)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        variation, parts = asking_rows(row, self.variations)
        return [output for part in parts for output in variation.check.outputs_from_row(part)]

    def requests(self, case: Variant, settings: Settings) -> Sequence[Request]:
        """The original's come first, and equal those of its own check, so they are run once."""
        ask = case.variation.requests
        return [request for one in case.askings for request in ask(one, case.original, settings)]

    def grade(self, case: Variant, outputs: Sequence[Output], settings: Settings) -> VariantResult:
        check, remaining = case.variation.check, iter(outputs)
        results: list[Result] = []
        readings: list[Reading | None] = []
        for asking in case.askings:
            own = list(islice(remaining, len(check.requests(asking.case, settings))))
            result = check.grade(asking.case, own, settings)
            # The original plays no part in the status, so it is never the cause of a miss.
            if not results or result.status == "passed":
                readings += [Reading(True)] * len(own)
            else:
                readings += getattr(result, "readings", None) or [None] * len(own)
            results.append(result)
        return VariantResult(case, results[0], tuple(results[1:]), tuple(readings))

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings_of(records, self.variations)

    def view(self) -> VariantView:
        return VariantView(self.variations)


def _sample(variation: Variation, settings: Settings, work: Path) -> tuple[CaseSet[Case], int]:
    """The cases to vary, and how many there were to choose from."""
    run, loaded = settings.of(RunOptions), variation.check.load(settings, work)
    units = [case.unit for case in _without_copies(loaded.cases)]
    if not isinstance(loaded.cases, Sequence):
        # A stream is read twice, so that only the chosen cases are held.
        loaded = variation.check.load(settings, work)
    by_suite = variation.samples if variation.uses_suite(settings) else {}
    size = run.limit or by_suite.get(run.suite, _SAMPLE)
    chosen = some_units(units, size, run.sample_seed, settings.of(BaselineCases).baseline_units)
    cases = [case for case in _without_copies(loaded.cases) if case.unit in chosen]
    return CaseSet(cases[:size], loaded.origins), len(units)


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
        some = listed([f"{counts[kind]:,} could get the variant {kind}" for kind in short])
        notes.append(f"Of {len(made):,} {cases}, {some}.")
    return Origin(
        f"variants of the {cases}",
        digest([variant.content for some in made for variant in some]),
        f"from {len(made):,} of {total:,} {cases}",
        {"no variant can be made soundly": none} if none else {},
        notes,
    )


CHECK: Check[Variant] = Robustness()
