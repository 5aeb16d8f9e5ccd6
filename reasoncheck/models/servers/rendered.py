"""Going on from a begun reply on a server that shows the text of its chat template.

A template may close, drop or double the thought in a last message. So the reply is written after
the rendered prompt, as for a local model, and sent to the completions endpoint.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from reasoncheck.core.errors import ModelError
from reasoncheck.core.request import Prompt
from reasoncheck.core.row import Json
from reasoncheck.models.prompting import before_answer, opened_thinking, thought_words
from reasoncheck.models.servers.completion import Completion, Sender, markers_in
from reasoncheck.models.servers.connection import Connection, RefusedError
from reasoncheck.replies.thinking import Markers

# What a template may begin with, and a completions endpoint may then add a second time.
_START_TOKEN = re.compile(r"\A(?:<\W?(?i:s|bos\w*|begin.of.\w+|startoftext)\W?>|\[gMASK]<sop>)")

Renderer = Callable[[Prompt], Awaitable[str]]


@dataclass(frozen=True)
class AfterTheTemplate:
    """`markers` are the model's, where a thought does not come in them or an empty one is due."""

    render: Renderer
    start_token: str
    markers: Markers | None

    async def complete(self, send: Sender, prompt: Prompt) -> Completion:
        text = (await self.render(prompt)).removeprefix(self.start_token)
        if self.markers:
            prompt = replace(prompt, thought=self.markers.around(thought_words(prompt)))
        return await send({"prompt": text + before_answer(text, prompt) + prompt.begun})


async def find_after_the_template(
    render: Renderer, ask: Sender, prompt: Prompt, plain: Completion
) -> AfterTheTemplate | None:
    """None if the rendered prompt counts otherwise than the chat that got the `plain` reply."""
    try:
        text = await render(prompt)
        for start_token in [*_START_TOKEN.findall(text), ""]:
            start = await ask({"prompt": text.removeprefix(start_token)})
            counts = {start.prompt_tokens, plain.prompt_tokens} - {None}
            if len(counts) < 2:
                break
        else:
            return None
    except (RefusedError, ModelError):  # a proxy may pass on nothing but chats
        return None
    markers = opened_thinking(text, prompt) or markers_in(start.text)
    if plain.reasoning:  # the server's parser took the markers out
        return AfterTheTemplate(render, start_token, markers) if markers else None
    is_in_them = markers_in(prompt.thought) == markers
    return AfterTheTemplate(render, start_token, None if is_in_them else markers)


async def rendered_by(kind: str, connection: Connection, root: str, chat: Json) -> str:
    """The text that a server would give its model. Raises `RefusedError` if it does not tell."""
    text = None
    if kind == "llamacpp":
        text = (await connection.send(f"{root}/apply-template", chat)).get("prompt")
    elif kind == "TGI":
        text = (await connection.send(f"{root}/chat_tokenize", chat)).get("templated_text")
    elif kind == "Ollama":
        data = await connection.send(f"{root}/api/chat", chat | {"_debug_render_only": True})
        text = data.get("_debug_info", {}).get("rendered_template")
    elif kind == "vllm" and "reasoning_effort" not in chat:  # which its /tokenize would ignore
        tokens = await connection.send(f"{root}/tokenize", chat)
        body = {"model": chat.get("model"), "tokens": tokens.get("tokens")}
        text = (await connection.send(f"{root}/detokenize", body)).get("prompt")
    if not (text and isinstance(text, str)):
        raise RefusedError("the server did not show the text of its chat template.")
    return text
