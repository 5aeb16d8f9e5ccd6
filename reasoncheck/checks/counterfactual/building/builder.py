"""Building pairs from comparison records, and counting what has to be left out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from reasoncheck.checks.counterfactual.building import entities, flipping
from reasoncheck.checks.counterfactual.building.layouts import (
    QuestionRecord,
    finished_pair,
    has_plain_context,
)
from reasoncheck.checks.counterfactual.building.pipeline import Pipeline
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair, holds_pair
from reasoncheck.checks.counterfactual.terms import term_at
from reasoncheck.checks.counterfactual.words import overlaps
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.phrases import counted, quoted, tallied
from reasoncheck.core.request import Span
from reasoncheck.core.row import Row

_EXPLAINED = 3
_QUOTED = 100
_OTHER_KINDS = ("bridge", "compositional", "inference")
_LONGEST_QUESTION = 1000
_CHOOSES = re.compile(r"\b(?:which|who|whom|whose|what|or)\b", re.IGNORECASE)
_COUNTED = re.compile(r"(?: (?!or )[\w'’.-]+)*? [a-zA-Z]+s(?: [a-z]+)*(?=[,:] .* or )")
_AMOUNTS = ("more", "most", "fewer", "fewest", "less", "least")
_OFFERS = re.compile(r"\b(?:or|and|vs|versus)\b", re.IGNORECASE)


class Reason(StrEnum):
    NO_TERM = "no term to flip"
    OTHER_KIND = "not a comparison question"
    NO_ANSWER = "no answer"
    YES_NO = "yes/no answer"
    FIXED_TERM = "the term cannot be flipped where it stands"
    CONFLICT = "terms conflict"
    NO_ENTITIES = "two entities not found"
    NEITHER = "the answer is neither entity"
    NO_PASSAGE = "a supporting passage is missing"
    REPEATED = "repeats an earlier question"


_AS_CONTEXT = 'If the model should see it, put it under "context", as text or a list of texts.'
_AS_A_PAIR = "Write such a question as a pair, with flipped_question and flipped_answer."
_REMEDIES = {
    Reason.NO_TERM: "--rc-pair-term=TERM=OPPOSITE adds a term, as in --rc-pair-term=safer=riskier.",
    Reason.NO_ANSWER: 'Put the right answer in a field named "answer".',
    Reason.YES_NO: 'Ask for a choice, as in "Who is older, A or B?".',
    Reason.NEITHER: "Spell the answer as the question does.",
    Reason.NO_PASSAGE: "Add the passages, or ask without any by --rc-pair-context=none.",
    Reason.REPEATED: 'Give each record an "id" to keep it.',
}


class Omissions:
    """The records that gave no pair, the pairs that have no context, and text that was not read."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        self._bare = 0
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._dropped_passage: UsageError | None = None

    def leave_out(self, reason: Reason, question: str) -> None:
        self.left_out[reason.value] += 1
        self._examples.setdefault(reason.value, question)

    def lacks_context(self, question: str) -> None:
        """Count a pair that is asked with no context, or refuse it if its passage may be unread."""
        if self._dropped_passage:
            raise self._dropped_passage
        self._bare += 1
        self._examples.setdefault("", question)

    def did_not_read(self, fields: Sequence[str], row: Row, has_context: bool) -> None:
        self._unread.update(fields)
        if fields and not has_context and not self._dropped_passage:
            self._dropped_passage = row.error(
                f"the text under {_column(fields[0])} was not read, so the question would be asked "
                f"with no passage. {_AS_CONTEXT} To ask without passages, pass "
                "--rc-pair-context=none."
            )

    def notes(self, name: str, pairs: int) -> Iterator[str]:
        """Whole sentences about the file `name`, which gave that many pairs."""
        if lost := self.left_out.total():
            yield (
                f"{name}: {lost:,} of {lost + pairs:,} records {'was' if lost == 1 else 'were'} "
                f"left out ({tallied(self.left_out)}). {' '.join(self._explanations())}"
            )
        if self._bare:
            yield (
                f"{name}: {self._bare:,} of {pairs:,} pairs {'has' if self._bare == 1 else 'have'} "
                f"no context, such as {quoted(self._examples[''], _QUOTED)}, so the model must "
                'answer from memory. Put passages in a field named "context", or say that none are '
                "wanted with --rc-pair-context=none."
            )
        for field, count in self._unread.most_common(_EXPLAINED):
            yield (
                f"{name}: the text under {quoted(field)} was not read, in "
                f"{counted(count, 'record')}. {_AS_CONTEXT}"
            )

    def _explanations(self) -> Iterator[str]:
        for reason, _ in self.left_out.most_common(_EXPLAINED):
            remedy = _REMEDIES.get(Reason(reason), _AS_A_PAIR)
            yield f"{reason.capitalize()}: {quoted(self._examples[reason], _QUOTED)}. {remedy}"


def _column(field: str) -> str:
    """The readers turn the spaces of a column's name into underscores."""
    return quoted(field) + f" (or {quoted(field.replace('_', ' ').capitalize())})" * ("_" in field)


class Builder:
    """Turns one file's rows into pairs. Its counts are complete once `build` is exhausted.

    `common_terms` also tries the comparatives of size, amount, price, speed and time.
    """

    def __init__(self, options: PairOptions, *, common_terms: bool = True) -> None:
        self._tries_common = common_terms
        self._options = options
        self._flips = flipping.flips_with(options.pair_term)
        self._pipeline = Pipeline(options.spacy_pipeline)
        self._ner = self._pipeline.version if options.pair_entities != "rules" else None
        self.omissions = Omissions()
        self.left_out = self.omissions.left_out
        self._methods: Counter[str] = Counter()

    @property
    def identity(self) -> tuple[object, ...]:
        """The settings that decide which pairs a file gives."""
        chosen = self._options.pair_context, self._options.pair_entities, self._ner, self._flips
        return *chosen, self._tries_common

    @property
    def method(self) -> str:
        """How the entities were found, and in how many pairs each way."""
        found = ", ".join(f"{how} {count:,}" for how, count in sorted(self._methods.items()))
        if set(self._methods) <= {"given"}:
            return "read as pairs"
        if self._options.pair_entities == "ner":
            return f"entities by NER alone ({self._ner}): {found}"
        ner = f"titles, shape and NER ({self._ner})" if self._ner else "titles and shape"
        return f"entities by {ner}: {found}"

    def build(self, rows: Iterable[Row], dataset: str) -> Iterator[Pair]:
        """The pairs in rows of records, of pairs, or of both. `dataset` is for rows with none."""
        has_passages = False
        # Whether a record without passages is at fault depends on the rest of its file.
        bare: list[tuple[Pair, str]] = []
        unnamed: set[str] = set()
        needs_context = self._options.pair_context != "none"
        for row in rows:
            if holds_pair(row):
                yield self._keep(self._given(row), "given", dataset)
                continue
            source = QuestionRecord(row)
            has_passages = has_passages or bool(source.passages())
            built = self._pair(source)
            if isinstance(built, Reason):
                self.omissions.leave_out(built, source.question)
                continue
            pair = replace(built[0], partitions=row.nested("partitions", dict))
            if needs_context:
                self.omissions.did_not_read(source.unread(), row, bool(pair.context))
            if not source.id and pair.id in unnamed:
                self.omissions.leave_out(Reason.REPEATED, pair.question)
            elif needs_context and not pair.context:
                bare.append((pair, built[1]))
            else:
                yield self._keep(pair, built[1], dataset)
            if not source.id:
                unnamed.add(pair.id)
        for pair, how in bare:
            if has_passages:
                self.omissions.leave_out(Reason.NO_PASSAGE, pair.question)
            else:
                yield self._keep(pair, how, dataset)

    def _keep(self, pair: Pair, how: str, dataset: str) -> Pair:
        self._methods[how] += 1
        if not pair.context and self._options.pair_context != "none":
            self.omissions.lacks_context(pair.question)
        return pair if pair.dataset else replace(pair, dataset=dataset)

    def _given(self, row: Row) -> Pair:
        pair = finished_pair(row)
        if self._options.pair_context == "none":
            return replace(pair, context="")
        unread = QuestionRecord(row).unread(["context"] if has_plain_context(row) else None)
        self.omissions.did_not_read(unread, row, bool(pair.context))
        return pair

    def _pair(self, source: QuestionRecord) -> tuple[Pair, str] | Reason:
        question = source.question
        is_common = self._tries_common and not flipping.find_terms(question, self._flips)
        known = list(flipping.COMMON_FLIPS if is_common else self._flips)
        if not flipping.find_terms(question, known):
            return Reason.NO_TERM
        if source.kind in _OTHER_KINDS or len(question) > _LONGEST_QUESTION:
            return Reason.OTHER_KIND
        answer = source.answer()
        if not answer:
            return Reason.NO_ANSWER
        passages = source.passages()
        titles = source.supporting_titles() or [title for title, _ in passages]
        parts = self._parse(question, answer, titles, known, is_common)
        if isinstance(parts, Reason):
            return Reason.YES_NO if entities.is_yes_or_no(answer) else parts
        term, found = parts
        names = [question[slice(*span)] for span in found.names]
        leads = [entities.lead_of(name, passages) for name in names]
        right = entities.resolve(
            answer, names, leads, as_in_study=self._options.pair_entities == "ner"
        )
        if right is None:
            return Reason.YES_NO if entities.is_yes_or_no(answer) else Reason.NEITHER
        context = source.context(self._options.pair_context)
        if context is None:
            return Reason.NO_PASSAGE
        flips = flipping.common_flips(question, term) if is_common else self._flips
        pair = Pair(
            id=source.id or digest(question, answer)[:16],
            context=context,
            question=question,
            flipped_question=flipping.flip(question, term, flips),
            term=term_at(question, term),
            answer=names[right],
            flipped_answer=names[1 - right],
            dataset=source.dataset,
            alias=entities.alias_of(names[right], leads[right]),
            flipped_alias=entities.alias_of(names[1 - right], leads[1 - right]),
        )
        return pair, found.method

    def _parse(
        self, question: str, answer: str, titles: list[str], known: list[str], is_common: bool
    ) -> tuple[Span, entities.Found] | Reason:
        """Which of the `known` terms to flip, and the two entities."""
        # A no-break space is a space to the rules, and the spans stay where they are.
        question = re.sub(r"\s", " ", question)
        by_ner = self._options.pair_entities == "ner"
        titled = [] if by_ner else self._pipeline.titles_in(question, titles)
        terms = flipping.outside_names(question, flipping.find_terms(question, known), titled)
        is_sound = flipping.compares_the_two if is_common else flipping.is_replaceable
        sound = [span for span in terms if is_sound(question, span)]
        if len(sound) != 1:
            return Reason.CONFLICT if sound else Reason.FIXED_TERM if terms else Reason.NO_TERM
        term = sound[0]
        recognise = self._pipeline.names_in
        if by_ner:
            found = entities.by_ner(question, recognise)
        else:
            asks = _with_what_is_counted(question, term) if is_common else term
            titled = [span for span in titled if not overlaps(span, asks)]
            found = entities.find(question, asks, answer, titled, recognise if self._ner else None)
        if found is None or overlaps(term, *found.names):
            return Reason.NO_ENTITIES
        if entities.same_name(*(question[slice(*name)] for name in found.names)):
            return Reason.NO_ENTITIES
        # "The largest" and "more" are as much at home in a question that offers no choice.
        if not _CHOOSES.search(question) or (is_common and not _OFFERS.search(question)):
            return Reason.OTHER_KIND
        if flipping.has_conflict(question, term, [*found.names, *titled], known):
            return Reason.CONFLICT
        return term, entities.with_shared_word(question, found, answer) if is_common else found


def _with_what_is_counted(question: str, term: Span) -> Span:
    """The whole of "more Grammy Awards", whose capitals would be taken for a first option."""
    things = _COUNTED.match(question, term[1])
    return (term[0], things.end()) if things and term_at(question, term) in _AMOUNTS else term
