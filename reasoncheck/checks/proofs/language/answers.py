"""Finding True or False in the words of a sentence that are outside its statements."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from reasoncheck.checks.proofs.language import cues
from reasoncheck.checks.proofs.language.words import GRAMMAR, word_set
from reasoncheck.replies import stance
from reasoncheck.replies.stance import Cue

_NAMES_ANSWER = word_set(
    "answer statement claim conclusion result verdict query question option proposition assertion"
)
_CONDITIONS = word_set("if whether assume assuming suppose assumption would unless")
_POINTS_BACK = word_set("this that it which")
_ABOUT_A_STEP = word_set("that for of statements premises")

_OPEN = (
    r"(?:unknown|uncertain|unclear|undetermined|indeterminate|undecidable|inconclusive|unprovable"
    r"|not known|(?:can not|impossible to|unable to|no way to|not possible to)(?: be)?"
    r" (?:determined?|decided?|tell|known?|say)"
    r"|(?:not enough|not have enough|insufficient) (?:information|evidence|data))"
)
_undecided = Cue(
    rf"(?:^(?:(?:so|therefore|thus|hence|,|[a-e]) )*"
    r"|(?:answer|option|choice|verdict|statement|truth value)(?: \S+){0,3}? "
    r"(?:(?:is|be|remains|:|[a-e]|therefore|thus|still|that) )*)"
    rf"(?:it (?:is )?|we |i |there is )?(?:{_OPEN}|neither(?: true nor false)?)"
    r"(?:$| (?:,|because|since|as|based|from|given|with)\b)"
)
_open = Cue(_OPEN)
_qualifies = Cue(r"not (?:necessarily|always|provably|definitely|certainly|(?:\w+ )?to be)$")
_VERDICT = r"(?:[a-e] )?(?:true|false|unknown|uncertain)"
_CHOICE = re.compile(rf"(?<![^ ]){_VERDICT}(?: (?:, )?(?:or |nor |and )?{_VERDICT})+(?![^ ])")
_rejects = Cue(
    r"(?:than|instead of|opposed to|(?:may|might|could) (?:\S+ )?be|for (?:\S+ ){1,3}to be)$"
    r"|(?:opposite|negation|converse|reverse|contrary)(?: [^, ]+){1,3}$"
)
_corrects = Cue(r"actually|after all|(?:so|therefore|thus|hence|^no) (?:, )?it is$")


class Answer(NamedTuple):
    """One that is not `explicit`, such as "This is true", may be about a step instead.

    The `value` of "The answer is unknown" is None, which withdraws any earlier answer.
    """

    value: bool | None
    explicit: bool


def leaves_open(lead: Sequence[str], after: Sequence[str]) -> bool:
    """Whether the statement between these words is said to be beyond deciding."""
    return (_open(lead) and lead[-1] in ("whether", "if")) or _open(after[:5])


def answer_in(words: Sequence[str]) -> Answer | None:
    words = _without_choice(words)
    if _undecided(words):
        return Answer(None, explicit=True)
    for position in reversed(range(len(words))):
        before, after = words[:position], words[position + 1 : position + 2]
        value = _value(words[position], before)
        if value is None or _rejects(before) or _qualifies(before):
            continue
        if not stance.is_asserted(" ".join(before), " ".join(words[position + 1 :])):
            continue
        is_named = "answer" in before[-3:] and "if" not in before[-5:]
        if _ABOUT_A_STEP.intersection(after) and not is_named:
            continue
        if "are" in before[-2:] or not (is_named or _CONDITIONS.isdisjoint(before)):
            continue
        denied = "not" in before[-2:]
        if denied and position > 1 and words[position - 2] in (",", "and"):
            continue
        if cues.doubts(before[:-2]) and not _NAMES_ANSWER.intersection(before[-4:]):
            continue
        bare = all(word in GRAMMAR or len(word) == 1 for word in before)
        explicit = bool(_NAMES_ANSWER.intersection(before)) or (
            _corrects(before) or (bare and _POINTS_BACK.isdisjoint(before))
        )
        return Answer(value != denied, explicit)
    return None


def _value(word: str, before: Sequence[str]) -> bool | None:
    if word in ("true", "false"):
        return word == "true"
    if word in ("correct", "incorrect") and "is" in before[-2:] and cues.restates(before):
        return word == "correct"
    return None


def _without_choice(words: Sequence[str]) -> list[str]:
    """Offering several, as in "true or false" or "true, false, or unknown", picks none."""

    def unless_repeated(choice: re.Match[str]) -> str:
        offered = {word for word in choice[0].split() if len(word) > 3}
        return "" if len(offered) > 1 else choice[0]

    return _CHOICE.sub(unless_repeated, " ".join(words)).split()


_OPTION = r"\(?([A-E])[).:][ \t]*\**((?i:true|false|unknown|uncertain))\b\**"
_MENU = re.compile(rf"(?<!\w){_OPTION}(?:[\s,;*-]{{1,20}}(?:or )?{_OPTION})+")
_LETTER = r"[\"'“]?(?:[(\[]([A-Ea-e])[)\]]|([A-E]|[b-e]|a(?=\W*$))\)?)[\"'”]?(?![\w)\]'])"
_ENDS = r"(?=\W*$|\s*[,(:–—-](?!\s*(?:or |and )?\(?[A-E]\b)|\s+(?:because|since|as)\b)"
_NAMED = r"(?i:(?:option|choice|answer|letter) )?"
_CHOSEN = [
    re.compile(pattern)
    for pattern in (
        r"(?i:\b(?:answer|(?:correct|right|best|final) (?:option|choice)"
        r"|^(?:the )?(?:option|choice)(?= is|:))\b(?: to (?:the|this) \w+)?"
        r"(?:[\s\":=→,]|is|would|must|should|will|be|here|then|therefore|thus|clearly){1,12})"
        rf"{_NAMED}{_LETTER}{_ENDS}",
        r"(?i:\b(?:I|we)(?:'d|'ll| would| will)? (?:choose|pick|select|go with) )"
        rf"{_NAMED}{_LETTER}{_ENDS}",
        rf"(?<!\w)(?<!nor )(?<!if )(?<!whether )(?<!or ){_NAMED}{_LETTER} is (?:the )?"
        r"(?:(?:correct|right|best)(?: answer| option| choice| one)?|answer)\b",
    )
]
_ALONE = re.compile(
    rf"(?i:(?:so|thus|hence|therefore),? )?(?i:it is |it's )?{_NAMED}{_LETTER}[.!]?"
)


def without_menu(text: str) -> tuple[str, dict[str, str]]:
    """A reply that lists the options, as in "A) True B) False", has chosen none of them yet."""
    listed = (re.findall(_OPTION, menu[0]) for menu in _MENU.finditer(text))
    return _MENU.sub("", text), {letter: word for menu in listed for letter, word in menu}


def by_letter(options: Sequence[str]) -> dict[str, str]:
    """What each letter of "A) True" or "(B) False" stands for. Others are lettered in turn."""
    found = (
        re.fullmatch(r"\s*(?:\(?([A-Za-z])[).:])?\s*(.*?)\s*", item, re.DOTALL) for item in options
    )
    return {
        (m[1] or letter).upper(): m[2]
        for m, letter in zip(found, ascii_uppercase, strict=False)
        if m
    }


def is_lone_letter(sentence: str) -> bool:
    return _ALONE.fullmatch(sentence) is not None


def spelled_out(sentence: str, options: Mapping[str, str], *, may_be_lone: bool) -> str:
    """The sentence with the option that it chooses by letter put in words.

    A letter that is not among `options` withdraws any answer. Words beside the letter count first.
    """

    def in_words(choice: re.Match[str]) -> str:
        return f" the answer is {options.get((choice[1] or choice[2]).upper(), 'unknown')} "

    if not options or sentence.endswith("?"):
        return sentence
    if may_be_lone and (lone := _ALONE.fullmatch(sentence)):
        return in_words(lone)
    for pattern in _CHOSEN:
        choice = pattern.search(sentence)
        if choice and not re.match(rf"\W*(?i:{_VERDICT})", sentence[choice.end() :]):
            return sentence[: choice.start()] + in_words(choice) + sentence[choice.end() :]
    return sentence
