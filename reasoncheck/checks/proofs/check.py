"""The proofs check: does the model prove a statement step by step, from the rules it is given?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.cases.files import read_rows
from reasoncheck.checks.proofs import files
from reasoncheck.checks.proofs.findings import findings
from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import VERSION, Recipe, changes_in, recipes_of
from reasoncheck.checks.proofs.grader.reading import UnsoundError
from reasoncheck.checks.proofs.metrics import BREAKDOWNS, LADDER, METRICS
from reasoncheck.checks.proofs.options import FIXTURE, MODUS_PONENS, PROVE, ProofOptions
from reasoncheck.checks.proofs.problem import Problem, text_id
from reasoncheck.checks.proofs.prompt import request_for, with_shots
from reasoncheck.checks.proofs.result import ProofResult, grade
from reasoncheck.checks.proofs.smaller import smaller_problems
from reasoncheck.checks.proofs.variants import ProblemVariation, problem_variants
from reasoncheck.checks.proofs.view import ProofView
from reasoncheck.core.check import CaseSet, Check, Origin, ShortQuestion, stored_output
from reasoncheck.core.digest import digest, file_digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Findings
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Output
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import Asking

FIXTURE_FILE = "proofs.jsonl"
_HARD_SHOTS, _HARD_SHOT_HOPS = 4, (2, 4)


class ProofsCheck(Check[Problem]):
    name = "proofs"
    fixture = FIXTURE
    rank = 2
    case_type = Problem
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def load(self, settings: Settings, work: Path) -> CaseSet[Problem]:
        """From the user's files; or else from the suite, with any of the generator's options."""
        options, run = settings.of(ProofOptions), settings.of(RunOptions)
        if options.proofs:
            sources = [_from_file(Path(name), options) for name in options.proofs]
        elif run.suite == "smoke" and not changes_in(options):
            sources = [_from_file(run.fixtures_folder / FIXTURE_FILE, options)]
        else:
            sources = [_generated(recipe) for recipe in recipes_of(run.suite, options)]
            if run.suite == "hard":
                options = _with_short_shots(options)
        problems = _numbered([problem for found, _ in sources for problem in found])
        return CaseSet(list(with_shots(problems, options)), [origin for _, origin in sources])

    def log_rows(self, path: Path) -> Iterator[Row] | None:
        return files.trial_rows(path) if files.is_log(path) else files.harness_rows(path)

    def recognises(self, row: Row) -> bool:
        return files.is_problem(row)

    def case_from_row(self, row: Row) -> Problem:
        try:
            return files.problem_from_row(row)
        except UnsoundError as error:
            raise row.error(str(error)) from None

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        prompts = row.nested("prompts", list) or [row.text("prompt", "")]
        return [replace(stored_output(row), prompt=str(prompts[0]))]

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
            (request,) = self.requests(case, settings)
            yield ShortQuestion(case.question, case.answer, request, read, 0.5)

    def findings(self, records: Sequence[Record]) -> Findings:
        return LADDER.with_findings(findings(records), records)

    def view(self) -> ProofView:
        return ProofView()


CHECK: Check[Problem] = ProofsCheck()


def _with_short_shots(options: ProofOptions) -> ProofOptions:
    """Shots as long as the top rung would not fit a model's context."""
    count = _HARD_SHOTS if options.proof_shots is None else options.proof_shots
    hops = options.proof_shot_hops or _HARD_SHOT_HOPS
    return replace(options, proof_shots=count, proof_shot_hops=hops)


def _generated(recipe: Recipe) -> tuple[list[Problem], Origin]:
    problems = list(generate(recipe))
    sha256 = digest([problem.to_file_row() for problem in problems])
    return problems, Origin(f"generated proofs, version {VERSION}", sha256, recipe.describe())


def _from_file(path: Path, options: ProofOptions) -> tuple[list[Problem], Origin]:
    problems: list[Problem] = []
    unsound, first = 0, ""
    for row in files.trial_rows(path, keep_shots=True) if files.is_log(path) else read_rows(path):
        try:
            problems.append(files.problem_from_row(row, recheck=True))
        except UnsoundError as error:
            if not options.proof_leave_out_unsound:
                raise row.error(f"{error} Or pass --rc-proof-leave-out-unsound.") from None
            unsound, first = unsound + 1, first or f"{row.where}: {error}"
    if not problems:
        raise UsageError(
            f"{path}: none of its {unsound:,} problems can be used. "
            "Run without --rc-proof-leave-out-unsound to see why."
        )
    origin = Origin(str(path), file_digest(path))
    if unsound:
        note = (
            f"{unsound:,} of {unsound + len(problems):,} problems in {path.name} were left out, "
            f"because they cannot be read or do not hold. For example, {first} "
            "Run without --rc-proof-leave-out-unsound to stop at the first."
        )
        left_out = {"cannot be read, or does not hold": unsound}
        origin = replace(origin, left_out=left_out, notes=[note])
    return problems, origin


def _numbered(problems: list[Problem]) -> list[Problem]:
    """A problem that is named by its text may come twice. Ids that a file gave are left alone."""
    taken = {problem.id for problem in problems}
    seen: Counter[str] = Counter()
    numbered = []
    for problem in problems:
        name = problem.id
        seen[name] += 1
        if seen[name] > 1 and name == text_id(problem.context, problem.query):
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            name = f"{name}-{seen[name]}"
        numbered.append(replace(problem, id=name))
    return numbered
