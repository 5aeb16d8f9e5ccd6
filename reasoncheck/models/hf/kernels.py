"""Attention over part of the keys, in a form that can be joined with the other parts."""

from typing import NamedTuple

import torch
from torch import Tensor

_FUSED_ON_CPU = getattr(torch.ops.aten, "_scaled_dot_product_flash_attention_for_cpu", None)


class Part(NamedTuple):
    """Attention's output, and for each query the log of its softmax's denominator."""

    output: Tensor
    log_total: Tensor


def attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float) -> Part:
    """Tensors are (rows, heads, tokens, size), and `mask` is added to the scores."""
    if _FUSED_ON_CPU and query.device.type == "cpu" and keys.shape[-1] == values.shape[-1]:
        return Part(*_FUSED_ON_CPU(query, keys, values, attn_mask=mask, scale=scale))
    # Fused kernels never round the scores, which large key biases make too large for 16 bits.
    scores = (query.float() * scale) @ keys.float().transpose(-1, -2)
    if mask is not None:
        scores += mask
    return Part(scores.softmax(dim=-1).to(values.dtype) @ values, scores.logsumexp(dim=-1))


def join(first: Part, second: Part) -> Tensor:
    """What attention over both parts' keys together would have given."""
    share = (second.log_total - first.log_total).sigmoid().unsqueeze(-1)
    return first.output.float().lerp(second.output.float(), share).to(first.output.dtype)
