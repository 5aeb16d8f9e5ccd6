"""Sending each reply down the fastest path that is right for the model and the prompt."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor
from transformers import LogitsProcessorList, StoppingCriteriaList

from reasoncheck.core.errors import first_line
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.batching import Budget
from reasoncheck.models.hf.architecture import Architecture
from reasoncheck.models.hf.packed import PackedGenerator
from reasoncheck.models.hf.placement import input_device
from reasoncheck.models.hf.reply import TorchReply, advance_all, best_tokens

_PATHS = ("packed", "padded", "single")
_BYTES_A_SCORE = 12  # the scores, their masked copy and their softmax, which is in float32
_TEXT = (
    "Every wumpus is a tumpus, and each tumpus is small and red. Sam is a wumpus. Which film came "
    "out first, The Long Road or A Winter in Oslo? The older of the two was made in 1951."
)
# Of the logits' spread. Rounding stays far below these, and a wrong position or mask far above.
_TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}


def generate_plainly(model: Any, replies: Sequence[TorchReply]) -> None:
    """Finish the replies as one left-padded batch. `generate` supplies logits and nothing else."""

    def choose(_tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        going = [row for row, reply in enumerate(replies) if not reply.finish]
        chosen = [0] * len(replies)
        tokens = advance_all([replies[row] for row in going], logits, going, best_tokens(logits))
        for row, token in zip(going, tokens, strict=True):
            chosen[row] = token
        forced = torch.full_like(logits, -torch.inf)
        forced[range(len(chosen)), chosen] = 0
        return forced

    def finished(tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return torch.tensor([reply.finish is not None for reply in replies], device=tokens.device)

    model.generate(
        **padded_inputs([reply.prompt for reply in replies], input_device(model)),
        max_new_tokens=max(reply.max_tokens for reply in replies),
        do_sample=False,
        use_cache=True,
        logits_processor=LogitsProcessorList([choose]),
        stopping_criteria=StoppingCriteriaList([finished]),
    )


def padded_inputs(prompts: Sequence[Sequence[int]], device: torch.device) -> dict[str, Any]:
    """`generate` derives position ids from the mask, so that padding shifts no token."""
    width = max(map(len, prompts))
    tokens = [[prompt[0]] * (width - len(prompt)) + list(prompt) for prompt in prompts]
    mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
    return {
        "input_ids": torch.tensor(tokens, device=device),
        "attention_mask": torch.tensor(mask, device=device),
    }


class _Scripted:
    """Stands in for a `TorchReply`, following a script and keeping the logits that it is shown."""

    def __init__(self, prompt: list[int], script: list[int]) -> None:
        self.prompt, self.script, self.max_tokens = prompt, script, len(script)
        self.room, self.options = len(script), ModelOptions()
        self.tokens: list[int] = []
        self.logits: list[Tensor] = []
        self.finish: str | None = None

    def advance(self, logits: Tensor, best: int) -> int:
        self.logits.append(logits.float().cpu())
        self.tokens.append(self.script[len(self.tokens)])
        self.room -= 1
        self.finish = "length" if len(self.tokens) == self.max_tokens else None
        return self.tokens[-1]


def agrees(model: Any, tokenizer: Any, generate: Callable[[Sequence[TorchReply]], None]) -> bool:
    """Whether `generate` sees the logits that the stock model gives each prompt alone.

    The prompts differ in length, share a prefix, quote themselves and finish at different times.
    """
    text = (tokenizer.encode(_TEXT) * 2)[:44]
    replies = [
        _Scripted(text[:18] + text[34:37], text[40:42]),
        _Scripted(text[:30], text[20:25]),
        _Scripted(text[:24] + text[38:40], text[2:5]),
    ]
    generate(cast(list[TorchReply], replies))
    for reply in replies:
        tokens = torch.tensor([reply.prompt + reply.script[:-1]], device=input_device(model))
        wanted = model(input_ids=tokens).logits[0, -reply.max_tokens :].float().cpu()
        gap = (torch.stack(reply.logits) - wanted).std(dim=-1) / wanted.std(dim=-1)
        if not (gap < _TOLERANCE.get(model.dtype, 0)).all():
            return False
    return True


class Router:
    """The packed path where it is verified, else padded batches, else one prompt at a time."""

    def __init__(
        self,
        model: Any,
        architecture: Architecture,
        tokenizer: Any,
        budget: Budget,
        *,
        reference: bool,
        copy_weights: bool,
    ) -> None:
        self._model, self._architecture, self._tokenizer = model, architecture, tokenizer
        self.budget = budget
        self._why_not: dict[str, str | None] = {}
        self._taken: set[str] = set()
        self._packed: PackedGenerator | None = None
        self._reach = 0.0
        if reference or architecture.is_wrapped:
            why = "the reference mode is on" if reference else "its adapter alters the prompt"
            self._why_not = {"packed": why, "padded": why}
        elif getattr(model, "_is_stateful", False) or not architecture.only_attends:
            self._why_not["packed"] = "it has layers that keep a state"
        elif architecture.remote:
            self._why_not["packed"] = "it runs code from outside transformers"
        else:
            try:
                packed = PackedGenerator(model, budget, copy_weights=copy_weights)
                if self._verify("packed", packed.generate):
                    packed.forget()
                    self._packed, self._reach = packed, architecture.reach(packed.windows)
            except Exception as error:
                self._why_not["packed"] = first_line(error)

    @property
    def details(self) -> dict[str, str]:
        """The paths that replies have taken, or that a short one would, and why."""
        taken = [path for path in _PATHS if path in self._taken] or [self.path_for(1)]
        why = self._why_not
        reasons = ["it gives the stock model's logits"]
        if taken != ["packed"]:
            past = f"it is not exact past {self._reach:,.0f} tokens"
            reasons = [f"not packed: {why['packed'] or past}"]
        if "single" in taken and why.get("padded") != why["packed"]:
            reasons.append(f"not padded: {why.get('padded') or 'positions depend on the batch'}")
        return {"path": ", ".join(taken), "path_reason": "; ".join(reasons)}

    def path_for(self, span: int) -> str:
        """Where a prompt and reply of `span` tokens go: "packed", "padded" or "single"."""
        if span <= self._reach:
            return "packed"
        padded = partial(generate_plainly, self._model)
        fits = span <= self._architecture.rope_switch
        return "padded" if fits and self._verify("padded", padded) else "single"

    @torch.no_grad()
    def generate(self, replies: Sequence[TorchReply]) -> None:
        paths: dict[str, list[TorchReply]] = {path: [] for path in _PATHS}
        for reply in replies:
            paths[self.path_for(len(reply.prompt) + reply.max_tokens)].append(reply)
        self._taken.update(path for path in _PATHS if paths[path])
        self.budget.tried = 0
        if self._packed and paths["packed"]:
            self._packed.generate(paths["packed"])
        for group in [*self._padded_groups(paths["padded"]), *([one] for one in paths["single"])]:
            self.budget.tried = len(group) * self._padded_cost(group[-1]) if group[1:] else 0
            generate_plainly(self._model, group)
        self.budget.tried = 0

    def forget(self) -> None:
        if self._packed:
            self._packed.forget()

    def _padded_groups(self, replies: list[TorchReply]) -> list[list[TorchReply]]:
        """A padded batch shares nothing, and runs every row for as long as its longest."""
        groups: list[list[TorchReply]] = []
        for reply in sorted(replies, key=lambda reply: (reply.max_tokens, len(reply.prompt))):
            rows = min(self.budget.rows, self.budget.tokens // self._padded_cost(reply))
            if groups and len(groups[-1]) < rows and groups[-1][0].max_tokens == reply.max_tokens:
                groups[-1].append(reply)
            else:
                groups.append([reply])
        return groups

    def _padded_cost(self, reply: TorchReply) -> int:
        """In stored tokens. Eager attention also holds a score for every two tokens of a prompt."""
        architecture, length = self._architecture, len(reply.prompt)
        eager = architecture.text._attn_implementation == "eager"
        scores = architecture.heads * length**2 if eager else 0
        token_bytes = architecture.cache_width * self._model.dtype.itemsize
        return int(length + reply.max_tokens + scores * _BYTES_A_SCORE // token_bytes)

    @torch.no_grad()
    def _verify(self, path: str, generate: Callable[[Sequence[TorchReply]], None]) -> bool:
        if path not in self._why_not:
            try:
                right = agrees(self._model, self._tokenizer, generate)
                self._why_not[path] = None if right else "it changes the logits"
            except Exception as error:  # whatever the cause, the slower path is still right
                self._why_not[path] = first_line(error)
        return self._why_not[path] is None
