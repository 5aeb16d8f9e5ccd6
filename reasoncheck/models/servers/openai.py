"""Servers that speak OpenAI's API, such as vLLM, llama.cpp and Ollama."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.row import Json
from reasoncheck.models.decoding import sampling_seed
from reasoncheck.models.prompting import chat_messages
from reasoncheck.models.servers import begun, ollama
from reasoncheck.models.servers.backend import ServerBackend
from reasoncheck.models.servers.completion import (
    Completion,
    check_prompt_was_read,
    check_reply_had_room,
    count,
    counted,
    read_finish,
)
from reasoncheck.models.servers.connection import (
    Connection,
    DeniedError,
    FailedError,
    RefusedError,
    TimedOutError,
)
from reasoncheck.models.servers.fields import merged
from reasoncheck.models.servers.served import ServedModels
from reasoncheck.replies.thinking import MARKER_TOKENS


def read_reply(data: Json) -> Completion | None:
    """The first choice, or None if `data` holds none. Null content is a blank reply."""
    choices = data.get("choices")
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        return None
    choice = choices[0]
    finish = read_finish(choice.get("finish_reason"))
    message = choice.get("message")
    if not isinstance(message, dict):
        return Completion(_text(choice["text"]), "", finish) if "text" in choice else None
    content = message.get("content") or message.get("refusal")
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    if not reasoning and isinstance(content, list):
        reasoning = [part.get("thinking") for part in content if isinstance(part, dict)]
    return Completion(_text(content), _text(reasoning), finish)


def with_usage(reply: Completion, usage: Json) -> Completion:
    """OpenAI counts thinking among the completion's tokens, and Gemini only in the total."""
    read, written, total = (
        count(usage.get(f"{n}_tokens")) for n in ("prompt", "completion", "total")
    )
    details = usage.get("completion_tokens_details")
    thought = count(details.get("reasoning_tokens")) or 0 if isinstance(details, dict) else 0
    shown = written or 0
    if read and total:
        written = max(shown, total - read)
    elif thought > shown:
        written = shown + thought
    is_unseen = thought > 0 or (written or 0) > shown
    return replace(counted(reply, read, written), thought_unseen=is_unseen)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        return _text(value.get("text"))
    return "" if value is None else str(value)


# What turns off each setting that a server may default differently, then other spellings of off.
_OFF: dict[str, tuple[float, ...]] = {
    "top_p": (1.0,),
    "top_k": (-1, 0),
    "min_p": (0.0,),
    "frequency_penalty": (0.0,),
    "presence_penalty": (0.0,),
    "repetition_penalty": (1.0,),  # vLLM, SGLang
    "repeat_penalty": (1.0,),  # llama.cpp, LM Studio
    "dry_multiplier": (0.0,),
    "xtc_probability": (0.0,),
    "typical_p": (1.0,),
    "top_n_sigma": (-1.0,),
    "dynatemp_range": (0.0,),
    "mirostat": (0,),
    "ignore_eos": (False,),
    "skip_special_tokens": (False,),  # vLLM, SGLang: many markers of thinking are such tokens
    "spaces_between_special_tokens": (False,),
}
_ANSWER_TO_ANY_NAME = ("llamacpp", "koboldcpp")
# In place of a reply, OpenAI sends this refusal when thinking has used up the token limit.
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"
_CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}


@dataclass(frozen=True)
class _Dialect:
    """The fields that the server takes, of those that the user did not ask for."""

    off: dict[str, float]
    limit_name: str = "max_tokens"
    takes_seed: bool = True


class OpenAIBackend(ServerBackend):
    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options, "openai", chat=not options.raw, in_flight=options.concurrency)
        path = self._address.path
        self._base = path.removesuffix("/completions").removesuffix("/chat") if path else "/v1"
        self._asked = _asked_for(options)
        given = {**self._asked, **(options.request_fields or {})}
        self._dialect = _Dialect({name: off[0] for name, off in _OFF.items() if name not in given})
        if given.get("max_completion_tokens"):
            self._dialect = replace(self._dialect, limit_name="max_completion_tokens")
        self._continuing: begun.Continuing | UnsupportedError | None = None
        self._models = ServedModels(None, options.served_model)
        self._kobold_context: int | None = None
        self._is_llama_cpp = False
        self._ollama: ollama.Ollama | None = None

    async def _meet(self) -> None:
        self._models = models = ServedModels(await self._listed(), self._options.served_model)
        if models.asked:
            self._note(served_model=self._connection.quote(models.asked))
        elif models.entries:
            raise ModelError(f"the server at {self._url} has several models. {self._choose()}")
        await self._recognize(models.entry or next(iter(models.entries.values()), {}))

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
        """Learn how this kind of server shows that its context ran out."""
        root = self._base.removesuffix("/v1")
        if entry.get("owned_by") in _ANSWER_TO_ANY_NAME and not self._models.entry:
            raise self._not_served()
        if entry.get("owned_by") == "koboldcpp":
            answer = await self._connection.send(f"{root}/api/extra/true_max_context_length")
            self._kobold_context = count(answer.get("value"))
            self._send_stops = False  # it calls a reply that one of them ended "length"
        elif entry.get("owned_by") == "llamacpp":
            self._is_llama_cpp = True
        elif (
            ":" in str(entry.get("id"))  # Ollama's names always end in a tag
            and await self._connection.page(f"{root}/") == ollama.GREETING
        ):
            self._ollama = ollama.Ollama(self._connection, root, self._options)
            self._note(server="Ollama")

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

    async def _send(
        self, request: Generate, text: str, chat: Json, dialect: _Dialect
    ) -> Completion:
        try:
            if self._ollama:
                return await self._ollama.complete(self._models.asked, request, text, chat)
            path = f"{self._base}/{'chat/' if self._chat else ''}completions"
            body = merged(self._body(request, text, dialect), self._fields(request, text))
            body = merged(body, chat)
            reply, usage = await self._connection.fetch(path, body, self._read)
        except RefusedError as error:
            if error.status in (404, 405):
                raise ModelError(
                    f"the server at {self._url} has no such model or path: {error} {self._choose()}"
                ) from None
            if _OUT_OF_TOKENS in str(error):
                return Completion("", finish="length", thought_unseen=True)
            raise
        self._check_usage(
            usage, reply, count(body.get(dialect.limit_name)) or request.max_tokens, body
        )
        return reply

    def _read(self, data: Json) -> tuple[Completion, Json]:
        reply = read_reply(data)
        if reply is None:
            raise FailedError(f"the server's answer has no reply: {self._connection.quote(data)}.")
        self._check_who_answered(data.get("model"))
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        return with_usage(reply, usage), usage

    def _body(self, request: Generate, text: str, dialect: _Dialect) -> Json:
        body: Json = {**dialect.off, **self._asked, dialect.limit_name: request.max_tokens}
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
        if self._options.is_sampled and dialect.takes_seed:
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

    def _check_usage(self, usage: Json, reply: Completion, limit: int, sent: Json) -> None:
        read = count(usage.get("prompt_tokens"))
        check_prompt_was_read(sent, read)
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
        """Find by trial which fields the server takes, since its messages may name any or none.

        Only the seed, or a field that is set to off, is ever left out. Other slots go on sending
        the old fields until the trials are over.
        """

        async def refusal_of(dialect: _Dialect) -> RefusedError | None:
            try:
                await self._send(probe, self.prepare(probe).text, self._messages(probe), dialect)
            except RefusedError as error:
                return error
            return None

        if not await refusal_of(self._dialect):
            return False
        dialect = replace(self._dialect, off={})
        while refusal := await refusal_of(dialect):
            # A server that ignored the newer name would write with no limit, so it must ask for it.
            if "max_completion_tokens" in str(refusal) and dialect.limit_name == "max_tokens":
                dialect = replace(dialect, limit_name="max_completion_tokens")
            elif dialect.takes_seed and self._options.is_sampled:
                dialect = replace(dialect, takes_seed=False)
            else:
                raise refusal
        for name in self._dialect.off:
            for value in _OFF[name]:
                trial = replace(dialect, off={**dialect.off, name: value})
                if not await refusal_of(trial):
                    dialect = trial
                    break
        refused = [name for name in self._dialect.off if name not in dialect.off]
        self._note(refused_fields=refused if dialect.takes_seed else [*refused, "seed"])
        self._dialect = dialect
        return True

    def _choose(self) -> str:
        if not self._models.entries:
            return "Check the URL, which usually ends in /v1, and --rc-served-model."
        names = self._connection.quote(", ".join(self._models.entries))
        return f"Give --rc-served-model one of: {names}."


def _asked_for(options: ModelOptions) -> Json:
    asked: Json = {"temperature": options.temperature}
    if options.is_sampled and options.top_p < 1:
        asked["top_p"] = options.top_p
    if options.is_sampled and options.top_k:
        asked["top_k"] = options.top_k
    if options.template_kwargs and not options.raw:
        asked["chat_template_kwargs"] = options.template_kwargs
    return asked
