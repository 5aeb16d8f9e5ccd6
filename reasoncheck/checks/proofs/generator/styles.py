"""What surrounds a proof's chain in its context, so that no shortcut finds it."""

from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import NamedTuple

from reasoncheck.checks.proofs.generator.draft import Chain, Draft, Hop, build_chain
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.logic import AND, Atom, Predicate, join
from reasoncheck.checks.proofs.options import AND_INTRO, CONTRADICTION, MODUS_PONENS, OR_ELIM

# The links between mirrored chains reach this many hops in: see `_reversed_links`.
_LINK_HOPS = 2
# The fewest hops that leave room for a maze, and for guarded chains.
_MAZE_HOPS, _GUARDED_HOPS = 2, 3
_WAYS = 4

Way = list[Atom]


def mirrored(draft: Draft, plan: list[Hop], recipe: Recipe) -> list[Chain]:
    """Two chains of one shape. One ends in a property, and the other in its negation."""
    if recipe.distractors == "relevant" and len(plan) >= _MAZE_HOPS and _is_plain(plan):
        return maze(draft, len(plan))
    name = draft.adjective().name
    chains = [
        build_chain(draft, plan, Atom(name, positive), recipe.width)
        for positive in draft.dice.shuffled([True, False])
    ]
    if recipe.distractors == "relevant":
        _long_dead_end(draft, chains)
        for own, other in (chains, chains[::-1]):
            _reversed_links(draft, own, other)
            _near_misses(draft, own, other)
            for level, node in enumerate(own.nodes[:-1]):
                if level not in (0, _LINK_HOPS):
                    draft.leaf(node, level)
    elif recipe.distractors == "irrelevant":
        _unconnected(draft, len(plan))
    return chains


def classic(draft: Draft, plan: list[Hop], recipe: Recipe) -> list[Chain]:
    """The LLaMa study's shape: one line of concepts with a property each, entered part of the way
    up, and one stray concept that has the opposite of the property that is asked about.
    """
    goal = draft.trait()
    chain = build_chain(draft, plan, goal, recipe.width)
    if recipe.distractors == "none":
        return [chain]
    below, above = draft.dice.below(4), 1 + draft.dice.below(3)
    stray_level = draft.dice.fraction() * (below + len(plan) + above) - below - 0.5
    draft.rule(draft.noun(), Atom(goal.name, not goal.positive), stray_level)
    if recipe.distractors == "irrelevant":
        _unconnected(draft, len(plan))
        return [chain]
    concepts = chain.nodes[:-1]
    for level, node in enumerate(concepts[:-1]):
        draft.leaf(node, level - 0.25)
    lower = [*(draft.noun(concepts[0].positive) for _ in range(below)), concepts[0]]
    for level, (source, target) in enumerate(pairwise(lower), start=-below):
        draft.leaf(source, level - 0.25)
        draft.link(source, target, level)
    upper = [concepts[-1], *(draft.noun(concepts[-1].positive) for _ in range(above))]
    for level, (source, target) in enumerate(pairwise(upper), start=len(plan)):
        draft.link(source, target, level - 0.25)
        if target != upper[-1]:
            draft.leaf(target, level)
    return [chain]


def _is_plain(plan: list[Hop]) -> bool:
    return set(plan) == {(MODUS_PONENS,)}


def _reversed_links(draft: Draft, own: Chain, other: Chain) -> None:
    """Join the start of one chain to the other's third node, through a concept that both imply.

    That concept stands where the chain's own second node does. With directions ignored, the two
    ends then look exactly alike from either start. One hop leaves no room for this.
    """
    if len(own.nodes) <= _LINK_HOPS:
        return
    meeting = draft.noun(own.nodes[1].positive)
    draft.link(own.nodes[0], meeting, 0)
    draft.link(other.nodes[_LINK_HOPS], meeting, _LINK_HOPS)
    draft.leaf(meeting, 1)


def _long_dead_end(draft: Draft, chains: list[Chain]) -> None:
    """A branch from both starts that is longer than any other, and ends in another property."""
    start = chains[0].nodes[0]
    hops = len(chains[0].nodes) - 1
    length = 1 if hops < _LINK_HOPS else max(hops, _LINK_HOPS + 2)
    branch = [draft.noun(start.positive) for _ in range(length)]
    for chain in chains:
        draft.link(chain.nodes[0], branch[0], 0)
    for level, (source, target) in enumerate(pairwise(branch), start=1):
        draft.link(source, target, level)
    draft.leaf(branch[-1], length)


def _near_misses(draft: Draft, own: Chain, other: Chain) -> None:
    """Rules that cross to the other chain, and apply in all but the decoy's own properties."""
    for level, extras in enumerate(other.extras):
        if extras:
            draft.rule(join(AND, [own.nodes[level], *extras]), other.nodes[level + 1], level)


def _unconnected(draft: Draft, hops: int) -> None:
    concepts = [draft.noun() for _ in range(hops + 1)]
    for level, (source, target) in enumerate(pairwise(concepts)):
        draft.link(source, target, level)
        draft.leaf(target, level + 1)


class _Tree(NamedTuple):
    """One individual's ways. The first two share an arm, and so do the last two."""

    proof: Way
    sibling: Way
    lure: Way
    spare: Way


def maze(draft: Draft, hops: int) -> list[Chain]:
    """Two mirrored chains of modus ponens, in which the proof's way looks like every other.

    Each individual has four ways, built alike and none shorter than the proof, so nothing counted
    along one can single it out. A shorter dead end would lower the chance of a random walk, but
    not that of a walk that counts, so there is none.
    """
    # The last concept of a way never forks, since the query would settle that choice.
    shared = draft.dice.pick(range(min(hops // 2, hops - 2), hops - 1))
    forked = hops - 1 - shared
    # Short words are handed out first, so unshuffled they would tell one tree from the other.
    size = 1 + 2 * shared + _WAYS * forked
    nouns = iter(draft.dice.shuffled([draft.noun() for _ in range(2 * size)]))
    goal = draft.trait()
    ends = goal, Atom(goal.name, not goal.positive)
    trees = [_tree(draft, nouns, shared, forked, end) for end in ends]
    if hops == _MAZE_HOPS:
        _link_properties(draft, trees, hops)
    else:
        _link_concepts(draft, trees, hops)
    return [_write(draft, tree) for tree in trees]


def _tree(draft: Draft, nouns: Iterator[Atom], shared: int, forked: int, goal: Atom) -> _Tree:
    start = next(nouns)
    arms = [[start, *islice(nouns, shared)] for _ in range(2)]
    proof, *others = ([*arm, *islice(nouns, forked)] for arm in arms for _ in range(2))
    return _Tree([*proof, goal], *([*way, draft.trait()] for way in others))


def _link_concepts(draft: Draft, trees: list[_Tree], hops: int) -> None:
    """With directions ignored, bring the wrong rule's subject as near as the right one's."""
    for own, other in (trees, trees[::-1]):
        cause = draft.noun()
        draft.rule(cause, draft.dice.pick(own)[hops - 3], hops)
        # The sibling gets a like rule, or the lack of one would settle the last fork.
        for way in (other.proof, other.sibling):
            draft.rule(cause, way[-2], hops)
    ways = [draft.dice.pick(tree[1:]) for tree in trees]
    _lengthen(draft, ways, [draft.noun(), draft.trait()], hops)


def _link_properties(draft: Draft, trees: list[_Tree], hops: int) -> None:
    """At two hops the right rule's subject is one rule away, so only its property can tie."""
    for own, other in (trees, trees[::-1]):
        draft.rule(other.proof[-1], own.lure[-2], hops)
        # The proof's way gets a like rule, or the lack of one would mark it.
        draft.rule(draft.trait(), draft.dice.pick([own.proof, own.sibling])[-2], hops)
    # The proof's way now runs on into a lure. Leave it the longest only as often as any other.
    if draft.dice.below(_WAYS):
        ways = [draft.dice.pick([tree.sibling, tree.spare]) for tree in trees]
        tail = [draft.trait(), draft.noun(), draft.noun(), draft.trait()]
        _lengthen(draft, ways, tail, hops)


def _lengthen(draft: Draft, ways: list[Way], tail: Way, hops: int) -> None:
    """End the ways in the start of one tail, so that a dead end is the longest branch."""
    for way in ways:
        way[-1] = tail[0]
    for level, link in enumerate(pairwise(tail), start=hops):
        draft.rule(*link, level)


def _write(draft: Draft, tree: _Tree) -> Chain:
    levels = {link: level for way in tree for level, link in enumerate(pairwise(way))}
    rules = {link: draft.rule(*link, level) for link, level in levels.items()}
    return draft.chain(tree.proof, [rules[link] for link in pairwise(tree.proof)])


def guarded(draft: Draft, plan: list[Hop], recipe: Recipe) -> list[Chain]:
    """The hard suite's two chains on the other deduction rules, in which no way stands out.

    As in the maze, each individual has four ways that are built alike, and one is the proof.
    """
    if recipe.distractors != "relevant" or len(plan) < _GUARDED_HOPS or _is_plain(plan):
        return mirrored(draft, plan, recipe)
    goal = draft.trait()
    # Both individuals have the same properties, or one look at them would tell whose a rule is.
    extras = [[draft.adjective() for _ in range(recipe.width - 1) if AND_INTRO in h] for h in plan]
    starts = [Chain([draft.noun(CONTRADICTION not in plan[0])], extras=extras) for _ in range(2)]
    ways = {}
    # Short words are handed out first, so unshuffled they would mark one way.
    for side, way in draft.dice.shuffled(product(range(2), range(_WAYS))):
        end = draft.trait() if way else Atom(goal.name, goal.positive != bool(side))
        ways[side, way] = build_chain(draft, plan, end, recipe.width, like=starts[side])
    for (side, way), own in ways.items():
        _unmet_rules(draft, plan, own, ways[1 - side, way])
        _shared_cause(draft, plan, own, ways[1 - side, way])
    return [ways[0, 0], ways[1, 0]]


def _unmet_rules(draft: Draft, plan: list[Hop], own: Chain, other: Chain) -> None:
    """Rules that cross to the other individual's way, and demand properties that nobody has."""
    for level, extras in enumerate(own.extras):
        if extras:
            condition = join(AND, [own.nodes[level], *(draft.adjective() for _ in extras)])
            _lead(draft, condition, other.nodes[level + 1], plan[level : level + 1], level)


def _shared_cause(draft: Draft, plan: list[Hop], own: Chain, other: Chain) -> None:
    """With directions ignored, bring the other way's last concept as near as this one's."""
    cause = draft.noun()
    draft.rule(cause, own.nodes[-4], len(plan))
    _lead(draft, cause, other.nodes[-2], plan[-3:-1], len(plan))


def _lead(draft: Draft, source: Predicate, target: Atom, beside: list[Hop], level: int) -> None:
    """One rule, and one more for each proof by cases that it runs beside, which takes two."""
    way = [source, *(draft.noun() for hop in beside if OR_ELIM in hop), target]
    for condition, consequence in pairwise(way):
        draft.rule(condition, consequence, level)
