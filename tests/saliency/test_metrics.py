"""Alignment, overlap and their chance levels, from records."""

import pytest

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.results.estimate import estimate
from tests.saliency.cases import expectation, record

ALIGNED, FAINT, MISALIGNED = [0, 0, 0, 4, 0], [0, 0, 0, 0.1, 0], [0, 0, 4, 0, 0]
METRICS = {metric.name: metric for metric in CHECK.metrics}


def question(id, flipped, scores, correct=True, **fields):
    return record(expectation(id=id, flipped=flipped), scores, correct=correct, **fields)


RECORDS = [
    question("a", False, ALIGNED),
    question("a", True, ALIGNED),
    question("b", False, FAINT),
    question("b", True, MISALIGNED),
    question("c", False, ALIGNED, correct=False),
    question("c", True, MISALIGNED, correct=False),
    question("d", False, ALIGNED),
    question("d", True, ALIGNED, error=9.0),
]


def measured(name, records=RECORDS):
    found = estimate(METRICS[name].observe(records))
    return found.count, found.total, found.inconclusive


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("saliency.alignment", (5, 7, 1)),
        ("saliency.alignment_above_floor", (4, 7, 1)),
        ("saliency.converged", (7, 8, 0)),
        ("saliency.overlap", (1, 3, 1)),
        ("saliency.overlap_original", (3, 4, 0)),
        ("saliency.overlap_flipped", (1, 3, 1)),
        ("saliency.truncated", (0, 8, 0)),
    ],
)
def test_counts(name, expected):
    assert measured(name) == expected


def test_a_pair_with_one_question_missing_is_no_overlap():
    assert measured("saliency.overlap", RECORDS[:1]) == (0, 0, 1)


def test_chance_levels():
    assert METRICS["saliency.alignment"].chance(RECORDS) == {"another word": pytest.approx(0.5 / 7)}
    assert METRICS["saliency.overlap"].chance(RECORDS) == {"independence": pytest.approx(2 / 9)}
    assert METRICS["saliency.overlap_original"].chance(RECORDS) == {"independence": 0.75}


def test_the_table_of_correct_against_aligned():
    findings = CHECK.findings(RECORDS)
    assert findings.figures["table"] == {
        "correct_aligned": 4,
        "correct_misaligned": 1,
        "wrong_aligned": 1,
        "wrong_misaligned": 1,
        "inconclusive": 1,
    }
    assert "1 of 8 questions" in findings.sentences[2]
    assert "placeholder baseline" in findings.sentences[1]


def test_the_two_methods_are_never_counted_as_one():
    occluded = [question("e", flipped, MISALIGNED, method="occlusion") for flipped in (False, True)]
    assert measured("occlusion.alignment") == (0, 0, 0)
    assert METRICS["occlusion.alignment"].chance(RECORDS) == {}
    assert measured("occlusion.alignment", RECORDS + occluded) == (0, 2, 0)
    assert measured("saliency.alignment", RECORDS + occluded) == (5, 7, 1)
    figures = CHECK.findings(RECORDS + occluded).figures
    assert (figures["alignment"], figures["occlusion"]["alignment"]) == (5 / 7, 0)


def test_a_run_in_which_nothing_converged_claims_nothing():
    figures = CHECK.findings(RECORDS[-1:]).figures
    assert (figures["alignment"], figures["p_value"]) == (None, None)
    assert figures["above_chance"] is False
