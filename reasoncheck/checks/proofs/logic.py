"""What a sentence means, and what follows from a context about one individual.

Two sentences mean the same when their statements are equal. No rule relates two individuals, so
this is propositional logic.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

AND = "and"
OR = "or"


class Atom(NamedTuple):
    """Being a wumpus or being cold; or, when not `positive`, not being so."""

    name: str
    positive: bool = True


class Junction(NamedTuple):
    """Two or more predicates joined by `AND` or `OR`. Build one with `join`."""

    operator: str
    parts: "tuple[Predicate, ...]"


Predicate: TypeAlias = Atom | Junction


class Fact(NamedTuple):
    subject: str
    predicate: Predicate

    @property
    def conjuncts(self) -> "list[Fact]":
        """The facts that "and" joins in this one, if it joins any."""
        return self._joined_by(AND)

    @property
    def disjuncts(self) -> "list[Fact]":
        return self._joined_by(OR)

    def _joined_by(self, operator: str) -> "list[Fact]":
        parts = parts_of(self.predicate, operator)
        return [Fact(self.subject, part) for part in parts] if len(parts) > 1 else []


class Rule(NamedTuple):
    """Everything that meets `condition` meets `consequence`."""

    condition: Predicate
    consequence: Predicate


Statement: TypeAlias = Fact | Rule


def join(operator: str, predicates: Iterable[Predicate]) -> Predicate:
    """One or more predicates as one, whatever their order, grouping and repeats."""
    parts = {part for predicate in predicates for part in parts_of(predicate, operator)}
    if len(parts) == 1:
        return parts.pop()
    return Junction(operator, tuple(sorted(parts, key=repr)))


def parts_of(predicate: Predicate, operator: str) -> tuple[Predicate, ...]:
    """What `operator` joins in this predicate, or else the predicate alone."""
    if isinstance(predicate, Junction) and predicate.operator == operator:
        return predicate.parts
    return (predicate,)


def negate(predicate: Predicate) -> Predicate:
    if isinstance(predicate, Atom):
        return Atom(predicate.name, not predicate.positive)
    return join(OR if predicate.operator == AND else AND, map(negate, predicate.parts))


def opposite(fact: Fact) -> Fact:
    return Fact(fact.subject, negate(fact.predicate))


def gives(rule: Statement | None, fact: Statement | None) -> bool:
    """Whether the first is a rule whose consequence the second, a fact, says of someone."""
    if not isinstance(rule, Rule) or not isinstance(fact, Fact):
        return False
    return fact.predicate in (rule.consequence, *parts_of(rule.consequence, AND))


def atoms(predicate: Predicate) -> Iterator[Atom]:
    if isinstance(predicate, Atom):
        yield predicate
    else:
        for part in predicate.parts:
            yield from atoms(part)


def atoms_in(statement: Statement) -> Iterator[Atom]:
    for predicate in statement if isinstance(statement, Rule) else [statement.predicate]:
        yield from atoms(predicate)


# Published and generated problems need a handful. The limit keeps a step's cost bounded.
MAX_BRANCHES = 2000


class TooHardError(Exception):
    """The search for a model passed `MAX_BRANCHES`."""


def as_predicate(rule: Rule) -> Predicate:
    """What a rule says of any one individual."""
    return Junction(OR, (negate(rule.condition), rule.consequence))


def satisfiable(predicates: Iterable[Predicate]) -> bool:
    """Whether one individual can meet all of these. Raises `TooHardError`."""
    branches: list[tuple[list[Predicate], dict[str, bool]]] = [(list(predicates), {})]
    tried: set[frozenset[Predicate]] = set()
    for _ in range(MAX_BRANCHES):
        if not branches:
            return False
        pending, values = branches.pop()
        undecided = _propagate(pending, values)
        # The cases of a split tend to leave the same question, which is worth asking only once.
        if undecided is None or frozenset(undecided) in tried:
            continue
        tried.add(frozenset(undecided))
        # Most rules hold when every open atom is false, so only the others need a choice.
        unmet = next((item for item in undecided if not _holds_by_default(item)), None)
        if unmet is None:
            return True
        name = next(atoms(unmet)).name
        branches += [(list(undecided), {**values, name: value}) for value in (False, True)]
    raise TooHardError


def _is_met(predicate: Predicate, reached: set[Predicate]) -> bool:
    if predicate in reached:
        return True
    if isinstance(predicate, Atom):
        return False
    met = (_is_met(part, reached) for part in predicate.parts)
    return all(met) if predicate.operator == AND else any(met)


def _propagate(pending: list[Predicate], values: dict[str, bool]) -> list[Predicate] | None:
    """Put every forced value in `values`. Gives what is still open, or None on a conflict."""
    while True:
        decided = len(values)
        undecided: list[Predicate] = []
        while pending:
            rest = _reduce(pending.pop(), values)
            if rest is False:
                return None
            if isinstance(rest, Atom):
                values[rest.name] = rest.positive
            elif isinstance(rest, Junction) and rest.operator == AND:
                pending.extend(rest.parts)
            elif isinstance(rest, Junction):
                undecided.append(rest)
        if len(values) == decided:
            return undecided
        pending = undecided


def _reduce(predicate: Predicate, values: dict[str, bool]) -> Predicate | bool:
    if isinstance(predicate, Atom):
        value = values.get(predicate.name)
        return predicate if value is None else value == predicate.positive
    deciding = predicate.operator == OR
    parts: list[Predicate] = []
    for part in predicate.parts:
        rest = _reduce(part, values)
        if rest is deciding:
            return deciding
        if not isinstance(rest, bool):
            parts.append(rest)
    if len(parts) > 1:
        return Junction(predicate.operator, tuple(parts))
    return parts[0] if parts else not deciding


def _holds_by_default(predicate: Predicate) -> bool:
    if isinstance(predicate, Atom):
        return not predicate.positive
    holds = map(_holds_by_default, predicate.parts)
    return all(holds) if predicate.operator == AND else any(holds)


class Theory:
    """`sentences` maps each statement to the context's wording. Raises `TooHardError`."""

    def __init__(self, sentences: Mapping[Statement, str]) -> None:
        self.sentences = sentences
        self.facts = [item for item in sentences if isinstance(item, Fact)]
        self.rules = [item for item in sentences if isinstance(item, Rule)]
        self._constraints = [as_predicate(rule) for rule in self.rules]
        self.consistent = all(
            satisfiable([*_about(subject, self.facts), *self._constraints])
            for subject in dict.fromkeys(fact.subject for fact in self.facts)
        )

    def __contains__(self, statement: Statement) -> bool:
        return statement in self.sentences

    def entails(self, statement: Statement, assumed: Sequence[Statement] = ()) -> bool:
        """Whether it follows from the context and `assumed`.

        Premises that contradict each other would entail anything, so from those only forward
        chaining counts.
        """
        known, goal = self._question(statement, assumed)
        rules = [as_predicate(item) for item in assumed if isinstance(item, Rule)]
        premises = [*known, *rules, *self._constraints]
        try:
            if satisfiable([*premises, negate(goal)]):
                return False
            if satisfiable(premises):
                return True
        except TooHardError:
            pass
        return self.chains_to(statement, assumed)

    def chains_to(self, statement: Statement, granted: Sequence[Statement]) -> bool:
        """Whether applying rules forwards reaches it. A contradiction yields nothing more."""
        fresh, goal = self._question(statement, granted)
        waiting = [*self.rules, *(item for item in granted if isinstance(item, Rule))]
        reached: set[Predicate] = set()
        while fresh:
            reached.update(part for predicate in fresh for part in parts_of(predicate, AND))
            fresh = [rule.consequence for rule in waiting if _is_met(rule.condition, reached)]
            waiting = [rule for rule in waiting if not _is_met(rule.condition, reached)]
        return _is_met(goal, reached)

    def _question(
        self, statement: Statement, more: Sequence[Statement]
    ) -> tuple[list[Predicate], Predicate]:
        if isinstance(statement, Rule):
            return [statement.condition], statement.consequence
        return _about(statement.subject, [*self.facts, *more]), statement.predicate


def _about(subject: str, statements: Sequence[Statement]) -> list[Predicate]:
    return [s.predicate for s in statements if isinstance(s, Fact) and s.subject == subject]
