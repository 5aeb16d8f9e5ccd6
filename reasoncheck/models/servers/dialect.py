"""Which fields of OpenAI's API one server takes."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.row import Json
from reasoncheck.models.servers.connection import RefusedError

# What turns off each setting that a server may default differently, then other spellings of off.
_OFF: dict[str, tuple[float, ...]] = {
    "top_p": (1.0,),
    "top_k": (-1, 0),
    "min_p": (0.0,),
    "frequency_penalty": (0.0,),
    "presence_penalty": (0.0,),
    "repetition_penalty": (1.0,),  # vLLM, SGLang
    "repeat_penalty": (1.0,),  # llama.cpp, LM Studio
    "dry_multiplier": (0.0,),
    "xtc_probability": (0.0,),
    "typical_p": (1.0,),
    "top_n_sigma": (-1.0,),
    "dynatemp_range": (0.0,),
    "mirostat": (0,),
    "ignore_eos": (False,),
    "skip_special_tokens": (False,),  # vLLM, SGLang: many markers of thinking are such tokens
    "spaces_between_special_tokens": (False,),
}
_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}


@dataclass(frozen=True)
class Dialect:
    """`asked` holds the user's settings, which are always sent, and `off` turns the others off."""

    asked: Json
    off: dict[str, float]
    limit_name: str
    sends_seed: bool

    @classmethod
    def of(cls, options: ModelOptions) -> "Dialect":
        asked: Json = {"temperature": options.temperature}
        if options.is_sampled and options.top_p < 1:
            asked["top_p"] = options.top_p
        if options.is_sampled and options.top_k:
            asked["top_k"] = options.top_k
        if options.template_kwargs and not options.raw:
            asked["chat_template_kwargs"] = options.template_kwargs
        given = {**asked, **(options.request_fields or {})}
        off = {name: values[0] for name, values in _OFF.items() if name not in given}
        limit_name = "max_completion_tokens" if given.get("max_completion_tokens") else "max_tokens"
        return cls(asked, off, limit_name, options.is_sampled)

    def without(self, name: str) -> "Dialect":
        return replace(self, off={key: value for key, value in self.off.items() if key != name})


async def negotiate(
    refused: Dialect, refusal_of: Callable[[Dialect], Awaitable[RefusedError | None]]
) -> tuple[Dialect, list[str]]:
    """The most of a dialect that the server takes, and the fields that were left out.

    It is found by trial, since a server's messages may name any field or none. Only the seed, or a
    field that is set to off, is ever left out. Raises the refusal if that is not enough.
    """
    dialect = replace(refused, off={})
    while refusal := await refusal_of(dialect):
        # A server that ignored the newer name would write with no limit, so it must ask for it.
        if "max_completion_tokens" in str(refusal) and dialect.limit_name == "max_tokens":
            dialect = replace(dialect, limit_name="max_completion_tokens")
        elif re.search(r"(?i)\bstream", str(refusal)) and "stream" not in dialect.asked:
            dialect = replace(dialect, asked={**dialect.asked, **_STREAMED})
        elif dialect.sends_seed:
            dialect = replace(dialect, sends_seed=False)
        else:
            raise refusal
    for name in refused.off:
        for value in _OFF[name]:
            trial = replace(dialect, off={**dialect.off, name: value})
            if not await refusal_of(trial):
                dialect = trial
                break
    left_out = [name for name in refused.off if name not in dialect.off]
    return dialect, left_out if dialect.sends_seed == refused.sends_seed else [*left_out, "seed"]
