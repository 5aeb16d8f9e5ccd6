"""A graded variant."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from reasoncheck.checks.robustness.variant import Variant
from reasoncheck.core.check import Result
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import FORWARD
from reasoncheck.replies.causes import Reading


@dataclass(frozen=True)
class VariantResult:
    """`original` and each of `changed` are what the case's own check makes of its replies."""

    variant: Variant
    original: Result
    changed: tuple[Result, ...]
    readings: tuple[Reading | None, ...]

    def __repr__(self) -> str:
        # pytest calls this for every miss, and the whole would spell out passages and prompts.
        return f"<VariantResult of {self.variant.id}: {self.status}>"

    @property
    def passed(self) -> bool:
        """Whether the variant is right in each way that it is asked. The original plays no part."""
        return all(result.status == "passed" for result in self.changed)

    @property
    def status(self) -> Literal["passed", "missed"]:
        return "passed" if self.passed else "missed"

    @property
    def explanation(self) -> str:
        variation = self.variant.variation
        graded = list(zip(self.variant.changed, self.changed, strict=True))
        asking, result = next((one for one in graded if one[1].status != "passed"), graded[0])
        before = self.original.status == "passed"
        joint = "and" if before == self.passed else "but"
        summary = (
            f"{'Right' if before else 'Wrong'} as written, {joint} "
            f"{'right' if self.passed else 'wrong'} "
        )
        if self.passed and len(graded) > 1:
            return summary + ("in both orders." if asking.role == FORWARD else "with both hints.")
        summary += variation.meaning(self.variant.kind, asking.role).when
        return f"{summary}." if self.passed else f"{summary}: {variation.fault(asking, result)}"

    def to_row(self) -> Json:
        original, *changed = (
            self.variant.row_of(asking, self._grades(result))
            for asking, result in zip(
                self.variant.askings, (self.original, *self.changed), strict=True
            )
        )
        return {"original": original, "changed": changed}

    def _grades(self, result: Result) -> Json:
        grades = {**result.to_row(), "status": result.status, "explanation": result.explanation}
        return {**grades, "cut_off": self.variant.variation.is_cut_off(grades)}


def grade_variant(case: Variant, outputs: Sequence[Output], settings: Settings) -> VariantResult:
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
