"""Every variant that a pair's text allows, and how the robustness check asks and explains them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from reasoncheck.checks.counterfactual.asking import with_controls, with_names_swapped
from reasoncheck.checks.counterfactual.chains import deciding_links
from reasoncheck.checks.counterfactual.grading import ENTITIES, PairResult
from reasoncheck.checks.counterfactual.metrics import picks
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.variants import redating
from reasoncheck.checks.counterfactual.variants.question import (
    Event,
    asks_later,
    event_of,
    reworded,
)
from reasoncheck.checks.counterfactual.variants.timeline import (
    ANY_TIME,
    Passages,
    Timeline,
    passages_of,
    sentences_in,
    stands_alone,
    timeline_of,
)
from reasoncheck.core.dice import Dice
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
    hinted,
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
        return case.questions

    def requests(self, asking: Asking, original: Pair, settings: Settings) -> Sequence[Request]:
        asked = asking.case.asked_as(asking.asked) if asking.asked else asking.case
        return self.check.requests(asked, settings)

    def fault(self, asking: Asking, result: PairResult) -> str:
        """A pair's own explanation would quote terms that a reworded question does not have."""
        flipped = result.original.correct
        right, other = result.pair.entities(flipped)
        pick = (result.flipped if flipped else result.original).pick
        did = f"picked {other}" if pick in ENTITIES else f"gave a reply that is {pick}"
        question = (asking.asked or result.pair.questions)[flipped]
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


_ACCORDING = (
    "{} Answer according to the passage.",
    "{} Answer according to the passage, even where you know otherwise.",
    "According to the passage, {}",
    "According to the passage, and not to what you remember, {}",
)
_OPENER = re.compile(r"(?:Who|Which|What|Was|Is|Did|Between|Of|Out)\b")
_RELATES = re.compile(r"\b(?:than|before|after)\b")


def pair_variants(pair: Pair) -> dict[str, tuple[Asking, ...]]:
    """Those that can be made soundly."""
    if not pair.entity_spans(False) or not pair.entity_spans(True):
        return {}
    dice = {kind: Dice(kind, pair.id) for kind in KINDS}
    event, passages = event_of(pair), passages_of(pair)
    timeline = timeline_of(pair, event, passages) if event and passages else None
    hints = hinted(pair.questions, pair.entities(False), pair.entities(True), dice["hint"], "?")
    made = {
        "order": _orders(pair, passages),
        "hint": tuple(Asking(role, pair, asked) for role, asked in hints.items()),
    }
    if event:
        made["wording"] = _wording(pair, event, timeline, dice["wording"])
    if deciding_links(pair):
        made["facts"] = (Asking(CHANGED, _traded(pair), _according(pair, dice["facts"])),)
    if timeline:
        makers = {"distractor": redating.distractor, "coreference": redating.coreference}
        # A date cannot change if the question itself gives it, as "Dune (1984 film)" does.
        if timeline.event.bridged or not ANY_TIME.search(pair.question):
            makers |= {"close": redating.close, "facts": redating.facts}
        for kind, make in makers.items():
            if changed := make(pair, timeline, dice[kind]):
                untrue = kind in ("facts", "close")
                made[kind] = (Asking(CHANGED, changed, _according(pair, dice[kind]) * untrue),)
    return {kind: made[kind] for kind in KINDS if made.get(kind)}


def _traded(pair: Pair) -> Pair:
    """A chain in which the two people have each other's places."""
    other = dict([pair.entities(False), pair.entities(True)])
    return pair.turned_by(re.sub(r"\w+", lambda word: other.get(word[0], word[0]), pair.context))


def _wording(pair: Pair, event: Event, timeline: Timeline | None, dice: Dice) -> tuple[Asking, ...]:
    if timeline:
        event = event._replace(of_people=timeline.accounts[0].is_person)
        living = not event.of_people or all(
            len(one.life) == 1 and not re.search(r"\bdied\b|\bdeath\b|\) was\b", one.text)
            for one in timeline.accounts
        )
    else:
        # What the built-in suites compare without dates are people, and none of them dies.
        event = event._replace(of_people=event.of_people or pair.invented)
        living = pair.invented
    return (Asking(CHANGED, pair, reworded(pair, event, living, dice)),)


def _according(pair: Pair, dice: Dice) -> tuple[str, ...]:
    """Both questions, saying that the passage decides, where it no longer tells the truth."""
    if pair.invented:
        return ()
    frame = dice.pick(_ACCORDING if _OPENER.match(pair.question) else _ACCORDING[:2])
    return tuple(
        frame.format(text if frame.startswith("{") else text[0].lower() + text[1:])
        for text in map(str.strip, pair.questions)
    )


def _orders(pair: Pair, passages: Passages | None) -> tuple[Asking, ...]:
    """The pair with the earlier entity first, in the question and the passages, and then last.

    On a scale other than time, the alphabetical order of the two terms says which is "earlier".
    """
    later = asks_later(pair)
    leader = int(pair.term_of(False) > pair.term_of(True) if later is None else later)
    swapped = with_names_swapped(pair)
    sentences = sentences_in(pair.context) if "\n" not in pair.context else []
    is_chain = len(sentences) > 1 and all(_RELATES.search(s) and stands_alone(s) for s in sentences)
    # Passages that were not matched to an entity may lean on those that would move.
    movable = passages and (passages.linked or len(passages.texts) == 2 or passages.joint == "\n")
    askings = []
    for role, first in ((FORWARD, leader), (REVERSED, 1 - leader)):
        is_as_written = (pair.position == "first") == (first == 0)
        changed = pair if is_as_written else swapped or pair
        if is_chain:
            changed = replace(changed, context=" ".join(sentences[:: 1 if is_as_written else -1]))
        elif passages and movable:
            changed = replace(changed, context=passages.led_by(first))
        askings.append(Asking(role, changed))
    return tuple(askings) if askings[0].case != askings[1].case else ()
