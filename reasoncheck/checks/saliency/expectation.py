"""An expectation: in one question of a pair, the term should weigh more than the other words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from reasoncheck.cases.sampling import BaselineCases, sample_units
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair, pair_from_row
from reasoncheck.checks.saliency.options import PAIRS_BY_SUITE, SaliencyOptions
from reasoncheck.checks.saliency.partitions import (
    JUDGED,
    QuestionWord,
    partition_words,
    template_of,
)
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings


@dataclass(frozen=True)
class Expectation:
    pair: Pair
    flipped: bool

    @property
    def id(self) -> str:
        return f"{self.pair.id}-{self._side}"

    @property
    def label(self) -> str:
        return self.id + self.pair.label.removeprefix(self.pair.id)

    @property
    def unit(self) -> str:
        return self.pair.unit

    @property
    def content(self) -> tuple[str, ...]:
        return *self.pair.content, self._side, digest(self.pair.partitions)

    @property
    def question(self) -> str:
        return self.pair.wording(self.flipped)

    @cached_property
    def words(self) -> tuple[QuestionWord, ...]:
        return partition_words(self.pair, self.flipped)

    @property
    def template(self) -> str:
        """The same for both questions of a pair, and for pairs that differ only in names."""
        return template_of(self.pair)

    @property
    def obstacle(self) -> str | None:
        """Why the question has no two partitions to compare, if it has none."""
        if not set(JUDGED) <= {word.partition for word in self.words}:
            return "no term, or no other word to weigh it against"
        states_negative = (self.pair.partitions or {}).get("negative") is not None
        if not states_negative and not self.pair.entity_spans(self.flipped):
            return "the entities are not in the question"
        return None

    @property
    def _side(self) -> str:
        return "flipped" if self.flipped else "original"

    def to_row(self) -> Json:
        """`pair` and `flipped` are the case. The rest is there for whoever reads the record."""
        answer, other = self.pair.entities(self.flipped)
        return {
            "id": self.id,
            "pair": self.pair.to_row(),
            "flipped": self.flipped,
            "question": self.question,
            "term": self.pair.term_of(self.flipped),
            "answer": answer,
            "other": other,
            "template": self.template,
        }


def expectation_from_row(row: Row) -> Expectation:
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


def load_expectations(settings: Settings, work: Path) -> CaseSet[Expectation]:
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

    units, obstacles = _survey(load_pairs(settings, work).cases)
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
    plain = replace(pair, controls=(), reordered=())
    return [Expectation(plain, False), Expectation(plain, True)]


def _survey(pairs: Iterable[Pair]) -> tuple[list[str], dict[str, str]]:
    """Each pair's unit, and what stands in the way of those that cannot be tested."""
    units, obstacles = [], {}
    for pair in pairs:
        units.append(pair.unit)
        for case in _both(pair):
            if obstacle := case.obstacle:
                obstacles[pair.unit] = obstacle
    return units, obstacles
