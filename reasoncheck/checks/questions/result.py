"""A graded question."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from reasoncheck.checks.questions.answers import read
from reasoncheck.checks.questions.question import Question, is_right
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json
from reasoncheck.replies.causes import Reading


@dataclass(frozen=True)
class QuestionResult:
    """`given` is the answer that was read in the reply, a letter for a choice, or None."""

    case: Question
    output: Output
    given: str | None
    readings: tuple[Reading]

    @property
    def passed(self) -> bool:
        return self.readings[0].right

    @property
    def status(self) -> Literal["passed", "missed"]:
        return "passed" if self.passed else "missed"

    @property
    def explanation(self) -> str:
        if self.case.scored_by_harness:
            return f"{'right' if self.passed else 'wrong'}, by the score in the log"
        expected = _short(self.case.worded(self.case.answer))
        if self.given is None:
            return f"no answer could be read; expected {expected}"
        given = _short(self.case.worded(self.given))
        return f"answered {given}" if self.passed else f"answered {given}; expected {expected}"

    def to_row(self) -> Json:
        return {"output": self.output.text, "finish": self.output.finish, "given": self.given}


def grade(case: Question, output: Output) -> QuestionResult:
    if case.scored_by_harness:
        return QuestionResult(case, output, None, (Reading(is_right(case.harness_score)),))
    answer = read(output.text, case.key, case.question, output.finish)
    return QuestionResult(case, output, answer.text, (answer.reading,))


def _short(text: str) -> str:
    return textwrap.shorten(text[:200], 80, placeholder="…")
