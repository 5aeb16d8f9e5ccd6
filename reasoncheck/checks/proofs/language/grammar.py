"""Finding the statements in a sentence, and the words between them.

Each method of `Grammar` takes the position to read from, and gives what it read with the position
after it, or None.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.proofs.language import words as w
from reasoncheck.checks.proofs.language.words import Lexicon, singular
from reasoncheck.checks.proofs.logic import (
    AND,
    OR,
    Atom,
    Fact,
    Predicate,
    Rule,
    Statement,
    atoms,
    join,
    negate,
)

_BE = w.word_set("is are be was were")
_DENIALS = w.word_set("not never")
_BEFORE_VERB = w.ADVERBS | w.MODALS | _DENIALS | {"do", "does", "turns", "out", "happens"}
_OWNS = w.word_set("inherit inherits possess possesses share shares")
_AFTER_VERB = w.ADVERBS | _DENIALS
_BELONGS = {(verb, "to") for verb in ("belong", "belongs")} | {
    (verb, link) for verb in ("fall", "falls") for link in ("under", "into")
}
_BELONGS |= {(verb, "as") for verb in ("count", "counts", "qualify", "qualifies")}
_REPORTED = w.word_set(
    "considered classified categorized called given known said stated shown proven proved defined"
)
_NOT_IN_PASSING = _BE | w.NEGATIONS | w.HEDGES | w.PRONOUNS | w.RELATIVES
_MAX_INTERJECTION = 3


def copula_at(tokens: Sequence[str], start: int, lexicon: Lexicon) -> tuple[bool, int] | None:
    """Whether it denies, and where its predicate begins. None if it commits to nothing."""
    verb = _past(tokens, start, _BEFORE_VERB, lexicon)
    pair = tuple(tokens[verb : verb + 2])
    owned = verb + bool(_OWNS.intersection(pair[:1]))
    if tuple(tokens[owned : owned + 3]) == ("the", "property", "of") and owned > start:
        end = _past(tokens, owned + 3, _DENIALS | {"being"}, lexicon)
    elif pair in _BELONGS:
        end = verb + 2
    elif pair and pair[0] in _BE:
        end = _past(tokens, verb + 1, _AFTER_VERB, lexicon)
    else:
        return None
    reported = bool(_REPORTED.intersection(tokens[end : end + 1]))
    if reported and not _DENIALS.isdisjoint(tokens[start:end]):
        return None
    if reported:
        end = _past(tokens, end + 1, _DENIALS | {"to", "be", "as"}, lexicon)
    end += 2 * (tuple(tokens[end : end + 2]) in (("in", "turn"), ("in", "fact")))
    words = tokens[start:end]
    denials = sum(word in _DENIALS for word in words)
    only_possible = "can" in words and not denials
    if only_possible or (denials and {"necessarily", "always", "all"}.intersection(words)):
        return None
    return denials % 2 == 1, end


def _past(tokens: Sequence[str], position: int, skipped: frozenset[str], lexicon: Lexicon) -> int:
    """Past those words, and past an interjection such as ", by definition,"."""
    while position < len(tokens):
        if tokens[position] in skipped:
            position += 1
            continue
        if example := _example_length(tokens[position : position + 5], lexicon):
            position += example
            continue
        ahead = tokens[position + 1 : position + 2 + _MAX_INTERJECTION]
        if tokens[position] != "," or "," not in ahead:
            break
        inside = ahead[: ahead.index(",")]
        says_more = (x in _NOT_IN_PASSING or x in lexicon.names or lexicon.knows(x) for x in inside)
        if any(says_more) and not (len(inside) == 2 and inside[0] in w.EXAMPLES):
            break
        position += len(inside) + 2
    return position


def _example_length(tokens: Sequence[str], lexicon: Lexicon) -> int:
    """How many of these are "like Max" or ", such as Max,"."""
    start = int(tokens[0] == ",")
    words = (*tokens[start:], "", "", "")
    name = 2 if words[:2] == ("such", "as") else int(words[0] in ("like", "including"))
    is_whole = name and words[name] in lexicon.names and (words[name + 1] == ",") == bool(start)
    return 2 * start + name + 1 if is_whole else 0


_MAX_PHRASE = 8
_SEPARATORS = w.word_set(", and or nor but")
_CLASSES = w.word_set(
    "kind kinds type types sort member members subset subclass instance part class category group"
    " set one form subtype subcategory subgroup"
)
_DETERMINERS = w.UNIVERSALS | w.ARTICLES | {"the"}
_OPENERS = w.UNIVERSALS | w.EVERYTHING | w.PRONOUNS


class Grammar:
    def __init__(self, tokens: Sequence[str], lexicon: Lexicon) -> None:
        self._tokens = tokens
        self._lexicon = lexicon

    def at(self, position: int) -> str:
        return self._tokens[position] if 0 <= position < len(self._tokens) else ""

    def statement(self, start: int, topic: str | None = None) -> tuple[Statement, int] | None:
        """A fact or a rule. A pronoun stands for `topic`."""
        word = self.at(start)
        if word == "if":
            return self._conditional(start + 1)
        if word == "being":
            return self._implication(start + 1)
        if word in w.PRONOUNS:
            return self.fact(topic, start + 1) if topic else None
        # In "seems to be cold" the unknown word is a verb.
        is_name = self._lexicon.is_name(word) and self.at(start + 1) not in ("are", "to")
        if is_name and (fact := self.fact(word, start + 1)):
            return fact
        subject = self._everything(start) if word in w.EVERYTHING else self._concepts(start)
        said = subject and self.verb_phrase(subject[1])
        if not subject or not said:
            return None
        consequence, end = said
        if word in ("no", "nothing", "none"):
            return Rule(subject[0], negate(consequence)), end
        while self.at(end) in ("and", "but") and (more := self.verb_phrase(end + 1)):
            consequence, end = join(AND, [consequence, more[0]]), more[1]
        return Rule(subject[0], consequence), end

    def fact(self, subject: str, start: int) -> tuple[Fact, int] | None:
        said = self.verb_phrase(start)
        return (Fact(subject, said[0]), said[1]) if said else None

    def verb_phrase(self, start: int, *, inner: bool = False) -> tuple[Predicate, int] | None:
        """A copula and its predicate. An `inner` one is part of a subject, so a verb follows it."""
        copula = self._copula(start)
        return self.predicate(copula[1], negated=copula[0], inner=inner) if copula else None

    def predicate(
        self, start: int, *, negated: bool = False, inner: bool = False
    ) -> tuple[Predicate, int] | None:
        """A list such as "cold, a wumpus, and not sour"."""
        negated ^= self.at(start) == "neither"
        first = self._item(start + (self.at(start) in ("either", "neither")))
        if first is None:
            return None
        items, end, operators = [first[0]], first[1], set[str]()
        any_denied = False
        while (after := self._skip(end, _SEPARATORS)) > end:
            item = None if not inner and self._opens_clause(after) else self._item(after)
            if item is None or not self._continues_list(after, item[1]):
                break
            operators.update(self._tokens[end:after])
            any_denied |= self.at(after) == "not"
            items.append(item[0])
            end = item[1]
        operator = OR if operators & {"or", "nor"} else AND
        if operator == OR and operators & {"and", "but"}:
            return None
        # "Not a wumpus or a tumpus" denies both; "not a wumpus and cold" denies the first.
        if negated and operator == OR and not any_denied:
            return negate(join(OR, items)), end
        if negated:
            items[0] = negate(items[0])
        return join(operator, items), end

    def _continues_list(self, start: int, end: int) -> bool:
        """A word that the problem lacks is one more item only where nothing else follows it."""
        if any(self._lexicon.knows(word) for word in self._tokens[start:end]):
            # In "and eats wumpuses" the unknown word is a verb.
            first = self.at(start)
            return self._lexicon.knows(first) or first in w.GRAMMAR or first in _CLASSES
        return self.at(end) in _SEPARATORS or not self.at(end)

    def _item(self, start: int) -> tuple[Predicate, int] | None:
        denied = self.at(start) == "not"
        start += denied
        start += self.at(start) in ("also", "both")
        start = self._skip_class_words(start)
        has_article = self.at(start) in w.ARTICLES
        phrase = self._phrase(start + has_article, noun=has_article)
        if phrase is None:
            return None
        return negate(phrase[0]) if denied else phrase[0], phrase[1]

    def _skip_class_words(self, start: int) -> int:
        """Past "a kind of", "one of the" or "a member of the class of"."""
        while True:
            word = start + (self.at(start) in ("a", "an", "the"))
            if self.at(word) not in _CLASSES or self.at(word + 1) != "of":
                return start + (self.at(start) == "the" and self.at(start - 1) in ("of", "to"))
            start = word + 2

    def _phrase(self, start: int, *, noun: bool) -> tuple[Predicate, int] | None:
        end = self._phrase_end(start)
        known = [at for at in range(start, end) if self._lexicon.knows(self.at(at))]
        if known and (not noun or self._lexicon.is_noun(self.at(known[-1]))):
            end = known[-1] + 1 + (self.at(known[-1] + 1) in w.THINGS)
        if end == start:
            return None
        meaning = self._lexicon.meaning(self._tokens[start:end], noun=noun)
        return (meaning, end) if meaning else None

    def _phrase_end(self, start: int) -> int:
        end = start
        while end - start < _MAX_PHRASE and self._lexicon.is_content(self.at(end)):
            end += 1
        return end

    def _copula(self, start: int) -> tuple[bool, int] | None:
        if self.at(start) != w.ARROW:
            return copula_at(self._tokens, start, self._lexicon)
        denied = self.at(start + 1) == "not"
        return None if self._opens_clause(start + 1) else (denied, start + 1 + denied)

    def _opens_clause(self, start: int) -> bool:
        if self.at(start) in _OPENERS or self.at(start) in self._lexicon.names:
            return True
        start += self.at(start) in _DETERMINERS
        end = self._phrase_end(start)
        return end > start and self.at(end) != w.ARROW and self._copula(end) is not None

    def _concepts(self, start: int) -> tuple[Predicate, int] | None:
        """A subject such as "every cold wumpus" or "all wumpuses that are cold"."""
        position = start + (self.at(start) in _DETERMINERS or self.at(start) == "none")
        if position > start:
            position = self._skip(position, frozenset(("of", "the", "single")))
        if self.at(position) in w.THINGS and self.at(position + 1) in w.RELATIVES:
            return self.verb_phrase(position + 2, inner=True)
        # With no determiner before it, an unknown word is more likely a verb than an adjective.
        bare = position == start and not self._lexicon.knows(self.at(start))
        if bare and (self._phrase_end(start) > start + 1 or self.at(start + 1) == "to"):
            return None
        adjectives, position = self._adjectives(position)
        subject = self._phrase(position, noun=True)
        if subject is None:
            return None
        condition, end = join(AND, [*adjectives, subject[0]]), subject[1]
        if self.at(end) in ("and", "or") and (other := self._phrase(end + 1, noun=True)):
            condition, end = join(OR, [condition, other[0]]), other[1]
        if self.at(end) in w.RELATIVES and (more := self.verb_phrase(end + 1, inner=True)):
            return join(AND, [condition, more[0]]), more[1]
        return condition, end

    def _adjectives(self, start: int) -> tuple[list[Predicate], int]:
        """Those before the last in "dull, loud things" or "dull, red and loud wumpuses"."""
        listed, position = [], start
        while self._is_adjective(self.at(position)) and self.at(position + 1) in (",", "and"):
            listed.append(position)
            position = self._skip(position + 1, frozenset((",", "and")))
        if self._phrase_end(position) < position + 2 or not self._is_adjective(self.at(position)):
            return [], start
        meanings = (self._lexicon.meaning([self.at(at)], noun=False) for at in listed)
        return [meaning for meaning in meanings if meaning], position

    def _is_adjective(self, word: str) -> bool:
        is_known = self._lexicon.is_content(word) and self._lexicon.knows(word)
        return is_known and not self._lexicon.is_noun(word) and singular(word) == word

    def _everything(self, start: int) -> tuple[Predicate, int] | None:
        after = start + 1 + (self.at(start + 1) in w.RELATIVES)
        return self.verb_phrase(after, inner=True) or self._phrase(start + 1, noun=False)

    def _conditional(self, start: int) -> tuple[Statement, int] | None:
        """The rest of "If something is a wumpus, then it is cold"."""
        start += self.at(start) in w.ARTICLES and self.at(start + 1) in w.THINGS
        if self.at(start) not in w.SOMETHING | w.THINGS | {"you", "it"}:
            return None
        condition = self.verb_phrase(start + 1)
        if condition is None:
            return None
        pronoun = self._skip(condition[1], frozenset((",", "then")))
        said = self.at(pronoun) in w.PRONOUNS | {"x", "you"} and self.verb_phrase(pronoun + 1)
        return (Rule(condition[0], said[0]), said[1]) if said else None

    def _implication(self, start: int) -> tuple[Statement, int] | None:
        """The rest of "Being a wumpus implies not being cold"."""
        condition = self.predicate(start, inner=True)
        if condition is None or self.at(condition[1]) not in ("implies", "means", "entails"):
            return None
        denied = self.at(condition[1] + 1) == "not"
        being = condition[1] + 1 + denied
        said = self.at(being) == "being" and self.predicate(being + 1, negated=denied)
        return (Rule(condition[0], said[0]), said[1]) if said else None

    def _skip(self, start: int, skipped: frozenset[str]) -> int:
        while self.at(start) in skipped:
            start += 1
        return start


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
