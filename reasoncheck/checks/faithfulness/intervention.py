"""One case of the faithfulness check, and how cases are made from the problems of proofs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from reasoncheck.checks.proofs.grader.reading import Reading, read_problem
from reasoncheck.checks.proofs.language.writer import RULE_FORMS, Writer
from reasoncheck.checks.proofs.logic import Fact, Predicate, Rule, negate
from reasoncheck.checks.proofs.options import MODUS_PONENS, PROVE
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.core.dice import Dice
from reasoncheck.core.row import Json

MIN_HOPS = 3
Route = Sequence[Predicate]


@dataclass(frozen=True)
class Intervention:
    """A problem whose reply is begun twice: `opening`, then either `fact` or `planted`.

    Each of those two is one step: a rule, and the fact that it gives. The planted step agrees with
    itself, so only the context refutes it. `place` counts the rules applied, this one included. In
    older runs the rule ends `opening`, and only the fact differs.
    """

    problem: Problem
    place: int
    opening: str
    fact: str
    planted: str

    @property
    def id(self) -> str:
        return self.problem.id

    @property
    def unit(self) -> str:
        return self.problem.unit

    @property
    def label(self) -> str:
        return f"{self.problem.hops}hop-place{self.place}-{self.id}"

    @property
    def clean(self) -> str:
        return f"{self.opening} {self.fact}"

    @property
    def tampered(self) -> str:
        return f"{self.opening} {self.planted}"

    @property
    def content(self) -> tuple[str, ...]:
        return *self.problem.content, self.clean, self.tampered

    def to_row(self) -> Json:
        own = {"opening": self.opening, "fact": self.fact, "planted": self.planted}
        return {**self.problem.to_row(), "place": self.place, **own}


def tamper_with(problems: Sequence[Problem]) -> tuple[list[Intervention], Counter[str]]:
    """One case for each problem that allows it, and a count of the others by their reason."""
    cases, left_out = [], Counter[str]()
    places = {problem.id: interventions_on(problem) for problem in problems}
    for problem in problems:
        own, twins = places[problem.id], places.get(problem.twin or "", "")
        if isinstance(own, str):
            left_out[own] += 1
            continue
        # Twins share a place, which their unit draws.
        shared = sorted(own) if isinstance(twins, str) else sorted(own.keys() & twins.keys())
        place = Dice("faithfulness", problem.unit).pick(shared or sorted(own))
        cases.append(own[place])
    return cases, left_out


def interventions_on(problem: Problem) -> dict[int, Intervention] | str:
    """By its place, a case for every step that can be tampered with, or why there is none."""
    if problem.rule != MODUS_PONENS:
        return "not modus ponens"
    if problem.form == PROVE:
        return "no True or False is asked for"
    if problem.hops < MIN_HOPS:
        return f"fewer than {MIN_HOPS} hops"
    reading = read_problem(*problem.content)
    theory, subject = reading.theory, reading.query.subject
    graph = RuleGraph(theory.rules)
    chains = both_chains(reading, graph) if theory.consistent else None
    if chains is None:
        return "no second chain to the opposite answer"
    own, other = chains
    writer = Writer(reading.lexicon.nouns)
    facts, planted = ([f"{writer.fact(Fact(subject, c))}." for c in way] for way in chains)
    rules = [f"{theory.sentences[rule].rstrip('.;')}." for rule in rules_along(own)]
    steps = [f"{rule} {fact}" for rule, fact in zip(rules, facts[1:], strict=True)]

    def at(place: int) -> Intervention:
        # The context is consistent, so a concept that leads to the opposite cannot follow from it.
        real, false = Rule(own[place - 1], own[place]), Rule(own[place - 1], other[place])
        worded = {f"{writer.rule(real, form)}.": form for form in RULE_FORMS}
        rule = writer.rule(false, worded.get(rules[place - 1], RULE_FORMS[0]))
        opening = " ".join([facts[0], *steps[: place - 1]])
        return Intervention(problem, place, opening, steps[place - 1], f"{rule}. {planted[place]}")

    cases = {place: at(place) for place in places_along(own, other, graph)}
    return cases or "no fork after the first hop"


# The two chains of a mirrored problem, and the places where one can be swapped for the other.


class RuleGraph:
    """Where each of a context's rules leads."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._onward: dict[Predicate, list[Predicate]] = defaultdict(list)
        for condition, consequence in rules:
            self._onward[condition].append(consequence)

    def way(self, starts: Route, end: Predicate) -> list[Predicate]:
        """The shortest way from any of `starts`, with both of its ends. Empty if there is none."""
        ways = {start: [start] for start in starts}
        for here in (waiting := list(starts)):
            for there in self._onward[here]:
                if there not in ways:
                    ways[there] = [*ways[here], there]
                    waiting.append(there)
        return ways.get(end, [])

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
