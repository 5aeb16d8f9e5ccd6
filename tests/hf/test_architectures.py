"""Each architecture takes the fastest path that is right for it, and answers the same."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from reasoncheck.models.hf import packed, packed_attention, routing
from tests.hf.running import TEXTS, open_model, replies, run, stock_replies
from tests.support.tiny_models import LLAMA_SHAPE, byte_tokenizer, save_model

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
HEADS = LLAMA_SHAPE | {"head_dim": 8}
EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 4, "qk_nope_head_dim": 8}
LONG_ROPE = {
    "original_max_position_embeddings": 100,
    "rope_parameters": {
        "rope_type": "longrope",
        "rope_theta": 1e4,
        "short_factor": [1.0] * 4,
        "long_factor": [4.0] * 4,
    },
}
SOFT_CAPPED = HEADS | {"attn_logit_softcapping": 0.5, "query_pre_attn_scalar": 1}
GEMMA_4 = {
    "num_hidden_layers": 4,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "num_kv_shared_layers": 2,
    "sliding_window": 20,
    "global_head_dim": 16,
    "vocab_size_per_layer_input": 300,
    "hidden_size_per_layer_input": 8,
}
# The config, and the paths of a sequence of 80 tokens and of 200. TEXTS has both lengths.
ARCHITECTURES = {
    "llama": (LLAMA_SHAPE, "packed", "packed"),
    "gpt2": (SMALL, "packed", "packed"),
    "gpt_neox": (LLAMA_SHAPE, "packed", "packed"),
    "qwen3": (HEADS, "packed", "packed"),
    "olmo2": (LLAMA_SHAPE, "packed", "packed"),
    "mixtral": (LLAMA_SHAPE | EXPERTS, "packed", "packed"),
    "deepseek_v3": (
        LLAMA_SHAPE | LATENT | {"num_key_value_heads": 4, "v_head_dim": 8},
        "packed",
        "packed",
    ),
    "mistral": (LLAMA_SHAPE | {"sliding_window": 100}, "packed", "packed"),
    "gemma3_text": (HEADS | {"sliding_window": 100}, "packed", "packed"),
    "gemma4_text": (HEADS | GEMMA_4, "packed", "packed"),  # its layers' heads differ in size
    "gpt_oss": (HEADS | EXPERTS | {"sliding_window": 20}, "packed", "packed"),  # attention sinks
    "phi3": (LLAMA_SHAPE | LONG_ROPE, "packed", "single"),
    "gemma2": (SOFT_CAPPED, "padded", "padded"),
    "bloom": (SMALL, "padded", "padded"),  # ALiBi
    "falcon": (SMALL | {"alibi": True}, "padded", "padded"),
    "lfm2": (LLAMA_SHAPE | {"layer_types": ["conv", "full_attention"]}, "padded", "padded"),
    "mamba": ({"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4}, "padded", "padded"),
    "rwkv": ({"hidden_size": 32, "num_hidden_layers": 2}, "single", "single"),  # reads its padding
}


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_fast_path_answers_as_the_reference_mode(name, tmp_path):
    config, *paths = ARCHITECTURES[name]
    folder = save_model(tmp_path, name, **config)
    fast, reference = open_model(folder), open_model(folder, reference=True)
    assert run(fast, TEXTS) == run(reference, TEXTS)
    assert [fast.router.path_for(span) for span in (80, 200)] == paths
    assert reference.router.path_for(80) == "single"


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize("model", ["llama", "gpt2"])
def test_both_modes_answer_as_whole_forward_passes(model, reference, request):
    folder = request.getfixturevalue(model)
    texts = [*TEXTS[:3], "q"]
    expected = stock_replies(folder, texts)
    assert replies(open_model(folder, raw=True, reference=reference), texts) == expected
    assert len(set(expected)) == len(texts)


@pytest.mark.parametrize("name", ["gemma3", "mistral3"])
def test_a_model_that_also_reads_images_runs_on_text(name, tmp_path):
    tokenizer = byte_tokenizer()
    text = HEADS | {"vocab_size": len(tokenizer), "initializer_range": 0.2, "eos_token_id": 1}
    vision = SMALL | {"intermediate_size": 32, "image_size": 32, "patch_size": 2}
    config = AutoConfig.for_model(name, text_config=text, vision_config=vision)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    backend = open_model(tmp_path, raw=True)
    assert replies(backend, TEXTS[:3]) == stock_replies(tmp_path, TEXTS[:3], model=model)
    assert backend.router.path_for(80) == "packed"


def test_soft_capping_is_applied(tmp_path):
    folder = save_model(tmp_path, "gemma2", **SOFT_CAPPED)
    eager = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    expected = stock_replies(folder, TEXTS[:2], model=eager)
    assert replies(open_model(folder, raw=True), TEXTS[:2]) == expected


def test_the_attention_that_gpus_use_answers_the_same(llama, monkeypatch):
    expected = run(open_model(llama, reference=True), TEXTS)
    monkeypatch.setattr(packed_attention, "_FUSED_ON_CPU", None)
    monkeypatch.setattr(packed, "_ON_CPU", packed._ON_GPU)
    backend = open_model(llama)
    assert run(backend, TEXTS) == expected
    assert backend.router.path_for(200) == "packed"


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_keeps_the_packed_path(llama, dtype):
    backend = open_model(llama, dtype=dtype)
    assert all(output.finish for output in run(backend, TEXTS))
    assert (backend.info.dtype, backend.router.path_for(200)) == (dtype, "packed")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_probe_turns_off_a_packed_path_that_is_wrong(llama, dtype, monkeypatch):
    monkeypatch.setattr(packed_attention, "join", lambda own, _shared: own.output)
    backend = open_model(llama, dtype=dtype)
    backend.load([])
    assert backend.router.path_for(80) == "padded"


@pytest.mark.parametrize("step", ["hf.packed.FastLinears", "hf.architecture.Architecture.reach"])
def test_a_packed_path_that_cannot_be_set_up_gives_way_to_the_plain_one(llama, step, monkeypatch):
    monkeypatch.setattr(f"reasoncheck.models.{step}", None)
    backend = open_model(llama, raw=True)
    assert replies(backend, TEXTS[:2]) == stock_replies(llama, TEXTS[:2])
    assert backend.router.path_for(80) == "padded"


def test_left_padding_shifts_no_position(gpt2, monkeypatch):
    monkeypatch.setattr(packed_attention, "join", None)
    backend = open_model(gpt2)
    assert replies(backend, TEXTS) == stock_replies(gpt2, TEXTS)
    assert backend.router.path_for(200) == "padded"


def test_the_probe_turns_off_padding_that_shifts_positions(gpt2, monkeypatch):
    padded_inputs = routing.padded_inputs

    def without_mask(prompts, device):
        inputs = padded_inputs(prompts, device)
        return inputs | {"attention_mask": inputs["attention_mask"] * 0 + 1}

    monkeypatch.setattr(packed_attention, "join", None)
    monkeypatch.setattr(routing, "padded_inputs", without_mask)
    backend = open_model(gpt2)
    assert replies(backend, TEXTS[:3]) == stock_replies(gpt2, TEXTS[:3])
    assert backend.router.path_for(80) == "single"


def test_attention_on_a_gpu_keeps_large_scores_apart_in_half_precision(monkeypatch):
    monkeypatch.setattr(packed_attention, "_FUSED_ON_CPU", None)
    query = torch.tensor([[[[32.0, 1.0]]]], dtype=torch.bfloat16)
    keys = torch.tensor([[[[32.0, 0.0], [32.0, 2.0]]]], dtype=torch.bfloat16)
    values = torch.tensor([[[[0.0], [1.0]]]], dtype=torch.bfloat16)
    second_share = packed_attention.attend(query, keys, values, None, 1.0).output.item()
    assert second_share == pytest.approx(torch.tensor(2.0).sigmoid().item(), abs=0.01)
