"""The two chains of a mirrored problem, and the places where one can be swapped for the other."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import pairwise
from math import prod

from reasoncheck.checks.proofs.grader.reading import Reading
from reasoncheck.checks.proofs.logic import Predicate, Rule, negate

Route = Sequence[Predicate]


class RuleGraph:
    """Where each of a context's rules leads."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._onward: dict[Predicate, list[Predicate]] = defaultdict(list)
        for condition, consequence in rules:
            self._onward[condition].append(consequence)

    def way(self, starts: Route, end: Predicate) -> list[Predicate]:
        """The shortest way from any of `starts`, with both of its ends. Empty if there is none."""
        came_from: dict[Predicate, Predicate | None] = dict.fromkeys(starts)
        queue = deque(starts)
        while queue and end not in came_from:
            here = queue.popleft()
            fresh = [there for there in self._onward[here] if there not in came_from]
            came_from.update(dict.fromkeys(fresh, here))
            queue += fresh
        way = [end] if end in came_from else []
        while way and (before := came_from[way[-1]]) is not None:
            way.append(before)
        return way[::-1]

    def chance(self, way: Route) -> float:
        """How often a walk that takes any rule that applies keeps to this way."""
        return prod(1 / len(self._onward[concept]) for concept in way[:-1])


def rules_along(way: Route) -> list[Rule]:
    return [Rule(*link) for link in pairwise(way)]


def both_chains(reading: Reading, graph: RuleGraph) -> tuple[Route, Route] | None:
    """The individual's way to the conclusion, and another's, as long, to the opposite."""
    subject, goal = reading.conclusion
    facts = reading.theory.facts
    own = graph.way([fact.predicate for fact in facts if fact.subject == subject], goal)
    others = (graph.way([f.predicate], negate(goal)) for f in facts if f.subject != subject)
    return next(((own, other) for other in others if own and len(other) == len(own)), None)


def places_along(own: Route, other: Route, graph: RuleGraph) -> list[int]:
    """After how many hops the fact can be swapped, so that both ways on still hold a choice.

    Each concept there must lead only to its own end. One lookup would settle the last concept of
    a way, so that one is never a place, and a fork at it is no choice.
    """
    return [
        place
        for place in range(1, len(own) - 2)
        if all(
            graph.chance(way[place:-1]) < 1 and not graph.way([way[place]], rival[-1])
            for way, rival in ((own, other), (other, own))
        )
    ]
