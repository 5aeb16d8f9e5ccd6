"""Reading answers in words: yes or no, and short text."""

import re
import unicodedata
from collections.abc import Sequence

from reasoncheck.checks.questions.answers.key import TRUTH, Key
from reasoncheck.checks.questions.answers.prose import (
    ASIDE,
    CONCLUDES,
    SMALL_WORDS,
    Reader,
    distinct,
    plain,
    stems,
    words,
)
from reasoncheck.checks.questions.answers.quantities import in_figures
from reasoncheck.replies.marked import undressed
from reasoncheck.replies.stance import is_asserted

_VERDICT = re.compile(
    r"(?:^|[:,/(—–-]|\b(?:is|be|so|or|and|but|maybe|say|returns?|it's)\b)[\s\"']*"
    r"(?:(?:\w+ly|indeed|therefore) )?(?P<denied>not )?\b(?P<word>(?:true|false)(?! that)|yes"
    r"|no(?=\s*(?:$|[^\w\s-]|- |(?:or|and|because|since|it|he|she|they|the)\b)))\b(?!-\w)"
)
_BY_ANOTHER_NAME = re.compile(r"(?:(y|yep|yeah)|n|nope|\w+ly not)(?=\W*$|,)")
_YES_OR_NO_QUESTION = re.compile(r"(?:is|are|was|were|do|does|did|can|will|has|have)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.I)


class YesOrNo(Reader):
    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.key = TRUTH[undressed(key.answer).lower()]

    def is_right(self, answer: str) -> bool:
        return answer == self.key

    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        text = re.sub(r"[*`$]", "", plain(sentence)).lower()
        if short := _BY_ANOTHER_NAME.match(text):
            return ["yes" if short[1] else "no"]
        return distinct(
            "yes" if (TRUTH[found["word"]] == "yes") != bool(found["denied"]) else "no"
            for found in _VERDICT.finditer(text)
            if found.start() == 0 or is_asserted(text[: found.start()], text[found.end() :])
        ) or self._restated(text)

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """A reply that opens with yes or no may go on to call other things true or false."""
        opening, closing = (self.offered(statements[at]) for at in (0, -1))
        if opening and words(statements[0])[0] in TRUTH and not closing:
            return opening
        return super().concluded(statements)

    def _restated(self, text: str) -> list[str]:
        """The question's own words as a statement, such as "144 is not a square"."""
        if not _YES_OR_NO_QUESTION.match(self.asked) or _NEGATION.search(self.asked):
            return []
        said = stems(re.sub(r"\b(?:therefore|thus|hence|indeed|\w*not|\w+n['’]t)\b", "", text))
        return ["no" if _NEGATION.search(text) else "yes"] if said == stems(self.asked) else []


_TOKEN = re.compile(r"(?<!\w)-\d[\d.]*|\d+(?:\.\d+)+|\w+[+#]*|['’]s\b|(?<=\w)-(?=\w)|[,;:/()—–]")
_MARKS = set("-,;:/()—–")
_TITLES = {"mount", "mt", "lake", "river", "sir", "dr", "mr", "mrs", "ms", "president"}
_BESIDE_AN_ANSWER = SMALL_WORDS | _TITLES | _MARKS - {"-", "/"} | {"not", "wrote"}
_OPENING = re.compile(r"^(?:So|Therefore|Thus|Hence|Well|Yes)\b,? ")
_ALTERNATIVES = re.compile(r"\bor\b|\w,? (?:maybe|perhaps|possibly)\b|[a-z]/\w")
_DIGRESSION = re.compile(
    r"(?:,? (?:because|since|which|who|although|while|whereas|than|unlike)|, (?:an?|not|of))\b.*"
)


def _tokens(text: str) -> list[str]:
    """Words without case, accents or a plural's "s", and the marks between them."""
    text = unicodedata.normalize("NFKD", text.replace(".", ". ") if text.isupper() else text)
    text = text.replace(" in law", "-in-law").replace(" - ", "—")
    text = "".join(char for char in text.casefold() if not unicodedata.combining(char))
    return [
        token if len(token) < 4 or token in SMALL_WORDS else re.sub(r"(?<![su])s$", "", token)
        for token in _TOKEN.findall(text)
    ]


def _core(text: str) -> list[str]:
    tokens = [token for token in _tokens(in_figures(undressed(text))) if token not in _MARKS]
    return tokens[1:] if len(tokens) > 1 and tokens[0] in ("a", "an", "the") else tokens


class Text(Reader):
    """Any words may be an answer, so whatever the deciding sentence says is one."""

    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.accepted = key.accepted
        self.keys = [_core(answer) for answer in key.accepted]

    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        text = undressed(plain(sentence).replace("**", ""))
        if self._is_key(text):
            return [text]
        clause = _DIGRESSION.sub("", ASIDE.sub("", _OPENING.sub("", text))).rpartition(" but ")[2]
        if re.search(r"\b(?:city|town|capital|where)\b", self.asked, re.I):
            clause = re.sub(r"^([^,]+), [A-Z][^,]*$", r"\1", clause)  # "Paris, France"
        is_list = re.search("[,;]", clause) and SMALL_WORDS.intersection(words(clause)) <= {"and"}
        if is_list or _ALTERNATIVES.search(clause):
            return []
        return [clause] if clause and is_asserted(clause) else []

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """A bare answer at either end, the conclusion, or the sentence nearest to the question."""
        last = statements[-1]
        if CONCLUDES.match(last) or self._is_key(last):
            return self.offered(last)
        if self._is_key(statements[0]):
            return self.offered(statements[0])
        return self.offered(max(reversed(statements), key=self.nearness))

    def echoes(self, sentence: str) -> bool:
        return super().echoes(sentence) and not self._is_key(sentence)

    def is_right(self, answer: str) -> bool:
        return self._is_key(answer) or any(self._states(answer, key) for key in self.accepted)

    def _is_key(self, text: str) -> bool:
        """Whether it is the key, apart from a list's order and a noun that was asked for."""
        said = _core(text)
        if not said:
            return text.strip() in self.accepted
        nouns = re.findall(r"\b(?:which|what) (\w+)", self.asked.lower())
        implied = _TITLES.union(*map(_tokens, nouns))
        return any(
            said in (key, [token for token in key if token not in implied])
            or ("".join(said) == "".join(key) and not said[-1].isdigit())
            or ("," in written and "order" not in self.question and _items(text) == _items(written))
            for written, key in zip(self.accepted, self.keys, strict=True)
        )

    def _states(self, clause: str, written: str) -> bool:
        """Whether the key is there whole, and is no part of a list or of a name like "dry ice"."""
        key = _core(written)
        whole = " (?:[-,] )?".join(map(re.escape, key))
        found = re.search(rf"(?<![^ ]){whole}(?![^ ])", line := " ".join(_tokens(clause)))
        if not found or not key or (key[0] in SMALL_WORDS and found.end() < len(line)):
            return False
        before, after = line[: found.start()].split(), line[found.end() :].split()
        # A name stands out from any words in lower case, and other keys only from the question's.
        lower_case = re.findall(r"\b[a-z]+", clause if written[0].isupper() else self.asked)
        beside = _BESIDE_AN_ANSWER.union(*map(_tokens, lower_case))
        opens = all(
            word in beside or word in ("'s", "’s") or _is_verb(word) for word in before[-1:]
        )
        closes = all(word in beside or _is_verb(word) for word in after[:1])
        is_listed = before[-1:] == ["and"] or any(
            side[:1] in ([","], [";"], ["and"]) and side[1:2] and side[1] not in SMALL_WORDS
            for side in (before[::-1], after)
        )
        is_denied = {"not", "never", "no", "t"}.intersection(before[-3:] + after[:2])
        return opens and closes and not is_listed and not is_denied


def _is_verb(word: str) -> bool:
    return len(word) > 4 and word.endswith(("ed", "ing", "ly"))


def _items(text: str) -> list[list[str]]:
    return sorted(filter(None, map(_core, re.split(r",|\band\b", text))))
