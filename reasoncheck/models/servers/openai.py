"""Servers that speak OpenAI's API, such as vLLM, llama.cpp and Ollama."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.row import Json
from reasoncheck.models.decoding import sampling_seed
from reasoncheck.models.prompting import chat_messages
from reasoncheck.models.servers import begun, kobold, ollama, rendered, status
from reasoncheck.models.servers.backend import ServerBackend
from reasoncheck.models.servers.completion import Completion, count, reply_behind
from reasoncheck.models.servers.connection import (
    DeniedError,
    FailedError,
    RefusedError,
    TimedOutError,
)
from reasoncheck.models.servers.dialect import Dialect, merged, negotiate
from reasoncheck.models.servers.openai_replies import read_reply, with_usage
from reasoncheck.replies.thinking import MARKER_TOKENS

_ANSWER_TO_ANY_NAME = ("llamacpp", "koboldcpp")
# TGI adds 2 to presence_penalty, and takes the sum for its repetition penalty.
_OFF_IS_ON_IN_TGI = "presence_penalty"
_TGI_FINGERPRINT = re.compile(r"\d+\.\d+\.\d+(-dev\d*)?-(native|sha-\w+)")
_TO_KEEP_MARKERS: dict[str, Json] = {
    "llamacpp": {"preserved_tokens": sorted(MARKER_TOKENS)},
    "koboldcpp": {"render_special": True},
}

_Way = rendered.AfterTheTemplate | begun.LastMessage


class OpenAIBackend(ServerBackend):
    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options, "openai", chat=not options.raw)
        path = self._address.path
        self._base = path.removesuffix("/completions").removesuffix("/chat") if path else "/v1"
        self._root = self._base.removesuffix("/v1")
        self._models_path = f"{self._base}/models"
        self._dialect = Dialect.of(options)
        # How it goes on from a begun reply, with a thought and without, or why it does not.
        self._ways: dict[bool, _Way | str] = {}
        self._probing = asyncio.Lock()
        self._kobold_context: int | None = None
        self._kind = ""

    async def _meet(self) -> None:
        self._learn_models(await self._models_page())
        models = self._models
        if models.entries and not models.asked:
            raise ModelError(f"the server at {self._url} has several models. {self._choose()}")
        await self._recognize(models.entry or next(iter(models.entries.values()), {}))
        if self._kobold_context:
            self._capacity.know(1)  # more would only use up their time in its queue
        elif not self._options.concurrency:
            await status.learn_capacity(self._connection, self._root, self._capacity)

    def _models_in(self, page: Json) -> object:
        return page.get("data")

    async def _models_page(self) -> Json:
        """A gateway may list nothing, and a key may be good for prompts alone."""
        try:
            return await self._connection.send(self._models_path)
        except RefusedError:
            return {}
        except (DeniedError, FailedError) as error:
            if self._models.asked and not isinstance(error, TimedOutError):
                return {}
            if isinstance(error, DeniedError):
                raise ModelError(
                    f"{error} If the key may not list the models, give --rc-served-model."
                ) from None
            raise

    async def _recognize(self, entry: Json) -> None:
        """Learn which kind of server this is, where that changes how it must be asked."""
        owner, root = entry.get("owned_by"), self._root
        if owner in _ANSWER_TO_ANY_NAME and not self._models.entry:
            raise self._not_served()
        if owner in ("vllm", "llamacpp"):
            self._kind, self._may_cut_unseen = owner, False  # they refuse a prompt that is too long
        elif owner == "koboldcpp":
            self._kind = owner
            self._kobold_context = await kobold.context_size(self._connection, f"{root}/api")
            self._send_stops = False  # it calls a reply that one of them ended "length"
        elif (
            ":" in str(entry.get("id"))  # Ollama's names always end in a tag
            and await self._connection.page(f"{root}/") == ollama.GREETING
        ):
            self._kind = "Ollama"
            self._dialect = replace(self._dialect, off=ollama.OFF, sends_seed=True)
            ollama.own_body([self._dialect.asked])  # which refuses what it cannot be told
            self._note(server="Ollama")
        elif "max_concurrent_requests" in await self._connection.json_page(f"{root}/info"):
            self._suit_tgi()

    def _suit_tgi(self) -> None:
        self._dialect = self._dialect.without(_OFF_IS_ON_IN_TGI)
        self._kind = "TGI"
        self._note(server="TGI")

    async def _complete(self, request: Generate, text: str) -> Completion:
        prompt, send = request.prompt, partial(self._send, request, text)
        if not (self._chat and prompt.begun):
            return await send({})
        async with self._probing:
            if bool(prompt.thought) not in self._ways:
                self._ways[bool(prompt.thought)] = await self._find_way(prompt)
        if isinstance(way := self._ways[bool(prompt.thought)], str):
            raise UnsupportedError(way)
        return await way.complete(send, prompt)

    async def _find_way(self, prompt: Prompt) -> _Way | str:
        """A prompt with a thought is its own probe, since the model is known to think on it."""
        prompt = prompt if prompt.thought else Prompt(begun.QUESTION, begun.QUESTION)
        probe = Generate(prompt, begun.PROBE_TOKENS)

        async def ask(fields: Json, *later: Json) -> Completion:
            # --rc-request-fields may hold a limit that a copy would fit in.
            fields = {**fields, self._dialect.limit_name: probe.max_tokens}
            return await self._send(probe, prompt.message, fields, *later)

        plain = await ask({})  # a refusal of this one has nothing to do with begun replies
        try:
            way = await rendered.find_after_the_template(self._render, ask, prompt, plain)
            return way or await begun.find_last_message(ask, prompt)
        except UnsupportedError as error:
            return str(error)

    async def _render(self, prompt: Prompt) -> str:
        chat = {"messages": chat_messages(prompt, self._options)}
        body = self._body(Generate(prompt, begun.PROBE_TOKENS), "", self._dialect, chat)
        return await rendered.rendered_by(self._kind, self._connection, self._root, body)

    async def _send(
        self, request: Generate, text: str, fields: Json, *later: Json, trial: Dialect | None = None
    ) -> Completion:
        """A `Sender`, for one request whose prompt renders as `text`."""
        if context := self._kobold_context:
            # The names of the roles in `text` stand in for the template's own tokens.
            api = f"{self._root}/api"
            with suppress(RefusedError):  # by a proxy that passes on only OpenAI's API
                await kobold.fitting_tokens(self._connection, api, request, text, context)
        is_chat, dialect = self._chat and "prompt" not in fields, trial or self._dialect
        turns = [*chat_messages(request.prompt, self._options), *later]
        asked = {"messages": turns} if is_chat else {"prompt": text}
        body = self._body(request, text, dialect, asked | fields)
        limit = count(body.get(dialect.limit_name)) or request.max_tokens
        try:
            if self._kind == "Ollama":
                return await ollama.complete(self._connection, self._root, body)
            path = f"{self._base}/{'chat/' * is_chat}completions"
            reply = await self._connection.fetch(path, body, partial(self._read, limit))
        except RefusedError as error:
            if error.status in (404, 405):
                raise ModelError(
                    f"the server at {self._url} has no such model or path: {error} {self._choose()}"
                ) from None
            if missed := reply_behind(str(error)):
                return missed
            raise
        if self._kind == "TGI" and _OFF_IS_ON_IN_TGI in dialect.off:
            trial = dialect.without(_OFF_IS_ON_IN_TGI)
            return await self._send(request, text, fields, *later, trial=trial)
        return reply

    def _read(self, limit: int, data: Json) -> Completion:
        reply = read_reply(data)
        if reply is None:
            raise FailedError(f"the server's answer has no reply: {self._connection.quote(data)}.")
        self._check_who_answered(data.get("model"))
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        if self._kobold_context and usage.items() >= kobold.PLACEHOLDER_USAGE.items():
            usage = {}
        if _TGI_FINGERPRINT.fullmatch(str(data.get("system_fingerprint"))):
            self._suit_tgi()  # behind a gateway, only a reply shows it
        reply = with_usage(reply, usage)
        written = count(usage.get("completion_tokens"))
        if self._kind == "llamacpp":
            reply.require_room(written, limit)
        elif written and not reply.reasoning.strip():  # others may leave thinking out of the count
            reply.require_room(reply.reply_tokens, limit)
        return reply

    def _body(self, request: Generate, text: str, dialect: Dialect, asked: Json) -> Json:
        """Our fields, then the user's, then those of what is `asked`."""
        body: Json = {**dialect.off, **dialect.asked, dialect.limit_name: request.max_tokens}
        body |= {"model": self._models.asked, "stop": request.stop or None}
        if dialect.sends_seed:
            body["seed"] = sampling_seed(text, self._options, request.sample)
        layers = (body, self._fields(request, text), asked)
        if self._kind == "Ollama":
            # In a chat, our stop strings would replace the ones that end the template's turns.
            body["stop"] = None if self._chat else request.stop
            return ollama.own_body(layers)
        return merged(_TO_KEEP_MARKERS.get(self._kind, {}), *layers)

    def _check_who_answered(self, model: object) -> None:
        """A server may give an unknown name to the model that it has, or fall back on another."""
        if not isinstance(model, str) or not model:
            return
        name = self._connection.quote(model)
        if self._models.is_another(model, by_deployment=self._address.is_azure):
            if self._models.entries and not self._models.entry:
                raise self._not_served()
            raise RequestError(
                f"the server answered with {name}, and not with {self._models.asked}. Turn off "
                "its fallback to other models, or name that one with --rc-served-model."
            )
        if model != self._models.asked:
            self._note(answered_as=name)

    def _not_served(self) -> ModelError:
        return ModelError(
            f"the server at {self._url} does not serve {self._models.asked}, and answers with "
            f"another model in its place. {self._choose()}"
        )

    async def _adapt(self, probe: Generate) -> bool:
        """Other slots go on sending the old fields until the trials are over."""

        async def refusal_of(dialect: Dialect) -> RefusedError | None:
            try:
                await self._send(probe, self.prepare(probe).text, {}, trial=dialect)
            except RefusedError as error:
                return error
            return None

        if not await refusal_of(self._dialect):
            return False
        self._dialect, refused = await negotiate(self._dialect, refusal_of)
        self._note(refused_fields=refused)
        return True

    def _choose(self) -> str:
        if not self._models.entries:
            return "Check the URL, which usually ends in /v1, and --rc-served-model."
        names = self._connection.quote(", ".join(self._models.entries))
        return f"Give --rc-served-model one of: {names}."
