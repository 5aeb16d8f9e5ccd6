"""What decoding has in common on every back end: where a reply stops, its seed, and its text."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from reasoncheck.core.digest import digest
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output
from reasoncheck.models.backend import Prepared
from reasoncheck.models.prompting import reply_opening
from reasoncheck.replies.thinking import split_reply


def find_stop(text: str, stops: Sequence[str]) -> int | None:
    """Where the first stop string outside thinking blocks begins, if there is one."""
    # A stop string cuts a reply off as the limit does, so a thought that has begun is still open.
    for start, end in split_reply(text, "length").answer if stops else ():
        if found := [at for stop in stops if (at := text.find(stop, start, end)) >= 0]:
            return min(found)
    return None


def sampling_seed(rendered: str, options: ModelOptions, sample: int = 0) -> int:
    """A seed for one sample of one prompt, so that it does not depend on what shares its batch."""
    return int(digest(options.seed, rendered, *([sample] if sample else []))[:8], 16) % 2**31


class Detokenizer(Protocol):
    """Turns a reply's tokens into text, with no special token but those that mark thinking."""

    def ends_reply(self, token: int) -> bool: ...

    def shows(self, token: int) -> bool: ...

    def text(self, shown: Sequence[int]) -> str: ...


class GrowingReply:
    """A local model's reply as it is written. `on_finish` gets its output as soon as it has one."""

    def __init__(self, prepared: Prepared, detokenizer: Detokenizer, options: ModelOptions) -> None:
        assert isinstance(prepared.request, Generate)
        self.prompt = prepared.tokens
        self.max_tokens = prepared.request.max_tokens
        self.options = options
        self.tokens: list[int] = []
        self.finish: Literal["stop", "length", "invalid"] | None = None
        self.on_finish: Callable[[Output], None] = lambda _: None
        self._rendered, self._opening = prepared.text, reply_opening(prepared)
        self._seed = sampling_seed(prepared.text, options, prepared.request.sample)
        self._detokenizer = detokenizer
        self._shown: list[int] = []
        self._stops = [stop for stop in prepared.request.stop if stop]
        # A token is at least a byte, and the margin covers a character that the window cuts.
        self._window = 4 + max((len(stop.encode()) for stop in self._stops), default=0)

    @property
    def room(self) -> int:
        return self.max_tokens - len(self.tokens)

    def take(self, token: int) -> int:
        """Add a token, and return it."""
        self.tokens.append(token)
        ends = self._detokenizer.ends_reply(token) or self._completes_stop(token)
        if ends or self.room <= 0:
            self.finish = "stop" if ends else "length"
            self.on_finish(self.outcome())
        return token

    def outcome(self) -> Output:
        assert self.finish != "invalid"
        text = self._text()
        return Output(
            text[: find_stop(text, self._stops)],
            self.finish,
            self._rendered,
            prompt_tokens=len(self.prompt),
            reply_tokens=len(self.tokens),
        )

    def _text(self) -> str:
        return self._opening + self._detokenizer.text(self._shown)

    def _completes_stop(self, token: int) -> bool:
        if not self._detokenizer.shows(token):
            return False
        self._shown.append(token)
        tail = self._detokenizer.text(self._shown[-self._window :]) if self._stops else ""
        is_written = any(stop in tail for stop in self._stops)
        return is_written and find_stop(self._text(), self._stops) is not None
