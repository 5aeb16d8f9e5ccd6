"""Where a run's losses gather: the groups, if any, that have more than their share of them."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA, log_fisher, mcnemar
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gates import Decision

# Two breakdowns are named in place of one only if that makes the p-value this many times smaller.
_CLEARER = 100
_MOST_NAMED = 3

_Groups = tuple[tuple[str, str], ...]
_GroupsOf = Mapping[str, _Groups]  # by the case's id


@dataclass(frozen=True)
class Loss:
    """`groups` maps one or two breakdowns to the group of each that the sentence names first."""

    check: str
    groups: Mapping[str, str]
    sentence: str


def where_losses_gather(
    catalog: Catalog,
    records: Sequence[Record],
    baseline: Sequence[Record],
    gates: Sequence[Decision] = (),
) -> list[Loss]:
    """At most one for each kind of a check's cases: of lost cases if it can be, else of misses.

    Where every case is as likely to go wrong as any other, at most 5% of runs get one.
    """
    judged: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        if record.graded and record.status != "skipped" and catalog.breakdowns_of(record.check):
            kinds = (by.among(record) for by in catalog.breakdowns_of(record.check) if by.among)
            judged[record.check, next(kinds, "")].append(record)
    found = []
    for (check, kind), cases in judged.items():
        before = {r.id: r for r in baseline if r.check == check and r.graded}
        alpha = ALPHA / len(judged)
        groups = {record.id: _groups_of(catalog, record) for record in cases}
        if before:
            both = [record for record in cases if record.id in before]
            loss = _of_lost(both, groups, *_right_in_each(catalog, both, before, gates), alpha)
        else:
            loss = _of_missed(cases, groups, alpha)
        if loss:
            opening = f"Among the {kind}, the" if kind else "The"
            found.append(replace(loss, sentence=f"{opening} {loss.sentence}"))
    return found


def _of_missed(cases: Sequence[Record], of: _GroupsOf, alpha: float) -> Loss | None:
    missed = {record.id for record in cases if record.status == "missed"}
    found = list(_worst_groups(cases, of, missed, alpha))
    return _loss(cases, of, missed, found, "misses", "missed") if found else None


def _of_lost(
    both: Sequence[Record], of: _GroupsOf, then: set[str], now: set[str], alpha: float
) -> Loss | None:
    """Only a case that the baseline had right can be lost, so the others are set aside."""
    at_risk = [record for record in both if record.id in then]

    def fell(groups: _Groups) -> bool:
        """A sampled model loses most where it is least sure, but there it gains as much."""
        net: dict[str, int] = defaultdict(int)
        for record in both:
            if _is_in(of[record.id], groups):
                net[record.unit] += (record.id in then) - (record.id in now)
        return mcnemar(sum(n > 0 for n in net.values()), sum(n < 0 for n in net.values())) <= ALPHA

    found = list(filter(fell, _worst_groups(at_risk, of, then - now, alpha)))
    verb = "that the baseline had right were lost"
    return _loss(at_risk, of, then - now, found, "losses", verb) if found else None


def _right_in_each(
    catalog: Catalog,
    cases: Sequence[Record],
    before: Mapping[str, Record],
    gates: Sequence[Decision],
) -> tuple[set[str], set[str]]:
    """By the metric of the check's first failed comparison, or else by the tests themselves."""
    sides = ([before[record.id] for record in cases], cases)
    for gate in gates:
        if gate.status == "failed" and gate.change and not gate.change.quantity and cases:
            entry = catalog.find(gate.metric.partition("[")[0])
            if entry.check == cases[0].check and not {r.id for r in cases}.isdisjoint(gate.against):
                best = entry.metric.better == "higher"
                seen = map(entry.metric.observe, sides)
                then, now = ({item.id for item in side if item.value == best} for side in seen)
                return then, now
    then, now = ({record.id for record in side if record.status == "passed"} for side in sides)
    return then, now


def _worst_groups(
    cases: Sequence[Record], of: _GroupsOf, wrong: set[str], alpha: float
) -> Iterator[_Groups]:
    """One fault often spans a few groups, so the rest is searched again, at a stricter level."""
    for level in (alpha, *[alpha / 10] * (_MOST_NAMED - 1)):
        if not (groups := _worst_group(cases, of, wrong & {record.id for record in cases}, level)):
            return
        yield groups
        cases = [record for record in cases if not _is_in(of[record.id], groups)]


def _worst_group(cases: Sequence[Record], of: _GroupsOf, wrong: set[str], alpha: float) -> _Groups:
    """By Fisher's test of each group, and each two that overlap, with Bonferroni's correction.

    The cases of a unit go wrong together, so each unit sends one, drawn without regard to how it
    did. A unit that is partly in a group sends one from inside it half of the time.
    """
    if not 0 < len(wrong) < len(cases):
        return ()
    dice = random.Random(0)
    units: dict[str, list[str]] = defaultdict(list)
    members: dict[_Groups, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for record in dice.sample(sorted(cases, key=lambda record: record.id), len(cases)):
        units[record.unit].append(record.id)
        for groups in _overlaps(of[record.id]):
            members[groups][record.unit].add(record.id)
    from_inside = {unit: dice.random() < 0.5 for unit in units}
    all_wrong = sum(ids[0] in wrong for ids in units.values())

    def log_p(inside: Mapping[str, set[str]]) -> float:
        drawn = hits = 0
        total = all_wrong
        for unit, own in inside.items():
            is_in = from_inside[unit] or len(own) == len(units[unit])
            sent = next(name for name in units[unit] if (name in own) == is_in)
            total += (sent in wrong) - (units[unit][0] in wrong)
            drawn, hits = drawn + is_in, hits + (is_in and sent in wrong)
        # A logarithm, since strong results must be told apart and would all round to zero.
        is_excess = hits * len(units) > total * drawn
        return log_fisher(hits, drawn, total, len(units)) if is_excess else 0

    distinct: dict[frozenset[str], _Groups] = {}
    for groups in sorted(members, key=len):
        distinct.setdefault(frozenset().union(*members[groups].values()), groups)
    best: tuple[float, _Groups] = (math.inf, ())
    for size in (1, 2):
        tried = [g for ids, g in distinct.items() if len(g) == size and len(ids) < len(cases)]
        for groups in tried:
            score = log_p(members[groups])
            if score <= math.log(alpha / 2 / len(tried)):
                best = min(best, (score + math.log(_CLEARER) * (size - 1), groups))
    return best[1]


def _groups_of(catalog: Catalog, record: Record) -> _Groups:
    named = ((by.name, by.group(record)) for by in catalog.breakdowns_of(record.check, [record]))
    return tuple((name, group) for name, group in named if group is not None)


def _is_in(own: _Groups, groups: _Groups) -> bool:
    return set(groups) <= set(own)


def _overlaps(groups: _Groups) -> Iterator[_Groups]:
    yield from combinations(groups, 1)
    yield from combinations(groups, 2)


def _loss(
    cases: Sequence[Record],
    of: _GroupsOf,
    wrong: set[str],
    found: Sequence[_Groups],
    noun: str,
    verb: str,
) -> Loss:
    inside = {
        record.id for record in cases if any(_is_in(of[record.id], groups) for groups in found)
    }
    others = {record.id for record in cases} - inside
    where = ", or where ".join(
        " and ".join(f'{name} is "{group}"' for name, group in groups) for groups in found
    )
    sentence = (
        f"{cases[0].check} {noun} gather where {where}: {len(inside & wrong):,} of the "
        f"{len(inside):,} such cases {verb}, against {len(others & wrong):,} of the other "
        f"{len(others):,}."
    )
    return Loss(cases[0].check, dict(found[0]), sentence)
