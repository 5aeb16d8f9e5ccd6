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
    stands,
    words,
)
from reasoncheck.checks.questions.answers.quantities import in_figures
from reasoncheck.replies.marked import undressed

_VERDICT = re.compile(
    r"(?:^|[:,/(—–-]|\b(?:is|be|so|or|and|but|maybe|say|returns?|it's)\b)[\s\"']*"
    r"(?:(?:\w+ly|indeed|therefore) )?(?P<denied>not )?\b(?P<word>true|false|yes"
    r"|no(?=\s*(?:$|[^\w\s-]|- |(?:or|and|because|since|it|he|she|they|the)\b)))\b(?!-\w)"
)
_YES_OR_NO_QUESTION = re.compile(r"(?:is|are|was|were|do|does|did|can|will|has|have)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.I)


class YesOrNo(Reader):
    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.key = TRUTH[undressed(key.answer).lower()]

    def is_right(self, answer: str) -> bool:
        return answer == self.key

    def offered(self, sentence: str, marked: bool) -> list[str]:
        text = re.sub(r"[*`$]", "", plain(sentence)).lower()
        return distinct(
            "yes" if (TRUTH[found["word"]] == "yes") != bool(found["denied"]) else "no"
            for found in _VERDICT.finditer(text)
            if found.start() == 0 or stands(text, found.start(), found.end())
        ) or self._restated(text)

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """A reply that opens with yes or no may go on to call other things true or false."""
        opening, closing = (self.offered(statements[at], False) for at in (0, -1))
        if opening and words(statements[0])[0] in TRUTH and not closing:
            return opening
        return super().concluded(statements)

    def _restated(self, text: str) -> list[str]:
        """ "144 is not a square" answers "Is 144 a square?"."""
        said = set(words(_NEGATION.sub(" ", text))) - SMALL_WORDS
        extra = said - self.topic - {"therefore", "thus", "hence", "indeed", "isn", "doesn"}
        if not _YES_OR_NO_QUESTION.match(self.asked) or _NEGATION.search(self.asked) or extra:
            return []
        in_order = [word for word in words(text) if word in self.topic]
        if in_order != [word for word in words(self.asked) if word in self.topic] or not said:
            return []
        return ["no" if _NEGATION.search(text) else "yes"]


_TOKEN = re.compile(r"(?<!\w)-\d[\d.]*|\d+(?:\.\d+)+|\w+[+#]*|['’]s\b|(?<=\w)-(?=\w)|[,;:/()—–]")
_ARTICLES = ("a", "an", "the")
_TITLES = frozenset({"mount", "mt", "lake", "river", "sir", "dr", "mr", "mrs", "ms", "president"})
_BEFORE_AN_ANSWER = SMALL_WORDS - {"and"} | _TITLES | {*":,;(—–", "therefore", "thus", "hence"}
_AFTER_AN_ANSWER = SMALL_WORDS | _TITLES | {*":,;()—–", "because", "since", "wrote", "not"}
_LIST = re.compile(r"\b(?:or|maybe|perhaps|possibly)\b|/|, (?:and )?\S+(?: \S+)?(?:,| and |$)|\n")
_DIGRESSION = re.compile(r",? (?:because|since|which|although|while|whereas|than|unlike)\b.*")


def _tokens(text: str) -> list[str]:
    """Words without case, accents or a plural's "s", and the marks between them."""
    text = unicodedata.normalize("NFKD", text.replace(".", ". ") if text.isupper() else text)
    text = "".join(char for char in text.casefold() if not unicodedata.combining(char))
    return [
        token if len(token) < 4 or token in SMALL_WORDS else re.sub(r"(?<![su])s$", "", token)
        for token in _TOKEN.findall(text)
    ]


def _core(text: str) -> list[str]:
    tokens = [
        token for token in _tokens(in_figures(undressed(text))) if token[-1] not in "-,;:/()—–"
    ]
    return tokens[1:] if len(tokens) > 1 and tokens[0] in _ARTICLES else tokens


class Text(Reader):
    """Any words may be an answer, so whatever the deciding sentence says is one."""

    def __init__(self, key: Key, question: str) -> None:
        super().__init__(question)
        self.accepted = key.accepted
        self.keys = [_core(answer) for answer in key.accepted]

    def offered(self, sentence: str, marked: bool) -> list[str]:
        text = undressed(plain(sentence).replace("**", ""))
        if self._is_key(text):
            return [text]
        if not text or not stands(text, len(text), len(text)):
            return []
        return [text, text] if re.search(r"\bor\b", text) and not self.is_right(text) else [text]

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """The opening words, the conclusion, or the sentence that is nearest to the question."""
        brief = [statement for statement in statements if len(words(statement)) <= 3]
        if len(brief) > 2 and len(brief) > len(statements) / 2:
            return []
        if brief[:1] == statements[:1] and (len(statements) == 1 or self._is_key(brief[0])):
            return self.offered(statements[0], False)

        def nearness(statement: str) -> tuple[bool, int]:
            is_last = statement is statements[-1]
            settles = is_last and (bool(CONCLUDES.search(statement)) or self._is_key(statement))
            return settles, len(self.topic.intersection(words(statement)))

        return self.offered(max(reversed(statements), key=nearness), False)

    def is_right(self, answer: str) -> bool:
        if self._is_key(answer):
            return True
        clause = _DIGRESSION.sub("", ASIDE.sub("", answer)).rpartition(" but ")[2]
        if re.search(r"\b(?:city|town|capital|where)\b", self.asked, re.I):
            clause = re.sub(r"^([^,]+), [A-Z][^,]*$", r"\1", clause)  # "Paris, France"
        tokens = _tokens(clause)
        is_list = _LIST.search(
            re.sub(r"^\w+, |, not .*", "", clause) if len(tokens) > 6 else clause
        )
        if is_list and not re.search(r", not \w+$", clause):
            return False
        return self._is_key(clause) or any(self._states(tokens, key) for key in self.keys if key)

    def _is_key(self, text: str) -> bool:
        """Whether it is the key, apart from a list's order and a noun that was asked for."""
        said = _core(text)
        if not said:
            return text.strip() in self.accepted
        implied = _TITLES | set(
            _tokens(" ".join(re.findall(r"(?i)\b(?:which|what) (\w+)", self.asked)))
        )
        for written, key in zip(self.accepted, self.keys, strict=True):
            if "".join(said) == "".join(key) and (said == key or not said[-1].isdigit()):
                return True
            if said == [token for token in key if token not in implied]:
                return True
            if "," in written and "order" not in self.question and _items(text) == _items(written):
                return True
        return False

    def _states(self, tokens: list[str], key: list[str]) -> bool:
        """Whether the key is there whole, and is no part of a longer name such as "dry ice"."""
        asked = set(_tokens(" ".join(re.findall(r"\b[a-z]+", self.asked)))) - {"or", "and"}
        places = [at for at, token in enumerate(tokens) if token != "-"]
        for first in range(len(places) - len(key) + 1):
            span = places[first : first + len(key)]
            if [tokens[at] for at in span] != key or (
                key[0] in SMALL_WORDS and tokens[span[0] + 1 :]
            ):
                continue
            before, after = tokens[: span[0]], tokens[span[-1] + 1 :]
            left, right = "".join(before[-1:]), "".join(after[:1])
            opens = not left or left in _BEFORE_AN_ANSWER or left in asked or _is_verb(left)
            closes = not right or right in _AFTER_AN_ANSWER or right in asked or _is_verb(right)
            is_denied = _NEGATION.search(" ".join([*before[-3:], *after[:2]]).split(", not")[0])
            is_listed = right == "and" and len(after) < 4
            if opens and closes and not is_denied and not is_listed:
                return True
        return False


def _is_verb(word: str) -> bool:
    return len(word) > 4 and word.endswith(("ed", "ing", "ly"))


def _items(text: str) -> list[list[str]]:
    return sorted(filter(None, map(_core, re.split(r",|\band\b", text))))
