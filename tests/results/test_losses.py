"""Losses are blamed on a group when they gather there, and seldom otherwise."""

import random
from dataclasses import replace

import pytest
from scipy.stats import hypergeom

from reasoncheck import registry
from reasoncheck.core.metric import Breakdown
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import log_fisher
from reasoncheck.results.losses import where_losses_gather
from reasoncheck.results.markdown import summary_markdown
from tests.results.made_up import run_of
from tests.results.test_verdict import terminal

BY = [Breakdown(name, lambda r, name=name: r[name], ()) for name in ("term", "template", "variant")]
TERMS = ("older", "younger", "first", "later")


@pytest.fixture(autouse=True)
def breakdowns(monkeypatch):
    monkeypatch.setattr(registry.catalog(), "breakdowns_of", lambda *_: BY)


def cases(units, size=1):
    """All right. A unit has one term and one template, and a case of each variant."""
    return [
        Record("mine", f"{n}-{k}", "passed", "", str(n), "d", True, data)
        for n in range(units)
        for k in range(size)
        for data in [{"term": TERMS[n % 4], "template": f"t{n // 4 % 5}", "variant": f"v{k}"}]
    ]


def missing(records, wrong):
    return [replace(r, status="missed") if wrong(r) else r for r in records]


@pytest.mark.parametrize(
    ("planted", "units", "size"),
    [
        ({"template": "t3"}, 200, 1),
        ({"template": "t3"}, 6000, 1),
        ({"term": "younger", "template": "t0"}, 400, 1),
        ({"variant": "v2"}, 60, 5),
    ],
)
@pytest.mark.parametrize("compared", [True, False])
def test_a_planted_loss_is_named_among_stray_ones(planted, units, size, compared):
    dice, before = random.Random(0), cases(units, size)
    now = missing(
        before, lambda r: dice.random() < (0.8 if planted.items() <= r.data.items() else 0.03)
    )
    [loss] = where_losses_gather(registry.catalog(), now, before if compared else [])
    assert loss.groups == planted


def test_a_fault_that_spans_two_groups_names_both():
    now = missing(cases(400), lambda r: r["template"] in ("t1", "t3"))
    [loss] = where_losses_gather(registry.catalog(), now, cases(400))
    assert 'where template is "t1", or where template is "t3": 160 of the 160' in loss.sentence


def test_a_group_that_another_breakdown_names_too_is_given_both_names():
    def ruled(record):
        hard = record["template"] == "t3"
        return replace(record, data={**record.data, "variant": record["term"] if hard else "plain"})

    now = missing(map(ruled, cases(200)), lambda r: r["template"] == "t3")
    [loss] = where_losses_gather(registry.catalog(), now, [])
    assert 'also all the cases of variant "first", "later", "older", "younger"' in loss.sentence
    assert set(loss.cases) == {record.id for record in now if record.status == "missed"}


def test_it_is_said_in_one_sentence():
    before = missing(cases(200), lambda r: r["term"] == "first")
    now = missing(before, lambda r: r["template"] == "t3")
    run = run_of(now, "no_regression(mine.pass_rate)", before=before)
    sentence = (
        'The mine losses gather where template is "t3": 30 of the 30 such cases that the '
        "baseline had right were lost, against 0 of the other 120."
    )
    assert sentence in terminal(run)
    assert sentence in summary_markdown(run)


@pytest.mark.parametrize(("size", "share"), [(1, 0.1), (1, 0.5), (4, 0.2)])
def test_even_losses_are_seldom_blamed_on_a_group_though_units_fail_whole(size, share):
    dice, before = random.Random(1), cases(120 // size * 2, size)

    def blamed():
        wrong = {r.unit for r in before[::size] if dice.random() < share}
        return bool(
            where_losses_gather(registry.catalog(), missing(before, lambda r: r.unit in wrong), [])
        )

    assert sum(blamed() for _ in range(150)) <= 7


def test_a_group_that_gains_as_much_as_it_loses_is_not_blamed():
    def sampled(parity):
        return missing(
            cases(800), lambda r: r["term"] == "later" and int(r.unit) // 20 % 2 == parity
        )

    assert where_losses_gather(registry.catalog(), sampled(0), sampled(1)) == []


@pytest.mark.parametrize(
    ("hits", "drawn", "marked", "total"),
    [(1, 1, 1, 2), (2, 3, 2, 8), (5, 6, 7, 8), (40, 90, 300, 1000), (900, 1000, 1200, 20_000)],
)
def test_fishers_tail_is_scipys(hits, drawn, marked, total):
    expected = hypergeom.logsf(hits - 1, total, marked, drawn)
    assert log_fisher(hits, drawn, marked, total) == pytest.approx(expected)
