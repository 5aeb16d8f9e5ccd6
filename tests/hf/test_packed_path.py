"""The packed path does less work than the reference mode, for the same replies."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoncheck.core.request import Generate, Prompt
from reasoncheck.models.hf.packed import PREFIX_PIECE
from tests.hf.running import SHOTS, TEXTS, ask, edit_weights, open_model, run, watch_passes
from tests.support.tiny_models import LLAMA_SHAPE, save_model

LONG = (SHOTS * 30)[: 2 * PREFIX_PIECE + 100]


def tokens_of(passes):
    return sum(rows * width for (rows, width), _ in passes)


@pytest.fixture(scope="module")
def both(llama):
    return open_model(llama, raw=True), open_model(llama, raw=True, reference=True)


@settings(max_examples=25)
@given(
    shared=st.sampled_from([0, 5, 40, PREFIX_PIECE - 1, PREFIX_PIECE + 30]),
    rows=st.lists(
        st.tuples(st.text("ab", max_size=6), st.sampled_from([1, 8, 60]), st.integers(1, 10)),
        min_size=1,
        max_size=6,
    ),
)
def test_any_batch_answers_as_the_reference_mode(both, shared, rows):
    requests = [ask(LONG[:shared] + text * times, limit) for text, times, limit in rows]
    assert run(both[0], requests) == run(both[1], requests)


def test_each_shared_token_is_computed_once_and_only_needed_logits(llama):
    backend = open_model(llama, raw=True)
    passes = watch_passes(backend)
    texts = [SHOTS + passage * 50 + end for passage in "xy" for end in ("1?", "2?")]
    run(backend, [ask(text, 1) for text in texts])
    assert tokens_of(passes) == 1 + len(SHOTS) + 2 * 50 + 4 * 2
    assert passes[-1][1].shape[1] == 4


def test_begun_twins_and_their_plain_prompt_are_computed_once(llama):
    backend = open_model(llama, raw=True)
    run(backend, [Generate(Prompt("a", "a", begun="b"), 1)])  # which finds whether it thinks
    passes = watch_passes(backend)
    prompts = [f"{SHOTS}{problem * 50}:" for problem in "xy"]
    starts = ["", "Sam is a", "Sam is b"]
    run(backend, [Generate(Prompt(text, text, (), s), 1) for text in prompts for s in starts])
    assert tokens_of(passes) == 1 + len(SHOTS) + 2 * (51 + len(" Sam is ") + 2)


def test_a_prefix_is_kept_between_batches(llama):
    backend = open_model(llama, raw=True)
    run(backend, [ask(LONG + end, 1) for end in "ab"])
    passes = watch_passes(backend)
    run(backend, [ask(LONG + end, 1) for end in "cd"])
    assert tokens_of(passes) == 2


def test_a_finished_row_costs_nothing(llama):
    backend = open_model(llama, raw=True)
    passes = watch_passes(backend)
    run(backend, [ask("a", 1), ask("b", 1), ask("c", 2)])
    assert [shape for shape, _ in passes] == [(1, 4), (1, 1)]


@pytest.mark.parametrize(
    "earlier",
    [LONG, LONG[:700] + "other", LONG + "x" * 600, LONG[:PREFIX_PIECE], "unrelated " * 9],
    ids=["same", "diverging", "longer", "shorter", "unrelated"],
)
def test_logits_do_not_depend_on_earlier_batches_by_one_bit(llama, earlier):
    batch = [LONG + end for end in ("a", "bb", "ccc")]
    fresh, used = open_model(llama, raw=True), open_model(llama, raw=True)
    run(used, [earlier + end for end in "yz"])
    expected, found = watch_passes(fresh), watch_passes(used)
    assert run(used, batch) == run(fresh, batch)
    for (_, one), (_, other) in zip(expected[3:], found[3 - len(expected) :], strict=True):
        assert torch.equal(one, other)


@pytest.mark.parametrize("options", [{}, {"temperature": 0.01}])
def test_drafts_save_passes_and_change_no_reply(tmp_path, options):
    # Narrow weights make a model that falls into loops, as weak models do.
    folder = save_model(tmp_path, "llama", **LLAMA_SHAPE, initializer_range=0.03)
    edit_weights(folder, lambda weights: weights["lm_head.weight"][1].zero_())  # no end token
    requests = [ask(text, 150) for text in TEXTS[:3]]
    backend = open_model(folder, **options)
    passes = watch_passes(backend)
    outputs = run(backend, requests)
    assert outputs == run(open_model(folder, reference=True, **options), requests)
    assert all(output.finish == "length" for output in outputs)
    assert len(passes) < 140


def test_the_stock_model_is_left_in_force(llama):
    backend = open_model(llama)
    run(backend, TEXTS)
    model = backend.model
    assert model.config._attn_implementation == "sdpa"
    assert not any("forward" in vars(module) or module.training for module in model.modules())
    assert not any(weight.requires_grad for weight in model.parameters())
