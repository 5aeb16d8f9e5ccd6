"""The metrics of the proofs check."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from reasoncheck.checks.depth import Ladder
from reasoncheck.checks.proofs import diagnosis
from reasoncheck.checks.proofs.chance import answer_chance
from reasoncheck.checks.proofs.generator.recipe import SUITES
from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Level
from reasoncheck.checks.proofs.options import MODUS_PONENS
from reasoncheck.core.metric import Breakdown, Metric, Observation, Observe, each
from reasoncheck.core.record import Record


def _rung(record: Record) -> int | None:
    return record["hops"] if record["rule"] == MODUS_PONENS and record["twin"] else None


# The mirrored modus ponens problems are a ladder, which gives `proofs.depth`.
LADDER = Ladder(
    "proofs",
    "hops",
    SUITES["hard"].hops,
    length_of=_rung,
    chance=lambda record: record["random_walk"],
    is_cut_off=lambda record: record["truncated"],
)
WALK = "random walk"


def twins(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Each pair of twins of which both were graded, once."""
    by_id = {record.id: record for record in records}
    for record in records:
        other = by_id.get(record["twin"])
        if other and record.id < other.id and other["twin"] == record.id:
            yield record, other


def is_right(record: Record) -> bool:
    return _is_sound(record) and record["answer_correct"] is not False


def has_unfounded(record: Record) -> bool:
    """The first release's records lack the field until they are graded again."""
    return bool(record.data.get("unfounded"))


def random_walk(records: Sequence[Record]) -> Mapping[str, float]:
    return {WALK: fmean(record["random_walk"] for record in records)} if records else {}


def _is_strict(record: Record) -> bool:
    return bool(record["verdict"] == Level.STRICT.text)


def _is_sound(record: Record) -> bool:
    return _is_strict(record) and not has_unfounded(record)


def _has_answer(record: Record) -> bool:
    return record["answer_correct"] is not None


def _branched(record: Record) -> bool:
    return diagnosis.WRONG_BRANCH in record["diagnoses"]


def _reaches(level: Level) -> Observe:
    return each(lambda record: Level[record["verdict"].upper()] >= level)


def _shows(name: str, meaning: str, of: Callable[[Record], bool] | None = None) -> Metric:
    """How often a diagnosis holds. Most are faults, so that fewer is better."""
    observe = each(lambda record: name in record["diagnoses"], of)
    is_fault = name not in (diagnosis.BACKTRACKED, diagnosis.RIGHT_ANSWER_INVALID_PROOF)
    return Metric(f"proofs.{name}", meaning, observe, better="lower" if is_fault else None)


def _both_right(records: Sequence[Record]) -> Iterator[Observation]:
    for one, other in twins(records):
        yield Observation(one.id, one.unit, is_right(one) and is_right(other))


def _two_walks(records: Sequence[Record]) -> Mapping[str, float]:
    chances = [one["random_walk"] * other["random_walk"] for one, other in twins(records)]
    return {WALK: fmean(chances)} if chances else {}


def _first_mistake(kind: str, how: str) -> Metric:
    observe = each(lambda record: record["first_mistake"] == kind)
    meaning = f"proofs that first go wrong by {how}"
    return Metric(f"proofs.first_mistake_{kind}", meaning, observe, better="lower")


METRICS = (
    Metric(
        "proofs.accuracy",
        "strictly valid proofs with no unfounded claim and the right answer",
        each(is_right),
        headline=True,
        chance=random_walk,
    ),
    Metric(
        "proofs.consistency", "twins that both pass", _both_right, headline=True, chance=_two_walks
    ),
    Metric(
        "proofs.flawless",
        "strictly valid proofs with no mistake on the way",
        each(lambda record: _is_sound(record) and not record["first_mistake"]),
        chance=random_walk,
    ),
    Metric(
        "proofs.strict_accuracy",
        "strictly valid proofs",
        _reaches(Level.STRICT),
        chance=random_walk,
    ),
    Metric(
        "proofs.skip_accuracy", "valid proofs, skipped steps allowed", _reaches(Level.NON_ATOMIC)
    ),
    Metric(
        "proofs.valid_accuracy",
        "valid proofs, skipped steps and derived rules allowed",
        _reaches(Level.DERIVED_RULE),
        headline=True,
    ),
    Metric(
        "proofs.answer_accuracy",
        "right final answers, whatever the proof",
        each(lambda record: record["answer_correct"], _has_answer),
        headline=True,
        chance=answer_chance,
    ),
    LADDER.metric,
    Metric(
        "proofs.readable",
        "replies with steps, most of them statements in the problem's words",
        each(lambda record: record["readable"]),
    ),
    Metric(
        "proofs.truncated",
        "replies cut off before their answer",
        each(lambda record: record["truncated"]),
        better="lower",
    ),
    _first_mistake(labels.WRONG_BRANCH, "taking a wrong branch"),
    _first_mistake(labels.NON_ATOMIC, "skipping a step"),
    _first_mistake(labels.DERIVED_RULE, "stating a rule that only follows from others"),
    _first_mistake(labels.INVALID, "an invalid or unreadable step"),
    _shows(diagnosis.WRONG_BRANCH, "proofs that take a wrong branch at any point"),
    _shows(
        diagnosis.BACKTRACKED,
        "proofs with a wrong branch that later deduce a step of the gold proof",
        _branched,
    ),
    Metric(
        "proofs.recovered",
        "proofs with a wrong branch that are strictly valid all the same",
        each(_is_strict, _branched),
        better=None,
    ),
    _shows(
        diagnosis.DIFFERENT_STATEMENT,
        "proofs that end on another statement than the one asked about",
    ),
    _shows(diagnosis.RECITED, "proofs that recite the context without deducing anything"),
    _shows(
        diagnosis.CONTRADICTS_PROOF,
        "final answers that contradict the reply's own conclusion",
        _has_answer,
    ),
    _shows(diagnosis.RIGHT_ANSWER_INVALID_PROOF, "right answers on an invalid proof", _has_answer),
    _shows(diagnosis.LEAP, "replies that leap to a conclusion before using any rule that it needs"),
)

_ALL = tuple(metric.name for metric in METRICS)
_MAIN = ("accuracy", "consistency", "strict_accuracy", "valid_accuracy", "answer_accuracy")

BREAKDOWNS = (
    Breakdown("hops", lambda record: str(record["hops"]), _ALL),
    Breakdown("rule", lambda record: record["rule"], _ALL),
    Breakdown(
        "shots",
        lambda record: str(record["shot_set"]) if record["shot_set"] else None,
        tuple(f"proofs.{name}" for name in _MAIN),
    ),
)
