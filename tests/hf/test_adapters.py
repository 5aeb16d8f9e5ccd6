"""A PEFT adapter runs over the base model that it names."""

import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from reasoncheck.core.errors import ModelError
from tests.hf.running import TEXTS, ask, edit_json, open_model, replies, run, stock_replies
from tests.support.tiny_models import LLAMA_SHAPE, byte_tokenizer, save_llama, save_model

LORA = {
    "task_type": "CAUSAL_LM",
    "target_modules": ["q_proj", "v_proj"],
    "init_lora_weights": False,
}


def save_adapter(base, folder, config=None, seed=0, rows=None, **saving):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        stock = AutoModelForCausalLM.from_pretrained(str(base))
        stock.resize_token_embeddings(rows, mean_resizing=False)
        model = get_peft_model(stock, config or LoraConfig(**LORA)).eval()
    model.save_pretrained(folder, **saving)
    return model


@pytest.mark.parametrize(
    ("config", "path"),
    [(None, "packed"), (PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=8), "single")],
    ids=["lora", "prompt tuning"],
)
def test_an_adapter_answers_as_peft_does(llama, tmp_path, config, path):
    expected = stock_replies(llama, TEXTS[:3], model=save_adapter(llama, tmp_path, config))
    backend = open_model(tmp_path, raw=True)
    assert replies(backend, TEXTS[:3]) == expected != stock_replies(llama, TEXTS[:3])
    assert backend.router.path_for(80) == path
    assert backend.info.details["base_model"] == str(llama)


@pytest.mark.parametrize("loader", [AutoModelForImageTextToText, AutoModelForCausalLM])
def test_an_adapter_of_a_multimodal_model_fits_however_that_was_loaded(tmp_path, loader):
    base, tokenizer = tmp_path / "base", byte_tokenizer()
    text = LLAMA_SHAPE | {"vocab_size": len(tokenizer), "initializer_range": 0.2, "head_dim": 8}
    text |= {"layer_types": ["linear_attention", "full_attention"], "linear_num_value_heads": 16}
    text |= {"linear_key_head_dim": 4, "linear_value_head_dim": 4}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "out_hidden_size": 32}
    config = AutoConfig.for_model("qwen3_5", text_config=text, vision_config=vision)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        AutoModelForImageTextToText.from_config(config).save_pretrained(base)
        model = get_peft_model(loader.from_pretrained(str(base)), LoraConfig(**LORA)).eval()
    tokenizer.save_pretrained(base)
    model.save_pretrained(tmp_path / "lora")
    found = replies(open_model(tmp_path / "lora", raw=True), [ask("Sam is", 4)])
    assert found == stock_replies(base, ["Sam is"], 4, model) != stock_replies(base, ["Sam is"], 4)


def test_the_identity_covers_the_adapter_and_its_base(copy, tmp_path):
    adapter = tmp_path / "adapter"
    seen = {open_model(copy).info.identity}
    for seed in (0, 1):
        save_adapter(copy, adapter, seed=seed)
        seen.add(open_model(adapter).info.identity)
    save_llama(copy, seed=1)
    assert len(seen | {open_model(adapter).info.identity}) == 4


def test_a_missing_base_is_named(llama, tmp_path):
    save_adapter(llama, tmp_path)
    edit_json(tmp_path / "adapter_config.json", base_model_name_or_path=str(tmp_path / "gone"))
    with pytest.raises(ModelError, match=r"needs its base.*gone.*base_model_name_or_path"):
        open_model(tmp_path)


def test_an_adapter_that_lacks_weights_is_refused(llama, tmp_path):
    save_adapter(llama, tmp_path)
    edit_json(tmp_path / "adapter_config.json", target_modules=["q_proj", "k_proj"])
    with pytest.raises(ModelError, match="missing adapter keys"):
        open_model(tmp_path).load([])


@pytest.mark.parametrize(
    "settings",
    [
        {"use_dora": True},
        {"modules_to_save": ["embed_tokens", "lm_head"]},
        {"target_modules": ["embed_tokens", "lm_head"]},
        {"trainable_token_indices": [70, 71]},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::UserWarning:peft")
def test_other_kinds_of_lora_are_taken_whole(llama, tmp_path, settings):
    model = save_adapter(llama, tmp_path, LoraConfig(**LORA | settings))
    expected = stock_replies(llama, TEXTS[:2], model=model)
    assert replies(open_model(tmp_path, raw=True), TEXTS[:2]) == expected


def test_a_folder_with_an_adapter_and_a_whole_model_is_refused(llama, tmp_path):
    save_adapter(llama, tmp_path).merge_and_unload().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=r"both an adapter and a whole model.*adapter_\* files"):
        open_model(tmp_path)


def test_an_adapter_for_a_deeper_base_is_refused(llama, tmp_path):
    deep = save_model(tmp_path / "deep", "llama", **LLAMA_SHAPE | {"num_hidden_layers": 4})
    save_adapter(deep, tmp_path / "adapter")
    edit_json(tmp_path / "adapter/adapter_config.json", base_model_name_or_path=str(llama))
    with pytest.raises(ModelError, match=r"layers\.2.*would be dropped"):
        open_model(tmp_path / "adapter").load([])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target_modules": ["q_proj"]}, "v_proj.*would be dropped"),
        ({"modules_to_save": ["lm_head"]}, "lacks the weights.*lm_head"),
        ({"task_type": "SEQ_CLS"}, "trained for SEQ_CLS"),
        ({"r": 4}, "size mismatch"),
    ],
)
def test_an_adapter_whose_config_does_not_fit_it_is_refused(llama, tmp_path, change, message):
    save_adapter(llama, tmp_path)
    edit_json(tmp_path / "adapter_config.json", **change)
    with pytest.raises(ModelError, match=message):
        open_model(tmp_path).load([])


@pytest.fixture
def larger_tokenizer(tmp_path):
    tokenizer = byte_tokenizer()
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    tokenizer.save_pretrained(tmp_path / "adapter")
    return tokenizer


@pytest.mark.parametrize(("base_rows", "padding"), [(-1, 0), (-1, 40), (40, 0)])
def test_an_adapter_brings_its_own_number_of_embeddings(
    tmp_path, larger_tokenizer, base_rows, padding
):
    size, folder = len(larger_tokenizer), tmp_path / "adapter"
    base = save_model(tmp_path / "base", "llama", **LLAMA_SHAPE, vocab_size=size + base_rows)
    model = save_adapter(base, folder, rows=size + padding, save_embedding_layers=True)
    texts = ["a<pad>b", TEXTS[0]]
    assert replies(open_model(folder, raw=True), texts) == stock_replies(folder, texts, model=model)


def test_a_new_token_that_was_saved_without_its_embedding_is_an_error(
    llama, tmp_path, larger_tokenizer
):
    folder = tmp_path / "adapter"
    save_adapter(llama, folder, rows=len(larger_tokenizer), save_embedding_layers=False)
    without, holding = run(open_model(folder, raw=True), ["ab", "a<pad>b"])
    assert without.finish
    assert "no embedding for the prompt's token '<pad>'" in str(holding)


def test_an_adapters_template_is_used_without_a_tokenizer_of_its_own(llama, tmp_path):
    save_adapter(llama, tmp_path)
    (tmp_path / "chat_template.jinja").write_text("[{{ messages[-1].content }}]")
    assert open_model(tmp_path).prepare(ask("Hi")).text == "[Hi]"
