"""Tiny random GGUF models whose memory is not a plain cache, with the tokenizer of a folder."""

import json

from tests.support.gguf_export import add_shape, add_tokenizer, write_file


def export_mamba(folder, path):
    """Recurrent: it cannot give a token back."""
    import numpy as np

    writer = _start(folder, path, "mamba", layers=1)
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(64)
    writer.add_ssm_state_size(16)
    writer.add_ssm_time_step_rank(8)
    shapes = {
        "attn_norm.weight": (32,),
        "ssm_in.weight": (128, 32),
        "ssm_conv1d.weight": (64, 4),
        "ssm_conv1d.bias": (64,),
        "ssm_x.weight": (40, 64),
        "ssm_dt.weight": (64, 8),
        "ssm_dt.bias": (64,),
        "ssm_d": (64,),
        "ssm_out.weight": (32, 64),
    }
    _add_random(writer, {f"blk.0.{name}": shape for name, shape in shapes.items()})
    writer.add_tensor("blk.0.ssm_a", np.full((64, 16), -0.01, "float32"))  # slow to forget
    return write_file(writer, path)


def export_gemma3(folder, path):
    """Five layers in six see only the last 16 tokens."""
    writer = _start(folder, path, "gemma3", layers=6)
    writer.add_sliding_window(16)
    shapes = {
        **dict.fromkeys(("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"), (32,)),
        **dict.fromkeys(("attn_q_norm", "attn_k_norm"), (8,)),
        **dict.fromkeys(("attn_q", "attn_output"), (32, 32)),
        **dict.fromkeys(("attn_k", "attn_v"), (16, 32)),
        **dict.fromkeys(("ffn_gate", "ffn_up"), (64, 32)),
        "ffn_down": (32, 64),
    }
    layers = {f"blk.{n}.{name}.weight": shape for n in range(6) for name, shape in shapes.items()}
    _add_random(writer, layers)
    return write_file(writer, path)


def _start(folder, path, architecture, layers):
    import gguf

    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, architecture)
    add_shape(writer, config | {"num_hidden_layers": layers})
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    add_tokenizer(writer, folder, config)
    table = (config["vocab_size"], 32)
    ends = {"token_embd.weight": table, "output.weight": table, "output_norm.weight": (32,)}
    _add_random(writer, ends)
    return writer


def _add_random(writer, shapes):
    import numpy as np

    random = np.random.default_rng(len(shapes))
    for name, shape in shapes.items():
        writer.add_tensor(name, random.normal(0, 0.5, shape).astype("float32"))
