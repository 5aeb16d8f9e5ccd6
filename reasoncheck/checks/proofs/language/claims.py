"""What one sentence of a reply claims."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple

from reasoncheck.checks.proofs.language import cues
from reasoncheck.checks.proofs.language.answers import Answer, answer_in, leaves_open
from reasoncheck.checks.proofs.language.cues import Retraction, is_firm, retractions_in
from reasoncheck.checks.proofs.language.grammar import Clause, Words, clauses_of
from reasoncheck.checks.proofs.language.words import ARROW, BREAK, GRAMMAR, Lexicon, tokens_of
from reasoncheck.checks.proofs.logic import Fact, Rule, Statement, gives, opposite

# No sentence of a proof is this long, and the limit keeps the cost of reading one bounded.
MAX_SENTENCE = 1500

_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_CASE_IN_BRACKETS = re.compile(r"^(Case \w+) \(([^()]*)\):?")
_SIDE_IN_BRACKETS = re.compile(r"(?<=\w) \(((?:an?|as an?|being|who) [^()]*)\)(?= \w)")
_BREAK = re.compile(r"(?<!^)(?:[|—←⇐]| [–-]+ )(?!$)")
_CROSSES = re.compile("[❌✗✘]")
_TAG_QUESTION = re.compile(r", (?:right|correct|yes|ok(?:ay)?|(?:is|are)n['’]t \w+)\?$")
_ASKS_FACT = re.compile(r"\b[Ii]s (\w+) ")
_NEEDS_FACT = re.compile(
    r"\b(?:(?:need|want|require|(?:enough|suffices|sufficient) for) (\w+)"
    r"|([A-Z]\w+) (?:needs|would need)) to be\b"
)
_PLAIN_LINKS = (("and",), (",", "and"), ("or",), (",", "or"), ("and", "that"), ("so",))


class Role(Enum):
    ASSERTS = auto()
    QUOTES = auto()  # a premise, as in "Since ..."
    ASSUMES = auto()
    SUPPOSES = auto()  # "If Max is ...": a premise if that is known, or else an assumption
    TAKES_CASE = auto()  # "In the first case, ...": an assumption if it is a case of a disjunction
    CONTRADICTS = auto()  # its statement, if it has one, is what is contradicted
    JUDGES = auto()  # "The statement ... is false": the answer, worded as a claim


class Claim(NamedTuple):
    """One that is not `firm` is graded like any other, but is not held against the reply."""

    role: Role
    statement: Statement | None
    compound: bool = False
    firm: bool = True


@dataclass
class Meaning:
    """Claims come premises first. A sentence with none is commentary, unless `unreadable`."""

    claims: list[Claim] = field(default_factory=list)
    answer: Answer | None = None
    unreadable: bool = False
    sums_up_cases: bool = False
    ends_cases: bool = False  # as `sums_up_cases`, said after the claims
    retractions: list[Retraction] = field(default_factory=list)
    goals: list[Statement] = field(default_factory=list)  # "It is enough to show that ..."
    imagines: bool = False  # "If Max is ...", "Perhaps Max is ..."
    goes_on: bool = False  # "Then ...", "So Max would be ...": imagined, after one that imagines


def meaning_of(sentence: str, lexicon: Lexicon, query: Fact, topic: str) -> Meaning:
    """A pronoun that follows no name in the sentence stands for `topic`."""
    if len(sentence) > MAX_SENTENCE:
        return Meaning(unreadable=True)
    sentence = _TAG_QUESTION.sub(".", sentence)
    if sentence.rstrip("\"”’')").endswith("?"):
        asked = _read(_ASKS_FACT.sub(r" whether \1 is ", sentence), lexicon, query, topic)
        return Meaning(imagines=True, goals=asked.goals)
    sentence = _NEEDS_FACT.sub(r"need to show that \1\2 is", sentence)
    sentence = _CASE_IN_BRACKETS.sub(r"\1: \2,", sentence)
    sentence = _SIDE_IN_BRACKETS.sub(
        lambda side: f", {side[1]}," if _follows_name(side, lexicon) else side[0], sentence
    )
    meaning = _read(_ASIDE.sub(" ", sentence), lexicon, query, topic)
    is_all_aside = not meaning.claims
    for text in _ASIDE.findall(sentence):
        if len(meaning.claims) == 1 and cues.marks_assumption(tokens_of(text)):
            meaning.claims = [Claim(Role.ASSUMES, meaning.claims[0].statement)]
        aside = _read(text, lexicon, query, topic)
        premises = [c._replace(role=Role.QUOTES) for c in aside.claims if c.role in _STATED]
        last = max(0, len(meaning.claims) - 1)
        # What is in brackets supports the claim before it, or else is drawn from that claim.
        follows = bool(premises) and tokens_of(text)[0] in ("so", "thus", "hence", "therefore")
        position = len(meaning.claims) if follows else last
        meaning.claims[position:position] = premises
        meaning.claims += [claim for claim in aside.claims if claim.role is Role.CONTRADICTS]
        meaning.retractions += [item._replace(leads=False) for item in aside.retractions]
        # In "Max is a wumpus (true)" the remark is about that step.
        if is_all_aside or meaning.claims[-1].statement in (query, opposite(query)):
            meaning.answer = meaning.answer or aside.answer
    meaning.claims = _reasons_first(meaning.claims)
    if _CROSSES.search(sentence):
        meaning.claims = [claim._replace(firm=False) for claim in meaning.claims]
    return meaning


_STATED = (Role.ASSERTS, Role.QUOTES)


def _reasons_first(claims: list[Claim]) -> list[Claim]:
    """A rule that gives an earlier fact of its sentence is its reason, whatever links the two."""
    ordered: list[Claim] = []
    for claim in claims:
        stated = (c.statement if c.role is Role.ASSERTS else None for c in ordered)
        at = next((n for n, fact in enumerate(stated) if gives(claim.statement, fact)), None)
        ordered.append(claim)
        if at is not None and all(c.role in _STATED for c in ordered[at:]):
            ordered.append(ordered.pop(at))
    return ordered


def _follows_name(aside: re.Match[str], lexicon: Lexicon) -> bool:
    return aside.string[: aside.start()].rpartition(" ")[2].lower() in lexicon.names


def _read(text: str, lexicon: Lexicon, query: Fact, topic: str) -> Meaning:
    tokens = [token for part in _BREAK.split(text) for token in (*tokens_of(part), BREAK)][:-1]
    clauses, tail = clauses_of(_plain_names(tokens, lexicon), lexicon, topic)
    gaps = [*(clause.lead for clause in clauses), tail]
    meaning = Meaning(sums_up_cases=cues.sums_up_cases(gaps[0]))
    meaning.ends_cases = not meaning.sums_up_cases and cues.sums_up_cases(tail)
    meaning.retractions = list(retractions_in(clauses, tail))
    meaning.goes_on = "then" in gaps[0] or any("would" in clause.words for clause in clauses)
    reason_at = None
    asserted = firm = True
    for clause, after in zip(clauses, gaps[1:], strict=True):
        if cues.contradicts(clause.lead) and cues.moves_on_from_contradiction(clause.lead):
            meaning.claims.append(Claim(Role.CONTRADICTS, None))
            clause = clause._replace(lead=("so",))
        if clause.lead not in _PLAIN_LINKS or clause is clauses[0] or clause.lead == ("so",):
            asserted = _is_asserted(clause, after, query)
            reason_at = _place_of_reason(clause.lead, meaning.claims)
            firm = True
        meaning.answer = answer_in(clause.lead) or meaning.answer
        claim = _claim(clause, after, query, meaning) if asserted else None
        if clause.statement in (query, opposite(query)) and leaves_open(clause.lead, after):
            meaning.answer = Answer(None, explicit=False)
        meaning.imagines |= claim.role is Role.SUPPOSES if claim else cues.hedges(clause.lead)
        is_condition = clause.lead == ("if",) and clause is not clauses[0]
        is_goal = is_condition or after == ("if",) or cues.asks(clause.lead)
        if is_goal and isinstance(clause.statement, Fact):
            meaning.goals.append(clause.statement)
        if claim is None:
            continue
        firm = firm and is_firm(clause, after, query, lexicon)
        found = [claim._replace(firm=firm)]
        if clause.side and claim.role in (*_STATED, Role.JUDGES):
            found.insert(0, Claim(Role.QUOTES, clause.side, firm=firm))
        if reason_at is not None and claim.role in _STATED:
            meaning.claims[reason_at:reason_at] = [c._replace(role=Role.QUOTES) for c in found]
            reason_at += len(found)
        else:
            meaning.claims += found
    if not clauses or _judged(clauses[-1].statement, tail, query) is None:
        hedged = bool(clauses) and not asserted and "answer" not in tail and "is" in tail[:1]
        meaning.answer = (None if hedged else answer_in(tail)) or meaning.answer
    if cues.contradicts(tail):
        meaning.claims.append(Claim(Role.CONTRADICTS, None))
    meaning.unreadable |= _is_unreadable(meaning, gaps, lexicon)
    return meaning


def _plain_names(tokens: list[str], lexicon: Lexicon) -> list[str]:
    """Spells out "Max's a wumpus", and shortens "the number 7" to "7"."""
    plain: list[str] = []
    for token, after in zip_longest(tokens, tokens[1:], fillvalue=""):
        name = token.removesuffix("'s")
        is_verb = after in GRAMMAR or (lexicon.knows(after) and not lexicon.is_noun(after))
        if name != token and name in lexicon.names and is_verb:
            plain += [name, "is"]
        elif token in lexicon.names and plain[-2:-1] == ["the"] and lexicon.is_noun(plain[-1]):
            plain[-2:] = [token]
        else:
            plain.append(token)
    return plain


def _is_unreadable(meaning: Meaning, gaps: list[Words], lexicon: Lexicon) -> bool:
    if len(gaps) == 1:
        says_something = meaning.claims or meaning.answer or meaning.retractions
        return not (says_something or cues.is_commentary(gaps[0], lexicon))
    if any(cues.quantifies_oddly(lead) for lead in gaps[:-1]):
        return True
    strays = (cues.strays(gap, lexicon) and not cues.is_commentary(gap, lexicon) for gap in gaps)
    return bool(meaning.claims) and any(strays)


def _is_asserted(clause: Clause, after: Words, query: Fact) -> bool:
    """False for a statement that is only asked about, doubted or named as the one to judge."""
    lead = cues.last_turn(clause.lead)
    looks_back = {"assuming", "assumption", "supposing"}.intersection(lead)
    if cues.withholds(after) or (looks_back and "," not in after[:1] and cues.contradicts(after)):
        return False
    if cues.contradicts(lead) or cues.denies(lead) or cues.assumes(lead):
        return True
    # "Let us check: wumpuses are cold" quotes the rule. Only facts are ever in question.
    if isinstance(clause.statement, Rule) and lead[-1:] == (":",) and not cues.doubts(lead):
        return True
    if _judged(clause.statement, after, query) is not None:
        return "answer" in lead or not (cues.supposes(lead) or "if" in lead or "whether" in lead)
    if cues.asks(lead) or cues.doubts(lead) or (cues.asks(after[:4]) and "is" in after[:1]):
        return False
    if cues.concludes(lead):
        return True
    if cues.poses(lead) and clause.statement in (query, opposite(query)) and "answer" not in lead:
        return False
    return not (cues.restates(lead) and clause.statement == query and "," not in lead[-1:])


def _judged(statement: Statement, after: Words, query: Fact) -> bool | None:
    """In "Max is not cold: False" the last word judges the statement only if that is the query."""
    if statement != query and after[:1] in ((":",), (ARROW,)):
        return None
    return cues.truth_value(after)


def _place_of_reason(lead: Words, claims: list[Claim]) -> int | None:
    """Where the premises in "Z because X and Y" go: before Z."""
    if claims and cues.gives_reason(lead) and not cues.coordinates(lead):
        return len(claims) - 1 if claims[-1].role is Role.ASSERTS else None
    return None


def _claim(clause: Clause, after: Words, query: Fact, meaning: Meaning) -> Claim | None:
    """Notes in `meaning` any answer that the clause gives."""
    lead, statement, compound = clause[:3]
    if cues.contradicts(lead):
        return Claim(Role.CONTRADICTS, statement, compound)
    value = _judged(clause.statement, after, query)
    if value is None and (cues.denies(lead) or cues.affirms(lead)):
        value = not cues.denies(lead)
    if value is False:
        if not isinstance(statement, Fact):
            meaning.unreadable = True
            return None
        statement = opposite(statement)
    if cues.supposes(lead) or ("assuming" in lead[-2:] and after[:1] == (",",)):
        return Claim(Role.SUPPOSES, statement, compound)
    if cues.assumes(cues.last_turn(lead)):
        return Claim(Role.ASSUMES, statement)
    if cues.names_case(lead):
        return Claim(Role.TAKES_CASE, statement, compound)
    if value is not None and statement in (query, opposite(query)) and "assumption" not in lead:
        meaning.answer = Answer(statement == query, explicit=True)
        return Claim(Role.JUDGES, statement)
    quotes = cues.gives_reason(lead) or cues.cites(lead)
    return Claim(Role.QUOTES if quotes else Role.ASSERTS, statement, compound)
