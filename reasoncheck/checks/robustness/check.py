"""The robustness check: a variant passes when its own check's rule finds it right."""

from collections.abc import Collection, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from reasoncheck.checks.robustness.contrasts import variation_of
from reasoncheck.checks.robustness.findings import findings_of
from reasoncheck.checks.robustness.loading import load_variants
from reasoncheck.checks.robustness.metrics import ACCURACIES, headline
from reasoncheck.checks.robustness.options import FIXTURE
from reasoncheck.checks.robustness.result import VariantResult, grade_variant
from reasoncheck.checks.robustness.variant import Variant, asking_rows, variant_from_row
from reasoncheck.checks.robustness.view import VariantView
from reasoncheck.core.check import CaseSet, Check
from reasoncheck.core.metric import Breakdown, Findings
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings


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
        return load_variants(self.variations.values(), settings, work)

    def recognises(self, row: Row) -> bool:
        return {"variant", "original", "changed"} <= row.fields.keys()

    def case_from_row(self, row: Row) -> Variant:
        return variant_from_row(row, self.variations)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        variation, parts = asking_rows(row, self.variations)
        return [output for part in parts for output in variation.check.outputs_from_row(part)]

    def requests(self, case: Variant, settings: Settings) -> Sequence[Request]:
        return case.requests(settings)

    def grade(self, case: Variant, outputs: Sequence[Output], settings: Settings) -> VariantResult:
        return grade_variant(case, outputs, settings)

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings_of(records, self.variations)

    def view(self) -> VariantView:
        return VariantView(self.variations)


CHECK: Check[Variant] = Robustness()
