"""Comparison records about invented people and works, in HotpotQA's layout.

Every eight records cross three things: whether the term asks for the earlier or the later
entity, whether the question names the answer first, and whether its passage comes first. A rule
that goes by any one of them, or any two, is right on exactly half.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from reasoncheck.checks.counterfactual.generating.invented import Article, Inventor
from reasoncheck.core.dice import Dice
from reasoncheck.core.row import Json

# A change to what a seed gives needs a new version, since runs are matched by id.
VERSION = 1
SMOKE_SEED, SMOKE_SIZE = 1, 32
RELEASE_SEED, RELEASE_SIZE = 1000, 1000
# The years are drawn from one range, so one of them says much about which is the earlier. This is
# the share of records on which the best cut, "up to 1960 is the earlier one", is right.
ONE_YEAR_GUESS = 0.718

_TERMS = (("first", "later"), ("older", "younger"), ("earlier", "more recently"))
_AGE_TERMS = ("older", "younger")
_TEMPLATES = {
    "birth": (
        "Who was born {term}, {a} or {b}?",
        "Was {a} or {b} born {term}?",
        "Who was born {term} out of {a} and {b}?",
        "Between {a} and {b}, who was born {term}?",
    ),
    "death": (
        "Who died {term}, {a} or {b}?",
        "Did {a} or {b} die {term}?",
        "Of {a} and {b}, who died {term}?",
    ),
    "film": (
        "Which film came out {term}, {a} or {b}?",
        "Which film was released {term}, {a} or {b}?",
        "Was {a} or {b} released {term}?",
    ),
    "band": ("Which band was formed {term}, {a} or {b}?", "Which band, {a} or {b}, formed {term}?"),
    "magazine": (
        "Which magazine was founded {term}, {a} or {b}?",
        "Out of {a} and {b}, which magazine was founded {term}?",
    ),
    "director": ("Which film has the director who was born {term}, {a} or {b}?",),
}
_AGE_TEMPLATES = {
    "birth": (
        "Who is {term}, {a} or {b}?",
        "Is {a} or {b} {term}?",
        "Between {a} and {b}, who is {term}?",
        "Which person is {term}, {a} or {b}?",
        "Of {a} and {b}, which one is {term}?",
    ),
    "director": ("Which film has the director who is {term}, {a} or {b}?",),
}


class _Design(NamedTuple):
    asks_for_later: bool
    named_first: bool
    passage_first: bool


# Each half is balanced too, so a count that four divides is enough.
_BLOCK = [_Design(*(bit == "1" for bit in f"{bits:03b}")) for bits in (0, 6, 3, 5, 7, 1, 4, 2)]


def generate_records(count: int, seed: int) -> Iterator[Json]:
    """The first `count` records of a seed. They are the same on every machine."""
    dice = Dice.unhashed(seed)
    for index in range(count):
        design = _BLOCK[index % len(_BLOCK)]
        term = _TERMS[index // len(_BLOCK) % len(_TERMS)][design.asks_for_later]
        yield {"_id": f"v{VERSION}s{seed}-{index + 1:04d}", **_record(dice, term, design)}


def records_text(count: int, seed: int, as_lines: bool = False) -> Iterator[str]:
    """Those records, one to a line, as a JSON array or as JSON Lines."""
    for index, record in enumerate(generate_records(count, seed)):
        yield (
            json.dumps(record) + "\n"
            if as_lines
            else ("," if index else "[") + "\n" + json.dumps(record)
        )
    if not as_lines:
        yield "\n]\n"


def is_generated(name: str) -> bool:
    """Whether this is the id of a generated record."""
    return re.fullmatch(rf"v{VERSION}s-?\d+-\d{{4,}}", name) is not None


def shared_with_suites(count: int, seed: int) -> dict[str, int]:
    """How many of each built-in suite's records are among a seed's first `count`."""
    suites = {"smoke": (SMOKE_SEED, SMOKE_SIZE), "release": (RELEASE_SEED, RELEASE_SIZE)}
    return {name: min(count, size) for name, (own, size) in suites.items() if own == seed}


def _record(dice: Dice, term: str, design: _Design) -> Json:
    templates = _AGE_TEMPLATES if term in _AGE_TERMS else _TEMPLATES
    topic, template = dice.pick([(t, text) for t, texts in templates.items() for text in texts])
    inventor = Inventor(dice)
    early = dice.number(1935, 1965)
    years = [early, early + dice.number(2, 25)]
    if design.asks_for_later:
        years.reverse()
    answer, other = (_articles(inventor, dice, topic, year) for year in years)
    distractor = _articles(inventor, dice, topic, dice.number(1935, 1990))
    a, b = (answer, other) if design.named_first else (other, answer)
    passages = [answer, other] if design.passage_first else [other, answer]
    supporting = [article for articles in passages for article in articles]
    passages.insert(dice.number(0, 2), distractor)
    return {
        "type": "bridge_comparison" if topic == "director" else "comparison",
        "question": template.format(term=term, a=a[0].title, b=b[0].title),
        "answer": answer[0].title,
        "supporting_facts": [
            [title, n] for title, sentences in supporting for n in range(len(sentences))
        ],
        "context": [list(article) for articles in passages for article in articles],
    }


def _articles(inventor: Inventor, dice: Dice, topic: str, year: int) -> list[Article]:
    """What is said of one entity. Any other year in it is drawn apart from the one asked about."""
    match topic:
        case "birth":
            return [inventor.person(year)]
        case "death":
            return [inventor.person(dice.number(1885, 1910), died=year)]
        case "film":
            return [inventor.film(year)]
        case "band":
            return [inventor.band(year)]
        case "magazine":
            return [inventor.magazine(year)]
    director = inventor.person(year, trade="film director")
    return [inventor.film(dice.number(2012, 2022), director.title), director]
