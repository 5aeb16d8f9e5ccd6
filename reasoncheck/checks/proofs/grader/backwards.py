"""A proof that is written from its goal backwards, so that each reason follows its claim."""

from collections.abc import Container, Sequence

from reasoncheck.checks.proofs.grader.scopes import GIVEN, Scopes, Support, in_one_step
from reasoncheck.checks.proofs.language.claims import Meaning, Role
from reasoncheck.checks.proofs.logic.statements import AND, Fact, Statement, opposite, split
from reasoncheck.checks.proofs.logic.theory import Theory


def proved_backwards(
    meanings: Sequence[Meaning], theory: Theory, gold: Container[Statement], conclusion: Fact
) -> dict[Statement, Support]:
    """The facts that follow step by step from what the reply states, in whatever order.

    It is empty unless the reply begins at its goal. Facts that are only supposed, or named as
    goals, count if all of them are true, so that to name every fact gains nothing.
    """
    if not _begins_at_goal(meanings, theory, gold, conclusion):
        return {}
    claims = [claim for meaning in meanings for claim in meaning.claims]
    stated = [claim.statement for claim in claims if claim.role is not Role.CONTRADICTS]
    supposed = [c.statement for c in claims if c.role in (Role.ASSUMES, Role.SUPPOSES)]
    goals = [goal for meaning in meanings for goal in meaning.goals]

    def all_true(named: Sequence[Statement | None]) -> bool:
        return all(map(theory.entails, filter(None, set(named) - {opposite(conclusion)})))

    if not all_true(supposed):
        return {}
    if all_true(goals):
        stated += goals
    wholes = [whole for whole in stated if isinstance(whole, Fact) and whole != conclusion]
    stated += [part for whole in wholes for part in split(whole, AND)]
    scopes = Scopes()
    waiting = []
    for statement in dict.fromkeys(filter(None, stated)):
        if statement in theory:
            scopes.learn(statement, GIVEN)
        elif statement in gold and isinstance(statement, Fact):
            waiting.append(statement)
    proved: dict[Statement, Support] = {}
    while found := {f: s for f in waiting if f not in proved and (s := in_one_step(f, scopes))}:
        for fact, support in found.items():
            scopes.learn(fact, support)
            proved[fact] = support
    return proved


def _begins_at_goal(
    meanings: Sequence[Meaning], theory: Theory, gold: Container[Statement], conclusion: Fact
) -> bool:
    for meaning in meanings:
        claimed = [claim.statement for claim in meaning.claims if claim.statement in gold]
        if conclusion in claimed or meaning.goals:
            return True
        if any(statement and statement not in theory for statement in claimed):
            break
    return False
