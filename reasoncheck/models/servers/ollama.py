"""Ollama's own API, used in place of its OpenAI one.

That one cuts a long prompt silently, takes no repetition penalty, and wraps a raw prompt in the
chat template.
"""

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate
from reasoncheck.core.row import Json
from reasoncheck.models.prompting import chat_messages, sampling_seed
from reasoncheck.models.servers.completion import (
    Completion,
    check_prompt_was_read,
    check_reply_had_room,
    count,
    read_finish,
)
from reasoncheck.models.servers.connection import Connection, FailedError

GREETING = "Ollama is running"
_THINKING_ARGUMENTS = ("enable_thinking", "thinking", "think", "reasoning_effort")


class Ollama:
    def __init__(self, connection: Connection, root: str, options: ModelOptions) -> None:
        self._connection = connection
        self._root = root
        self._options = options
        self._think = {} if options.raw else _think(options.template_kwargs or {})

    async def complete(self, model: str | None, request: Generate, text: str) -> Completion:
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
            "seed": sampling_seed(text, options),
        }
        body = {"model": model, "stream": False, "truncate": False, "shift": False, **self._think}
        if options.raw:
            body |= {"prompt": text, "raw": True, "options": {**settings, "stop": request.stop}}
            data = await self._connection.send(f"{self._root}/api/generate", body)
            content, reasoning = data.get("response"), data.get("thinking")
        else:
            # Our stop strings would replace the ones that end the template's turns.
            body |= {"messages": chat_messages(request.prompt, options), "options": settings}
            data = await self._connection.send(f"{self._root}/api/chat", body)
            message = data["message"] if isinstance(data.get("message"), dict) else {}
            content, reasoning = message.get("content"), message.get("thinking")
        if not isinstance(content, str) or not data.get("done"):
            raise FailedError(f"the server's answer is unfinished: {self._connection.quote(data)}.")
        reply = Completion(content, str(reasoning or ""), read_finish(data.get("done_reason")))
        check_prompt_was_read(body, count(data.get("prompt_eval_count")))
        check_reply_had_room(reply, count(data.get("eval_count")), request.max_tokens)
        return reply


def _think(arguments: Json) -> Json:
    if unknown := sorted(set(arguments) - set(_THINKING_ARGUMENTS)):
        raise ModelError(
            f"Ollama cannot pass {', '.join(unknown)} to its template. "
            "In --rc-template-kwargs, give it only enable_thinking or reasoning_effort."
        )
    given = [arguments[name] for name in _THINKING_ARGUMENTS if name in arguments]
    return {"think": all(given) and given[-1]} if given else {}
