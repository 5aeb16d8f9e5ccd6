"""What a GPU would be asked to do, counted on the meta device, where tensors have only shapes."""

from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModelForCausalLM

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.backend import Prepared
from reasoncheck.models.batching import Budget
from reasoncheck.models.hf import packed, packed_attention, routing
from reasoncheck.models.hf.architecture import Architecture
from reasoncheck.models.hf.reply import TorchReply
from tests.hf.running import TEXTS, ask, open_model, run

LAYERS = 2
LLAMA_8B = {"hidden_size": 4096, "num_attention_heads": 32, "num_key_value_heads": 8}
FUSED = "_scaled_dot_product_efficient_attention"
SILENT = SimpleNamespace(ends_reply=lambda _: False, shows=lambda _: False, text=lambda _: "")


class Work(TorchDispatchMode):
    """Counts kernels, copies to the device and waits for it, and sees the largest float32."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.kernels, self.copies, self.waits, self.widest = Counter(), 0, 0, 0

        def wait(tensor):
            self.waits += 1
            return [7] * len(tensor)

        monkeypatch.setattr(torch.Tensor, "tolist", wait)
        monkeypatch.setattr(TorchReply, "generator", lambda *_: None)

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        first = result[0] if isinstance(result, tuple | list) else result
        if isinstance(first, torch.Tensor) and first.is_meta and not func.is_view:
            self.copies += func.__name__.startswith("_to_copy") and args[0].is_cpu
            self.kernels[func.__name__.partition(".")[0]] += 1
            self.widest = max(self.widest, first.numel() * (first.dtype == torch.float32))
        return result


def on_meta(model_type, **shape):
    config = AutoConfig.for_model(model_type, **{"num_hidden_layers": LAYERS} | shape)
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def reply(tokens, max_tokens, **options):
    return TorchReply(Prepared(ask("", max_tokens), "", tokens), SILENT, ModelOptions(**options))


@pytest.fixture(scope="module")
def model():
    return on_meta("llama", **LLAMA_8B)


@pytest.fixture
def count(model, monkeypatch):
    def work_for(rows, max_tokens, **options):
        """Twins after the same shots, of uneven lengths. The shots are computed beforehand."""
        generator = packed.PackedGenerator(model, Budget(256, 2**17), copy_weights=False)
        shots = list(range(1000, 2200))
        prompts = [[*shots, *[row // 2] * (40 + row // 2), 500 + row] for row in range(rows)]
        with torch.no_grad():
            generator._prefix_of(shots)
            with Work(monkeypatch) as work:
                generator.generate([reply(each, max_tokens, **options) for each in prompts])
        return work

    return work_for


def test_reading_42_prompts_takes_no_more_kernels_or_copies_than_reading_four(count):
    few, many = count(4, 1), count(42, 1)
    assert (many.kernels, many.copies, many.waits) == (few.kernels, few.copies, 1)
    assert many.kernels.total() < 100 * LAYERS
    assert many.copies == 2


def test_attention_is_fused_and_widens_no_keys(count):
    work = count(42, 2)
    assert work.kernels[FUSED] == 2 * 2 * LAYERS  # two passes, over own keys and the shared ones
    assert not work.kernels["_softmax"]
    assert work.widest <= 1200 * 4096  # the states of the prompts' own tokens, in a norm


def test_sampling_waits_as_often_for_42_rows_as_for_four(count):
    sampling = {"temperature": 0.7, "top_k": 20, "top_p": 0.9}
    assert count(42, 2, **sampling).waits == count(4, 2, **sampling).waits == 4


def test_the_fused_kernel_is_called_as_cuda_needs(llama, monkeypatch):
    """It is stood in for by the CPU's, behind the checks and the padding that CUDA's has."""
    calls, on_cpu = [], packed_attention._FUSED_ON_CPU

    def as_on_cuda(query, keys, values, bias, with_totals, *, scale):
        for states in (query, keys, values):
            assert states.stride(-1) == 1
            assert not any(step % 8 for step in (*states.stride()[:3], states.storage_offset()))
        if bias is not None:
            assert (bias.shape, bias.dtype) == ((*query.shape[:3], keys.shape[2]), query.dtype)
            assert not any(step % 16 for step in bias.stride()[:3])
        calls.append(with_totals)
        output, totals = on_cpu(query, keys, values, attn_mask=bias, scale=scale)
        return output, torch.nn.functional.pad(totals, (0, -totals.shape[2] % 32)), None, None

    expected = run(open_model(llama, reference=True), TEXTS)
    monkeypatch.setattr(packed, "_ON_CPU", packed._ON_GPU)
    monkeypatch.setattr(packed_attention, "_FUSED_ON_CUDA", as_on_cuda)
    monkeypatch.setattr(packed_attention, "_device_of", lambda _: "cuda")
    backend = open_model(llama)
    assert run(backend, TEXTS) == expected
    assert (set(calls), backend.info.details["path"]) == ({True}, "packed")


def test_eager_attention_is_budgeted_for_its_scores():
    model = on_meta("gpt_oss", num_hidden_layers=24, num_local_experts=32)
    model.config._attn_implementation = "eager"
    architecture = Architecture(model.config, {}, remote=False)
    budget = Budget(256, 2**17)
    router = routing.Router(model, architecture, None, budget, reference=True, copy_weights=False)
    rows = max(map(len, router._padded_groups([reply([1] * 1400, 256) for _ in range(256)])))
    scores = rows * model.config.num_attention_heads * 1400**2
    assert 1 < rows < 256
    assert (
        scores * 4 * 3 < budget.tokens * 24 * 2 * 512 * 2
    )  # three copies, within the cache's bytes
