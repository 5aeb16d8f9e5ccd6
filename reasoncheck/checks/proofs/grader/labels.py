"""The grader's vocabulary."""

from dataclasses import dataclass
from enum import IntEnum

from reasoncheck.checks.proofs.logic import Statement
from reasoncheck.core.row import Json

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


@dataclass(frozen=True, slots=True)
class Step:
    """One graded sentence, or one claim in it. `depth` counts the assumptions it stands under."""

    text: str
    label: str
    level: str
    depth: int = 0
    reason: str = ""
    mistake: str | None = None

    def to_json(self) -> Json:
        return {
            "text": self.text,
            "label": self.label,
            "level": self.level,
            "depth": self.depth,
            "reason": self.reason,
            "mistake": self.mistake,
        }


@dataclass(frozen=True, slots=True)
class Move:
    """A graded claim. `statement` is None for a contradiction and for what cannot be read."""

    statement: Statement | None
    step: Step
