"""The metrics of the questions check."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from reasoncheck.checks.questions.answers import TRUTH, number_of
from reasoncheck.core.metric import Breakdown, Metric, each
from reasoncheck.core.record import Record

ACCURACY = "questions.accuracy"


def _chance(records: Sequence[Record]) -> dict[str, float]:
    """A lazy model can tell the kinds of question apart, so it has one answer for each kind."""
    guessed: dict[str, float] = defaultdict(float)
    keys: dict[str, Counter[object]] = defaultdict(Counter)
    units: dict[tuple[str, object], set[str]] = defaultdict(set)
    for record in records:
        kind, answer = record["type"], record["answer"].casefold()
        options = 2 if kind == "yes_no" else len(record.data.get("choices", ()))
        guessed[kind] += 1 / options if options else 0
        key = number_of(answer) if kind == "number" else TRUTH.get(answer, answer)
        keys[kind][key] += 1
        units[kind, key].add(record.unit)
    # An answer that only one question has is no habit that a model could profit by.
    commonest = sum(
        max((n for key, n in counts.items() if len(units[kind, key]) > 1), default=guessed[kind])
        for kind, counts in keys.items()
    )
    total = max(len(records), 1)
    return {"guess": sum(guessed.values()) / total, "commonest": commonest / total}


METRICS = (
    Metric(
        ACCURACY,
        "questions answered right",
        each(lambda record: record.passed),
        headline=True,
        chance=_chance,
        chance_words={"guess": "a guess", "commonest": "always giving the commonest answer"},
    ),
)
BREAKDOWNS = (Breakdown("kind", lambda record: record["type"], (ACCURACY,)),)
