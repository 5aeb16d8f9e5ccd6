"""The ways in which a question can be read as offering two things.

They come after the term ("Who is older, A or B?", "... first out of A and B?") or before it
("Was A or B born first?", "Between A and B, who is older?").
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reasoncheck.checks.counterfactual.words import (
    FOREIGN_PREFIXES,
    KINDS,
    PARTICLES,
    is_bracketed,
    within,
    word_set,
)
from reasoncheck.core.request import Span

_JOINT = r"(?<=[\s,])(?:or|and)(?=[\s,])"
ENCLOSED = re.compile(r'"[^"]*"|“[^”]*”|\([^()]*\)')
_AMONG = r"(?:out\s+of|between|of|amongst|among|from)\s+"
_INTRODUCTION = re.compile(rf"\s*(?:{_AMONG})?")
_NAME_INTRODUCED = re.compile(rf"\s*{_AMONG}(?:the\s+)?[^a-z\s]")
_STOP = re.compile(r"\s*(?:[,:;?–—]|\.(?!\.)|-+(?=[\s-]))[\s,:;?–—-]*|\s*\((?=[^()]*\sor\s)")
_OPENER = re.compile(
    r"(?:^\W*(?:Q\w*:\s*)?|(?<=\w{4}[.?!])\s+|(?<=[a-z]{4},)\s+(?=[a-z]))"
    r"(?i:(?P<which>which|what|whose|whom|who)|(?P<among>between|out\s+of|of|amongst|among|from"
    r"|(?:(?:when|in|if\s+\w+)\s+)?compar(?:e|ing)|in\s+terms\s+of|as\s+(?:for|between)"
    r"|considering|given|regarding|for|both)"
    r"|was|were|is|are|did|does|do|has|have|had)\s"
)
_ASKS = re.compile(r"[.?,]\s+(?:Which|Who|What|Whose)\s+[a-z]")
_VERBS = word_set(
    """air are be born built came can come did die do does get got had has hit is made ran run saw
    see shot shown sold was were what which who whom whose win won written"""
)
# Words that show what follows a name to be English, and no part of a title in another language.
_ENGLISH = KINDS | word_set(
    """also and as at been being both by each ever for from in known not of on only still that the
    then to two used with"""
)
_TAKES_BARE_VERB = re.compile(r"\b(?:did|do|does|will|would|can|could)\b", re.IGNORECASE)
_ASKED_AGAIN = re.compile(r"\s*(?:(?:was|were|is|did)(?:\s+it)?\s)?")
_ABBREVIATION = re.compile(r"\b(?:\w|Jr|Sr|Inc|Ltd|Co|Corp|Bros|St)\.$")


class Split(NamedTuple):
    """Two names, and what speaks for reading the question so.

    `joint` is the "or" or "and" between them, which is `expected` if it suits the question's
    wording. A name is `loose` when only capital letters mark its outer end.
    """

    names: tuple[Span, Span]
    joint: Span
    after_term: bool
    expected: bool
    loose: tuple[bool, bool]


def joints(question: str) -> list[Span]:
    """Each "or" and "and" that may join two options, in capitals only if there is no other."""
    found = list(re.finditer(_JOINT, question)) or list(re.finditer(_JOINT, question, re.I))
    enclosed = [part.span() for part in ENCLOSED.finditer(question)]
    spans = [joint.span() for joint in found]
    return [span for span in spans if not within(span, *enclosed)] or spans


def splits(question: str, term: Span) -> Iterator[Split]:
    for joint in joints(question):
        after_term = joint[0] >= term[1]
        if after_term and not question[term[1] : joint[0]].strip(", "):
            yield from _around_term(question, term, joint)
            continue
        if after_term:
            start, among = _start_after_term(question, term[1], joint[0])
            end, loose = _end_of_question(question, joint[1]), (False, False)
        else:
            end = _start_of_predicate(question, joint[1], term[0])
            start, among, unmarked = _start_after_opener(question, joint[0], end)
            loose = (unmarked, not question.startswith(",", end))
        one, other = name_in(question, (start, joint[0])), name_in(question, (joint[1], end))
        if one is None or other is None:
            continue
        expected = among == (question[slice(*joint)].lower() == "and")
        in_lower_case = any(question[slice(*name)].islower() for name in (one, other))
        if expected or not in_lower_case:
            yield Split((one, other), joint, after_term, expected, loose)


def _around_term(question: str, term: Span, joint: Span) -> Iterator[Split]:
    """The reading of "Was A born first, or B?"."""
    opener, again = _OPENER.match(question), _ASKED_AGAIN.match(question, joint[1])
    if not opener or not again or opener["which"] or opener["among"]:
        return
    one = name_in(question, (opener.end(), _start_of_predicate(question, opener.end(), term[0])))
    other = name_in(question, (again.end(), _end_of_question(question, joint[1])))
    if one and other and not is_common(question[slice(*other)].split()[-1]):
        yield Split((one, other), joint, True, True, (False, False))


def _start_after_term(question: str, start: int, end: int) -> tuple[int, bool]:
    """Where the options begin, and whether they are introduced as a set ("out of", "between")."""
    end = trimmed(question, (start, end))[1]
    following = [chunk[0] for chunk in chunks(question, (start, end))[:1]]
    clause_goes_on = any(is_plain(word) and word not in ("the", "a", "an") for word in following)
    stop = _STOP.match(question, start, end)
    if not stop and clause_goes_on and not _NAME_INTRODUCED.match(question, start, end):
        stop = _STOP.search(question, start, end)
    begins = stop.end() if stop else start
    introduction = _INTRODUCTION.match(question, begins, end)
    begins = introduction.end() if introduction else begins
    return begins, re.search(_AMONG, question[start:begins] + " ") is not None


def _end_of_question(question: str, start: int) -> int:
    mark = question.rfind("?", start)
    if mark >= 0:
        return mark
    text = question.rstrip()
    return len(text) - (text.endswith(".") and not _ABBREVIATION.search(text))


def _start_after_opener(question: str, end: int, predicate: int) -> tuple[int, bool, bool]:
    """Where the options begin, whether they are a set, and whether only capitals say where."""
    openers = list(_OPENER.finditer(question, 0, end))
    if not openers:
        return 0, question.startswith("and", end), False
    opener = openers[-1]
    start, among = opener.end(), bool(opener["among"])
    parts = chunks(question, trimmed(question, (start, end)))
    for at, part in enumerate(parts[:-1]):
        if parts[at + 1][0].startswith("(") and ")" not in question[part.end() : end]:
            return parts[at + 1].start() + 1, among, False
        if part[0][-1] in ",:" or part[0] in ("-", "--", "–", "—"):
            set_off = opener["which"] and (at == 0 or question.startswith(",", predicate))
            if set_off or is_plain(part[0]) or part[0][-1] != ",":
                return _past_introduction(question, part.end(), among)
    if not opener["which"]:
        return start, among, False
    start, among, _ = _past_introduction(question, _end_of_noun(parts, start), among)
    return start, among, True


def _end_of_noun(parts: list[re.Match[str]], end: int) -> int:
    """Where the words that follow "Which" end, as in "Which Disney film Bambi or Dumbo"."""
    after_kind = False
    for at, part in enumerate(parts[:-1]):
        word = part[0]
        is_kind = word in KINDS or (not at and word.lower() in KINDS and parts[1][0] != "of")
        # Once the kind of thing is named, a short word is part of a title in another language.
        if is_kind or (is_common(word) and not (after_kind and len(word) < 4)):
            end, after_kind = part.end(), is_kind
    return end


def _past_introduction(question: str, start: int, among: bool) -> tuple[int, bool, bool]:
    introduction = _INTRODUCTION.match(question, start)
    begins = introduction.end() if introduction else start
    return begins, among or bool(question[start:begins].strip()), False


def _start_of_predicate(question: str, start: int, end: int) -> int:
    """Where the second option ends, in a question that has its term later, at `end`."""
    if asks := _ASKS.search(question, start, end + 1):
        end = asks.start()
    parts = chunks(question, (start, end))
    named = False
    kept = start
    for at, part in enumerate(parts):
        word = part[0]
        if is_bracketed(question, start, part.start()) or not is_plain(word):
            named, kept = True, part.end()
        elif _is_verb(word) if at else word in _VERBS:
            break
        elif not named or _ends_foreign_title(question, start, parts[at:]):
            kept = part.end()
        elif is_common(word) and len(word) > 3:
            break
    return trimmed(question, (start, kept))[1]


def _is_verb(word: str) -> bool:
    return word in _VERBS or (len(word) > 4 and word.endswith("ed"))


def _ends_foreign_title(question: str, start: int, parts: list[re.Match[str]]) -> bool:
    """Whether these words in lower case, up to a comma or verb, go on as "Così fan tutte" does."""
    if question[start : parts[0].start()].rstrip().endswith((",", ")", '"', "”")):
        return False
    for part in parts:
        word = part[0].rstrip(",")
        if _is_verb(word):
            return not _TAKES_BARE_VERB.search(question, 0, start)
        if not is_plain(word) or word in _ENGLISH or word.endswith(("ly", "ing")):
            return False
        if word != part[0]:
            return True
    return False


# The name within one side of "A or B": "Heat" in `the 1995 film "Heat"`.


# These make a side describe something by way of a name, as in "the director of Heat".
_RELATIONS = word_set("about at behind by for from in of on that to which who whom whose with")
_NAMES_ITS_OBJECT = re.compile(
    r"(?:the )?(?:birth|death|found(?:ing|ation)|form(?:ing|ation)|making|creation|release|opening"
    r"|(?:first )?publication|establishment|invention|premiere|city|town|state|battle|siege) of"
    r"(?: the)?(?: (?!of\b)[a-z]+)?"
)
_NOT_A_NAME = word_set("both either her his its neither no not other their was were is did")
_APPOSITION = re.compile(
    r",\s+(?:(?:the|an?)\s+(?:\S+\s+)??[a-z]{4}|(?:who|which|whose|born|both)\b)"
)
_QUOTED = re.compile(r"""["“]([^"“”]+?),?(?:["”]|$)|['‘](.+?),?['’]""")
_SEPARATORS = ",:;–—"
_CHUNK = re.compile(r"\S+")
_PLAIN = re.compile(r"[a-z]+(?:['’/-][a-z]+)*[,:;.?]?")


def chunks(text: str, span: Span) -> list[re.Match[str]]:
    return list(_CHUNK.finditer(text, *span))


def is_plain(chunk: str) -> bool:
    """Whether this is a word in lower case, with nothing about it that marks a name."""
    return _PLAIN.fullmatch(chunk) is not None


def is_common(chunk: str) -> bool:
    """Whether this is a plain word of the kind that names do not hold."""
    return is_plain(chunk) and chunk.rstrip(",:;.?") not in PARTICLES


def name_in(text: str, side: Span) -> Span | None:
    """The name that this side gives, or None if it only describes something."""
    start, end = trimmed(text, side)
    appositions = (found.start() for found in _APPOSITION.finditer(text, start, end))
    end = next((at for at in appositions if not is_bracketed(text, start, at)), end)
    start, end = _stripped(text, start, end)
    parts = chunks(text, (start, end))
    if not parts or parts[0][0] in _NOT_A_NAME:
        return None
    at = _name_begins([part[0] for part in parts])
    if at is None or re.search(r"['’]s(?: [a-z]+)+$", text[start:end]):
        return None
    start = parts[at].start()
    quoted = _QUOTED.fullmatch(text, start, end)
    start, end = _stripped(text, *quoted.span(quoted.lastindex or 0)) if quoted else (start, end)
    return (start, end) if start < end else None


def trimmed(text: str, span: Span) -> Span:
    """A span less the spaces and separators at its ends, and a bracket that it does not pair."""
    start, end = _stripped(text, *span)
    unpaired = text.count("(", start, end) - text.count(")", start, end)
    start += unpaired > 0 and text[start] == "("
    end -= unpaired < 0 and text[end - 1] == ")"
    return _stripped(text, start, end)


def _stripped(text: str, start: int, end: int) -> Span:
    while start < end and (text[start].isspace() or text[start] in _SEPARATORS):
        start += 1
    while start < end and (text[end - 1].isspace() or text[end - 1] in _SEPARATORS):
        end -= 1
    return start, end


def _name_begins(words: list[str]) -> int | None:
    marked = [at for at, word in enumerate(words) if not is_plain(word)]
    if not marked:
        return int(words[0] in ("the", "a", "an") and len(words) > 1)
    begins = marked[0]
    for at in marked:
        if "(" in words[at]:
            break
        if at and words[at - 1].rstrip(",") in KINDS:
            begins = at
    lead = words[:begins]
    while lead and lead[-1] in FOREIGN_PREFIXES:
        lead.pop()
    if _RELATIONS.intersection(lead) and not _NAMES_ITS_OBJECT.fullmatch(" ".join(lead)):
        return None
    if lead and lead[-1].endswith("ed") and lead[-1] not in ("called", "named"):
        return None
    # Brackets alone are no name: "blink (band)" is one as it stands.
    return 0 if words[begins].startswith("(") else len(lead)
