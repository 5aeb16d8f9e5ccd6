"""A problem while it is being built: its words, its rules and the chains of its proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from reasoncheck.checks.proofs import options as names
from reasoncheck.checks.proofs.language.writer import RULE_FORMS, Writer
from reasoncheck.checks.proofs.logic import AND, OR, Atom, Fact, Predicate, Rule, join, negate
from reasoncheck.core.dice import Dice
from reasoncheck.core.errors import UsageError


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


NAMES = _words("ada ben cleo dan eve finn gus hana ivy jo kit leo mia ned otto pia")

# No two are opposites, so that what a model knows of the world neither helps nor hinders.
_ADJECTIVES = _words(
    """bold brave brisk calm clever cold crisp curly dusty eager fancy fuzzy gentle glossy golden
    graceful heavy hollow honest hungry jolly loud loyal lucky modest muddy narrow patient polite
    proud rare round rusty salty silky sleek smoky spotted sticky striped sturdy tall thirsty
    tidy watchful wealthy witty young"""
)
# None is a kind of another, so every rule that makes one a kind of another is false.
_ANIMALS = _words(
    """ant badger bat beaver bee beetle camel cat crab crow dog dolphin donkey duck eagle eel
    elephant falcon ferret frog giraffe goat gorilla hamster hedgehog heron hyena jackal kangaroo
    koala lemur lizard llama lobster mole moth newt otter owl oyster panda parrot pelican penguin
    pig pigeon rabbit raccoon rat robin scorpion seal shark sloth snail sparrow spider squirrel
    swan tapir turkey turtle wasp whale wombat yak zebra"""
)
_ONSETS = _words("b d f g j l n t v w y z")
_CLUSTERS = _words("bl br dr fl gl kr pl sk sn st tr thr")
_RIMES = _words("am em om ar er or al el il ol")
_PREFIXES = _words("ba do fi ga ko lu mi no ra su")


def _invented(ending: str) -> list[Sequence[str]]:
    """Tiers of words, shortest first. The first rhyme with PrOntoQA's "wumpus"."""
    onsets = _ONSETS + _CLUSTERS
    parts = (
        product(_ONSETS, ("um", "im")),
        product(_CLUSTERS, ("um", "im")),
        product(onsets, _RIMES),
        product(_PREFIXES, onsets, _RIMES),
    )
    return [["".join(word) + ending for word in tier] for tier in parts]


_FICTIONAL = _invented("pus")
_PROPERTIES = [_ADJECTIVES, *_invented("bish")[2:]]


def _draw(dice: Dice, tiers: Sequence[Sequence[str]]) -> Iterator[str]:
    return (word for tier in tiers for word in dice.shuffled(tier))


@dataclass
class Chain:
    """A way from `nodes[0]` to `nodes[-1]`, and its proof for the individual who is asked about.

    `facts` are what the context must say of whoever is on the chain. `extras` gives, for each
    hop, what its rule demands beside the node before it.
    """

    nodes: list[Atom]
    facts: list[Predicate] = field(default_factory=list)
    proof: list[str] = field(default_factory=list)
    extras: list[list[Atom]] = field(default_factory=list)


class Draft:
    """No word is handed out twice. `nouns` holds those handed out so far."""

    def __init__(self, dice: Dice, *, fictional: bool) -> None:
        self.dice = dice
        self.nouns: set[str] = set()
        self.subject, self.decoy = dice.shuffled(NAMES)[:2]
        self._spare_nouns = _draw(dice, _FICTIONAL if fictional else [_ANIMALS])
        self._spare_adjectives = _draw(dice, _PROPERTIES)
        self._writer = Writer(self.nouns)
        self._rules: list[tuple[float, float, str]] = []  # a level, a tiebreak and the sentence

    def noun(self, positive: bool = True) -> Atom:
        name = next(self._spare_nouns, None)
        if name is None:
            raise UsageError(
                f"a problem this large needs more than the {len(self.nouns)} real concepts that "
                "there are. Ask for fewer hops, a smaller width or the fictional ontology."
            )
        self.nouns.add(name)
        return Atom(name, positive)

    def adjective(self) -> Atom:
        return Atom(next(self._spare_adjectives))

    def trait(self) -> Atom:
        """Having a new property, or by the toss of a coin lacking it."""
        positive = self.dice.coin()
        return self.adjective()._replace(positive=positive)

    def rule(self, condition: Predicate, consequence: Predicate, level: float) -> str:
        """Add a rule `level` hops from the start, and give its sentence."""
        sentence = self._writer.rule(Rule(condition, consequence), self.dice.pick(RULE_FORMS)) + "."
        self._rules.append((level, self.dice.fraction(), sentence))
        return sentence

    def link(self, source: Atom, target: Atom, level: float) -> None:
        """Add a distractor. One between two denials is turned round, which reads better."""
        if source.positive or target.positive or target.name not in self.nouns:
            self.rule(source, target, level)
        else:
            self.rule(negate(target), negate(source), level)

    def leaf(self, source: Atom, level: float) -> None:
        """Give a concept a property that leads nowhere."""
        self.rule(source, self.trait(), level)

    def says(self, predicate: Predicate, subject: str | None = None) -> str:
        """A fact's sentence, which is about the individual who is asked about by default."""
        return self._writer.fact(Fact(subject or self.subject, predicate)) + "."

    def chain(self, nodes: list[Atom], rules: Sequence[str] = ()) -> Chain:
        """A chain with its first fact, and a step of modus ponens for each of these rules."""
        proof = [self.says(nodes[0])]
        for rule, target in zip(rules, nodes[1:], strict=False):
            proof += [rule, self.says(target)]
        return Chain(nodes, [nodes[0]], proof)

    def contexts(self, chains: list[Chain], order: str) -> list[str]:
        """One for each chain, with the subject on it and the decoy on the other.

        They differ in nothing but where the two names stand.
        """
        rules = [text for _, _, text in sorted(self._rules, reverse=order == "top-down")]
        facts = self.dice.shuffled(
            (side, predicate) for side, chain in enumerate(chains) for predicate in chain.facts
        )
        places = list(range(len(rules) + len(facts)))
        if order == "random":
            places = self.dice.shuffled(places)
        contexts = []
        for own in range(len(chains)):
            subjects = (self.decoy, self.subject) if own else (self.subject, self.decoy)
            sentences = rules + [self.says(predicate, subjects[side]) for side, predicate in facts]
            contexts.append(" ".join(sentences[place] for place in places))
        return contexts


# A hop applies one rule of the context. These lead into it, and these out of it.
_WAYS_IN = (names.AND_INTRO, names.OR_INTRO)
_WAYS_OUT = (names.AND_ELIM, names.OR_ELIM)

BLANK_LINE = "\n\n"

Hop = tuple[str, ...]


def plan_hops(rule: str, hops: int, dice: Dice) -> list[Hop]:
    """The deduction rules of each hop. A composed proof has one hop that joins two of them."""
    if rule != names.COMPOSED:
        return [(rule,)] * hops
    singles = [name for name in names.RULES if name != names.COMPOSED]
    others: list[Hop] = [(dice.pick(singles),) for _ in range(hops - 1)]
    return dice.shuffled([(dice.pick(_WAYS_IN), dice.pick(_WAYS_OUT)), *others])


def build_chain(
    draft: Draft, plan: Sequence[Hop], goal: Atom, width: int, like: Chain | None = None
) -> Chain:
    """A chain that is built `like` another has its start, and demands the same properties."""
    # A proof by contradiction leads from one denial to the next.
    refutes = [names.CONTRADICTION in hop for hop in plan]
    denied = [now or before for now, before in zip(refutes, [False, *refutes], strict=False)]
    nodes = [*(draft.noun(not is_denied) for is_denied in denied), goal]
    if like:
        nodes[0] = like.nodes[0]
    chain = draft.chain(nodes)
    for level, hop in enumerate(plan):
        chain.extras.append(like.extras[level] if like else [])
        if refutes[level]:
            _refute(draft, chain, level, width)
        else:
            _lead_out(draft, chain, level, width, hop, _lead_in(draft, chain, level, width, hop))
    return chain


def _lead_in(draft: Draft, chain: Chain, level: int, width: int, hop: Hop) -> Predicate:
    condition: Predicate = chain.nodes[level]
    if names.AND_INTRO in hop:
        extras = chain.extras[level] or [draft.adjective() for _ in range(width - 1)]
        chain.extras[level] = extras
        chain.facts += extras
        condition = join(AND, [condition, *extras])
        chain.proof += [draft.says(predicate) for predicate in (*extras, condition)]
    elif names.OR_INTRO in hop:
        condition = join(OR, [condition, *_others(draft, width)])
        chain.proof.append(draft.says(condition))
    return condition


def _lead_out(
    draft: Draft, chain: Chain, level: int, width: int, hop: Hop, condition: Predicate
) -> None:
    target = chain.nodes[level + 1]
    reached = draft.says(target)
    if names.AND_ELIM in hop:
        whole = join(AND, [target, *_others(draft, width)])
        chain.proof += [draft.rule(condition, whole, level), draft.says(whole), reached]
    elif names.OR_ELIM in hop:
        cases = [draft.noun() for _ in range(width)]
        either = join(OR, cases)
        chain.proof += [draft.rule(condition, either, level), draft.says(either)]
        for case in sorted(cases):
            rule = draft.rule(case, target, level + 0.5)
            chain.proof += [BLANK_LINE, f"Assume {draft.says(case)}", rule, reached]
        chain.proof += [BLANK_LINE, f"Since {draft.says(either)[:-1]}, {reached}"]
    else:
        chain.proof += [draft.rule(condition, target, level), reached]


def _refute(draft: Draft, chain: Chain, level: int, width: int) -> None:
    source, target = chain.nodes[level : level + 2]
    condition = join(OR, [negate(target), *_others(draft, width)])
    chain.proof += [
        BLANK_LINE,
        f"Assume {draft.says(negate(target))}",
        draft.says(condition),
        draft.rule(condition, negate(source), level),
        draft.says(negate(source)),
        f"This contradicts with {draft.says(source)}",
        draft.says(target),
        BLANK_LINE,
    ]


def _others(draft: Draft, width: int) -> list[Atom]:
    """What else an "and" or an "or" joins."""
    return [draft.noun() if draft.dice.coin() else draft.adjective() for _ in range(width - 1)]
