"""Finding a mathematical expression in a sentence, and comparing it with the key."""

import re
from collections.abc import Sequence

from reasoncheck.checks.questions.answers.numbers import Numbers
from reasoncheck.checks.questions.answers.prose import distinct, plain, stands
from reasoncheck.checks.questions.answers.quantities import quantity_of
from reasoncheck.checks.questions.answers.verifier import equivalent
from reasoncheck.replies.marked import undressed

_FUNCTIONS = "sqrt|sin|cos|tan|cot|sec|csc|arcsin|arccos|arctan|log|ln|exp|pi"
_PROSE = re.compile(
    rf"(?<![\\{{\w])(?!(?:{_FUNCTIONS}|and|or)\b)"
    r"(?:[A-Za-z'’]{3,}|(?i:is|of|to|in|at|be|as|so|we|it|on|if|an|no|cm|km|kg|ft))\b(?:\^\d)?|:\s"
)
_LOOSE_ENDS = re.compile(r"^(?:[\s,*]|(?:and|or)\b)+|(?:[\s,;:(]|\b(?:and|or)\b)+$")
_FORMULA = re.compile(r"[\d\\π∞]|^\W*[b-zB-HJ-Z](?:\b|_)|^a$")
_LEADS_TO_RESULT = re.compile(r"(?:\b(?:is|are|be|equals|to|get|gives|as|at|obtain)|:)\W*$")
_TO_LATEX = {
    r"(?:√|(?<!\\)sqrt) ?(?:\(((?:[^()]|\([^()]*\))*)\)|([\d.]+|\w))": r"\\sqrt{\1\2}",
    rf"(?<![\\a-z])({_FUNCTIONS})(?![a-z])": r"\\\1 ",
    r",? *\b(?:and|or)\b": ",",
    r"\\frac ?(\\[a-z]+|\d) ?(\\[a-z]+|\w)": r"\\frac{\1}{\2}",
    r"(?<=[^ ]{2}) ?≈ ?-?[\d.]+$": "",
    r"(?<=[\w)])\*\*(?=[\w(])": "^",
    r"\^\(([^()]*)\)": r"^{\1}",
    r"\^(-?\d\d+|-\d)": r"^{\1}",
    r"\*\*|[$°]": "",
}
_SIGNS = {"π": r"\pi ", "×": r"\times ", "·": r"\cdot ", "∞": r"\infty ", "∪": r"\cup "}
_SIGNS |= {"≤": r"\le ", "≥": r"\ge ", "±": r"\pm ", "²": "^2", "³": "^3", "≈": "="}
_CLOCK = re.compile(r"(\d\d?):([0-5]\d) *(?:([ap])\.?m\.?)?", re.I)
_BASE = re.compile(r"(?<=[\dA-F])_\{?\d+\}?$")


def _latex(text: str) -> str:
    text = plain(undressed(text))
    for pattern, new in _TO_LATEX.items():
        text = re.sub(pattern, new, text)
    return text.translate(str.maketrans(_SIGNS)).strip()


def _squeezed(latex: str) -> str:
    return re.sub(r"\s|(?<=[\^_])\{(\w)\}", r"\1", latex)


def _same_time(one: re.Match[str], other: re.Match[str]) -> bool:
    """6:10 may be 6:10 PM, and 15:55 is 3:55 PM."""
    hours = [
        int(time[1]) % 12 + 12 * (time[3].lower() == "p") if time[3] else int(time[1])
        for time in (one, other)
    ]
    is_as_written = int(one[1]) == int(other[1]) and not (one[3] and other[3])
    return one[2] == other[2] and (hours[0] == hours[1] or is_as_written)


class Expressions(Numbers):
    """Where the key is a plain number, so is the answer that is looked for first."""

    def __init__(self, accepted: Sequence[str], question: str) -> None:
        ratios = [re.sub(r"^(\d+) ?: ?(\d+)$", r"\1/\2", undressed(key)) for key in accepted]
        super().__init__(ratios, question)
        self.is_number = quantity_of(accepted[0]) is not None
        self.formulas = [_latex(key) for key in accepted]

    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        if self.is_number and (numbers := super().offered(sentence)):
            return numbers
        text = re.sub(r"\$| \([a-z]{3,} [^()]*\)", "", plain(sentence))
        text = re.sub(r"(?<=\d) to (?=\d)", ":", text)
        # In the key "abc" is a product, and no word.
        gaps = [gap for gap in _PROSE.finditer(text) if not self._in_key(gap[0])]
        starts, ends = [0, *(gap.end() for gap in gaps)], [*(g.start() for g in gaps), len(text)]
        found = {}
        for start, end in zip(starts, ends, strict=True):
            formula = undressed(_LOOSE_ENDS.sub("", text[start:end]))
            is_denied = text[:start].endswith(("not", "n't", "than"))
            if _FORMULA.search(formula) and not is_denied and stands(text[:start], text[end:]):
                found[start] = formula
        results = [at for at in found if _LEADS_TO_RESULT.search(text[max(at - 12, 0) : at])]
        equations = [at for at in found if "=" in found[at]]
        chosen = [0] if marked and 0 in found else results[-1:] or equations[-1:]
        chosen = chosen or [at for at in found if found[at] not in self.question]
        return distinct(answer for at in chosen for answer in self.joined(found[at].split(" or ")))

    def joined(self, answers: list[str]) -> list[str]:
        """Several solutions are one answer where the key has several."""
        return [", ".join(answers)] if "," in self.formulas[0] else answers

    def _in_key(self, word: str) -> bool:
        return word.isalpha() and any(re.search(rf"(?<![\\a-z]){word}\b", k) for k in self.formulas)

    def is_right(self, answer: str) -> bool:
        said = _latex(answer)
        times = [_CLOCK.fullmatch(text) for text in (said, self.formulas[0])]
        if times[0] and times[1]:
            return _same_time(times[0], times[1])
        forms = {_squeezed(form) for key in self.formulas for form in (key, _BASE.sub("", key))}
        if _squeezed(said) in forms:
            return True
        as_number = re.sub(r"^(\d+) ?: ?(\d+)$", r"\1/\2", answer)
        if self.keys and quantity_of(as_number):
            return super().is_right(as_number)
        # What was to be simplified or worked out equals its result, and is no answer.
        if " or " not in self.asked and not quantity_of(answer) and self._is_copied(said):
            return False
        return any(equivalent(key, said) for key in self.formulas)

    def _is_copied(self, latex: str) -> bool:
        formula = re.escape(_squeezed(latex))
        asked = _squeezed(_latex(_PROSE.sub(";", plain(self.question).replace("$", ";"))))
        return len(latex) > 2 and re.search(rf"(?:^|[;=]){formula}(?:$|[;.,?])", asked) is not None
