"""Tiny random models with a byte-level tokenizer, built offline in a fraction of a second.

Every byte is one token. Weights are drawn wide, so that replies depend on the whole prompt and
near ties are rare.
"""

from pathlib import Path

BOS, EOS = "<s>", "</s>"
ROLES = ("<|system|>", "<|user|>", "<|assistant|>")
CHAT_TEMPLATE = (
    "{{ bos_token }}"
    "{% for message in messages %}"
    "<|{{ message['role'] }}|>{{ message['content'] }}{{ eos_token }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>"
    "{% if enable_thinking is defined and enable_thinking %}<think>\n{% endif %}"
    "{% endif %}"
)
LLAMA_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 8192,
}


def byte_tokenizer(*, adds_bos=True, chat_template=True):
    """`chat_template` is True for the usual one, False for none, or a template's text."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    symbols = [BOS, EOS, *ROLES, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({symbol: at for at, symbol in enumerate(symbols)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens([BOS, EOS, *ROLES])
    if adds_bos:
        core.post_processor = processors.TemplateProcessing(f"{BOS} $A", special_tokens=[(BOS, 0)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, bos_token=BOS, eos_token=EOS)
    if chat_template:
        tokenizer.chat_template = CHAT_TEMPLATE if chat_template is True else chat_template
    return tokenizer


def save_model(folder, model_type, *, seed=0, tokenizer=None, **config):
    """Save any causal architecture of transformers, and return the folder as a Path."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = tokenizer or byte_tokenizer()
    defaults = {
        "vocab_size": len(tokenizer),
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": None,
        "initializer_range": 0.2,
        "tie_word_embeddings": False,
    }
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(
            AutoConfig.for_model(model_type, **defaults | config)
        )
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def save_llama(folder, *, seed=0, chat_template=True):
    """Rotary positions, 8,192 of them, and a tokenizer that adds a BOS."""
    tokenizer = byte_tokenizer(chat_template=chat_template)
    return save_model(folder, "llama", seed=seed, tokenizer=tokenizer, **LLAMA_SHAPE)


def save_gpt2(folder, *, seed=0):
    """Learned positions, 1,024 of them, with no BOS and no chat template."""
    tokenizer = byte_tokenizer(adds_bos=False, chat_template=False)
    shape = {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 1024}
    return save_model(folder, "gpt2", seed=seed, tokenizer=tokenizer, **shape)
