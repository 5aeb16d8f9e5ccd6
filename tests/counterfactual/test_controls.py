import pytest

from reasoncheck.checks.counterfactual.asking import with_controls
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.options import CONTROLS
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import ADA, TOM, counts, graded, pair, record_of


def test_requests_follow_the_case_and_not_the_settings():
    plain = pair(context="Both are poets.")
    assert len(CHECK.requests(plain, Settings({"pair_control": CONTROLS}))) == 2
    prompts = [r.prompt.raw for r in CHECK.requests(with_controls(plain, CONTROLS), Settings())]
    assert ["poets" in prompt for prompt in prompts] == [True] * 4 + [False] * 2
    assert ["younger" in prompt for prompt in prompts] == [False, True] * 3
    assert [f"{TOM} or {ADA}" in prompt for prompt in prompts] == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Which is older, the {} or {}?", "Which is older, Nera or the Salt?"),
        ('Was "{}", or {} (film) made first?', 'Was Nera (film), or "Salt" made first?'),
        ("Between {} and {}, which is older?", "Between Nera and Salt, which is older?"),
        ("Which is older, the film {} or the band {}?", None),
        ("Which is older, the band {} or {}?", None),
        ("Which came first, the founding of {} or {}?", None),
        ("Which is older, {}, the band that Ada led, or {}?", None),
        ("Which is older, {} or {} Returns?", None),
    ],
)
def test_entities_change_places_only_where_the_question_stays_the_same(template, expected):
    case = with_controls(pair("Salt", "Nera", template), CONTROLS)
    assert case.controls == (("order",) if expected else ())
    assert case.reordered[:1] == ((expected,) if expected else ())


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        pytest.param((ADA, TOM, ADA, TOM, ADA, ADA), (1, 1, 0, 0.5, 0), id="reads"),
        pytest.param((ADA, TOM, ADA, TOM, ADA, TOM), (1, 1, 0, 0.5, 1), id="remembers"),
        pytest.param((ADA, ADA, TOM, TOM, ADA, ADA), (0, 0, 1, 1, 0), id="first named"),
        pytest.param((ADA, TOM, TOM, ADA, ADA, TOM), (1, 0, 1, 0.5, 1), id="term and position"),
    ],
)
def test_the_controls_tell_strategies_apart(replies, expected):
    case = with_controls(pair(context="Both are poets."), CONTROLS)
    record = record_of(graded(case, *replies))
    names = "consistency consistency_both_orders order_sensitive picks_first_named"
    measured = counts([record])
    assert tuple(measured[n][0] for n in [*names.split(), "consistency_no_context"]) == expected
    sentences = " ".join(CHECK.findings([record]).sentences)
    assert f"changed {expected[2]:.0%} of answers" in sentences
    assert f"With no passages, consistency is {expected[4]:.0%}" in sentences
