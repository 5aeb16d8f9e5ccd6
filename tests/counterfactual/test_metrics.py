from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.metrics import BREAKDOWNS
from reasoncheck.core.request import Output
from tests.counterfactual.examples import ADA, TOM, counts, graded, pair, record_of

SECOND = pair(template="Who is older, {1} or {0}?", dataset="mine")
RECORDS = [
    record_of(graded(case, *replies))
    for case, replies in [
        (pair(), (ADA, f"{TOM} is younger")),
        (pair(), (ADA, ADA)),
        (pair(), (ADA, ADA)),
        (SECOND, (TOM, TOM)),
        (pair(), (TOM, ADA)),
        (pair(), (ADA, "")),
        (pair(), ("Hm.", Output("Let me", "length"))),
    ]
]


def test_each_metric_counts_what_it_says():
    measured = counts(RECORDS)
    assert round(measured.pop("f1")[0], 2) == 2.83
    assert measured == {
        "consistency": (1, 7),
        "accuracy_original": (4, 7),
        "accuracy_flipped": (2, 7),
        "same_answer": (3, 6),
        "favours_original": (2, 3),
        "reversed": (1, 7),
        "unclear": (2, 7),
        "blank": (1, 7),
        "truncated": (1, 7),
        "exact_match": (2.5, 7),
    }


def test_chance_is_a_coin_and_the_rule_of_position_on_these_very_pairs():
    assert list(CHECK.metrics[0].chance(RECORDS).values()) == [0.25, 6 / 7]


def test_breakdowns_group_by_term_data_set_and_position():
    groups = {b.name: [b.group(record) for record in RECORDS[2:4]] for b in BREAKDOWNS}
    assert groups == {
        "term": ["older", "older"],
        "dataset": [None, "mine"],
        "position": ["first", "second"],
        "direction": ["earlier", "earlier"],
        "template": ["Who is TERM, A or B?"] * 2,
        "length": [None, None],
    }
    named = {name for breakdown in CHECK.breakdowns for name in breakdown.metrics}
    assert named <= {metric.name for metric in CHECK.metrics}


def test_findings_say_how_the_pairs_failed():
    text = " ".join(CHECK.findings(RECORDS).sentences)
    assert "in 3 of 6 failed pairs" in text
    assert "In 2 of those it gave the original question's answer, and in 3 the name that" in text
    assert "3 of 14 replies chose neither name: 1 blank, 1 unclear, 1 cut off." in text
    assert "20.0% (1 of 5)" in text


def test_figures_count_blank_and_unclear_replies_even_when_there_are_none():
    found = CHECK.findings(RECORDS[:1])
    assert found.figures["replies"] == {"total": 2, "blank": 0, "unclear": 0, "truncated": 0}
    assert found.sentences == ()
