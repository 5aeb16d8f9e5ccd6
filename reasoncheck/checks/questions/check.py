"""The questions check: does the model answer the user's own questions?"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from reasoncheck.checks.questions.answers import read
from reasoncheck.checks.questions.files.layout import Layout
from reasoncheck.checks.questions.files.rows import load_questions
from reasoncheck.checks.questions.files.stored import rows_to_replay
from reasoncheck.checks.questions.findings import changes, findings
from reasoncheck.checks.questions.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.questions.options import FIXTURE, QuestionOptions
from reasoncheck.checks.questions.question import Question, is_right
from reasoncheck.checks.questions.variants import QuestionVariation, question_variants
from reasoncheck.checks.questions.view import QuestionView
from reasoncheck.core.check import CaseSet, Check, Result, ShortQuestion
from reasoncheck.core.metric import Findings
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Output, Prompt
from reasoncheck.core.row import Json, Row
from reasoncheck.core.settings import Settings
from reasoncheck.replies.causes import Reading

_WANTED = {
    "choice": "the letter of the right option",
    "number": "the number",
    "yes_no": "yes or no",
    "math": "the expression",
    "text": "the answer in a few words",
}
_PLACE = re.compile(r"\{(question|context|choices)\}")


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


def request_for(case: Question, template: str, max_tokens: int) -> Generate:
    """`template` is the user's, or "" for ours. What it has no place for goes with the question."""
    if template:
        message = _filled(template, case)
        raw = "\n\n".join([*(f"{asked}\n{reply}" for asked, reply in case.shots), message])
        return Generate(Prompt(raw, message, case.shots, system=case.system), max_tokens)
    is_truth = case.type == "yes_no" and case.answer.lower() in ("true", "false")
    asked = "true or false" if is_truth and "?" not in case.question else _WANTED[case.type]
    message = _filled("{question}", case)
    message += f'\n\nWork it out, then end with a last line "Answer: ..." that gives {asked}.'
    turns = [*case.shots, (message, "")]
    raw = "\n\n".join(f"Problem: {asked}\nSolution: {reply}".rstrip() for asked, reply in turns)
    prompt = Prompt(raw, message, case.shots, system=case.system)
    # A base model would go on to make up another problem, and answer that.
    return Generate(prompt, max_tokens, stop=("\nProblem:",), chat_stop=())


def _filled(template: str, case: Question) -> str:
    choices = "\n".join(case.option_lines)
    parts = {"context": case.context, "question": case.question, "choices": choices}
    unplaced = (
        text for name, text in parts.items() if name == "question" or f"{{{name}}}" not in template
    )
    parts["question"] = "\n\n".join(filter(None, unplaced))
    # Only these three names are filled in, so that braces such as \boxed{} need no escaping.
    return _PLACE.sub(lambda place: parts[place[1]], template)


class QuestionsCheck(Check[Question]):
    name = "questions"
    fixture = FIXTURE
    rank = 3
    case_type = Question
    metrics = METRICS
    breakdowns = BREAKDOWNS
    max_tokens = 1024
    has_groups = True
    must_not_regress = True

    def load(self, settings: Settings, work: Path) -> CaseSet[Question]:
        return load_questions(settings.of(QuestionOptions))

    def unclaimed_rows(self, rows: Sequence[Row], settings: Settings) -> Iterable[Row] | None:
        return rows_to_replay(rows, Layout(settings.of(QuestionOptions).renamed))

    def case_from_row(self, row: Row) -> Question:
        return Question.from_row(row)

    def requests(self, case: Question, settings: Settings) -> Sequence[Generate]:
        limit = settings.of(ModelOptions).max_tokens or self.max_tokens
        return [request_for(case, settings.of(QuestionOptions).question_template, limit)]

    def grade(self, case: Question, outputs: Sequence[Output], settings: Settings) -> Result:
        return grade(case, outputs[0])

    def variants(self, case: Question) -> Mapping[str, object]:
        return question_variants(case)

    def variation(self) -> QuestionVariation:
        return QuestionVariation(self)

    def short_questions(self, case: Question, settings: Settings) -> Iterator[ShortQuestion]:
        if case.scored_by_harness:
            return
        yield self._short_question(case, settings)
        if isinstance(renumbered := question_variants(case).get("numbers"), Question):
            yield self._short_question(renumbered, settings)

    def _short_question(self, case: Question, settings: Settings) -> ShortQuestion:
        def read(output: Output) -> tuple[str | None, bool]:
            result = grade(case, output)
            return result.given, result.passed

        (text,), (request,) = self.variation().questions(case), self.requests(case, settings)
        options = 2 if case.type == "yes_no" else len(case.choices)
        chance = 1 / options if options else 0
        is_math = case.type in ("number", "math")
        return ShortQuestion(text, case.answer, request, read, chance, len(case.answer), is_math)

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings(records)

    def changes(self, before: Sequence[Record], after: Sequence[Record]) -> Iterable[str]:
        return changes(before, after)

    def view(self) -> QuestionView:
        return QuestionView()


CHECK: Check[Question] = QuestionsCheck()
