"""The GGUF fast path: the same outputs as the plain one, for less work, whatever ran before."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reasoncheck.core.errors import RequestError
from reasoncheck.models.llama import placement as tuning
from reasoncheck.models.llama.runtime import ComputeError, Runtime
from tests.backends.asking import SHOTS, ask, request, texts, workload
from tests.support.gguf_architectures import export_gemma3, export_mamba
from tests.support.scripted_model import ECHO


@pytest.mark.parametrize("sampling", [{}, {"temperature": 0.8, "top_k": 20, "top_p": 0.9}])
@pytest.mark.parametrize("seed", range(3))
def test_fast_outputs_equal_plain_ones(backend, export, seed, sampling):
    path, batch = export(), [*workload(seed, 11), request("x"), request("stranger")]
    fast = ask(backend(path, raw=True, **sampling), *batch)
    assert fast == ask(backend(path, raw=True, reference=True, **sampling), *batch)
    assert len({output.text for output in fast}) > 6


def test_outputs_equal_those_of_transformers(backend, export, random_folder):
    batch = [request(f"Is {n} odd?", 12, shots=(("Is 1 odd?", "Yes"),)) for n in range(6)]
    for raw in (True, False):
        assert ask(backend(export(), raw=raw), *batch) == ask(
            backend(random_folder, raw=raw), *batch
        )


@pytest.mark.usefixtures("export")
@pytest.mark.parametrize("save", [export_mamba, export_gemma3])
def test_other_kinds_of_memory_give_the_plain_outputs(backend, random_folder, tmp_path, save):
    path = save(random_folder, tmp_path / "model.gguf")
    fast, plain = backend(path), backend(path, reference=True)
    for seed in range(2):
        outputs = ask(fast, *workload(seed))
        assert outputs == ask(plain, *workload(seed))
        assert len({output.text for output in outputs}) > 4
    assert fast._runtime.slides or not fast._runtime.rewinds


@pytest.mark.parametrize("name", ["SMALL_ON_CPU", "CPU", "GPU"])
def test_earlier_batches_change_no_bit_of_any_logit(backend, export, work, monkeypatch, name):
    monkeypatch.setattr(tuning, "SMALL_ON_CPU", getattr(tuning, name))
    path = export(dtype="float16")

    def logits_after(*earlier):
        opened = backend(path, raw=True)
        for batch in earlier:
            ask(opened, *batch)
        work.clear()
        ask(opened, *workload(0))
        return [logits for _, logits in work if logits]

    fresh = logits_after()
    assert logits_after(workload(1)) == fresh
    for kept in (200, len(SHOTS) - 1):  # one token alone is summed in another order
        assert logits_after(workload(2), [request(SHOTS[:kept] + "other")]) == fresh
    assert logits_after([request(SHOTS * 12)], workload(3, 4)) == fresh


def test_a_shared_prefix_is_computed_once_and_kept_for_the_next_batch(backend, export, work):
    opened = backend(export(), raw=True)
    batch = [request(f"{SHOTS}{group * 50}{row}", 1) for group in "ab" for row in range(2)]
    ask(opened, *batch)
    first = sum(size for size, _ in work)
    assert first == 1 + len(SHOTS) + 2 * 50 + 4
    work.clear()
    ask(opened, *batch)
    assert sum(size for size, _ in work) == first - 256


def test_finished_replies_cost_nothing_and_drafts_save_steps(backend, export, scripted_gguf, work):
    batch = [request("4", 200), *[request(f"{row} 5", 200) for row in range(3)]]
    assert texts(backend(scripted_gguf, raw=True), *batch) == [ECHO * 200, "", "", ""]
    steps = [size for size, logits in work if logits]
    assert sum(steps) == 200 + 3
    assert len(steps) < 50


@pytest.mark.parametrize("sampling", [{}, {"temperature": 1.0}])
def test_rows_share_a_small_context_by_use_and_answer_the_same(backend, export, work, sampling):
    path = export()
    batch = [request(f"{SHOTS[:40]}{row} " * 2, 400, ("ab", "z")) for row in range(10)]
    expected = ask(backend(path, raw=True, reference=True, **sampling), *batch)
    alone, opened = len(work), backend(path, raw=True, batch_tokens=768, **sampling)
    work.clear()
    assert ask(opened, *batch) == expected
    assert opened._runtime.cells == 768  # two rows at their limit would take more
    assert len(work) < 0.7 * alone


def test_the_context_is_sized_by_the_plan_and_grows(backend, export):
    path = export()
    opened = backend(path, raw=True)
    ask(opened, "short")
    assert opened._runtime.cells == 256
    long = request(SHOTS * 3)
    assert ask(opened, long) == ask(backend(path, raw=True, reference=True), long)
    assert opened._runtime.cells == 1024


def test_a_long_prompt_does_not_move_a_longrope_models_short_ones(backend, export):
    import numpy as np

    def longrope(writer):
        writer.add_rope_scaling_orig_ctx_len(512)
        writer.add_string("llama.rope.scaling.type", "longrope")
        writer.add_tensor("rope_factors_short.weight", np.ones(4, "float32"))
        writer.add_tensor("rope_factors_long.weight", np.full(4, 9, "float32"))

    path, short = export(amend=longrope), request(SHOTS)
    used = backend(path, raw=True)
    ask(used, request(SHOTS * 3))
    assert ask(used, short) == ask(backend(path, raw=True), short)
    assert used.limits.tokens <= 512


def test_a_batch_is_halved_when_memory_runs_out(backend, export, monkeypatch):
    path = export()
    batch = [request(f"{row} {SHOTS}") for row in range(4)]
    expected = ask(backend(path, raw=True), *batch)
    reserve = Runtime.reserve

    def little_memory(self, cells):
        if cells > 800:
            raise ComputeError("no room")
        reserve(self, cells)

    monkeypatch.setattr(Runtime, "reserve", little_memory)
    huge, *rest = ask(backend(path, raw=True), request(SHOTS * 3), *batch)
    assert isinstance(huge, RequestError)
    assert rest == expected


def test_a_prompt_that_breaks_the_model_is_one_error(backend, export, random_folder, tmp_path):
    import gguf

    path = export()
    healthy = backend(path, raw=True)
    expected, token = ask(healthy, "one", "two"), healthy.prepare(request("#")).tokens[-1]
    broken = export("broken.gguf")
    tensors = gguf.GGUFReader(broken, "r+").tensors
    next(each for each in tensors if each.name == "token_embd.weight").data[token] = float("nan")
    bad, *rest = ask(backend(broken, raw=True), "a # b", "one", "two")
    assert "NaN" in str(bad)
    assert rest == expected


def test_threads_take_turns(backend, export):
    opened = backend(export(), raw=True)
    expected = [ask(opened, *workload(seed)) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda seed: ask(opened, *workload(seed)), range(4))) == expected
