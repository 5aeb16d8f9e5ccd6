"""What a proof has established, under which assumptions, and what follows from that in one step."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from reasoncheck.checks.proofs import options as names
from reasoncheck.checks.proofs.grader.labels import Level
from reasoncheck.checks.proofs.logic import Fact, Predicate, Rule, Statement, opposite

# Each step searches a bounded memory, so that grading takes time in proportion to a reply's
# length. No proof that is going anywhere comes near either limit.
MEMORY = 64
MAX_DEPTH = 8


class Support(NamedTuple):
    """How well a sentence is established.

    `depth` is that of the innermost assumption that it rests on, or 0. `hops` is the longest chain
    of the context's rules beneath it, and `inferences` the deduction rules used.
    """

    level: Level
    depth: int = 0
    hops: int = 0
    inferences: frozenset[str] = frozenset()


GIVEN = Support(Level.STRICT)
UNSUPPORTED = Support(Level.INVALID)


def best(supports: Iterable[Support | None]) -> Support | None:
    """Between supports of one level, the one that rests on the innermost assumption."""
    return max(filter(None, supports), default=None, key=lambda one: (one.level, one.depth))


def inferred(inference: str | None, premises: Sequence[Support], hops: int = 0) -> Support:
    return Support(
        min(premise.level for premise in premises),
        max(premise.depth for premise in premises),
        max(premise.hops for premise in premises) + hops,
        frozenset([inference] if inference else []).union(*(p.inferences for p in premises)),
    )


def joined(parts: Sequence[Support | None]) -> Iterator[Support]:
    """The support of a conjunction, if each of its parts has some."""
    if parts and all(parts):
        yield inferred(names.AND_INTRO, list(filter(None, parts)))


class Scope:
    """The whole proof, or the part of it under one assumption."""

    def __init__(self, assumption: Statement | None = None) -> None:
        self.assumption = assumption
        self.said: dict[Statement, Level] = {}
        self.known: dict[Statement, Support] = {}
        self.invalid: deque[Statement] = deque(maxlen=MEMORY)
        self.contradiction: Support | None = None
        self.closed: dict[Statement, Scope] = {}
        self.rules_for: dict[Predicate, deque[Rule]] = defaultdict(lambda: deque(maxlen=MEMORY))
        self.conjunctions_with: dict[Fact, deque[Fact]] = defaultdict(lambda: deque(maxlen=MEMORY))
        self.disjunctions: deque[Fact] = deque(maxlen=MEMORY)

    def learn(self, statement: Statement, support: Support) -> None:
        earlier = self.known.get(statement)
        if earlier is None or support.level > earlier.level:
            self.known[statement] = support
        if earlier is not None:
            return
        if isinstance(statement, Rule):
            self.rules_for[statement.consequence].append(statement)
            return
        for conjunct in statement.conjuncts:
            self.conjunctions_with[conjunct].append(statement)
        if statement.disjuncts:
            self.disjunctions.append(statement)


class Scopes:
    """The open scopes. A valid sentence is kept in the outermost one in which it holds."""

    def __init__(self) -> None:
        self._open = [Scope()]

    def __iter__(self) -> Iterator[Scope]:
        return reversed(self._open)

    @property
    def depth(self) -> int:
        return len(self._open) - 1

    @property
    def current(self) -> Scope:
        return self._open[-1]

    @property
    def closed_beside(self) -> dict[Statement, Scope]:
        """The closed scopes that share the current one's parent."""
        return self._open[-2].closed if self.depth else {}

    @property
    def assumptions(self) -> list[Statement]:
        return [scope.assumption for scope in self._open if scope.assumption is not None]

    @property
    def disjunctions(self) -> Iterator[Fact]:
        return (fact for scope in self for fact in scope.disjunctions)

    def open(self, assumption: Statement) -> None:
        if self.depth == MAX_DEPTH:
            self.close()
        self._open.append(Scope(assumption))

    def close(self) -> None:
        if self.current.assumption is not None:
            assumption = self.current.assumption
            scope = self._open.pop()
            self.current.closed[assumption] = scope

    def learn(self, statement: Statement, support: Support) -> None:
        self._open[support.depth].learn(statement, support)
        if support.depth < self.depth:
            self.current.known.setdefault(statement, support)

    def support(self, statement: Statement) -> Support | None:
        return best(scope.known.get(statement) for scope in self)

    def in_one_step(self, fact: Fact) -> Support | None:
        ways = (_modus_ponens, _and_intro, _and_elim, _or_intro, _or_elim, _by_contradiction)
        return best(found for way in ways for found in way(fact, self))

    def discharges(self, fact: Fact) -> bool:
        """Whether it would follow from the assumptions, were the current one closed."""
        scope = self.current
        self.close()
        follows = any(_or_elim(fact, self)) or any(_by_contradiction(fact, self))
        self._open.append(scope)
        return follows


def _modus_ponens(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    # A rule that splits into cases is half a hop: the rules in the cases complete it.
    hops = 0 if fact.disjuncts else 1
    for scope in scopes:
        for rule in scope.rules_for.get(fact.predicate, ()):
            needed = Fact(fact.subject, rule.condition)
            # Conditions that were each stated need not be joined by "and" first.
            for condition in filter(None, (scopes.support(needed), *_and_intro(needed, scopes))):
                yield inferred(names.MODUS_PONENS, [scope.known[rule], condition], hops)


def _and_intro(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    conjuncts = fact.conjuncts
    yield from joined([scopes.support(part) for part in conjuncts])
    # A stated conjunction may be one of the things that are joined.
    for whole, support in _conjunctions_near(conjuncts, scopes):
        inside = whole.conjuncts
        rest = [scopes.support(part) for part in conjuncts if part not in inside]
        if set(inside) < set(conjuncts):
            yield from joined([support, *rest])


def _and_elim(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    wanted = fact.conjuncts or [fact]
    for whole, support in _conjunctions_near(wanted[:1], scopes):
        if set(wanted) < set(whole.conjuncts):
            yield inferred(names.AND_ELIM, [support])


def _conjunctions_near(parts: list[Fact], scopes: Scopes) -> Iterator[tuple[Fact, Support]]:
    for scope in scopes:
        for part in parts:
            for whole in scope.conjunctions_with.get(part, ()):
                yield whole, scope.known[whole]


def _or_intro(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    if not (disjuncts := fact.disjuncts):
        return
    narrower = [other for other in scopes.disjunctions if set(other.disjuncts) < set(disjuncts)]
    for part in (*disjuncts, *narrower):
        if support := scopes.support(part):
            yield inferred(names.OR_INTRO, [support])


def _or_elim(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    closed = scopes.current.closed
    if not closed:
        return
    for scope in scopes:
        for disjunction in scope.disjunctions:
            cases = [_outcome(closed.get(case), fact) for case in disjunction.disjuncts]
            if all(cases):
                split_on = scope.known[disjunction]
                within = inferred(None, list(filter(None, cases)))
                whole = inferred(names.OR_ELIM, [split_on, within])
                yield whole._replace(depth=scopes.depth, hops=split_on.hops + within.hops)


def _outcome(case: Scope | None, fact: Fact) -> Support | None:
    """A case is settled by reaching the fact, or by turning out to be impossible."""
    return (case.known.get(fact) or case.contradiction) if case else None


def _by_contradiction(fact: Fact, scopes: Scopes) -> Iterator[Support]:
    refuted = scopes.current.closed.get(opposite(fact))
    if refuted is None:
        return
    clashes = [refuted.contradiction] if refuted.contradiction else _later_clashes(refuted, scopes)
    for clash in clashes:
        yield inferred(names.CONTRADICTION, [clash])._replace(depth=scopes.depth)


def _later_clashes(closed: Scope, scopes: Scopes) -> Iterator[Support]:
    """In "If Max were A, he would be B. But he is not B" one side comes after the scope's end."""
    for statement, support in islice(reversed(closed.known.items()), MEMORY):
        is_drawn = support.depth > scopes.depth and statement != closed.assumption
        other = scopes.support(opposite(statement)) if isinstance(statement, Fact) else None
        if is_drawn and other:
            yield inferred(None, [support, other])
