"""Finding the statements in a sentence, and the words between them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.proofs.language import words as w
from reasoncheck.checks.proofs.language.grammar import Grammar
from reasoncheck.checks.proofs.language.lexicon import Lexicon
from reasoncheck.checks.proofs.logic.statements import (
    AND,
    OR,
    Atom,
    Fact,
    Predicate,
    Rule,
    Statement,
    atoms,
    join,
)

Words = tuple[str, ...]

_CONTINUES = w.CONSEQUENCES | {",", "and", "but"}
_LEADS = w.word_set("since because as if given when")
_MENTIONS = w.PREPOSITIONS - {"as", "from"}
_BEFORE_SIDE = _CONTINUES | w.word_set(": by despite now also") | {""}
_BEFORE_REASON = ("", "by", "from", "through", "by virtue of", "because of", "due to", "thanks to")
_VOUCHES = w.word_set(
    """, as we i it is was are were have has had been just already now earlier previously above know
    knew known saw seen showed shown proved proven established found deduced derived determined
    concluded noted said stated told the context problem says states tells us"""
)
_JOINS = {("and",): AND, (",", "and"): AND, ("or",): OR, (",", "or"): OR}


class Clause(NamedTuple):
    """`lead` is the words before the statement, and `words` its own.

    A `compound` was several clauses on one subject. `side` is a fact that it gives in passing, as
    in "Max, being a wumpus, is cold".
    """

    lead: Words
    statement: Statement
    compound: bool = False
    words: Words = ()
    side: Fact | None = None


def clauses_of(
    tokens: Sequence[str], lexicon: Lexicon, topic: str | None = None
) -> tuple[list[Clause], Words]:
    """The clauses, and the words after the last. A pronoun is the latest name, or else `topic`."""
    grammar = Grammar(tokens, lexicon)
    clauses: list[Clause] = []
    lead_start = position = 0
    named = None
    while position < len(tokens):
        lead = _without_breaks(tokens[lead_start:position])
        last = clauses[-1].statement if clauses else None
        # "They" is an individual only straight after one; elsewhere it is some concept.
        is_vague = tokens[position] == "they" and (not named or isinstance(last, Rule))
        subject = None if is_vague else named or topic
        if beside := _with_side(grammar, position, subject, lexicon):
            side, fact, end = beside
            clauses.append(Clause(lead, fact, words=tuple(tokens[position:end]), side=side))
            named, lead_start, position = fact.subject, end, end
            continue
        if isinstance(last, Fact) and (reason := _side_after(grammar, position, lead, lexicon)):
            clauses[-1] = clauses[-1]._replace(side=Fact(last.subject, reason[0]))
            lead_start = position = reason[1]
            continue
        found, end = _whole(grammar, position, subject)
        if found and not _is_about_problem(tokens, position, end, lexicon):
            found = []
        if not found and last:
            found, end = _relative(grammar, position, lead, last)
        if not found and isinstance(last, Rule):
            found, end = _likewise(grammar, position, last, lexicon)
        if not found and named:
            found, end = _elided(grammar, position, lead, named)
        if not found:
            named = tokens[position] if tokens[position] in lexicon.names else named
            position += 1
            continue
        words = tuple(tokens[position:end])
        for statement in found:
            clauses.append(
                Clause(lead, statement, False, words, _member(statement, words, lexicon))
            )
            named = statement.subject if isinstance(statement, Fact) else named
            lead = ("so",)
        lead_start = position = end
    return _compounded(clauses), _without_breaks(tokens[lead_start:])


def _without_breaks(tokens: Sequence[str]) -> Words:
    return tuple(token for token in tokens if token != w.BREAK)


def _whole(grammar: Grammar, start: int, topic: str | None) -> tuple[list[Statement], int]:
    found = grammar.statement(start, topic)
    return ([found[0]], found[1]) if found else ([], start)


def _with_side(
    grammar: Grammar, start: int, topic: str | None, lexicon: Lexicon
) -> tuple[Fact, Fact, int] | None:
    """Both facts of "Max, being a wumpus, is cold" or "As a wumpus, Max is cold"."""
    word = grammar.at(start)
    subject = word if word in lexicon.names else topic if word in w.PRONOUNS else None
    opening = start + bool(subject) + (bool(subject) and grammar.at(start + 1) == ",")
    is_fronted = grammar.at(start - 1) in _BEFORE_SIDE or grammar.at(start - 2) == "virtue"
    said = _side(grammar, opening, lexicon) if subject or is_fronted else None
    if said is None:
        return None
    verb = said[1] + (grammar.at(said[1]) == ",")
    main = grammar.fact(subject, verb) if subject else None
    if main is None and verb > said[1] and (not subject or opening == start + 1):
        word = grammar.at(verb)
        name = word if word in lexicon.names else (subject or topic) if word in w.PRONOUNS else None
        main = grammar.fact(name, verb + 1) if name else None
    return (Fact(subject or main[0].subject, said[0]), *main) if main else None


def _side_after(
    grammar: Grammar, start: int, lead: Words, lexicon: Lexicon
) -> tuple[Predicate, int] | None:
    """The reason in "Max is cold, being a wumpus" or "... by virtue of being a wumpus"."""
    is_reason = " ".join(lead).strip(", ") in _BEFORE_REASON and lead
    said = _side(grammar, start, lexicon) if is_reason else None
    return said if said and not grammar.at(said[1]) else None


def _side(grammar: Grammar, start: int, lexicon: Lexicon) -> tuple[Predicate, int] | None:
    """What "being a wumpus" or "as a wumpus" says, if that is in the problem's words."""
    if grammar.at(start) not in ("being", "as"):
        return None
    start += 1 + (grammar.at(start + 1) in w.ADVERBS)
    said = grammar.predicate(start, inner=True)
    # The list may have run on into the main clause: "As a wumpus, Max is ...".
    if said and any(map(lexicon.lacks, atoms(said[0]))):
        return None
    return said


def _member(statement: Statement, words: Words, lexicon: Lexicon) -> Fact | None:
    """The fact in "Wumpuses, including Max, are cold"."""
    for link, name in pairwise(words):
        if isinstance(statement, Rule) and link in w.EXAMPLES and name in lexicon.names:
            return Fact(name, statement.condition)
    return None


def _is_about_problem(tokens: Sequence[str], start: int, end: int, lexicon: Lexicon) -> bool:
    """A statement with none of the problem's words counts only as a whole sentence.

    Nor is there one in "the rule about wumpuses is crucial".
    """
    if start and tokens[start - 1] in _MENTIONS and not lexicon.knows(tokens[end - 1]):
        return False
    if any(lexicon.knows(word) or word in lexicon.names for word in tokens[start:end]):
        return True
    return (start, end) == (0, len(tokens)) and tokens[0] not in w.PRONOUNS | {"the"}


def _relative(
    grammar: Grammar, start: int, lead: Words, last: Statement
) -> tuple[list[Statement], int]:
    """Reads ", which is a tumpus" or "→ tumpus" as a rule about the concept just named."""
    concept = last.predicate if isinstance(last, Fact) else last.consequence
    word = grammar.at(start)
    if lead not in ((), (",",)) or not isinstance(concept, Atom) or not concept.positive:
        return [], start
    if word not in ("which", w.ARROW):
        return [], start
    verb = start + (word == "which")
    verb += 2 * (grammar.at(verb) == "in" and grammar.at(verb + 1) == "turn")
    said = grammar.verb_phrase(verb)
    if said is None:
        return [], start
    found: list[Statement] = [Rule(concept, said[0])]
    if word == "which" and isinstance(last, Fact):
        found.append(Fact(last.subject, said[0]))
    return found, said[1]


def _likewise(
    grammar: Grammar, start: int, last: Rule, lexicon: Lexicon
) -> tuple[list[Statement], int]:
    """Reads "so is Max", "neither is Max" or "Max is one too" as the rule before it, applied."""
    link, verb, name, after = (grammar.at(start + offset) for offset in range(4))
    denies = isinstance(last.consequence, Atom) and not last.consequence.positive
    fits = link in ("neither", "nor") if denies else link == "so"
    if fits and verb == "is" and name in lexicon.names and after in ("", ","):
        return [Fact(name, last.consequence)], start + 3
    if link in lexicon.names and (verb, name) == ("is", "one") and after in ("too", "as"):
        return ([], start) if denies else ([Fact(link, last.consequence)], start + 3)
    return [], start


def _elided(grammar: Grammar, start: int, lead: Words, subject: str) -> tuple[list[Statement], int]:
    """Reads "and is cold", "Max, a wumpus,", "and thus cold" or "making Max cold" as a fact."""
    said = None
    if lead and lead[-1] in _CONTINUES:
        said = grammar.verb_phrase(start)
    if said is None and lead[-2:] == (subject, ","):
        is_relative = grammar.at(start) in w.RELATIVES
        said = _relative_phrase(grammar, start + 1) if is_relative else grammar.predicate(start)
        closers = (",", "") if is_relative else (",",)
        said = said if said and grammar.at(said[1]) in closers else None
    follows = lead[-1:] and lead[-1] in w.CONSEQUENCES and lead[-2:-1] in ((",",), ("and",))
    makes = lead[-2:-1] in (("make",), ("makes",), ("making",)) and lead[-1] in w.PRONOUNS | {
        subject
    }
    if said is None and (follows or makes):
        said = grammar.predicate(start)
        if said and grammar.at(said[1]) not in ("", ",", "and", "as", "too"):
            said = None
    return ([Fact(subject, said[0])], said[1]) if said else ([], start)


def _relative_phrase(grammar: Grammar, start: int) -> tuple[Predicate, int] | None:
    """What follows "who", past words such as "we have shown" or "as we saw"."""
    while not (said := grammar.verb_phrase(start)) and grammar.at(start) in _VOUCHES:
        start += 1
    return said


def _compounded(clauses: list[Clause]) -> list[Clause]:
    """Makes one fact of "Max is cold, Max is sour, and Max is a wumpus"."""
    merged: list[Clause] = []
    start = 0
    while start < len(clauses):
        end, operator = _compound_end(clauses, start)
        first = clauses[start]
        if end > start + 1 and isinstance(first.statement, Fact):
            facts = [c.statement for c in clauses[start:end] if isinstance(c.statement, Fact)]
            whole = join(operator, (fact.predicate for fact in facts))
            words = tuple(word for clause in clauses[start:end] for word in clause.words)
            first = Clause(
                first.lead, Fact(first.statement.subject, whole), True, words, first.side
            )
        merged.append(first)
        start = end
    return merged


def _compound_end(clauses: list[Clause], start: int) -> tuple[int, str]:
    first = clauses[start].statement
    end, operator = start + 1, ""
    if not isinstance(first, Fact):
        return end, operator
    # After "Since", a comma on its own starts the main clause unless the list goes on ", and".
    subordinate = bool(_LEADS.intersection(clauses[start].lead))
    for position in range(start + 1, len(clauses)):
        lead, statement = clauses[position][:2]
        if not isinstance(statement, Fact) or statement.subject != first.subject:
            break
        if lead == (",",) and not operator:
            continue
        if lead not in _JOINS or operator not in ("", _JOINS[lead]):
            break
        if subordinate and position > end and lead[0] != ",":
            break
        end, operator = position + 1, _JOINS[lead]
    return end, operator
