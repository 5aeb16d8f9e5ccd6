"""Ollama's own API, used in place of its OpenAI one.

That one cuts a long prompt silently, takes no repetition penalty, and wraps a raw prompt in the
chat template.
"""

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate
from reasoncheck.core.row import Json
from reasoncheck.models.decoding import sampling_seed
from reasoncheck.models.servers.begun import Continuing
from reasoncheck.models.servers.completion import (
    Completion,
    aborted_loop,
    check_reply_had_room,
    count,
    counted,
    read_finish,
)
from reasoncheck.models.servers.connection import Connection, FailedError
from reasoncheck.models.servers.fields import merged, reseeded

GREETING = "Ollama is running"
WAYS_TO_CONTINUE = (Continuing({}, {"think": False}), Continuing({}, {}))
_BESIDE_THE_OPTIONS = ("options", "think", "format", "keep_alive", "truncate", "shift")
_OWN_NAMES = {"max_tokens": "num_predict", "reasoning_effort": "think"}
_THINKING_ARGUMENTS = ("enable_thinking", "thinking", "think", "reasoning_effort")


class Ollama:
    def __init__(self, connection: Connection, root: str, options: ModelOptions) -> None:
        self._connection = connection
        self._root = root
        self._options = options
        self._think = {} if options.raw else _think(options.template_kwargs or {})
        self._fields = _in_own_layout(options.request_fields or {})

    async def complete(
        self, model: str | None, request: Generate, text: str, chat: Json
    ) -> Completion:
        """`chat` holds the messages, and any fields that go with them."""
        options = self._options
        settings: Json = {
            "num_predict": request.max_tokens,
            "temperature": options.temperature,
            "top_p": options.top_p,
            "top_k": options.top_k,
            "min_p": 0.0,
            "repeat_penalty": 1.0,
            "frequency_penalty": 0.0,
            "presence_penalty": 0.0,
            "seed": sampling_seed(text, options, request.sample),
        }
        body = {"model": model, "stream": False, "truncate": False, "shift": False, **self._think}
        if options.raw:
            body |= {"prompt": text, "raw": True, "options": {**settings, "stop": request.stop}}
        else:
            # Our stop strings would replace the ones that end the template's turns.
            body["options"] = settings
        body = merged(body, reseeded(self._fields, text, request.sample)[0]) | chat
        path = f"{self._root}/api/{'generate' if options.raw else 'chat'}"
        reply = await self._connection.fetch(path, body, self._read)
        limit = count(body.get("options", {}).get("num_predict")) or request.max_tokens
        check_reply_had_room(reply, reply.reply_tokens, limit)
        return reply

    def _read(self, data: Json) -> Completion:
        message = data["message"] if isinstance(data.get("message"), dict) else data
        content, reasoning = message.get("content", data.get("response")), message.get("thinking")
        if not isinstance(content, str) or "done" not in data:
            raise FailedError(f"the server's answer is unfinished: {self._connection.quote(data)}.")
        reply = Completion(content, str(reasoning or ""), read_finish(data.get("done_reason")))
        if not data["done"]:
            return aborted_loop(reply)
        return counted(reply, data.get("prompt_eval_count"), data.get("eval_count"))


def _in_own_layout(fields: Json) -> Json:
    """Ollama would pass over a sampling field that is not among its options, without a word."""
    named = {_OWN_NAMES.get(name, name): value for name, value in fields.items()}
    if named.get("think") == "none":
        named["think"] = False
    beside = {name: named.pop(name) for name in _BESIDE_THE_OPTIONS if name in named}
    given = beside.get("options")
    return {**beside, "options": named | (given if isinstance(given, dict) else {})}


def _think(arguments: Json) -> Json:
    if unknown := sorted(set(arguments) - set(_THINKING_ARGUMENTS)):
        raise ModelError(
            f"Ollama cannot pass {', '.join(unknown)} to its template. "
            "In --rc-template-kwargs, give it only enable_thinking or reasoning_effort."
        )
    given = [arguments[name] for name in _THINKING_ARGUMENTS if name in arguments]
    return {"think": all(given) and given[-1]} if given else {}
