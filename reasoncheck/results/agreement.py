"""How often two runs said the same thing. Two models can score alike and still agree on little."""

from collections.abc import Sequence
from dataclasses import dataclass

from reasoncheck.core.record import Record


@dataclass(frozen=True)
class Agreement:
    """The shares that changed, over the cases that both runs graded, or None if there are none.

    An answer is what the grader read: the entity picked, or the final True or False. Where there
    is neither, it is whether the case was right. A reply is the text, white space aside.
    """

    answers_changed: float | None
    replies_changed: float | None


def agreement(before: Sequence[Record], after: Sequence[Record]) -> Agreement:
    earlier = {record.id: record for record in before}
    both = [(earlier[record.id], record) for record in after if record.id in earlier]
    return Agreement(
        _changed([(_answers(old), _answers(new)) for old, new in both]),
        _changed([(_replies(old), _replies(new)) for old, new in both]),
    )


def _changed(cases: Sequence[tuple[Sequence[object], Sequence[object]]]) -> float | None:
    changed = [old != new for olds, news in cases for old, new in zip(olds, news, strict=True)]
    return sum(changed) / len(changed) if changed else None


def _answers(record: Record) -> list[object]:
    if "pick" in record.data and "flipped_pick" in record.data:
        # Blank, unclear and truncated are one answer: none.
        picks = (record["pick"], record["flipped_pick"])
        return [pick if pick in ("answer", "flipped_answer") else None for pick in picks]
    if record.data.get("answer_correct") is not None:
        return [record.data.get("given_answer")]
    return [record.data.get("correct", record.status)]


def _replies(record: Record) -> list[object]:
    texts = [record[key] for key in ("output", "flipped_output") if key in record.data]
    if texts:
        return [str(text).split() for text in texts]
    return [[str(turn.get("reply")).split() for turn in record.data.get("exchanges", ())]]
