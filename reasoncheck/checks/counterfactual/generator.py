"""Comparison records about invented people and works, in HotpotQA's layout.

Every eight records cross three things: whether the term asks for the earlier or the later
entity, whether the question names the answer first, and whether its passage comes first. A rule
that goes by any one of them, or any two, is right on exactly half.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from reasoncheck.checks.counterfactual.words import MONTHS, word_set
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
    for index, text in enumerate(map(json.dumps, generate_records(count, seed))):
        yield f"{text}\n" if as_lines else f"{',' if index else '['}\n{text}"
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
    answer, other = (inventor.articles(topic, year) for year in years)
    distractor = inventor.articles(topic, dice.number(1935, 1990))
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


# Invented names, dates and passages.

# The variants choose a pronoun by these. Dara may be either, and so gets none.
WOMEN = word_set(
    """ada alma carla edith farah greta hana ines leila mara nadia olga paula priya rosa selma tessa
    ursula vera wanda zora"""
)
MEN = word_set(
    """anton bruno cyril dmitri elias felix hugo ivan jonas karim lucas milo nils oscar rafael simon
    tomas viktor yusuf"""
)
_GIVEN = " ".join(sorted(WOMEN | MEN | {"dara"})).title()
_OPENINGS = """Bal Bren Cald Corv Dal Dren Esk Fal Fen Gar Grel Hal Hov Isk Jor Kel Kest Lor Lun Mar
Mov Nor Nev Ost Orl Pel Pran Quil Ren Rask Sel Sorn Tal Tev Ulv Var Vel Wen Yar Zel"""
_MIDDLES = "a e i o u"
_ENDINGS = "brook dane dell ford gard holt lund mere mont nick rath ski stad thorn vane wick"
_THINGS = """Anchor Bridge Candle Compass Ferry Garden Harbour Kite Lantern Meadow Mirror Orchard
River Signal Sparrow Tower Valley Violin Window Winter"""
_TRADES = "architect botanist cellist chemist engineer historian novelist painter poet sculptor"
_GENRES = "comedy crime drama mystery western"
_STYLES = "blues folk jazz punk rock soul"
_TOPICS = "chess cookery gardening photography sailing travel"


class Article(NamedTuple):
    title: str
    sentences: list[str]


class Inventor:
    """Writes the articles of one record. No two of its names share a word of substance."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._used: set[str] = set()

    def articles(self, topic: str, year: int) -> list[Article]:
        """What is said of one entity. Any other year is drawn apart from the one asked about."""
        if topic == "death":
            return [self._person(self._dice.number(1885, 1910), died=year)]
        if topic == "director":
            director = self._person(year, trade="film director")
            return [self._film(self._dice.number(2012, 2022), director.title), director]
        if topic == "birth":
            return [self._person(year)]
        if topic == "film":
            return [self._film(year)]
        return [self._band(year) if topic == "band" else self._magazine(year)]

    def _person(self, born: int, died: int | None = None, trade: str = "") -> Article:
        name = f"{self._fresh(_GIVEN)} {self._coined()}"
        trade = trade or self._dice.word(_TRADES)
        trade = f"{'an' if trade[0] in 'aeiou' else 'a'} {trade}"
        if died is None:
            lead = f"{name} (born {self._date(born)}) is {trade} from {self._coined()}."
        else:
            life = f"born {self._date(born)}, died {self._date(died)}"
            lead = f"{name} ({life}) was {trade} from {self._coined()}."
        return Article(name, [lead])

    def _film(self, year: int, director: str = "") -> Article:
        pattern = self._dice.pick(("The {thing} of {place}", "{place} {thing}", "{place}"))
        title = pattern.format(thing=self._fresh(_THINGS), place=self._coined())
        director = director or f"{self._fresh(_GIVEN)} {self._coined()}"
        genre = self._dice.word(_GENRES)
        return Article(
            title, [f"{title} is a {genre} film released in {year}.", f" {director} directed it."]
        )

    def _band(self, year: int) -> Article:
        name = f"The {self._coined()} {self._fresh('Drifters Foxes Herons Pilots Ramblers Owls')}"
        style = self._dice.word(_STYLES)
        return Article(name, [f"{name} are a {style} band formed in {self._coined()} in {year}."])

    def _magazine(self, year: int) -> Article:
        name = f"{self._coined()} {self._fresh('Courier Digest Gazette Monthly Review Weekly')}"
        topic = self._dice.word(_TOPICS)
        return Article(name, [f"{name} is a {topic} magazine.", f" It was founded in {year}."])

    def _date(self, year: int) -> str:
        return f"{self._dice.number(1, 28)} {self._dice.pick(MONTHS)} {year}"

    def _coined(self) -> str:
        return self._fresh(_OPENINGS) + self._dice.word(_MIDDLES) + self._dice.word(_ENDINGS)

    def _fresh(self, words: str) -> str:
        word = self._dice.pick([word for word in words.split() if word not in self._used])
        self._used.add(word)
        return word
