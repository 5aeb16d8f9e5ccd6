"""Reading a whole reply: its last marked answer, or else what its prose concludes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reasoncheck.checks.questions.answers.choices import Choices
from reasoncheck.checks.questions.answers.expressions import Expressions
from reasoncheck.checks.questions.answers.key import Key
from reasoncheck.checks.questions.answers.numbers import Numbers
from reasoncheck.checks.questions.answers.prose import (
    HEDGE,
    LONGEST_SENTENCE,
    Reader,
    distinct,
    sentences,
    words,
)
from reasoncheck.checks.questions.answers.wording import Text, YesOrNo
from reasoncheck.replies.causes import Reading
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.marked import SENTENCE_END, Mark, marks, own_turn
from reasoncheck.replies.stance import is_asserted, reconsiders, takes_back
from reasoncheck.replies.thinking import without_thinking

_NEXT_QUESTION = re.compile(
    r"\n[ *#\[]*(?:Q|(?:New |Next )?(?:Question|Problem)(?: \d+)?|Human|User)[*\]]*[:\]]"
)
_PLACEHOLDER = re.compile(
    r"\W*|[<\[{(][a-z_ ]{4,}[>\]})]|\$?[A-Z_]*(?:ANSWER|LETTER)|(?i:your .*answer.*)"
)
_ALTERNATIVE = re.compile(
    r"[\s,.()*$\\\]]*(?:or|alternatively|(?:it )?(?:could|might|may) also be)\b", re.I
)
_CORRECTION = re.compile(r"\b(?:it(?:'s| is| should be)|should be|I meant?|make that) (.*)")
_THEREFORE = re.compile(r"\W*(?:so|therefore|thus|hence)\b", re.I)
_REMARK = re.compile(
    r"(?:\w+ly |also |not |the )?(?:correct|right|reasonable|consistent|valid|same|confirmed"
    r"|verified|based|given|as follows|explained|shown)\b",
    re.I,
)
_MOST_MARKS, _MOST_SENTENCES, _LONGEST_PROSE = 40, 40, 6000


class Answer(NamedTuple):
    """`text` is the answer as it was read, such as "B", "yes" or "$45.00", or None for none."""

    text: str | None
    reading: Reading


def read(reply: str, key: Key, question: str = "", finish: str | None = None) -> Answer:
    """Read a whole reply, thinking included. No text makes this raise, and time is linear.

    `finish` is "length" if the token limit cut the reply off.
    """
    reader = _reader(key, question)
    turn = own_turn(reply)
    text, still_thinking = without_thinking(turn)
    own = _before_next_question(text, reader)
    is_cut = finish == "length" and turn == reply and own == text
    answers = (
        [] if still_thinking and not own.strip() else _final(own, reader, is_cut or still_thinking)
    )
    if len(answers) != 1:
        return Answer(None, Reading(right=False, answered=False))
    if reader.is_right(answers[0]):
        return Answer(answers[0], Reading(right=True))
    has_two_answers = key.kind == "yes_no" or len(key.choices) == 2
    given_up = _abandoned_at(turn[: len(turn) - len(text) + len(own)], reader, has_two_answers)
    return Answer(answers[0], Reading(right=False, abandoned_at=given_up))


def _reader(key: Key, question: str) -> Reader:
    match key.kind:
        case "choice":
            return Choices(key, question)
        case "number":
            return Numbers(key.accepted, question)
        case "yes_no":
            return YesOrNo(key, question)
        case "math" if not re.fullmatch(r"\$?\\text\w*\{[^{}]*\}\$?", key.answer.strip()):
            return Expressions(key.accepted, question)
    return Text(key, question)


def _before_next_question(text: str, reader: Reader) -> str:
    """A base model goes on to invent a question, where a chat model may restate this one."""
    for heading in islice(_NEXT_QUESTION.finditer(text), 3):
        asked = set(words(text[heading.end() :].lstrip("* \n").partition("\n")[0]))
        is_restated = len(asked.intersection(words(reader.question))) >= 0.9 * len(asked)
        before = text[: heading.start()]
        if not is_restated and (marks(before) or _in_prose(before, reader)):
            return before
    return text


def _final(text: str, reader: Reader, is_cut: bool) -> list[str]:
    found = [mark for mark in marks(text)[-_MOST_MARKS:] if _is_meant(text, mark, is_cut)]
    if any(mark.explicit for mark in found):
        # After "Answer: B", "the answer would be C" tells of something else.
        found = [mark for mark in found if mark.explicit or "would" not in _lead(text, mark)]
    while found:
        mark = found.pop()
        answers = _in_mark(text, mark, reader)
        if (
            not answers
            and not mark.explicit
            and not re.search(r"\b(?:not|none|un\w+)\b", mark.text)
        ):
            continue
        while found and len(answers) == 1 and _are_listed(text[found[-1].end : mark.start]):
            answers = distinct(_in_mark(text, found[-1], reader) + answers)
            if len(answers) > 1 and isinstance(reader, Expressions):
                answers = [", ".join(answers)]
            mark = found.pop()._replace(end=mark.end)
        return _after_second_thoughts(answers, text[mark.end :], mark, reader, is_cut)
    return [] if is_cut or find_loop(text) else _in_prose(text, reader)


def _lead(text: str, mark: Mark) -> str:
    return text[mark.start : mark.end].removesuffix(".").removesuffix(mark.text)[:40]


def _is_meant(text: str, mark: Mark, is_cut: bool) -> bool:
    """Not so a placeholder, a remark on the answer, what is only supposed, or half of an answer."""
    if _PLACEHOLDER.fullmatch(mark.text) and mark.text.isascii():
        return False
    if is_cut and mark.end == len(text) and text[-1] not in '}>".\n':
        return False
    if mark.form == "phrase" and (_REMARK.match(mark.text) or mark.text.endswith("?")):
        return False
    line = text[max(mark.start - 200, 0) : mark.start].rpartition("\n")[2]
    return mark.form in ("field", "hashes") or is_asserted(SENTENCE_END.split(line)[-1])


def _in_mark(text: str, mark: Mark, reader: Reader) -> list[str]:
    if mark.form == "box" and (
        unit := re.match(r"(?:\\\)|\$)? ?(\\?%|[a-z]+\b)", text[mark.end :][:20])
    ):
        with_unit = (
            reader.offered(f"{mark.text} {unit[1]}", True) if type(reader) is Numbers else []
        )
        if with_unit:
            return with_unit
    parts = [part.text for part in islice(sentences(mark.text), 3)]
    is_whole = len(parts) < 2 or mark.form in ("box", "field") or len(words(parts[0])) == 1
    answers = reader.offered(mark.text[:LONGEST_SENTENCE] if is_whole else parts[0], True)
    is_working = len(words(parts[0] if parts else "")) > 4 and mark.form in ("label", "tag")
    if is_working and (len(parts) > 1 or not answers):
        rest = mark.text if mark.form == "tag" else mark.text + "\n" + text[mark.end :]
        return _in_prose(rest, reader) or answers
    if not answers and type(reader) is Numbers and re.search(r"\d", mark.text) and len(parts) == 1:
        return [mark.text] if len(re.findall("[a-z]{3,}", mark.text)) < 3 else []
    return answers


def _are_listed(between: str) -> bool:
    """Whether two marks are offered together, with no word between them that prefers the second."""
    return len(between) < 60 and bool(
        HEDGE.fullmatch(re.sub(r"\\[()\[\]]|[$.]|\\quad", " ", between))
    )


def _after_second_thoughts(
    answers: list[str], rest: str, mark: Mark, reader: Reader, is_cut: bool
) -> list[str]:
    """What is left of a marked answer once the rest of the reply has been read."""
    if alternative := _ALTERNATIVE.match(rest):
        following = next(sentences(rest[alternative.end() :]), None)
        others = (
            reader.offered(following.text, True) if following and len(following.text) < 30 else []
        )
        if (others and mark.form != "box") or re.fullmatch(r"\W*\w+\W*", rest[alternative.end() :]):
            return distinct(answers + others)
    for sentence in islice(sentences(rest), _MOST_SENTENCES):
        is_withdrawn = takes_back(sentence.text)
        if not (is_withdrawn or reconsiders(words(sentence.text))):
            continue
        if is_cut or find_loop(rest):
            return answers if mark.explicit and not is_withdrawn else []
        if is_withdrawn:
            return _in_prose(rest[sentence.start :], reader)
        if (corrected := _CORRECTION.search(sentence.text)) and len(corrected[1]) < 20:
            answers = reader.offered(corrected[1], True) or answers
    return answers


def _in_prose(text: str, reader: Reader) -> list[str]:
    if len(text) > _LONGEST_PROSE:
        text = text[:LONGEST_SENTENCE].rpartition("\n")[0] + "\n" + text[-_LONGEST_PROSE:]
    said = [sentence.text for sentence in sentences(text)]
    statements = [s for s in said[:1] + said[1:][-_MOST_SENTENCES:] if not s.endswith("?")]
    statements = [statement for statement in statements if not reader.echoes(statement)]
    withdrawn = [at for at, statement in enumerate(statements) if takes_back(statement)]
    statements = statements[withdrawn[-1] :] if withdrawn else statements
    return reader.concluded(statements) if statements else []


def _abandoned_at(reply: str, reader: Reader, has_two_answers: bool) -> int | None:
    """Where the right answer was last put forward. Thinking weighs both of two in any case."""
    tried: dict[str, bool] = {}
    for position, answers in sorted(_proposals(reply, reader, has_two_answers), reverse=True):
        if len(answers) == 1 and answers[0] not in tried and len(tried) < _MOST_SENTENCES // 4:
            tried[answers[0]] = reader.is_right(answers[0])
            if tried[answers[0]]:
                return position
    return None


def _proposals(reply: str, reader: Reader, firm_only: bool) -> Iterator[tuple[int, list[str]]]:
    for mark in {mark.text: mark for mark in marks(reply)}.values():
        is_firm = mark.explicit or "final" in _lead(reply, mark).lower()
        if is_firm or not firm_only:
            first = next(sentences(mark.text), None)
            yield mark.start, reader.offered(first.text, True) if first else []
    if firm_only:
        return
    for sentence in sentences(reply):
        if proposed := re.search(r"([^,]*) (?:is|would be) the (?:\w+ )?answer", sentence.text):
            yield sentence.start, reader.offered(proposed[1], True)
        elif _THEREFORE.match(sentence.text) and len(reader.topic) > 1:
            shared = reader.topic.intersection(words(sentence.text))
            if len(shared) >= 0.6 * len(reader.topic):
                yield sentence.start, reader.offered(sentence.text, False)
