"""Noticing that a server cuts prompts without a word, from its own counts of their tokens."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.models.backend import Prepared
from reasoncheck.models.servers.completion import Completion
from reasoncheck.models.servers.connection import RefusedError

# No server's context is smaller. Below twice that, a low count may only leave out cached tokens.
_SMALLEST_CONTEXT = 64
_FIRST_WORD = re.compile(r"\A\s*\S{1,8}\s*")
_TINY = Prompt("One, two,", "Say yes.")


class _Size(NamedTuple):
    """Some servers cut a prompt so that the reply's whole limit fits after it."""

    characters: int
    tokens: int
    with_reply: int


class CutDetector:
    """A prompt was cut if its count stays the same when it is made a little longer or shorter.

    The longest prompt of the plan is tried first. If it is whole, as it usually is, no prompt
    within its size costs another request. A count that is absent or constant shows nothing.
    """

    def __init__(
        self, complete: Callable[[Generate], Awaitable[Completion]], plan: Sequence[Prepared]
    ) -> None:
        self._complete = complete
        self._longest = max(plan, key=lambda prepared: len(prepared.text), default=None)
        self._whole: list[_Size] = []
        self._is_constant = False
        self._lock = asyncio.Lock()

    async def require_whole(self, prepared: Prepared, tokens: int | None) -> None:
        """Raises `RequestError` if the server, which says that it read `tokens`, cut the prompt."""
        if not tokens or tokens < _SMALLEST_CONTEXT or self._is_settled(prepared, tokens):
            return
        async with self._lock:
            longest, self._longest = self._longest, None
            if longest and longest != prepared:
                with suppress(RequestError):  # its own case will report that
                    if read := await self._count(_generate(longest)):
                        await self._was_cut(longest, read)
            if not self._is_settled(prepared, tokens) and await self._was_cut(prepared, tokens):
                raise RequestError(
                    f"the server cut the prompt: it read only {tokens:,} of its tokens. "
                    "Start the server with a larger context."
                )

    def _is_settled(self, prepared: Prepared, tokens: int) -> bool:
        size = _size(prepared, tokens)
        return self._is_constant or any(
            all(ours <= theirs for ours, theirs in zip(size, whole, strict=True))
            for whole in self._whole
        )

    async def _was_cut(self, prepared: Prepared, tokens: int) -> bool:
        request, prompt = _generate(prepared), prepared.request.prompt
        # A word is at least one token, but a server's template may not have the names of the roles.
        words = len(prepared.text.split()) - prepared.text.count("\n\n[") - 1
        if not 2 * _SMALLEST_CONTEXT <= tokens < words:
            for change in (lambda text: f"Now: {text}", partial(_FIRST_WORD.sub, "")):
                if await self._count(replace(request, prompt=_changed(prompt, change))) != tokens:
                    self._whole.append(_size(prepared, tokens))
                    return False
        self._is_constant = await self._count(replace(request, prompt=_TINY)) == tokens
        return not self._is_constant

    async def _count(self, request: Generate) -> int | None:
        """With stop strings that end the reply at once, if the server takes them."""
        for stop in (("e", "."), ()):
            with suppress(RefusedError):
                return (await self._complete(replace(request, stop=stop))).prompt_tokens
        return None


def _changed(prompt: Prompt, change: Callable[[str], str]) -> Prompt:
    """Changed in its first turn, which is the one that a server that drops whole turns drops."""
    if not prompt.shots:
        return replace(prompt, raw=change(prompt.raw), message=change(prompt.message))
    (question, answer), *later = prompt.shots
    return replace(prompt, raw=change(prompt.raw), shots=((change(question), answer), *later))


def _size(prepared: Prepared, tokens: int) -> _Size:
    return _Size(len(prepared.text), tokens, tokens + _generate(prepared).max_tokens)


def _generate(prepared: Prepared) -> Generate:
    assert isinstance(prepared.request, Generate)
    return prepared.request
