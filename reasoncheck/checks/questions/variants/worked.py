"""A worked solution with GSM8K's steps, such as <<3*4=12>>, which can be computed again."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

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
        return f"<<{self.form.format(*map(plain, operands))}={plain(self.values(operands)[-1])}>>"


def value_of(number: str) -> Fraction:
    return Fraction(number.replace(",", ""))


def plain(value: Fraction) -> str:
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


def prose_of(solution: str) -> str:
    return _STEP.sub(" ", solution.partition("####")[0])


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
