"""The counterfactual check: a pair passes when both of its questions are answered correctly."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from reasoncheck.checks.counterfactual.asking import controlled, question_request
from reasoncheck.checks.counterfactual.building.layouts import finished_pair
from reasoncheck.checks.counterfactual.findings import findings_of
from reasoncheck.checks.counterfactual.grading import ENTITIES, PairResult, score
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.metrics import BREAKDOWNS, LADDER, METRICS
from reasoncheck.checks.counterfactual.options import FIXTURE
from reasoncheck.checks.counterfactual.pair import Pair, holds_pair
from reasoncheck.checks.counterfactual.smaller import smaller_pairs
from reasoncheck.checks.counterfactual.variants.variation import PairVariation, pair_variants
from reasoncheck.checks.counterfactual.view import PairView
from reasoncheck.core.check import CaseSet, Check, ShortQuestion, stored_output
from reasoncheck.core.digest import digest
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import Asking


class Counterfactual(Check[Pair]):
    """Requests go two by two, original then flipped: the pair itself, then each control."""

    name = "counterfactual"
    fixture = FIXTURE
    title = "Counterfactual pairs"
    rank = 1
    case_type = Pair
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def load(self, settings: Settings, work: Path) -> CaseSet[Pair]:
        return load_pairs(settings, work)

    def recognises(self, row: Row) -> bool:
        return holds_pair(row)

    def case_from_row(self, row: Row) -> Pair:
        return finished_pair(row)

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        asked = [row]
        for control in row.nested("controls", list) or ():
            replies = (row.nested("control_results", dict) or {}).get(str(control))
            if not isinstance(replies, dict):
                raise row.error(
                    f'"control_results" lacks the control "{control}". Add its outputs, or take '
                    'it out of "controls".'
                )
            asked.append(Row(replies, f"{row.where}, control {control}"))
        return [stored_output(part, side) for part in asked for side in ("", "flipped_")]

    def requests(self, case: Pair, settings: Settings) -> Sequence[Request]:
        return [
            question_request(pair, flipped, settings)
            for pair in (case, *controlled(case).values())
            for flipped in (False, True)
        ]

    def grade(self, case: Pair, outputs: Sequence[Output], settings: Settings) -> PairResult:
        def graded(pair: Pair, at: int, controls: dict[str, PairResult]) -> PairResult:
            original = score(pair, False, outputs[at], settings)
            flipped = score(pair, True, outputs[at + 1], settings)
            return PairResult(pair, original, flipped, controls)

        asked = enumerate(controlled(case).items(), start=1)
        return graded(case, 0, {name: graded(pair, 2 * n, {}) for n, (name, pair) in asked})

    def smaller(self, case: Pair) -> Iterator[Pair]:
        return smaller_pairs(case)

    def variants(self, case: Pair) -> dict[str, tuple[Asking, ...]]:
        return pair_variants(case)

    def variation(self) -> PairVariation:
        return PairVariation(self)

    def short_questions(self, case: Pair, settings: Settings) -> Iterator[ShortQuestion]:
        def read(flipped: bool, output: Output) -> tuple[str | None, bool]:
            scored = score(case, flipped, output, settings)
            return dict(zip(ENTITIES, names, strict=True)).get(scored.pick), scored.correct

        names = case.entities(False)
        # A model that ignores the comparative must score no better than a coin.
        for flipped in sorted((False, True), key=lambda side: digest(case.id, side)):
            text = f"{case.context}\n\n{case.wording(flipped)}".lstrip()
            request, length = question_request(case, flipped, settings), max(map(len, names))
            yield ShortQuestion(text, names[flipped], request, partial(read, flipped), 0.5, length)

    def findings(self, records: Sequence[Record]) -> Findings:
        return LADDER.with_findings(findings_of(records), records)

    def view(self) -> PairView:
        return PairView()


CHECK: Check[Pair] = Counterfactual()
