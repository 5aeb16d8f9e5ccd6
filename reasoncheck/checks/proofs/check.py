"""The proofs check: does the model prove a statement step by step, from the rules it is given?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasoncheck.checks.proofs.files import log
from reasoncheck.checks.proofs.files.harnesses import harness_rows
from reasoncheck.checks.proofs.files.rows import is_problem, problem_from_row
from reasoncheck.checks.proofs.findings import findings
from reasoncheck.checks.proofs.ladder import LADDER
from reasoncheck.checks.proofs.language.premises import UnsoundError
from reasoncheck.checks.proofs.loading import load_problems
from reasoncheck.checks.proofs.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.proofs.options import FIXTURE, MODUS_PONENS, PROVE
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.checks.proofs.prompt import request_for
from reasoncheck.checks.proofs.result import ProofResult, grade
from reasoncheck.checks.proofs.smaller import smaller_problems
from reasoncheck.checks.proofs.variants import ProblemVariation, problem_variants
from reasoncheck.checks.proofs.view import ProofView
from reasoncheck.core.check import CaseSet, Check
from reasoncheck.core.metric import Findings
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Output
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.short_question import ShortQuestion
from reasoncheck.core.variation import Asking


class ProofsCheck(Check[Problem]):
    name = "proofs"
    fixture = FIXTURE
    title = "Proofs"
    rank = 2
    case_type = Problem
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def load(self, settings: Settings, work: Path) -> CaseSet[Problem]:
        return load_problems(settings)

    def log_rows(self, path: Path) -> Iterator[Row] | None:
        return log.log_rows(path) if log.is_log(path) else harness_rows(path)

    def recognises(self, row: Row) -> bool:
        return is_problem(row)

    def case_from_row(self, row: Row) -> Problem:
        try:
            return problem_from_row(row)
        except UnsoundError as error:
            raise row.error(str(error)) from None

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        prompts = row.nested("prompts", list) or [row.text("prompt", "")]
        finish = row.text("finish", "")
        return [
            Output(
                text=row.text("output"),
                finish="length" if finish == "length" else "stop" if finish == "stop" else None,
                prompt=str(prompts[0]),
            )
        ]

    def requests(self, case: Problem, settings: Settings) -> Sequence[Generate]:
        ways = 1
        if settings.of(RunOptions).suite == "hard":
            # Depth is about how far a model gets, so on the ladder it may try every way.
            ways = 4 if case.rule == MODUS_PONENS else 2
        return [request_for(case, settings.of(ModelOptions).max_tokens, ways)]

    def grade(self, case: Problem, outputs: Sequence[Output], settings: Settings) -> ProofResult:
        return grade(case, outputs[0])

    def smaller(self, case: Problem) -> Iterator[Problem]:
        return smaller_problems(case)

    def variants(self, case: Problem) -> dict[str, tuple[Asking, ...]]:
        return problem_variants(case)

    def variation(self) -> ProblemVariation:
        return ProblemVariation(self)

    def short_questions(self, case: Problem, settings: Settings) -> Iterator[ShortQuestion]:
        def read(output: Output) -> tuple[str | None, bool]:
            result = grade(case, output)
            return result.given_answer, bool(result.answer_correct)

        if case.form != PROVE:
            yield ShortQuestion(
                case.question, case.answer, self.requests(case, settings)[0], read, 0.5
            )

    def findings(self, records: Sequence[Record]) -> Findings:
        return LADDER.with_findings(findings(records), records)

    def view(self) -> ProofView:
        return ProofView()


CHECK: Check[Problem] = ProofsCheck()
