"""What the scores in another harness's log show beside ours."""

from collections.abc import Iterator, Sequence

from reasoncheck.checks.questions.question import is_right
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA, mcnemar


def findings(records: Sequence[Record]) -> Findings:
    sentences, figures = [], {}
    if both := [record for record in records if _has_two_scores(record)]:
        ours = sum(r.status == "passed" and not _by_harness(r) for r in both)
        theirs = sum(r.status == "missed" and _by_harness(r) for r in both)
        figures = {"harness": {"compared": len(both), "only_we": ours, "only_it": theirs}}
        sentences.append(
            f"The log's own score differs from ours on {ours + theirs:,} of {len(both):,} replies. "
            f"We grade {ours:,} right that it grades wrong, and {theirs:,} the other way round."
            if ours + theirs
            else "The log's own score agrees with ours on every reply."
        )
    return Findings((*sentences, *_taken_as_logged(records, "The log")), figures)


def changes(before: Sequence[Record], after: Sequence[Record]) -> Iterator[str]:
    yield from _taken_as_logged(before, "The earlier log")
    earlier = {record.id: record for record in before if _has_two_scores(record)}
    pairs = [(earlier[r.id], r) for r in after if r.id in earlier and _has_two_scores(r)]
    theirs = [_by_harness(old) - _by_harness(new) for old, new in pairs]
    ours = [(old.status == "passed") - (new.status == "passed") for old, new in pairs]
    lost, gained = theirs.count(1), theirs.count(-1)
    unread = sum(
        new.status == "passed" and fell == 1 for (_, new), fell in zip(pairs, theirs, strict=True)
    )
    # Ours may fall a little by chance, where the log's falls beyond doubt.
    held = sum(ours) <= 0 or mcnemar(lost, gained) <= ALPHA < mcnemar(ours.count(1), ours.count(-1))
    if lost > gained and held and 2 * unread >= lost - gained:
        yield (
            f"The logs' own score fell ({lost:,} lost, {gained:,} gained), and ours did not "
            f"({ours.count(1):,} lost, {ours.count(-1):,} gained). That is the format: "
            f"{unread:,} of those replies are right, but the harness could not read their answer."
        )


def _taken_as_logged(records: Sequence[Record], log: str) -> Iterator[str]:
    if count := sum("scored_by_harness" in record.data for record in records):
        yield (
            f"{log} has nothing for us to grade in {count:,} of {len(records):,} cases, as with "
            "log-likelihoods or code, so its own score is used there."
        )


def _has_two_scores(record: Record) -> bool:
    return "harness_score" in record.data and "scored_by_harness" not in record.data


def _by_harness(record: Record) -> bool:
    return is_right(record["harness_score"])
