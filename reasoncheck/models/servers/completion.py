"""A server's reply, whichever API it came by."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from reasoncheck.core.errors import RequestError
from reasoncheck.core.row import Json
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.thinking import CLOSE, MARKER_TOKENS, OPEN, Markers, split_reply

# Ollama gives up after 30 repeats, and may not say which token it was.
_REPEATS = " [repeated token]" * 30
# Servers differ on whether the first and the end token count.
_COUNTING_SLACK = 2
# Servers are asked to leave special tokens in, for the markers of thinking. The others go here.
_SPECIAL_TOKEN = re.compile(
    r"<[|\uff5c][^<>\s]+[|\uff5c]>|<(/s|(seed:)?eos|pad|end_of_turn|turn\|)>(?=\s*$)"
)
_FINISHES: dict[str, Literal["stop", "length"]] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "stop_sequence", "end_turn"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
}
# Gemini adds its reason, as in "content_filter: RECITATION", and gateways pass on the reason alone.
_ENDED_BY_THE_SERVER = re.compile(
    "content_?filter|error|abort|refusal|safety|recitation|prohibited|blocklist|spii|guardrail"
    "|insufficient_system_resource",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Completion:
    """`thought_unseen` says that the model thought, and the server kept the words to itself."""

    content: str
    reasoning: str = ""
    finish: Literal["stop", "length"] | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    thought_unseen: bool = False

    @property
    def is_parsed(self) -> bool:
        """Whether the server took a thought out of the reply, and its markers with it."""
        return bool(self.reasoning.strip()) or self.thought_unseen

    @property
    def text(self) -> str:
        """With the reasoning in tags, left open if the token limit cut it off."""
        unfinished = self.finish == "length" and not self.content.strip()
        content = _SPECIAL_TOKEN.sub(lambda t: t[0] if t[0] in MARKER_TOKENS else "", self.content)
        if not self.reasoning.strip():
            return OPEN if unfinished and self.thought_unseen else content
        # A marker that the server's parser left in would end the thought early.
        parts = split_reply(self.reasoning)
        spans = sorted(parts.answer + [thought[:2] for thought in parts.thoughts])
        thought = "".join(self.reasoning[start:end] for start, end in spans)
        return f"{OPEN}{thought}" if unfinished else f"{OPEN}{thought}{CLOSE}{content}"

    def counted(self, read: object, written: object) -> "Completion":
        """With the server's token counts. Some send 0 in place of a count that they do not have."""
        is_blank = not (self.content or self.reasoning)
        reply_tokens = count(written) if is_blank and count(read) else count(written) or None
        return replace(self, prompt_tokens=count(read) or None, reply_tokens=reply_tokens)

    def as_aborted_loop(self) -> "Completion":
        """As ended by the server for repeating one token, with the repeats that it left out."""
        reply = replace(self, finish="length")
        if find_loop(reply.text):
            return reply
        if self.reasoning and not self.content.strip():
            return replace(reply, reasoning=self.reasoning + _REPEATS)
        return replace(reply, content=self.content + _REPEATS)

    def require_room(self, written: int | None, limit: int) -> None:
        """A reply that the server's own limit cut off is not the model's miss."""
        if self.finish == "length" and written is not None and written + _COUNTING_SLACK < limit:
            raise RequestError(
                f"the server cut the reply after {written} of {limit} tokens. "
                "Start the server with a larger context or reply limit, or lower --rc-max-tokens."
            )


class Sender(Protocol):
    async def __call__(self, fields: Json, *later: Json) -> Completion:
        """Send a chat with more fields and `later` turns, or the "prompt" among the fields."""


def markers_in(text: str) -> Markers | None:
    """Those of the first thought in the start of a reply."""
    return next((thought.markers for thought in split_reply(text, "length").thoughts), None)


def reply_behind(error: str) -> Completion | None:
    """What the model must have written, where a server reports its miss as an error."""
    if "token repeat limit reached" in error:  # Ollama
        return Completion("").as_aborted_loop()
    if re.search("Failed to parse input at pos|produced output that does not", error):  # llama.cpp
        return Completion("", finish="stop")
    if "max_tokens or model output limit was reached" in error:  # OpenAI, during thinking
        return Completion("", finish="length", thought_unseen=True)
    return None


def read_finish(reason: object) -> Literal["stop", "length"] | None:
    """Raises `RequestError` when the server, and not the model or the limit, ended the reply."""
    if isinstance(reason, str) and (ended := _ENDED_BY_THE_SERVER.match(reason)):
        said = reason if re.fullmatch(r"[\w: ]{,60}", reason) else ended[0]
        raise RequestError(
            f'the server ended the reply with "{said}". See its log, or its filter\'s settings.'
        )
    return _FINISHES.get(reason) if isinstance(reason, str) else None


def count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None
