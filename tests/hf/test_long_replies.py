"""Rows are refilled, memory follows use, and a sliding window still shares its prefix."""

import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasoncheck.models.batching import Budget, ContinuousBatcher
from reasoncheck.models.hf import kv_cache, packed
from tests.hf.running import SHOTS, ask, open_model, run, watch_passes
from tests.hf.test_architectures import HEADS, SOFT_CAPPED
from tests.support.tiny_models import save_model


@pytest.fixture(params=["cpu", "gpu"])
def layout(request, monkeypatch):
    if request.param == "gpu":
        monkeypatch.setattr(packed, "_ON_CPU", packed._ON_GPU)


class Scripted(SimpleNamespace):
    __eq__ = object.__eq__

    @property
    def room(self):
        return self.limit - len(self.tokens)


@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 300)), min_size=1, max_size=12),
    st.integers(1, 6),
    st.integers(1, 1500),
)
def test_every_reply_is_finished_within_the_budget(shapes, rows, tokens):
    replies = [
        Scripted(prompt=[0] * size, tokens=[], finish=None, limit=300, length=length)
        for size, length in sorted(shapes)
    ]
    batcher, running = ContinuousBatcher(replies, 0, Budget(rows, tokens), sum), []
    while True:
        leaving, arriving = batcher.schedule()
        running = [reply for reply in running if reply not in leaving] + arriving
        assert running == batcher.running
        if not running:
            break
        for reply in running:
            reply.tokens += [0] * min(10, reply.length - len(reply.tokens))
            reply.finish = len(reply.tokens) == reply.length
        held = sum(len(reply.prompt) + len(reply.tokens) for reply in running)
        assert len(running) == 1 or (len(running) <= rows and held <= tokens)
    assert all(reply.finish for reply in replies)


@pytest.mark.usefixtures("layout")
def test_a_finished_row_is_replaced_and_none_holds_room_for_its_limit(llama, monkeypatch):
    draw, sampling = random.Random(0), {"temperature": 2.0, "top_p": 0.9}
    passages = ["".join(draw.choices("abc ", k=30)) for _ in range(8)]
    stops = tuple("abcdefghijklmnopqrstuvwxyz")
    batch = [ask(SHOTS + passage + end, 4096, stops) for passage in passages for end in "xy"]
    expected = run(open_model(llama, reference=True, **sampling), batch)
    backend, sizes, resize = open_model(llama, **sampling), [], kv_cache.KVCache.resize
    passes = watch_passes(backend)
    backend.router.budget.rows = 4
    monkeypatch.setattr(
        kv_cache.KVCache, "resize", lambda *given: sizes.append(given[2]) or resize(*given)
    )
    assert run(backend, batch) == expected
    lengths = [output.reply_tokens for output in expected]
    assert max(sizes) < 40 + max(lengths) + 2 * 64
    assert len(passes) < sum(max(lengths[at : at + 4]) for at in range(0, 16, 4))


def test_rows_of_like_length_share_a_bucket_until_one_runs_ahead(llama, monkeypatch):
    """Guesses let a reply that loops grow faster than its neighbours."""
    monkeypatch.setattr(kv_cache, "_ROOM_STEP", 1)
    batch = [ask(f"{SHOTS}{'abc'[row // 3]} Sam {row}", 60) for row in range(7)]
    expected = run(open_model(llama, raw=True, reference=True), batch)
    backend, seen, rearrange = open_model(llama, raw=True), [], kv_cache.LengthBuckets.rearrange
    run(backend, [ask("a", 1)])

    def watched(self, leaving, arriving, needs):
        places = rearrange(self, leaving, arriving, needs)
        seen.append([[needs(row) for row in bucket.rows] for bucket in self])
        return places

    monkeypatch.setattr(kv_cache.LengthBuckets, "rearrange", watched)
    assert run(backend, batch) == expected
    assert list(map(len, seen[0])) == [4, 3]
    assert max(map(len, seen)) > 2
    assert all(max(bucket) - min(bucket) <= 1 for turn in seen for bucket in turn)


@pytest.mark.usefixtures("layout")
def test_a_row_that_is_paused_for_room_answers_the_same(llama, monkeypatch):
    monkeypatch.setattr("reasoncheck.models.batching._FIRST_GUESS", 1)
    monkeypatch.setattr("reasoncheck.models.batching._LEAST_GROWTH", 12)
    monkeypatch.setattr(kv_cache, "_ROOM_STEP", 4)
    batch = [ask(f"{row} Sam is", 30) for row in range(3)]
    paused, turn = [], ContinuousBatcher.schedule

    def watched(batcher):
        leaving, arriving = turn(batcher)
        paused.extend(reply for reply in leaving if not reply.finish)
        return leaving, arriving

    monkeypatch.setattr(ContinuousBatcher, "schedule", watched)
    found = run(open_model(llama, raw=True, batch_tokens=80, temperature=0.5), batch)
    assert found == run(open_model(llama, raw=True, reference=True, temperature=0.5), batch)
    assert paused


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("window", [8, 100])
def test_a_prefix_longer_than_the_window_is_computed_once(tmp_path, window):
    kinds = ["sliding_attention", "full_attention"]
    folder = save_model(tmp_path, "gemma3_text", **HEADS, sliding_window=window, layer_types=kinds)
    shots, backend = SHOTS * 13, open_model(folder, raw=True)
    texts = [shots + passage * 120 + end for passage in "xy" for end in "12"] + [shots + "z"]
    passes = watch_passes(backend)
    run(backend, [ask(text, 1) for text in texts])
    assert sum(shape[1] for shape, _ in passes) == 1 + len(shots) + 2 * 120 + 5
    assert run(backend, texts) == run(open_model(folder, raw=True, reference=True), texts)


def test_a_window_that_attention_is_not_told_of_is_not_packed_past(tmp_path, monkeypatch):
    folder = save_model(tmp_path, "mistral", **HEADS, sliding_window=100)
    attend = packed.Pass.attend
    monkeypatch.setattr(packed.Pass, "attend", lambda *given: attend(*given[:5], None, None))
    backend = open_model(folder)
    assert run(backend, [SHOTS * 4, "a"]) == run(
        open_model(folder, reference=True), [SHOTS * 4, "a"]
    )
    assert backend.info.details["path"] == "packed, padded"
    assert backend.info.details["path_reason"] == "not packed: it is not exact past 100 tokens"


@pytest.mark.parametrize(
    ("options", "path", "reason"),
    [
        ({}, "padded", "not packed: its attention uses softcap"),
        ({"reference": True}, "single", "not packed: the reference mode is on"),
    ],
)
def test_the_details_say_which_path_was_taken_and_why(tmp_path, options, path, reason):
    backend = open_model(save_model(tmp_path, "gemma2", **SOFT_CAPPED), **options)
    run(backend, [ask("a", 1)])
    assert (backend.info.details["path"], backend.info.details["path_reason"]) == (path, reason)
