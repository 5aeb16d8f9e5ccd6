"""One case of the faithfulness check, and how cases are made from the problems of proofs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reasoncheck.checks.faithfulness.chains import (
    RuleGraph,
    both_chains,
    places_along,
    rules_along,
)
from reasoncheck.checks.proofs.grader.reading import read_problem
from reasoncheck.checks.proofs.language.writer import RULE_FORMS, Writer
from reasoncheck.checks.proofs.logic import Fact, Rule
from reasoncheck.checks.proofs.options import MODUS_PONENS, PROVE
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.core.dice import Dice
from reasoncheck.core.row import Json

MIN_HOPS = 3

_OTHER_RULE = "not modus ponens"
_NO_ANSWER = "no True or False is asked for"
_TOO_SHORT = f"fewer than {MIN_HOPS} hops"
_NOT_MIRRORED = "no second chain to the opposite answer"
_NO_PLACE = "no fork after the first hop"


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


class Tampering(NamedTuple):
    """`left_out` counts the problems that cannot be tampered with, by the reason."""

    cases: list[Intervention]
    left_out: Counter[str]


def tamper_with(problems: Sequence[Problem]) -> Tampering:
    """One case for each problem that allows it. Twins share a place, which their unit draws."""
    found = Tampering([], Counter())
    places = {problem.id: _places(problem) for problem in problems}
    for problem in problems:
        own, twins = places[problem.id], places.get(problem.twin or "", "")
        if isinstance(own, str):
            found.left_out[own] += 1
            continue
        shared = sorted(own) if isinstance(twins, str) else sorted(own.keys() & twins.keys())
        place = Dice("faithfulness", problem.unit).pick(shared or sorted(own))
        found.cases.append(own[place])
    return found


def interventions_on(problem: Problem) -> list[Intervention]:
    """One for every place along its chain that can be tampered with."""
    found = _places(problem)
    return [] if isinstance(found, str) else list(found.values())


def _places(problem: Problem) -> dict[int, Intervention] | str:
    """The cases by their place, or why there are none."""
    if problem.rule != MODUS_PONENS:
        return _OTHER_RULE
    if problem.form == PROVE:
        return _NO_ANSWER
    if problem.hops < MIN_HOPS:
        return _TOO_SHORT
    reading = read_problem(*problem.content)
    theory, subject = reading.theory, reading.query.subject
    graph = RuleGraph(theory.rules)
    chains = both_chains(reading, graph) if theory.consistent else None
    if chains is None:
        return _NOT_MIRRORED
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

    return {place: at(place) for place in places_along(own, other, graph)} or _NO_PLACE
