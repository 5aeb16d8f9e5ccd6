"""A server's reply, whichever API it came by."""

from dataclasses import dataclass
from typing import Literal

from reasoncheck.core.errors import RequestError
from reasoncheck.core.row import Json
from reasoncheck.core.thinking import CLOSE, OPEN

# No server's context is this small, so a lower count of prompt tokens is a placeholder.
_SMALLEST_CONTEXT = 128
# Servers differ on whether the first and the end token count.
_COUNTING_SLACK = 2
_FINISHES: dict[str, Literal["stop", "length"]] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "stop_sequence", "end_turn"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
}


@dataclass(frozen=True, slots=True)
class Completion:
    content: str
    reasoning: str = ""
    finish: Literal["stop", "length"] | None = None

    @property
    def text(self) -> str:
        """With the reasoning in tags, left open if the token limit cut it off."""
        if not self.reasoning.strip():
            return self.content
        unfinished = self.finish == "length" and not self.content.strip()
        thought = self.reasoning.replace(OPEN, "").replace(CLOSE, "")
        return f"{OPEN}{thought}" if unfinished else f"{OPEN}{thought}{CLOSE}{self.content}"


def read_finish(reason: object) -> Literal["stop", "length"] | None:
    """Raises `RequestError` when the server, and not the model or the limit, ended the reply."""
    if reason in ("content_filter", "error", "abort"):
        raise RequestError(f'the server ended the reply with "{reason}". See the server\'s log.')
    return _FINISHES.get(reason) if isinstance(reason, str) else None


def count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def check_prompt_was_read(sent: Json, tokens_read: int | None) -> None:
    """A word is at least one token, so a count below the prompt's words shows that it was cut."""
    texts = [turn["content"] for turn in sent.get("messages", ())] or [sent["prompt"]]
    words = sum(len(text.split()) for text in texts)
    if tokens_read is not None and _SMALLEST_CONTEXT <= tokens_read < words:
        raise RequestError(
            f"the server cut the prompt: it read {tokens_read} tokens of {words} words. "
            "Start the server with a larger context."
        )


def check_reply_had_room(reply: Completion, written: int | None, max_tokens: int) -> None:
    """A reply that the server's own limit cut off is not the model's miss."""
    if reply.finish == "length" and written is not None and written + _COUNTING_SLACK < max_tokens:
        raise RequestError(
            f"the server cut the reply after {written} of {max_tokens} tokens. "
            "Start the server with a larger context or reply limit, or lower --rc-max-tokens."
        )
