"""The fields of a request: which of ours one server takes, and `--rc-request-fields`."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from reasoncheck.core.digest import digest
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
LARGEST_SEED = 999_999  # KoboldCpp's, and no server takes fewer
_SEED = re.compile(r"(.*[_.-])?(?i:seed)|.*Seed")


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


def merged(body: Json, *layers: Json) -> Json:
    """`body` with each layer merged in, at every depth. A null removes its field."""
    result = dict(body)
    for name, value in (field for layer in layers for field in layer.items()):
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict):
            result[name] = merged(old if isinstance(old := result.get(name), dict) else {}, value)
        else:
            result[name] = value
    return result


def reseeded(fields: Json | None, text: str, sample: int) -> tuple[Json, list[int]]:
    """The fields for one sample of a prompt, and the seeds that replace the user's in them.

    The first sample gets the user's seeds as they are. Each later one gets its own, made from them.
    """
    seeds: list[int] = []

    def renewed(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renewed(key, inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [renewed(name, inner) for inner in value]
        # A negative seed asks the server for a random one.
        if sample and _SEED.fullmatch(name) and str(value)[:1].isdecimal():
            seeds.append(1 + (int(digest(value, text), 16) + sample) % LARGEST_SEED)
            return str(seeds[-1]) if isinstance(value, str) else seeds[-1]
        return value

    return renewed("", fields or {}), seeds
