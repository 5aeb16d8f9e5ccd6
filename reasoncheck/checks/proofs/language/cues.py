"""What the words around a statement do to it: assert, doubt, deny, assume or take it back."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from reasoncheck.checks.proofs.language import words as w
from reasoncheck.checks.proofs.language.grammar import Clause, Words
from reasoncheck.checks.proofs.language.words import Lexicon, singular
from reasoncheck.checks.proofs.logic import Fact, Statement
from reasoncheck.replies import stance
from reasoncheck.replies.stance import EARLIER_WORDS, IS, Cue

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
    if not any(map(lexicon.has, words)):
        return talks or any(word in w.GRAMMAR for word in words) or all(map(str.isdigit, words))
    if asks(words) or poses(words) or plans(words) or hedges(words) or words[-1] == ":":
        return True
    return talks and (doubts(words) or not strays(words, lexicon))


class Reach(Enum):
    NAMED = auto()  # "Nothing says that Max is a wumpus"
    AMENDED = auto()  # "Actually, ...": the last claim, if another takes its place
    LAST = auto()  # "That is wrong"
    EARLIER = auto()  # "I made a mistake above"
    ALL = auto()  # "Ignore all of that"
    AFRESH = auto()  # "Let me start again", which calls nothing wrong


class Retraction(NamedTuple):
    """`statements` and `words` may name what is meant. One that `leads` is before any claim.

    `spared` are the statements after it in its sentence. One that is `outright`, such as "Scratch
    that", takes back the step before it even if that was sound.
    """

    reach: Reach
    statements: tuple[Statement, ...] = ()
    words: frozenset[str] = frozenset()
    leads: bool = False
    spared: tuple[Statement, ...] = ()
    outright: bool = False


_SOURCE = r"(?:the |any |our )?(?:context|premises?|problem|text|rules|facts|givens?|information)"
_BAD = (
    rf"(?:{stance.WRONG}|unfounded|unsupported|unjustified|unwarranted|baseless|made up|invented"
    rf"|an? (?:\w+ )?guess|{stance.NOT_QUITE} (?:so|given|stated|said|supported|justified"
    rf"|established|derived|known|hold|what|(?:in|among|one of|part of) {_SOURCE}"
    r"|a (?:\w+ )?(?:premise|rule|fact|given)))"
)
_UNTRUE = r"(?:false|untrue|impossible|not (?:\w+ly |be )?(?:true|the case))"
# Beside the words that take back anything, there are those that find a step of a proof unfounded.
_admits = Cue(
    rf"{stance.withdraws.pattern}|{stance.admits.pattern}|{stance.SUBJECT} {IS}{_BAD}|^{_BAD}$"
    rf"|(?<!so )(?<!thus )(?<!hence )(?<!therefore )(?<!, ){EARLIER_WORDS}(?<!answer) {IS}{_UNTRUE}"
    rf"|(?:wait|no|but|actually|hmm)(?: ,)? (?:{EARLIER_WORDS}|it) {IS}{_UNTRUE}|no such \w+"
    rf"|{EARLIER_WORDS}(?<!answer) should (?:be|have been|read|say)"
    r" (?!enough|clear|fine|it|right|correct)\S+|^(?:, )?(?:no|nope)(?: ,)?(?: wait|$)"
    r"|(?:nothing|no \w+|not|never|nowhere)(?: \S+){0,4}"
    r" (?:says?|states?|supports?|told|given|know|conclude|basis for|support for)"
    r" (?:that|this|so|it)$"
    rf"|{EARLIER_WORDS} (?:contradicts|conflicts with) (?:{_SOURCE}|the rule)|make that an?"
)
_REJECTED = re.compile(r"(?:, not|and not|instead of|rather than) (?:an? )?(\S+)")
_reconsiders = Cue(rf"{stance.reconsiders.pattern}|in fact|instead|^(?:, )?(?:no|rather) ,")
_withdraws = Cue(rf"{stance.withdraws.pattern}|wh?oops|oops")
# These may be said of the query, of an assumption, or of a step that has been put right already.
_blames = Cue(rf"(?:i|we|assumption|statement|claim|answer) {IS}\S+|so|therefore|thus|hence|means")
_looks_far = Cue(r"earlier|above|before|previously|somewhere|initial|first|step \d+")
_sweeps = Cue(r"everything|all (?:of )?(?:that|this|these|those|the above|wrong)")
_calls_bad = Cue(rf"^{IS}(?:{_BAD}|{_UNTRUE})")
_negates = Cue(r"not(?! (?:hard|difficult) to| forget)|no (?!,|:|doubt|wait)\S+|never|nothing|none")
_quotes_itself = Cue(r"i (?:just )?(?:said|wrote|claimed|stated|concluded)(?: that)?$")
_objects = Cue(r"^(?:, )?but")
_reports = Cue(r"that|said|say|saying|wrote|write|claimed|stated|concluded|assumed")


def retractions_in(clauses: Sequence[Clause], tail: Words) -> Iterator[Retraction]:
    gaps = [*(clause.lead for clause in clauses), tail]
    statements = tuple(clause.statement for clause in clauses)
    named = tuple(
        clause.statement
        for clause, after in zip(clauses, gaps[1:], strict=True)
        if _is_disowned(clause.lead, after)
    )
    if named:
        yield Retraction(Reach.NAMED, named)
    for position, gap in enumerate(gaps):
        if rejected := _REJECTED.findall(" ".join(gap)):
            yield Retraction(Reach.NAMED, words=words_of(rejected))
        is_quoting = (
            position < len(clauses) and _reports(gap[-1:]) and statements[position] in named
        )
        where = Retraction(Reach.LAST, named, words_of(gap), not position, statements[position:])
        if _admits(gap) and not stance.wonders(gap) and not is_quoting:
            reach = Reach.ALL if _sweeps(gap) else Reach.EARLIER if _looks_far(gap) else Reach.LAST
            outright = reach is Reach.LAST and _withdraws(gap) and not (named or _blames(gap))
            yield where._replace(reach=reach, outright=outright)
        elif _reconsiders(gap) and not any("also" in clause.words for clause in clauses):
            yield where._replace(reach=Reach.AMENDED, leads=True)
        if stance.starts_again(gap) and not stance.wonders(gap):
            yield where._replace(reach=Reach.AFRESH)


def words_of(words: Sequence[str]) -> frozenset[str]:
    return frozenset(map(singular, words))


def _is_disowned(lead: Words, after: Words) -> bool:
    if _calls_bad(after) or (withholds(after) and len(after) > 1 and "if" not in after):
        return True
    if _quotes_itself(lead) and _objects(after):
        return True
    governing = last_turn(lead)
    is_denied = _negates(governing) or denies(governing) or stance.regrets(governing)
    return is_denied or (_admits(governing) and _reports(governing[-1:]))


_imagines = Cue(
    r"if|in that (?:case|event)|in which case|otherwise|hypothetical\w*|in order|requires?"
    rf"|{stance.reports.pattern}"
    r"|to be \S+(?: \S+)? ,$|(?:need|needs|needed)(?: is)?(?: that| :)?$"
)
_mentions = Cue(
    r"hypothesis|idea|possibility|rule[sd]? out|(?:refut|disprov)\w+|opposite|negation"
    r"|(?:of|with|against|about)$"
)
_is_subject = Cue(r"^(?:is|was|does|did|fails|would|can|could|may|might)")
_excepts = Cue(r"^(?:, )?(?:unless|except|when|whenever|only)")
_runs_on = Cue(r"^(?!(?:,|:|and|as|because|but|by|given|since|so|which) )\S+")
_ATTACHED = w.word_set("to with of on between than about")

# What is said of a concept or an individual as a part of the puzzle, not of its world.
_TALK = w.word_set(
    """distractor distraction herring noise decoy unrelated related connected unconnected linked
    associated listed described involved included covered specified used unused ignored excluded
    affected unaffected applicable available missing absent present key crucial critical important
    unimportant essential necessary unnecessary extraneous extra redundant sufficient insufficient
    enough separate different distinct independent subject individual character name named person
    focus topic target point end bridge link connection intermediate example term word label
    concept attribute trait clear obvious straightforward complete consistent far under possible
    impossible certain uncertain undetermined ambiguous tricky fictional fictitious imaginary
    immaterial moot useless pointless unhelpful superfluous issue detail concern detour
    made-up made nonsense nonsensical invented likely unlikely usually typically generally"""
)


def is_firm(clause: Clause, after: Words, query: Fact, lexicon: Lexicon) -> bool:
    """Whether it is put forward as so, and not imagined, mentioned or read amiss."""
    lead = last_turn(clause.lead)
    if _imagines(lead) or _imagines(clause.lead[:3]) or _mentions(lead) or _is_subject(after):
        return False
    if "would" in clause.words and not turns(clause.lead):
        return False
    if quantifies_oddly(lead) or _excepts(after) or strays(lead[-3:], lexicon):
        return False
    # The query is named for many reasons, so it counts only where nothing else can be meant.
    is_plain = w.GRAMMAR.issuperset(lead) or lead[-1] == "," or concludes(lead)
    if clause.statement == query and (not is_plain or after[:1] in ((":",), (w.ARROW,))):
        return False
    return not _is_talk(clause, after, lexicon)


def _is_talk(clause: Clause, after: Words, lexicon: Lexicon) -> bool:
    """Talk may have a statement's shape: "Wumpuses are a red herring", "Max is tied to them"."""
    if _runs_on(after) and strays(after[:3], lexicon):
        return True
    strange = lexicon.lacking(clause.statement)
    if any(name in _TALK or lexicon.knows(name.removeprefix("un")) for name in strange):
        return True
    last, link = clause.words[-1], after[0] if after else ""
    # A word that "the" follows is a preposition, as in "beside the point".
    is_attached = link in _ATTACHED | {"the", "our", "this"} or (
        link in w.PREPOSITIONS and last.endswith("ed")
    )
    return is_attached and not lexicon.knows(last) and w.ARTICLES.isdisjoint(clause.words[-2:])
