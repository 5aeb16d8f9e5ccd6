"""What the words around a statement do to it: assert it, doubt it, deny it or assume it."""

import re
from collections.abc import Sequence

from reasoncheck.checks.proofs.language import words as w
from reasoncheck.checks.proofs.language.lexicon import Lexicon
from reasoncheck.replies import stance
from reasoncheck.replies.stance import Cue

_INQUIRE = (
    "prove|disprove|show|determine|check|verify|find|establish|decide|evaluate|test|see|figure"
    "|know|confirm|assess|tell|demonstrate"
)

asks = Cue(
    r"whether|only if|true (?:or )?false"
    r"|asks?|asked|asking|wants?|wanted"
    rf"|(?:{_INQUIRE}|determining|checking|out) if"
    r"|(?:(?<!us )(?<!this )(?<!enough )(?<!hard )(?<!easy )to|let us|will|must|should|shall)"
    rf" (?:now |first |then )?(?:{_INQUIRE})(?: that| :)*$"
    r"|(?:^|: )(?:prove|show)(?: that| :)*$|(?:need|needs|would) to be"
)
# A step of a proof must be certain, so any hedge or negation before it leaves it in doubt.
doubts = Cue(
    "|".join(sorted(w.HEDGES | w.NEGATIONS - {"no", "not"}))
    + r"|no (?!,|:|doubt|wait|matter)\S+|(?<!or )not(?! (?:hard|difficult) to| forget)"
    rf"|possible that|{stance.doubts.pattern}|{stance.regrets.pattern}"
)
withholds = Cue(
    r"^(?:(?:can|could|does|is|has) not (?:be |been )?"
    r"(?:follow|proved|proven|established|concluded|derived|deduced|determined|supported|known)"
    r"|is (?:unproven|unsupported|unknown|uncertain|unclear|undetermined))"
    r"|^(?:only if|if|provided(?: that)?|as long as)$"
)
concludes = Cue(
    r"conclude\w*|follows?|deduced?|infer|derived?|see that|shows?|means?|meaning|impl(?:y|ies)"
    r"|confirms?|proves?|know that|tells? us|statements? \d+"
)
cites = Cue(r"(?:know|told|states?|stated|says)(?: that| :)?$")
denies = Cue(
    r"(?:false|not(?: be)? (?:true|the case)|can not be|untrue|impossible|no way) that$"
    r"|(?:false|not true|untrue) to say that$"
)
affirms = Cue(r"true that$")
restates = Cue(r"(?:statement|claim|proposition|assertion)s?")
poses = Cue(r"question|query|goal|task|aim")
assumes = Cue(
    r"assume|assuming|suppose|supposing|(?:let us say|imagine)(?: that)?$|^assumption :$"
    r"|^case (?:\S+ )?[:,]?$|case where$"
)
marks_assumption = Cue(r"^(?:assumption|assumed?|supposition)(?: (?:for|towards?) .*)?$")
supposes = Cue(r"(?:if|when|in case)$")
turns = Cue(r"so|therefore|thus|hence|but|however|since|because|instead|consequently")
gives_reason = Cue(r"since|because|as|given|by|from|using|per|due")
coordinates = Cue(r"and|but|so|then|therefore|thus|hence")
names_case = Cue(
    r"^(?:case|possibility|scenario) \S+(?: :)?$|^otherwise(?: ,)?$"
    r"|(?:first|second|third|other|former|latter|last) (?:case|possibility|scenario)(?: [,:])?$"
)
sums_up_cases = Cue(
    r"(?:both|either|all|each|every|any) (?:\S+ )?(?:cases?|scenarios?|possibilit(?:y|ies))"
    r"|either way|regardless|no matter"
)
quantifies_oddly = Cue(r"(?:some|most|many|few|only|not)$|unless|except")
plans = Cue(
    r"let us|look|looking|consider|examine|start|begin|focus|follow|trace|need|try|next|check"
    r"|explore|back|backtrack|dead|irrelevant|relevant|useful|help|helps|ignore|information"
    r"|path|branch|chain|link|connect|connects|connection|to do with"
)

hedges = Cue("|".join([*sorted(w.HEDGES), "not necessarily", "can be"]))
_contradicts = Cue(r"contradict\w*|conflicts?|absurd|inconsistent")
_names_method = Cue(
    r"(?:by|for|of|towards?|no|not|without|any)(?: a)? contradict\w*"
    r"|(?<!leads )(?<!lead )(?<!leading )to (?:\S+ ){1,2}contradiction ,"
)


def contradicts(words: Sequence[str]) -> bool:
    """Whether a contradiction is claimed, and not just named as the method."""
    return _contradicts(words) and not _names_method(words) and not assumes(words)


def moves_on_from_contradiction(words: Sequence[str]) -> bool:
    """Whether the next statement is drawn from a contradiction, and is not one of its sides."""
    last = max((n for n, word in enumerate(words) if _contradicts([word])), default=len(words))
    after = words[last + 1 :]
    if gives_reason(after[-2:]):
        return False
    follows = concludes(after) or not w.CONSEQUENCES.isdisjoint(after)
    return follows or tuple(words[-2:]) == ("contradiction", ",")


def last_turn(lead: tuple[str, ...]) -> tuple[str, ...]:
    """The words that govern a statement: those from the last "so", "but" or comma before it."""
    for position in reversed(range(len(lead) - 1)):
        if lead[position] in (",", "instead", "however"):
            if not assumes(lead[:position]):
                return lead[position:]
        elif turns(lead[position : position + 1]):
            return lead[position:]
    return lead


def truth_value(words: Sequence[str]) -> bool | None:
    """What words such as "is false" or "is not correct" say of the statement before them."""
    match = re.match(
        rf"(?:[:{w.ARROW}]|(?:, )?"
        r"(?:is|(?:must|should|would|has to|turns out to) be|was|can(?= not))"
        r"(?: \w+ly| therefore| thus| indeed| also)?)( not(?: be)?)?"
        r" (?:(true|correct)|false|incorrect|wrong)\b(?! or\b| , (?:true|false)\b)",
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
        return talks or any(word in w.GRAMMAR for word in words) or all(map(str.isdigit, words))
    if asks(words) or poses(words) or plans(words) or hedges(words) or words[-1] == ":":
        return True
    return talks and (doubts(words) or not strays(words, lexicon))
