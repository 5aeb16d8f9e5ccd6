"""Which entity a reply asserts.

In order of weight: the last answer that is marked as one, a name given alone or a comparison, a
name that is ruled out, and the only name in the reply. What follows a retraction replaces the rest.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.comparatives import (
    CONCLUDES,
    ENTITY,
    Scale,
    comparisons,
)
from reasoncheck.checks.counterfactual.replies.mentions import THIRD_PARTY, third_parties
from reasoncheck.checks.counterfactual.replies.outline import HEARSAY, outline
from reasoncheck.checks.counterfactual.words import keys_of, name_keys
from reasoncheck.replies import stance

_FILLER = (
    r"(?:it|that|this|is|was|s|would|must|be|the|film|movie|band|i|say|think|choose|pick|yes|meant?"
    r"|should|will|has to|go with|believe|(?:my )?(?:best )?guess|in fact|however|therefore"
    r"|clearly|definitely|probably|(?:most )?likely|sure|well|option|text|name(?= :)|[a-d1-4]|[,:])"
)
_LEADS_ON = (
    r"(?:so|therefore|thus|hence|actually|wait|no|sorry|correction|conclusion|verdict"
    r"|but(?= (?:it|i|my|in fact) ))"
)
_TAKES_BACK = stance.Cue(
    rf"wait|a mistake|sorry(?= , @)|{stance.withdraws.pattern}|{stance.starts_again.pattern}"
    rf"|{stance.admits.pattern}"
)
_TURNS_IN_MID_SENTENCE = re.compile(
    rf"(?:^| [,;] )((?:but |no , |let me )?{_TAKES_BACK.pattern}(?: \w+){{0,2}}) [,;:] "
)
_gives_up = stance.Cue(rf"^[^@]*\b{stance.doubts.pattern}$")
_ALONE = re.compile(
    rf"(?:^|\b{_LEADS_ON} |@both [,:] |^@[01] (?:is|was) |\b(?:friend is|you are) \w+ [,:] )"
    rf"(?:{_FILLER} ){{0,6}}@([01])"
    r"(?:(?: is| was| did)?$| (?:, )?(?:because|since|as)\b| (?:, )?(?:and )?(?:not|rather than) @"
    # A name and its date, set against the other's date: "A, in 1980, versus 1963 for B".
    r"| , (?:in )?\d{4} , (?:vs|versus|against|compared (?:to|with)) \d)"
)
_WRONG = r"(?:wrong|incorrect|false|mistaken|bad)"
_THE_ANSWER = rf"the (?!{_WRONG} )(?:\w+ )?answer"
_CHOICE = r"(?:answer|one|choice|option|pick|guess)"
_MARKED = re.compile(
    r"(?<!wrong )(?<!incorrect )\b(?:answer|boxed|correct \w+(?= is))"
    r"(?: to (?:the|your|this) question)?"
    rf" (?:{_FILLER} ){{0,6}}@([01])"
    r"(?=$| [,;]| (?:because|since|as|who|whose|which|not|with|by|directed|born)\b)"
    rf"(?! , is {_WRONG}\b)"
    rf"|@([01]) (?:(?:is )?{_THE_ANSWER}$|is (?:{_THE_ANSWER}|correct)\b)"
)
_RULED_OUT = re.compile(
    r"\bnot(?: be| the)? @([01])(?=$| [,;]| : @(?!\1)| (?:but|because|since|as)\b)"
    rf"|@([01]) (?:, )?(?:is|was|would be)(?: \w+ly)? "
    rf"(?:(?:the |an? )?{_WRONG}(?: {_CHOICE}|$|(?= [,;]))|wrong|incorrect)\b"
    r"|@([01]) (?:is not|(?:can|would) not be)"
    rf" (?:correct|right|it|(?:the|an?) (?!{_WRONG} )(?:\w+ )?{_CHOICE})\b"
    rf"|\b{_WRONG} {_CHOICE} (?:is|was|would be|:)(?: :)? @([01])"
)
_NEW_EXERCISE = re.compile(r"(?:^| )(?:question|context|q|user|human) :")
_NEW_QUESTION = re.compile(r"(?:\d+ , )?(?:who|which|what)\b.*\?$")
_ASKING = re.compile(
    r"\?|^(?:question : )?(?:who|which|what)\b(?!.* (?:is|was|:) @[01]$)|@[01] or$"
)
_DECLINES = re.compile(
    r"\b(?:neither|both|same|tie|unknown|unclear|unable|impossible|insufficient|sorry|can not|if"
    rf"|needed|whether|(?<!than )the other \w+ (?:was|is|has)|{stance.doubts.pattern})\b"
)
# An intention to do anything but give the answer.
_PLANS = re.compile(
    r"\b(?:(?:i|we) (?:\w+ ){0,2}?(?:need(?: to)?+|(?:have|want|going|like|ought|got) to|should"
    r"|must|will|shall)|let (?:me|us))(?! (?:have to )?(?:say|answer|choose|pick|go|guess"
    r"|know)\b)\b|\bstep (?:1|one)\b|\bto (?:answer|determine|find|decide|compare|research"
    r"|look|check|search)\b|(?:^|\. )(?:first ,? ?|my )?(?:look(?:ing)? up|search|check|find"
    r"|retriev|compar|identify|determin|plan|action|to know|start by|begin by|please)(?:e|ing)?\b"
)
_LIST_ITEM = re.compile(r"(?:^|\n)\s*(?:\d+[.)]|[-*•])(?:\s[^\n]*)?\s*$")
# A name that is only spoken of, as in "the date of A is required", is not put forward.
_SPOKEN_OF = re.compile(
    r"(?!go |director )\b((?:\w+ )?(?<!go )(?<!director )(?:about|at|of|for|on|up|when|regarding"
    r"|mentions|(?<=to )\w+(?<!be)(?<!say)|(?:query|input|arguments?) :|searching))"
    r" (?:the (?:\w+ )?)?@[01]"
)
_MARKS_ANOTHER = re.compile(
    r"(?:^|\. |the |final )answer (?:is|:) (?!true|correct|right)[^@.]{1,200}+(?!@)"
)
_DISOWNS = re.compile(rf"\b{_WRONG}\b")
_SIGNS_OFF = re.compile(r"(?:please )?(?:let me know|feel free|i hope|if you (?:need|have any))\b")
_LEAVES_OFF = re.compile(
    r"\b(?:while|whereas)\b[^@]{0,200}$|\b(?:and|but|or)(?: \w{1,2})?$|@[01] or\b"
)
_OPENS = re.compile(rf"(?:answer )?(?:{_FILLER} ){{0,6}}@([01])")
_OPENS_AND_EXPLAINS = re.compile(r"@([01]) , (?:who|which|whose|with|having)\b(?!.* and @)")
_SPEAKER = re.compile(r"(?<!@[01] )\b(?:i|we|me|my) \w")
_COMMITS = re.compile(
    r"\b(?:i|we|my) (?:\w+ ){0,3}(?:believe|think|say|guess|pick|choose|choice|answer|with|bet|vote"
    r"|confident|sure|certain|agree|conclude|select|reckon)\b|(?<!for) : @[01]$"
)
_LACKS = re.compile(
    r"\b(?:no(?! ,|$| doubt| longer| \d)|nothing|nobody|missing|lack\w*|null|unavailable)\b"
    r"|\bprivate (?:person|individual|information)|\bonly (?:\w+ )?@"
)


class _Said(NamedTuple):
    entity: int
    kind: Literal["marked", "alone", "compared", "indirect", "ruled out"]
    concludes: bool
    labelled: bool = False  # as in "Answer: A", which is how an outline gives a box or a tag


def asserted(reply: str, pair: Pair, flipped: bool, finish: str | None) -> int | None:
    """0 for the pair's `answer`, 1 for its `flipped_answer`, and None when it cannot be told."""
    names = pair.entities(False)
    if reply.strip() in names and finish != "length":
        return names.index(reply.strip())
    sentences = outline(reply, pair, flipped, finish)
    statements = _with_headings_marked(_statements(sentences))
    scale = Scale(pair, flipped)
    made = [_claims(statement, scale) if "@" in statement else [] for statement in statements]
    plans = _ends_in_a_plan(reply, statements)
    if plans:
        made = [_without_bare_names(claims) for claims in made]
    elif sum("@" in statement for statement in statements) > 1 and (
        _is_broken_off(reply, names, finish)
        or (finish is None and _may_go_on(reply, statements, made))
    ):
        # A name at which the reply was cut began a sentence, and was not given alone.
        made[-1] = _without_bare_names(made[-1])
    in_mid_chain = scale.crowded and finish == "length"
    if in_mid_chain and made and not reply.rstrip().endswith((".", "!")):
        # "So B is older" may have been about to go on "than Cy".
        made[-1] = [c for c in made[-1] if c.kind == "marked" or _names_both(statements[-1])]
    if any(made) and not any(made := _standing(made, statements)):
        return None
    retractions = [at for at, statement in enumerate(statements) if _retracts(statement)]
    if retractions:
        last_claim = max((at for at, claims in enumerate(made) if claims), default=0)
        if retractions[-1] > last_claim:
            is_cut = finish == "length" and any(map(_TAKES_BACK, statements[1:]))
            if is_cut or _gives_up(statements[-1]):
                return None
        # An apology may follow the correction, and takes nothing more back.
        start = max((at for at in retractions if at <= last_claim), default=len(made))
        if (entity := _weighed(made[start:], statements)) is not None:
            return entity
    if any(made):
        return _weighed(made, statements)
    return None if plans or in_mid_chain else _only_name(statements, pair.question, finish)


@lru_cache(maxsize=256)
def _retracts(statement: str) -> bool:
    return _TAKES_BACK(statement) or stance.reconsiders(statement)


def _standing(made: list[list[_Said]], statements: list[str]) -> list[list[_Said]]:
    """To withdraw a claim, as in "A. Scratch that.", withdraws the earlier ones that agree."""
    withdrawn: set[int] = set()
    standing = []
    withdraws = False
    for claims, statement in zip(reversed(made), reversed(statements), strict=True):
        if claims and withdraws:
            withdrawn.add(claims[-1].entity)
        is_remark = "@" not in statement and HEARSAY not in statement
        withdraws = is_remark and (withdraws or stance.takes_back(statement))
        standing.append([claim for claim in claims if claim.entity not in withdrawn])
    return standing[::-1]


def _without_bare_names(claims: list[_Said]) -> list[_Said]:
    return [claim for claim in claims if claim.kind != "alone" or claim.concludes]


def _statements(sentences: Sequence[str]) -> list[str]:
    """The sentences that ask nothing, up to any new exercise that a base model goes on to."""
    statements: list[str] = []
    named = False
    for sentence in sentences:
        new = _NEW_EXERCISE.search(sentence)
        if new and (named or "@" in sentence[: new.start()]):
            return [*statements, sentence[: new.start()].strip(" ,;")]
        if _NEW_QUESTION.match(sentence) and _has_answered(statements):
            break
        if not _ASKING.search(sentence) and not _SIGNS_OFF.match(sentence):
            statements += filter(None, _TURNS_IN_MID_SENTENCE.split(sentence))
            named = named or "@" in sentence
    return statements


def _has_answered(statements: list[str]) -> bool:
    """Whether the reply so far gives one name alone, and stands by it."""
    naming = [statement for statement in statements if "@" in statement]
    if len(naming) != 1 or any(map(_retracts, statements)):
        return False
    return _OPENS.fullmatch(naming[0]) is not None


def _with_headings_marked(statements: list[str]) -> list[str]:
    """Where each name stands over notes of its own, neither of those is given as the answer."""
    headings = {
        name
        for name, notes in pairwise(statements)
        if ENTITY.fullmatch(name) and "@" not in notes and not _retracts(notes)
    }
    if len(headings) < 2:
        return statements
    first = {statements.index(name) for name in headings}
    return [f"{text} :" if at in first else text for at, text in enumerate(statements)]


def _ends_in_a_plan(reply: str, statements: list[str]) -> bool:
    """Whether the reply ends in an item of a list of things to look at."""
    earlier = " . ".join(statements[:-1])
    begins_list = earlier.endswith(": 1") and not earlier.endswith("answer : 1")
    return bool(_LIST_ITEM.search(reply[-300:]) and (begins_list or _PLANS.search(earlier)))


def _may_go_on(reply: str, statements: list[str], made: list[list[_Said]]) -> bool:
    """Whether a log's reply ends in a bare name that goes against all that it has argued."""
    if not reply.rstrip()[-1].isalnum() or not ENTITY.fullmatch(statements[-1]):
        return False
    argued = {claim.entity for some in made[:-1] for claim in some if claim.kind != "alone"}
    return argued == {1 - int(statements[-1][1])} and not any(map(_retracts, statements))


def _is_broken_off(reply: str, names: tuple[str, str], finish: str | None) -> bool:
    """Whether the reply stops in mid-sentence. A log does not say, so its last words must."""
    ending = reply.rstrip().rstrip("*")
    if finish == "stop" or ending.endswith((".", "!")):
        return False
    return finish == "length" or not ending.endswith(names)


def _claims(sentence: str, scale: Scale) -> list[_Said]:
    concludes, given, ruled_out = _plain_claims(sentence)
    compared = (_Said(entity, kind, concludes) for entity, kind in comparisons(sentence, scale))
    return [*given, *compared, *ruled_out]


@lru_cache(maxsize=256)
def _plain_claims(sentence: str) -> tuple[bool, list[_Said], list[_Said]]:
    """What holds whatever was asked: whether it concludes, whom it gives, and whom it rules out."""
    concludes = bool(CONCLUDES.search(sentence)) or "final" in sentence or sentence[:4] == "no ,"
    claims = [
        _Said(_entity(found), "marked", concludes, found[0].startswith("answer :"))
        for found in _MARKED.finditer(sentence)
        if stance.is_asserted(sentence[: found.start()], sentence[found.start() :])
    ]
    claims += [_Said(_entity(found), "alone", concludes) for found in _ALONE.finditer(sentence)]
    return (
        concludes,
        claims,
        [
            _Said(1 - _entity(found), "ruled out", concludes)
            for found in _RULED_OUT.finditer(sentence)
        ],
    )


def _entity(found: re.Match[str]) -> int:
    return int(found[found.lastindex or 0])


def _names_both(text: str) -> bool:
    return "@both" in text or ("@0" in text and "@1" in text)


def _weighed(made: list[list[_Said]], statements: list[str]) -> int | None:
    claims = [claim for some in made for claim in some]
    text = " ".join(statements)
    # "B is younger" alone does not answer "Who is older?". A model that ignores the term would
    # say it to both questions, and be credited with an entity that it never named.
    if not _names_both(text):
        claims = [claim for claim in claims if claim.kind != "indirect"]
    given = [claim for claim in claims if claim.kind in ("marked", "alone")]
    marked = [claim for claim in given if claim.kind == "marked"]
    argued = [claim for claim in claims if claim not in given]
    concluded = [claim for claim in claims if claim.concludes]
    corrected = [claim for claim in given if claim.concludes][-1:]
    labelled = [claim for claim in marked if claim.labelled][-1:]
    for group in (labelled, corrected, marked, claims, concluded[-1:], given, argued):
        if len({claim.entity for claim in group}) == 1:
            return group[0].entity
    return None


def _only_name(statements: list[str], question: str, finish: str | None) -> int | None:
    """The entity of a reply that makes no claim, but speaks of one entity only."""
    text = " . ".join(statements)
    if opening := _OPENS_AND_EXPLAINS.match(text):
        return int(opening[1])
    named = set(ENTITY.findall(text))
    if len(named) != 1 or "@both" in text:
        return None
    first = next(statement for statement in statements if "@" in statement)
    if stance.negates(first) or _DECLINES.search(text) or _PLANS.search(text):
        return None
    if THIRD_PARTY in text or _DISOWNS.search(first) or stance.regrets(first):
        return None
    # An answer that names neither, perhaps by a slip of spelling, is not the name beside it.
    if _MARKS_ANOTHER.search(text):
        return None
    asked = keys_of(question)
    if any(_holds_back(statement, asked) for statement in statements):
        return None
    # The question's own words before a name, as in "the Battle of", are as good as part of it.
    spoken_of = _SPOKEN_OF.search(first, 0, first.index("@") + 2)
    if spoken_of and spoken_of[1] not in " ".join(asked):
        return None
    if finish == "length" and not _OPENS.match(text):
        return None
    if _LEAVES_OFF.search(first) and (finish != "stop" or " or " in first):
        return None
    return int(named.pop())


def _holds_back(statement: str, in_names: tuple[str, ...]) -> bool:
    """Whether it tells of what is lacking, or of the speaker doing anything but answer.

    Words `in_names`, such as the "my" and "no" of a title, tell of neither.
    """
    statement = " ".join(word for word in statement.split() if word not in in_names)
    if _LACKS.search(statement) or stance.takes_back(statement):
        return True
    if not _SPEAKER.search(statement):
        return False
    return not _COMMITS.search(statement) or stance.negates(statement)


# A reply that recites its passage has not answered by that.

_CLAUSE = re.compile(r"[^\W\d](?:[^.!?;:,\n]|(?<=\d),)*")


def without_recital(reply: str, pair: Pair) -> str:
    """The reply less any comparison of the two entities that it only retells with the passage.

    A recital is two of the passage's statements in a row, or three if they are reworded. One that
    is quoted alone, or said again after the recital, has been picked out as the answer, and stays.
    """
    if len(clauses := list(_CLAUSE.finditer(reply))) < 2:
        return reply
    names = {key for name in pair.entities(False) for key in name_keys(name)}
    others = third_parties(pair.context, pair.entities(False))
    told = {keys_of(clause) for clause in _CLAUSE.findall(pair.context)}
    # Where the passage compares many people, a statement is known by whom it names.
    people = others | names
    told_of = {people.intersection(keys): keys for keys in told if others}
    said = [
        (clause, keys, keys if keys in told else told_of.get(people.intersection(keys)))
        for clause in clauses
        if len(keys := keys_of(clause[0])) > 2 or people.intersection(keys)
        if keys in told or people.intersection(keys)
    ]
    kept, start = [], 0
    for is_retold, group in groupby(said, key=lambda item: item[2] is not None):
        run, worded, sources = zip(*group, strict=True)
        if not is_retold or len(set(sources)) < (2 if worded == sources else 3):
            continue
        is_said_again = sources.count(sources[-1]) > min(map(sources.count, set(sources)))
        leads = [reply[one.end() : other.end()].lower() for one, other in pairwise(run)]
        concludes = is_said_again or list(filter(CONCLUDES.search, leads)) == leads[-1:]
        for clause, source in zip(run[: -1 if concludes else None], sources, strict=False):
            if names.issubset(source):
                kept.append(reply[start : clause.start()])
                start = clause.end()
    return "".join([*kept, reply[start:]])
