"""Reading the answers of OpenAI's API, whole or streamed."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from reasoncheck.core.row import Json
from reasoncheck.models.servers.completion import Completion, count, read_finish

_OF_THE_WHOLE = ("model", "system_fingerprint", "usage", "error")
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def joined_stream(text: str) -> Json | None:
    """Server-sent events as the answer that would have come in one piece. None for other text."""
    events = [
        "\n".join(lines)
        for event in re.split(r"\r?\n\r?\n", text)
        if (lines := re.findall(r"^data: ?([^\r\n]*)", event, re.MULTILINE))
    ]
    if not events:
        return None
    whole: Json = {}
    pieces: defaultdict[str, list[object]] = defaultdict(list)
    finish = None
    try:
        for chunk in (json.loads(event) for event in events if event.strip() not in ("[DONE]", "")):
            whole |= {name: chunk[name] for name in _OF_THE_WHOLE if chunk.get(name)}
            for choice in (chunk.get("choices") or [])[:1]:
                delta = choice.get("delta") or {"content": choice.get("text")}
                for name in filter(delta.get, _TEXTS):
                    pieces[name].append(delta[name])
                finish = choice.get("finish_reason") or finish
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {"error": "its stream holds an event that cannot be read"}
    if not (finish or events[-1].strip() == "[DONE]"):
        whole.setdefault("error", "its stream ended before the reply did")
    return {**whole, "choices": [{"message": dict(pieces), "finish_reason": finish}]}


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
    return replace(reply.counted(read, written), thought_unseen=is_unseen)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        return _text(value.get("text"))
    return "" if value is None else str(value)
