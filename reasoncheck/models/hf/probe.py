"""Checking a fast path on the loaded model itself, before any case relies on it."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from reasoncheck.models.hf.placement import input_device
from reasoncheck.models.hf.reply import Reply

_TEXT = (
    "Every wumpus is a tumpus, and each tumpus is small and red. Sam is a wumpus. Which film came "
    "out first, The Long Road or A Winter in Oslo? The older of the two was made in 1951."
)
# Of the logits' spread. Rounding stays far below these, and a wrong position or mask far above.
_TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}


class _Scripted:
    """Stands in for a `Reply`, following a script and keeping the logits that it is shown."""

    def __init__(self, prompt: list[int], script: list[int]) -> None:
        self.prompt, self.script, self.max_tokens = prompt, script, len(script)
        self.tokens: list[int] = []
        self.logits: list[Tensor] = []
        self.finish: str | None = None

    def advance(self, logits: Tensor, best: int) -> int:
        self.logits.append(logits.float().cpu())
        self.tokens.append(self.script[len(self.tokens)])
        self.finish = "length" if len(self.tokens) == self.max_tokens else None
        return self.tokens[-1]


def agrees(model: Any, tokenizer: Any, generate: Callable[[Sequence[Reply]], None]) -> bool:
    """Whether `generate` sees the logits that the stock model gives each prompt alone.

    The prompts differ in length, share a prefix, quote themselves and finish at different times.
    """
    text = (tokenizer.encode(_TEXT) * 2)[:44]
    replies = [
        _Scripted(text[:18] + text[34:37], text[40:42]),
        _Scripted(text[:30], text[20:25]),
        _Scripted(text[:24] + text[38:40], text[2:5]),
    ]
    generate(cast(list[Reply], replies))
    for reply in replies:
        tokens = torch.tensor([reply.prompt + reply.script[:-1]], device=input_device(model))
        wanted = model(input_ids=tokens).logits[0, -reply.max_tokens :].float().cpu()
        gap = (torch.stack(reply.logits) - wanted).std(dim=-1) / wanted.std(dim=-1)
        if not (gap < _TOLERANCE.get(model.dtype, 0)).all():
            return False
    return True
