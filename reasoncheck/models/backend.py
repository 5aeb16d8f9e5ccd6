"""What the engine needs of a back end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Json

Outcome = Output | RequestError
BEGUN = "begun"
THOUGHT = "thought"
PROGRESS = "progress"


@dataclass(frozen=True)
class ModelInfo:
    """`identity` hashes all that decides an output besides the rendered prompt and the decoding
    settings: weights, tokenizer, dtype and kind of device. It is None when the weights cannot be
    identified, and then nothing is cached. `details` are shown in reports, and hold no secret.
    """

    name: str
    backend: str
    identity: str | None
    revision: str | None = None
    dtype: str | None = None
    device: str | None = None
    chat_template: str | None = None  # a short hash of the template in use; None when raw
    parameters: int | None = None
    size_bytes: int | None = None
    details: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Prepared:
    """A request with its exact prompt. `tokens` is empty where a server does the tokenizing.

    `seeds` are those that a repeat is sent in place of the user's own. They join its cache key.
    """

    request: Request
    text: str
    tokens: Sequence[int] = ()
    seeds: Sequence[int] = ()


@dataclass(frozen=True)
class BatchLimits:
    """The most rows in a batch, and the most tokens, counting shared prefixes once."""

    rows: int
    tokens: int


class Backend(Protocol):
    """Made from `ModelOptions` without loading weights, so that a cached run needs none.

    The engine never makes two calls at once. The constructor, `load` and `run` raise `ModelError`
    when nothing can be run. A back end may also have `supports`, a set of what it can do beyond
    plain prompts: `BEGUN` says that it continues `Prompt.begun`, and `THOUGHT` that it puts
    `Prompt.thought` before that. One that finds out otherwise gives an `UnsupportedError`.
    """

    info: ModelInfo
    limits: BatchLimits

    def prepare(self, request: Request) -> Prepared:
        """Render a request. Raises `RequestError` if it does not fit, or `UnsupportedError`."""

    def load(self, plan: Sequence[Prepared]) -> None:
        """Load the weights, once. Later requests may be longer than any in `plan`."""

    def run(self, batch: Sequence[Prepared]) -> Sequence[Outcome]:
        """One outcome for each request, all of one kind, in order.

        Outputs depend on the batch alone, never on which batches ran before it.
        """

    def close(self) -> None:
        """Free the model and any connections."""


def supports(backend: Backend, feature: str) -> bool:
    return feature in getattr(backend, "supports", ())
