"""Reading a whole reply: its last marked answer, or else what its prose concludes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reasoncheck.checks.questions.answers.choices import Choices
from reasoncheck.checks.questions.answers.key import Key
from reasoncheck.checks.questions.answers.numbers import Expressions, Numbers
from reasoncheck.checks.questions.answers.prose import (
    HEDGE,
    LONGEST_SENTENCE,
    Reader,
    distinct,
    run_together,
    sentences,
    stands,
    words,
)
from reasoncheck.checks.questions.answers.quantities import SCALES, UNITS
from reasoncheck.checks.questions.answers.wording import Text, YesOrNo
from reasoncheck.replies.causes import Reading
from reasoncheck.replies.final import abandoned_at, wavers
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.marked import SENTENCE_END, Mark, marks, own_turn
from reasoncheck.replies.stance import admits, reconsiders, reports, takes_back
from reasoncheck.replies.thinking import without_thinking

_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_NEXT_QUESTION = re.compile(
    r"\n[ *#\[]*+(?:Q|(?:New |Next )?(?:Question|Problem)(?: \d+)?|Human|User)[*\]]*[:\]][*\s]*(.*)"
)
_PLACEHOLDER = re.compile(r"[\s.…?_-]*|[<\[{(][a-z_ ]{4,}[>\]})]|\$?(?:ANSWER|LETTER)")
_REMARK = re.compile(
    r"not\b|(?:\w+ly |also |the )?(?:correct|right|reasonable|consistent|valid|same|confirmed"
    r"|verified|based|given|as follows|explained|shown)\b"
)
_WORDY = re.compile(r"(?<![\\\w])[a-z]{2,} [a-z]{2}|\d = \d| (?!or )[a-z]{2,} \W?\d", re.I)
_EXPLAINS = re.compile(r"\W*+(?:expla|reason|work|solution|step|why|here|how|because)", re.I)
_SAYS_NOTHING = re.compile(
    r"(?is)\W*+(?:(?:sure|ok|okay|certainly|of course|well|answer)\W*+)+|.*\?\**"
)
_WORD_AFTER = re.compile(r"(?:\\\)|\$)? ?\\?(%|[a-z]+)")
_ALTERNATIVE = re.compile(r"\W*+(?:or(?: maybe)?|(?:it )?\w+ also be) (\S+) *$", re.I | re.M)
_CORRECTION = re.compile(
    r"(?i)(?:wait|actually|sorry|oops|no)\W+(?:it's|it is|it should be|I meant?) (.{1,20})$"
)
_PROPOSAL = re.compile(r"\b(?:So|Therefore|Thus|Hence|Total)\b| (?:is|be) the (?:\w+ )?answer")
# How much of a long reply is weighed.
_MOST_MARKS = _MOST_SENTENCES = 40
_LONGEST_PROSE, _MOST_PROPOSALS, _MOST_EXPRESSIONS = 6000, 300, 20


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
    text, still_thinking = without_thinking(turn, finish)
    own = _before_next_question(text, reader)
    is_cut = still_thinking or (finish == "length" and turn == reply and own == text)
    said = own.replace(question.strip(), "") if " " in question.strip() else own
    said = run_together(_STRUCK_OUT.sub("", said), key.choices or key.accepted)
    is_wavering = wavers(said, lambda part: _marked_in(part, reader))
    answers = [] if is_wavering else _final(said, reader, is_cut)
    # "36 km" and "36" are one answer in two forms.
    if answers and all(map(reader.is_right, answers)):
        return Answer(answers[0], Reading(right=True))
    if len(answers) != 1:
        return Answer(None, Reading(right=False, answered=False))
    whole = turn.removesuffix(text[len(own) :])
    if key.kind == "yes_no" or len(key.choices) == 2:
        given_up = abandoned_at(whole, lambda said: _is_only(said, reader))
    else:
        given_up = _last_proposed(whole, reader)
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
        asked, before = set(words(heading[1])), text[: heading.start()]
        is_new = len(asked.intersection(words(reader.question))) < 0.9 * len(asked)
        if is_new and (marks(before) or _in_prose(before, reader)):
            return before
    return text


def _final(text: str, reader: Reader, is_cut: bool) -> list[str]:
    found = [mark for mark in marks(text)[-_MOST_MARKS:] if _is_meant(text, mark, is_cut)]
    found[1:] = [mark for mark in found[1:] if mark.explicit or _is_plain(text, mark)]
    while found:
        mark = found.pop()
        answers, start = _in_mark(text, mark, reader), mark.start
        if not answers:
            if mark.form in ("phrase", "hashes"):
                continue
            return []
        while found and found[-1].form == mark.form and _are_listed(text[found[-1].end : start]):
            earlier = found.pop()
            start, answers = earlier.start, distinct(_in_mark(text, earlier, reader) + answers)
            answers = reader.joined(answers) if mark.form == "box" else answers
        return _after_second_thoughts(answers, mark, text[mark.end :], reader, is_cut)
    return [] if is_cut or find_loop(text) else _in_prose(text, reader)


def _marked_in(part: str, reader: Reader) -> str | bool | None:
    """The answer that a part of a loop marks last. The right one is True, in whatever form."""
    answers = _final(f"{part}\n", reader, is_cut=True)
    return (reader.is_right(answers[0]) or answers[0]) if answers else None


def _is_meant(text: str, mark: Mark, is_cut: bool) -> bool:
    """Not so a placeholder, a remark on the answer, what is only supposed, or half of an answer."""
    is_half = is_cut and mark.end == len(text) and text[-1] not in '}>"\n'
    is_remark = not mark.explicit and _REMARK.match(mark.text)
    if is_half or is_remark or _PLACEHOLDER.fullmatch(mark.text) or mark.text.endswith("?"):
        return False
    lead = SENTENCE_END.split(text[max(mark.start - 200, 0) : mark.start].rpartition("\n")[2])[-1]
    is_anothers = reports(words(lead)) or "would" in lead
    return not lead.strip() or (mark.explicit and not is_anothers) or stands(lead)


def _is_plain(text: str, phrase: Mark) -> bool:
    """Only these overrule a mark. "The answer is rounded to 2 places" or "would be 5" does not."""
    lead = text[phrase.start : phrase.start + 40]
    is_wordy = re.match(r"(?:[a-z]{2,},? ){2}", phrase.text) and "final" not in lead
    return not is_wordy and "answer would" not in lead.replace("final answer", "")


def _in_mark(text: str, mark: Mark, reader: Reader) -> list[str]:
    """A label or a tag may hold a list, or begin the working, and these are read as prose."""
    if mark.form == "box" or "\\\\" in mark.text:
        after = _WORD_AFTER.match(text, mark.end) if mark.text[-1].isdigit() else None
        unit = f" {after[1]}" if after and (after[1] in UNITS or after[1] in SCALES) else ""
        return reader.offered(" ".join(mark.text[:LONGEST_SENTENCE].split()) + unit, marked=True)
    parts = list(sentences(mark.text[:_LONGEST_PROSE])) or [mark.text[:LONGEST_SENTENCE]]
    is_wordy = _WORDY.search(parts[0])
    if parts[1:] and "\n" in mark.text:
        return _in_prose(mark.text, reader)
    answers = reader.offered(parts[0], marked=True)
    if is_wordy and mark.explicit:
        rest = text[mark.end :] if mark.form == "label" else ""
        may_go_on = parts[1:] or (mark.start < len("**Final ") and not _EXPLAINS.match(rest))
        if not answers or (may_go_on and reader.goes_on(parts[0], f"{mark.text}\n{rest}")):
            return _in_prose(f"{mark.text}\n{rest}", reader)
    return answers


def _are_listed(between: str) -> bool:
    """Whether two marks are offered together, with no word between them that prefers the second."""
    return len(between) < 60 and bool(HEDGE.fullmatch(re.sub(r"\\quad|[\\$.)[\]]", " ", between)))


def _after_second_thoughts(
    answers: list[str], mark: Mark, rest: str, reader: Reader, is_cut: bool
) -> list[str]:
    """What is left of a marked answer once the rest of the reply has been read."""
    if alternative := _ALTERNATIVE.match(rest):
        answers = distinct(answers + reader.offered(alternative[1], marked=True))
    is_doubted = False
    for at, sentence in enumerate(islice(sentences(rest), _MOST_SENTENCES)):
        said = words(sentence)
        is_doubted = is_doubted or reconsiders(said) or admits(said) or "check" in said
        # Further on, "this is wrong" may well be said of another option.
        if takes_back(sentence) if is_doubted else not at and _takes_back(sentence):
            is_lost = is_cut or find_loop(rest)
            return [] if is_lost else _in_prose(rest[rest.find(sentence) :], reader)
        if is_doubted and (corrected := _CORRECTION.search(sentence)):
            answers = reader.offered(corrected[1], marked=True) or answers
    is_unsettled = is_doubted and not mark.explicit and (is_cut or find_loop(rest))
    return [] if is_unsettled else answers


def _takes_back(sentence: str) -> bool:
    return takes_back(sentence.partition(":")[0])


def _in_prose(text: str, reader: Reader) -> list[str]:
    said = list(sentences(text[-_LONGEST_PROSE:]))
    statements: list[str] = []
    for sentence in [*islice(sentences(text), 1), *said[1:][-_MOST_SENTENCES:]]:
        if _takes_back(sentence):
            del statements[-1:]
        if not (_SAYS_NOTHING.fullmatch(sentence) or reader.echoes(sentence)):
            statements.append(sentence)
    for two in (statements[-2:], [s for s in statements[:2] if len(words(s)) == 1]):
        if len(two) == 2 and _differ_in_one_word(*two):
            one, other = map(reader.offered, two)
            if one and other and one != other:
                return one + other
    return reader.concluded(statements) if statements else []


def _differ_in_one_word(one: str, other: str) -> bool:
    """As do "It could be 4" and "It could be 5", which list answers and choose none."""
    ones, others = words(one), words(other)
    return len(ones) == len(others) and sum(map(str.__ne__, ones, others)) == 1


def _is_only(said: str, reader: Reader) -> bool:
    answers = reader.offered(said[:LONGEST_SENTENCE], marked=True)
    return len(answers) == 1 and reader.is_right(answers[0])


def _last_proposed(reply: str, reader: Reader) -> int | None:
    """Where the right answer was last put forward, however tentatively."""
    proposals = {next(sentences(mark.text), ""): mark.start for mark in marks(reply)}
    proposals.update(_conclusions(reply, reader))
    # Each expression may cost a call of math-verify.
    most = _MOST_EXPRESSIONS if isinstance(reader, Expressions) else _MOST_PROPOSALS
    latest = sorted(proposals, key=proposals.__getitem__, reverse=True)[:most]
    return next((proposals[said] for said in latest if _is_only(said, reader)), None)


def _conclusions(reply: str, reader: Reader) -> Iterator[tuple[str, int]]:
    """What is called the answer or the total, or is concluded in the words of the question."""
    for cue in list(_PROPOSAL.finditer(reply))[-_MOST_PROPOSALS:]:
        if cue[0].endswith("answer"):
            named = re.split(r"[,.:?] |\n", reply[max(cue.start() - 60, 0) : cue.start()])[-1]
            yield named, cue.start() - len(named)
        else:
            sentence = next(sentences(reply[cue.start() : cue.start() + LONGEST_SENTENCE]))
            is_sum = cue[0] == "Total" and re.match(r"Total(?: \w+)?(?::| is)", sentence)
            if is_sum or reader.nearness(sentence) >= max(len(reader.topic) / 3, 2):
                yield sentence, cue.start()
