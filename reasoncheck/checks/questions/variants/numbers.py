"""A word problem with other numbers, and its key computed again.

A solution says what is calculated, but not where each operand comes from. That is worked out from
the values, and whatever is in doubt keeps its value, since a wrong key is worse than no variant.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from reasoncheck.checks.questions.variants.quantities import (
    Stated,
    implied_by,
    spelled_in,
    stated_in,
)
from reasoncheck.checks.questions.variants.worked import (
    NUMBER,
    Step,
    plain,
    prose_of,
    steps_of,
    value_of,
)
from reasoncheck.core.dice import Dice

_TRIES = 200
_LONGEST_QUESTION, _MOST_NUMBERS = 3000, 20
# A number that may also be a count of things that the question lists, or a constant that it omits.
_COMMON = {*range(13), 14, 16, 24, 25, 30, 31, 50, 52, 60, 100, 365, 1000}
# No number may cross one of these where the question speaks of its unit, such as hours.
_LIMITS = {7, 12, 24, 31, 52, 60, 100, 365}
# The solution then rests on a choice or a rounding that its steps do not show.
_DECIDES = re.compile(
    r"\b(?:round(?:ed|ing)?(?!.trip)|nearest|approximately|maxim\w+|minim\w+|at (?:least|most)"
    r"|whichever|cheapest|fewest|remainder(?! of| at)|whole number)\b",
    re.IGNORECASE,
)


class Renumbered(NamedTuple):
    question: str
    answer: str
    solution: str


@dataclass(frozen=True)
class _Problem:
    """Each operand is known by its old value. Those in `held` keep it, wherever they come from."""

    steps: Sequence[Step]
    results: Sequence[Fraction]
    known: frozenset[Fraction]
    held: frozenset[Fraction]

    def solved(self, changes: Mapping[Fraction, Fraction]) -> dict[Fraction, Fraction] | None:
        """The new value of every old one, or None if the problem would not be the same problem."""
        new = {value: value for value in self.known} | dict(changes)
        for step, result in zip(self.steps, self.results, strict=True):
            try:
                values = step.values([new[operand] for operand in step.operands])
            except ZeroDivisionError:
                return None
            if not all(map(_is_alike, step.values(step.operands), values)):
                return None
            if new.setdefault(result, result if result in self.held else values[-1]) != values[-1]:
                return None
        # A part must stay less than its whole, and a day's hours fewer than 24.
        in_order = (new[old] for old in sorted(new))
        return new if all(low < high for low, high in pairwise(in_order)) else None


def renumbered(question: str, solution: str, answer: str, dice: Dice) -> Renumbered | None:
    """None unless the solution's steps give the key, and sound numbers give another."""
    steps = steps_of(solution)
    if not steps or len(question) > _LONGEST_QUESTION or _DECIDES.search(question):
        return None
    key, stated = value_of(answer), stated_in(question)
    problem = _traced(question, stated, steps, prose_of(solution))
    if not problem or problem.results[-1] != key:
        return None
    free = [number for number in stated if number.is_amount and number.value not in problem.held]
    others = {number.value: _like(number, question) for number in free}
    for attempt in range(_TRIES if free else 0):
        # As the tries go on, more of the numbers stay as they are.
        changes = {
            old: Fraction(dice.pick(values))
            for old, values in others.items()
            if values and dice.fraction() > 0.7 * attempt / _TRIES
        }
        if (new := problem.solved(changes)) and new[key] != key:
            for number in reversed(free):
                question = _with(question, number, new[number.value])
            lines = [step.written([new[operand] for operand in step.operands]) for step in steps]
            return Renumbered(
                question, plain(new[key]), "\n".join([*lines, f"#### {plain(new[key])}"])
            )
    return None


def _traced(question: str, stated: list[Stated], steps: list[Step], prose: str) -> _Problem | None:
    """None if the solution has a number from nowhere, or leaves out one of the question's.

    Either could depend on a number that is changed, by a calculation that is not written down.
    """
    spelled, implied = spelled_in(question), implied_by(question)
    given = Counter([*(form for number in stated for form in number.forms), *spelled])
    results = [step.values(step.operands)[-1] for step in steps]
    uses = Counter(operand for step in steps for operand in step.operands)
    known = {*given, *implied}
    if (
        len(stated) > _MOST_NUMBERS
        or any(set(step.operands) - known - set(results[:at]) for at, step in enumerate(steps))
        or set(map(value_of, NUMBER.findall(prose))) - known - set(results)
        or any(number.forms.isdisjoint(uses) for number in stated)
        or any(value > 3 and value not in uses for value in spelled)
        or any(result not in uses for result in results[:-1])
    ):
        return None
    held = {
        *implied,
        *(value for value, count in (given + Counter(results)).items() if count > 1),
        *(value for value, count in uses.items() if count > 1 and value in _COMMON),
        *_counts(steps, uses),
        *_related([*(number.value for number in stated), *spelled]),
    }
    bounds = {*(number.value for number in stated), *spelled, *(known & uses.keys())}
    return _Problem(steps, results, frozenset(bounds | implied & _LIMITS), frozenset(held))


def _counts(steps: Sequence[Step], uses: Mapping[Fraction, int]) -> Iterator[Fraction]:
    """Numbers that may say how long the solution is, as the 4 of "the mean of 4 days" does."""
    sums = [step.form.count("+") for step in steps]
    yield from (Fraction(count + 1) for count in sums if count > 1)
    # A step that is taken again and again, such as doubling each day.
    yield from (Fraction(count + more) for count in uses.values() if count > 2 for more in (0, 1))
    for step in steps:
        before = step.form.split("{}")
        divisors = (n for n, text in zip(step.operands, before, strict=False) if "/" in text)
        yield from (divisor for divisor in divisors if divisor <= sum(sums) + 1)


def _related(values: Sequence[Fraction]) -> Iterator[Fraction]:
    """Numbers that add or multiply up to another, which the question may say that they do."""
    for some in (*combinations(values, 2), *combinations(values, 3)):
        totals = {sum(some), some[0] * some[1]} if len(some) == 2 else {sum(some)}
        if found := totals.intersection(values).difference(some):
            yield from (*some, *map(Fraction, found))


def _like(number: Stated, question: str) -> list[int]:
    """Numbers within 30% of it, or within 2, that are as long and about as round."""
    old = int(number.value)
    grains = (size * 10**power for power in range(15) for size in (1, 5))
    grain = max(size for size in grains if size == 1 or (old % size == 0 and 4 * size <= old))
    reach = min(max(2, int(0.3 * old / grain)) if grain == 1 else int(0.3 * old / grain), 30)
    near = [old + n * grain for n in range(-reach, reach + 1) if n]
    if re.search(r"\b[Aa]n? \$?$", question[: number.start]):
        near = [new for new in near if _takes_an(new) == _takes_an(old)]
    return [new for new in near if new > 1 and len(str(new)) == len(str(old))]


def _takes_an(number: int) -> bool:
    return re.fullmatch(r"8\d*|1[18](?:\d{3})*", str(number)) is not None


def _is_alike(old: Fraction, new: Fraction) -> bool:
    """Whether it has the same sign, a like size, and no more decimals than before."""
    if not old:
        return not new
    places = next((10**n for n in range(5) if (old * 10**n).denominator == 1), old.denominator)
    return (new * places).denominator == 1 and Fraction(1, 2) <= new / old <= 2


def _with(question: str, number: Stated, value: Fraction) -> str:
    """The question with the value in the number's place, with its commas and its cents."""
    whole, point, cents = question[number.start : number.end].partition(".")
    text = format(int(value), "," * ("," in whole)) + point + cents
    return question[: number.start] + text + question[number.end :]
