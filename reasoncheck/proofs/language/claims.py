"""What one sentence of a reply claims."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from reasoncheck.proofs.language import cues
from reasoncheck.proofs.language.answers import Answer, answer_in
from reasoncheck.proofs.language.clauses import Clause, Words, clauses_of
from reasoncheck.proofs.language.lexicon import Lexicon
from reasoncheck.proofs.language.words import ARROW, tokens_of
from reasoncheck.proofs.logic.statements import Fact, Statement, opposite

# No sentence of a proof is this long, and the limit keeps the cost of reading one bounded.
MAX_SENTENCE = 1500

_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_PLAIN_LINKS = (("and",), (",", "and"), ("or",), (",", "or"), ("and", "that"), ("so",))


class Role(Enum):
    ASSERTS = auto()
    QUOTES = auto()  # a premise, as in "Since ..."
    ASSUMES = auto()
    SUPPOSES = auto()  # "If Max is ...": a premise if that is known, or else an assumption
    CONTRADICTS = auto()  # its statement, if it has one, is what is contradicted
    JUDGES = auto()  # "The statement ... is false": the answer, worded as a claim


class Claim(NamedTuple):
    role: Role
    statement: Statement | None
    compound: bool = False


@dataclass
class Meaning:
    """Claims come premises first. A sentence with none is commentary, unless `unreadable`."""

    claims: list[Claim] = field(default_factory=list)
    answer: Answer | None = None
    unreadable: bool = False
    sums_up_cases: bool = False


def meaning_of(sentence: str, lexicon: Lexicon, query: Fact, topic: str) -> Meaning:
    """A pronoun that follows no name in the sentence stands for `topic`."""
    if len(sentence) > MAX_SENTENCE:
        return Meaning(unreadable=True)
    if sentence.rstrip("\"”’')").endswith("?"):
        return Meaning()
    meaning = _read(_ASIDE.sub(" ", sentence), lexicon, query, topic)
    for text in _ASIDE.findall(sentence):
        aside = _read(text, lexicon, query, topic)
        premises = [c._replace(role=Role.QUOTES) for c in aside.claims if c.role in _STATED]
        last = max(0, len(meaning.claims) - 1)
        # What is in brackets supports the claim before it, or else is drawn from that claim.
        follows = bool(premises) and tokens_of(text)[0] in ("so", "thus", "hence", "therefore")
        position = len(meaning.claims) if follows else last
        meaning.claims[position:position] = premises
        meaning.claims += [claim for claim in aside.claims if claim.role is Role.CONTRADICTS]
        meaning.answer = meaning.answer or aside.answer
    return meaning


_STATED = (Role.ASSERTS, Role.QUOTES)


def _read(text: str, lexicon: Lexicon, query: Fact, topic: str) -> Meaning:
    clauses, tail = clauses_of(tokens_of(text), lexicon, topic)
    gaps = [*(clause.lead for clause in clauses), tail]
    meaning = Meaning(sums_up_cases=cues.sums_up_cases(gaps[0]))
    reason_at = None
    asserted = True
    for clause, after in zip(clauses, gaps[1:], strict=True):
        if clause.lead not in _PLAIN_LINKS or clause is clauses[0] or clause.lead == ("so",):
            asserted = _is_asserted(clause, after, query)
            reason_at = _place_of_reason(clause.lead, meaning.claims)
        meaning.answer = answer_in(clause.lead) or meaning.answer
        claim = _claim(clause, after, query, meaning) if asserted else None
        if claim and reason_at is not None and claim.role in _STATED:
            meaning.claims.insert(reason_at, claim._replace(role=Role.QUOTES))
            reason_at += 1
        elif claim:
            meaning.claims.append(claim)
    if not clauses or _judged(clauses[-1].statement, tail, query) is None:
        hedged = bool(clauses) and not asserted and "answer" not in tail and "is" in tail[:1]
        meaning.answer = (None if hedged else answer_in(tail)) or meaning.answer
    if cues.contradicts(tail):
        meaning.claims.append(Claim(Role.CONTRADICTS, None))
    meaning.unreadable |= _is_unreadable(meaning, gaps, lexicon)
    return meaning


def _is_unreadable(meaning: Meaning, gaps: list[Words], lexicon: Lexicon) -> bool:
    if len(gaps) == 1:
        return not (meaning.claims or meaning.answer or cues.is_commentary(gaps[0], lexicon))
    if any(cues.quantifies_oddly(lead) for lead in gaps[:-1]):
        return True
    strays = (cues.strays(gap, lexicon) and not cues.is_commentary(gap, lexicon) for gap in gaps)
    return bool(meaning.claims) and any(strays)


def _is_asserted(clause: Clause, after: Words, query: Fact) -> bool:
    """False for a statement that is only asked about, doubted or named as the one to judge."""
    lead = _last_turn(clause.lead)
    if cues.contradicts(lead) or cues.denies(lead) or cues.assumes(lead):
        return True
    if _judged(clause.statement, after, query) is not None:
        return not (cues.supposes(lead) or "if" in lead or "whether" in lead)
    if cues.asks(lead) or cues.doubts(lead) or (cues.asks(after[:4]) and "is" in after[:1]):
        return False
    if cues.poses(lead) and clause.statement in (query, opposite(query)) and "answer" not in lead:
        return False
    return not (cues.restates(lead) and clause.statement == query and "," not in lead[-1:])


def _judged(statement: Statement, after: Words, query: Fact) -> bool | None:
    """In "Max is not cold: False" the last word judges the statement only if that is the query."""
    if statement != query and after[:1] in ((":",), (ARROW,)):
        return None
    return cues.truth_value(after)


def _last_turn(lead: Words) -> Words:
    """The words that govern a statement: those from the last "so", "but" or comma before it."""
    for position in reversed(range(len(lead) - 1)):
        starts_over = lead[position] == "," and not cues.assumes(lead[:position])
        if starts_over or cues.turns(lead[position : position + 1]):
            return lead[position:]
    return lead


def _place_of_reason(lead: Words, claims: list[Claim]) -> int | None:
    """Where the premises in "Z because X and Y" go: before Z."""
    if claims and cues.gives_reason(lead) and not cues.coordinates(lead):
        return len(claims) - 1 if claims[-1].role is Role.ASSERTS else None
    return None


def _claim(clause: Clause, after: Words, query: Fact, meaning: Meaning) -> Claim | None:
    """Notes in `meaning` any answer that the clause gives."""
    lead, statement, compound = clause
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
    if cues.assumes(_last_turn(lead)):
        return Claim(Role.ASSUMES, statement)
    if cues.supposes(lead):
        return Claim(Role.SUPPOSES, statement, compound)
    if value is not None and statement in (query, opposite(query)) and "assumption" not in lead:
        meaning.answer = Answer(statement == query, explicit=True)
        return Claim(Role.JUDGES, statement)
    return Claim(Role.QUOTES if cues.gives_reason(lead) else Role.ASSERTS, statement, compound)
