"""Reading a number or a mathematical expression out of a sentence that may hold several."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd

from reasoncheck.checks.questions.answers.prose import (
    ASIDE,
    CONCLUDES,
    HEDGE,
    LONGEST_SENTENCE,
    Reader,
    distinct,
    plain,
    sentences,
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
from reasoncheck.checks.questions.answers.verifier import equivalent
from reasoncheck.replies.marked import undressed

_YIELDS = re.compile(
    r"[=≈→⇒]|\b(?:equals|(?:simplifies|reduces|comes|rounds(?: up| down)?) to|gives|leav\w+|makes"
    r"|so|total of|(?:and|to|we|I) get)\b"
)
_REASON = re.compile(r"\b(?:because|since|i\.e\.|when \w =)(?!.*\bso\b)")
_OPERATOR = r"(?:[+×÷^√±_]|(?<!\*)\*(?!\*)|\\[a-z]+|\b(?:plus|minus|divided by|sqrt)\b)"
# What makes the number after it part of a sum, a bound or something denied.
_GOVERNS_NEXT = re.compile(
    rf"(?:(?<=.){_OPERATOR}|\\[a-z]+|[\w)}}] ?[-–/]|\d:|\d (?:x|times|to)|[√<>≤≥≠]|n't"
    r"|\b(?i:not|than|at least|at most|between(?: \S+ and)?|out of|instead of))(?:[ ({$]|\*\*)*$"
)
_GOVERNS_LAST = re.compile(
    rf"[ )}}]*(?:{_OPERATOR} ?[^\s.,]|(?:[-–/x]|times) ?[$(\d]|\\|π|pi\b)|[(²³]|:\d|![^\s*]|\.\\"
    r"| to \d| or (?:more|less|fewer)"
)
_CLAUSE_END = re.compile(r"[,;] | and | but ")
_IN_ALL = re.compile(r" ?(?:\w+ )?(?:in (?:total|all)|altogether|total)")
_IN_OTHER_UNITS = re.compile(r"\W* (?:or|which is|that is) \d")
_CHECKS = re.compile(r"\W*(?:(?:let|to|we|double|quick)\W+(?:\w+ )?)?(?:check|verif|note)", re.I)
_PLANS = re.compile(r"\W*(?:\w+,? )?(?:let(?:'s| me| us)(?! know)|(?:we|i) (?:need|have) to)", re.I)
_REWRITE = re.compile(r"simpl[ie]|lowest terms|reduce|convert|as an? (?:\w+ )?(?:frac|dec|perc)")
_LAST_FEW = 4


class Numbers(Reader):
    def __init__(self, accepted: Sequence[str], question: str) -> None:
        super().__init__(question)
        self.keys = [key for key in map(quantity_of, accepted) if key]
        self.accepted = accepted

    def is_right(self, answer: str) -> bool:
        said = quantity_of(answer)
        if not said or self._is_undone(answer):
            return False
        # "5 million" answers a question that asks for millions.
        is_counted = said.scale > 1 and re.search(r"illions|thousands|dozen", self.asked)
        forms = [said, said._replace(scale=1)] if is_counted else [said]
        return any(key.equals(form) for key in self.keys for form in forms)

    def _is_undone(self, answer: str) -> bool:
        """Whether a number that was to be simplified or converted was not."""
        if not re.search(r"[./%]", answer) or not _REWRITE.search(self.question.lower()):
            return False
        fraction = re.fullmatch(r"-?(\d+)/(\d+)", answer)
        is_reducible = fraction is not None and gcd(*map(int, fraction.groups())) > 1
        is_copied = answer in re.findall(r"[\d./%]*[\d%]", in_figures(self.question))
        is_as_key = any(answer == in_figures(key).strip("$ ") for key in self.accepted)
        return (is_reducible or is_copied) and not is_as_key

    @cached_property
    def _given(self) -> list[Quantity]:
        return list(quantities(in_figures(self.question)))

    def _is_new(self, said: Quantity | None) -> bool:
        return not said or all(said.figure != given.figure for given in self._given)

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """The result of the last step, unless the reply opens with a number and then explains."""
        checks = [at for at, step in enumerate(statements) if at and _CHECKS.match(step)]
        if checks and (checks[-1] == len(statements) - 1 or not CONCLUDES.search(statements[-1])):
            statements = statements[: checks[-1]]
        if len(words(statements[0])) <= 3 and quantity_of(statements[0]):
            return self.offered(statements[0])
        restated: list[str] = []
        for step in statements[: -_LAST_FEW - 1 : -1]:
            found = self.offered(step)
            if not found and (_PLANS.match(step) or "=" in step):
                break
            is_new = any(self._is_new(quantity_of(said)) for said in found)
            if found and (is_new or "=" in step or CONCLUDES.search(step) or quantity_of(step)):
                return found
            restated = restated or found
        return restated

    def goes_on(self, opening: str, text: str) -> bool:
        last = list(sentences(text[-LONGEST_SENTENCE:]))[-1:]
        return any(CONCLUDES.match(s) or self.nearness(s) >= self.nearness(opening) for s in last)

    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        text = in_figures(ASIDE.sub("", plain(sentence)))
        reason = _REASON.search(text)
        if reason and re.search(r"\d", text[: reason.start()]):
            text = text[: reason.start()]
        text = re.sub(r"\$([^$]*\d[^$ ]*)\$(?!\d)|\b[a-zA-Z] ?= ?(?=.* or )", r"\1", text)
        if quantity_of(text) and len(text.split()) == 1:
            return [text.strip("*.")] if text[0] != "." else [text]
        found = [
            said
            for said in quantities(text)
            if not _GOVERNS_NEXT.search(text, max(said.start - 24, 0), said.start)
            and not _GOVERNS_LAST.match(text, said.end)
            and stands(text[: said.start], text[said.end :])
        ]
        listed = {said for two in pairwise(found) if _hedges(text, *two) for said in two}
        for sign in self._signs_of_the_answer(text) if len(found) > 1 else ():
            found = (list(filter(sign, found)) or found) if len(found) > 1 else found
        found += listed if listed.intersection(found) else ()
        if not found and marked and re.search(rf"\d ?{_OPERATOR}|{_OPERATOR}\W*\d|\d[a-zπ]", text):
            return [sentence]  # a sum that was left to be done, or another kind of number
        return list({said.value: text[said.start : said.end] for said in found}.values())

    def _signs_of_the_answer(self, text: str) -> list[Callable[[Quantity], object]]:
        """What tells the answer from a sentence's other numbers, the surest first."""
        if re.search(r"=[^=]* or .*=", text):
            return []
        result = max((found.end() for found in _YIELDS.finditer(text)), default=0)
        asked = re.findall(r"\b(?:many|much|in) ((?:\w+ ?){1,2})", self.asked.lower())
        counted = {UNITS.get(word, word) for word in words(" ".join(asked))}
        counted |= {"dollar"} if "much" in words(self.asked) else set()
        return [
            lambda said: said.start >= result,
            lambda said: text[: said.start].rstrip(" *").endswith("="),
            lambda said: text.count("**", 0, said.start) % 2,
            self._is_new,
            lambda said: (said.unit or said.word) in counted,
            lambda said: all(said[:3] != given[:3] for given in self._given),
            lambda said: "year" in self.topic and 1000 <= said.figure < 2200,
            lambda said: _IN_ALL.match(text, said.end),
            lambda said: said.unit and _IN_OTHER_UNITS.match(text, said.end),
            lambda said: text.endswith("which is ", 0, said.start),
            lambda said: self.nearness(_clause_at(text, said.start)) == self.nearness(text),
        ]


def _clause_at(text: str, position: int) -> str:
    return _CLAUSE_END.split(text[:position])[-1] + _CLAUSE_END.split(text[position:])[0]


def _hedges(text: str, one: Quantity, other: Quantity) -> bool:
    """Two numbers side by side are a hedge, unless they count different things."""
    kinds = {said.unit or said.word for said in (one, other)} - {""}
    between = text[one.end : other.start].strip()
    if one.word == other.word or " or" in between:
        between = between.removeprefix(one.word)
    return len(kinds) < 2 and one.value != other.value and HEDGE.fullmatch(between) is not None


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
_RATIO = re.compile(r"^(\d+) ?: ?(\d+)$")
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
        ratios = [_RATIO.sub(r"\1/\2", undressed(key)) for key in accepted]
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
        as_number = _RATIO.sub(r"\1/\2", answer)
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
