"""The `model` that tests hold, and what passes between it and the host, which does the work.

That is JSON, never pickles, on an authenticated socket. No model library is imported.
"""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.request import Generate, Output, Prompt, Request, request_to_json
from reasoncheck.core.row import Json
from reasoncheck.replies.thinking import without_thinking

DEFAULT_MAX_TOKENS = 64


@dataclass(frozen=True)
class Address:
    """The run's private folder, and a key that only its own processes are given."""

    folder: Path
    key: str

    @property
    def socket(self) -> str:
        return rf"\\.\pipe\{self.folder.name}" if os.name == "nt" else str(self.folder / "host")


def send(connection: Connection, message: object) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection) -> Any:
    return json.loads(connection.recv_bytes())


def outcome_to_json(outcome: Output | RequestError) -> Json:
    if isinstance(outcome, Output):
        return outcome.to_json()
    return {"error": str(outcome), "unsupported": isinstance(outcome, UnsupportedError)}


def outcome_from_json(data: Json) -> Output | RequestError:
    if "error" not in data:
        return Output(**data)
    return (UnsupportedError if data["unsupported"] else RequestError)(data["error"])


class Model:
    """The model under test, with the run's prompt and decoding settings, and its cache.

    `exchanges` lists what the current test has asked and been told, for its record. While a test
    is being rerun, `tries_again` has the host forget the errors of its requests.
    """

    def __init__(self, address: Address, max_tokens: int | None = None) -> None:
        self.exchanges: list[Output] = []
        self.tries_again = False
        self._address = address
        self.max_tokens = max_tokens
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return "<model>"

    def generate(
        self, prompt: str | Prompt, *, max_tokens: int | None = None, stop: Sequence[str] = ()
    ) -> str:
        """The reply to one prompt, without any thinking."""
        return self.generate_all([prompt], max_tokens=max_tokens, stop=stop)[0]

    def generate_all(
        self,
        prompts: Sequence[str | Prompt],
        *,
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
    ) -> list[str]:
        """The replies to several prompts, which are batched together."""
        if isinstance(prompts, str) or not all(isinstance(p, str | Prompt) for p in prompts):
            raise TypeError("a prompt is a str or a Prompt, and generate_all takes a list of them")
        limit = (self.max_tokens or DEFAULT_MAX_TOKENS) if max_tokens is None else max_tokens
        if limit < 1:
            raise ValueError("max_tokens must be at least 1")
        stops = (stop,) if isinstance(stop, str) else tuple(stop)
        whole = [Prompt(p, p) if isinstance(p, str) else p for p in prompts]
        outputs = self.run([Generate(prompt, limit, stops) for prompt in whole])
        return [without_thinking(output.text, output.finish).answer for output in outputs]

    def run(self, requests: Sequence[Request]) -> list[Output]:
        """Whole outputs. Raises `RequestError` for a request that cannot be run."""
        outputs = []
        for outcome in self.outcomes(requests):
            if isinstance(outcome, RequestError):
                raise outcome
            outputs.append(outcome)
        return outputs

    def outcomes(self, requests: Sequence[Request]) -> Sequence[Output | RequestError]:
        """For each request its output, or why it cannot be run."""
        try:
            reply = self._ask(list(map(request_to_json, requests)))
        except RequestError as error:
            return [error] * len(requests)
        if "fatal" in reply:
            raise ModelError(reply["fatal"])
        outcomes = list(map(outcome_from_json, reply["outcomes"]))
        self.exchanges += [outcome for outcome in outcomes if isinstance(outcome, Output)]
        return outcomes

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _ask(self, requests: list[Json]) -> Json:
        with self._lock:
            try:
                if self._connection is None:
                    self._connection = Client(
                        self._address.socket, authkey=self._address.key.encode()
                    )
                send(self._connection, [requests, self.tries_again])
                reply: Json = receive(self._connection)
            except BaseException as error:
                # After a time-out, the next test must not be handed this one's reply.
                self.close()
                if isinstance(error, FileNotFoundError):
                    raise ModelError(
                        "no model was started for this run. Name `model` among the test's "
                        "arguments, so that collection sees that it is needed."
                    ) from None
                if isinstance(error, EOFError | OSError | AuthenticationError):
                    raise ModelError(
                        "the model's process has gone: it was killed, or ran out of memory. Run "
                        "again, with a lower --rc-batch-tokens if need be; the cache keeps what "
                        "was computed."
                    ) from None
                raise
        return reply
