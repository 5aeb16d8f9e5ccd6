"""Hypothesis strategies that draw sound cases, to search for one that a model gets wrong.

Each sentence is drawn as an item of a list, with its own place in the text. So Hypothesis can take
any one away and leave the rest as they were, and every case on the way down is sound too.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.terms import STUDY_FLIPS, direction_of
from reasoncheck.checks.proofs.generator.draft import NAMES
from reasoncheck.checks.proofs.generator.problems import build_unit
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.language.writer import RULE_FORMS, Writer
from reasoncheck.checks.proofs.logic import Atom, Fact, Rule, negate
from reasoncheck.checks.proofs.options import DEFAULT_SHOTS, MODUS_PONENS, RULES
from reasoncheck.checks.proofs.problem import Problem, text_id
from reasoncheck.core.digest import digest

try:
    from hypothesis import strategies as st
except ImportError:
    raise ImportError(
        "reasoncheck.strategies needs Hypothesis. Install it with: pip install hypothesis"
    ) from None

__all__ = ["pairs", "problems"]

_MOST_HOPS = 16
_MOST_EXTRAS = 16
_PLACES = st.integers(0, 99)

_GIVEN = """Ada Boris Carla Diego Edith Felix Greta Hugo Ines Jonas Karim Leila Milo Nadia Oscar
Priya Rafael Selma Tomas Ursula Viktor Wanda Xavier Yusuf Zora Anton Bruno Cyril Dara Elias Farah
Gustav Hana Ivan Julia Kenji""".split()  # noqa: SIM905
_SURNAMES = [
    f"{opening}{ending}"
    for ending in ("holt", "ström", "ović", "mere")
    for opening in ("Bal", "Cor", "Dren", "Fal", "Grel", "Kes", "Lun", "Nev", "Pran")
]
_TRADES = ("painter", "chemist", "novelist", "cellist")


class _Topic(NamedTuple):
    """How a date is stated, and what follows "Who" in a question about it."""

    fact: str
    question: str
    terms: tuple[str, ...]


_TIMES = ("first", "earlier", "later", "more recently")
_TOPICS = (
    _Topic("{} was born in {}.", "was born {}", _TIMES),
    _Topic("{} was born in {}.", "is {}", ("older", "younger")),
    _Topic("{} died in {}.", "died {}", _TIMES),
    _Topic("{} retired in {}.", "retired {}", _TIMES),
)
_SHAPES = (
    "Who {asks}, {a} or {b}?",
    "Between {a} and {b}, who {asks}?",
    "Who {asks} out of {a} and {b}?",
)
_LINKS = (
    "{0} is older than {1}.",
    "{1} is younger than {0}.",
    "{0} was born before {1}.",
    "{1} was born after {0}.",
    "{1} was born two years after {0}.",
)
_NOUNS = [f"{onset}{rime}pus" for rime in ("um", "im", "or", "el") for onset in "wyzdrntvjlgbf"]
_ADJECTIVES = """red bold brave calm clever crisp curly dusty eager fancy fuzzy gentle glossy heavy
hollow honest jolly loud loyal lucky""".split()  # noqa: SIM905


def pairs(*, max_hops: int = 4, max_distractors: int = 6) -> st.SearchStrategy[Pair]:
    """Pairs about invented people, whose passage decides both questions.

    The passage dates the two, or joins them by up to `max_hops` statements such as "Ada is older
    than Carla"; 0 gives dates only. Up to `max_distractors` further sentences decide nothing. A
    pair shrinks towards two dates, plain names and "Who was born first, Ada or Boris?".
    """
    _require("max_hops", max_hops, 0, _MOST_HOPS)
    _require("max_distractors", max_distractors, 0, _MOST_EXTRAS)
    dated = _dated_pairs(max_distractors)
    return dated | _chained_pairs(max_hops, max_distractors) if max_hops else dated


def problems(
    *,
    max_hops: int = 5,
    max_distractors: int = 8,
    rule: str = MODUS_PONENS,
    shots: int = DEFAULT_SHOTS,
) -> st.SearchStrategy[Problem]:
    """True-or-false problems of 1 to `max_hops` hops of one deduction `rule`, with strict proofs.

    A problem shrinks towards one hop and no distractor. Those of modus ponens lose one sentence at
    a time; other rules' have all of the generator's distractors or none. Every problem gets the
    same `shots` worked examples, so that shrinking changes nothing else in the prompt.
    """
    _require("max_hops", max_hops, 1, _MOST_HOPS)
    _require("max_distractors", max_distractors, 0, _MOST_EXTRAS)
    _require("shots", shots, 0, 64)
    if rule not in RULES:
        raise ValueError(f'there is no rule "{rule}". Use one of {", ".join(RULES)}.')
    examples = Recipe(count=shots, hops=(1, 2, 3), rule=(rule,)) if shots else None
    drawn = (
        _modus_ponens(max_hops, max_distractors)
        if rule == MODUS_PONENS
        else _generated(rule, max_hops, max_distractors > 0)
    )
    return drawn.map(lambda problem: replace(problem, shot_recipe=examples))


def _require(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f"{name} is {value!r}. Give a whole number from {least} to {most}.")


def _in_order(placed: Iterable[tuple[int, str]]) -> str:
    return " ".join(sentence for _, sentence in sorted(placed, key=lambda item: item[0]))


@st.composite
def _people(draw: st.DrawFn) -> list[str]:
    """Names that share no word."""
    start = draw(st.integers(0, len(_GIVEN) - 1))
    names = (
        list(map(" ".join, zip(_GIVEN, _SURNAMES, strict=True))) if draw(st.booleans()) else _GIVEN
    )
    return names[start:] + names[:start]


@st.composite
def _dated_pairs(draw: st.DrawFn, max_distractors: int) -> Pair:
    topic = draw(st.sampled_from(_TOPICS))
    elder, younger, *others = draw(_people())
    year = draw(st.integers(1900, 1990))
    said = [
        (draw(_PLACES), topic.fact.format(elder, year)),
        (draw(_PLACES), topic.fact.format(younger, year + draw(st.integers(1, 30)))),
    ]
    extra = st.tuples(st.integers(0, 2), st.booleans(), st.integers(1880, 2020), _PLACES)
    extras = draw(st.lists(extra, max_size=max_distractors))
    for other, (kind, of_younger, when, place) in zip(others, extras, strict=False):
        person = younger if of_younger else elder
        sentences = (
            f"{other} is a {_TRADES[when % len(_TRADES)]}.",
            topic.fact.format(other, when),
            f"{other} wrote about {person} in {max(when, year + 31)}.",
        )
        said.append((place, sentences[kind]))
    return draw(_asked(_in_order(said), elder, younger, topic))


@st.composite
def _chained_pairs(draw: st.DrawFn, max_hops: int, max_distractors: int) -> Pair:
    topic = draw(st.sampled_from(_TOPICS[:2]))
    elder, younger, *others = draw(_people())
    link = st.tuples(st.sampled_from(_LINKS), _PLACES)
    links = draw(st.lists(link, min_size=1, max_size=max_hops))
    line = [elder, *others[: len(links) - 1], younger]
    said = [(at, form.format(*two)) for (form, at), two in zip(links, pairwise(line), strict=True)]
    # Each further person is named once, so no second chain and no contradiction can form.
    extra = st.tuples(link, st.integers(0, max_hops), st.booleans())
    extras = draw(st.lists(extra, max_size=max_distractors))
    for other, ((form, at), beside, is_older) in zip(reversed(others), extras, strict=False):
        two = (line[beside % len(line)], other)
        said.append((at, form.format(*(two[::-1] if is_older else two))))
    return draw(_asked(_in_order(said), elder, younger, topic))


@st.composite
def _asked(draw: st.DrawFn, context: str, early: str, late: str, topic: _Topic) -> Pair:
    term, shape = draw(st.sampled_from(topic.terms)), draw(st.sampled_from(_SHAPES))
    a, b = (late, early) if draw(st.booleans()) else (early, late)
    question, flipped = (
        shape.format(asks=topic.question.format(word), a=a, b=b)
        for word in (term, STUDY_FLIPS[term])
    )
    answer, other = (early, late) if direction_of(term) == "earlier" else (late, early)
    name = digest(context, question, flipped)[:16]
    return Pair(name, context, question, flipped, term, answer, other, dataset="drawn")


@st.composite
def _modus_ponens(draw: st.DrawFn, max_hops: int, max_distractors: int) -> Problem:
    subject, decoy = draw(st.sampled_from(list(pairwise(NAMES))))
    start = draw(st.integers(0, len(_NOUNS) - 1))
    nouns = [Atom(name) for name in _NOUNS[start:] + _NOUNS[:start]]
    writer = Writer(_NOUNS)
    wording = st.tuples(st.sampled_from(RULE_FORMS), _PLACES)
    hops = draw(st.lists(wording, min_size=1, max_size=max_hops))
    goal = Atom(_ADJECTIVES[0], not draw(st.booleans()))
    chain = [*nouns[: len(hops)], goal]

    proof = [writer.fact(Fact(subject, chain[0])) + "."]
    said = [(draw(_PLACES), proof[0])]
    for (form, at), (source, target) in zip(hops, pairwise(chain), strict=True):
        said.append((at, writer.rule(Rule(source, target), form) + "."))
        proof += [said[-1][1], writer.fact(Fact(subject, target)) + "."]

    # Each distractor has a concept or property of its own, which the subject never reaches or
    # which leads nowhere.
    extra = st.tuples(st.integers(0, 4), st.integers(0, max_hops), st.booleans(), wording)
    for n, (kind, beside, denies, (form, at)) in enumerate(
        draw(st.lists(extra, max_size=max_distractors)), start=1
    ):
        on_chain, stray = chain[beside % len(hops)], nouns[-n]
        statement = (
            Rule(stray, negate(goal)),
            Rule(on_chain, Atom(_ADJECTIVES[n], not denies)),
            Rule(on_chain, Atom(stray.name, not denies)),
            Rule(stray, on_chain),
            Fact(decoy, stray),
        )[kind]
        said.append((at, f"{writer.statement(statement, form)}."))

    is_true = not draw(st.booleans())
    query = f"True or false: {writer.fact(Fact(subject, goal if is_true else negate(goal)))}."
    context = _in_order(said)
    name = text_id(context, query)
    return Problem(
        name, context, query, " ".join(proof), str(is_true), len(hops), MODUS_PONENS, name
    )


@st.composite
def _generated(draw: st.DrawFn, rule: str, max_hops: int, may_distract: bool) -> Problem:
    recipe = Recipe(
        hops=(draw(st.integers(1, max_hops)),),
        rule=(rule,),
        style="classic",
        distractors="relevant" if may_distract and draw(st.booleans()) else "none",
        order=draw(st.sampled_from(("bottom-up", "random"))),
        seed=draw(st.integers(0, 999)),
    )
    return build_unit(recipe, 0, "strategies")[0]
