"""The robustness check: a variant passes when its own check's rule finds it right."""

from collections.abc import Sequence
from pathlib import Path

from reasoncheck.checks.robustness.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.robustness.options import FIXTURE
from reasoncheck.checks.robustness.result import VariantResult, grade_variant
from reasoncheck.checks.robustness.variant import (
    OWN_CHECKS,
    Variant,
    asking_rows,
    variant_from_row,
)
from reasoncheck.core.check import CaseSet, Check
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.core.view import View


class Robustness(Check[Variant]):
    """Asks the other checks' cases again with one thing changed, to expose a model's shortcuts."""

    name = "robustness"
    fixture = FIXTURE
    rank = 4
    case_type = Variant
    metrics = METRICS
    breakdowns = BREAKDOWNS
    applies_limit = True

    def load(self, settings: Settings, work: Path) -> CaseSet[Variant]:
        from reasoncheck.checks.robustness.loading import load_variants

        return load_variants(settings, work)

    def recognises(self, row: Row) -> bool:
        return {"variant", "original", "changed"} <= row.fields.keys()

    def case_from_row(self, row: Row) -> Variant:
        return variant_from_row(row)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        parts = asking_rows(row)
        return [out for part in parts for out in OWN_CHECKS[row.text("of")].outputs_from_row(part)]

    def requests(self, case: Variant, settings: Settings) -> Sequence[Request]:
        return case.requests(settings)

    def grade(self, case: Variant, outputs: Sequence[Output], settings: Settings) -> VariantResult:
        return grade_variant(case, outputs, settings)

    def findings(self, records: Sequence[Record]) -> Findings:
        from reasoncheck.checks.robustness.findings import findings_of

        return findings_of(records)

    def view(self) -> View:
        from reasoncheck.checks.robustness.view import VariantView

        return VariantView()


CHECK: Check[Variant] = Robustness()
