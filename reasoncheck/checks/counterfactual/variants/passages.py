"""Which passages of a pair's context are about which entity."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.words import PARTICLES, keys_of, without_qualifier

_STOP = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|Jr|Sr|No|Co|vs))(?<!\bMrs)[.!?][\"”]?(?= [A-Z\"“])"
)
_VERB = re.compile(r" (?:is|was|are|were|has|had|costs?|died|came|opened|formed)\b")
_REFERS_BACK = re.compile(
    r"\b(?:he|she|it|they|his|her|its|their|him|them|this|these|former|latter|also|too|then"
    r"|however|both|other)\b",
    re.IGNORECASE,
)
_LONGEST_HEAD = 200


def sentence_ends(text: str) -> list[int]:
    """Where each sentence ends. A full stop inside brackets ends none."""
    stops = (found.end() for found in _STOP.finditer(text))
    return [*(at for at in stops if text.count("(", 0, at) <= text.count(")", 0, at)), len(text)]


def subject_of(passage: str) -> str:
    """The words with which a passage opens, up to its first bracket or verb."""
    verb = _VERB.search(passage)
    return passage[: verb.start() if verb else _LONGEST_HEAD].partition("(")[0].strip(" ,")


def stands_alone(text: str) -> bool:
    """Whether nothing in it leans on what came before."""
    return not _REFERS_BACK.search(text)


@dataclass(frozen=True)
class Passages:
    """A context cut into `texts`, which `joint` joins again.

    `own` indexes the passage of the pair's `answer`, then of its `flipped_answer`. `linked` does
    the same for the person whom each of those names, such as a film's director, where there is one.
    """

    texts: tuple[str, ...]
    joint: str
    own: tuple[int, int]
    linked: tuple[int, int] | None

    def context_with(self, changes: Mapping[int, str]) -> str:
        return self.joint.join(changes.get(at, text) for at, text in enumerate(self.texts))

    def led_by(self, entity: int) -> str:
        """The context with all that is said of one entity before all that is said of the other."""
        groups = [[self.own[n], *([self.linked[n]] if self.linked else [])] for n in (0, 1)]
        order = groups[entity] + groups[1 - entity]
        return self.context_with(
            {place: self.texts[at] for place, at in zip(sorted(order), order, strict=True)}
        )


def sentences_in(text: str) -> list[str]:
    ends = sentence_ends(text)
    return [text[start:end].strip() for start, end in zip([0, *ends], ends, strict=False)]


def passages_of(pair: Pair) -> Passages | None:
    """None unless each entity is the subject of one passage, and of no other."""
    lines = [line for line in pair.context.split("\n") if line.strip()]
    joint = "\n" if len(lines) > 1 else " "
    texts: list[str] = []
    for piece in lines if len(lines) > 1 else sentences_in(pair.context):
        if texts and _goes_on(piece, pair, joint):
            texts[-1] += joint + piece
        else:
            texts.append(piece)
    one = _passage_of((pair.answer, pair.alias), texts)
    other = _passage_of((pair.flipped_answer, pair.flipped_alias), texts)
    if one is None or other is None or one == other:
        return None
    return Passages(tuple(texts), joint, (one, other), _linked(texts, (one, other)))


def _goes_on(piece: str, pair: Pair, joint: str) -> bool:
    """Whether a line, or a sentence of a one-line context, belongs to the passage before it."""
    if any(_match(name, piece) == 1 for name in pair.entities(False)):
        return False
    return joint == " " or _REFERS_BACK.match(piece) is not None


def _name_keys(name: str) -> set[str]:
    keys = set(keys_of(without_qualifier(name)))
    return keys - PARTICLES or keys


def _match(name: str, passage: str) -> float:
    """The share of a name's words that stand before the passage's first verb."""
    verb = _VERB.search(passage, len(name) * passage.lower().startswith(name.lower()))
    keys = _name_keys(name)
    head = keys_of(passage[: min(verb.start() if verb else _LONGEST_HEAD, _LONGEST_HEAD)])
    return len(keys.intersection(head)) / len(keys) if keys else 0.0


def _passage_of(names: Sequence[str], texts: Sequence[str]) -> int | None:
    scores = [max(_match(name, text) for name in names) for text in texts]
    best = max(scores, default=0.0)
    return scores.index(best) if best > 0.5 and scores.count(best) == 1 else None


def _linked(texts: Sequence[str], own: tuple[int, int]) -> tuple[int, int] | None:
    named = [set(keys_of(texts[at])) for at in own]
    found: list[list[int]] = [[], []]
    for at, text in enumerate(texts):
        keys = keys_of(subject_of(text).partition(":")[0])
        holders = [n for n in (0, 1) if keys and keys[-1] in named[n] and at not in own]
        if len(holders) == 1:
            found[holders[0]].append(at)
    return (found[0][0], found[1][0]) if list(map(len, found)) == [1, 1] else None
