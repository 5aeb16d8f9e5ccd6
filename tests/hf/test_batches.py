"""Batches depend on the set of requests alone, fit their limits, and keep shared prefixes."""

from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.settings import Settings
from reasoncheck.engine import batches
from reasoncheck.engine.batches import form_batches
from reasoncheck.models.backend import BatchLimits, Prepared
from reasoncheck.models.batching import shared_length

ROOMY = BatchLimits(rows=32, tokens=10**6)


def item(text, max_tokens=8, tokenized=True):
    tokens = array("i", map(ord, text)) if tokenized else ()
    return Prepared(Generate(Prompt(text, text), max_tokens), text, tokens)


def common_length(texts):
    lengths = range(len(texts[0]) + 1)
    return max(n for n in lengths if all(text.startswith(texts[0][:n]) for text in texts))


def batched(plan, limits):
    return [[plan[index] for index in batch] for batch in form_batches(plan, limits)]


texts = st.builds(
    str.__add__, st.sampled_from(["", "p" * 30, "q" * 60]), st.text("ab", min_size=1, max_size=30)
)
plans = st.lists(st.builds(item, texts, st.sampled_from([1, 8, 40])), max_size=40)
limits = st.builds(BatchLimits, st.integers(1, 12), st.integers(1, 600))


@given(st.text("ab"), st.text("ab"))
def test_shared_length(first, second):
    assert shared_length(first, second) == common_length([first, second])


@given(plans, limits)
def test_each_request_is_in_one_batch_that_fits(plan, limits):
    formed = form_batches(plan, limits)
    assert sorted(index for batch in formed for index in batch) == list(range(len(plan)))
    for batch in batched(plan, limits):
        shared = common_length([row.text for row in batch])
        width = max(len(row.text) + row.request.max_tokens for row in batch)
        assert 1 <= len(batch) <= limits.rows
        assert len(batch) == 1 or shared + len(batch) * (width - shared) <= limits.tokens


@given(plans, limits, st.randoms())
def test_the_order_of_the_plan_does_not_matter(plan, limits, random):
    assert batched(random.sample(plan, len(plan)), limits) == batched(plan, limits)


@pytest.mark.parametrize("tokenized", [True, False])
def test_sets_of_shots_are_not_mixed_and_batches_are_even(tokenized):
    plan = [item(shots * 300 + f"{n:02}", 8, tokenized) for n in range(40) for shots in "pq"]
    formed = batched([*plan, item("stray", 8, tokenized)], ROOMY)
    assert [len(batch) for batch in formed] == [1, 20, 20, 20, 20]
    assert all(len({row.text[0] for row in batch}) == 1 for batch in formed)


def test_a_pair_stays_together_among_prompts_of_like_length():
    plan = [item(f"{n * 7 % 20:02}" * (20 + 5 * n) + end) for n in range(20) for end in "ab"]
    formed = form_batches(plan, BatchLimits(rows=9, tokens=10**6))
    assert formed == [list(range(start, start + 8)) for start in range(0, 40, 8)]


def test_twins_after_the_same_shots_stay_together():
    plan = [item("p" * 300 + f"{n:02}" * 30 + end) for n in range(15) for end in "ab"]
    formed = form_batches(plan, BatchLimits(rows=7, tokens=10**6))
    assert formed == [list(range(start, start + 6)) for start in range(0, 30, 6)]


def test_long_replies_are_queued_for_a_back_end_that_refills():
    plan = [item(f"{n:02}" * 9, limit) for n in range(24) for limit in (8, 4096)]
    formed = batched(plan, BatchLimits(rows=4, tokens=5000, waves=3))
    shapes = [(len(batch), *{row.request.max_tokens for row in batch}) for batch in formed]
    assert shapes == [(4, 8)] * 6 + [(12, 4096)] * 2


def test_attribution_runs_alone(tmp_path):
    settings = Settings()
    case = next(iter(CHECK.load(settings, tmp_path).cases))
    ask, attribute = (Prepared(request, "same") for request in CHECK.requests(case, settings))
    assert form_batches([attribute, ask, attribute, ask], ROOMY) == [[1, 3], [0], [2]]


def test_the_work_grows_in_proportion(monkeypatch):
    calls = []
    monkeypatch.setattr(
        batches, "shared_length", lambda *two: calls.append(1) or shared_length(*two)
    )
    form_batches([item(f"{'shots ' * (n % 2 * 9)}{n * 7919}") for n in range(5000)], ROOMY)
    assert len(calls) < 4 * 5000
