"""The hard suite's pairs, whose answer needs a chain of statements on who is older than whom.

A passage is one line of people, from old to young, that runs on for a chain's length or more
beyond each of the two who are asked about. Its wording repeats with the chain's length, and each
of the two has one more elder and one more junior. So their surroundings are alike, word for word,
for as far as the chain is long, and nothing that is counted there tells them apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.core.dice import Dice

# A change to what a seed gives needs a new version, since runs are matched by id.
VERSION = 1
HARD_SEED, HARD_SIZE = 2000, 480
LENGTHS = (1, 2, 4, 8, 16)
_LEAST_MARGIN = 3

# No two begin alike, and none is also a common word.
_NAMES = """Ada Agnes Alma Anton Astrid Boris Bruno Carla Cyril Dara Diego Dmitri Edith Elias Emil
Erika Farah Felix Fiona Gavin Greta Gustav Hana Helga Hugo Igor Ines Ivan Jamal Jonas Julia Karim
Kenji Klaus Laura Leila Lucas Mara Milo Monica Nadia Nils Nora Olga Omar Oscar Paula Petra Priya
Rafael Rosa Rupert Selma Simon Sofia Tessa Tomas Ursula Vera Viktor Wanda Xavier Yusuf Zora"""
_GAPS = ("one year", "two years", "three years")
_TERMS = (("first", "last"), ("older", "younger"), ("earlier", "later"))
_AGE_QUESTIONS = ("Who is {term}, {a} or {b}?", "Between {a} and {b}, who is {term}?")
_BIRTH_QUESTIONS = ("Who was born {term}, {a} or {b}?", "Was {a} or {b} born {term}?")

_LINK = re.compile(
    r"(\w+) (?:is|was born) (?:\w+ years? )?(older than|younger than|before|after) (\w+)\."
)


class Link(NamedTuple):
    older: str
    younger: str
    sentence: str


class _Placing(NamedTuple):
    """Every 32 pairs of a length cross these. All but the first say where the elder stands."""

    asks_for_younger: bool
    named_first: bool
    mentioned_first: bool
    mentioned_last: bool
    leads_its_link: bool


def generate_chains(size: int = HARD_SIZE, seed: int = HARD_SEED) -> Iterator[Pair]:
    """The first `size` pairs of a seed, with the lengths in turn. The same on every machine."""
    for index in range(size):
        turn, rung = divmod(index, len(LENGTHS))
        block, place = divmod(turn, 32)
        bits = Dice("chain designs", VERSION, seed, rung, block).shuffled(range(32))[place]
        design = _Placing(*(bit == "1" for bit in f"{bits:05b}"))
        dice = Dice("chains", VERSION, seed, index)
        name = f"c{VERSION}s{seed}-{index + 1:04d}"
        yield _pair(name, LENGTHS[rung], _TERMS[block % len(_TERMS)], design, dice)


def links_of(context: str) -> list[Link]:
    """The statements of a passage that holds nothing else, or none."""
    links = [
        Link(found[1], found[3], found[0])
        if found[2] in ("older than", "before")
        else Link(found[3], found[1], found[0])
        for found in _LINK.finditer(context)
    ]
    return links if " ".join(link.sentence for link in links) == context else []


def deciding_links(pair: Pair) -> list[Link]:
    """The chain that answers a pair, from the elder to the younger. Empty if it has none."""
    below = defaultdict(list)
    for link in links_of(pair.context):
        below[link.older].append(link)
    for start, goal in (pair.entities(False), pair.entities(True)):
        ways: dict[str, list[Link]] = {start: []}
        for person in (waiting := [start]):
            for link in below[person]:
                if link.younger not in ways:
                    ways[link.younger] = [*ways[person], link]
                    waiting.append(link.younger)
        if goal in ways:
            return ways[goal]
    return []


def _pair(name: str, length: int, terms: tuple[str, str], design: _Placing, dice: Dice) -> Pair:
    people = dice.shuffled(_NAMES.split())
    margin = max(length, _LEAST_MARGIN)
    line, others = people[: length + 2 * margin + 1], people[-4:]
    # The order of the alphabet is thus right on half too, whichever of the design's parts is fixed.
    elder, younger = sorted((line[margin], line[-1 - margin]), reverse=sum(design) % 2 == 1)
    line[margin], line[-1 - margin] = elder, younger
    forms = [_form(dice, design.leads_its_link if at == 0 else dice.coin()) for at in range(length)]
    sentences = [forms[at % length].format(*two) for at, two in enumerate(pairwise(line), -margin)]
    above, below = _form(dice, dice.coin()), _form(dice, dice.coin())
    for person in (elder, younger):
        sentences += [above.format(others.pop(), person), below.format(person, others.pop())]
    orders = (" ".join(dice.shuffled(sentences)) for _ in count())
    context = next(text for text in orders if _is_placed(text, elder, younger, design))
    a, b = (elder, younger) if design.named_first else (younger, elder)
    question = dice.pick(_AGE_QUESTIONS if "older" in terms else _BIRTH_QUESTIONS)
    asked, flipped = terms[::-1] if design.asks_for_younger else terms
    return Pair(
        id=name,
        context=context,
        question=question.format(term=asked, a=a, b=b),
        flipped_question=question.format(term=flipped, a=a, b=b),
        term=asked,
        answer=younger if design.asks_for_younger else elder,
        flipped_answer=elder if design.asks_for_younger else younger,
        dataset="hard",
        chain_length=length,
    )


def _form(dice: Dice, elder_leads: bool) -> str:
    """A sentence with {0} for the elder and {1} for the younger."""
    verb, *relations = dice.pick(
        [("is", "younger than", "older than"), ("was born", "after", "before")]
    )
    gap = f"{dice.pick(_GAPS)} " if dice.coin() else ""
    subject, other = ("{0}", "{1}") if elder_leads else ("{1}", "{0}")
    return f"{subject} {verb} {gap}{relations[elder_leads]} {other}."


def _is_placed(context: str, elder: str, younger: str, design: _Placing) -> bool:
    first = context.find(elder) < context.find(younger)
    last = context.rfind(elder) > context.rfind(younger)
    return (first, last) == (design.mentioned_first, design.mentioned_last)
