"""A variant: another check's case changed in one known way, so that its answer is known too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from reasoncheck.core.check import Result
from reasoncheck.core.row import Json, Row
from reasoncheck.core.variation import CHANGED, FORWARD, ORIGINAL, Asking, Variation
from reasoncheck.replies.causes import Reading


@dataclass(frozen=True)
class Variant:
    """`changed` has one asking, or two. `alone` says that the original has no other variant."""

    variation: Variation = field(compare=False, repr=False)
    kind: str
    original: Any
    changed: tuple[Asking, ...]
    alone: bool = False

    @property
    def of(self) -> str:
        return self.variation.of

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.of}-{self.original.id}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def unit(self) -> str:
        return str(self.original.unit)

    @property
    def askings(self) -> tuple[Asking, ...]:
        return Asking(ORIGINAL, self.original), *self.changed

    @property
    def content(self) -> tuple[str, ...]:
        return tuple(t for one in self.askings for t in (*one.case.content, *self.questions(one)))

    def questions(self, asking: Asking) -> tuple[str, ...]:
        return asking.asked or self.variation.questions(asking.case)

    def row_of(self, asking: Asking, grades: Json) -> Json:
        """An asking as it is stored. A field that ours would overwrite goes to `own_fields`."""
        own = asking.case.to_row()
        row = {**own, "role": asking.role, "asked": list(self.questions(asking)), **grades}
        lost = {name: value for name, value in own.items() if row[name] != value}
        return {**row, "own_fields": lost} if lost else row

    def to_row(self) -> Json:
        original, *changed = (self.row_of(asking, {}) for asking in self.askings)
        return {
            "id": self.id,
            "variant": self.kind,
            "of": self.of,
            "original": original,
            "changed": changed,
            **({"alone": True} if self.alone else {}),
        }


def variants_of(variation: Variation, case: Any) -> list[Variant]:
    """All that the case's own check offers."""
    made = {
        kind: changed if _is_askings(changed) else (Asking(CHANGED, changed),)
        for kind, changed in dict(variation.check.variants(case)).items()
        if changed
    }
    return [Variant(variation, kind, case, some, len(made) == 1) for kind, some in made.items()]


def _is_askings(changed: object) -> bool:
    return isinstance(changed, tuple) and all(isinstance(one, Asking) for one in changed)


def asking_rows(row: Row, variations: Mapping[str, Variation]) -> tuple[Variation, list[Row]]:
    """The original and each changed case of a stored variant, as their own check stores them."""
    of, kind = row.text("of"), row.text("variant")
    variation = variations.get(of)
    if not variation or (variation.kinds and kind not in variation.kinds):
        raise row.error(
            f'there is no variant "{kind[:40]}" of a "{of[:40]}". Replay the cases.jsonl of a run, '
            "with the checks that it had."
        )
    parts = [row.nested("original", dict), *(row.nested("changed", list) or ())]
    roles = [ORIGINAL, *variation.kinds.get(kind, (CHANGED,))]
    if [part.get("role") if isinstance(part, dict) else None for part in parts] != roles:
        raise row.error(
            f'"original" and "changed" must hold cases with the roles {", ".join(roles)}. '
            "Replay the cases.jsonl of a run."
        )
    return variation, [Row(part, f"{row.where}, {part['role']}") for part in parts]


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
        results = zip(self.variant.askings, (self.original, *self.changed), strict=True)
        original, *changed = (self.variant.row_of(one, self._grades(its)) for one, its in results)
        return {"original": original, "changed": changed}

    def _grades(self, result: Result) -> Json:
        grades = {**result.to_row(), "status": result.status, "explanation": result.explanation}
        return {**grades, "cut_off": self.variant.variation.is_cut_off(grades)}
