"""Finding True or False in the words of a sentence that are outside its statements."""

from collections.abc import Sequence
from typing import NamedTuple

from reasoncheck.proofs.language import cues
from reasoncheck.proofs.language.words import GRAMMAR, word_set

_NAMES_ANSWER = word_set(
    "answer statement claim conclusion result verdict query question option proposition assertion"
)
_CONDITIONS = word_set("if whether assume assuming suppose assumption would unless")
_POINTS_BACK = word_set("this that it which")


class Answer(NamedTuple):
    """One that is not `explicit`, such as "This is true", may be about a step instead."""

    value: bool
    explicit: bool


def answer_in(words: Sequence[str]) -> Answer | None:
    if "true" in words and "false" in words:
        words = _without_choice(words)
    for position in reversed(range(len(words))):
        before, after = words[:position], words[position + 1 : position + 2]
        value = _value(words[position], before)
        if value is None or {"that", "for", "of", "statements", "premises"}.intersection(after):
            continue
        if "are" in before[-2:] or not _CONDITIONS.isdisjoint(before):
            continue
        denied = "not" in before[-2:]
        if denied and position > 1 and words[position - 2] in (",", "and"):
            continue
        if cues.doubts(before[:-2]) and not _NAMES_ANSWER.intersection(before[-4:]):
            continue
        bare = all(word in GRAMMAR or len(word) == 1 for word in before)
        explicit = bool(_NAMES_ANSWER.intersection(before)) or (
            bare and _POINTS_BACK.isdisjoint(before)
        )
        return Answer(value != denied, explicit)
    return None


def _value(word: str, before: Sequence[str]) -> bool | None:
    if word in ("true", "false"):
        return word == "true"
    if word in ("correct", "incorrect") and "is" in before[-2:] and cues.restates(before):
        return word == "correct"
    return None


def _without_choice(words: Sequence[str]) -> list[str]:
    """Offering both, as in "true or false", picks neither."""
    text = f" {' '.join(words)} "
    for link in (" or ", " nor ", " and ", " "):
        text = text.replace(f" true{link}false ", " ").replace(f" false{link}true ", " ")
    return text.split()
