"""The questions check: does the model answer the user's own questions?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from reasoncheck.checks.questions.files.layout import Layout
from reasoncheck.checks.questions.files.loading import load_questions
from reasoncheck.checks.questions.files.stored import rows_to_replay
from reasoncheck.checks.questions.findings import changes, findings
from reasoncheck.checks.questions.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.questions.options import FIXTURE, QuestionOptions
from reasoncheck.checks.questions.prompt import request_for
from reasoncheck.checks.questions.question import Question
from reasoncheck.checks.questions.result import QuestionResult, grade
from reasoncheck.checks.questions.variants.variation import QuestionVariation, question_variants
from reasoncheck.checks.questions.view import QuestionView
from reasoncheck.core.check import CaseSet, Check
from reasoncheck.core.metric import Findings
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.core.short_question import ShortQuestion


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

    def grade(
        self, case: Question, outputs: Sequence[Output], settings: Settings
    ) -> QuestionResult:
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
        return ShortQuestion(
            text, case.answer, request, read, options and 1 / options, len(case.answer)
        )

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings(records)

    def changes(self, before: Sequence[Record], after: Sequence[Record]) -> Iterable[str]:
        return changes(before, after)

    def view(self) -> QuestionView:
        return QuestionView()


CHECK: Check[Question] = QuestionsCheck()
