"""Finding out whether a chat endpoint goes on from a begun reply, and how to ask it to.

A server may continue the last message, drop it, or close it and open a new turn. What the model
then writes proves little: a weak one rambles on a good server, and a strong one finishes the
sentence in a new turn. So the server's own count of prompt tokens decides wherever it can.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.request import Prompt
from reasoncheck.core.row import Json
from reasoncheck.models.prompting import thought_words
from reasoncheck.models.servers.completion import Completion, Sender, markers_in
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
_TWO_TURNS = [{"role": role, "content": _ONE_TOKEN} for role in ("assistant", "user")]
_CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}
_UNTHINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_REMEDY = "Use --rc-raw with its completions endpoint, or a server such as vLLM or llama.cpp."

# Writes a thought's words and the begun answer into the fields of a message.
Form = Callable[[str, str], Json]


def _in_markers(markers: Markers, words: str, begun: str) -> Json:
    return {"content": markers.around(words) + begun}


def _in_deepseeks_field(words: str, begun: str) -> Json:
    return {"content": begun, "reasoning_content": words}


def _in_mistrals_chunks(words: str, begun: str) -> Json:
    thought, answer = ({"type": "text", "text": text} for text in (words, begun))
    return {"content": [{"type": "thinking", "thinking": [thought]}, answer]}


_WITHOUT_THOUGHT = partial(_in_markers, Markers("", ""))


@dataclass(frozen=True)
class LastMessage:
    """One way to ask. `flags` say to continue, and `unthinking` turns the model's thinking off."""

    flags: Json
    unthinking: Json
    is_prefix: bool = False  # the flag of Mistral and DeepSeek, which goes in the message
    form: Form = _WITHOUT_THOUGHT
    echoes: bool = False

    async def send(self, send: Sender, begun: str, words: str = "") -> Completion:
        flag = {"prefix": True} if self.is_prefix else {}
        message = {"role": "assistant", **self.form(words, begun), **flag}
        return await send(self.flags | self.unthinking, message)

    async def tokens(self, ask: Sender, begun: str, words: str = "") -> int | None:
        """The prompt's tokens with that last message, or None if the server refuses it."""
        with suppress(RefusedError):
            return (await self.send(ask, begun, words)).prompt_tokens or 0
        return None

    async def complete(self, send: Sender, prompt: Prompt) -> Completion:
        """Only what the model added. Without an echo, a model that starts again keeps its words."""
        words, echo = thought_words(prompt), prompt.begun * self.echoes
        reply = await self.send(send, prompt.begun, words)
        content, reasoning = reply.content, reply.reasoning
        if words and reasoning.strip().startswith(words):
            reasoning = reasoning.partition(words)[2]
        elif words and self.echoes:
            content = content.partition(words)[2] or content
        # A parser that waits for the end of thinking, which is in the prompt, takes all for it.
        if reasoning.strip() and content.strip() in ("", echo):
            return replace(reply, content=reasoning.removeprefix(echo), reasoning="")
        if not self.echoes:
            return replace(reply, reasoning=reasoning)
        if (rest := _after(echo, content)) is None:
            raise RequestError("the server changed the begun reply that it was to continue.")
        return replace(reply, content=rest, reasoning="")


async def find_last_message(ask: Sender, prompt: Prompt) -> LastMessage:
    """The first way that is seen to work for a prompt of this kind, or `UnsupportedError`."""
    ways = [] if prompt.thought else [LastMessage(_CONTINUE, _UNTHINKING)]
    ways += [LastMessage(_CONTINUE, {}), LastMessage({}, {}), LastMessage({}, {}, is_prefix=True)]
    reasons = []
    for way in ways:
        try:
            return await _tried(ask, way, prompt)
        except (RefusedError, UnsupportedError) as error:
            reasons.append(str(error))
    # The last two are about the message itself, and DeepSeek's names the URL that would do.
    reason = " With a prefix, ".join(dict.fromkeys(reasons[-2:]))
    raise UnsupportedError(f"a reply cannot be begun for this model: {reason} {_REMEDY}")


async def _tried(ask: Sender, way: LastMessage, prompt: Prompt) -> LastMessage:
    long = await way.send(ask, BEGINNING)
    could_be_a_copy = (long.reply_tokens or 0) >= len(BEGINNING.split())
    way = replace(way, echoes=not could_be_a_copy and _after(BEGINNING, long.content) is not None)
    plain, short = await ask(way.unthinking), await way.send(ask, _ONE_TOKEN)
    exchange = await ask(way.unthinking, *_TWO_TURNS)
    base, after_long, after_short, after_exchange = (
        reply.prompt_tokens or 0 for reply in (plain, long, short, exchange)
    )
    added, turn_marks = after_short - base - 1, after_exchange - base - 2
    goes_on = long.content.replace(" ", "").startswith(",thirteen")
    # In a new turn, a model that thinks would have thought first.
    skips_thinking = goes_on and plain.is_parsed and not long.is_parsed
    if not (base and after_long and after_short) or turn_marks < 2:
        # There are no counts, or they leave out the template. Only the reply can tell.
        if not (way.echoes or goes_on):
            raise UnsupportedError(
                "the server did not continue a reply that we began, and gives no token counts "
                "that would show why."
            )
    elif after_long <= after_short:
        raise UnsupportedError("the server ignores a begun reply.")
    elif added > 0 and not (way.echoes or skips_thinking):
        # The tokens left over are no new turn if the flags took some away, or cannot be left out.
        unflagged = await LastMessage({}, way.unthinking).tokens(ask, _ONE_TOKEN)
        if unflagged is not None and unflagged <= after_short:
            raise UnsupportedError("the server ends a begun reply, and starts a new turn.")
    # A template that adds tokens before the reply writes the empty thought itself.
    writes_thought = added > 0 and turn_marks >= 2
    if not prompt.thought and (writes_thought or not markers_in(plain.text)):
        return way
    for form in await _forms(ask, way, prompt, plain, after_short):
        trial = replace(way, form=form)
        empty = await trial.tokens(ask, _ONE_TOKEN)
        if empty is None or (writes_thought and empty > after_short):
            continue  # the form is refused, or its thought would be a second one
        full = await trial.tokens(ask, _ONE_TOKEN, BEGINNING) or 0
        if not prompt.thought or full - empty >= len(BEGINNING.split()):
            return trial
    if prompt.thought:
        raise UnsupportedError("no token count shows that the model is given its thought.")
    return way


async def _forms(
    ask: Sender, way: LastMessage, prompt: Prompt, plain: Completion, with_one: int
) -> list[Form]:
    """The forms in which a thought may reach the model opened once, the likeliest first."""
    fields: list[Form] = [_in_deepseeks_field, _in_mistrals_chunks]
    start, markers = plain, markers_in(prompt.thought)
    if plain.is_parsed:
        with suppress(RefusedError):  # SGLang can turn its parser off
            start = await ask(way.unthinking | {"separate_reasoning": False})
        if prompt.thought and start.is_parsed:
            return fields  # since nothing shows whether the template has opened the thought
        markers = await _markers_in_vocabulary(ask, way, with_one) if with_one else None
    thoughts = split_reply(start.content, "length").thoughts
    if not (markers := thoughts[0].markers if thoughts else markers):
        return fields
    is_opened_by_template = not (start.is_parsed or (thoughts and thoughts[0].start))
    if is_opened_by_template and with_one == (plain.prompt_tokens or 0) + 1:
        markers = replace(markers, opening="")  # the message comes right after that opening
    return [partial(_in_markers, markers), *fields]


async def _markers_in_vocabulary(ask: Sender, way: LastMessage, with_one: int) -> Markers | None:
    """The server's parser hides the model's markers. They are those that count as one token."""
    for family in FAMILIES:
        token = next(filter(family.opening.startswith, MARKER_TOKENS), None)
        if token and await way.tokens(ask, token) == with_one:
            return family
    return None


def _after(begun: str, text: str) -> str | None:
    """What follows `begun`, if nothing but thinking stands before it."""
    before, found, rest = text.partition(begun)
    return rest if found and not without_thinking(before).answer.strip() else None
