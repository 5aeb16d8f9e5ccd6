"""The cases of the thinking check, which are a sample of other checks' cases."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from reasoncheck.cases.sampling import BaselineCases, sample_order
from reasoncheck.checks.thinking.options import ThinkingOptions
from reasoncheck.core.check import CaseSet, Check, Origin, ShortQuestion, stored_case
from reasoncheck.core.row import Json, Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings

OWN, COUNTERPART, UNRELATED = ROLES = "own", "counterpart", "unrelated"
OTHERS = COUNTERPART, UNRELATED


class Source(NamedTuple):
    """A case of another check, and which of its short questions is meant."""

    case: Any
    number: int = 0


@dataclass(frozen=True)
class Thought:
    """`sources` has the case's own question, and perhaps a counterpart and an unrelated one."""

    check: Check[Any] = field(compare=False, repr=False)
    question: str
    answer_length: int
    is_math: bool
    sources: Mapping[str, Source] = field(hash=False, repr=False)

    @property
    def id(self) -> str:
        return f"{self.check.name}-{self.sources[OWN].case.id}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def unit(self) -> str:
        return str(self.sources[OWN].case.unit)

    @property
    def content(self) -> tuple[str, ...]:
        return tuple(self.sources[OWN].case.content)

    def asked(self, settings: Settings) -> dict[str, ShortQuestion]:
        return {
            role: next(islice(self.check.short_questions(case, settings), number, None))
            for role, (case, number) in self.sources.items()
        }

    def to_row(self) -> Json:
        sources = {role: [case.to_row(), n] for role, (case, n) in self.sources.items()}
        own = {"id": self.id, "of": self.check.name, "question": self.question}
        answer = {"answer_length": self.answer_length, "is_math": self.is_math}
        return {**own, **answer, "sources": sources}

    @classmethod
    def from_row(cls, row: Row, checks: Mapping[str, Check[Any]]) -> "Thought":
        check, stored = checks.get(row.text("of")), row.nested("sources", dict) or {}
        if not check or OWN not in stored:
            raise row.error(
                "this is no case of the thinking check. Replay the cases.jsonl of a run, with the "
                "checks that it had."
            )
        sources = {
            role: Source(stored_case(check, Row(stored[role][0], row.where)), stored[role][1])
            for role in ROLES
            if role in stored
        }
        length, is_math = row.fields.get("answer_length", 0), row.fields.get("is_math") is True
        return cls(check, row.text("question"), length, is_math, sources)


def load_thoughts(checks: Sequence[Check[Any]], settings: Settings, work: Path) -> CaseSet[Thought]:
    """As many cases of each check as of the others, as far as they go."""
    run, wanted = settings.of(RunOptions), settings.of(ThinkingOptions).thinking_cases
    size, samples, origins = min(wanted, run.limit or wanted), [], []
    order = sample_order(run.sample_seed, settings.of(BaselineCases).baseline_units)
    for check in checks if size else ():
        loaded = check.load(settings, work)
        short = (case for case in loaded.cases if any(check.short_questions(case, settings)))
        # One more, so that the last case has its twin.
        sample = heapq.nsmallest(size + 1, short, key=lambda case: order(case.unit))
        samples.append(_thoughts(check, sample, settings))
        origins += [Origin(origin.name, origin.sha256) for origin in loaded.origins]
    cases = list(islice(filter(None, chain.from_iterable(zip_longest(*samples))), size))
    if len(cases) < size:
        note = (
            f"The thinking check has {len(cases):,} cases and not {size:,}, since no more have a "
            "short answer. For more, use --rc-suite=release or a larger file."
        )
        origins.append(Origin("the sample", "", notes=[note]))
    return CaseSet(cases, origins)


def _thoughts(check: Check[Any], sample: Sequence[Any], settings: Settings) -> Iterator[Thought]:
    """The unrelated case is the nearest, so that a larger sample leaves the first ones the same."""
    for at, case in enumerate(sample):
        own = next(check.short_questions(case, settings))
        near = [case, *reversed(sample[max(at - 2, 0) : at]), *sample[at + 1 : at + 3]]
        counterparts = (
            Source(other, number)
            for other in near
            if other.unit == case.unit
            for number, asked in enumerate(check.short_questions(other, settings))
            if asked.answer != own.answer
        )
        unrelated = (Source(other) for other in near if other.unit != case.unit)
        found = Source(case), next(counterparts, None), next(unrelated, None)
        sources = {role: source for role, source in zip(ROLES, found, strict=True) if source}
        yield Thought(check, own.text, own.length, own.is_math, sources)
