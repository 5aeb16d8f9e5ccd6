"""The saliency check: a question passes when its term weighs more than its other words."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reasoncheck.cases.sampling import BaselineCases, sample_units
from reasoncheck.checks.counterfactual.asking import question_request, shown_passage, with_controls
from reasoncheck.checks.counterfactual.grading import score
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair, pair_from_row
from reasoncheck.checks.saliency.expectation import JUDGED, Expectation
from reasoncheck.checks.saliency.metrics import BREAKDOWNS, METRICS
from reasoncheck.checks.saliency.options import FIXTURE, PAIRS_BY_SUITE, SaliencyOptions
from reasoncheck.checks.saliency.result import SaliencyResult, grade_attribution
from reasoncheck.checks.saliency.view import SaliencyView
from reasoncheck.core.check import CaseSet, Check, Origin, stored_output
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record
from reasoncheck.core.request import Attribute, Output, Request
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings


class Saliency(Check[Expectation]):
    """Two requests a case: the counterfactual check's own for that question, then its scores."""

    name = "saliency"
    fixture = FIXTURE
    rank = 3
    case_type = Expectation
    metrics = METRICS
    breakdowns = BREAKDOWNS

    def load(self, settings: Settings, work: Path) -> CaseSet[Expectation]:
        return _expectations(settings, work)

    def recognises(self, row: Row) -> bool:
        return "attribution" in row.fields and "pair" in row.fields

    def case_from_row(self, row: Row) -> Expectation:
        pair, flipped = row.nested("pair", dict), row.text("flipped").lower()
        if pair is None or flipped not in ("true", "false"):
            raise row.error(
                'a saliency case needs "pair", an object, and "flipped", true or false. '
                "Replay the cases.jsonl of a run."
            )
        case = Expectation(pair_from_row(Row(pair, row.where)), flipped == "true")
        try:
            obstacle = case.obstacle
        except UsageError as error:
            raise row.error(str(error)) from None
        if obstacle:
            raise row.error(f"this is no saliency case: {obstacle}. Leave it out.")
        return case

    def outputs_from_row(self, row: Row) -> Sequence[Output]:
        attribution = row.nested("attribution", dict)
        if attribution is None:
            raise row.error('"attribution" is missing. Replay the cases.jsonl of a run.')
        return [stored_output(row), Output(attribution=attribution)]

    def requests(self, case: Expectation, settings: Settings) -> Sequence[Request]:
        options = settings.of(SaliencyOptions)
        ask = question_request(case.pair, case.flipped, settings)
        answer, other = case.pair.entities(case.flipped)
        passage = shown_passage(case.pair, settings)
        attribute = Attribute(
            prompt=ask.prompt,
            question=case.question,
            words=tuple((word.start, word.end) for word in case.words),
            held=tuple(at for at, word in enumerate(case.words) if word.partition not in JUDGED),
            answer=answer,
            other=other,
            method=options.saliency_method,
            baseline=options.saliency_baseline,
            target=options.saliency_target,
            scope=options.saliency_scope,
            rule=options.saliency_rule,
            steps=options.saliency_steps,
            max_steps=options.saliency_max_steps,
            tolerance=options.saliency_tolerance,
            passage=passage if case.question.strip() in passage else "",
        )
        return [ask, attribute]

    def grade(
        self, case: Expectation, outputs: Sequence[Output], settings: Settings
    ) -> SaliencyResult:
        reply = score(case.pair, case.flipped, outputs[0], settings)
        return grade_attribution(case, reply, outputs[1].attribution, settings.of(SaliencyOptions))

    def findings(self, records: Sequence[Record]) -> Findings:
        from reasoncheck.checks.saliency.findings import findings_of

        return findings_of(records)

    def view(self) -> SaliencyView:
        return SaliencyView()


def _expectations(settings: Settings, work: Path) -> CaseSet[Expectation]:
    """Both questions of a seeded sample of the pairs, among those that `--rc-limit` keeps.

    The pairs are read twice, so that only the chosen ones are held.
    """
    run = settings.of(RunOptions)
    wanted = settings.of(SaliencyOptions).saliency_pairs
    if wanted is None and run.suite == "hard" and not settings.of(PairOptions).pairs:
        note = (
            "The hard suite has no saliency cases: its chains are to be worked through, and "
            "saliency explains an answer that is given at once. --rc-saliency-pairs=N tests N of "
            "them all the same."
        )
        return CaseSet([], [Origin("hard suite", digest(note), notes=(note,))])
    if wanted is None:
        wanted = PAIRS_BY_SUITE[run.suite] or PAIRS_BY_SUITE["release"]
    if not wanted:
        return CaseSet([], [])

    units, obstacles = [], {}
    for pair in load_pairs(settings, work).cases:
        units.append(pair.unit)
        for case in _both(pair):
            if obstacle := case.obstacle:
                obstacles[pair.unit] = obstacle
    first = settings.of(BaselineCases).baseline_units
    kept = sample_units(units, run.limit, run.sample_seed, first) if run.limit else set(units)
    chosen = sample_units(kept - obstacles.keys(), wanted, run.sample_seed, first)
    pairs = load_pairs(settings, work)
    cases = [case for pair in pairs.cases if pair.unit in chosen for case in _both(pair)]
    origins = list(pairs.origins)
    if obstacles:
        left_out = dict(Counter(obstacles.values()))
        unit, why = next(iter(obstacles.items()))
        note = (
            f"{len(obstacles):,} of {len(units):,} pairs cannot have saliency tests, such as "
            f'{unit} ({why}). Give such a pair its own "partitions".'
        )
        origins.append(Origin("saliency partitions", digest(obstacles), "", left_out, (note,)))
    return CaseSet(cases, origins)


def _both(pair: Pair) -> list[Expectation]:
    return [Expectation(with_controls(pair, ()), flipped) for flipped in (False, True)]


CHECK: Check[Expectation] = Saliency()
