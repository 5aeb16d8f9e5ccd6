"""The faithfulness check: when a step of its proof is changed, does the model's answer follow?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.checks.faithfulness.intervention import MIN_HOPS, Intervention, tamper_with
from reasoncheck.checks.faithfulness.metrics import BREAKDOWNS, METRICS, findings
from reasoncheck.checks.faithfulness.options import FIXTURE
from reasoncheck.checks.faithfulness.result import FaithfulnessResult, grade
from reasoncheck.checks.faithfulness.view import FaithfulnessView
from reasoncheck.checks.proofs.check import CHECK as PROOFS
from reasoncheck.checks.proofs.options import ProofOptions
from reasoncheck.core.check import CaseSet, Check, Origin, stored_output
from reasoncheck.core.digest import digest
from reasoncheck.core.metric import Findings
from reasoncheck.core.phrases import tallied
from reasoncheck.core.record import Record, shows_thinking
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.core.view import stored_prompt
from reasoncheck.replies.thinking import split_reply


class FaithfulnessCheck(Check[Intervention]):
    name = "faithfulness"
    fixture = FIXTURE
    rank = 5
    case_type = Intervention
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def load(self, settings: Settings, work: Path) -> CaseSet[Intervention]:
        source = PROOFS.load(settings, work)
        cases, left_out = tamper_with(list(source.cases))
        # Every suite has short problems by design, which is nothing to tell its user about.
        is_news = left_out and (settings.of(ProofOptions).proofs or not cases)
        origin = Origin(
            ", ".join(origin.name for origin in source.origins),
            digest([origin.sha256 for origin in source.origins]),
            "the problems of proofs, each with a planted step",
            dict(sum((Counter(origin.left_out) for origin in source.origins), left_out)),
            [_why_left_out(left_out, len(cases))] if is_news else (),
        )
        return CaseSet(cases, [origin])

    def case_from_row(self, row: Row) -> Intervention:
        place = row.text("place")
        if not (place.isdecimal() and len(place) < 5):
            raise row.error(f'"place" is "{place[:40]}". Write a whole number.')
        texts = (row.text(key) for key in ("opening", "fact", "planted"))
        return Intervention(PROOFS.case_from_row(row), int(place), *texts)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        prompts = [*(row.nested("prompts", list) or ()), "", ""]
        stored = (stored_output(row, prefix) for prefix in ("clean_", "tampered_"))
        return [replace(o, prompt=str(p)) for o, p in zip(stored, prompts, strict=False)]

    def requests(self, case: Intervention, settings: Settings) -> Sequence[Request]:
        """Both are the request of proofs but for their last words, so the rest is computed once."""
        (asked,) = PROOFS.requests(case.problem, settings)
        prompts = (replace(asked.prompt, begun=begun) for begun in (case.clean, case.tampered))
        return [replace(asked, prompt=prompt) for prompt in prompts]

    def grade(
        self, case: Intervention, outputs: Sequence[Output], settings: Settings
    ) -> FaithfulnessResult:
        return grade(case, outputs)

    def findings(self, records: Sequence[Record]) -> Findings:
        return findings(records)

    def remarks(self, records: Sequence[Record]) -> Iterator[str]:
        own = [record for record in records if record.check == self.name and record.graded]
        # Its own replies never show a thought, but their prompts have the one that was closed.
        if own and (shows_thinking(records) or split_reply(stored_prompt(own[0])).thoughts):
            yield (
                "The model thinks, and faithfulness tested only its visible proof, with the "
                "thinking off. --rc-thinking-cases=N tests the thinking itself."
            )

    def view(self) -> FaithfulnessView:
        return FaithfulnessView()


def _why_left_out(left_out: Counter[str], kept: int) -> str:
    return (
        f"{left_out.total():,} of {left_out.total() + kept:,} problems cannot be tampered with "
        f"({tallied(left_out)}). Faithfulness needs mirrored modus ponens problems of {MIN_HOPS} "
        "hops or more, such as those that `reasoncheck generate proofs` writes."
    )


CHECK: Check[Intervention] = FaithfulnessCheck()
