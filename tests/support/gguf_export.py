"""Exporting a Llama folder with a byte-level BPE tokenizer as GGUF, and quantizing it."""

import ctypes
import json
from pathlib import Path


def export_gguf(
    folder, path, *, dtype="float32", add_bos=False, template=True, split_tensors=0, amend=None
):
    """Write `path` and return it; with `split_tensors`, write parts and return the first.

    `template` is True for the folder's own chat template, None for none, or a template's text.
    `amend` is called with the writer, to add to the file.
    """
    import gguf
    from safetensors.torch import load_file

    folder = Path(folder)
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama", split_max_tensors=split_tensors)
    add_shape(writer, config)
    writer.add_file_type(int(dtype == "float16"))
    add_tokenizer(writer, folder, config)
    writer.add_add_bos_token(add_bos)
    if text := (_template(folder) if template is True else template):
        writer.add_chat_template(text)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):
            # transformers rotates each half of a head, and llama.cpp rotates neighbours.
            halves = weights.reshape(count, 2, -1, weights.shape[-1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        stored = weights.astype(dtype if weights.ndim > 1 else "float32")
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    if amend:
        amend(writer)
    return write_file(writer, path)


def write_file(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(Path(path))[0]


def quantize(source, target):
    """Write `source` as Q4_K_M, and return `target`."""
    import llama_cpp

    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(params)):
        raise RuntimeError(f"llama.cpp could not quantize {source}")
    return target


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def add_tokenizer(writer, folder, config):
    import gguf

    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    kinds = gguf.TokenType
    tokens = [(f"[unused {index}]", kinds.UNUSED) for index in range(config["vocab_size"])]
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index] = (text, kinds.NORMAL)
    for added in tokenizer["added_tokens"]:
        kind = kinds.CONTROL if added["special"] else kinds.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    merges = tokenizer["model"]["merges"] or ["unused merge"]  # llama.cpp insists on one
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def _template(folder):
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text(encoding="utf-8")
    settings = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
    return settings.get("chat_template")
