"""A proof whose reasons follow their claims, as in one that is written from its goal backwards."""

from collections.abc import Container, Sequence

from reasoncheck.checks.proofs.grader.scopes import GIVEN, Scopes, Support, in_one_step
from reasoncheck.checks.proofs.language.claims import Meaning, Role
from reasoncheck.checks.proofs.logic.statements import AND, Fact, Statement, opposite, split
from reasoncheck.checks.proofs.logic.theory import Theory

_STATES = (Role.ASSERTS, Role.QUOTES, Role.JUDGES)


def proved_backwards(
    meanings: Sequence[Meaning], theory: Theory, gold: Container[Statement], conclusion: Fact
) -> dict[Statement, Support]:
    """The facts that follow step by step from what the reply states, in whatever order.

    Facts that are only named as goals count if all of them are true, so that to name every fact
    gains nothing. Nothing counts in a reply that supposes a falsehood, and may have built on it.
    """
    claims = [claim for meaning in meanings if not meaning.unreadable for claim in meaning.claims]
    stated = [claim.statement for claim in claims if claim.role in _STATES]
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
