"""An answer that came as server-sent events, from a gateway that can only stream."""

import json
import re
from collections import defaultdict

from reasoncheck.core.row import Json

_OF_THE_WHOLE = ("model", "system_fingerprint", "usage", "error")
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def joined_stream(text: str) -> Json | None:
    """The answer that would have come in one piece, or None if `text` is no stream."""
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
