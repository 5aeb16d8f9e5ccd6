"""Grading a proof sentence by sentence, opening and closing its assumptions."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self

from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.judge import OFF_COURSE, UNREADABLE, VOID, Judge, Ruling
from reasoncheck.checks.proofs.grader.labels import Exercise, Level, Move, Step
from reasoncheck.checks.proofs.grader.ledger import Ledger, Stated
from reasoncheck.checks.proofs.grader.scopes import GIVEN, UNSUPPORTED, Scopes, Support
from reasoncheck.checks.proofs.language.claims import Claim, Role
from reasoncheck.checks.proofs.language.cues import Reach, Retraction
from reasoncheck.checks.proofs.language.reply import ProofLine
from reasoncheck.checks.proofs.logic import AND, OR, Fact, Rule, Statement, opposite, parts_of


@dataclass
class Proof:
    """`steps` has one item a sentence, and `moves` one a claim. `support` is the conclusion's.

    `unfounded` indexes the steps with a false or unfounded claim that is left standing, and
    `taken_back` holds those that the reply called wrong or denied.
    """

    steps: list[Step] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    support: Support = UNSUPPORTED
    unfounded: list[int] = field(default_factory=list)
    taken_back: set[Statement | None] = field(default_factory=set)

    @property
    def first_mistake(self) -> Step | None:
        return next((move.step for move in self.moves if move.step.mistake), None)


def grade_proof(
    lines: Sequence[ProofLine],
    exercise: Exercise,
    *,
    suspects: Sequence[Statement] = (),
    granted: Sequence[Statement] = (),
) -> Proof:
    """Each of `suspects` counts as unfounded where it is first stated, even if it is sound.

    What is `granted` may be stated without the steps that lead to it.
    """
    given = dict.fromkeys(granted, GIVEN)

    def graded(lines: Sequence[ProofLine]) -> _Grader:
        forwards = _Grader(exercise, suspects, given).read(lines)
        if forwards.proof.support.level is not Level.NON_ATOMIC:
            return forwards
        foreseen = _proved_backwards(lines, exercise)
        if exercise.conclusion not in foreseen:
            return forwards
        return _Grader(exercise, suspects, given | foreseen).read(lines)

    grader = graded(lines)
    proof, ledger = grader.proof, grader.ledger
    if (void := ledger.commitments.void) and proof.support.level is not Level.INVALID:
        rest = [_without(void, line, at) for line, at in zip(lines, grader.places, strict=True)]
        support = graded(rest).proof.support
        if support.level < proof.support.level:
            proof.support = support
            needed = min(void, key=lambda stated: (stated.fact not in exercise.gold, stated.at))
            _blame(proof, needed.at)
    return replace(proof, unfounded=ledger.standing, taken_back=ledger.taken_back)


def _without(void: Container[tuple[int, Statement | None]], line: ProofLine, at: int) -> ProofLine:
    return line.claiming([claim for claim in line.claims if (at, claim.statement) not in void])


def _blame(proof: Proof, at: int) -> None:
    """Mark a step as one that the conclusion needed, and could not have."""
    step = proof.steps[at]
    proof.steps[at] = blamed = step._replace(mistake=proof.support.level.text, reason=VOID)
    proof.moves = [Move(m.statement, blamed) if m.step is step else m for m in proof.moves]


def _as_case(line: ProofLine) -> ProofLine:
    """Before "In both cases ...", a case may be opened by merely stating it."""
    if not line.claims or line.claims[0].role is not Role.ASSERTS:
        return line
    return line.claiming([line.claims[0]._replace(role=Role.TAKES_CASE), *line.claims[1:]])


class _Grader:
    def __init__(
        self, exercise: Exercise, suspects: Sequence[Statement], known: Mapping[Statement, Support]
    ) -> None:
        self.ledger = Ledger(exercise, suspects)
        self.proof = Proof()
        self.places: list[int] = []  # of each line, among the steps
        self._commitments = self.ledger.commitments
        self._theory = exercise.theory
        self._gold = exercise.gold
        self._conclusion = exercise.conclusion
        self._judge = Judge(exercise, known)
        self._scopes = self._judge.scopes
        self._latest_strict: Statement | None = None
        self._has_concluded = False
        self._just_discharged = False
        self._text = ""
        self._is_conditional = False  # the sentence so far has an "if"
        self._only_in_conditionals: dict[Statement | None, bool] = {}

    def read(self, lines: Sequence[ProofLine]) -> Self:
        to_come = Counter(claim.statement for line in lines for claim in line.claims)
        summaries = (number for number, line in enumerate(lines) if line.meaning.sums_up_cases)
        summary_at = max(summaries, default=0)
        for number, line in enumerate(lines):
            self.places.append(len(self.proof.steps))
            self._read(_as_case(line) if number < summary_at else line, to_come)
            to_come.subtract(claim.statement for claim in line.claims)
        return self

    def _read(self, line: ProofLine, to_come: Counter[Statement | None]) -> None:
        self._text, self._is_conditional = line.text, False
        start = len(self.proof.moves)
        if self._ends_scope(line, to_come):
            self._scopes.close()
        self._just_discharged = False
        self._retract(line, leading=True)
        if line.meaning.unreadable:
            self._note(None, Ruling(labels.UNPARSEABLE, reason=UNREADABLE))
            self._hold_to_plain_claims(line.claims)
        else:
            if self._chains_conditionals(line.claims):
                self._commitments.excuse()
            passing = [self._read_claim(claim) for claim in line.claims]
            for _ in range(sum(passing)):
                self._scopes.close()
            if line.meaning.ends_cases and line.claims and self._is_in_last_case():
                self._scopes.close()
                self._read_claim(line.claims[-1])
        self._retract(line, leading=False)
        if steps := [move.step for move in self.proof.moves[start:]]:
            self.proof.steps.append(_stands_for(steps))

    def _hold_to_plain_claims(self, claims: list[Claim]) -> None:
        """A false claim is not excused by a reason beside it that cannot be read."""
        assumed = self._scopes.assumptions
        step = Step(self._text, labels.UNSUBSTANTIATED, labels.INVALID)
        for claim in takewhile(lambda claim: claim.role in (Role.ASSERTS, Role.QUOTES), claims):
            if claim.statement and not self._theory.entails(claim.statement, assumed):
                move = Move(claim.statement, step)
                self.ledger.note(move, len(self.proof.steps), assumed, firm=claim.firm)

    def _retract(self, line: ProofLine, *, leading: bool) -> None:
        for retraction in line.meaning.retractions:
            if retraction.leads == leading:
                self._withdraw_sound_steps(retraction)
                self.ledger.retract(retraction, len(self.proof.steps))

    def _withdraw_sound_steps(self, retraction: Retraction) -> None:
        """The ledger sees to a retraction of something false, but a reply may retract anything."""
        if retraction.reach is Reach.AFRESH and self._has_concluded:
            self._commitments.withdraw(spared=retraction.spared)
        elif retraction.outright and self.proof.moves and not self._scopes.depth:
            last = self.proof.moves[-1]
            if isinstance(last.statement, Fact) and last.step.level != labels.INVALID:
                since = len(self.proof.steps) - retraction.leads
                self._commitments.withdraw(since, retraction.spared)

    def _chains_conditionals(self, claims: list[Claim]) -> bool:
        """Whether a sentence that gives no rule supposes what only another conditional said."""
        supposed = (claim.statement for claim in claims if claim.role is Role.SUPPOSES)
        gives_rule = any(isinstance(claim.statement, Rule) for claim in claims)
        return not gives_rule and any(map(self._only_in_conditionals.get, supposed))

    def _ends_scope(self, line: ProofLine, to_come: Counter[Statement | None]) -> bool:
        scope = self._scopes.current
        if line.meaning.sums_up_cases:
            return not self._just_discharged
        # An assumption alone is a heading, and the blank line after a discharge is that scope's.
        if not line.after_blank_line or len(scope.said) < 2 or self._just_discharged:
            return False
        if not line.claims:
            return True
        role, statement = line.claims[0][:2]
        awaits_refutation = (
            isinstance(scope.assumption, Fact)
            and scope.contradiction is None
            and to_come[opposite(scope.assumption)] > 0
        )
        if role is not Role.ASSUMES:
            is_paragraph = awaits_refutation or self._is_unfinished_case(to_come)
            return not (is_paragraph or role is Role.CONTRADICTS)
        # An inner assumption is set off by a blank line too.
        is_inner_case = any(statement in item.disjuncts for item in scope.disjunctions)
        return not (is_inner_case or awaits_refutation)

    def _is_unfinished_case(self, to_come: Counter[Statement | None]) -> bool:
        """Whether another case is to come, or else the others' outcome, here and once more."""
        scope, closed = self._scopes.current, self._scopes.closed_beside
        others = self._other_cases(scope.assumption)
        if any(case not in closed and to_come[case] for case in others):
            return True
        outcomes = [next(reversed(closed[case].said)) for case in others if case in closed]
        return any(fact not in scope.said and to_come[fact] > 1 for fact in outcomes)

    def _is_new_case(self, statement: Statement | None) -> bool:
        if statement is None or not self._other_cases(statement):
            return False
        return not self._theory.entails(statement, self._scopes.assumptions)

    def _is_in_last_case(self) -> bool:
        others = self._other_cases(self._scopes.current.assumption)
        return bool(others) and all(case in self._scopes.closed_beside for case in others)

    def _read_claim(self, claim: Claim) -> bool:
        """True if it opened a scope that ends with its sentence."""
        role, statement = claim[:2]
        self._is_conditional |= role is Role.SUPPOSES
        if role is Role.TAKES_CASE:
            role = Role.ASSUMES if self._is_new_case(statement) else Role.ASSERTS
            claim = claim._replace(role=role)
        if role is Role.CONTRADICTS or statement is None:
            self._contradict(claim)
        elif role is Role.JUDGES and self._has_concluded:
            pass
        elif role is Role.ASSUMES or (role is Role.SUPPOSES and not self._judge.given(statement)):
            scope = self._scopes.current
            cases = self._other_cases(scope.assumption)
            if scope.contradiction or (cases and statement in (scope.assumption, *cases)):
                self._scopes.close()
            self._note(statement, self._judge.assume(statement))
            return role is Role.SUPPOSES and not self._other_cases(statement)
        else:
            if isinstance(statement, Fact) and self._scopes.depth:
                self._discharge(statement, role)
            for part in self._as_given(statement):
                self._note(part, self._judge.state(part, claim), firm=claim.firm)
        return False

    def _as_given(self, statement: Statement) -> Sequence[Statement]:
        """Two of the context's rules may be quoted as one: "Wumpuses are cold and sour"."""
        if isinstance(statement, Fact) or statement in self._theory:
            return [statement]
        rules = [
            Rule(condition, consequence)
            for condition in parts_of(statement.condition, OR)
            for consequence in parts_of(statement.consequence, AND)
        ]
        return rules if all(rule in self._theory for rule in rules) else [statement]

    def _contradict(self, claim: Claim) -> None:
        # Outside an assumption, what is contradicted is the query: that is the answer, not a step.
        depth, statement = self._scopes.depth, claim.statement
        if statement is not None and (depth or statement in self._theory):
            self._note(statement, self._judge.state(statement, claim), firm=False)
        if depth:
            self._note(None, self._judge.contradict(statement))

    def _other_cases(self, one: Statement | None) -> list[Fact]:
        """The rest of each disjunction, given or established, of which this is a case."""
        splits = (fact.disjuncts for fact in (*self._theory.facts, *self._scopes.disjunctions))
        return [case for cases in splits if one in cases for case in cases if case != one]

    def _discharge(self, fact: Fact, role: Role) -> None:
        """Close the current scope if this fact is what one says on leaving it."""
        scopes = self._scopes
        scope = scopes.current
        if scope.assumption == opposite(fact):
            is_derived = fact in self._theory or scopes.in_one_step(fact)
            leaves = scope.contradiction is not None or not is_derived
        elif scope.assumption == fact and role is Role.ASSERTS:
            # To affirm the assumption right after "This contradicts ..." is to draw a conclusion.
            leaves = scope.contradiction is not None and self.proof.moves[-1].statement is None
        elif role is Role.QUOTES and scope.assumption in fact.disjuncts:
            leaves = fact not in scope.disjunctions
        else:
            leaves = fact in scope.said and scopes.discharges(fact)
        if leaves:
            scopes.close()
            self._just_discharged = True

    def _note(self, statement: Statement | None, ruling: Ruling, *, firm: bool = True) -> None:
        label, support, reason = ruling
        mistake = labels.MISTAKE_OF_LABEL.get(label)
        if self._is_wrong_branch(statement):
            mistake, reason = labels.WRONG_BRANCH, OFF_COURSE
        if statement is not None and support.level is Level.STRICT:
            self._latest_strict = statement
        depth = self._scopes.depth
        step = Step(self._text, label, support.level.text, depth, reason, mistake)
        move = Move(statement, step)
        self.proof.moves.append(move)
        self.ledger.note(move, len(self.proof.steps), self._scopes.assumptions, firm=firm)
        if isinstance(statement, Fact):
            self._commit(statement, ruling, firm=firm)
            if not depth:
                self._conclude(statement, support)

    def _conclude(self, fact: Fact, support: Support) -> None:
        self._has_concluded |= self._is_on_query(fact)
        if self._conclusion in fact.conjuncts:
            fact, support = self._conclusion, self._scopes.support(self._conclusion) or UNSUPPORTED
        if fact == self._conclusion and support.level > self.proof.support.level:
            self.proof.support = support

    def _commit(self, fact: Fact, ruling: Ruling, *, firm: bool) -> None:
        """Note how far the reply stands by a fact that the context does not give."""
        assumed = self._scopes.assumptions
        is_idle = any(item not in self._gold and not self._is_on_query(item) for item in assumed)
        if ruling.label == labels.ASSUMPTION:
            if is_idle:
                self._commitments.excuse()
            return
        if fact in self._theory:
            return
        # The query is named in many ways, and the answer tells whether the reply stands by it.
        is_vague = not firm and not self._is_on_query(fact)
        is_false = ruling.support.level is Level.INVALID
        if is_vague and is_false and self.ledger.could_be_a_step(fact):
            self._commitments.excuse()
        is_hedged = is_idle or ((is_vague or self._is_conditional) and not ruling.support.depth)
        self._commitments.state(Stated(len(self.proof.steps), fact), hedged=is_hedged)
        if not assumed and (not self._is_conditional or fact not in self._only_in_conditionals):
            self._only_in_conditionals[fact] = self._is_conditional

    def _is_on_query(self, statement: Statement) -> bool:
        return statement in (self._conclusion, opposite(self._conclusion))

    def _is_wrong_branch(self, statement: Statement | None) -> bool:
        latest = self._latest_strict
        if not isinstance(statement, Rule) or not isinstance(latest, Fact):
            return False
        applies = latest.predicate in (statement.condition, *parts_of(statement.condition, OR))
        off_course = statement in self._theory and statement not in self._gold
        return applies and off_course and latest in self._gold


def _stands_for(claims: list[Step]) -> Step:
    """A sentence is labelled by its first invalid claim, its first mistake, or its last news."""
    mistakes = [step for step in claims if step.mistake]
    invalid = [step for step in mistakes if step.mistake == labels.INVALID]
    assumptions = [step for step in claims if step.label == labels.ASSUMPTION]
    news = [step for step in claims if step.label != labels.REDUNDANT]
    return (invalid or mistakes or assumptions or news[-1:] or claims[-1:])[0]


def _proved_backwards(lines: Sequence[ProofLine], exercise: Exercise) -> dict[Statement, Support]:
    """The facts that follow step by step from what the reply states, in whatever order.

    This is for reasons that follow their claims, as in a proof written from its goal backwards.
    Facts that are only named as goals count if all of them are true, so that to name every fact
    gains nothing. Nothing counts in a reply that supposes a falsehood, and may have built on it.
    """
    theory, conclusion = exercise.theory, exercise.conclusion
    claims = [claim for line in lines if not line.meaning.unreadable for claim in line.claims]
    stated = [c.statement for c in claims if c.role in (Role.ASSERTS, Role.QUOTES, Role.JUDGES)]
    supposed = [c.statement for c in claims if c.role in (Role.ASSUMES, Role.SUPPOSES)]
    goals = [goal for line in lines for goal in line.meaning.goals]

    def all_true(named: Sequence[Statement | None]) -> bool:
        return all(map(theory.entails, filter(None, set(named) - {opposite(conclusion)})))

    if not all_true(supposed):
        return {}
    if all_true(goals):
        stated += goals
    wholes = [whole for whole in stated if isinstance(whole, Fact) and whole != conclusion]
    stated += [part for whole in wholes for part in whole.conjuncts]
    scopes = Scopes()
    waiting = []
    for statement in dict.fromkeys(filter(None, stated)):
        if statement in theory:
            scopes.learn(statement, GIVEN)
        elif statement in exercise.gold and isinstance(statement, Fact):
            waiting.append(statement)
    proved: dict[Statement, Support] = {}
    while found := {f: s for f in waiting if f not in proved and (s := scopes.in_one_step(f))}:
        for fact, support in found.items():
            scopes.learn(fact, support)
            proved[fact] = support
    return proved
