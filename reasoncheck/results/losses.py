"""Where a run's losses gather: the groups, if any, that have more than their share of them."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA, log_fisher, mcnemar
from reasoncheck.results import wording
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gates import Decision

# Two breakdowns are named in place of one only if that makes the p-value this many times smaller.
_CLEARER = 100
_MOST_NAMED = 3

_Groups = tuple[tuple[str, str], ...]
_Members = Mapping[_Groups, set[str]]  # the ids of the cases in each group, and in each two


@dataclass(frozen=True)
class Loss:
    """`cases` are the misses or the lost cases that the sentence counts.

    `groups` maps one or two breakdowns to the group of each that the sentence names first.
    """

    check: str
    groups: Mapping[str, str]
    sentence: str
    cases: Sequence[str]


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
    losses = []
    for (check, kind), cases in judged.items():
        before = {r.id: r for r in baseline if r.check == check and r.graded}
        cases = [record for record in cases if record.id in before or not before]
        members = _members(catalog, cases)
        then = {record.id for record in cases}
        now = {record.id for record in cases if record.status != "missed"}
        if before:
            then, now = _right_in_each(catalog, cases, before, gates)
        # Only a case that the baseline had right can be lost, so the others are set aside.
        at_risk = [record for record in cases if record.id in then]
        found = list(_worst_groups(at_risk, members, then - now, ALPHA / len(judged)))
        if before:
            found = [groups for groups in found if _fell(cases, members[groups], then, now)]
        if found:
            inside = then & set().union(*(members[groups] for groups in found))
            counted = _in_words(found, inside, then - inside, now, bool(before))
            sentence = f"{f'Among the {kind}, the' if kind else 'The'} {check} {counted}"
            sentence += _other_names(members, found, inside, then)
            losses.append(Loss(check, dict(found[0]), sentence, sorted(inside - now)))
    return losses


def _members(catalog: Catalog, cases: Sequence[Record]) -> _Members:
    members = defaultdict(set)
    for record in cases:
        named = (
            (by.name, by.group(record)) for by in catalog.breakdowns_of(record.check, [record])
        )
        own = [(name, group) for name, group in named if group is not None]
        for groups in (*combinations(own, 1), *combinations(own, 2)):
            members[groups].add(record.id)
    return dict(members)


def _fell(cases: Sequence[Record], inside: set[str], then: set[str], now: set[str]) -> bool:
    """A sampled model loses most where it is least sure, but there it gains as much."""
    net: dict[str, int] = defaultdict(int)
    for record in cases:
        net[record.unit] += (record.id in inside) * ((record.id in then) - (record.id in now))
    return mcnemar(sum(n > 0 for n in net.values()), sum(n < 0 for n in net.values())) <= ALPHA


def _right_in_each(
    catalog: Catalog,
    cases: Sequence[Record],
    before: Mapping[str, Record],
    gates: Sequence[Decision],
) -> tuple[set[str], set[str]]:
    """By the check's first failed comparison that scores each case, or else by the tests."""
    sides = ([before[record.id] for record in cases], cases)
    ids = {record.id for record in cases}
    for gate in gates:
        if gate.status == "failed" and gate.change and not gate.change.quantity and cases:
            entry = catalog.find(gate.metric.partition("[")[0])
            if entry.check == cases[0].check and not ids.isdisjoint(gate.against):
                best = entry.metric.better == "higher"
                seen = [{o.id: o.value for o in entry.metric.observe(side)} for side in sides]
                if seen[1].keys() == ids:
                    then, now = ({name for name in side if side[name] == best} for side in seen)
                    return then, now
    then, now = ({record.id for record in side if record.status == "passed"} for side in sides)
    return then, now


def _worst_groups(
    cases: Sequence[Record], members: _Members, wrong: set[str], alpha: float
) -> Iterator[_Groups]:
    """One fault often spans a few groups, so the rest is searched again, at a stricter level."""
    for level in (alpha, *[alpha / 10] * (_MOST_NAMED - 1)):
        if not (groups := _worst_group(cases, members, wrong, level)):
            return
        yield groups
        cases = [record for record in cases if record.id not in members[groups]]
        wrong = wrong - members[groups]


def _worst_group(
    cases: Sequence[Record], members: _Members, wrong: set[str], alpha: float
) -> _Groups:
    """By Fisher's test of each group, and each two that overlap, with Bonferroni's correction.

    The cases of a unit go wrong together, so each unit sends one, drawn without regard to how it
    did. A unit that is partly in a group sends one from inside it half of the time.
    """
    if not 0 < len(wrong) < len(cases):
        return ()
    dice = random.Random(0)
    units: dict[str, list[str]] = defaultdict(list)
    for record in dice.sample(sorted(cases, key=lambda record: record.id), len(cases)):
        units[record.unit].append(record.id)
    unit_of = {record.id: record.unit for record in cases}
    from_inside = {unit: dice.random() < 0.5 for unit in units}
    all_wrong = sum(ids[0] in wrong for ids in units.values())

    def log_p(inside: frozenset[str]) -> float:
        drawn = hits = 0
        total = all_wrong
        for unit in {unit_of[name] for name in inside}:
            is_in = from_inside[unit] or inside.issuperset(units[unit])
            sent = next(name for name in units[unit] if (name in inside) == is_in)
            total += (sent in wrong) - (units[unit][0] in wrong)
            drawn, hits = drawn + is_in, hits + (is_in and sent in wrong)
        # A logarithm, since strong results must be told apart and would all round to zero.
        is_excess = hits * len(units) > total * drawn
        return log_fisher(hits, drawn, total, len(units)) if is_excess else 0

    distinct: dict[frozenset[str], _Groups] = {}
    for groups in sorted(members, key=len):
        distinct.setdefault(frozenset(name for name in members[groups] if name in unit_of), groups)
    best: tuple[float, _Groups] = (math.inf, ())
    for size in (1, 2):
        tried = [ids for ids, g in distinct.items() if len(g) == size and 0 < len(ids) < len(cases)]
        for ids in tried:
            if (score := log_p(ids)) <= math.log(alpha / 2 / len(tried)):
                best = min(best, (score + math.log(_CLEARER) * (size - 1), distinct[ids]))
    return best[1]


def _other_names(
    members: _Members, found: Sequence[_Groups], inside: set[str], at_risk: set[str]
) -> str:
    """Where another breakdown picks out the very same cases, either may be the cause."""
    named = {name for groups in found for name, _ in groups}
    touched = defaultdict(list)
    for ((name, group), *second), ids in members.items():
        if not second and name not in named and ids & inside:
            touched[name].append(group)
    for name, groups in touched.items():
        if at_risk & set().union(*(members[((name, group),)] for group in groups)) == inside:
            listed = wording.some([f'"{group}"' for group in sorted(groups)], _MOST_NAMED + 2)
            return f" They are also all the cases of {name} {listed}, so that may be the cause."
    return ""


def _in_words(
    found: Sequence[_Groups], inside: set[str], others: set[str], right: set[str], compared: bool
) -> str:
    where = ", or where ".join(
        " and ".join(f'{name} is "{group}"' for name, group in groups) for groups in found
    )
    noun, verb = ("misses", "missed")
    if compared:
        noun, verb = ("losses", "that the baseline had right were lost")
    return (
        f"{noun} gather where {where}: {len(inside - right):,} of the {len(inside):,} such cases "
        f"{verb}, against {len(others - right):,} of the other {len(others):,}."
    )
