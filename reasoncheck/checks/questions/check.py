"""The questions check: does the model answer the user's own questions?"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from reasoncheck.checks.questions.files.loading import load_questions
from reasoncheck.checks.questions.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.questions.options import FIXTURE, QuestionOptions
from reasoncheck.checks.questions.prompt import request_for
from reasoncheck.checks.questions.question import Question
from reasoncheck.checks.questions.result import QuestionResult, grade
from reasoncheck.checks.questions.variants.variation import QuestionVariation, question_variants
from reasoncheck.checks.questions.view import QuestionView
from reasoncheck.core.check import CaseSet, Check
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings


class QuestionsCheck(Check[Question]):
    name = "questions"
    fixture = FIXTURE
    rank = 3
    case_type = Question
    metrics = METRICS
    breakdowns = BREAKDOWNS
    max_tokens = 1024

    def load(self, settings: Settings, work: Path) -> CaseSet[Question]:
        return load_questions(settings.of(QuestionOptions))

    def case_from_row(self, row: Row) -> Question:
        return Question.from_row(row)

    def requests(self, case: Question, settings: Settings) -> Sequence[Request]:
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

    def view(self) -> QuestionView:
        return QuestionView()


CHECK: Check[Question] = QuestionsCheck()
