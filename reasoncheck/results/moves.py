"""Which cases moved between two runs: those that a metric lost or gained, and those reworded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reasoncheck.core.metric import Metric
from reasoncheck.core.record import Record
from reasoncheck.core.view import View
from reasoncheck.results.paired import Change
from reasoncheck.results.repeats import case_id, repeat_of

# What a metric may count as one, smallest first: a case, its repeats, or one repeat of a unit.
_COUNTED_TOGETHER: Sequence[Callable[[Record], object]] = (
    lambda record: record.id,
    case_id,
    lambda record: (record.unit, repeat_of(record)),
)


class Said(NamedTuple):
    """What the grader read in a case's replies, and their text, white space aside."""

    answers: Sequence[object]
    replies: Sequence[str]


def said(view: View, record: Record) -> Said:
    texts = [reply.text for reply in record.replies] or [e.reply for e in view.exchanges(record)]
    return Said(list(view.answers(record)), [" ".join(text.split()) for text in texts])


def counted_as(
    metric: Metric, names: Sequence[str], records: Sequence[Record]
) -> list[list[Record]]:
    """For each of these observations, the fewest of a check's graded records that give it."""
    wanted = set(names)
    unplaced = {item for item in metric.observe(records) if item.id in wanted}
    units = {item.unit for item in unplaced}
    found = {record.id: [record] for record in records if record.id in wanted}
    for key in _COUNTED_TOGETHER:
        groups = defaultdict(list)
        for record in records:
            if unplaced and record.unit in units:
                groups[key(record)].append(record)
        for group in groups.values():
            given = unplaced.intersection(metric.observe(group))
            found |= {item.id: group for item in given}
            unplaced -= given
    return [found[name] for name in names if name in found]


def moved_cases(
    view: View, metric: Metric, change: Change, before: Sequence[Record], after: Sequence[Record]
) -> dict[str, list[Record]]:
    """The later records of what was "lost" and "gained". A twin that did not move is left out."""
    earlier = {record.id: record for record in before}

    def behind(names: Sequence[str]) -> Iterator[Record]:
        for group in counted_as(metric, names, after):
            both = [(earlier[record.id], record) for record in group if record.id in earlier]
            turned = [new for old, new in both if old.status != new.status]
            answered = [new for old, new in both if view.answers(old) != view.answers(new)]
            yield from turned or answered or group

    ways = {"lost": change.lost, "gained": change.gained}
    return {way: list({r.id: r for r in behind(names)}.values()) for way, names in ways.items()}
