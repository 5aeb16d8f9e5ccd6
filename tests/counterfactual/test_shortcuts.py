"""Models that do not compare the two entities are not above chance."""

import re
from statistics import fmean

import pytest

from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.generator import (
    ONE_YEAR_GUESS,
    RELEASE_SEED,
    generate_records,
)
from reasoncheck.checks.counterfactual.metrics import BY_ONE_YEAR
from reasoncheck.core.settings import Settings
from reasoncheck.results.estimate import estimate
from tests.counterfactual.examples import build
from tests.hard.running import hard_pairs, metric, record_of
from tests.robustness.planted import COMMON_LATE, NAME, Reader

CONSISTENCY = metric(CHECK, "consistency")


def one_year(which, cut):
    def model(message):
        context, question = re.match(r"(.*?)\s*Question: ([^?]*)", message, re.S).groups()
        names = re.findall(NAME, question.split(" ", 1)[1])[:2]
        is_earlier = Reader().dates(context, question, names)[which][0] <= cut
        return names[which if is_earlier != bool(re.search(COMMON_LATE, question)) else 1 - which]

    return model


@pytest.fixture(scope="module")
def release():
    return build(*generate_records(300, RELEASE_SEED))[0]


@pytest.mark.parametrize(("which", "cut"), [(0, 1956), (1, 1962)])
def test_comparing_one_year_with_a_fixed_one_is_at_chance(which, cut, release):
    records = [record_of(CHECK, pair, one_year(which, cut)) for pair in release]
    measured = estimate(CONSISTENCY.observe(records))
    assert 0.6 < measured.low < CONSISTENCY.chance(records)[BY_ONE_YEAR] < measured.high


def test_no_cut_between_the_years_beats_the_stated_level():
    years = [(early, early + gap) for early in range(1935, 1966) for gap in range(2, 26)]
    scores = [fmean(((a <= cut) + (b > cut)) / 2 for a, b in years) for cut in range(1935, 1991)]
    assert round(max(scores), 3) == ONE_YEAR_GUESS


def test_the_smoke_suite_and_the_chains_have_no_such_level(tmp_path):
    pairs = [*CHECK.load(Settings(), tmp_path).cases, hard_pairs()[0]]
    assert BY_ONE_YEAR not in CONSISTENCY.chance([record_of(CHECK, p, lambda _: "") for p in pairs])
