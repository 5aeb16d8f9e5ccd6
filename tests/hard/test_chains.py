import re
from collections import Counter
from functools import partial
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoncheck.checks.counterfactual.chains import LENGTHS, generate_chains
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from tests.hard.chain_shortcuts import ABOUT_HALF, EXACTLY_HALF, going_by
from tests.hard.running import HARD, PAIRS, hard_pairs, metric, record_of
from tests.hard.solvers import chain_solver, elder_and_junior, read_pair

HARD_SHA256 = "da79be82ab48a6dcd5b7621421c85a44db25e3a6fb881e9120a195af7d0ab543"


def message(pair, flipped=False):
    return PAIRS.requests(pair, HARD)[flipped].prompt.message


def scores_by_length(model):
    right = [(pair.chain_length, model(message(pair)) == pair.answer) for pair in hard_pairs()]
    return [fmean(is_right for at, is_right in right if at == length) for length in LENGTHS]


def test_the_suite_is_pinned():
    """A change here breaks users' baselines, so it goes with a new version."""
    assert Counter(pair.chain_length for pair in hard_pairs()) == dict.fromkeys(LENGTHS, 96)
    assert digest([pair.to_row() for pair in hard_pairs()]) == HARD_SHA256


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_a_pair_of_any_seed_has_its_answer_and_needs_its_whole_chain(seed):
    for pair in generate_chains(len(LENGTHS), seed):
        sentences, names, _ = read_pair(message(pair))
        people = {person for words in sentences for person in elder_and_junior(words)}
        # With one statement fewer than people there is no circle, and one way between any two.
        assert len(people) == len(sentences) + 1
        assert sorted(names) == sorted(pair.entities(False))
        for flipped in (False, True):
            solver = partial(chain_solver, message(pair, flipped), guesses=False)
            assert solver(pair.chain_length) == pair.entities(flipped)[0]
            assert solver(pair.chain_length - 1) is None


def test_a_sound_solver_passes_every_pair():
    assert {record_of(PAIRS, pair, chain_solver).status for pair in hard_pairs()} == {"passed"}


def test_a_solver_that_reasons_aloud_is_understood_and_has_room_to_finish():
    def aloud(text):
        return f"{text.splitlines()[0]}\n\n{chain_solver(text, aloud=True)}"

    assert {record_of(PAIRS, pair, aloud).status for pair in hard_pairs()[:30]} == {"passed"}


def test_a_token_limit_that_is_set_holds_for_chains_too():
    for option in ("max_tokens", "pair_max_tokens"):
        assert PAIRS.requests(hard_pairs()[4], Settings({option: 9}))[0].max_tokens == 9


@pytest.mark.parametrize("score", EXACTLY_HALF)
def test_no_count_or_place_beats_a_coin_on_any_rung(score):
    assert scores_by_length(going_by(score)) == [0.5] * len(LENGTHS)


@pytest.mark.parametrize("score", ABOUT_HALF)
def test_no_other_shortcut_works(score):
    scores = scores_by_length(going_by(score))
    assert 0.45 <= fmean(scores) <= 0.55
    assert all(0.4 <= each <= 0.6 for each in scores)


def test_the_one_sentence_with_both_names_answers_only_the_first_rung():
    assert scores_by_length(partial(chain_solver, most=1)) == [1, 0.5, 0.5, 0.5, 0.5]


def test_the_stub_that_knows_three_words_and_reads_years_is_not_above_chance():
    def stub(text):
        passage, question = text.split("\n\nQuestion: ")
        halves = passage[: len(passage) // 2], passage[len(passage) // 2 :]
        years = [re.findall(r"\d{4}", half)[-1:] for half in halves]
        names = sorted(read_pair(text)[1], key=passage.find)
        early = bool(re.search("first|earlier|older", question))
        return names[(years[0] <= years[1]) != early]

    records = [record_of(PAIRS, pair, stub) for pair in hard_pairs()]
    assert fmean(record.status == "passed" for record in records) == 0.5
    assert max(metric(PAIRS, "consistency").chance(records).values()) == 0.5
    assert metric(PAIRS, "depth").fit(records).value == 0


def test_a_chains_length_is_read_back_and_a_bad_one_is_refused():
    pair = hard_pairs()[3]
    assert PAIRS.case_from_row(Row(pair.to_row(), "line 1")) == pair
    with pytest.raises(UsageError, match='"chain_length" is "-2"'):
        PAIRS.case_from_row(Row({**pair.to_row(), "chain_length": -2}, "line 1"))
