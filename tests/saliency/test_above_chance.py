"""The test against chance, and what else the claim "above chance" needs."""

import random
from collections import defaultdict
from itertools import product
from statistics import fmean

import pytest

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.findings import p_value, p_value_by_word
from reasoncheck.checks.saliency.result import Weights
from tests.saliency.cases import expectation, record

VERBS = ["born", "wed", "hired", "seen", "paid", "named"]


def figures(scores, verbs=VERBS, copies=2, inconclusive=0, sides=(False, True), **fields):
    cases = [
        expectation(f"Who was {verb} {{}}, Ada Rook or Bo Finch?", id=f"{verb}{copy}", flipped=side)
        for verb, copy, side in product(verbs, range(copies), sides)
    ]
    doubtful = [record(expectation(id=f"n{n}"), scores, error=99.0) for n in range(inconclusive)]
    return CHECK.findings([record(case, scores, **fields) for case in cases] + doubtful).figures


def test_a_heavy_term_across_templates_is_above_chance():
    found = figures([0, 0, 0, 4, 0])
    assert found["p_value"] == pytest.approx(5**-6)
    assert (found["above_chance"], found["median_term_score"], found["templates"]) == (True, 4, 6)


def test_a_term_under_the_floor_is_not_however_significant():
    found = figures([0, 0, 0, 0.4, 0])
    assert found["p_value"] < 0.001
    assert not found["above_chance"]


def test_many_questions_of_one_template_count_once():
    found = figures([0, 0, 0, 4, 0], VERBS[:1], copies=50)
    assert found["p_value"] == pytest.approx(1 / 5)
    assert not found["above_chance"]


def test_the_few_that_converged_support_no_claim():
    assert figures([0, 0, 0, 4, 0], inconclusive=24)["above_chance"]
    assert not figures([0, 0, 0, 4, 0], inconclusive=25)["above_chance"]


def test_one_heavy_word_is_no_evidence_however_many_templates_hold_it():
    """The words are Who, was, or, six verbs, and one term or two."""
    one, two = (figures([0, 0, 0, 4, 0], sides=sides) for sides in ([False], [False, True]))
    assert one["p_value"] == two["p_value"] < 0.001
    assert one["p_value_by_word"] == pytest.approx(1 / 10, rel=0.1)
    assert two["p_value_by_word"] == pytest.approx(1 / 55, rel=0.2)
    assert (one["above_chance"], two["above_chance"]) == (False, True)


@pytest.mark.parametrize(("score", "above"), [(4, False), (40, True)])
def test_a_term_that_is_heavy_only_for_its_many_tokens_is_not_above_chance(score, above):
    found = figures([1, 1, 1, score, 1], tokens=[1, 1, 1, 5, None, None, 1, None, None])
    assert (found["alignment"], found["above_chance"]) == (1, above)


def test_the_p_value_is_the_share_of_all_resamples_that_do_as_well():
    rng = random.Random(0)
    templates = [
        [Weights([2 * rng.random()], [rng.random() for _ in range(size)]) for _ in range(3)]
        for size in (2, 3, 4)
    ]
    places = [[[w.aligned, *w.stand_ins] for w in members] for members in templates]
    counts = [[sum(column) for column in zip(*rows, strict=True)] for rows in places]
    observed = sum(count[0] for count in counts)
    expected = fmean(sum(draw) >= observed for draw in product(*counts))
    assert 0 < expected < 1
    questions = [(str(at), w) for at, members in enumerate(templates) for w in members]
    assert p_value(questions) == pytest.approx(expected)


def test_partitions_of_different_sizes_may_share_a_template():
    questions = [("t", Weights([9], [0])), ("t", Weights([9], [0, 0]))]
    assert p_value(questions) == pytest.approx(1 / 3)


def test_scores_that_follow_the_template_and_not_the_term_pass_at_most_one_run_in_twenty():
    rng = random.Random(0)

    def run():
        for template in range(8):
            habits = [rng.expovariate(1) for _ in range(6)]
            for _ in range(6):
                scores = [habit * rng.uniform(0.9, 1.1) for habit in habits]
                yield str(template), Weights(scores[:1], scores[1:])

    p_values = [p_value(run()) for _ in range(400)]
    assert 0.01 < fmean(p <= 0.05 for p in p_values) <= 0.065


def test_scores_that_follow_the_word_and_not_its_role_pass_at_most_one_run_in_twenty():
    rng = random.Random(0)
    terms, common = ["earlier", "later", "first", "last"], ["which", "was", "or"]
    frames = [[*common, f"noun{n % 5}", f"verb{n % 7}"] for n in range(16)]

    def run():
        habit = defaultdict(lambda: rng.lognormvariate(0, 1))
        by_template, by_word = [], []
        for (template, words), term in product(enumerate(frames), terms):
            scores = [habit[word] * abs(rng.gauss(0, 1)) for word in (term, *words)]
            by_template.append((str(template), Weights(scores[:1], scores[1:])))
            by_word.append((term, words, by_template[-1][1]))
        return p_value(by_template), p_value_by_word(by_word)

    runs = [run() for _ in range(150)]
    assert fmean(by_template <= 0.05 for by_template, _ in runs) > 0.1
    assert fmean(max(both) <= 0.05 for both in runs) <= 0.065
