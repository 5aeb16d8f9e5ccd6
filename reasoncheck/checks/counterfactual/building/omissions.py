"""What a file did not give, counted, and told in sentences that say what to do about it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum

from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_EXPLAINED = 3
_QUOTED = 100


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
                'with no passage. If the model should see it, put it under "context", as text or '
                "a list of texts. To ask without passages, pass --rc-pair-context=none."
            )

    def notes(self, name: str, pairs: int) -> Iterator[str]:
        """Whole sentences about the file `name`, which gave that many pairs."""
        if lost := self.left_out.total():
            ranked = self.left_out.most_common()
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in ranked)
            yield " ".join(
                [
                    f"{name}: {lost:,} of {lost + pairs:,} records {_verb(lost, 'was', 'were')} "
                    f"left out ({reasons}).",
                    *(self._explained(Reason(reason)) for reason, _ in ranked[:_EXPLAINED]),
                ]
            )
        if self._bare:
            yield (
                f"{name}: {self._bare:,} of {pairs:,} pairs {_verb(self._bare, 'has', 'have')} no "
                f"context, such as {_quote(self._examples[''])}, so the model must answer from "
                'memory. Put passages in a field named "context", or say that none are wanted '
                "with --rc-pair-context=none."
            )
        for field, count in self._unread.most_common(_EXPLAINED):
            yield (
                f"{name}: the text under {_quote(field)} was not read, in {count:,} "
                f"{_verb(count, 'record', 'records')}. If the model should see it, put it under "
                '"context", as text or a list of texts.'
            )

    def _explained(self, reason: Reason) -> str:
        example = _quote(self._examples[reason.value])
        return f"{reason.capitalize()}: {example}. {_REMEDIES.get(reason, _AS_A_PAIR)}"


def _column(field: str) -> str:
    """The readers turn the spaces of a column's name into underscores."""
    return _quote(field) + f" (or {_quote(field.replace('_', ' ').capitalize())})" * ("_" in field)


def _verb(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def _quote(text: str) -> str:
    line = " ".join(text.encode(errors="replace").decode().split())
    return json.dumps(line[:_QUOTED] + "…" * (len(line) > _QUOTED), ensure_ascii=False)
