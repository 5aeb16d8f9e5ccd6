"""A pair: a comparison question, and the same question with its term flipped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from reasoncheck.checks.counterfactual.options import CONTROLS, ORDER
from reasoncheck.checks.counterfactual.terms import EARLY, LATE
from reasoncheck.checks.counterfactual.words import (
    PARTICLES,
    Word,
    keys_of,
    overlaps,
    without_qualifier,
    words_of,
)
from reasoncheck.core.digest import digest
from reasoncheck.core.request import Span
from reasoncheck.core.row import Json, Row

_JOINT = re.compile(r"\b(?:or|and)\b")
_INSIDE_A_WORD = re.compile(r"(?<=[a-zA-Z0-9])[a-zA-Z0-9]")
_DATASET_IN_ID = re.compile(r"([0-9a-z]*[a-z])-[0-9a-f]{24,}")


def term_spans(question: str, flipped: str, term: str) -> tuple[Span, Span]:
    """The words in which the two questions differ, less an "a" or "an" that was mended.

    Where they differ in more than a phrase, each span is narrowed to its comparison term.
    """
    one, other = keys_of(question), keys_of(flipped)
    start = _shared_length(one, other)
    tail = _shared_length(one[start:][::-1], other[start:][::-1])
    named = keys_of(term)
    for at in range(max(start - len(named) + 1, 0), len(one) - tail):
        if named and one[at : at + len(named)] == named:
            start, tail = min(start, at), min(tail, len(one) - at - len(named))
            break
    first = _narrowed(words_of(question, start, len(one) - tail), named)
    return first, _narrowed(words_of(flipped, start, len(other) - tail), named)


def _shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    both = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in both if a != b), min(len(one), len(other)))


def _narrowed(words: list[Word], term: Sequence[str]) -> Span:
    if len(words) > 1 and words[0].key in ("a", "an"):
        words = words[1:]
    if len(words) > max(len(term), 2):
        plain = [word for word in words if word.text.islower()]
        known = [word for word in plain if word.key in EARLY or word.key in LATE]
        words = [word for word in plain if word.key in term] or known[:1] or words
    return (words[0].start, words[-1].end) if words else (0, 0)


def entity_spans(question: str, one: str, other: str, term: Span) -> tuple[Span, Span] | None:
    """Where the question names each, apart from each other and from the term.

    A name that it spells differently is placed by the words that they share. None if either
    cannot be placed.
    """
    options = [
        (first, second)
        for first in _places(question, one, other, term)
        for second in _places(question, other, one, term)
        if not overlaps(first, second)
    ]
    return min(options, key=lambda spans: _distance(question, spans), default=None)


def _distance(question: str, spans: tuple[Span, Span]) -> tuple[bool, int]:
    (_, left), (right, _) = sorted(spans)
    return _JOINT.search(question, left, right) is None, right - left


def _places(question: str, name: str, rival: str, term: Span) -> list[Span]:
    spellings = [(question, name)]
    if len(question.lower()) == len(question):  # "İ" grows, which would shift every later span
        spellings.append((question.lower(), name.lower()))
    for text, phrase in spellings:
        if whole := [span for span in _occurrences(text, phrase) if not overlaps(span, term)]:
            return whole
    own = set(keys_of(name)) - set(keys_of(rival)) - PARTICLES
    shared = [w for w in words_of(question) if w.key in own and not overlaps(w[2:], term)]
    return [(shared[0].start, shared[-1].end)] if shared else []


def _occurrences(text: str, phrase: str, most: int = 8) -> Iterator[Span]:
    start = text.find(phrase) if phrase else -1
    while start >= 0 and most:
        end = start + len(phrase)
        if not _INSIDE_A_WORD.match(text, start) and not _INSIDE_A_WORD.match(text, end):
            yield start, end
            most -= 1
        start = text.find(phrase, start + 1)


@dataclass(frozen=True)
class Pair:
    """`answer` and `flipped_answer` are the two entities, as the question spells them.

    `alias` and `flipped_alias` are other names that the passages give them. `controls` names
    the further ways in which the pair is asked; `reordered` holds both questions with the
    entities in the other order, for the control of that name. `chain_length` is how many
    statements must be joined to answer a pair of the hard suite, and 0 for any other.
    `invented` says that no model can know the entities. It is for making variants, and not stored.
    """

    id: str
    context: str
    question: str
    flipped_question: str
    term: str
    answer: str
    flipped_answer: str
    dataset: str = ""
    alias: str = ""
    flipped_alias: str = ""
    controls: tuple[str, ...] = ()
    reordered: tuple[str, ...] = ()
    partitions: Json | None = field(default=None, hash=False)
    chain_length: int = 0
    invented: bool = field(default=False, compare=False)

    @property
    def unit(self) -> str:
        return self.id

    @property
    def label(self) -> str:
        """A chain's length, the id, the term, and the entities in the order of the alphabet."""
        names = sorted(_slug(without_qualifier(name)) for name in self.entities(False))
        rung = f"{self.chain_length:02d}link" if self.chain_length else ""
        return "-".join(filter(None, [rung, self.id, _slug(self.term), *names]))

    @property
    def content(self) -> tuple[str, ...]:
        return self.context, self.question, self.flipped_question, self.answer, self.flipped_answer

    @property
    def questions(self) -> tuple[str, str]:
        return self.question, self.flipped_question

    @property
    def spellings(self) -> tuple[tuple[str, str], tuple[str, str]]:
        """The name and the alias of `answer`, then those of `flipped_answer`."""
        return (self.answer, self.alias), (self.flipped_answer, self.flipped_alias)

    def wording(self, flipped: bool) -> str:
        return self.flipped_question if flipped else self.question

    def entities(self, flipped: bool) -> tuple[str, str]:
        """The right answer to one of the questions, then the other entity."""
        return (self.flipped_answer, self.answer) if flipped else (self.answer, self.flipped_answer)

    def asked_as(self, questions: Sequence[str]) -> "Pair":
        return replace(self, question=questions[0], flipped_question=questions[1])

    def turned_by(self, context: str) -> "Pair":
        """The pair with a passage under which its two answers trade places."""
        return replace(
            self,
            context=context,
            answer=self.flipped_answer,
            flipped_answer=self.answer,
            alias=self.flipped_alias,
            flipped_alias=self.alias,
        )

    def term_span(self, flipped: bool) -> Span:
        """Where one of the questions has its term."""
        return self._term_spans[flipped]

    def term_of(self, flipped: bool) -> str:
        """The term as one of the questions spells it."""
        return self.wording(flipped)[slice(*self.term_span(flipped))]

    def entity_spans(self, flipped: bool) -> tuple[Span, ...]:
        """Where one of the questions names `answer`, then `flipped_answer`.

        Empty for a pair from a file whose answers cannot be found in its question.
        """
        wording, term = self.wording(flipped), self.term_span(flipped)
        return entity_spans(wording, self.answer, self.flipped_answer, term) or ()

    @cached_property
    def position(self) -> str | None:
        """Whether the question names its answer "first" or "second"."""
        spans = self.entity_spans(False)
        return ("first" if spans[0] < spans[1] else "second") if spans else None

    @cached_property
    def _term_spans(self) -> tuple[Span, Span]:
        return term_spans(self.question, self.flipped_question, self.term)

    def to_row(self) -> Json:
        """A field is left out while it has its default."""
        row: Json = {}
        for item in fields(self):
            if item.compare and (value := getattr(self, item.name)) != item.default:
                row[item.name] = list(value) if isinstance(value, tuple) else value
        return row


def holds_pair(row: Row) -> bool:
    return "flipped_question" in row.fields or "flipped_answer" in row.fields


def pair_from_row(row: Row) -> Pair:
    """The pair in a row. Only the two questions and their answers are required."""
    question, flipped = _distinct(row, "question")
    answer, flipped_answer = (text.strip() for text in _distinct(row, "answer"))
    context = row.text("context", "")
    name = row.text("id", "").strip() or digest(context, question, flipped)[:16]
    named_after = _DATASET_IN_ID.fullmatch(name)
    term = row.text("term", "").strip() or question[slice(*term_spans(question, flipped, "")[0])]
    controls, reordered = _controls(row)
    return Pair(
        id=name,
        context=context,
        question=question,
        flipped_question=flipped,
        term=" ".join(term.lower().split()).strip(".,;:?"),
        answer=answer,
        flipped_answer=flipped_answer,
        dataset=row.text("dataset", "") or (named_after[1] if named_after else ""),
        alias=row.text("alias", ""),
        flipped_alias=row.text("flipped_alias", ""),
        controls=controls,
        reordered=reordered,
        partitions=row.nested("partitions", dict),
        chain_length=_chain_length(row),
    )


def _chain_length(row: Row) -> int:
    text = row.text("chain_length", "").strip() or "0"
    if not text.isdecimal() or len(text) > 3:
        raise row.error(f'"chain_length" is "{text[:40]}". Write 1 to 999, or leave it out.')
    return int(text)


def _distinct(row: Row, key: str) -> tuple[str, str]:
    texts = row.text(key), row.text(f"flipped_{key}")
    if not all(text.strip() for text in texts):
        raise row.error(f'"{key}" or "flipped_{key}" is empty. A pair needs both.')
    if texts[0].strip() == texts[1].strip():
        raise row.error(f'"{key}" and "flipped_{key}" are the same. They must differ.')
    return texts


def _controls(row: Row) -> tuple[tuple[str, ...], tuple[str, ...]]:
    controls = tuple(row.nested("controls", list) or ())
    reordered = tuple(row.nested("reordered", list) or ())
    if any(name not in CONTROLS for name in controls):
        raise row.error(f'"controls" may only name {" and ".join(CONTROLS)}.')
    if (ORDER in controls or reordered) and [type(text) for text in reordered] != [str, str]:
        raise row.error('"reordered" must hold both questions with the entities swapped.')
    return controls, reordered


def _slug(text: str) -> str:
    return "_".join(key for key in keys_of(text) if key.isascii())[:24].rstrip("_")
