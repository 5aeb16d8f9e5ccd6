"""Problems whose rules are true of the real world."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.proofs.generator.draft import Chain, Draft
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.logic import Atom, negate
from reasoncheck.core.errors import UsageError


class _Rank(NamedTuple):
    concept: Atom
    property: Atom
    contrast: Atom


# Each concept, the concept that it is a kind of, a property that it has, and an unrelated concept
# that has the opposite property.
_KINDS = """
    tabby, cat, not hoofed, goat
    cat, feline, not aquatic, trout
    feline, carnivoran, carnivorous, cow
    carnivoran, mammal, not cold-blooded, lizard
    beagle, hound, domesticated, zebra
    hound, dog, not scaly, python
    dog, canine, not winged, sparrow
    canine, mammal, warm-blooded, toad
    mammal, tetrapod, not feathered, robin
    mallard, duck, not flightless, penguin
    duck, waterbird, web-footed, eagle
    waterbird, bird, not cold-blooded, newt
    bird, tetrapod, feathered, otter
    tetrapod, vertebrate, not spineless, worm
    vertebrate, chordate, not six-legged, ant
    chordate, animal, multicellular, amoeba
    swallowtail, butterfly, not venomous, cobra
    butterfly, lepidopteran, not furred, rabbit
    lepidopteran, insect, not feathered, crow
    insect, arthropod, not eight-legged, spider
    arthropod, invertebrate, segmented, jellyfish
    invertebrate, animal, not bony, salmon
    animal, organism, not unicellular, bacterium
    organism, , not inorganic, diamond"""


def _lineage(concept: str) -> Iterator[_Rank]:
    """The concept, and all that it is a kind of. `_KINDS` lists each before its parent."""
    for line in _KINDS.strip().splitlines():
        name, parent, has, contrast = line.strip().split(", ")
        if name == concept:
            trait = Atom(has.removeprefix("not "), positive=not has.startswith("not "))
            yield _Rank(Atom(name), trait, Atom(contrast))
            concept = parent


_LINEAGES = [list(_lineage(concept)) for concept in ("tabby", "beagle", "mallard", "swallowtail")]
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
    draft.nouns.update(
        atom.name for each in _LINEAGES for rank in each for atom in (rank.concept, rank.contrast)
    )
    last = ranks[-1]
    nodes = [*(rank.concept for rank in ranks), last.property]
    rules = [draft.rule(*link, level) for level, link in enumerate(pairwise(nodes))]
    if recipe.distractors != "none":
        draft.rule(last.contrast, negate(last.property), draft.dice.fraction() * hops)
    if recipe.distractors == "relevant":
        for level, rank in enumerate(ranks[:-1]):
            draft.rule(rank.concept, rank.property, level - 0.25)
        for above in lineage[start + hops :][:1]:
            draft.rule(last.concept, above.concept, hops)
    return [draft.chain(nodes, rules)]
