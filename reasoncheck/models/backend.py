"""What the engine needs of a back end, and how it runs a batch on one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from reasoncheck.core.errors import ModelError, ReasoncheckError, RequestError, as_request_error
from reasoncheck.core.request import Output, Request
from reasoncheck.core.row import Json

Outcome = Output | RequestError
OnReply = Callable[[int, Output], None]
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
    """The most rows in a batch, and the most tokens, counting shared prefixes once.

    A back end with `waves` keeps within these by itself, and refills the place of a finished row.
    A batch of long replies is then a queue of up to `waves` times `rows`, of any number of tokens.
    """

    rows: int
    tokens: int
    waves: int = 0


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


class ReplicaLostError(ReasoncheckError):
    """A replica of the back end died. It must load again, and its batch must be run again."""


def run_apart(
    backend: Backend, batch: Sequence[Prepared], on_reply: OnReply | None = None
) -> list[Outcome]:
    """Run a batch. If the back end raises, halve it until only the request at fault fails.

    `on_reply` gets an index and its output, at most once, if the back end reports its progress.
    """
    run: Callable[..., Sequence[Outcome]] = backend.run
    reports = on_reply and supports(backend, PROGRESS)
    return run_or_halve(run if reports else lambda part, _: run(part), batch, on_reply)


def run_or_halve(
    run: Callable[[Sequence[Prepared], OnReply], Sequence[Outcome]],
    batch: Sequence[Prepared],
    on_reply: OnReply | None,
    explain: Callable[[Exception], RequestError] = as_request_error,
    recover: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """Halving answers a lack of memory, and also corners a request that breaks the model.

    A row that was reported is not run again. `recover` is called after each failure.
    """
    outcomes: dict[int, Outcome] = {}

    def report(rows: list[int], at: int, output: Output) -> None:
        outcomes[rows[at]] = output
        if on_reply:
            on_reply(rows[at], output)

    parts = [list(range(len(batch)))]
    while parts:
        if not (rows := parts.pop()):
            continue
        try:
            found = run([batch[row] for row in rows], partial(report, rows))
            outcomes.update(list(zip(rows, found, strict=True)))
            continue
        except (ModelError, ReplicaLostError):
            raise
        except Exception as error:
            failure = explain(error).with_traceback(None)
        recover()  # only now has the traceback let go of the batch's memory
        if len(rows) == 1:
            outcomes.setdefault(rows[0], failure)
        else:
            rows = [row for row in rows if row not in outcomes]
            parts += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
    return [outcomes[row] for row in range(len(batch))]
