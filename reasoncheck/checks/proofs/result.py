"""Grading one reply to one problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reasoncheck.checks.proofs.chance import shortcut_scores, walk_chance
from reasoncheck.checks.proofs.diagnosis import diagnose
from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Level, Step
from reasoncheck.checks.proofs.grader.proof import Proof, grade_proof
from reasoncheck.checks.proofs.grader.reading import UnsoundError, read_problem
from reasoncheck.checks.proofs.language.answers import by_letter
from reasoncheck.checks.proofs.language.reply import WrittenProof, read_reply
from reasoncheck.checks.proofs.language.words import Lexicon
from reasoncheck.checks.proofs.logic import Fact, Statement
from reasoncheck.checks.proofs.options import PROVE
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json
from reasoncheck.replies.causes import Reading
from reasoncheck.replies.final import abandoned_at
from reasoncheck.replies.loops import find_loop

_QUOTED_CHARACTERS = 80


@dataclass(frozen=True)
class ProofResult:
    """`answer_correct` and `given_answer` are None for "Prove:", which asks for no answer.

    `unfounded` indexes the `steps` whose false or unfounded claims are left standing.
    """

    output: Output
    verdict: str
    steps: tuple[Step, ...]
    mistaken_step: Step | None
    given_answer: str | None
    answer_correct: bool | None
    truncated: bool
    readable: bool
    diagnoses: tuple[str, ...]
    random_walk: float
    gold_steps: tuple[Step, ...]
    unfounded: tuple[int, ...] = ()
    shortcuts: Mapping[str, float] = field(default_factory=dict, hash=False)
    abandoned_at: int | None = None

    @property
    def passed(self) -> bool:
        """The proof is strictly valid, no unfounded claim stands, and the answer is right."""
        is_sound = self.verdict == Level.STRICT.text and not self.unfounded
        return is_sound and self.answer_correct is not False

    @property
    def failed_step(self) -> int | None:
        """The place in `steps` of the step that did most to fail the proof, if one did."""
        if self.unfounded or self.verdict == Level.STRICT.text:
            return min(self.unfounded, default=None)
        blamed = (n for n, step in enumerate(self.steps) if step.mistake == self.verdict)
        return next(blamed, None)

    @property
    def status(self) -> Literal["passed", "missed"]:
        return "passed" if self.passed else "missed"

    @property
    def readings(self) -> list[Reading]:
        """Where no True or False is asked for, a proof that the model finished is its answer."""
        is_finished = bool(self.steps) and not self.truncated
        answered = is_finished if self.answer_correct is None else self.given_answer is not None
        return [Reading(self.passed, answered, self.abandoned_at)]

    @property
    def first_mistake(self) -> str | None:
        return self.mistaken_step.mistake if self.mistaken_step else None

    @property
    def explanation(self) -> str:
        parts = [f"{self.verdict.replace('_', '-')} proof" if self.steps else "no proof"]
        if step := self.mistaken_step:
            parts.append(f'first mistake ({step.mistake}) at "{_short(step)}": {step.reason}')
        elif self.steps and self.verdict == labels.INVALID:
            parts.append("it never states the conclusion outside an assumption")
        if self.unfounded and self.verdict == Level.STRICT.text:
            step = self.steps[self.unfounded[0]]
            is_told = self.mistaken_step is not None and self.mistaken_step.text == step.text
            said = "that claim" if is_told else f'the unfounded claim "{_short(step)}"'
            parts.append(f"it leaves {said} standing")
        if self.truncated and find_loop(self.output.text):
            parts.append("it ends in a loop, with no answer")
        elif self.truncated:
            parts.append("cut off by the token limit (see --rc-max-tokens)")
        elif self.given_answer:
            judged = "right" if self.answer_correct else "wrong"
            parts.append(f"answered {self.given_answer}, which is {judged}")
        elif self.answer_correct is False:
            parts.append("gave no True or False")
        return "; ".join(parts)

    def to_row(self) -> Json:
        return {
            "output": self.output.text,
            "finish": self.output.finish,
            "verdict": self.verdict,
            "first_mistake": self.first_mistake,
            "unfounded": list(self.unfounded),
            "failed_step": self.failed_step,
            "given_answer": self.given_answer,
            "answer_correct": self.answer_correct,
            "truncated": self.truncated,
            "readable": self.readable,
            "diagnoses": list(self.diagnoses),
            "random_walk": self.random_walk,
            "shortcuts": dict(self.shortcuts),
            "steps": [step._asdict() for step in self.steps],
            "gold_steps": [{"text": step.text, "depth": step.depth} for step in self.gold_steps],
        }


def grade(problem: Problem, output: Output) -> ProofResult:
    """No reply makes this raise. A problem that does not hold is a UsageError."""
    try:
        reading = read_problem(*problem.content)
    except UnsoundError as error:
        raise UsageError(f"problem {problem.id}: {error}") from None
    options = by_letter(problem.options)
    reply = read_reply(output.text, output.finish, reading.lexicon, reading.query, options)
    proof = grade_proof(reply.lines, reading)
    asks_answer = problem.form != PROVE
    answer = reply.answer if asks_answer else None
    unfinished = answer is None if asks_answer else proof.support.level is Level.INVALID
    truncated = reply.cut_off and unfinished
    if not asks_answer and reply.denial:
        _hold_against(proof, reply.denial)

    def is_right(said: str) -> bool:
        read = read_reply(f"Answer: {said}", "stop", reading.lexicon, reading.query, options)
        return str(read.answer) == problem.answer

    is_wrong = answer is not None and str(answer) != problem.answer
    return ProofResult(
        output=output,
        verdict=proof.support.level.text,
        steps=tuple(proof.steps),
        mistaken_step=proof.first_mistake,
        given_answer=None if answer is None else str(answer),
        answer_correct=str(answer) == problem.answer if asks_answer else None,
        truncated=truncated,
        readable=_is_readable(reply, reading.lexicon),
        diagnoses=diagnose(reading, proof, answer, truncated),
        random_walk=walk_chance(reading),
        shortcuts=shortcut_scores(reading) if problem.twin else {},
        gold_steps=tuple(reading.gold_proof.steps),
        unfounded=tuple(proof.unfounded),
        abandoned_at=abandoned_at(output.text, is_right) if is_wrong else None,
    )


def _hold_against(proof: Proof, denial: str) -> None:
    """Where no answer is asked for, to call the statement false is one more false claim."""
    reason = "this denies what was to be proved"
    proof.unfounded.append(len(proof.steps))
    proof.steps.append(
        Step(denial, labels.UNSUBSTANTIATED, labels.INVALID, 0, reason, labels.INVALID)
    )


def _short(step: Step) -> str:
    return step.text[:_QUOTED_CHARACTERS] + "…" * (len(step.text) > _QUOTED_CHARACTERS)


def _is_readable(reply: WrittenProof, lexicon: Lexicon) -> bool:
    """Whether most of its steps are statements that use at least one of the problem's words."""
    on_topic = sum(
        not line.meaning.unreadable
        and any(_is_on_topic(claim.statement, lexicon) for claim in line.claims)
        for line in reply.lines
    )
    return 2 * on_topic > len(reply.lines)


def _is_on_topic(statement: Statement | None, lexicon: Lexicon) -> bool:
    if isinstance(statement, Fact) and statement.subject in lexicon.names:
        return True
    return statement is not None and lexicon.is_used_by(statement)
