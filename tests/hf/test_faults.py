"""One bad request is one error, and a lack of memory only makes batches smaller."""

import pytest
import torch

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.models import drafting
from reasoncheck.models.hf import packed_attention
from tests.hf.running import TEXTS, ask, edit_weights, open_model, run, watch_passes
from tests.support.tiny_models import byte_tokenizer

[TILDE] = byte_tokenizer().encode("~", add_special_tokens=False)
GOOD = [ask(text, 4) for text in TEXTS[:3]]


def fail_when(backend, condition, error):
    def hook(_module, arguments):
        if condition(arguments[0]):
            raise error

    backend.load([])
    backend.model.get_input_embeddings().register_forward_pre_hook(hook)


def spoil_tilde(folder):
    edit_weights(folder, lambda all_: all_["model.embed_tokens.weight"][TILDE].fill_(torch.nan))


@pytest.mark.parametrize("reference", [False, True])
def test_nan_logits_are_an_error_of_their_own_request(llama, copy, reference):
    spoil_tilde(copy)
    bad = ask(TEXTS[1] + "~", 4)
    first, *rest = run(open_model(copy, reference=reference), [bad, *GOOD])
    assert isinstance(first, RequestError)
    assert "NaN" in str(first)
    assert rest == run(open_model(llama), GOOD)


def test_a_nan_in_a_rejected_draft_is_no_error(llama, copy, monkeypatch):
    expected = run(open_model(llama), GOOD)
    spoil_tilde(copy)
    backend = open_model(copy)
    backend.load([])
    monkeypatch.setattr(drafting.Drafter, "draft", lambda _s, _own, room, _c: [TILDE][:room])
    assert run(backend, GOOD) == expected


def test_a_request_that_breaks_the_model_does_not_take_its_batch(llama):
    backend = open_model(llama)
    fail_when(backend, lambda tokens: TILDE in tokens, IndexError("index out of range"))
    outcomes = run(backend, [GOOD[0], ask("~"), *GOOD[1:]])
    assert "IndexError: index out of range" in str(outcomes.pop(1))
    assert outcomes == run(open_model(llama), GOOD)


@pytest.mark.parametrize("path", ["packed", "padded"])
def test_a_batch_is_halved_until_it_fits_and_later_ones_start_that_small(llama, monkeypatch, path):
    if path == "padded":
        monkeypatch.setattr(packed_attention, "join", None)
    texts = [f"{row}" * 50 for row in range(8)]
    expected, backend, failures = run(open_model(llama), texts), open_model(llama), []

    def room_for_two(_module, arguments):
        if arguments[0].numel() > 110:
            failures.append(arguments[0].numel())
            torch.empty(2**60, dtype=torch.uint8)  # the allocator's own error

    backend.load([])
    assert backend.router.path_for(80) == path
    backend.model.get_input_embeddings().register_forward_pre_hook(room_for_two)
    assert run(backend, texts) == expected
    assert len(failures) == 2
    assert run(backend, texts) == expected
    assert len(failures) == 2


def test_one_prompt_too_large_does_not_leave_the_others_alone(llama):
    backend = open_model(llama, raw=True)
    fail_when(backend, lambda tokens: tokens.numel() > 500, MemoryError())
    run(backend, [ask("x" * 2000, 1), ask("y", 1)])
    passes = watch_passes(backend)
    run(backend, [ask(text, 1) for text in "abcdefgh"])
    assert len(passes) == 1


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA out of memory"), MemoryError()])
def test_a_prompt_too_large_for_memory_is_one_error(llama, error):
    backend = open_model(llama)
    fail_when(backend, lambda tokens: tokens.numel() > 300, error)
    big, *rest = run(backend, [ask("x" * 400), *GOOD])
    assert "memory ran out" in str(big)
    assert rest == run(open_model(llama), GOOD)


def test_a_broken_gpu_ends_the_run(llama):
    backend = open_model(llama)
    fail_when(backend, lambda _: True, RuntimeError("CUDA error: device-side assert triggered"))
    with pytest.raises(ModelError, match="the GPU failed"):
        run(backend, GOOD)
