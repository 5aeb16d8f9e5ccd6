"""Finding the statements in a sentence, and the words between them.

`_Grammar` reads one statement from a place in a sentence. `_Sentence` reads them all, with those
that lean on a neighbour, as "which is cold" does.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeVar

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

_T = TypeVar("_T")
# What was read from some position on, with the position after it.
Found: TypeAlias = tuple[_T, int] | None
Words = tuple[str, ...]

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
_MAX_PHRASE = 8
_SEPARATORS = w.word_set(", and or nor but")
_CLASSES = w.word_set(
    "kind kinds type types sort member members subset subclass instance part class category group"
    " set one form subtype subcategory subgroup"
)
_DETERMINERS = w.UNIVERSALS | w.ARTICLES | {"the"}
_OPENERS = w.UNIVERSALS | w.EVERYTHING | w.PRONOUNS


class _Grammar:
    def __init__(self, tokens: Sequence[str], lexicon: Lexicon) -> None:
        self._tokens = tokens
        self._lexicon = lexicon

    def at(self, position: int) -> str:
        return self._tokens[position] if 0 <= position < len(self._tokens) else ""

    def _words(self, start: int, end: int) -> Words:
        return tuple(self._tokens[start:end])

    def statement(self, start: int, topic: str | None = None) -> Found[Statement]:
        """A fact or a rule. A pronoun stands for `topic`."""
        word = self.at(start)
        if word == "if":
            return self._conditional(start + 1)
        if word == "being":
            return self._implication(start + 1)
        if word in w.PRONOUNS:
            return self.fact(topic, start + 1)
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

    def fact(self, subject: str | None, start: int) -> Found[Fact]:
        said = self.verb_phrase(start) if subject else None
        return (Fact(subject, said[0]), said[1]) if subject and said else None

    def verb_phrase(self, start: int, *, inner: bool = False) -> Found[Predicate]:
        """A copula and its predicate. An `inner` one is part of a subject, so a verb follows it."""
        copula = self._copula(start)
        return self.predicate(copula[1], negated=copula[0], inner=inner) if copula else None

    def predicate(self, start: int, negated: bool = False, inner: bool = False) -> Found[Predicate]:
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

    def _item(self, start: int) -> Found[Predicate]:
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

    def _phrase(self, start: int, *, noun: bool) -> Found[Predicate]:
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

    def _copula(self, start: int) -> Found[bool]:
        """Whether a verb such as "is not" denies. None if it commits to nothing."""
        if self.at(start) == w.ARROW:
            denied = self.at(start + 1) == "not"
            return None if self._opens_clause(start + 1) else (denied, start + 1 + denied)
        verb = self._past(start, _BEFORE_VERB)
        owned = verb + (self.at(verb) in _OWNS)
        if self._words(owned, owned + 3) == ("the", "property", "of") and owned > start:
            end = self._past(owned + 3, _DENIALS | {"being"})
        elif self._words(verb, verb + 2) in _BELONGS:
            end = verb + 2
        elif self.at(verb) in _BE:
            end = self._past(verb + 1, _AFTER_VERB)
        else:
            return None
        if self.at(end) in _REPORTED:
            if not _DENIALS.isdisjoint(self._words(start, end)):
                return None
            end = self._past(end + 1, _DENIALS | {"to", "be", "as"})
        end += 2 * (self._words(end, end + 2) in (("in", "turn"), ("in", "fact")))
        words = self._words(start, end)
        denials = sum(word in _DENIALS for word in words)
        only_possible = "can" in words and not denials
        if only_possible or (denials and {"necessarily", "always", "all"}.intersection(words)):
            return None
        return denials % 2 == 1, end

    def _past(self, position: int, skipped: frozenset[str]) -> int:
        """Past those words, and past any example or interjection among them."""
        position = self._skip(position, skipped)
        while length := self._example_length(position) or self._interjection_length(position):
            position = self._skip(position + length, skipped)
        return position

    def _example_length(self, start: int) -> int:
        """How many words from here are "like Max" or ", such as Max,"."""
        commas = self.at(start) == ","
        link = start + commas
        is_such_as = self._words(link, link + 2) == ("such", "as")
        name = link + (2 if is_such_as else self.at(link) in ("like", "including"))
        is_example = name > link and self.at(name) in self._lexicon.names
        is_closed = (self.at(name + 1) == ",") == commas
        return name + 1 + commas - start if is_example and is_closed else 0

    def _interjection_length(self, start: int) -> int:
        """How many words from here are such as ", by definition,"."""
        ahead = self._words(start + 1, start + 2 + _MAX_INTERJECTION)
        if self.at(start) != "," or "," not in ahead:
            return 0
        inside = ahead[: ahead.index(",")]
        says_more = any(word in _NOT_IN_PASSING or self._lexicon.has(word) for word in inside)
        is_example = len(inside) == 2 and inside[0] in w.EXAMPLES
        return len(inside) + 2 if is_example or not says_more else 0

    def _opens_clause(self, start: int) -> bool:
        if self.at(start) in _OPENERS or self.at(start) in self._lexicon.names:
            return True
        start += self.at(start) in _DETERMINERS
        end = self._phrase_end(start)
        return end > start and self.at(end) != w.ARROW and self._copula(end) is not None

    def _concepts(self, start: int) -> Found[Predicate]:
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

    def _everything(self, start: int) -> Found[Predicate]:
        after = start + 1 + (self.at(start + 1) in w.RELATIVES)
        return self.verb_phrase(after, inner=True) or self._phrase(start + 1, noun=False)

    def _conditional(self, start: int) -> Found[Statement]:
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

    def _implication(self, start: int) -> Found[Statement]:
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
    return _Sentence(tokens, lexicon).clauses(topic)


class _Sentence(_Grammar):
    def clauses(self, topic: str | None) -> tuple[list[Clause], Words]:
        clauses: list[Clause] = []
        lead_start = position = 0
        named = None
        while word := self.at(position):
            lead = self._gap(lead_start, position)
            last = clauses[-1].statement if clauses else None
            # "They" is an individual only straight after one; elsewhere it is some concept.
            is_vague = word == "they" and (not named or isinstance(last, Rule))
            subject = None if is_vague else named or topic
            if beside := self._with_side(position, subject):
                side, fact, end = beside
                clauses.append(Clause(lead, fact, words=self._words(position, end), side=side))
                named = fact.subject
            elif isinstance(last, Fact) and (reason := self._side_after(position, lead)):
                clauses[-1] = clauses[-1]._replace(side=Fact(last.subject, reason[0]))
                end = reason[1]
            elif found := (
                self._whole(position, subject)
                or self._relative(position, lead, last)
                or self._likewise(position, last)
                or self._elided(position, lead, named)
            ):
                statements, end = found
                words = self._words(position, end)
                for said in statements:
                    clauses.append(Clause(lead, said, False, words, self._member(said, words)))
                    named = said.subject if isinstance(said, Fact) else named
                    lead = ("so",)
            else:
                named = word if word in self._lexicon.names else named
                position += 1
                continue
            lead_start = position = end
        return _compounded(clauses), self._gap(lead_start, position)

    def _gap(self, start: int, end: int) -> Words:
        return tuple(word for word in self._tokens[start:end] if word != w.BREAK)

    def _whole(self, start: int, topic: str | None) -> Found[list[Statement]]:
        """A statement with none of the problem's words counts only as a whole sentence.

        Nor is there one in "the rule about wumpuses is crucial".
        """
        if not (found := self.statement(start, topic)):
            return None
        words = self._words(start, found[1])
        if self.at(start - 1) in _MENTIONS and not self._lexicon.knows(words[-1]):
            return None
        is_sentence = len(words) == len(self._tokens) and words[0] not in w.PRONOUNS | {"the"}
        return ([found[0]], found[1]) if is_sentence or any(map(self._lexicon.has, words)) else None

    def _individual(self, position: int, topic: str | None) -> str | None:
        word = self.at(position)
        return word if word in self._lexicon.names else topic if word in w.PRONOUNS else None

    def _with_side(self, start: int, topic: str | None) -> tuple[Fact, Fact, int] | None:
        """Both facts of "Max, being a wumpus, is cold" or "As a wumpus, Max is cold"."""
        subject = self._individual(start, topic)
        opening = start + 1 + (self.at(start + 1) == ",") if subject else start
        is_fronted = self.at(start - 1) in _BEFORE_SIDE or self.at(start - 2) == "virtue"
        said = self._side(opening) if subject or is_fronted else None
        if said is None:
            return None
        verb = said[1] + (self.at(said[1]) == ",")
        main = self.fact(subject, verb)
        if main is None and verb > said[1] and (not subject or opening == start + 1):
            main = self.fact(self._individual(verb, subject or topic), verb + 1)
        return (Fact(subject or main[0].subject, said[0]), *main) if main else None

    def _side_after(self, start: int, lead: Words) -> Found[Predicate]:
        """The reason in "Max is cold, being a wumpus" or "... by virtue of being a wumpus"."""
        is_reason = lead and " ".join(lead).strip(", ") in _BEFORE_REASON
        said = self._side(start) if is_reason else None
        return said if said and not self.at(said[1]) else None

    def _side(self, start: int) -> Found[Predicate]:
        """What "being a wumpus" or "as a wumpus" says, if that is in the problem's words."""
        if self.at(start) not in ("being", "as"):
            return None
        said = self.predicate(start + 1 + (self.at(start + 1) in w.ADVERBS), inner=True)
        # The list may have run on into the main clause: "As a wumpus, Max is ...".
        return None if said and any(map(self._lexicon.lacks, atoms(said[0]))) else said

    def _member(self, statement: Statement, words: Words) -> Fact | None:
        """The fact in "Wumpuses, including Max, are cold"."""
        for link, name in pairwise(words):
            if isinstance(statement, Rule) and link in w.EXAMPLES and name in self._lexicon.names:
                return Fact(name, statement.condition)
        return None

    def _relative(self, start: int, lead: Words, last: Statement | None) -> Found[list[Statement]]:
        """Reads ", which is a tumpus" or "→ tumpus" as a rule about the concept just named."""
        word = self.at(start)
        if last is None or lead not in ((), (",",)) or word not in ("which", w.ARROW):
            return None
        concept = last.predicate if isinstance(last, Fact) else last.consequence
        verb = start + (word == "which")
        said = self.verb_phrase(verb + 2 * (self._words(verb, verb + 2) == ("in", "turn")))
        if said is None or not isinstance(concept, Atom) or not concept.positive:
            return None
        found: list[Statement] = [Rule(concept, said[0])]
        if word == "which" and isinstance(last, Fact):
            found.append(Fact(last.subject, said[0]))
        return found, said[1]

    def _likewise(self, start: int, last: Statement | None) -> Found[list[Statement]]:
        """Reads "so is Max", "neither is Max" or "Max is one too" as the last rule, applied."""
        if not isinstance(last, Rule):
            return None
        link, verb, name, after = (self.at(start + offset) for offset in range(4))
        denies = isinstance(last.consequence, Atom) and not last.consequence.positive
        fits = link in ("neither", "nor") if denies else link == "so"
        if fits and verb == "is" and name in self._lexicon.names and after in ("", ","):
            return [Fact(name, last.consequence)], start + 3
        if link in self._lexicon.names and (verb, name) == ("is", "one") and after in ("too", "as"):
            return None if denies else ([Fact(link, last.consequence)], start + 3)
        return None

    def _elided(self, start: int, lead: Words, subject: str | None) -> Found[list[Statement]]:
        """Reads "and is cold", "Max, a wumpus,", "and thus cold" or "making Max cold" as a fact."""
        if not subject or not lead:
            return None
        before, link = ("", *lead)[-2:]
        said = self.verb_phrase(start) if link in _CONTINUES else None
        if said is None and (before, link) == (subject, ","):
            if self.at(start) in w.RELATIVES:
                said = self._ending_at((",", ""), self._relative_phrase(start + 1))
            else:
                said = self._ending_at((",",), self.predicate(start))
        follows = before in (",", "and") and link in w.CONSEQUENCES
        makes = before in ("make", "makes", "making") and link in w.PRONOUNS | {subject}
        if said is None and (follows or makes):
            said = self._ending_at(("", ",", "and", "as", "too"), self.predicate(start))
        return ([Fact(subject, said[0])], said[1]) if said else None

    def _ending_at(self, closers: Words, said: Found[Predicate]) -> Found[Predicate]:
        return said if said and self.at(said[1]) in closers else None

    def _relative_phrase(self, start: int) -> Found[Predicate]:
        """What follows "who", past words such as "we have shown" or "as we saw"."""
        while not (said := self.verb_phrase(start)) and self.at(start) in _VOUCHES:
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
            fact = Fact(first.statement.subject, whole)
            first = first._replace(statement=fact, compound=True, words=words)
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
