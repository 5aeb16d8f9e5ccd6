"""What a run's saliency records show: alignment against chance, and against correctness."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from reasoncheck.checks.saliency.expectation import JUDGED
from reasoncheck.checks.saliency.metrics import (
    OVERLAPS,
    PREFIXES,
    chance_level,
    independence,
    prefix_of,
)
from reasoncheck.checks.saliency.options import SaliencyOptions
from reasoncheck.checks.saliency.result import Weights, weigh
from reasoncheck.checks.saliency.view import OUTCOMES, outcome_of
from reasoncheck.core.metric import Findings
from reasoncheck.core.options import options_of
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json

_NEGLIGIBLE = 1e-30
_RESAMPLES = 19_999


def p_value(questions: Iterable[tuple[str, Weights]]) -> float:
    """The one-sided randomization test, given each question's template and weights.

    Under the null hypothesis the term is a word like any other. A resample draws one place in
    each template, the term's own among them, and counts the questions that the word in that place
    would align. Questions of one template thus stand or fall together, however many there are.
    The distribution over all resamples is computed exactly, so there is no seed.
    """
    templates: defaultdict[str, list[list[bool]]] = defaultdict(list)
    for template, weights in questions:
        templates[template].append([weights.aligned, *weights.stand_ins])
    observed = sum(places[0] for members in templates.values() for places in members)

    chances, least = np.ones(1), 0  # of `least` aligned questions, of one more, and so on
    for template in sorted(templates):
        chances = np.convolve(chances, _counts(templates[template]))
        likely = np.flatnonzero(chances > _NEGLIGIBLE)
        chances, least = chances[likely[0] : likely[-1] + 1], least + int(likely[0])
    tail = float(chances[max(observed - least, 0) :].sum())
    return min(max(tail, _NEGLIGIBLE), 1.0)


def p_value_by_word(questions: Iterable[tuple[str, Sequence[str], Weights]]) -> float:
    """The one-sided permutation test, given each question's term, negative words and weights.

    Templates share their words, so a model that merely happens to weigh "earlier" heavily aligns
    them all at once. Here each distinct word counts once, with the share of its questions in which
    it outweighs the mean of the (other) negative words, and a resample draws which are the terms.
    Were the term in that mean, a heavy one would count twice, by also lowering every other share.
    """
    terms: defaultdict[str, list[bool]] = defaultdict(list)
    others: defaultdict[str, list[bool]] = defaultdict(list)
    for term, words, weights in questions:
        terms[term.casefold()].append(weights.aligned)
        rest = list(weights.negative)
        for at, word in enumerate(words if len(words) > 1 else ()):
            others[word.casefold()].append(rest[at] > fmean(rest[:at] + rest[at + 1 :]))
    percents = [round(100 * fmean(aligns)) for aligns in (*terms.values(), *others.values())]
    values, counts = np.unique(percents, return_counts=True)
    draws = np.random.default_rng(0).multivariate_hypergeometric(counts, len(terms), _RESAMPLES)
    as_good = int((draws @ values >= sum(percents[: len(terms)])).sum())
    return (1 + as_good) / (1 + _RESAMPLES)


def _counts(members: Sequence[Sequence[bool]]) -> list[float]:
    """The chance that one draw aligns 0, 1, 2… of a template's questions.

    A draw is a point from 0 to 1, since stated partitions can differ in size within a template.
    """
    sizes = {len(places) for places in members}
    edges = sorted({Fraction(step, size) for size in sizes for step in range(size + 1)})
    chances = [0.0] * (len(members) + 1)
    for low, high in pairwise(edges):
        place = {size: int(low * size) for size in sizes}
        chances[sum(places[place[len(places)]] for places in members)] += float(high - low)
    return chances


LEVEL = 0.05
_TESTS = ("p_value", "p_value_by_word", "p_value_per_token")


def findings_of(records: Sequence[Record]) -> Findings:
    """A replayed file may hold both methods. Occlusion's figures then go under its own name."""
    groups = ([record for record in records if prefix_of(record) == name] for name in PREFIXES)
    found = [_figures(group) for group in groups if group]
    sentences = tuple(sentence for figures in found for sentence in _sentences(figures))
    figures = {**found[0], **({"occlusion": found[1]} if found[1:] else {})}
    return Findings(sentences, figures, _made_with(records))


def _made_with(records: Sequence[Record]) -> Json:
    """The settings that all the stored scores agree on."""
    settings = {}
    for option in options_of(SaliencyOptions):
        name = option.name.removeprefix("saliency_")
        value, *rest = (record["attribution"].get(name) for record in records)
        if value in option.choices and all(other == value for other in rest):
            settings[option.name] = value
    return settings


def _figures(records: Sequence[Record]) -> Json:
    conclusive = [record for record in records if record["converged"]]
    cells = Counter(map(outcome_of, records))
    figures: Json = {
        **{name: _setting(records, name) for name in ("method", "baseline", "target")},
        "questions": len(records),
        "templates": len({record["template"] for record in conclusive}),
        "table": {cell: cells[cell] for cell in OUTCOMES},
        "independence": {name: independence(records, sides) for name, sides in OVERLAPS.items()},
        "floor": max(record["floor"] for record in records),
        "chance": chance_level(records),
        **dict.fromkeys(("alignment", *_TESTS, "median_term_score")),
    }
    if conclusive:
        figures["alignment"] = fmean(record["aligned"] for record in conclusive)
        figures["median_term_score"] = median(record["term_score"] for record in conclusive)
        figures["p_value"], figures["p_value_by_word"] = _tests(conclusive, per_token=False)
        figures["p_value_per_token"] = max(_tests(conclusive, per_token=True))
    return {**figures, "above_chance": bool(conclusive) and not _objection(figures)}


def _tests(records: Sequence[Record], *, per_token: bool) -> tuple[float, float]:
    """The p-values by template and by word."""
    by_template, by_word = [], []
    for record in records:
        words, lengths = record["words"], record["attribution"].get("tokens")
        if not (per_token and isinstance(lengths, list) and len(lengths) == len(words)):
            lengths = [1] * len(words)
        scored = [
            (word["partition"], word["text"], word["score"] / _at_least_one(length))
            for word, length in zip(words, lengths, strict=True)
            if word["score"] is not None
        ]
        if weights := weigh((partition, score) for partition, _, score in scored):
            term, others = ([text for at, text, _ in scored if at == side] for side in JUDGED)
            by_template.append((record["template"], weights))
            by_word.append((" ".join(term), others, weights))
    return p_value(by_template), p_value_by_word(by_word)


def _at_least_one(length: object) -> int:
    return length if isinstance(length, int) and length > 0 else 1


def _setting(records: Sequence[Record], name: str) -> str:
    return ", ".join(sorted({str(record["attribution"].get(name)) for record in records}))


def _objection(figures: Json) -> str:
    """Why alignment is not called above chance, or "" if it is."""
    if figures["alignment"] <= figures["chance"]:
        return "no better than chance"
    if figures["p_value"] > LEVEL:
        return "not distinguishable from chance"
    if figures["median_term_score"] < figures["floor"]:
        return "too faint to mean anything, since that word hardly moves the answer"
    if figures["p_value_by_word"] > LEVEL:
        return (
            "not distinguishable from chance once each distinct word counts once "
            f"(p = {figures['p_value_by_word']:.2g})"
        )
    if figures["p_value_per_token"] > LEVEL:
        return (
            "no more than that word's length in tokens may explain "
            f"(p = {figures['p_value_per_token']:.2g} on scores per token)"
        )
    if 2 * figures["table"]["inconclusive"] > figures["questions"]:
        return "no ground for a claim, since most questions are inconclusive"
    return ""


def _sentences(figures: Json) -> Iterator[str]:
    table, questions = figures["table"], figures["questions"]
    method = "occlusion" if figures["method"] == "occlusion" else "Integrated Gradients"
    how = f"{method} from the {figures['baseline']} baseline"
    if figures["alignment"] is not None:
        templates = f"{figures['templates']:,} template{'' if figures['templates'] == 1 else 's'}"
        yield (
            f"The comparing word moves the answer more than the other words do in "
            f"{figures['alignment']:.0%} of {questions - table['inconclusive']:,} questions, where "
            f"a word picked at random would in {figures['chance']:.0%}. That is "
            f"{_objection(figures) or 'above chance'}."
        )
        yield (
            f"It was measured by {how}, over {templates} (p = {figures['p_value']:.2g}). The "
            f"comparing word's median score is {figures['median_term_score']:.3g} nat, and a score "
            f"under {figures['floor']:g} counts for nothing."
        )
    if table["inconclusive"]:
        yield (
            f"By {how}, {table['inconclusive']:,} of {questions:,} questions are inconclusive. "
            "Their scores cannot be trusted, so the figures leave them out and gates count them "
            "against the model."
        )
    right = table["correct_aligned"] + table["correct_misaligned"]
    wrong = table["wrong_aligned"] + table["wrong_misaligned"]
    if right and wrong:
        yield (
            f"The comparing word outweighs the others in {table['correct_aligned'] / right:.0%} of "
            f"the {right:,} right answers, and in {table['wrong_aligned'] / wrong:.0%} of the "
            f"{wrong:,} wrong ones. If the model were right because of that word, the first share "
            "would be well above the second."
        )
