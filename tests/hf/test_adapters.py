"""A PEFT adapter runs over the base model that it names."""

import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from transformers import AutoModelForCausalLM

from reasoncheck.core.errors import ModelError
from tests.hf.running import TEXTS, edit_json, open_model, replies, stock_replies
from tests.support.tiny_models import save_llama

LORA = {
    "task_type": "CAUSAL_LM",
    "target_modules": ["q_proj", "v_proj"],
    "init_lora_weights": False,
}


def save_adapter(base, folder, config=None, seed=0):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        stock = AutoModelForCausalLM.from_pretrained(str(base))
        model = get_peft_model(stock, config or LoraConfig(**LORA)).eval()
    model.save_pretrained(folder)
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
