"""The causes of a check's misses, as metrics and in words."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from reasoncheck.core.metric import Metric, Observation, Observe
from reasoncheck.core.phrases import listed
from reasoncheck.core.record import Record
from reasoncheck.replies.causes import CAUSES, Cause
from reasoncheck.replies.thinking import without_thinking

_DID: Mapping[Cause, str] = {
    "looped": "looped",
    "truncated": "ran out of tokens",
    "unclear": "gave no answer that could be read",
    "abandoned": "had the right answer and gave it up",
    "wrong": "were wrong",
}
_ADVICE: Mapping[Cause, str] = {
    "looped": "More tokens will not end a loop: check the model's quantization and sampling.",
    "truncated": "Raise --rc-max-tokens for those that ran out.",
}
_PARSER = "if a server took the answer for thinking, check its --reasoning-parser"


def explained(record: Record) -> str:
    """The record's explanation, with what its check did not say of how the reply ended."""
    said = record.explanation
    if record.looped and "in a loop" not in said:
        remark = "a reply ends in a loop" if record.replies[1:] else "the reply ends in a loop"
    elif record.cause == "truncated" and "--rc-max-tokens" not in said:
        remark = "the reply was cut off: raise --rc-max-tokens"
    elif _only_thought(record):
        remark = f"the reply is all thinking, with no answer: {_PARSER}"
    elif record.cause == "abandoned":
        remark = "it had the right answer, and gave it up"
    else:
        return said
    return f"{said} {remark.capitalize()}." if said.endswith(".") else f"{said}; {remark}"


def _only_thought(record: Record) -> bool:
    """As when a fine-tune stops closing its thinking, and a server takes all of it for that."""
    if record.cause != "unclear":
        return False
    finished = (reply.text for reply in record.replies if reply.finish != "length")
    return any(text.strip() and not without_thinking(text).answer.strip() for text in finished)


def cause_metrics(check: str) -> list[Metric]:
    """Shares of all cases. The last two need a check that reads its replies."""

    def has(cause: Cause) -> Callable[[Record], bool]:
        return lambda record: record.cause == cause

    shares = {
        "looped": ("with a reply that ends by repeating itself", _share(lambda r: r.looped)),
        "truncated": ("cut off before their answer, loops aside", _share(has("truncated"))),
        "unclear": ("that finished with no answer to read", _share(has("unclear"), read=True)),
        "abandoned": ("that gave up the right answer", _share(has("abandoned"), read=True)),
    }
    return [
        Metric(f"{check}.{name}", f"cases {meaning}", observe, better="lower")
        for name, (meaning, observe) in shares.items()
    ]


def _share(counts: Callable[[Record], bool], *, read: bool = False) -> Observe:
    """Nothing is observed where nothing could be seen, since 0% would pass any gate."""

    def observe(records: Sequence[Record]) -> list[Observation]:
        replies = (reply for record in records for reply in record.replies)
        if not any(reply.answered is not None or not read for reply in replies):
            return []
        return [Observation(record.id, record.unit, counts(record)) for record in records]

    return observe


@dataclass(frozen=True)
class Causes:
    """Counts by cause, commonest first. `lost` has the misses that the baseline had right."""

    missed: Mapping[Cause, int] = field(default_factory=dict)
    lost: Mapping[Cause, int] = field(default_factory=dict)
    passed_then_looped: int = 0
    advice: Sequence[str] = ()

    @property
    def sentences(self) -> list[str]:
        said = [in_words(self.missed, "missed")] if self.missed != self.lost else []
        if self.lost:
            said.append(in_words(self.lost, "lost"))
        if count := self.passed_then_looped:
            itself = "itself" if count == 1 else "themselves"
            said.append(f"{count:,} passed and then repeated {itself}.")
        return [*said, *self.advice]

    @property
    def brief(self) -> str:
        """The causes of the cases lost, or else of all misses."""
        return in_words(self.lost, "lost") if self.lost else in_words(self.missed, "missed")

    @property
    def are_telling(self) -> bool:
        """Whether no case was lost, and over a fifth of the misses are no mere wrong answers."""
        total = sum(self.missed.values())
        return not self.lost and total - self.missed.get("wrong", 0) > total / 5


def causes_of(records: Sequence[Record], baseline: Iterable[Record] = ()) -> Causes:
    """Both hold the records of one check."""
    was_right = {(record.id, record.digest) for record in baseline if record.status == "passed"}
    missed = tally(records)
    advice = [text for cause, text in _ADVICE.items() if cause in missed]
    if count := sum(map(_only_thought, records)):
        advice.append(f"In {count:,}, the reply ended with nothing but thinking: {_PARSER}.")
    return Causes(
        missed,
        tally(record for record in records if (record.id, record.digest) in was_right),
        sum(record.status == "passed" and record.looped for record in records),
        advice,
    )


def tally(records: Iterable[Record]) -> dict[Cause, int]:
    counts = Counter(record.cause for record in records)
    return {c: counts[c] for c in sorted(CAUSES, key=lambda c: -counts[c]) if counts[c]}


def in_words(counts: Mapping[Cause, int], of: str) -> str:
    """Such as "Of 42 lost, 33 looped and 9 were wrong.", where `of` is "lost"."""
    parts = [
        f"{count:,} {'was wrong' if (cause, count) == ('wrong', 1) else _DID[cause]}"
        for cause, count in counts.items()
    ]
    return f"Of {sum(counts.values()):,} {of}, {listed(parts)}."
