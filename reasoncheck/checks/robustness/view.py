"""How variants are shown."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from reasoncheck.checks.robustness.metrics import (
    by_kind,
    by_variation,
    is_right,
    original_passes,
    originals,
    own_record,
    passes,
    variation_of,
)
from reasoncheck.core.metric import each
from reasoncheck.core.phrases import counted
from reasoncheck.core.record import Record
from reasoncheck.core.variation import Variation
from reasoncheck.core.view import Chart, Exchange, Facet, Shift, Shifts, Tally, View, stored_prompt

_EFFECTS = {
    "held": "Right both ways",
    "lost": "Right only as written",
    "gained": "Right only as changed",
    "never": "Wrong both ways",
}


def _effect(record: Record) -> str:
    if original_passes(record):
        return "held" if passes(record) else "lost"
    return "gained" if passes(record) else "never"


_EFFECT = Facet("effect", "Effect of the change", _effect, _EFFECTS, "held")
_NOUNS = {"robustness.accuracy_original": "original"}
_NOTE = (
    "Each bar compares a variant with the same cases as written. A variant that is asked in two "
    "ways must be right in both, so random slips cost it more. The intervals are for each variant "
    "alone; a finding allows for how many there are."
)


class VariantView(View):
    facets = (_EFFECT, Facet("of", "Made from", lambda record: record["of"], by_link=True))
    compared = ("robustness.accuracy",)
    nouns = _NOUNS

    def __init__(self, variations: Mapping[str, Variation]) -> None:
        self._variations = variations
        theirs = [path for one in variations.values() for path in one.check.view().static]
        self.static = (*theirs, Path(__file__).with_name("view.js"))

    def question(self, record: Record) -> str:
        return f"{record['variant']}: {record['changed'][0]['asked'][0]}"

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        exchanges: list[Exchange] = []
        for part in _parts(record):
            for side, exchange in enumerate(self._own_view(record).exchanges(part)):
                question = part["asked"][side] if side < len(part["asked"]) else exchange.question
                exchanges.append(
                    exchange._replace(
                        question=f"({part['role']}) {question}",
                        prompt=stored_prompt(record, len(exchanges)),
                    )
                )
        return exchanges

    def answers(self, record: Record) -> Sequence[object]:
        return [self._own_view(record).answers(part) for part in _parts(record)[1:]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        rows = {}
        for variation, own in by_variation(records, self._variations).items():
            for kind, some in by_kind(variation, own).items():
                rows[f"{variation.noun}s: {kind}"] = _shift(variation, kind, some)
        yield Shifts("What each variant costs", rows, _NOTE)
        yield Tally(_EFFECT.title, _EFFECT)

    def _own_view(self, record: Record) -> View:
        return variation_of(record["of"], self._variations).check.view()


def _parts(record: Record) -> list[Record]:
    return [own_record(record, asking) for asking in (record["original"], *record["changed"])]


def _shift(variation: Variation, kind: str, records: Sequence[Record]) -> Shift:
    before, after = fmean(map(original_passes, records)), fmean(map(passes, records))
    cases = counted(len(originals(records)), variation.noun)
    words = f"from {before:.0%} to {after:.0%} on {cases}"
    if len(roles := [asking["role"] for asking in records[0]["changed"]]) > 1:
        shares = (f"{role} {fmean(is_right(r, role) for r in records):.0%}" for role in roles)
        words += f" ({', '.join(shares)})"
    moves = each(lambda record: passes(record) - original_passes(record))(records)
    return Shift({"of": variation.of, "variant": kind}, list(moves), words)
