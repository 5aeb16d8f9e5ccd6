"""Reading the answers of OpenAI's API."""

from dataclasses import replace
from typing import Any

from reasoncheck.core.row import Json
from reasoncheck.models.servers.completion import Completion, count, counted, read_finish


def read_reply(data: Json) -> Completion | None:
    """The first choice, or None if `data` holds none. Null content is a blank reply."""
    choices = data.get("choices")
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        return None
    choice = choices[0]
    finish = read_finish(choice.get("finish_reason"))
    message = choice.get("message")
    if not isinstance(message, dict):
        return Completion(_text(choice["text"]), "", finish) if "text" in choice else None
    content = message.get("content") or message.get("refusal")
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    if not reasoning and isinstance(content, list):
        reasoning = [part.get("thinking") for part in content if isinstance(part, dict)]
    return Completion(_text(content), _text(reasoning), finish)


def with_usage(reply: Completion, usage: Json) -> Completion:
    """OpenAI counts thinking among the completion's tokens, and Gemini only in the total."""
    read, written, total = (
        count(usage.get(f"{n}_tokens")) for n in ("prompt", "completion", "total")
    )
    details = usage.get("completion_tokens_details")
    thought = count(details.get("reasoning_tokens")) or 0 if isinstance(details, dict) else 0
    shown = written or 0
    if read and total:
        written = max(shown, total - read)
    elif thought > shown:
        written = shown + thought
    is_unseen = thought > 0 or (written or 0) > shown
    return replace(counted(reply, read, written), thought_unseen=is_unseen)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        return _text(value.get("text"))
    return "" if value is None else str(value)
