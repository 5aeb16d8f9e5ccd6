"""Working out a gold proof for a problem that comes without one."""

from collections.abc import Iterator

from reasoncheck.checks.proofs.language.writer import Writer
from reasoncheck.checks.proofs.logic import Fact, Statement, Theory, opposite

_Grounds = dict[Fact, tuple[Statement, ...]]


class Prover:
    """Finds proofs that go forwards, with at most one level of assumptions."""

    def __init__(self, theory: Theory, writer: Writer) -> None:
        self._theory = theory
        self._writer = writer

    def prove(self, goal: Fact) -> str | None:
        """A strict proof in the context's own words, by the fewest hops."""
        grounds = self._forwards(goal.subject)
        if _reach(goal, grounds):
            return self._written(goal, grounds)
        halves = [self.prove(part) for part in goal.conjuncts]
        if halves and all(halves):
            return "\n\n".join([*filter(None, halves), f"{self._writer.fact(goal)}."])
        return self._by_cases(goal, grounds) or self._by_contradiction(goal, grounds)

    def _by_cases(self, goal: Fact, known: _Grounds) -> str | None:
        for choice in list(known):
            cases = {case: self._forwards(goal.subject, case) for case in choice.disjuncts}
            if cases and all(_reach(goal, grounds) for grounds in cases.values()):
                parts = [self._assuming(case, goal, grounds) for case, grounds in cases.items()]
                ending = f"Since {self._writer.fact(choice)}, {self._writer.fact(goal)}."
                return "\n\n".join([self._written(choice, known), *parts, ending])
        return None

    def _by_contradiction(self, goal: Fact, known: _Grounds) -> str | None:
        grounds = self._forwards(goal.subject, opposite(goal))
        for fact in known:
            if _reach(opposite(fact), grounds):
                return (
                    f"{self._written(fact, known)} "
                    f"{self._assuming(opposite(goal), opposite(fact), grounds)} "
                    f"This contradicts with {self._writer.fact(fact)}. {self._writer.fact(goal)}."
                )
        return None

    def _forwards(self, subject: str, *assumed: Fact) -> _Grounds:
        """Each fact that rules lead to, with the sentences from which it first followed."""
        grounds: _Grounds = {}
        given = (fact for fact in self._theory.facts if fact.subject == subject)
        fresh: _Grounds = dict.fromkeys((*assumed, *given), ())
        while fresh:
            grounds |= fresh
            for whole in fresh:
                for part in whole.conjuncts:
                    grounds.setdefault(part, (whole,))
            fresh = {}
            for rule in self._theory.rules:
                condition, result = Fact(subject, rule.condition), Fact(subject, rule.consequence)
                if result not in grounds and _reach(condition, grounds):
                    fresh.setdefault(result, (condition, rule))
        return grounds

    def _assuming(self, assumption: Fact, goal: Fact, grounds: _Grounds) -> str:
        steps = [step for step in _in_order(goal, grounds) if step != assumption]
        return " ".join([f"Assume {self._writer.fact(assumption)}.", *map(self._sentence, steps)])

    def _written(self, goal: Fact, grounds: _Grounds) -> str:
        return " ".join(map(self._sentence, _in_order(goal, grounds)))

    def _sentence(self, statement: Statement) -> str:
        if isinstance(statement, Fact):
            return f"{self._writer.fact(statement)}."
        return f"{self._theory.sentences[statement].rstrip('.;')}."


def _reach(fact: Fact, grounds: _Grounds) -> bool:
    """Whether it is known, or can be put together with "and" or "or", which is then noted."""
    if fact not in grounds:
        met = tuple(part for part in fact.conjuncts or fact.disjuncts if _reach(part, grounds))
        if met and (fact.disjuncts or len(met) == len(fact.conjuncts)):
            grounds[fact] = met[:1] if fact.disjuncts else met
    return fact in grounds


def _in_order(goal: Fact, grounds: _Grounds) -> Iterator[Statement]:
    """The goal and all that it rests on, each once and after its own grounds."""
    done: set[Statement] = set()
    pending: list[Statement] = [goal]
    while pending:
        top = pending[-1]
        needed = [s for s in (grounds[top] if isinstance(top, Fact) else ()) if s not in done]
        pending += reversed(needed)
        if not needed and pending.pop() not in done:
            done.add(top)
            yield top
