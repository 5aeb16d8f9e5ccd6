"""Which of a reply's claims it still stands by at its end, the false ones among them."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Exercise, Move
from reasoncheck.checks.proofs.grader.scopes import MEMORY
from reasoncheck.checks.proofs.language.cues import Reach, Retraction
from reasoncheck.checks.proofs.logic import (
    Atom,
    Fact,
    Rule,
    Statement,
    Theory,
    atoms_in,
    negate,
    opposite,
)

# A reply that needs this many corrections is trying facts out, and leaving the grader to choose.
_MOST_CORRECTIONS = 3


class Stated(NamedTuple):
    """`at` is the place, among the steps, of a sentence that states the fact."""

    at: int
    fact: Fact


class Commitments:
    """A claim that would not be held against a reply if it were false is no credit to it if true.

    Otherwise a reply could hedge every possible fact, or state each and take it back, and so hold
    a proof. What is taken back never counts. What is only hedged, as in "Max would be cold", counts
    until hedging has excused a false fact, since sound proofs are often worded in that way.
    """

    def __init__(self) -> None:
        self._held: list[Stated] = []
        self._withdrawn: set[Stated] = set()
        self._hedged: set[Stated] = set()
        self._is_excused = False
        self._corrections = 0

    @property
    def void(self) -> set[Stated]:
        """The statements that must support nothing."""
        return self._withdrawn | self._hedged if self._is_excused else self._withdrawn

    def state(self, stated: Stated, *, hedged: bool) -> None:
        self._held.append(stated)
        if hedged:
            self._hedged.add(stated)

    def excuse(self) -> None:
        """Note that the reply named a fact that it had no ground for, and got away with it."""
        self._is_excused = True

    def withdraw(self, since: int = 0, spared: Container[Statement] = ()) -> None:
        """Take back all that was stated from that place on."""
        kept = []
        while self._held and self._held[-1].at >= since:
            stated = self._held.pop()
            if stated.fact in spared:
                kept.append(stated)
            else:
                self._withdrawn.add(stated)
        self._held += reversed(kept)

    def correct(self, since: int, spared: Container[Statement] = ()) -> None:
        """Note that a false fact was taken back, with whatever was stated from that place on."""
        self._corrections += 1
        self.withdraw(since if self._corrections < _MOST_CORRECTIONS else 0, spared)


class _Fault(NamedTuple):
    """`at` is its sentence's place among the steps. One that is `drawn` rests on another fault."""

    at: int
    drawn: bool


class Ledger:
    """A claim stands until the reply says that it is wrong, denies it, or starts again.

    To prove the opposite without a word is not to take it back: such a reply holds both. A
    contradiction that is claimed in error is kept under None. Each of `suspects` is treated as a
    fault when it is first stated, whatever its level, to learn whether the reply takes it back.
    """

    def __init__(self, exercise: Exercise, suspects: Iterable[Statement]) -> None:
        self.taken_back: set[Statement | None] = set()
        self.commitments = Commitments()
        self._theory = exercise.theory
        self._lexicon = exercise.lexicon
        self._gold = exercise.gold
        self._suspects = set(suspects)
        self._faults: dict[Statement | None, _Fault] = {}
        self._last_deduction = self._reconsidered = self._fresh_start = -1
        self._in_doubt: dict[int, list[Statement | None]] = {}

    @property
    def standing(self) -> list[int]:
        """The places of the sentences whose claims stand."""
        places = {fault.at for fault in self._faults.values()}
        return sorted(at for at in places if at >= self._fresh_start)

    def note(self, move: Move, at: int, assumptions: Sequence[Statement], *, firm: bool) -> None:
        """Enter a graded claim. One that is not `firm` is no fault."""
        statement, step = move.statement, move.step
        if step.label in (labels.ASSUMPTION, labels.UNPARSEABLE):
            return
        if statement is not None and statement in self._suspects:
            self._suspects.remove(statement)
            self._faults[statement] = _Fault(at, drawn=False)
            return
        is_valid = step.level != labels.INVALID
        parts = _parts(statement)
        for part in parts:
            if part is not None and self._denies(part, at):
                continue
            if firm and not is_valid and not self._holds(part, assumptions, len(parts) > 1):
                earlier = self._faults.pop(part, None)
                drawn = earlier.drawn if earlier else step.label == labels.FAULTY_PREMISE
                self._faults[part] = _Fault(at, drawn)
        if is_valid and statement is not None and step.label != labels.REDUNDANT:
            doubted = [key for key in self._in_doubt.get(at, ()) if key in self._faults]
            if any(self._competes(statement, other) for other in doubted):
                self._take_back(doubted, min(self._faults[key].at for key in doubted))
            if isinstance(statement, Fact) and statement not in self._theory:
                self._last_deduction = at

    def retract(self, retraction: Retraction, at: int) -> None:
        reach, statements, words, leads, spared, _ = retraction
        named = [part for whole in statements for part in _parts(whole) if part in self._faults]
        if reach is Reach.AFRESH:
            excused = takewhile(
                lambda key: self._faults[key].at >= self._fresh_start, reversed(self._faults)
            )
            if any(map(self.could_be_a_step, excused)):
                self.commitments.withdraw(spared=spared)
            self._fresh_start = at + (not leads)
            return
        if reach is Reach.ALL:
            self._take_back([key for key in self._faults if key not in spared], 0, spared)
            self.commitments.withdraw(spared=spared)
            return
        recent = [key for key in islice(reversed(self._faults), MEMORY) if key not in spared]
        named = named or [key for key in recent if key and _concepts(key) <= words]
        if reach is not Reach.NAMED:
            self._reconsidered = at
            is_near = recent and self._faults[recent[0]].at >= self._last_deduction
            if not named and (is_near or reach is Reach.EARLIER):
                named = self._with_sources(recent)
        if reach is Reach.AMENDED:
            self._in_doubt = {at if leads else at + 1: named}
        elif named:
            self._take_back(named, min(self._faults[key].at for key in named), spared)

    def could_be_a_step(self, statement: Statement | None) -> bool:
        """Whether it is a fact in the problem's words, and so one that a guesser might try."""
        return isinstance(statement, Fact) and self._lexicon.is_used_by(statement)

    def _denies(self, statement: Statement, at: int) -> bool:
        """Take back the claim that this denies. True if it does no more than deny one."""
        denied = _denial(statement)
        fault = self._faults.get(denied)
        # A step that the proof needs anyway shows no change of mind, unless the reply says so.
        if fault and (statement not in self._gold or self._reconsidered >= fault.at):
            self._take_back([denied], at + 1)
        return denied in self.taken_back and not self._theory.entails(denied)

    def _holds(self, part: Statement | None, assumed: Sequence[Statement], is_part: bool) -> bool:
        """An invalid sentence may hold a sound half, or a sound step back from an absurdity."""
        if part is None or not (assumed or is_part):
            return False
        entails = self._theory.entails
        return entails(part, assumed) or entails(part) or self._rules_alone.entails(part, assumed)

    @cached_property
    def _rules_alone(self) -> Theory:
        return Theory(dict.fromkeys(self._theory.rules, ""))

    def _with_sources(self, recent: list[Statement | None]) -> list[Statement | None]:
        """The latest fault, and those before it on which it was built."""
        run = recent[:1]
        for key in recent[1:]:
            last = run[-1]
            is_linked = last is not None and key is not None and _concepts(last) & _concepts(key)
            if not (is_linked or self._faults[last].drawn):
                break
            run.append(key)
        return run

    def _take_back(
        self, keys: Iterable[Statement | None], since: int, spared: Container[Statement] = ()
    ) -> None:
        """What was drawn from them alone falls with them, and what was said `since` is void."""
        gone = [key for key in keys if self._faults.pop(key, None)]
        if not gone:
            return
        recent = list(islice(reversed(self._faults.items()), MEMORY))
        roots = [key for key, fault in recent if key and not fault.drawn]
        for key, fault in recent:
            if fault.drawn and not (key and self._theory.chains_to(key, roots)):
                gone.append(key)
                del self._faults[key]
        self.taken_back.update(gone)
        if any(map(self.could_be_a_step, gone)):
            self.commitments.correct(since, spared)

    def _competes(self, new: Statement, old: Statement | None) -> bool:
        """Whether it could stand in the other's place."""
        if isinstance(new, Rule) and isinstance(old, Rule):
            return new.condition == old.condition or new.consequence == old.consequence
        if not isinstance(new, Fact) or not isinstance(old, Fact):
            return False
        kinds = {
            atom.name in self._lexicon.nouns
            for atom in (new.predicate, old.predicate)
            if isinstance(atom, Atom) and not self._lexicon.lacks(atom)
        }
        return new.subject == old.subject and len(kinds) < 2


def _parts(statement: Statement | None) -> Sequence[Statement | None]:
    parts = statement.conjuncts if isinstance(statement, Fact) else []
    return parts if parts else (statement,)


def _denial(statement: Statement) -> Statement:
    if isinstance(statement, Fact):
        return opposite(statement)
    return Rule(statement.condition, negate(statement.consequence))


def _concepts(statement: Statement) -> set[str]:
    return {atom.name.rpartition(" ")[2] for atom in atoms_in(statement)}
