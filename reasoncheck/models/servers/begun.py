"""Finding out whether a chat endpoint goes on from a begun reply, and how to ask it to.

A server may continue the last message, drop it, or close it and open a new turn. What the model
then writes proves little: a weak one rambles on a good server, and a strong one finishes the
sentence in a new turn. So the server's own count of prompt tokens decides wherever it can.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.row import Json
from reasoncheck.models.servers.completion import Completion
from reasoncheck.models.servers.connection import RefusedError
from reasoncheck.replies.thinking import (
    FAMILIES,
    MARKER_TOKENS,
    Markers,
    split_reply,
    without_thinking,
)

PROBE_TOKENS = 16
_COUNT = "one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve"
QUESTION = f"Repeat exactly: {_COUNT}, thirteen, fourteen, fifteen"
# Longer than the token limit, so that a reply can hold all of it only if the server put it there.
BEGINNING = f"Gladly, and with no word left out: {_COUNT}"
_ONE_TOKEN = "A"
_REMEDY = "Use --rc-raw with its completions endpoint, or a server such as vLLM or llama.cpp."

# Sends the question and the turns after it, the model's first, with some further fields.
Sender = Callable[[Sequence[str], Json], Awaitable[Completion]]


@dataclass(frozen=True)
class Continuing:
    """One way to ask. `flags` say to continue, and `unthinking` turns the model's thinking off."""

    flags: Json
    unthinking: Json
    may_lack_thinking: bool = True  # false where the server writes the empty thinking itself
    opening: str = ""
    echoes: bool = False

    @property
    def fields(self) -> Json:
        return {**self.flags, **self.unthinking}

    def added(self, reply: Completion, begun: str) -> Completion:
        """Only what the model added. Without an echo, a model that starts again keeps its words."""
        # A parser that waits for the end of thinking, which is in the prompt, takes all for it.
        if reply.reasoning.strip() and reply.content.strip() in ("", begun * self.echoes):
            return replace(
                reply, content=reply.reasoning.removeprefix(begun * self.echoes), reasoning=""
            )
        if not self.echoes:
            return reply
        if (rest := _after(begun, reply.content)) is None:
            raise RequestError("the server changed the begun reply that it was to continue.")
        return replace(reply, content=rest, reasoning="")


async def find_continuing(ask: Sender, ways: Sequence[Continuing]) -> Continuing:
    """The first of `ways` that the server takes. Raises `UnsupportedError` if it does no good."""
    plain = await ask([], {})  # a refusal of this one has nothing to do with begun replies
    for way in ways:
        try:
            long = await ask([BEGINNING], way.fields)
            break
        except RefusedError as error:
            refusal = error
    else:
        raise UnsupportedError(f"a reply cannot be begun for this model: {refusal} {_REMEDY}")
    could_be_a_copy = (long.reply_tokens or 0) >= len(BEGINNING.split())
    way = replace(way, echoes=not could_be_a_copy and _after(BEGINNING, long.content) is not None)
    if way.unthinking:
        plain = await ask([], way.unthinking)
    short = await ask([_ONE_TOKEN], way.fields)
    exchange = await ask([_ONE_TOKEN, _ONE_TOKEN], way.unthinking)

    base, after_long, after_short, after_exchange = (
        reply.prompt_tokens or 0 for reply in (plain, long, short, exchange)
    )
    added, turn_marks = after_short - base - 1, after_exchange - base - 2
    if not (base and after_long and after_short) or turn_marks < 2:
        # There are no counts, or they leave out the template. Only the reply can tell.
        if not (way.echoes or long.content.replace(" ", "").startswith(",thirteen")):
            raise UnsupportedError(
                "the model did not go on from a reply that was begun for it, and the server gives "
                f"no token counts that would show it to have been asked to. {_REMEDY}"
            )
    elif after_long <= after_short:
        raise UnsupportedError(f"the server ignores a reply that is begun for the model. {_REMEDY}")
    elif added > 0 and not way.echoes and not await _flags_shorten(ask, way, after_short):
        raise UnsupportedError(
            f"the server ignores a begun reply: it ends it, and starts a new turn. {_REMEDY}"
        )
    thoughts = split_reply(plain.text, plain.finish).thoughts
    if not (thoughts and way.may_lack_thinking and (added <= 0 or turn_marks < 2)):
        return way
    markers: Markers | None = thoughts[0].markers
    if (plain.reasoning or plain.thought_unseen) and after_short:
        markers = await _markers_in_vocabulary(ask, way, after_short)
    # A template that refuses the markers takes thinking out of every reply, and so opens none.
    if markers and await _tokens_with(ask, way, markers.around("") + _ONE_TOKEN) is not None:
        return replace(way, opening=markers.around(""))
    return way


async def _markers_in_vocabulary(ask: Sender, way: Continuing, with_one: int) -> Markers | None:
    """The server's parser hides the model's markers. They are those that count as one token."""
    for family in FAMILIES:
        token = next(filter(family.opening.startswith, MARKER_TOKENS), None)
        if token and await _tokens_with(ask, way, token) == with_one:
            return family
    return None


async def _tokens_with(ask: Sender, way: Continuing, begun: str) -> int | None:
    """The prompt's tokens with that begun reply, or None if the server refuses it."""
    try:
        return (await ask([begun], way.fields)).prompt_tokens or 0
    except RefusedError:
        return None


async def _flags_shorten(ask: Sender, way: Continuing, tokens: int) -> bool:
    """Whether the flags take the turn's end away. Then the tokens left over are not a new turn."""
    try:
        return bool(way.flags) and tokens < (
            (await ask([_ONE_TOKEN], way.unthinking)).prompt_tokens or 0
        )
    except RefusedError:
        return True  # it takes the message only as one to continue


def _after(begun: str, text: str) -> str | None:
    """What follows `begun`, if nothing but empty thinking stands before it."""
    before, found, rest = text.partition(begun)
    return rest if found and not without_thinking(before).answer.strip() else None
