"""Every variant that a pair's text allows."""

import re
from dataclasses import replace

from reasoncheck.checks.counterfactual.controls import with_names_swapped
from reasoncheck.checks.counterfactual.generating.chains import deciding_links
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.variants import redating
from reasoncheck.checks.counterfactual.variants.accounts import Timeline, timeline_of
from reasoncheck.checks.counterfactual.variants.passages import (
    Passages,
    passages_of,
    sentences_in,
    stands_alone,
)
from reasoncheck.checks.counterfactual.variants.question import (
    Event,
    asks_later,
    event_of,
    reworded,
)
from reasoncheck.checks.counterfactual.variants.variation import KINDS
from reasoncheck.core.dice import Dice
from reasoncheck.core.variation import CHANGED, FORWARD, REVERSED, Asking, hinted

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
    questions = pair.question, pair.flipped_question
    hints = hinted(questions, pair.entities(False), pair.entities(True), dice["hint"], "?")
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
        if not redating.has_date_in_question(pair, timeline):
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
        texts = (account.text for account in timeline.accounts)
        living = not event.of_people or all(
            len(account.life) == 1 and not re.search(r"\bdied\b|\bdeath\b|\) was\b", text)
            for account, text in zip(timeline.accounts, texts, strict=True)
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
    questions = (pair.wording(flipped).strip() for flipped in (False, True))
    return tuple(
        frame.format(text if frame.startswith("{") else text[0].lower() + text[1:])
        for text in questions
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
