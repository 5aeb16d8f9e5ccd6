"""Running requests against a server, and telling one bad request from a bad server."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output, Prompt, Request
from reasoncheck.core.row import Json
from reasoncheck.models.awaiter import Awaiter
from reasoncheck.models.backend import BEGUN, THOUGHT, BatchLimits, ModelInfo, Outcome, Prepared
from reasoncheck.models.decoding import find_stop
from reasoncheck.models.prompting import chat_messages, raw_text, reply_opening
from reasoncheck.models.secrets import hide, public_fields, public_spec
from reasoncheck.models.servers.address import ServerAddress
from reasoncheck.models.servers.capacity import Capacity
from reasoncheck.models.servers.completion import Completion
from reasoncheck.models.servers.connection import (
    Connection,
    FailedError,
    RefusedError,
    TimedOutError,
)
from reasoncheck.models.servers.cuts import CutDetector
from reasoncheck.models.servers.dialect import reseeded
from reasoncheck.models.servers.served import ServedModels
from reasoncheck.replies.thinking import split_reply

PROBE = Generate(Prompt(raw="One, two,", message="Say yes."), max_tokens=16)
FAILURES_IN_A_ROW = 8
# Keys such as "none" and "EMPTY" are placeholders, and words that an answer may hold.
_SHORTEST_SECRET_IN_A_REPLY = 8


class ServerBackend(ABC):
    """A subclass speaks one API. Nothing is sent unasked, and no prompt before `run`.

    `run` may be called from any number of threads, and `in_flight` requests are sent at a time. A
    `ModelError` is raised in all of them. `close` ends them with `CancelledError`.
    """

    supports = frozenset({BEGUN, THOUGHT})
    _models_path: str
    limits = BatchLimits(rows=1, tokens=1)
    why_uncached = (
        "a server's weights cannot be identified, so its replies are not kept, and a second run "
        "asks and pays for them again. Name the weights with --rc-revision=NAME to keep them."
    )

    def __init__(self, options: ModelOptions, kind: str, *, chat: bool) -> None:
        self._options = options
        self._chat = chat
        self._capacity = Capacity(options.concurrency, options.timeout)
        self._address = ServerAddress(options)
        self._url = self._address.public
        self._connection = Connection(self._address, options, self._capacity)
        # The server renders the template, so its arguments are in no prompt that we can see.
        arguments = options.template_kwargs if chat else None
        url = self._address.origin + self._address.path
        served: list[object] = [url, self._address.routing, options.served_model, chat, arguments]
        if options.request_fields:
            # The cache key has these only when --rc-temperature is what turns sampling on.
            sampling = (options.seed, options.top_p, options.top_k)
            served += [options.request_fields, sampling if options.is_sampled else None]
        self.info = ModelInfo(
            name=options.served_model or public_spec(options.model),
            backend=kind,
            identity=digest(kind, options.revision, *served) if options.revision else None,
            revision=options.revision,
            chat_template="server" if chat else None,
            details={"url": self._url},
        )
        if options.request_fields:
            self._note(request_fields=public_fields(options.request_fields))
        # None until a reply shows that the server's template does not open a thought unseen.
        self._send_stops: bool | None = None if chat else True
        self._may_cut_unseen, self._has_thought = True, False
        self._models = ServedModels(None, options.served_model)
        self._replies = self._failures_in_a_row = self._signs_of_life = 0
        self._has_changed_fields: bool | None = None  # None until a refusal raises the question
        self._adapting, self._checking = asyncio.Lock(), asyncio.Lock()
        self._loading, self._awaiter = threading.Lock(), Awaiter()
        self._is_loaded = False

    @property
    def in_flight(self) -> int:
        return self._capacity.level

    @property
    def slots(self) -> int:
        """The callers that it has use for."""
        return self._options.concurrency or self.in_flight + self._capacity.spare

    @abstractmethod
    async def _meet(self) -> None:
        """Check that the server is there, and learn what it serves."""

    @abstractmethod
    def _models_in(self, page: Json) -> object:
        """The models on the page at `_models_path`, as OpenAI's API would list them."""

    @abstractmethod
    async def _complete(self, request: Generate, text: str) -> Completion:
        """Send one request, whose prompt renders as `text`. Its stop strings go to the server."""

    async def _adapt(self, probe: Generate) -> bool:
        """Called when all requests so far were refused. True if they are worth sending again."""
        await self._probe(probe)
        return False

    def prepare(self, request: Request) -> Prepared:
        if not isinstance(request, Generate):
            raise UnsupportedError(
                "saliency needs the model's weights, which a server does not give. "
                "Point --rc-model at the model's folder or GGUF file."
            )
        if self._chat:
            turns = chat_messages(request.prompt, self._options)
            if begun := request.prompt.thought + request.prompt.begun:
                turns.append({"role": "assistant", "content": begun})
            text = "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)
        else:
            text = raw_text(request.prompt, self._options)
        _, seeds = reseeded(self._options.request_fields, text, request.sample)
        return Prepared(request, text, seeds=seeds)

    def served(self) -> str | None:
        """What the server says that it serves, or None if it does not say so at the first try."""
        with self._loading:
            if not (self._is_loaded or self._models.description):
                Awaiter().result_of(self._look())
        return self._models.description and self._connection.quote(self._models.description)

    def load(self, plan: Sequence[Prepared]) -> None:
        with self._loading:
            if not self._is_loaded:
                self._cuts = CutDetector(self._probe, plan)
                try:
                    self._awaiter.result_of(self._meet())
                except RequestError as error:
                    raise self._unusable(error) from None
                self._is_loaded = True

    def run(self, batch: Sequence[Prepared]) -> Sequence[Outcome]:
        self.load(batch)
        return [self._awaiter.result_of(self._adapted_outcome(prepared)) for prepared in batch]

    def close(self) -> None:
        self._awaiter.end()
        Awaiter().result_of(self._connection.aclose())

    async def _look(self) -> None:
        """By a connection of its own, since a run that the cache serves opens no other."""
        async with aclosing(Connection(self._address, self._options, self._capacity)) as connection:
            self._learn_models(await connection.json_page(self._models_path))

    def _learn_models(self, page: Json) -> None:
        self._models = ServedModels(self._models_in(page), self._options.served_model)
        if self._models.asked:
            self._note(served_model=self._connection.quote(self._models.asked))

    async def _adapted_outcome(self, prepared: Prepared) -> Outcome:
        had_changed_fields = self._has_changed_fields
        outcome = await self._outcome(prepared)
        if isinstance(outcome, RefusedError):
            await self._adapt_once(prepared.request)
            if self._has_changed_fields and not had_changed_fields:
                outcome = await self._outcome(prepared)
        is_plain = isinstance(outcome, Output | UnsupportedError)
        return outcome if is_plain else RequestError(str(outcome))

    async def _adapt_once(self, refused: Request) -> None:
        assert isinstance(refused, Generate)
        async with self._adapting:
            if self._replies or self._has_changed_fields is not None:
                return
            # A service may want room for thinking. A chat model ends so short a reply by itself.
            limit = max(PROBE.max_tokens, refused.max_tokens if self._chat else 0)
            try:
                self._has_changed_fields = await self._adapt(replace(PROBE, max_tokens=limit))
            except RequestError as error:
                raise self._unusable(error) from None

    async def _outcome(self, prepared: Prepared) -> Outcome:
        # A time-out costs so much that it earns one more try at most, unless we crowded the server.
        tries = 2 if self._options.retries else 1
        while True:
            async with self._capacity.turn() as turn:
                signs_of_life = self._signs_of_life
                try:
                    output = await self._answer(prepared)
                except FailedError as error:
                    has_timed_out = isinstance(error, TimedOutError)
                    if has_timed_out and self._capacity.timed_out(turn):
                        continue
                    tries = tries - 1 if has_timed_out else 0
                    await self._check_alive(signs_of_life)
                    if not tries:
                        return self._given_up(error)
                except RequestError as error:
                    return error
                else:
                    self._capacity.replied(turn)
                    self._replies += 1
                    self._signs_of_life += 1
                    self._failures_in_a_row = 0
                    return output

    def _given_up(self, failure: FailedError) -> FailedError:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise ModelError(
                f"the server at {self._url} failed {FAILURES_IN_A_ROW} requests in a row: {failure}"
            )
        return failure

    async def _answer(self, prepared: Prepared) -> Output:
        request = prepared.request
        assert isinstance(request, Generate)
        opening = "" if self._chat else reply_opening(prepared)
        reply = None
        if self._send_stops and request.stop and not opening:
            reply = await self._complete_with_stops(request, prepared.text)
        if reply is None:
            reply = await self._complete(replace(request, stop=()), prepared.text)
        if self._may_cut_unseen:
            await self._cuts.require_whole(prepared, reply.prompt_tokens)
        text = opening + reply.text
        if has_thought := bool(split_reply(text, reply.finish).thoughts):
            self._send_stops = False
        elif self._send_stops is None and reply.finish == "stop" and text.strip():
            self._send_stops = True
        # Thinking that the template opened has no marker until it ends, and no stop string cuts it.
        self._has_thought |= has_thought
        is_unmarked = self._chat and self._has_thought and not (has_thought or request.prompt.begun)
        stop = None if is_unmarked and reply.finish == "length" else find_stop(text, request.stop)
        text = hide(text[:stop], self._address.secrets, shortest=_SHORTEST_SECRET_IN_A_REPLY)
        return Output(
            text,
            reply.finish if stop is None else "stop",
            prepared.text,
            prompt_tokens=reply.prompt_tokens,
            reply_tokens=reply.reply_tokens,
        )

    async def _complete_with_stops(self, request: Generate, text: str) -> Completion | None:
        """None if the request must be sent again without them."""
        try:
            reply = await self._complete(request, text)
        except RefusedError:
            return None  # some models take no stop strings, and others only a few
        # A stop string may have cut it off, as the limit would.
        thinking = split_reply(reply.text, "length").still_thinking or (
            reply.reasoning.strip() and not reply.content.strip()
        )
        return None if thinking else reply

    async def _probe(self, request: Generate) -> Completion:
        return await self._complete(request, self.prepare(request).text)

    async def _check_alive(self, signs_of_life: int) -> None:
        """Send one tiny request for all slots, unless the server has answered another meanwhile."""
        async with self._checking:
            if self._signs_of_life != signs_of_life:
                return
            try:
                await self._probe(PROBE)
            except FailedError as error:
                raise self._unusable(error) from None
            except RequestError:
                pass  # a refusal is an answer
            self._signs_of_life += 1

    def _unusable(self, error: RequestError) -> ModelError:
        message = f"the server at {self._url} cannot run any request: {error}"
        if not isinstance(error, RefusedError):
            return ModelError(message)
        given = self._options.request_fields or {}
        remedy = "If it is a field that is refused, change or remove it with --rc-request-fields."
        if "temperature" in str(error) and "temperature" not in given:
            remedy = "To leave it out, give --rc-request-fields='{\"temperature\": null}'."
        elif given:
            remedy = f"Check --rc-request-fields, which names {', '.join(given)}."
        return ModelError(f"{message} {remedy}")

    def _fields(self, request: Generate, text: str) -> Json:
        return reseeded(self._options.request_fields, text, request.sample)[0]

    def _note(self, **details: object) -> None:
        self.info = replace(self.info, details={**self.info.details, **details})
