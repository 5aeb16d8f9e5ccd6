"""Reading which option a reply picks, by its letter or by its text."""

import re
from functools import cached_property

from reasoncheck.checks.questions.answers.key import Key
from reasoncheck.checks.questions.answers.prose import HEDGE, Reader, distinct, plain, stands
from reasoncheck.checks.questions.answers.quantities import quantity_of
from reasoncheck.replies.marked import undressed

_LETTER = re.compile(
    r"(?P<named>\b(?i:option|choice|letter|answer)s? )?(?<![\w'’\\^/°.-])(?P<opens>[(\[])? ?"
    r"(?P<letter>[A-Z]|(?<=[(\[])[a-z](?=[)\]]))(?![\w'’+#]|[-.]\w|\()(?P<closes> ?[)\]])?"
)
_LEADS_TO_LETTER = re.compile(
    r"(?:^|:|\b(?:is|be|it's|choose|pick|select|with|say|leaves|so|only))\W*$", re.I
)
# "A" and "I" are also words, and any letter may be a variable.
_FOLLOWS_LETTER = re.compile(
    r"\s*(?:$|[.,;:!()/&\n]|[-–—] |(?:is|seems|because|since|as|and|or|fits|matches)\b)"
)
_REJECTS = re.compile(
    r"\b(?:not|never|cannot|incorrect|wrong|false|unlike|than|except|neither|nor|eliminat\w+"
    r"|rul\w+ out|instead of|too \w+)\b|n['’]t\b|[✗❌]",
    re.I,
)
_CLAUSE_END = re.compile(r";|,? (?=(?:but|so|because|since|while|whereas|which|as|not|rather)\b)")


def _folded(text: str) -> str:
    return " ".join(re.sub(r"[$*`\"“”]", " ", plain(text)).casefold().split()).rstrip(". ")


class Choices(Reader):
    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.key = key

    def is_right(self, answer: str) -> bool:
        return answer == self.key.answer

    @cached_property
    def _options(self) -> dict[str, str]:
        return dict(zip(self.key.letters, map(_folded, self.key.choices), strict=False))

    def offered(self, sentence: str, marked: bool) -> list[str]:
        text = re.sub(r"[$*`]", "", plain(sentence)).strip()
        bare = undressed(text).strip("()[] ")
        if len(bare) == 1 and bare.upper() in self.key.letters:
            return [bare.upper()]
        if spelled := self._spelled(undressed(text)):
            return spelled
        clauses = _CLAUSE_END.split(text)
        if marked and (opening := self._letters(clauses[0], opening_only=True)):
            return distinct(opening + self._also_offered(text[len(clauses[0]) :]))
        kept = [clause for clause in clauses if not _REJECTS.search(self._without_options(clause))]
        letters = [letter for clause in kept for letter in self._letters(clause)]
        return distinct(letters or (letter for clause in kept for letter in self._named(clause)))

    def _also_offered(self, rest: str) -> list[str]:
        return self._letters(rest) if re.search(r"\b(?:also|could|might|maybe)\b", rest) else []

    def _spelled(self, text: str) -> list[str]:
        """The option that the whole text is."""
        folded, number = _folded(text), quantity_of(text)
        same = [letter for letter, option in self._options.items() if option == folded]
        if same or not number:
            return [self.key.answer] if self.key.answer in same else same[:1]
        values = zip(self.key.letters, map(quantity_of, self.key.choices), strict=False)
        return [letter for letter, value in values if value and value.equals(number)]

    def _letters(self, clause: str, opening_only: bool = False) -> list[str]:
        """Letters that stand for options. A letter before another option's text names both."""
        found: list[str] = []
        end = None
        for match in _LETTER.finditer(clause):
            letter, rest = match["letter"].upper(), clause[match.end() :]
            if letter not in self._options or (end is not None and match.start() < end):
                continue
            beside = re.split(r"[.,;] | \(|$", rest.lstrip(".:,-–— ("))[0].rstrip(")")
            own = re.match(rf"\W*{re.escape(self._options[letter])}(?!\w)", rest, re.I)
            is_joined = end is not None and HEDGE.fullmatch(clause, end, match.start())
            is_led = is_joined or _LEADS_TO_LETTER.search(clause[: match.start()][-12:])
            is_dressed = (
                match["named"] or match["closes"] or (own and is_led and letter not in "AI")
            )
            if not (is_dressed or (is_led and _FOLLOWS_LETTER.match(rest))):
                continue
            if opening_only and not (is_joined if found else match.start() == 0):
                break
            if found and opening_only and _REJECTS.search(rest[:20]):
                break
            if stands(clause, *match.span()):
                found += [letter, *([] if own or len(beside) < 2 else self._spelled(beside))]
                end = match.end() + (own.end() if own else 0)
        return found

    def _mentions(self, text: str) -> list[tuple[str, int, int]]:
        """Where options' texts are. One that is only a part of a longer option does not count."""
        mentions = []
        for letter, option in sorted(self._options.items(), key=lambda item: -len(item[1])):
            if option and option in text:
                pattern = rf"(?<![\w.,/^-]){re.escape(option)}(?![\w/^+%-]|[.,]\d)"
                mentions += [(letter, *found.span()) for found in re.finditer(pattern, text)]
                text = re.sub(pattern, "\0" * len(option), text)
        return mentions

    def _without_options(self, clause: str) -> str:
        text = _folded(clause)
        for _, start, end in self._mentions(text):
            text = text[:start] + " " * (end - start) + text[end:]
        return text

    def _named(self, clause: str) -> list[str]:
        text = _folded(clause).rpartition("= ")[2]
        return [letter for letter, start, end in self._mentions(text) if stands(text, start, end)]
