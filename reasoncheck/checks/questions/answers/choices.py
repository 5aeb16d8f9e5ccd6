"""Reading which option a reply picks, by its letter or by its text."""

import re
from collections.abc import Sequence

from reasoncheck.checks.questions.answers.key import Key
from reasoncheck.checks.questions.answers.prose import HEDGE, Reader, distinct, plain, run_together
from reasoncheck.checks.questions.answers.quantities import quantity_of
from reasoncheck.replies.marked import undressed
from reasoncheck.replies.stance import is_asserted

_LETTER = re.compile(
    r"(?P<named>\b(?i:option|choice|letter|answer)s? )?(?<![\w'’\\^°.-])[(\[]? ?"
    r"(?P<letter>[A-Z]|(?<=[(\[])[a-z](?=[)\]])|(?<=ption )[a-z])"
    r"(?![\w'’+#]|[-.]\w|\()(?P<closes> ?[)\]])?"
)
_LEADS_TO_LETTER = re.compile(
    r"(?:^|[:,]|\b(?:is|be|it's|choose|pick|select|with|say|leaves|so|hence|thus|only))\W*$", re.I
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
_ASKS_FOR_ODD_ONE = re.compile(r"(?i)which\b.*\b(?:not|incorrect|false)\b|\bexcept\b")
_APPROVES = re.compile(r"\b(?:is|are) (?:\w+ly |indeed )?(?:correct|true|accurate)\b")
_CLAUSE_END = re.compile(
    r";(?! ?\(?[A-Z]\)?$)|,? (?=(?:but|so|because|since|while|whereas|which|as|not|than|unlike)\b)"
)


def _folded(text: str) -> str:
    return " ".join(re.sub(r"[$*`\"“”]", " ", plain(text)).casefold().split()).rstrip(". ")


class Choices(Reader):
    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.key = key
        texts = (_folded(run_together(text, key.choices)) for text in key.choices)
        self._options = dict(zip(key.letters, texts, strict=False))

    def is_right(self, answer: str) -> bool:
        return answer == self.key.answer

    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        text = re.sub(r"[$*`]", "", plain(sentence)).strip()
        bare = undressed(text).strip("()[] ")
        if len(bare) == 1 and bare.upper() in self.key.letters:
            return [bare.upper()]
        if spelled := self._spelled(undressed(text)):
            return spelled
        clauses = _CLAUSE_END.split(text)
        if marked and (opening := self._letters(clauses[0], opening_only=True)):
            rest = text[len(clauses[0]) :]
            is_hedged = re.search(r"\b(?:also|could|might|maybe)\b", rest)
            return distinct(opening + (self._letters(rest) if is_hedged else []))
        rejects = _APPROVES if _ASKS_FOR_ODD_ONE.search(self.asked) else _REJECTS
        kept = [clause for clause in clauses if not rejects.search(self._without_options(clause))]
        letters = [letter for clause in kept for letter in self._letters(clause)]
        return distinct(letters or (letter for clause in kept for letter in self._named(clause)))

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """A reply that copies several options has chosen none of them by that."""
        copies = [statement for statement in statements if self._is_copied(statement)]
        if len(distinct(letter for copy in copies for letter in self.offered(copy))) > 1:
            again = [copy for copy in statements[-1:] if copies.count(copy) > 1]
            statements = [s for s in statements if s not in copies] + again
        return super().concluded(statements) if statements else []

    def _is_copied(self, statement: str) -> bool:
        text = _folded(re.sub(r"^(?:Answer:)?\W*[A-Z][.):]\W*? ", "", statement))
        return any(text in option for option in self._options.values())

    def _spelled(self, text: str) -> list[str]:
        """The option that the whole text is."""
        said, number = _folded(text), quantity_of(text)
        forms = {said, *(f"{article} {said}" for article in ("a", "an", "the"))}
        forms.add(re.sub(r"^(?:an?|the) (?=\w\w)", "", said))
        same = [letter for letter, option in self._options.items() if option == said]
        same = same or [letter for letter, option in self._options.items() if option in forms]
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
            is_followed = _FOLLOWS_LETTER.match(rest) or (own and letter not in "AI")
            is_unit = clause[: match.start()].rstrip().endswith("/") and not is_joined
            if is_unit or not (match["named"] or match["closes"] or (is_led and is_followed)):
                continue
            if opening_only and not (is_joined if found else match.start() == 0):
                break
            if found and opening_only and re.match(r" (?:is|are) (?!also|both|corr|right)", rest):
                break
            if is_asserted(clause[: match.start()], rest):
                found += [letter, *([] if own or len(beside) < 2 else self._spelled(beside))]
                end = match.end() + (own.end() if own else 0)
        return found

    def _mentions(self, text: str) -> list[tuple[str, int, int]]:
        """Where options' texts are. One that is only a part of a longer option does not count."""
        mentions = []
        for letter, option in sorted(self._options.items(), key=lambda item: -len(item[1])):
            if option and option in text:
                pattern = rf"(?<![\w.,/^-])(?<!\d, ){re.escape(option)}(?![\w/^+%-]|[.,] ?\d)"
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
        return [
            letter
            for letter, start, end in self._mentions(text)
            if is_asserted(text[:start], text[end:])
        ]
