"""Servers that speak OpenAI's API, such as vLLM, llama.cpp and Ollama."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.row import Json
from reasoncheck.models.decoding import sampling_seed
from reasoncheck.models.prompting import chat_messages
from reasoncheck.models.servers import begun, kobold, ollama, status
from reasoncheck.models.servers.backend import ServerBackend
from reasoncheck.models.servers.completion import (
    Completion,
    aborted_loop,
    check_reply_had_room,
    count,
)
from reasoncheck.models.servers.connection import (
    Connection,
    DeniedError,
    FailedError,
    LoopedError,
    RefusedError,
    TimedOutError,
    UnparsedError,
)
from reasoncheck.models.servers.dialect import Dialect, negotiate
from reasoncheck.models.servers.fields import merged
from reasoncheck.models.servers.openai_replies import read_reply, with_usage
from reasoncheck.models.servers.served import ServedModels
from reasoncheck.replies.thinking import MARKER_TOKENS

_ANSWER_TO_ANY_NAME = ("llamacpp", "koboldcpp")
# In place of a reply, OpenAI sends this refusal when thinking has used up the token limit.
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"
# TGI adds 2 to presence_penalty, and takes the sum for its repetition penalty.
_OFF_IS_ON_IN_TGI = "presence_penalty"
_TGI_FINGERPRINT = re.compile(r"\d+\.\d+\.\d+(-dev\d*)?-(native|sha-\w+)")
_CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}


class OpenAIBackend(ServerBackend):
    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options, "openai", chat=not options.raw)
        path = self._address.path
        self._base = path.removesuffix("/completions").removesuffix("/chat") if path else "/v1"
        self._root = self._base.removesuffix("/v1")
        self._dialect = Dialect.of(options)
        self._continuing: begun.Continuing | UnsupportedError | None = None
        self._models = ServedModels(None, options.served_model)
        self._kobold_context: int | None = None
        self._is_llama_cpp = False
        self._ollama: ollama.Ollama | None = None

    async def _meet(self) -> None:
        self._models = models = ServedModels(await self._listed(), self._options.served_model)
        self._served = models.description and self._connection.quote(models.description)
        if models.asked:
            self._note(served_model=self._connection.quote(models.asked))
        elif models.entries:
            raise ModelError(f"the server at {self._url} has several models. {self._choose()}")
        await self._recognize(models.entry or next(iter(models.entries.values()), {}))
        if self._kobold_context:
            self._capacity.know(1)  # more would only use up their time in its queue
        elif not self._options.concurrency:
            await self._ask_for_capacity()

    async def _ask_for_capacity(self) -> None:
        if slots := await status.told_slots(self._connection, self._root):
            self._capacity.know(slots)
        else:
            following = status.follow_queue(self._connection, self._root, self._capacity)
            self._following = asyncio.create_task(following)  # which closing the loop cancels

    async def _ask_what_it_serves(self, connection: Connection) -> str | None:
        listed = (await connection.json_page(f"{self._base}/models")).get("data")
        models = ServedModels(listed, self._options.served_model)
        if models.asked:
            self._note(served_model=connection.quote(models.asked))
        return models.description

    async def _listed(self) -> object:
        """A gateway may list nothing, and a key may be good for prompts alone."""
        try:
            return (await self._connection.send(f"{self._base}/models")).get("data")
        except RefusedError:
            return None
        except (DeniedError, FailedError) as error:
            if self._models.asked and not isinstance(error, TimedOutError):
                return None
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
        # Two of these refuse a prompt that does not fit, and KoboldCpp's are counted first.
        self._may_cut_unseen = owner not in ("vllm", "llamacpp", "koboldcpp")
        if owner == "koboldcpp":
            self._kobold_context = await kobold.context_size(self._connection, f"{root}/api")
            self._send_stops = False  # it calls a reply that one of them ended "length"
        elif owner == "llamacpp":
            self._is_llama_cpp = True
        elif (
            ":" in str(entry.get("id"))  # Ollama's names always end in a tag
            and await self._connection.page(f"{root}/") == ollama.GREETING
        ):
            self._ollama = ollama.Ollama(self._connection, root, self._options)
            self._note(server="Ollama")
        elif "max_concurrent_requests" in await self._connection.json_page(f"{root}/info"):
            self._suit_tgi()

    def _suit_tgi(self) -> None:
        self._dialect = self._dialect.without(_OFF_IS_ON_IN_TGI)
        self._note(server="TGI")

    async def _complete(self, request: Generate, text: str) -> Completion:
        if not (self._chat and request.prompt.begun):
            return await self._send(request, text, self._messages(request), self._dialect)
        way = await self._way_to_continue()
        chat = self._messages(request, way.opening + request.prompt.begun) | way.fields
        return way.added(await self._send(request, text, chat, self._dialect), request.prompt.begun)

    def _messages(self, request: Generate, *later: str) -> Json:
        """The chat, with `later` turns after the question, the model's first."""
        turns = chat_messages(request.prompt, self._options)
        turns += [{"role": ("assistant", "user")[n % 2], "content": t} for n, t in enumerate(later)]
        return {"messages": turns} if self._chat else {}

    async def _way_to_continue(self) -> begun.Continuing:
        probe = Generate(Prompt(begun.QUESTION, begun.QUESTION), begun.PROBE_TOKENS)

        async def ask(later: Sequence[str], fields: Json) -> Completion:
            chat = self._messages(probe, *later) | fields
            if not self._ollama:  # --rc-request-fields may hold a limit that a copy would fit in
                chat[self._dialect.limit_name] = probe.max_tokens
            return await self._send(probe, begun.QUESTION, chat, self._dialect)

        async with self._probing:
            if self._continuing is None:
                try:
                    self._continuing = await begun.find_continuing(ask, self._ways_to_continue())
                except UnsupportedError as error:
                    self._continuing = error
        if isinstance(self._continuing, UnsupportedError):
            raise UnsupportedError(str(self._continuing))
        return self._continuing

    def _ways_to_continue(self) -> Sequence[begun.Continuing]:
        if self._ollama:
            return ollama.WAYS_TO_CONTINUE
        arguments = {**(self._options.template_kwargs or {}), "enable_thinking": False}
        unthinking = {"chat_template_kwargs": arguments}
        if self._is_llama_cpp:
            # It echoes only a message that it continues, and newer versions only when asked.
            way = begun.Continuing({**_CONTINUE, "echo": True}, unthinking, may_lack_thinking=False)
            return [way, replace(way, flags={})]
        ways: list[tuple[Json, Json]] = [(_CONTINUE, unthinking), (_CONTINUE, {}), ({}, {})]
        return [begun.Continuing(flags, fields) for flags, fields in ways]

    async def _send(self, request: Generate, text: str, chat: Json, dialect: Dialect) -> Completion:
        if context := self._kobold_context:
            # The names of the roles in `text` stand in for the template's own tokens.
            api = f"{self._root}/api"
            with suppress(RefusedError):  # by a proxy that passes on only OpenAI's API
                await kobold.fitting_tokens(self._connection, api, request, text, context)
        try:
            if self._ollama:
                return await self._ollama.complete(self._models.asked, request, text, chat)
            path = f"{self._base}/{'chat/' if self._chat else ''}completions"
            body = merged(self._body(request, text, dialect), self._fields(request, text))
            body = merged(body, chat)
            reply, usage = await self._connection.fetch(path, body, self._read)
        except LoopedError:
            return aborted_loop(Completion(""))
        except UnparsedError:
            return Completion("", finish="stop")
        except RefusedError as error:
            if error.status in (404, 405):
                raise ModelError(
                    f"the server at {self._url} has no such model or path: {error} {self._choose()}"
                ) from None
            if _OUT_OF_TOKENS in str(error):
                return Completion("", finish="length", thought_unseen=True)
            raise
        if self.info.details.get("server") == "TGI" and _OFF_IS_ON_IN_TGI in dialect.off:
            return await self._send(request, text, chat, dialect.without(_OFF_IS_ON_IN_TGI))
        self._check_usage(usage, reply, count(body.get(dialect.limit_name)) or request.max_tokens)
        return reply

    def _read(self, data: Json) -> tuple[Completion, Json]:
        reply = read_reply(data)
        if reply is None:
            raise FailedError(f"the server's answer has no reply: {self._connection.quote(data)}.")
        self._check_who_answered(data.get("model"))
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        if self._kobold_context and usage.items() >= kobold.PLACEHOLDER_USAGE.items():
            usage = {}
        if _TGI_FINGERPRINT.fullmatch(str(data.get("system_fingerprint"))):
            self._suit_tgi()  # behind a gateway, only a reply shows it
        return with_usage(reply, usage), usage

    def _body(self, request: Generate, text: str, dialect: Dialect) -> Json:
        body: Json = {**dialect.off, **dialect.asked, dialect.limit_name: request.max_tokens}
        if self._is_llama_cpp:
            body["preserved_tokens"] = sorted(MARKER_TOKENS)
        if self._kobold_context:
            body["render_special"] = True
        if self._models.asked:
            body["model"] = self._models.asked
        if not self._chat:
            body["prompt"] = text
        if request.stop:
            body["stop"] = request.stop
        if dialect.sends_seed:
            body["seed"] = sampling_seed(text, self._options, request.sample)
        return body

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

    def _check_usage(self, usage: Json, reply: Completion, limit: int) -> None:
        read = count(usage.get("prompt_tokens"))
        context = self._kobold_context
        if read and context and read + limit >= context:
            raise RequestError(
                f"the prompt and a reply of {limit} tokens fill KoboldCpp's context "
                f"of {context}, so it cut the prompt. Start it with a larger --contextsize."
            )
        written = count(usage.get("completion_tokens"))
        if not self._is_llama_cpp:  # others may count thinking only in the total, or not at all
            if not written or reply.reasoning.strip():
                return
            written = reply.reply_tokens
        check_reply_had_room(reply, written, limit)

    async def _adapt(self, probe: Generate) -> bool:
        """Other slots go on sending the old fields until the trials are over."""

        async def refusal_of(dialect: Dialect) -> RefusedError | None:
            try:
                await self._send(probe, self.prepare(probe).text, self._messages(probe), dialect)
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
