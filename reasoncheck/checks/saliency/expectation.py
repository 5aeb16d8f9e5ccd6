"""An expectation: in one question of a pair, the term should weigh more than the other words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.words import overlaps
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Span
from reasoncheck.core.row import Json

Partition = Literal["positive", "negative", "entity", "neither"]
JUDGED: tuple[Partition, Partition] = ("positive", "negative")

_KEYS = ("positive", "negative", "flipped_positive", "flipped_negative")
_JOINERS = "'’-._"
# What belongs to a name without being part of the answer: "Rocky (1976 film)", "Ada's".
_TRAILER = re.compile(r"(?:\s*\([^()]*\))?(?:['’]s\b)?")
_WORD = re.compile(r"w+(?:jw+)*")


class QuestionWord(NamedTuple):
    """`start` and `end` place it in its question.

    `score` is in nats, and None for a word that is not scored, such as an entity's.
    """

    text: str
    start: int
    end: int
    partition: Partition
    score: float | None = None


@dataclass(frozen=True)
class Expectation:
    pair: Pair
    flipped: bool

    @property
    def id(self) -> str:
        return f"{self.pair.id}-{self._side}"

    @property
    def label(self) -> str:
        return self.id + self.pair.label.removeprefix(self.pair.id)

    @property
    def unit(self) -> str:
        return self.pair.unit

    @property
    def content(self) -> tuple[str, ...]:
        return *self.pair.content, self._side, digest(self.pair.partitions)

    @property
    def question(self) -> str:
        return self.pair.wording(self.flipped)

    @cached_property
    def words(self) -> tuple[QuestionWord, ...]:
        return partition_words(self.pair, self.flipped)

    @property
    def template(self) -> str:
        """The same for both questions of a pair, and for pairs that differ only in names."""
        return template_of(self.pair)

    @property
    def obstacle(self) -> str | None:
        """Why the question has no two partitions to compare, if it has none."""
        if not set(JUDGED) <= {word.partition for word in self.words}:
            return "no term, or no other word to weigh it against"
        states_negative = (self.pair.partitions or {}).get("negative") is not None
        if not states_negative and not self.pair.entity_spans(self.flipped):
            return "the entities are not in the question"
        return None

    @property
    def _side(self) -> str:
        return "flipped" if self.flipped else "original"

    def to_row(self) -> Json:
        """`pair` and `flipped` are the case. The rest is there for whoever reads the record."""
        answer, other = self.pair.entities(self.flipped)
        return {
            "id": self.id,
            "pair": self.pair.to_row(),
            "flipped": self.flipped,
            "question": self.question,
            "term": self.pair.term_of(self.flipped),
            "answer": answer,
            "other": other,
            "template": self.template,
        }


def partition_words(pair: Pair, flipped: bool) -> tuple[QuestionWord, ...]:
    """The term is positive and every other word but the entities' is negative, unless the pair
    states its own partitions. Those raise UsageError where they do not fit the question.
    """
    question, term = pair.wording(flipped), pair.term_span(flipped)
    entities = _mentions(pair, flipped)
    stated = _stated(pair, flipped, entities)
    positive, negative = stated.get("positive", [term]), stated.get("negative")
    if negative and any(overlaps(span, *negative) for span in positive):
        raise _fault(pair, "put one word in both partitions. Take it out of one.")

    def partition_of(span: Span) -> Partition:
        if overlaps(span, *positive):
            return "positive"
        if negative and overlaps(span, *negative):
            return "negative"
        if overlaps(span, *entities):
            return "entity"
        return "negative" if negative is None else "neither"

    spans = word_spans(question, [term, *entities, *positive, *(negative or ())])
    words = tuple(QuestionWord(question[a:b], a, b, partition_of((a, b))) for a, b in spans)
    if stated and not set(JUDGED) <= {word.partition for word in words}:
        raise _fault(pair, "leave one partition with no word. Give each at least one.")
    return words


def word_spans(text: str, borders: Iterable[Span] = ()) -> list[Span]:
    """Runs of anything but spaces, punctuation and symbols. None crosses the edge of a border."""
    shape = "".join(map(_kind, text))
    edges = sorted({0, len(text), *(edge for span in borders for edge in span)})
    return [word.span() for a, b in pairwise(edges) for word in _WORD.finditer(shape, a, b)]


def template_of(pair: Pair) -> str:
    """What is left of the original question without its entities and its term."""
    words = partition_words(replace(pair, partitions=None), False)
    marks = {"positive": "<term>", "entity": "<entity>"}
    kept: list[str] = []
    for word in words:
        mark = marks.get(word.partition)
        if mark is None:
            kept.append("a" if word.text.casefold() == "an" else word.text.casefold())
        elif kept[-1:] != [mark]:
            kept.append(mark)
    return " ".join(kept)


def _kind(character: str) -> str:
    if character in _JOINERS:
        return "j"
    return " " if character.isspace() or unicodedata.category(character)[0] in "PS" else "w"


def _occurrences(text: str, phrase: str, flags: int = 0) -> list[Span]:
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    return [found.span() for found in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, flags)]


def _mentions(pair: Pair, flipped: bool) -> list[Span]:
    """Where the question names an entity, a second time too."""
    question, term = pair.wording(flipped), pair.term_span(flipped)
    spans = list(pair.entity_spans(flipped))
    for name in pair.entities(flipped):
        if question.count(name) > 1:
            spans += [span for span in _occurrences(question, name) if not overlaps(span, term)]
    return [_with_trailer(question, span, term) for span in spans]


def _with_trailer(question: str, name: Span, term: Span) -> Span:
    trailer = _TRAILER.match(question, name[1])
    return name if not trailer or overlaps(trailer.span(), term) else (name[0], trailer.end())


def _stated(pair: Pair, flipped: bool, entities: Sequence[Span]) -> dict[str, list[Span]]:
    # Parquet gives every row each key that any row has, as null.
    given = {key: value for key, value in (pair.partitions or {}).items() if value is not None}
    for key, phrases in given.items():
        if key not in _KEYS:
            raise _fault(pair, f'have the unknown key "{key}". Use {", ".join(_KEYS)}.')
        if not isinstance(phrases, list) or not all(
            isinstance(phrase, str) and phrase.strip() for phrase in phrases
        ):
            raise _fault(pair, f'need a list of words or phrases for "{key}", as in ["born"].')
    stated: dict[str, list[Span]] = {}
    for side in JUDGED:
        if flipped and f"flipped_{side}" in given:
            phrases = given[f"flipped_{side}"]
        elif side in given:
            phrases = given[side]
            if flipped:
                phrases = [form for phrase in phrases for form in _flip(phrase, pair, entities)]
        else:
            continue
        stated[side] = [s for phrase in phrases for s in _place(phrase, pair, flipped, entities)]
    return stated


def _flip(phrase: str, pair: Pair, entities: Sequence[Span]) -> list[str]:
    """A phrase of the original question as the flipped one has it: at the term, and elsewhere."""
    (start, end), (new_start, new_end) = pair.term_span(False), pair.term_span(True)
    for a, b in _occurrences(pair.question, phrase, re.IGNORECASE):
        if a <= start and end <= b:
            changed = pair.flipped_question[new_start if a == start else a : b + new_end - end]
            elsewhere = _occurrences(pair.flipped_question, phrase, re.IGNORECASE)
            kept = any(not overlaps(span, *entities) for span in elsewhere)
            return [changed, phrase] if kept else [changed]
    return [phrase]


def _place(phrase: str, pair: Pair, flipped: bool, entities: Sequence[Span]) -> list[Span]:
    """Every occurrence outside the entities or, if there is none, inside them."""
    spans = _occurrences(pair.wording(flipped), phrase, re.IGNORECASE)
    if not spans:
        remedy = ', or give "flipped_positive" and "flipped_negative"' if flipped else ""
        raise _fault(
            pair,
            f'name "{phrase}", which is not in "{pair.wording(flipped)}". '
            f"Write whole words of the question{remedy}.",
        )
    return [span for span in spans if not overlaps(span, *entities)] or spans


def _fault(pair: Pair, cause: str) -> UsageError:
    return UsageError(f'pair {pair.id}: its "partitions" {cause}')
