"""Mirrored modus ponens problems in which the proof's way looks like every other.

Each individual has four ways, all as long as the proof and built alike, so nothing counted along
one can single it out. A shorter dead end would lower the chance of a random walk, but not that of
a walk that counts, so there is none.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from reasoncheck.proofs.generator.draft import Chain, Draft
from reasoncheck.proofs.logic.statements import Atom

MIN_HOPS = 2
_WAYS = 4

Way = list[Atom]


class _Tree(NamedTuple):
    """One individual's ways. The first two share an arm, and so do the last two."""

    proof: Way
    sibling: Way
    lure: Way
    spare: Way


def maze(draft: Draft, hops: int) -> list[Chain]:
    """Two chains, which end in a property and in its negation, among their dead ends."""
    # The last concept of a way never forks, since the query would settle that choice.
    shared = draft.dice.pick(range(min(hops // 2, hops - 2), hops - 1))
    forked = hops - 1 - shared
    # Short words are handed out first, so unshuffled they would tell one tree from the other.
    size = 1 + 2 * shared + _WAYS * forked
    nouns = iter(draft.dice.shuffled([draft.words.noun() for _ in range(2 * size)]))
    goal = _property(draft)
    ends = goal, Atom(goal.name, not goal.positive)
    trees = [_tree(draft, nouns, shared, forked, end) for end in ends]
    for own, other in (trees, trees[::-1]):
        # With directions ignored, the wrong answer is now as near as the right one.
        draft.rule(other.proof[-1], own.lure[-2], hops)
        # The proof's arm gets a like rule, or the lack of one would mark it.
        draft.rule(_property(draft), draft.dice.pick([own.proof, own.sibling])[-2], hops)
    # The proof's way now runs on into a lure. Leave it the longest only as often as any other.
    if draft.dice.below(_WAYS):
        _lengthen(draft, [draft.dice.pick([tree.sibling, tree.spare]) for tree in trees], hops)
    return [_write(draft, tree) for tree in trees]


def _tree(draft: Draft, nouns: Iterator[Atom], shared: int, forked: int, goal: Atom) -> _Tree:
    start = next(nouns)
    arms = [[start, *islice(nouns, shared)] for _ in range(2)]
    proof, *others = ([*arm, *islice(nouns, forked)] for arm in arms for _ in range(2))
    return _Tree([*proof, goal], *([*way, _property(draft)] for way in others))


def _lengthen(draft: Draft, ways: list[Way], hops: int) -> None:
    """End the ways in one property, and lead on from it for three more rules."""
    tail = [_property(draft), draft.words.noun(), draft.words.noun(), _property(draft)]
    for way in ways:
        way[-1] = tail[0]
    for level, (source, target) in enumerate(pairwise(tail), start=hops):
        draft.rule(source, target, level)


def _write(draft: Draft, tree: _Tree) -> Chain:
    levels = {link: level for way in tree for level, link in enumerate(pairwise(way))}
    rules = {link: draft.rule(*link, level) for link, level in levels.items()}
    start = tree.proof[0]
    chain = Chain(tree.proof, facts=[start], proof=[f"{draft.says(start)}."])
    for source, target in pairwise(tree.proof):
        chain.proof += [rules[source, target], f"{draft.says(target)}."]
    return chain


def _property(draft: Draft) -> Atom:
    return draft.words.adjective(draft.dice.coin())
