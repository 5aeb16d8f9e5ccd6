"""What a model would score with no proof: by following rules at random, or by a shortcut."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import product
from statistics import fmean

from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import SUITES
from reasoncheck.checks.proofs.grader.reading import Reading
from reasoncheck.checks.proofs.logic import Fact, Predicate, Rule, atoms
from reasoncheck.core.record import Record

COIN = "coin"
NEAREST = "the rule whose subject is nearest"
NO_SHARED_CAUSE = "the rule whose subject shares no cause"
WALK_OR_COIN = "a random walk backed by a coin"
BEST = "the best shortcut at each length"


def shortcut_scores(reading: Reading) -> dict[str, float]:
    """Each shortcut's chance of the right answer, where it is not a coin's.

    A shortcut believes one of the rules that conclude the queried property or its negation.
    """
    goal, *more = atoms(reading.conclusion.predicate)
    rules, facts = reading.theory.rules, reading.theory.facts
    rivals = [
        (_names(rule.condition), atom == goal)
        for rule in rules
        for atom in atoms(rule.consequence)
        if atom.name == goal.name
    ]
    if more or not rivals:
        return {}
    causes: dict[str, set[str]] = defaultdict(set)
    near: dict[str, set[str]] = defaultdict(set)
    for rule in rules:
        for cause, effect in product(_names(rule.condition), _names(rule.consequence)):
            causes[effect].add(cause)
            near[effect].add(cause)
            near[cause].add(effect)
    own = {n for f in facts if f.subject == reading.query.subject for n in _names(f.predicate)}
    own_causes = set().union(*(causes[name] for name in own))
    steps = _distances(own, near)

    def score(cost: Callable[[str], float]) -> float:
        costs = [(max(map(cost, subject)), is_right) for subject, is_right in rivals]
        return fmean(is_right for paid, is_right in costs if paid == min(costs)[0])

    scores = {
        NEAREST: score(lambda name: steps.get(name, math.inf)),
        NO_SHARED_CAUSE: score(lambda name: len(causes[name] & own_causes)),
    }
    return {name: value for name, value in scores.items() if value != 0.5}


def answer_chance(records: Sequence[Record]) -> Mapping[str, float]:
    """A coin, and on mirrored problems each known shortcut that does better.

    The smoke suite shows only the coin. It is there to see that a model runs, and is so short
    that shortcuts get every answer, which would leave a perfect model no better than chance.
    """
    asked = [record for record in records if record["answer_correct"] is not None]
    levels = {COIN: 0.5} if asked else {}
    if not all(r["twin"] for r in asked) or all(r.unit in _smoke_units() for r in asked):
        return levels
    groups = defaultdict(list)
    for record in asked:
        scores = record.data.get("shortcuts") or {}
        groups[record["rule"], record["hops"]].append(
            {**scores, WALK_OR_COIN: (1 + record["random_walk"]) / 2}
        )
    names = (NEAREST, NO_SHARED_CAUSE, WALK_OR_COIN)
    sums = [{n: sum(s.get(n, 0.5) for s in group) for n in names} for group in groups.values()]
    for name in names:
        if (level := sum(group[name] for group in sums) / len(asked)) > 0.5:
            levels[name] = level
    best = sum(max(group.values()) for group in sums) / len(asked)
    return {**levels, BEST: best} if best > max(levels.values()) else levels


def _names(predicate: Predicate) -> set[str]:
    return {atom.name for atom in atoms(predicate)}


def _distances(starts: set[str], near: Mapping[str, set[str]]) -> dict[str, int]:
    steps = dict.fromkeys(starts, 0)
    for name in (waiting := list(starts)):
        for other in near[name] - steps.keys():
            steps[other] = steps[name] + 1
            waiting.append(other)
    return steps


@cache
def _smoke_units() -> frozenset[str]:
    return frozenset(problem.unit for problem in generate(SUITES["smoke"]))


def walk_chance(reading: Reading) -> float:
    """The chance that a walk never leaves the gold proof.

    It starts from one of the context's facts about the individual, and at each concept takes any
    rule whose condition names it. Every other step, such as an assumption, is granted.
    """
    subject = reading.query.subject
    starts = [fact for fact in reading.theory.facts if fact.subject == subject]
    good_starts = len(reading.gold.intersection(starts))
    chance = good_starts / len(starts) if good_starts else 1.0
    for rule in reading.theory.rules:
        if rule in reading.gold:
            choices = _choices(rule, subject, reading)
            chance *= len(reading.gold.intersection(choices)) / len(choices)
    return chance


def _choices(taken: Rule, subject: str, reading: Reading) -> list[Rule]:
    reached = {atom for atom in atoms(taken.condition) if Fact(subject, atom) in reading.gold}
    return [
        rule
        for rule in reading.theory.rules
        if rule.condition == taken.condition or reached.intersection(atoms(rule.condition))
    ]
