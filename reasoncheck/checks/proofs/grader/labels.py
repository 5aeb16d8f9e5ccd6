"""The grader's vocabulary."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from reasoncheck.checks.proofs.language.words import Lexicon
from reasoncheck.checks.proofs.logic import Fact, Statement, Theory

USEFUL = "useful"
IRRELEVANT = "irrelevant"
REDUNDANT = "redundant"
ASSUMPTION = "assumption"
NON_ATOMIC = "non_atomic"
DERIVED_RULE = "derived_rule"
FAULTY_PREMISE = "faulty_premise"
UNSUBSTANTIATED = "unsubstantiated"
UNPARSEABLE = "unparseable"

WRONG_BRANCH = "wrong_branch"
INVALID = "invalid"
MISTAKES = (WRONG_BRANCH, NON_ATOMIC, DERIVED_RULE, INVALID)
MISTAKE_OF_LABEL = {
    NON_ATOMIC: NON_ATOMIC,
    DERIVED_RULE: DERIVED_RULE,
    FAULTY_PREMISE: INVALID,
    UNSUBSTANTIATED: INVALID,
    UNPARSEABLE: INVALID,
}


class Level(IntEnum):
    INVALID = 0
    DERIVED_RULE = 1
    NON_ATOMIC = 2
    STRICT = 3

    @property
    def text(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Exercise:
    """What a proof is graded against. `gold` holds the statements of the gold proof."""

    theory: Theory
    lexicon: Lexicon
    gold: frozenset[Statement]
    conclusion: Fact


class Step(NamedTuple):
    """One graded sentence, or one claim in it. `depth` counts the assumptions it stands under."""

    text: str
    label: str
    level: str
    depth: int = 0
    reason: str = ""
    mistake: str | None = None


class Move(NamedTuple):
    """A graded claim. `statement` is None for a contradiction and for what cannot be read."""

    statement: Statement | None
    step: Step
