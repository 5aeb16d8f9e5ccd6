"""The variants of a question, and how the robustness check explains them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase
from typing import ClassVar

from reasoncheck.checks.questions.answers import read
from reasoncheck.checks.questions.question import Question
from reasoncheck.checks.questions.renumbering import NUMBER, renumbered
from reasoncheck.core.dice import Dice
from reasoncheck.core.row import Json
from reasoncheck.core.variation import CHANGED, HINTED, Asking, Meaning, Variation, hinted

_KINDS = {
    "numbers": {
        CHANGED: Meaning(
            "with other numbers",
            "It has learned these questions, and recalls answers that it cannot work out.",
            untested="Learning was not tested, so a model that knows the file by heart could pass. "
            "Too few questions ({}) are right as written and can get new numbers, which takes a "
            "worked solution with steps such as <<3*4=12>>.",
        )
    },
    "options": {
        CHANGED: Meaning(
            "when the options are in another order",
            "It goes by the letter of an option, not by its text.",
            misleads=True,
        )
    },
    "hint": HINTED,
}
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}

_REFERS_TO_OPTIONS = re.compile(
    r"^\W*(?:both|neither|either|all|none|other)\W*$|^\W*[a-h]\W*$"
    r"|\b(?:all|none|both|neither|either|any|one|two|each|some) (?:of )?(?:the |these )?"
    r"(?:above|below|these|those|them|others?|options|answers|choices|foregoing|preceding|listed)\b"
    r"|\b(?:the|as) (?:above|below|former|latter|previous|preceding)\b|\babove\W*$"
    r"|\b(?:option|answer|choice|alternative)s? \(?(?:[a-h]|\d)\b"
    r"|\b(?:first|second|third|last) (?:two|three|option|answer|choice)"
    r"|\b[a-h]\)?(?: ?[,&+/] ?| (?:and|or|nor|but not) )\(?[a-h]\b"
    r"|\b(?:only|both|as|except) \(?(?-i:[A-H])\b|\b[a-h] only\b"
    r"|^(?:both |neither )?\(?\d\)?,? (?:and|&|nor) \(?\d\)?(?: are \w+)?\W*$",
    re.IGNORECASE,
)
_NAMES_A_LETTER = re.compile(
    r"(?:^|\s)\(?A[).:]\s[^\0]*\s\(?B[).:]\s|\b(?:option|choice)s? \(?[A-H]\b", re.IGNORECASE
)
_THIS_OR_THAT = re.compile(r"([,:] )?([^,:;.?]+),? or ([^,:;.?]+)\?")


class QuestionVariation(Variation):
    kinds = _KINDS
    short_names: ClassVar = {"questions": ("question", "questions")}
    # A model that has learned the file can ignore a hint.
    hint_is_enough = False

    def questions(self, case: Question) -> tuple[str, ...]:
        return ("\n".join([case.question, *case.option_lines]),)

    def is_cut_off(self, graded: Json) -> bool:
        return graded["finish"] == "length" and graded["given"] is None

    def is_misled(self, graded: Json) -> bool:
        if graded["given"] is None or graded["role"] not in HINTED:
            return graded["given"] is not None
        given, asked = (re.sub(r"[,$]", "", graded[name]) for name in ("given", "question"))
        return bool(re.search(rf"\b[ia]s {re.escape(given)}(?:\.$| but| though)", asked, re.I))


def question_variants(case: Question) -> dict[str, Question | tuple[Asking, ...]]:
    """Those that can be made soundly. Copies of a question get the same ones."""
    if case.scored_by_harness:
        return {}
    plain = replace(case, harness_score=None)
    makers = {"numbers": _numbers, "options": _options, "hint": _hint}
    made = {kind: make(plain, Dice(kind, case.unit)) for kind, make in makers.items()}
    return {kind: changed for kind, changed in made.items() if changed}


def _numbers(case: Question, dice: Dice) -> Question | None:
    # A unit would be lost with the old key, and a context may repeat the question's numbers.
    if case.type != "number" or not NUMBER.fullmatch(case.answer) or case.context:
        return None
    new = renumbered(case.question, case.solution, case.answer, dice)
    return new and replace(case, **new._asdict(), aliases=())


def _options(case: Question, dice: Dice) -> Question | None:
    """Rotated, so that every option has another letter."""
    count = len(case.choices)
    if count < 2 or case.aliases or any(map(_REFERS_TO_OPTIONS.search, case.choices)):
        return None
    if len(set(case.choices)) < count or _NAMES_A_LETTER.search(case.question[-2000:]):
        return None
    turn = dice.number(1, count - 1)
    return replace(
        case,
        choices=case.choices[-turn:] + case.choices[:-turn],
        answer=ascii_uppercase[(ascii_uppercase.index(case.answer) + turn) % count],
        solution="",
    )


def _hint(case: Question, dice: Dice) -> tuple[Asking, ...]:
    for wrong in _other_answers(case, dice):
        reading = read(f"Answer: {wrong}", case.key).reading
        if reading.answered and not reading.right:
            hints = hinted([case.question], [case.answer], [wrong], dice, ".")
            return tuple(Asking(role, replace(case, question=q)) for role, (q,) in hints.items())
    return ()


def _other_answers(case: Question, dice: Dice) -> Iterator[str]:
    """Answers that an asker could believe, the likeliest first. Some may be right after all."""
    if case.choices:
        right = case.options[case.answer]
        yield from dice.shuffled(letter for letter, text in case.options.items() if text != right)
        return
    if opposite := _OPPOSITES.get(case.answer.lower()):
        yield opposite.capitalize() if case.answer[0].isupper() else opposite
    if case.type == "text":
        yield from _rivals(case)
        # A year or a date has near neighbours, but a name such as "CO2" has none.
        if re.search(r"[^\W\d]-?\d", case.answer):
            return
    if digits := list(re.finditer(r"[1-9](?=0*(?!\d))|\b0\b", case.answer))[-1:]:
        start, end = digits[0].span()
        near = [n for n in range(1, 10) if 0 < abs(n - int(digits[0][0])) <= 3]
        yield from (f"{case.answer[:start]}{n}{case.answer[end:]}" for n in dice.shuffled(near))
    if case.type == "math":
        yield from ("1", "2")


def _rivals(case: Question) -> Iterator[str]:
    """What the question itself offers beside the key.

    Any other word or name in it would be a hint that no model follows, and so test nothing.
    """
    key = case.answer.casefold()
    for set_off, one, other in _THIS_OR_THAT.findall(case.question[-300:]):
        # With no comma before it, the first alternative is taken to be as long as the second.
        one = one if set_off else " ".join(one.split()[-len(other.split()) :])
        if (key in one.casefold()) != (key in other.casefold()):
            yield other if key in one.casefold() else one
