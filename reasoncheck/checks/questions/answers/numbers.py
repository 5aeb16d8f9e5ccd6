"""Reading a number out of a sentence that may hold several."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd

from reasoncheck.checks.questions.answers.prose import (
    ASIDE,
    CONCLUDES,
    HEDGE,
    Reader,
    stands,
    words,
)
from reasoncheck.checks.questions.answers.quantities import (
    UNITS,
    Quantity,
    in_figures,
    quantities,
    quantity_of,
)

_YIELDS = re.compile(
    r"[=≈→⇒]|\b(?:equals|(?:simplifies|reduces|comes|rounds(?: up| down)?) to|gives|leaves|makes"
    r"|so|total of)\b"
)
_REASON = re.compile(r"(?<=\w)\W*? (?:because|since|which|that is|i\.e\.|rather than|instead of) ")
_OPERATOR = r"(?:[+×÷^√±_]|(?<!\*)\*(?!\*)|\\[a-z]+|\b(?:plus|minus|divided by|sqrt)\b)"
_OPERAND_AFTER = re.compile(rf"(?:{_OPERATOR}|[\w)}}] ?[-–/]|\d:|\d (?:x|times))[ ({{$]*$")
_OPERAND_BEFORE = re.compile(
    rf"[ )}}]*(?:{_OPERATOR} ?[^\s.,]|(?:[-–/x]|times) ?[$(\d]|\\|π|pi\b)|[(²³]|:\d|![^\s]"
)
_BOUND = re.compile(r"(?:\b(?:not|than|least|most|between|over|under)|[<>≤≥≠]|\\[lgn]eq?)[ *$]*$")
_RANGE = re.compile(r" ?(?:[-–]|to) ?")
_CHECKS = re.compile(
    r"\W*(?:(?:let|to|we|double|quick|sanity)\W+(?:\w+ )?)?(?:check|verif|note)", re.I
)
_PLANS = re.compile(r"\W*(?:\w+,? )?(?:let(?:'s| me| us)(?! know)|(?:we|i) (?:need|have) to)", re.I)
_REWRITE = re.compile(
    r"simplif|simplest|lowest terms|reduce|convert|\bas an? (?:\w+ )?(?:frac|dec|perc)", re.I
)
_LAST_FEW = 4


class Numbers(Reader):
    def __init__(self, accepted: Sequence[str], question: str) -> None:
        super().__init__(question)
        self.keys = [key for key in map(quantity_of, accepted) if key]
        self.spellings = [in_figures(key.strip("$ ")) for key in accepted]
        self.working = ""

    def is_right(self, answer: str) -> bool:
        said = quantity_of(answer)
        if not said or (answer not in self.spellings and self._is_undone(answer)):
            return False
        # "5 million" answers a question that asks for millions.
        in_scale = (
            said._replace(scale=1) if re.search(r"illions|thousands|dozen", self.asked) else said
        )
        return any(key.equals(said) or key.equals(in_scale) for key in self.keys)

    def _is_undone(self, answer: str) -> bool:
        """Whether a number that was to be simplified or converted was not."""
        if not _REWRITE.search(self.question) or not re.search(r"[./%]", answer):
            return False
        fraction = re.fullmatch(r"-?(\d+)/(\d+)", answer)
        is_reducible = fraction is not None and gcd(*map(int, fraction.groups())) > 1
        return is_reducible or any(self._figures[q.start : q.end] == answer for q in self._given)

    @cached_property
    def _figures(self) -> str:
        return in_figures(self.question)

    @cached_property
    def _given(self) -> list[Quantity]:
        return list(quantities(self._figures))

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """The result of the last step, unless the reply opens with a number and then explains."""
        self.working = "\n".join(statements)
        steps = list(statements)
        checks = [at for at, step in enumerate(steps) if at and _CHECKS.match(step)]
        if checks and (checks[-1] == len(steps) - 1 or not CONCLUDES.search(steps[-1])):
            steps = steps[: checks[-1]]
        if len(steps) > 1 and quantity_of(steps[0]):
            return self.offered(steps[0], False) + [
                step for step in steps[1:2] if quantity_of(step)
            ]
        restated: list[str] = []
        for step in steps[: -_LAST_FEW - 1 : -1]:
            found = self.offered(step, False)
            if not found and (_PLANS.match(step) or "=" in step):
                break
            is_new = not all(self._is_given(said) for said in map(quantity_of, found) if said)
            if found and (is_new or "=" in step or CONCLUDES.search(step) or quantity_of(step)):
                return found
            restated = restated or found
        return restated

    def offered(self, sentence: str, marked: bool) -> list[str]:
        text = in_figures(sentence)
        text = text if ASIDE.match(f" {text}") else ASIDE.sub("", text)
        text = re.sub(r"\$([^$]*\d[^$ ]*)\$(?!\d)|\b[a-zA-Z] ?= ?(?=.* or )", r"\1", text)
        found = self._candidates(text)
        if len(found) > 1 and not any(self._hedges(text, *two) for two in pairwise(found)):
            for test in self._signs_of_the_answer(text):
                found = [said for said in found if test(said)] or found
                if len(found) == 1:
                    break
        by_value = {said.value: text[said.start : said.end] for said in reversed(found)}
        return list(by_value.values())

    def _candidates(self, text: str) -> list[Quantity]:
        """The numbers that are stated, and are no part of a sum or a bound."""
        return [
            said
            for said in quantities(text)
            if not _OPERAND_AFTER.search(text[max(said.start - 14, 0) : said.start])
            and not _OPERAND_BEFORE.match(text, said.end)
            and not _BOUND.search(text[max(said.start - 12, 0) : said.start])
            and stands(text, said.start, said.end)
        ]

    def _hedges(self, text: str, one: Quantity, other: Quantity) -> bool:
        """ "12 or 13" is a hedge, and "540 seconds, or 9 minutes" says one thing twice."""
        between = text[one.end : other.start].strip().removeprefix(one.word)
        is_joined = HEDGE.fullmatch(between) or _RANGE.fullmatch(between)
        is_restated = one.unit and other.unit and one.unit != other.unit
        is_listed = (
            "or" not in between.split() and one.word != other.word and one.word and other.word
        )
        return bool(is_joined and one.value != other.value and not (is_restated or is_listed))

    def _signs_of_the_answer(self, text: str) -> list[Callable[[Quantity], object]]:
        """What tells the answer from a sentence's other numbers, the surest first."""
        reason = _REASON.search(text)
        asked = re.search(r"\b(?:many|much|in) ((?:\w+ ?){1,3})", self.asked.lower())
        counted = {
            UNITS.get(word.removesuffix("s"), word) for word in words(asked[1] if asked else "")
        }
        last = max((found.end() for found in _YIELDS.finditer(text)), default=0)
        return [
            lambda said: not reason or said.end <= reason.end() or last > reason.start(),
            lambda said: (
                said.start >= last and (not reason or _YIELDS.match(text, reason.end()) or 1)
            ),
            lambda said: text.count("**", 0, said.start) % 2,
            lambda said: not self._is_given(said),
            lambda said: (said.unit or said.word) in counted,
            lambda said: all(said[:3] != given[:3] for given in self._given),
            lambda said: re.match(
                r" ?(?:\w+ )?(?:in (?:total|all)|altogether|total)", text[said.end :]
            ),
            lambda said: (
                self._is_given(said) and f"= {text[said.start : said.end]}" in self.working
            ),
        ]

    def _is_given(self, said: Quantity) -> bool:
        return any(said.figure == given.figure for given in self._given)
