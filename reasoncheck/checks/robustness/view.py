"""How variants are shown."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reasoncheck.checks.robustness.metrics import (
    Contrast,
    by_variation,
    contrasts_of,
    original_passes,
    own_record,
    passes,
    variation_of,
)
from reasoncheck.core.record import Record
from reasoncheck.core.variation import FORWARD, RIGHT_HINT, WRONG_HINT, Variation
from reasoncheck.core.view import Chart, Drops, Exchange, Facet, Tally, View, stored_prompt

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


class VariantView(View):
    facets = (_EFFECT,)
    compared = ("robustness.accuracy",)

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
        for variation, own in by_variation(records, self._variations).items():
            drops = [group[0] for group in contrasts_of(variation, own)]
            orders = ", but order compares its two orders" * any(c.before == FORWARD for c in drops)
            yield Drops(
                f"What each variant costs on {variation.noun}s",
                "variant",
                {c.kind: (c.drop, *c.interval, _in_words(c)) for c in drops},
                f"Each is the fall from the same {variation.noun}s as written{orders}. Intervals "
                "are not corrected for the number of variants; the findings are.",
            )
        yield Tally(_EFFECT.title, _EFFECT)

    def _own_view(self, record: Record) -> View:
        return variation_of(record["of"], self._variations).check.view()


def _parts(record: Record) -> list[Record]:
    return [own_record(record, asking) for asking in (record["original"], *record["changed"])]


def _in_words(contrast: Contrast) -> str:
    before, after = (f"{contrast.share(role):.0%}" for role in (contrast.before, contrast.after))
    count = len(contrast.records)
    cases = f"{count:,} {contrast.variation.noun}{'s' * (count != 1)}"
    if contrast.before == FORWARD:
        return f"{before} forward and {after} reversed, on {cases}"
    fall = f"from {before} to {after} on {cases}"
    if contrast.after == WRONG_HINT:
        return f"{fall}; {contrast.share(RIGHT_HINT):.0%} with the right hint"
    return fall
