"""The English that surrounds a problem's own words."""

import re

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
