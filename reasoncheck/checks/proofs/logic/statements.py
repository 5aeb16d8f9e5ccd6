"""What a sentence means. Two sentences mean the same when their statements are equal."""

from collections.abc import Iterable, Iterator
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


def split(fact: Fact, operator: str) -> list[Fact]:
    """The conjuncts or the disjuncts of a fact; none if `operator` joins nothing in it."""
    parts = parts_of(fact.predicate, operator)
    return [Fact(fact.subject, part) for part in parts] if len(parts) > 1 else []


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
