"""Plain sentences on how a model's proofs fail."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from reasoncheck.checks.proofs import diagnosis
from reasoncheck.checks.proofs.files import LAST_BEFORE_CUT
from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.reading import INCONSISTENT_CONTEXT, LOOSE_GOLD
from reasoncheck.checks.proofs.metrics import WALK, has_unfounded, is_right, random_walk, twins
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record

_MISTAKES = {
    labels.WRONG_BRANCH: "a wrong branch",
    labels.NON_ATOMIC: "a skipped step",
    labels.DERIVED_RULE: "a rule that only follows from others",
    labels.INVALID: "an invalid step",
}
_DIAGNOSES = {
    diagnosis.RIGHT_ANSWER_INVALID_PROOF: "gave the right answer on an invalid proof",
    diagnosis.CONTRADICTS_PROOF: "gave an answer that its own proof contradicts",
    diagnosis.DIFFERENT_STATEMENT: "ended on a statement that was not asked about",
    diagnosis.LEAP: "leapt straight to a conclusion",
    diagnosis.RECITED: "recited the context",
}
_FLAGS = {
    INCONSISTENT_CONTEXT: "The context contradicts itself in {}; nothing was derived from that.",
    LAST_BEFORE_CUT: "A log ends in the middle of a trial, which was left out.",
    LOOSE_GOLD: "The reference proof skips steps in {}, so a needed step may be called irrelevant.",
}


def findings(records: Sequence[Record]) -> Findings:
    mistakes = Counter(record["first_mistake"] for record in records)
    diagnoses = Counter(name for record in records for name in record["diagnoses"])
    flags = Counter(flag for record in records for flag in record["flags"])
    sentences = (
        *_mistakes(mistakes, diagnoses),
        *_against_chance(records),
        *_diagnoses(diagnoses, len(records)),
        *_unfounded(records),
        *_twins(records),
        *_shot_sets(records),
        *_unusable(records),
        *(text.format(_some(flags[f], "problem")) for f, text in _FLAGS.items() if flags[f]),
    )
    figures = {
        "first_mistakes": {
            **{kind: mistakes[kind] for kind in labels.MISTAKES},
            "none": mistakes[None],
        },
        "diagnoses": dict(sorted(diagnoses.items())),
        "flags": dict(sorted(flags.items())),
        "random_walk": random_walk(records)[WALK],
        **{
            f"random_walk_by_{key}": {
                str(value): random_walk(group)[WALK] for value, group in _groups(records, key)
            }
            for key in ("hops", "rule")
        },
    }
    return Findings(sentences, figures)


def _against_chance(records: Sequence[Record]) -> Iterator[str]:
    yield (
        f"The model passed {sum(map(is_right, records)):,} of {_some(len(records), 'problem')} "
        f"({_accuracy(records):.1%}). Following the rules at random would pass "
        f"{random_walk(records)[WALK]:.1%}."
    )
    by_hops = _groups(records, "hops")
    (fewest, easy), (most, hard) = by_hops[0], by_hops[-1]
    if _accuracy(easy) != _accuracy(hard):
        yield (
            f"It passed {_accuracy(easy):.0%} at {_some(fewest, 'hop')} "
            f"and {_accuracy(hard):.0%} at {most}."
        )


def _mistakes(mistakes: Counter[str | None], diagnoses: Counter[str]) -> Iterator[str]:
    kinds = sorted(filter(mistakes.get, labels.MISTAKES), key=lambda kind: -mistakes[kind])
    if kinds:
        parts = [f"{_MISTAKES[kind]} in {mistakes[kind]:,}" for kind in kinds]
        total = _some(sum(mistakes[kind] for kind in kinds), "proof")
        yield f"Of {total} with a mistake, the first mistake was {_listed(parts)}."
    if branched := diagnoses[diagnosis.WRONG_BRANCH]:
        yield (
            f"It took a wrong branch in {_some(branched, 'proof')}, "
            f"and backtracked in {diagnoses[diagnosis.BACKTRACKED]:,}."
        )


def _diagnoses(diagnoses: Counter[str], total: int) -> Iterator[str]:
    parts = [
        f"{text} in {diagnoses[name]:,}" for name, text in _DIAGNOSES.items() if diagnoses[name]
    ]
    if parts:
        yield f"Of {_some(total, 'problem')}, it {_listed(parts)}."


def _unfounded(records: Sequence[Record]) -> Iterator[str]:
    strict = [r for r in records if r["verdict"] == "strict" and r["answer_correct"] is not False]
    if spoilt := sum(map(has_unfounded, strict)):
        yield (
            f"It failed {_some(spoilt, 'problem')} only because it left a false or unfounded "
            "claim standing beside a valid proof."
        )


def _twins(records: Sequence[Record]) -> Iterator[str]:
    answers = [(one["given_answer"], other["given_answer"]) for one, other in twins(records)]
    if same := sum(one is not None and one == other for one, other in answers):
        yield (
            f"It gave both twins the same answer in {same:,} of {_some(len(answers), 'pair')}. "
            "Twins are two problems that look alike and have opposite answers."
        )


def _shot_sets(records: Sequence[Record]) -> Iterator[str]:
    scores = [_accuracy(group) for _, group in _groups(records, "shot_set")]
    if len(scores) > 1:
        yield (
            f"Over {len(scores)} sets of worked examples, accuracy ran from {min(scores):.1%} "
            f"to {max(scores):.1%}."
        )


def _unusable(records: Sequence[Record]) -> Iterator[str]:
    if unread := sum(not record["readable"] for record in records):
        yield f"It wrote no readable proof in {_some(unread, 'problem')}."


def _groups(records: Sequence[Record], key: str) -> list[tuple[Any, list[Record]]]:
    groups = defaultdict(list)
    for record in records:
        if record[key] is not None:
            groups[record[key]].append(record)
    return sorted(groups.items())


def _accuracy(records: Sequence[Record]) -> float:
    return sum(map(is_right, records)) / len(records)


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
