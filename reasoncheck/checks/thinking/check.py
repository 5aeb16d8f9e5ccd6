"""The thinking check: a case passes when the model's whole thought leads to the right answer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck.checks.thinking.case import Thought, load_thoughts
from reasoncheck.checks.thinking.cuts import (
    ThoughtResult,
    forced_request,
    given_thoughts,
    grade,
    thinking_in,
)
from reasoncheck.checks.thinking.findings import findings
from reasoncheck.checks.thinking.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.thinking.options import FIXTURE, ThinkingOptions
from reasoncheck.checks.thinking.view import ThoughtView
from reasoncheck.core.check import CaseSet, Check, stored_output
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record, shows_thinking
from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings


class ThinkingCheck(Check[Thought]):
    """Works on the cases of those `checks` that offer `short_questions`."""

    name = "thinking"
    fixture = FIXTURE
    options = ThinkingOptions
    rank = 6
    case_type = Thought
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def __init__(self, checks: Sequence[Check[Any]] = ()) -> None:
        offering = (c for c in checks if type(c).short_questions is not Check.short_questions)
        self.checks = {check.name: check for check in offering}

    def among(self, checks: Sequence[Check[Any]]) -> "ThinkingCheck":
        return type(self)(checks)

    def is_about(self, checks: Collection[str], metric: str = "", group: str = "") -> bool:
        return any(name in checks and group in ("", name) for name in self.checks)

    def load(self, settings: Settings, work: Path) -> CaseSet[Thought]:
        names = [name for name in self.checks if name in (settings.only or self.checks)]
        return load_thoughts([self.checks[name] for name in names], settings, work)

    def case_from_row(self, row: Row) -> Thought:
        return Thought.from_row(row, self.checks)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        outputs = [
            replace(stored_output(Row(stored, row.where)), reply_tokens=stored.get("tokens"))
            for stored in row.nested("outputs", list) or ()
        ]
        roles = self.case_from_row(row).sources
        first = dict(zip(roles, outputs, strict=False))
        if not first or len(outputs) != len(roles) + len(given_thoughts(first)):
            raise row.error('"outputs" lacks some replies. Replay the cases.jsonl of a run.')
        return outputs

    def requests(self, case: Thought, settings: Settings) -> Sequence[Request]:
        """These are the other checks' own, so they are run once for both."""
        return [question.request for question in case.asked(settings).values()]

    def follow_up(self, case: Thought, outputs: Sequence[Output]) -> Sequence[Request]:
        asked, own = outputs[0].request, thinking_in(outputs[0])
        if not (own and isinstance(asked, Generate)):
            return ()
        given = given_thoughts(dict(zip(case.sources, outputs, strict=True)))
        answer = case.answer_length, case.is_math
        return [forced_request(asked, own, words, *answer) for words in given.values()]

    def grade(self, case: Thought, outputs: Sequence[Output], settings: Settings) -> ThoughtResult:
        return grade(case, outputs, settings)

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings(records)

    def remarks(self, records: Sequence[Record]) -> Iterator[str]:
        own = [record for record in records if record.check == self.name]
        if not own and shows_thinking([r for r in records if r.check in self.checks]):
            yield (
                "The model thinks. To test its thinking, run evals/test_thinking.py with "
                "--rc-thinking-cases=100."
            )
        if own and all(record.status == "skipped" for record in own):
            yield f"The thinking was not tested: {own[0].explanation.rstrip('.')}."

    def view(self) -> ThoughtView:
        return ThoughtView()


CHECK: Check[Thought] = ThinkingCheck()
