"""What the words around a statement do to it: assert it, doubt it, deny it or assume it."""

import re
from collections.abc import Sequence

from reasoncheck.proofs.language import words as w
from reasoncheck.proofs.language.lexicon import Lexicon


class Cue:
    """A pattern over whole words."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(rf"(?<![^ ])(?:{pattern})(?![^ ])")

    def __call__(self, words: Sequence[str]) -> bool:
        return bool(words) and self._pattern.search(" ".join(words)) is not None


_INQUIRE = (
    "prove|disprove|show|determine|check|verify|find|establish|decide|evaluate|test|see|figure"
    "|know|confirm|assess|tell|demonstrate"
)

asks = Cue(
    r"whether|only if|true (?:or )?false"
    r"|asks?|asked|asking|wants?|wanted"
    rf"|(?:{_INQUIRE}|determining|checking|out) if"
    rf"|(?:(?<!us )(?<!this )(?<!enough )to|let us|will|must|should|shall)"
    rf" (?:now |first |then )?(?:{_INQUIRE})(?: that| :)*$"
    r"|^(?:prove|show)(?: that| :)*$|(?:need|needs|would) to be"
)
doubts = Cue("|".join(sorted(w.HEDGES | w.NEGATIONS - {"no"})) + r"|no (?!,|:)\S+")
denies = Cue(r"(?:false|not true|not the case|untrue|impossible)(?: to say)? that$")
affirms = Cue(r"true that$")
restates = Cue(r"(?:statement|claim|proposition|assertion)s?")
poses = Cue(r"question|query|goal|task|aim")
assumes = Cue(r"assume|assuming|suppose|supposing|^assumption :$|^case (?:\S+ )?[:,]?$|case where$")
supposes = Cue(r"(?:if|when|in case)$")
turns = Cue(r"so|therefore|thus|hence|but|however|since|because|instead|consequently")
gives_reason = Cue(r"since|because|as|given|by|from|using|per|due")
coordinates = Cue(r"and|but|so|then|therefore|thus|hence")
sums_up_cases = Cue(r"(?:both|either|all|each|every|any) (?:\S+ )?cases?|either way|regardless")
quantifies_oddly = Cue(r"(?:some|most|many|few|only|not)$|unless|except")
plans = Cue(
    r"let us|look|looking|consider|examine|start|begin|focus|follow|trace|need|try|next|check"
    r"|explore|back|backtrack|dead|irrelevant|relevant|useful|help|helps|ignore|information"
    r"|path|branch|chain|link|connect|connects|connection|to do with"
)

_hedges = Cue("|".join([*sorted(w.HEDGES), "not necessarily", "can be"]))
_contradicts = Cue(r"contradict\w*|conflicts?|absurd|inconsistent")
_names_method = Cue(
    r"(?:by|for|of|towards?|no|not|without|any)(?: a)? contradict\w*"
    r"|to (?:\S+ ){1,2}contradiction ,"
)


def contradicts(words: Sequence[str]) -> bool:
    """Whether a contradiction is claimed, and not just named as the method."""
    return _contradicts(words) and not _names_method(words) and not assumes(words)


def truth_value(words: Sequence[str]) -> bool | None:
    """What words such as "is false" or "is not correct" say of the statement before them."""
    match = re.match(
        rf"(?:[:{w.ARROW}]|(?:, )?(?:is|must be|was)(?: \w+ly| therefore| thus| indeed| also)?)"
        r"( not)?"
        r" (?:(true|correct)|false|incorrect|wrong)\b(?! or\b)",
        " ".join(words),
    )
    return None if match is None else bool(match[2]) != bool(match[1])


def strays(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether a concept is used here, other than in passing as in "the rule about wumpuses"."""
    for position, word in enumerate(words):
        if lexicon.knows(word) and word not in w.DISCOURSE and word not in w.GRAMMAR:
            before, after = words[max(0, position - 4) : position], words[position + 1 :][:1]
            if not w.PREPOSITIONS.intersection(before) and not {"of", "that"}.intersection(after):
                return True
    return False


def is_commentary(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether a sentence with no statement in it claims nothing, rather than being unreadable."""
    talks = not w.DISCOURSE.isdisjoint(words)
    if not any(lexicon.knows(word) or word in lexicon.names for word in words):
        points_back = not {"this", "that", "it", "there", "now"}.isdisjoint(words[:1])
        return talks or points_back or all(word in w.GRAMMAR or word.isdigit() for word in words)
    if asks(words) or poses(words) or plans(words) or _hedges(words) or words[-1] == ":":
        return True
    return talks and (doubts(words) or not strays(words, lexicon))
