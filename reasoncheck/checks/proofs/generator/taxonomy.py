"""Problems whose rules are true of the real world."""

from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.proofs.generator.draft import Chain, Draft
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.logic import Atom
from reasoncheck.core.errors import UsageError


class _Rank(NamedTuple):
    """A concept, a property that it has, and an unrelated concept that has the opposite."""

    concept: Atom
    property: Atom
    contrast: Atom


def _lineage(text: str) -> tuple[_Rank, ...]:
    rows = (line.strip().split(", ") for line in text.strip().splitlines())
    return tuple(
        _Rank(Atom(concept), Atom(has.removeprefix("not "), has[:4] != "not "), Atom(contrast))
        for concept, has, contrast in rows
    )


_ANIMAL = """
    animal, not unicellular, bacterium
    organism, not inorganic, diamond"""
_VERTEBRATE = (
    """
    tetrapod, not spineless, worm
    vertebrate, not six-legged, ant
    chordate, multicellular, amoeba"""
    + _ANIMAL
)
_MAMMAL = "\n    mammal, not feathered, robin" + _VERTEBRATE

# In each, every concept is a kind of the next.
_LINEAGES = (
    _lineage(
        """
    tabby, not hoofed, goat
    cat, not aquatic, trout
    feline, carnivorous, cow
    carnivoran, not cold-blooded, lizard"""
        + _MAMMAL
    ),
    _lineage(
        """
    beagle, domesticated, zebra
    hound, not scaly, python
    dog, not winged, sparrow
    canine, warm-blooded, toad"""
        + _MAMMAL
    ),
    _lineage(
        """
    mallard, not flightless, penguin
    duck, web-footed, eagle
    waterbird, not cold-blooded, newt
    bird, feathered, otter"""
        + _VERTEBRATE
    ),
    _lineage(
        """
    swallowtail, not venomous, cobra
    butterfly, not furred, rabbit
    lepidopteran, not feathered, crow
    insect, not eight-legged, spider
    arthropod, segmented, jellyfish
    invertebrate, not bony, salmon"""
        + _ANIMAL
    ),
)
MAX_HOPS = max(map(len, _LINEAGES))


def true_chain(draft: Draft, hops: int, recipe: Recipe) -> list[Chain]:
    if hops > MAX_HOPS:
        raise UsageError(
            f"the true ontology is {MAX_HOPS} concepts deep. Ask for at most {MAX_HOPS} hops, "
            "or for another ontology."
        )
    lineage = draft.dice.pick([ranks for ranks in _LINEAGES if len(ranks) >= hops])
    start = draft.dice.below(len(lineage) - hops + 1)
    ranks = lineage[start : start + hops]
    draft.words.nouns.update(
        atom.name for each in _LINEAGES for rank in each for atom in (rank.concept, rank.contrast)
    )
    last = ranks[-1]
    nodes = [*(rank.concept for rank in ranks), last.property]
    chain = Chain(nodes, facts=[nodes[0]], proof=[f"{draft.says(nodes[0])}."])
    for level, (source, target) in enumerate(pairwise(nodes)):
        chain.proof += [draft.rule(source, target, level), f"{draft.says(target)}."]
    if recipe.distractors != "none":
        denial = Atom(last.property.name, not last.property.positive)
        draft.rule(last.contrast, denial, draft.dice.fraction() * hops)
    if recipe.distractors == "relevant":
        for level, rank in enumerate(ranks[:-1]):
            draft.rule(rank.concept, rank.property, level - 0.25)
        for above in lineage[start + hops :][:1]:
            draft.rule(last.concept, above.concept, hops)
    return [chain]
