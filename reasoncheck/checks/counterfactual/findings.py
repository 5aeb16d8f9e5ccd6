"""Plain sentences on how a model fails the pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import exp, lgamma, log
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from reasoncheck.checks.counterfactual.grading import ENTITIES
from reasoncheck.checks.counterfactual.metrics import METRICS, direction, picks
from reasoncheck.checks.counterfactual.options import NO_CONTEXT
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record

_OUTCOMES = ("both_correct", "same_answer", "reversed", "unclear")
# Two measures are tested, time and amount, so a model with no leaning is named in under 5% of runs.
_LEVEL = 0.02
_LEAST_GAP = 0.1
_BY_DIRECTION = (
    "The model is one-sided: it favours the {side} of the two, whatever is asked. It is right on "
    "{share:.0%} of the questions that ask for the {side} one, and on {other_share:.0%} of those "
    "that ask for the {other}."
)
_BY_POSITION = (
    "The model favours the name that comes {side} in the question. It is right on {share:.0%} of "
    "the questions whose answer comes {side}, and on {other_share:.0%} of those whose answer comes "
    "{other}."
)


class _Leaning(NamedTuple):
    """A side that the model is right on far more often than on its opposite."""

    side: str
    other: str
    share: float
    other_share: float
    p_value: float


def findings_of(records: Sequence[Record]) -> Findings:
    outcomes = Counter(record["outcome"] for record in records)
    replies = Counter(pick for record in records for pick in picks(record))
    tested = [
        (_leaning(records, direction, ("earlier", "later")), _BY_DIRECTION),
        (_leaning(records, direction, ("greater", "lesser")), _BY_DIRECTION),
        (_leaning(records, itemgetter("position"), ("first", "second")), _BY_POSITION),
    ]
    sentences = [
        *(words.format(**leaning._asdict()) for leaning, words in tested if leaning),
        *_failures(records, outcomes),
        *_unanswered(records, outcomes, replies),
        *_order(records),
        *_memory(records),
    ]
    figures = {
        "favours": {leaning.side: leaning.p_value for leaning, _ in tested if leaning},
        "outcomes": {outcome: outcomes[outcome] for outcome in _OUTCOMES},
        "replies": {
            "total": 2 * len(records),
            **{kind: replies[kind] for kind in ("blank", "unclear", "truncated")},
        },
    }
    return Findings(tuple(sentences), figures)


def _leaning(
    records: Sequence[Record], side_of: Callable[[Record], str | None], sides: tuple[str, str]
) -> _Leaning | None:
    """A pair has one question on each side, so this is a two-sided sign test over pairs."""
    right: list[tuple[bool, bool]] = []
    leads: Counter[str] = Counter()
    for record in records:
        if (side := side_of(record)) in sides:
            both = record["correct"], record["flipped_correct"]
            right.append(both if side == sides[0] else both[::-1])
            leads[record.unit] += right[-1][0] - right[-1][1]
    if not right:
        return None
    shares = [fmean(both[at] for both in right) for at in (0, 1)]
    wins = sum(lead > 0 for lead in leads.values()), sum(lead < 0 for lead in leads.values())
    best = int(shares[1] > shares[0])
    p = _sign_test(wins[best], wins[1 - best])
    if p > _LEVEL or shares[best] - shares[1 - best] < _LEAST_GAP:
        return None
    return _Leaning(sides[best], sides[1 - best], shares[best], shares[1 - best], p)


def _sign_test(wins: int, losses: int) -> float:
    """Exact, and without SciPy, which a run with no baseline should not wait for."""
    n = wins + losses
    logs = (
        lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2) for k in range(losses + 1)
    )
    return min(1.0, 2 * sum(map(exp, logs)))


def _failures(records: Sequence[Record], outcomes: Counter[str]) -> Iterator[str]:
    same = [record for record in records if record["outcome"] == "same_answer"]
    failed = len(records) - outcomes["both_correct"]
    if same:
        original = sum(record["correct"] for record in same)
        placed = [record for record in same if record["position"]]
        first = sum(record["correct"] == (record["position"] == "first") for record in placed)
        yield (
            f"Flipping the comparing word did not change the answer in {len(same):,} of "
            f"{failed:,} failed pairs. In {original:,} of those it gave the original question's "
            "answer" + (f", and in {first:,} the name that came first." if placed else ".")
        )
    if outcomes["reversed"]:
        yield f"Both answers were wrong in {outcomes['reversed']:,} of {failed:,} failed pairs."


def _unanswered(
    records: Sequence[Record], outcomes: Counter[str], replies: Counter[str]
) -> Iterator[str]:
    kinds = {"blank": "blank", "unclear": "unclear", "truncated": "cut off"}
    if found := [f"{replies[kind]:,} {word}" for kind, word in kinds.items() if replies[kind]]:
        neither = sum(replies[kind] for kind in kinds)
        yield f"{neither:,} of {2 * len(records):,} replies chose neither name: {', '.join(found)}."
    answered = sum(all(pick in ENTITIES for pick in picks(record)) for record in records)
    if 0 < answered < len(records):
        yield (
            "Of the pairs in which both replies chose a name, it got both right in "
            f"{outcomes['both_correct'] / answered:.1%} ({outcomes['both_correct']:,} of "
            f"{answered:,})."
        )


def _order(records: Sequence[Record]) -> Iterator[str]:
    changed = _values("order_sensitive", records)
    if changed:
        yield (
            f"Giving the two names in the other order changed {fmean(changed):.0%} of answers. "
            f"The model picked the first name {fmean(_values('picks_first_named', records)):.0%} "
            "of the time, where a model with no such bias would pick it half of the time."
        )


def _memory(records: Sequence[Record]) -> Iterator[str]:
    asked = [record for record in records if NO_CONTEXT in record.data.get("control_results", ())]
    if asked:
        without = fmean(_values("consistency_no_context", asked))
        yield (
            f"With no passages, consistency is {without:.0%}, against "
            f"{fmean(_values('consistency', asked)):.0%} with them on the same pairs."
        )


def _values(name: str, records: Sequence[Record]) -> list[float]:
    metric = next(metric for metric in METRICS if metric.name == f"counterfactual.{name}")
    return [seen.value for seen in metric.observe(records) if seen.value is not None]
