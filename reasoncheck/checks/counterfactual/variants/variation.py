"""How the robustness check asks and explains the variants of pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from reasoncheck.checks.counterfactual.controls import with_controls
from reasoncheck.checks.counterfactual.metrics import picks
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.scoring import ENTITIES
from reasoncheck.checks.counterfactual.result import PairResult
from reasoncheck.core.record import Record
from reasoncheck.core.request import Request
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import (
    CHANGED,
    FORWARD,
    HINTED,
    REVERSED,
    Asking,
    Meaning,
    Variation,
)

_POSITION = "It goes by the order of the names or the passages."
_CHANGES = {
    "wording": Meaning(
        "when the term is an unusual one", "It knows the common words, not the comparison."
    ),
    "facts": Meaning(
        "when the facts in the passage trade places",
        "It answers from memory or from the names, not from the passage.",
        misleads=True,
    ),
    "distractor": Meaning(
        "when other dates stand around the ones that count",
        "It takes the nearest year, or one in a fixed place, not the one asked about.",
        misleads=True,
    ),
    "close": Meaning(
        "when both dates are in one year", "It compares years alone, not months and days."
    ),
    "coreference": Meaning(
        "when another name stands between an entity and its date",
        'It takes the nearest name for a pronoun or for words such as "the band".',
        misleads=True,
    ),
}
KINDS = {
    **{kind: {CHANGED: meaning} for kind, meaning in _CHANGES.items()},
    "order": {
        FORWARD: Meaning("when the earlier entity comes first", _POSITION, misleads=True),
        REVERSED: Meaning("when the later entity comes first", _POSITION, misleads=True),
    },
    "hint": HINTED,
}


class PairVariation(Variation):
    kinds = KINDS
    short_names: ClassVar = {"counterfactual": ("pair", "pairs")}
    samples: ClassVar = {"smoke": 4, "hard": 100}

    def uses_suite(self, settings: Settings) -> bool:
        return not settings.of(PairOptions).pairs

    def original(self, case: Pair, settings: Settings) -> Pair:
        # A passage that the template leaves out could be changed without the model seeing it.
        is_shown = "{context}" in (settings.of(PairOptions).pair_template or "{context}")
        return replace(
            with_controls(case, ()),
            context=case.context if is_shown else "",
            partitions=None,
            invented=self.uses_suite(settings),
        )

    def questions(self, case: Pair) -> tuple[str, ...]:
        return case.question, case.flipped_question

    def requests(self, asking: Asking, original: Pair, settings: Settings) -> Sequence[Request]:
        question, flipped = asking.asked or self.questions(asking.case)
        asked = replace(asking.case, question=question, flipped_question=flipped)
        return self.check.requests(asked, settings)

    def fault(self, asking: Asking, result: PairResult) -> str:
        """A pair's own explanation would quote terms that a reworded question does not have."""
        flipped = result.original.correct
        right, other = result.pair.entities(flipped)
        pick = (result.flipped if flipped else result.original).pick
        did = f"picked {other}" if pick in ENTITIES else f"gave a reply that is {pick}"
        question = (asking.asked or self.questions(asking.case))[flipped]
        return " ".join(f'asked "{question}", it {did}; {right} is right.'.split())

    def is_cut_off(self, graded: Json) -> bool:
        return "truncated" in picks(graded)

    def is_misled(self, graded: Json) -> bool:
        """A misread passage turns both answers round, while each question has a hint of its own."""
        wrong = graded["pick"] == "flipped_answer", graded["flipped_pick"] == "answer"
        return any(wrong) if graded["role"] in HINTED else all(wrong)

    def chance(self, originals: Sequence[Record]) -> float:
        """A guess at which is the earlier, once held to, answers both questions or neither."""
        return 0.5
