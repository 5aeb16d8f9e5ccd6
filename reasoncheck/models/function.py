"""A model that is a Python function from chat messages to the reply's text."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.models.awaiter import Awaiter
from reasoncheck.models.backend import BEGUN, THOUGHT, BatchLimits, ModelInfo, Outcome, Prepared
from reasoncheck.models.decoding import find_stop
from reasoncheck.models.prompting import chat_messages, raw_text, thought_words
from reasoncheck.replies.thinking import THINK

Chat = Callable[[list[dict[str, str]]], str | Awaitable[str]]


def messages_for(request: Generate, options: ModelOptions) -> list[dict[str, str]]:
    """What a function is given."""
    if options.raw:
        return [{"role": "user", "content": raw_text(request.prompt, options)}]
    prompt = request.prompt
    thought = THINK.around(thought_words(prompt)) if prompt.thought else ""
    begun = [{"role": "assistant", "content": thought + prompt.begun}]
    return chat_messages(prompt, options) + begun * bool(prompt.begun)


class FunctionBackend:
    """The function decides how it decodes and how long it goes on. Stop strings still apply.

    It gets a begun reply, as a last message of the assistant's, only if its `supports` says so.
    A thought that it is to go on from opens that message, in `<think>` tags.
    With a `concurrency` above 1 it is called from that many threads. It may be an `async def`.
    """

    limits = BatchLimits(rows=1, tokens=1)

    def __init__(self, function: Chat, options: ModelOptions) -> None:
        self._function, self._options = function, options
        # Only its caller knows when a function answers as it did before.
        identity = digest(options.model, options.revision) if options.revision else None
        self.info = ModelInfo(options.model, "function", identity, options.revision)
        self.supports = {BEGUN, THOUGHT} if BEGUN in getattr(function, "supports", ()) else set()
        self._awaiter = Awaiter()
        if options.concurrency and options.concurrency > 1:
            self.slots = self.in_flight = options.concurrency

    def prepare(self, request: Request) -> Prepared:
        if not isinstance(request, Generate):
            raise UnsupportedError("a function gives only text, so its words cannot be weighed")
        messages = messages_for(request, self._options)
        turns = (f"{turn['role']}: {turn['content']}" for turn in messages)
        return Prepared(request, "\n\n".join(turns))

    def load(self, plan: Sequence[Prepared]) -> None:
        """There is nothing to load."""

    def run(self, batch: Sequence[Prepared]) -> Sequence[Outcome]:
        return list(map(self._reply, batch))

    def close(self) -> None:
        self._awaiter.end()

    def _reply(self, item: Prepared) -> Outcome:
        assert isinstance(item.request, Generate)
        text: object = self._function(messages_for(item.request, self._options))
        if inspect.isawaitable(text):
            text = self._awaiter.result_of(asyncio.wait_for(text, None))
        if not isinstance(text, str):
            return RequestError(f"the function returned {type(text).__name__}. Return the text.")
        return Output(text[: find_stop(text, item.request.stop)], "stop", item.text)
