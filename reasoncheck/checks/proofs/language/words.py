"""The words of a problem, their forms, and the English that surrounds them."""

import re
from collections.abc import Sequence

from reasoncheck.checks.proofs.logic import AND, Atom, Predicate, Statement, atoms_in, join
from reasoncheck.replies.stance import uncontracted


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARROW = "→"
BREAK = "|"  # a dash or the edge of a table's cell, which no statement runs across
ARTICLES = word_set("a an")
UNIVERSALS = word_set("all every each any no")
EVERYTHING = word_set("everything anything everyone anyone everybody whatever whoever nothing")
SOMETHING = word_set("something anything someone anyone somebody one x")
THINGS = word_set("thing things one ones entity entities object objects creature creatures")
PRONOUNS = word_set("he she it they him her them")
RELATIVES = word_set("that which who whom")
EXAMPLES = word_set("including like as")
CONSEQUENCES = word_set("so therefore thus hence then consequently accordingly")
ADVERBS = CONSEQUENCES | word_set(
    """also indeed always definitely certainly clearly necessarily actually still already all
    both too logically ultimately likewise further themselves itself explicitly directly now
    obviously evidently surely truly really simply undoubtedly inherently automatically naturally
    inevitably indirectly transitively definitively conclusively"""
)
MODALS = word_set("must will would should shall can has have to")
HEDGES = word_set("may might could maybe perhaps possibly probably unclear unknown unsure")
NEGATIONS = word_set("not no never nothing none neither nor without")
PREPOSITIONS = word_set(
    """about regarding concerning involving for of on to from with between as being via through
    at into than"""
)

# These are never a concept, a property or a name, even in a context.
GRAMMAR = (
    ARTICLES
    | UNIVERSALS
    | EVERYTHING
    | PRONOUNS
    | RELATIVES
    | ADVERBS
    | MODALS
    | HEDGES
    | NEGATIONS
    | PREPOSITIONS
    | word_set(
        f""", : {ARROW} {BREAK} the is are be was were been am and or but either if since
        because this these those there here true false some most many few only just unless except by
        in when while whereas although though however yet whether what how why where we i you us
        our my your its their his do does did something someone somebody such other another"""
    )
)

# Talk about the reasoning itself. A problem may still use one of these as a word of its own.
DISCOURSE = word_set(
    """let we i us you your our step steps proof prove proves proved proven proving answer answers
    question questions query problem puzzle statement statements sentence sentences claim claims
    premise premises rule rules fact facts context information given givens conclusion conclusions
    conclude concluded concludes reason reasoning reasons logic logical logically deduce deduced
    deduction deductions deductive derive derived derivation infer inferred inference chain chains
    chaining analysis analyze analyse explanation explain solution solve summary summarize recap
    result results final finally first second third next last lastly follow follows following
    know known knows think thinking see check checking verify determine evaluate evaluation show
    shows shown goal case cases assume assumed assuming assumption assumptions suppose hypothesis
    contradiction contradicts contradictory contradicting modus ponens tollens syllogism
    transitivity transitive definition qed done sure okay ok alright well hmm wait yes great thanks
    hope help helps helpful please sorry here break breakdown apply applying applies using use
    based according therefore thus hence means meaning implies implying stated states says said
    tells told established confirmed confirms correct incorrect wrong valid invalid relevant
    irrelevant useful path branch dead backtrack try again instead note above below earlier
    previous previously provided relationship relationships property properties category
    categories classification combining together verdict option holds needed required start
    starting begin continue continuing moving trace tracing therefor way line mentioned making
    makes leads leading gives giving respectively similarly additionally furthermore moreover
    introduction elimination conjunction disjunction certainly course yep yeah good perfect
    exactly interesting right setup approach plan overview observations verification"""
)

_TOKEN = re.compile(rf"[^\W_]+(?:[-'][^\W_]+)*|[,:{ARROW}]")
_NOT_ONLY = re.compile(r"\bnot (?:only|just) ")


def tokens_of(text: str) -> list[str]:
    """Words in lower case with contractions spelled out, and commas, colons and arrows."""
    return _TOKEN.findall(_NOT_ONLY.sub("", uncontracted(text.lower().replace("’", "'"))))


_IRREGULAR = {
    "sheep": "sheep",
    "deer": "deer",
    "fish": "fish",
    "mouse": "mice",
    "goose": "geese",
    "wolf": "wolves",
    "ox": "oxen",
    "person": "people",
    "man": "men",
    "woman": "women",
    "child": "children",
    "fungus": "fungi",
    "bacterium": "bacteria",
}
_SINGULAR_OF = {many: one for one, many in _IRREGULAR.items()}


def plural(noun: str) -> str:
    """The plural of a noun of one or more words."""
    start, space, head = noun.rpartition(" ")
    if head in _IRREGULAR:
        return start + space + _IRREGULAR[head]
    if noun.endswith(("s", "x", "z", "ch", "sh")):
        return noun + "es"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + "s"


def singular(word: str) -> str:
    """The likeliest singular of a word, which may be singular already."""
    if word in _SINGULAR_OF:
        return _SINGULAR_OF[word]
    if word.endswith(("uses", "sses", "xes", "ches", "shes")):
        return word[:-2]
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("us", "ss", "is")):
        return word[:-1]
    return word


def possible_singulars(word: str) -> list[str]:
    """Every word whose plural this might be, for matching against words that are known."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("i", "us"))
    stems = [word[: -len(old)] + new for old, new in endings if word.endswith(old)]
    return [singular(word), *stems]


def with_article(noun: str) -> str:
    sounds_vowel = noun.startswith(tuple("aeiou")) and not noun.startswith(("eu", "uni"))
    return f"{'an' if sounds_vowel else 'a'} {noun}"


Phrase = tuple[str, ...]


class Lexicon:
    """Nouns and adjectives share one set of names, so a missing article changes nothing.

    With `compounds`, a noun phrase of the problem such as "prime number" is one concept.
    Without, "cold wumpus" is cold and a wumpus.
    """

    def __init__(
        self, names: set[str], noun_phrases: set[Phrase], others: set[Phrase], compounds: bool
    ) -> None:
        self.names = names
        written = {word for phrase in noun_phrases | others for word in phrase}
        heads = sorted({phrase[-1] for phrase in noun_phrases} - THINGS)
        self._base = {word: word for word in written - THINGS}
        for head in heads:
            stems = (word for word in possible_singulars(head) if word != head)
            self._base[head] = next((word for word in stems if word in written), singular(head))
        self.nouns = {self._base[head] for head in heads}
        for head in heads:
            base = self._base[head]
            forms = (base, plural(base), base + "s", base.removesuffix("us") + "i")
            for form in (*forms, *possible_singulars(head)):
                self._base.setdefault(form, base)
        self._compounds = {
            self._bases(phrase) for phrase in noun_phrases if compounds and len(phrase) > 1
        }
        self.nouns.update(" ".join(phrase) for phrase in self._compounds)

    def knows(self, word: str) -> bool:
        """Whether this is one of the problem's concepts or properties, in any form."""
        return word.removeprefix("non-") in self._base or word in self._base

    def has(self, word: str) -> bool:
        """Whether it is any of the problem's words, the names of individuals included."""
        return self.knows(word) or word in self.names

    def lacks(self, atom: Atom) -> bool:
        return not self.knows(atom.name.rpartition(" ")[2])

    def lacking(self, statement: Statement) -> list[str]:
        """The concepts and properties in a statement that the problem does not have."""
        return [atom.name for atom in atoms_in(statement) if self.lacks(atom)]

    def is_used_by(self, statement: Statement) -> bool:
        return not all(map(self.lacks, atoms_in(statement)))

    def has_word_starting(self, start: str) -> bool:
        return any(word.startswith(start) for word in (*self._base, *self.names))

    def is_noun(self, word: str) -> bool:
        return self._base.get(word) in self.nouns

    def is_content(self, word: str) -> bool:
        """Whether it could name a concept or a property, even one that the problem lacks."""
        if not word or word in GRAMMAR:
            return False
        return self.knows(word) or not (word in DISCOURSE or word in self.names or word.isdigit())

    def is_name(self, word: str) -> bool:
        """Whether it could name an individual, even one that the problem lacks."""
        return word in self.names or (self.is_content(word) and not self.knows(word))

    def meaning(self, phrase: Sequence[str], *, noun: bool) -> Predicate | None:
        """What being this means. None for a phrase that says nothing, such as "things"."""
        words = self._bases(phrase)
        if words[-1] in THINGS:
            words = words[:-1]
        for start in range(len(words) - 1):
            if words[start:] in self._compounds:
                words = (*words[:start], " ".join(words[start:]))
                break
        return join(AND, map(self._atom, words)) if words else None

    def _bases(self, phrase: Sequence[str]) -> Phrase:
        return tuple(self._base.get(word) or singular(word) for word in phrase)

    def _atom(self, word: str) -> Atom:
        if word.startswith("non-") and word not in self._base:
            return Atom(self._base.get(word[4:], word[4:]), positive=False)
        return Atom(word)


class Survey(Lexicon):
    """Takes every word as the problem's own, and notes the phrases that it is asked about."""

    def __init__(self) -> None:
        super().__init__(set(), set(), set(), compounds=False)
        self.noun_phrases: set[Phrase] = set()
        self.other_phrases: set[Phrase] = set()

    def knows(self, word: str) -> bool:
        return True

    def is_name(self, word: str) -> bool:
        return self.is_content(word)

    def meaning(self, phrase: Sequence[str], *, noun: bool) -> Predicate | None:
        is_noun = noun or singular(phrase[-1]) != phrase[-1]
        (self.noun_phrases if is_noun else self.other_phrases).add(tuple(phrase))
        return super().meaning(phrase, noun=noun)
