"""A word problem with other numbers, and its key computed again from steps such as <<3*4=12>>.

A solution says what is calculated, but not where each operand comes from. That is worked out from
the values, and whatever is in doubt keeps its value, since a wrong key is worse than no variant.
"""

import ast
import operator
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from reasoncheck.checks.questions.answers.quantities import NUMBER_NAMES
from reasoncheck.core.dice import Dice

NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15})(?:\.\d{1,15})?|(?<![\w.])\.\d{1,15}")

_STEP = re.compile(r"<<([^<>]{1,200})>>")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MOST_STEPS = 20


@dataclass(frozen=True)
class Step:
    """`form` is the calculation with `{}` for each of its `operands`."""

    form: str
    tree: ast.expr
    operands: tuple[Fraction, ...]

    def values(self, operands: Sequence[Fraction]) -> list[Fraction]:
        """What each of its operations gives with these operands. The last is the result."""
        seen: list[Fraction] = []
        _compute(self.tree, iter(operands), seen)
        return seen

    def written(self, operands: Sequence[Fraction]) -> str:
        calculation = self.form.format(*map(digits_of, operands))
        return f"<<{calculation}={digits_of(self.values(operands)[-1])}>>"


def value_of(number: str) -> Fraction:
    return Fraction(number.replace(",", ""))


def digits_of(value: Fraction) -> str:
    return str(value.numerator) if value.denominator == 1 else f"{float(value):.15g}"


def steps_of(solution: str) -> list[Step]:
    """Empty unless every calculation in the solution is a step, and each gives what it says."""
    lines = solution.partition("####")[0].splitlines()
    if any("=" in line and not _STEP.search(line) for line in lines):
        return []
    marked = _STEP.findall(solution)
    try:
        return list(map(_step, marked)) if len(marked) <= _MOST_STEPS else []
    except (ValueError, SyntaxError, ZeroDivisionError):
        return []


def _step(text: str) -> Step:
    calculation, _, result = text.partition("=")
    form = NUMBER.sub("{}", calculation)
    if not re.fullmatch(r"(?:[-+*/() ]|\{\})+", form) or not NUMBER.fullmatch(result.strip()):
        raise ValueError(text)
    tree = ast.parse(form.replace("{}", " n ").strip(), mode="eval").body
    step = Step(form, tree, tuple(map(value_of, NUMBER.findall(calculation))))
    if step.values(step.operands)[-1:] != [value_of(result.strip())]:
        raise ValueError(text)
    return step


def _compute(node: ast.expr, operands: Iterator[Fraction], seen: list[Fraction]) -> Fraction:
    if isinstance(node, ast.Name):
        return next(operands)
    if not isinstance(node, ast.BinOp) or type(node.op) not in _OPERATORS:
        raise ValueError("not one of the four operations")
    left, right = (_compute(side, operands, seen) for side in (node.left, node.right))
    seen.append(_OPERATORS[type(node.op)](left, right))
    return seen[-1]


_SPELLED = NUMBER_NAMES | {"hundred": 100, "thousand": 1000}
# What a word brings into a solution with no digit in the question.
_IMPLIED = {
    "half|halves|twice|doubl|pair|both|couple|twin|second|other|round.trip|back|each way": "2 .5",
    "thrice|tripl|third|trio": "3 2",
    "quarter|fourth|quadrupl": "4 .25 .75 25 3",
    "fifth|nickel": "5 .05",
    "sixth": "6",
    "eighth": "8",
    "tenth|dime|decade": "10 .1",
    "dozen": "12 6",
    "%|percent|cent|penn|meter|metre": "100 .01",
    "second|minute|hour": "60",
    "hour": "24",
    "week|(?:mon|tues|wednes|thurs|fri|satur|sun)day": "7 5 2",
    "month|january|february|april|june|july|august|\\w+ember|october": "4 12 28 30 31",
    "year|annual": "12 52 365",
    "inch|feet|foot|yard": "12 3 36",
    "ounce|oz|cup|pint|quart|gallon": "2 4 8 16",
    "kilo|milli|kg|km|ml|ton": "1000 2000",
    "leg|wheel|tire|paw|feet|wing|side|perimeter": "2 3 4 6 8",
}
# An amount that can be another stands apart from letters, fractions, times and percentages.
_BEFORE_AMOUNT = re.compile(r"(?:^|[\s(])[$£€]?$")
_AFTER_AMOUNT = re.compile(r"(?:-?[a-z]{3}|\s|[,.;?!)](?!\d)|/[a-z]|$)")
_IS_NO_AMOUNT = re.compile(
    r" ?(?:%|percent|per cent|[ap]\.?m\b|o.clock|degree|°|[-–/x×+*:=] ?[$\d]|\d|(?:to|or) \$?\d"
    r"|(?:and )?(?:a|one)[ -]half)",
    re.IGNORECASE,
)
_NUMBERS_A_THING = re.compile(
    r"(?:\b(?:grade|number|no\.|level|room|page|chapter|size|floor|day|week|year|step|round|may"
    r"|march|january|february|april|june|july|august|\w+ember|october)"
    r"|\d ?(?:[-–/x×+*:=]|to|or)) \$?$",
    re.IGNORECASE,
)
_CONVERTS = re.compile(r"[^.?!]*(?:=|\bequals?\b|\bequivalent\b)[^.?!]*")


class Stated(NamedTuple):
    """A number in digits. `is_amount` says that another whole number could stand in its place."""

    value: Fraction
    start: int
    end: int
    is_amount: bool
    is_percentage: bool

    @property
    def forms(self) -> set[Fraction]:
        """As a solution may use it: 20% also as 0.2, 0.8, 1.2, 80 or 120."""
        if not self.is_percentage:
            return {self.value}
        percentages = {self.value, 100 - self.value, 100 + self.value}
        return percentages | {percentage / 100 for percentage in percentages}


def stated_in(question: str) -> list[Stated]:
    converting = [range(*found.span()) for found in _CONVERTS.finditer(question)]
    numbers = []
    for found in NUMBER.finditer(question):
        value = value_of(found[0])
        before, after = question[: found.start()], question[found.end() :]
        is_year = re.fullmatch(r"(?:19|20)\d\d", found[0]) and not before.endswith("$")
        is_amount = (
            value.denominator == 1
            and value > 1
            and _BEFORE_AMOUNT.search(before[-2:])
            and _AFTER_AMOUNT.match(after)
            and not (is_year or _IS_NO_AMOUNT.match(after) or _NUMBERS_A_THING.search(before[-20:]))
            and not any(found.start() in sentence for sentence in converting)
        )
        is_percentage = re.match(r" ?(?:%|per ?cent)", after) is not None
        numbers.append(Stated(value, *found.span(), bool(is_amount), is_percentage))
    return numbers


def implied_by(question: str) -> set[Fraction]:
    """Constants that a solution may use, such as the 60 of an hour or the 8 of a spider's legs."""
    text = question.lower()
    found = (values for cue, values in _IMPLIED.items() if re.search(rf"(?<![a-z])(?:{cue})", text))
    return {Fraction(1), *(Fraction(value) for values in found for value in values.split())}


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
    problem = _traced(question, stated, steps, solution)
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
            answer = digits_of(new[key])
            return Renumbered(question, answer, "\n".join([*lines, f"#### {answer}"]))
    return None


def _traced(question: str, stated: list[Stated], steps: list[Step], worked: str) -> _Problem | None:
    """None if the solution has a number from nowhere, or leaves out one of the question's.

    Either could depend on a number that is changed, by a calculation that is not written down.
    """
    words, implied = re.findall(r"[a-z]+", question.lower()), implied_by(question)
    spelled = [Fraction(_SPELLED[word]) for word in words if word in _SPELLED]
    given = Counter([*(form for number in stated for form in number.forms), *spelled])
    results = [step.values(step.operands)[-1] for step in steps]
    uses = Counter(operand for step in steps for operand in step.operands)
    known, prose = {*given, *implied}, _STEP.sub(" ", worked.partition("####")[0])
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
