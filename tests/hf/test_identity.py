"""A model's identity follows its content, so a cache never serves another checkpoint's outputs."""

import os

import pytest
from transformers import AutoModelForCausalLM

from reasoncheck.core.errors import ModelError
from tests.hf.running import TEXTS, edit_json, edit_weights, open_model, run
from tests.support.tiny_models import save_llama


def identity(folder, **options):
    return open_model(folder, **options).info.identity


def flip_last_bit(path):
    """In place, keeping the size and the time of modification."""
    before = path.stat()
    data = bytearray(path.read_bytes())
    data[-4] ^= 1
    with path.open("r+b") as file:
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_copy_with_a_trainers_other_files_is_the_same_model(llama, copy):
    (copy / "optimizer.pt").write_bytes(b"state")
    (copy / "trainer_state.json").write_text("{}")
    assert identity(copy) == identity(llama) is not None


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: save_llama(folder, seed=1),
        lambda folder: flip_last_bit(folder / "model.safetensors"),
        lambda folder: edit_json(folder / "config.json", rms_norm_eps=0.1),
        lambda folder: edit_json(folder / "generation_config.json", eos_token_id=[1, 9]),
        lambda folder: edit_json(folder / "tokenizer.json", post_processor=None),
    ],
    ids=["retrained", "one bit", "config", "end tokens", "tokenizer"],
)
def test_a_change_in_the_folder_changes_it(copy, change):
    before = identity(copy)
    change(copy)
    assert identity(copy) != before


def test_every_shard_counts(llama, copy):
    (copy / "model.safetensors").unlink()
    AutoModelForCausalLM.from_pretrained(llama).save_pretrained(copy, max_shard_size="40KB")
    sharded, whole = open_model(copy), open_model(llama)
    assert run(sharded, TEXTS) == run(whole, TEXTS)
    assert sharded.info.parameters == whole.info.parameters == whole.model.num_parameters()
    last = max(copy.glob("model-*.safetensors"))
    flip_last_bit(last)
    assert identity(copy) != sharded.info.identity
    last.unlink()
    with pytest.raises(ModelError, match=f"lacks the weights file {last.name}"):
        open_model(copy)


def test_options_that_change_the_arithmetic_change_it(llama):
    variants = [{}, {"dtype": "bfloat16"}, {"reference": True}, {"raw": True}]
    assert len({identity(llama, **options) for options in variants}) == len(variants)
    assert identity(llama, dtype="float32") == identity(llama)


def test_weights_that_change_before_they_load_end_the_run(copy):
    backend = open_model(copy)
    edit_weights(copy, lambda weights: weights["lm_head.weight"].neg_())
    with pytest.raises(ModelError, match="changed during the run"):
        backend.load([])


def test_loaded_weights_may_be_removed_but_not_overwritten(copy):
    backend = open_model(copy)
    expected = run(backend, TEXTS)
    weights = copy / "model.safetensors"
    with weights.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        last = file.read()
        file.seek(-4, os.SEEK_END)
        file.write(last)
    with pytest.raises(ModelError, match="changed during the run"):
        run(backend, TEXTS)
    weights.unlink()
    assert run(backend, TEXTS) == expected
