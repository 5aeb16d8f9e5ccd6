"""Ollama's own API, used in place of its OpenAI one.

That one cuts a long prompt silently, takes no repetition penalty, and wraps a raw prompt in the
chat template.
"""

from collections.abc import Iterable

from reasoncheck.core.errors import ModelError
from reasoncheck.core.row import Json
from reasoncheck.models.servers.completion import Completion, count, read_finish
from reasoncheck.models.servers.connection import Connection, FailedError
from reasoncheck.models.servers.dialect import merged

GREETING = "Ollama is running"
OFF = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0}
OFF |= {"frequency_penalty": 0.0, "presence_penalty": 0.0}
_BESIDE_THE_OPTIONS = {"model", "messages", "prompt", "options", "think", "format"}
_BESIDE_THE_OPTIONS |= {"keep_alive", "truncate", "shift"}
_WHOLE_OR_NOTHING = {"stream": False, "truncate": False, "shift": False}
_OWN_NAMES = {"max_tokens": "num_predict", "reasoning_effort": "think"}
_THINKING_ARGUMENTS = ("enable_thinking", "thinking", "think", "reasoning_effort")


def own_body(layers: Iterable[Json]) -> Json:
    """From the layers of a request in OpenAI's API, of which the later count."""
    body = merged(_WHOLE_OR_NOTHING, *map(_in_own_layout, layers))
    # With "think" off, it leaves the markers of thinking in what a raw prompt's model writes.
    return body | {"raw": True, "think": False} if "prompt" in body else body


async def complete(connection: Connection, root: str, body: Json) -> Completion:
    def read(data: Json) -> Completion:
        message = data["message"] if isinstance(data.get("message"), dict) else data
        content, reasoning = message.get("content", data.get("response")), message.get("thinking")
        if not isinstance(content, str) or "done" not in data:
            raise FailedError(f"the server's answer is unfinished: {connection.quote(data)}.")
        reply = Completion(content, str(reasoning or ""), read_finish(data.get("done_reason")))
        if not data["done"]:
            return reply.as_aborted_loop()
        return reply.counted(data.get("prompt_eval_count"), data.get("eval_count"))

    path = f"{root}/api/{'generate' if 'prompt' in body else 'chat'}"
    reply = await connection.fetch(path, body, read)
    reply.require_room(reply.reply_tokens, count(body["options"].get("num_predict")) or 0)
    return reply


def _in_own_layout(fields: Json) -> Json:
    """Ollama would pass over a sampling field that is not among its options, without a word."""
    named = {_OWN_NAMES.get(name, name): value for name, value in fields.items()}
    if arguments := named.pop("chat_template_kwargs", None):
        named["think"] = _think(arguments)
    if named.get("think") == "none":
        named["think"] = False
    beside = {name: named.pop(name) for name in named.keys() & _BESIDE_THE_OPTIONS}
    given = beside.get("options")
    return {**beside, "options": named | (given if isinstance(given, dict) else {})}


def _think(arguments: Json) -> object:
    if unknown := sorted(set(arguments) - set(_THINKING_ARGUMENTS)):
        raise ModelError(
            f"Ollama cannot pass {', '.join(unknown)} to its template. "
            "In --rc-template-kwargs, give it only enable_thinking or reasoning_effort."
        )
    given = [arguments[name] for name in _THINKING_ARGUMENTS if name in arguments]
    return all(given) and given[-1]
