"""Labelling one claim, given what came before it, and saying what is wrong with it."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Exercise, Level
from reasoncheck.checks.proofs.grader.scopes import (
    GIVEN,
    MEMORY,
    UNSUPPORTED,
    Scopes,
    Support,
    best,
    inferred,
    joined,
)
from reasoncheck.checks.proofs.language.claims import Claim, Role
from reasoncheck.checks.proofs.language.words import plural
from reasoncheck.checks.proofs.language.writer import Writer
from reasoncheck.checks.proofs.logic import Atom, Fact, Predicate, Rule, Statement, negate, opposite

UNREADABLE = "this cannot be read as a fact or a rule"
CHAINED = "the context does not say this, though it follows by chaining its rules"
FAULTY = "this follows only from an earlier invalid step"
VOID = "the reply takes this back, or only supposes it, so it supports nothing"
NO_CONTRADICTION = "the assumption leads to no such contradiction"
OFF_COURSE = "this rule applies, but leads away from the question"


class Reasons:
    def __init__(self, exercise: Exercise) -> None:
        self._theory = exercise.theory
        self._lexicon = exercise.lexicon
        self._writer = Writer(exercise.lexicon.nouns)

    def skipped(self, fact: Fact, scopes: Scopes) -> str:
        """For a fact that is entailed: a sentence that should have come before it."""
        for disjunction in scopes.disjunctions:
            cases = disjunction.disjuncts
            missing = [case for case in cases if case not in scopes.current.closed]
            if 0 < len(missing) < len(cases):
                return f'this follows, but the case "{self._writer.fact(missing[0])}" is missing'
        for premise in self._premises(fact, scopes):
            if scopes.support(premise) is None:
                return f'this follows, but "{self._quote(premise)}" was never stated'
        return "this follows, but only through steps that were not written"

    def unfounded(self, statement: Statement, scopes: Scopes) -> str:
        """For what does not follow: the nearest thing that the context does say."""
        if strange := self._lexicon.lacking(statement):
            return f'the context never mentions "{strange[0]}"'
        if isinstance(statement, Rule):
            return self._nearest_rule(statement)
        if statement.subject not in self._lexicon.names:
            return f'the context never mentions "{statement.subject.capitalize()}"'
        if self._theory.entails(opposite(statement), scopes.assumptions):
            return f'the opposite follows: "{self._quote(opposite(statement))}"'
        closed = scopes.current.closed
        if any(statement in case.known for case in islice(reversed(closed.values()), MEMORY)):
            return "this was shown only under an assumption"
        for fact in self._theory.facts:
            if fact.predicate == statement.predicate:
                return f"the context says this of {fact.subject.capitalize()}"
        return "nothing in the context leads to this"

    def _premises(self, fact: Fact, scopes: Scopes) -> list[Statement]:
        premises: list[Statement] = [*fact.conjuncts]
        for rule in self._theory.rules:
            condition = Fact(fact.subject, rule.condition)
            result = Fact(fact.subject, rule.consequence)
            gives = result == fact or fact in result.conjuncts
            if gives and self._theory.entails(condition, scopes.assumptions):
                premises += [condition, rule] if result == fact else [condition, rule, result]
        return premises

    def _nearest_rule(self, rule: Rule) -> str:
        denial = Rule(rule.condition, negate(rule.consequence))
        if denial in self._theory:
            return f'the context says the opposite: "{self._quote(denial)}"'
        converse = Rule(rule.consequence, rule.condition)
        if converse in self._theory:
            return f'the context says it the other way round: "{self._quote(converse)}"'
        for other in self._theory.rules:
            if other.consequence == rule.consequence:
                return f"the context says this of {self._members(other.condition)}"
        for other in self._theory.rules:
            if other.condition == rule.condition:
                return f'the context has no such rule; the nearest is "{self._quote(other)}"'
        return "the context has no such rule"

    def _members(self, condition: Predicate) -> str:
        if isinstance(condition, Atom) and condition.positive:
            is_noun = condition.name in self._lexicon.nouns
            return plural(condition.name) if is_noun else f"{condition.name} things"
        return f"whatever is {self._writer.predicate(condition)}"

    def _quote(self, statement: Statement) -> str:
        if statement in self._theory:
            return self._theory.sentences[statement].rstrip(".")
        return self._writer.statement(statement)


class Ruling(NamedTuple):
    label: str
    support: Support = UNSUPPORTED
    reason: str = ""


class Judge:
    """Each ruling is recorded in `scopes`, for the claims after it to rest on.

    What is `foreseen` is proved further on.
    """

    def __init__(self, exercise: Exercise, foreseen: Mapping[Statement, Support]) -> None:
        self.scopes = Scopes()
        self._exercise = exercise
        self._theory = exercise.theory
        self._foreseen = foreseen
        self._reasons = Reasons(exercise)

    def assume(self, statement: Statement) -> Ruling:
        self.scopes.open(statement)
        support = Support(Level.STRICT, self.scopes.depth)
        self.scopes.current.said[statement] = Level.STRICT
        self._establish(statement, support)
        return Ruling(labels.ASSUMPTION, support)

    def state(self, statement: Statement, claim: Claim) -> Ruling:
        scope = self.scopes.current
        ruling = self._first_that_fits(statement, claim)
        parts = statement.conjuncts if isinstance(statement, Fact) else []
        alone = {part: self._direct_support(part, claim) for part in parts}
        if statement in scope.said:
            support = best([ruling.support, scope.known.get(statement)])
            ruling = Ruling(labels.REDUNDANT, support or UNSUPPORTED)
        elif ruling.support.level is Level.INVALID:
            scope.invalid.append(statement)
        scope.said[statement] = ruling.support.level
        if ruling.support.level is not Level.INVALID:
            self._establish(statement, ruling.support)
        for part, support in alone.items():
            if support:
                self._establish(part, support)
            if claim.compound and ruling.support.level is not Level.INVALID:
                self._establish(part, ruling.support)
        return ruling

    def contradict(self, denied: Statement | None) -> Ruling:
        """Rule on "This contradicts ...", once what it quotes has been stated."""
        scope = self.scopes.current
        if scope.contradiction is not None:
            return self._sound(scope.assumption, scope.contradiction)
        facts = [denied] if isinstance(denied, Fact) else [*self._theory.facts, scope.assumption]
        assumed = self.scopes.assumptions
        clashes = [
            opposite(fact)
            for fact in facts
            if isinstance(fact, Fact) and not self._theory.entails(opposite(fact), assumed[:-1])
        ]
        entails = self._theory.entails
        if any(entails(clash, assumed) and entails(opposite(clash), assumed) for clash in clashes):
            scope.contradiction = Support(Level.NON_ATOMIC, self.scopes.depth)
            reason = "there is a contradiction, but its two sides were not both stated"
            return Ruling(labels.NON_ATOMIC, scope.contradiction, reason)
        if any(self._theory.chains_to(clash, self._granted()) for clash in clashes):
            return Ruling(labels.FAULTY_PREMISE, reason=FAULTY)
        return Ruling(labels.UNSUBSTANTIATED, reason=NO_CONTRADICTION)

    def _sound(self, statement: Statement | None, support: Support) -> Ruling:
        is_useful = statement in self._exercise.gold
        return Ruling(labels.USEFUL if is_useful else labels.IRRELEVANT, support)

    def _first_that_fits(self, statement: Statement, claim: Claim) -> Ruling:
        scopes = self.scopes
        if support := self._direct_support(statement, claim):
            return self._sound(statement, support)
        if self._theory.entails(statement, scopes.assumptions):
            depth = 0 if scopes.depth and self._theory.entails(statement) else scopes.depth
            if isinstance(statement, Rule):
                return Ruling(labels.DERIVED_RULE, Support(Level.DERIVED_RULE, depth), CHAINED)
            support = Support(Level.NON_ATOMIC, depth)
            return Ruling(labels.NON_ATOMIC, support, self._reasons.skipped(statement, scopes))
        if self._theory.chains_to(statement, self._granted()):
            return Ruling(labels.FAULTY_PREMISE, reason=FAULTY)
        return Ruling(labels.UNSUBSTANTIATED, reason=self._reasons.unfounded(statement, scopes))

    def _direct_support(self, statement: Statement, claim: Claim) -> Support | None:
        """From the context, from earlier in the proof, or by one rule of inference."""
        found = [GIVEN if statement in self._theory else None]
        if isinstance(statement, Fact):
            found.append(self.scopes.in_one_step(statement))
            if claim.compound or claim.role is not Role.ASSERTS:
                # Several of the context's facts may be quoted in one breath.
                found += joined([self.given(part) for part in statement.conjuncts])
        found += [self.scopes.support(statement), self._foreseen.get(statement)]
        # Two facts may share a sentence, unless joining them is what was asked for.
        if isinstance(statement, Fact) and statement != self._exercise.conclusion:
            found += joined([self._direct_support(part, claim) for part in statement.conjuncts])
        return best(found)

    def given(self, statement: Statement) -> Support | None:
        """Its support, if the context says it or the proof has established it."""
        return GIVEN if statement in self._theory else self.scopes.support(statement)

    def _granted(self) -> list[Statement]:
        return [*self.scopes.assumptions, *(s for scope in self.scopes for s in scope.invalid)]

    def _establish(self, statement: Statement, support: Support) -> None:
        scopes = self.scopes
        scopes.learn(statement, support)
        if not scopes.depth or not isinstance(statement, Fact):
            return
        other = scopes.support(opposite(statement))
        if other is None:
            return
        clash = inferred(None, [support, other])._replace(hops=support.hops + other.hops)
        # A contradiction that the context holds anyway says nothing against an assumption.
        if clash.depth == scopes.depth or self._theory.consistent:
            scopes.current.contradiction = best([scopes.current.contradiction, clash])
