"""Options that say which model runs, and how it is prompted and decoded."""

import json
import os
import re
from dataclasses import dataclass

from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import number, option, whole_number
from reasoncheck.core.row import Json

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _json_object(text: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ValueError('give a JSON object, as in {"enable_thinking": false}')
    return value


def _request_fields(text: str) -> Json:
    try:
        fields = _json_object(text)
    except ValueError as error:  # the usual message quotes the text, which may hold a key
        raise UsageError(f"--rc-request-fields is not valid: {error}.") from None
    for name in ("messages", "prompt"):
        if name in fields:
            raise UsageError(f'--rc-request-fields cannot replace "{name}". Leave it out.')
    for name in ("stream", "echo"):
        if fields.get(name):
            raise UsageError(f'--rc-request-fields cannot turn "{name}" on. Leave it out.')
    if fields.get("model"):
        raise UsageError('--rc-request-fields cannot set "model". Use --rc-served-model.')
    return fields


def _variable_name(text: str) -> str:
    """Anything else may be the key itself, so it is neither quoted nor kept among the settings."""
    if text not in os.environ and not re.fullmatch("[A-Z_][A-Z0-9_]*", text):
        raise UsageError(
            "--rc-api-key-env names no environment variable. "
            "Put the key in one, and give its name, as in --rc-api-key-env=MY_KEY."
        )
    return text


@dataclass(frozen=True)
class ModelOptions:
    model: str = option(
        DEFAULT_MODEL,
        "a hub id or folder, FILE.gguf, owner/repo:FILE.gguf, openai:URL or kobold:URL",
        metavar="SPEC",
        path="if_exists",
    )
    revision: str | None = option(
        None, "the hub revision, or your name for a server's weights", metavar="NAME"
    )
    served_model: str | None = option(None, "the model name to send to a server", metavar="NAME")

    system: str | None = option(None, "a system prompt", metavar="TEXT")
    template_kwargs: Json | None = option(
        None, "arguments for the chat template", metavar="JSON", parse=_json_object
    )
    raw: bool = option(False, "do not use the chat template")
    max_tokens: int | None = option(
        None,
        "the token limit of a reply (default: each check's own)",
        metavar="N",
        parse=whole_number(1),
    )
    temperature: float = option(
        0.0, "sample at this temperature; 0 is greedy", metavar="T", parse=number(0)
    )
    top_p: float = option(1.0, "nucleus sampling", metavar="P", parse=number(0, 1))
    top_k: int = option(0, "top-k sampling; 0 is off", metavar="K", parse=whole_number(0))
    seed: int = option(0, "the seed for sampling", metavar="N", parse=whole_number(0))

    device: str = option("auto", "cpu, cuda, cuda:N or mps", metavar="NAME")
    dtype: str = option(
        "auto",
        "the type that weights are computed in",
        choices=("auto", "float32", "bfloat16", "float16"),
    )
    device_map: str | None = option(None, "spread a model over devices, as in auto", metavar="MAP")
    trust_remote_code: bool = option(False, "run the code in the model's repository")
    batch_tokens: int | None = option(
        None, "the token budget of a batch (default: by device)", metavar="N", parse=whole_number(1)
    )
    reference: bool = option(False, "one prompt at a time, with every fast path off")
    gpu_layers: int = option(
        -1,
        "layers of a GGUF model to put on the GPU; -1 is all",
        metavar="N",
        parse=whole_number(-1),
    )

    concurrency: int | None = option(
        None,
        "requests in flight (default: as many as a server has room for, and 1 for a function)",
        metavar="N",
        parse=whole_number(1),
    )
    timeout: float = option(
        300.0, "seconds to wait for a server's reply", metavar="SECONDS", parse=number(0.01)
    )
    retries: int = option(
        4, "further tries of a failed server request", metavar="N", parse=whole_number(0)
    )
    api_key_env: str | None = option(
        None,
        "the environment variable that holds a server's key (default: OPENAI_API_KEY, for OpenAI "
        "and this machine only)",
        metavar="NAME",
        parse=_variable_name,
    )

    replicas: int | None = option(
        None, "run N replicas of the model on Ray", metavar="N", parse=whole_number(1)
    )
    ray_address: str | None = option(
        None, "the Ray cluster to join (default: start a local one)", metavar="ADDRESS"
    )

    request_fields: Json | None = option(
        None,
        "fields to merge into each request to a server; null removes one",
        metavar="JSON",
        parse=_request_fields,
    )

    @property
    def key_variable(self) -> str:
        """The environment variable in which a server's key is looked for."""
        return self.api_key_env or "OPENAI_API_KEY"

    @property
    def is_sampled(self) -> bool:
        """Whether replies may vary. With the temperature left out, a server uses its own."""
        return bool((self.request_fields or {}).get("temperature", self.temperature) != 0)
