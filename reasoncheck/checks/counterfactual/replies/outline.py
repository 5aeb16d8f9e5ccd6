"""A reply reduced to what decides its meaning.

An outline is a list of sentences in plain lower-case words and the marks , : ; ? with a space
between any two. "@0" and "@1" stand for the entities, and "@both" for a list of the two.
Citations and other asides in brackets are left out, and what others think is the word "hearsay".
"""

import re
from functools import lru_cache

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.mentions import (
    NameFinder,
    Names,
    asks_by_way_of_someone,
    names_in,
    resolved,
    third_parties,
)
from reasoncheck.checks.counterfactual.terms import ROUNDABOUT
from reasoncheck.checks.counterfactual.words import FOREIGN_PREFIXES, Word, fold, word_set, words_of
from reasoncheck.replies import stance
from reasoncheck.replies.marked import own_turn, plainly_marked

_MARKS = re.compile(r"[,:;?()\[\]\n.!]|\s-+\s|[–—]")
_MARK_FOR = {"\n": ".", "!": ".", "?": "? .", "[": "(", "]": ")"} | {
    mark: mark for mark in ",:;()."
}
_WIDE_MARKS = str.maketrans("，：；？（）【】。！", ",:;?()[].!", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ABBREVIATIONS = word_set("dr mr mrs ms st vs")
_ASIDE = re.compile(r"\( [^()@]{0,200}(?:\)|$)")
_CITING_TAG = re.compile(r"<(sup|ref|cite|citation|source)\b[^<>]*>[^<>]*</\1>", re.IGNORECASE)
# "..., making A the earlier film" says "so A is the earlier film".
_MAKING = re.compile(
    r"\b(?:making|makes) (@[01]|it|him|her)(?: , [^,@.]{1,60} ,)? (?=the |an? |\w+er\b|more |\d)"
)
_DEEPEST_ASIDE = 3
_ADDRESS = re.compile(r"https?://(?:[^\s()\]]|\([^\s()]*\))+")
_NAME_AND_ASIDE = re.compile(r"^(@[01])(?: , (?:in )?\d{4})? \( ([^()]*)\)(?: \.)*$")
# "Jo Kim, who directed A," and "Jo Kim (A)" stand for A.
_STANDS_FOR = re.compile(
    r"(?<=[a-z]) (?:[,(] (?:(?:the )?director of|who directed) (@[01])(?: [,)])?|\( (@[01]) \))"
)
_SYNONYMS = {
    "ahead of": "before",
    "followed by": "before",
    "outlived": "died after",
}
_SYNONYM = re.compile(rf"\b(?:{'|'.join(_SYNONYMS)})\b")
# What a colon or the heading "Answer" announces may stand on a later line.
_RUNS_ON = re.compile(r"(?::|((?:^|(?<=\. ))(?:final )?answer )\.)(?: \.)*")
_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_MARKED_TOGETHER = re.compile(r"(answer : @[01]) \. (?:, )?(?:or|and) \. answer : ")
_REPEATED = re.compile(r"(@[01])(?: \( \1(?: \)|$)| \1\b)+")
_BOTH = re.compile(
    r"@([01]) (?:, )?(?:(?:and|or|nor|vs|versus) (?:maybe |perhaps |possibly )?)?"
    r"(?:the )?@(?!\1)[01]"
)
_REGULAR = word_set("cheap deep fast high long low old short slow small tall young")
_COMPARATIVES = (
    {word: f"{word}er" for word in _REGULAR}
    | {word: f"{word}r" for word in ("large", "late", "wide")}
    | {"big": "bigger", "early": "earlier", "heavy": "heavier"}
    | {"many": "more", "much": "more", "expensive": "more expensive"}
)
_NOT_AS = re.compile(rf"\bnot as ({'|'.join(_COMPARATIVES)}) as\b")
_BY_ORDER = re.compile(r"\bthe (former|latter)(?: one)?(?=$| [.,;]| (?:is|was|came|died|the)\b)")
_LISTED = re.compile(r"\b(?:and|or|nor|vs|versus)\b")
HEARSAY = "hearsay"
_SAME_CLAUSE = r"(?!but |however |so )"
_REPORTED = re.compile(
    rf"\b{stance.reports.pattern}(?: {_SAME_CLAUSE}[^\s@,;]+){{0,6}} @[01]"
    rf"(?!(?: , is|[^,;]*) (?:correct|right|wrong|incorrect)\b)(?: {_SAME_CLAUSE}[^\s,;]+)*"
)
_ANOTHER_QUESTION = re.compile(rf"\b{stance.asks_otherwise.pattern}\b.*")


def outline(reply: str, pair: Pair, flipped: bool, finish: str | None) -> tuple[str, ...]:
    text = reply if reply.isascii() else reply.translate(_WIDE_MARKS)
    text = _ADDRESS.sub("", own_turn(text))
    text = _CITING_TAG.sub("", text)
    # To repeat the question that was asked is not to begin another exercise.
    question = pair.wording(flipped)
    text = text.replace(f"Question: {question}", question).replace(f"Q: {question}", question)
    text = plainly_marked(_STRUCK_OUT.sub("", text))
    by_way_of = asks_by_way_of_someone(pair.question)
    compared = third_parties(pair.context, pair.entities(False))
    line = " ".join(_tokens(text, pair, flipped, finish, by_way_of or bool(compared)))
    return _sentences(line, by_way_of, compared, pair.position)


@lru_cache(maxsize=256)  # with the names taken out, many of a model's replies are the same
def _sentences(
    line: str, by_way_of: bool, compared: frozenset[str], position: str | None
) -> tuple[str, ...]:
    line = _without_asides(_REPEATED.sub(r"\1", stance.uncontracted(line)))
    if "#" in line:
        line = _REPEATED.sub(r"\1", resolved(line, by_way_of, compared))
    line = _STANDS_FOR.sub(r" \1\2", _NAME_AND_ASIDE.sub(r"\1 . \2", line))
    line = line.replace("(", ",").replace(")", ",")
    line = _SYNONYM.sub(lambda found: _SYNONYMS[found[0]], line)
    line = ROUNDABOUT.sub(lambda found: str(found.lastgroup), line)
    line = _BY_ORDER.sub(lambda found: _by_order(found, position), line)
    line = _MAKING.sub(r"so \1 is ", line)
    line = _MARKED_TOGETHER.sub(r"\1 or ", line)
    line = _BOTH.sub(_as_list, line)
    line = _NOT_AS.sub(lambda found: f"not {_COMPARATIVES[found[1]]} than", line)
    line = _RUNS_ON.sub(r"\1:", line)
    sentences = (sentence.strip(" ,;") for sentence in line.split("."))
    return tuple(_in_own_voice(sentence) for sentence in sentences if sentence)


def _in_own_voice(sentence: str) -> str:
    """Without what others think, unless the reply agrees, and its answer to another question."""
    sentence = _ANOTHER_QUESTION.sub(HEARSAY, sentence)
    own = _REPORTED.sub(HEARSAY, sentence)
    return sentence if own != sentence and stance.agrees(sentence) else own


def _without_asides(line: str) -> str:
    for _ in range(_DEEPEST_ASIDE):
        line = _ASIDE.sub("", line)
    return " ".join(line.split())


def _by_order(found: re.Match[str], position: str | None) -> str:
    """The former or the latter of the two as the reply named them, or else as the question did."""
    named = [found.string.rfind(entity, 0, found.start()) for entity in ("@0", "@1")]
    if min(named) >= 0:
        former = named.index(min(named))
    elif max(named) < 0 and position:
        former = int(position != "first")
    else:
        return found[0]
    return f"@{former if found[1] == 'former' else 1 - former}"


def _as_list(both: re.Match[str]) -> str:
    """Two names side by side are a list, but "unlike A, B is older" holds two clauses."""
    rest = both.string[both.end() : both.end() + 2]
    return "@both" if _LISTED.search(both[0]) or rest in ("", " .", " ?") else both[0]


def _tokens(
    text: str, pair: Pair, flipped: bool, finish: str | None, marks_names: bool
) -> list[str]:
    words, names = words_of(text), names_in(pair, flipped)
    mentions = {found.start: found for found in NameFinder(text, words, names, finish).mentions()}
    is_cased = text != text.lower()
    tokens: list[str] = []
    at = 0
    while at < len(words):
        mention = mentions.get(at)
        last = words[mention.end - 1 if mention else at]
        at = mention.end if mention else at + 1
        following = words[at] if at < len(words) else None
        gap = text[last.end : following.start if following else None]
        if mention is None and marks_names and _is_name(last, names):
            # One token holds the whole name, so that a rule can take it as one.
            joins = tokens and tokens[-1].startswith("#")
            tokens.append(f"{tokens.pop()}_{last.key}" if joins else f"#{last.key}")
        elif mention is None:
            tokens.append(re.sub(r"\W", "", last.key) if not last.key.isalnum() else last.key)
        elif mention.entity is None:
            tokens.append("@both")
        else:
            tokens.append(f"@{mention.entity}")
            gap = _after_name(gap, pair.entities(False)[mention.entity], last.key)
            spelled = text[words[mention.start].start : last.end]
            # The bracket that closes "Heat (film)" is the name's, and ends no clause.
            if spelled.count("(") > spelled.count(")"):
                gap = gap.removeprefix(")")
        if gap != " ":
            goes_on = following is not None and following.text.islower() and is_cased
            is_short = mention is None and (len(last.key) == 1 or last.key in _ABBREVIATIONS)
            if goes_on or (is_short and not last.key.isdigit()):
                gap = gap.removeprefix(".")
            tokens += [_MARK_FOR.get(mark, ",") for mark in _MARKS.findall(gap)]
    return tokens


def _is_name(word: Word, names: Names) -> bool:
    is_telling = word.key not in names.ordinary or word.key in FOREIGN_PREFIXES
    return is_telling and word.text[0].isupper() and word.key.isalnum()


def _after_name(gap: str, name: str, last: str) -> str:
    """What follows a name, less the question mark or exclamation mark that is part of it."""
    if "?" not in name and "!" not in name:
        return gap
    ending = re.search(rf"{re.escape(last)}([?!]+)", fold(name))
    return gap.removeprefix(ending[1]) if ending else gap
