"""What the back ends that hold a model's weights have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reasoncheck.core.errors import RequestError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Attribute, Generate, Output, Prompt, Request
from reasoncheck.models.backend import BEGUN, PROGRESS, THOUGHT, BatchLimits, Outcome, Prepared
from reasoncheck.models.decoding import find_stop, sampling_seed
from reasoncheck.models.prompting import reply_opening
from reasoncheck.models.rendering import PromptRenderer
from reasoncheck.models.runner import OnReply, run_or_halve
from reasoncheck.replies.thinking import Markers, split_reply

TOO_LONG = "do not fit the model's context"
_WORTH_A_THOUGHT = "Is 91 a prime number?"
_TOKENS_FOR_A_MARKER = 32


@dataclass(frozen=True)
class RefillingLimits(BatchLimits):
    """Of a back end that keeps within these by itself, and refills the place of a finished row.

    A batch of long replies is then a queue of up to `waves` times `rows`, of any number of tokens.
    """

    waves: int = 1


class GrowingReply(ABC):
    """One reply as it is written. `on_finish` gets its output as soon as it has one."""

    def __init__(self, prepared: Prepared, options: ModelOptions) -> None:
        assert isinstance(prepared.request, Generate)
        self.prompt = prepared.tokens
        self.max_tokens = prepared.request.max_tokens
        self.tokens: list[int] = []
        self.finish: Literal["stop", "length", "invalid"] | None = None
        self.on_finish: Callable[[Output], None] = lambda _: None
        self._rendered = prepared.text
        self._opening = reply_opening(prepared)
        self._stops = [stop for stop in prepared.request.stop if stop]
        self._options = options
        self._seed = sampling_seed(prepared.text, options, prepared.request.sample)

    @property
    def room(self) -> int:
        return self.max_tokens - len(self.tokens)

    def outcome(self) -> Output:
        assert self.finish != "invalid"
        text = self._opening + self._text()
        return Output(
            text[: find_stop(text, self._stops)],
            self.finish,
            self._rendered,
            prompt_tokens=len(self.prompt),
            reply_tokens=len(self.tokens),
        )

    @abstractmethod
    def _text(self) -> str: ...

    def _add(self, token: int, *, ends: bool) -> int:
        self.tokens.append(token)
        if ends or self.room <= 0:
            self.finish = "stop" if ends else "length"
            self.on_finish(self.outcome())
        return token

    def _has_stopped(self) -> bool:
        return find_stop(self._opening + self._text(), self._stops) is not None


class LocalBackend(ABC):
    """A subclass runs batches that may fail as a whole, and says what a failure means."""

    supports = frozenset({BEGUN, PROGRESS, THOUGHT})
    _renderer: PromptRenderer
    _context: int | None

    def prepare(self, request: Request) -> Prepared:
        return self._render(request)

    def run(self, batch: Sequence[Prepared], on_reply: OnReply | None = None) -> Sequence[Outcome]:
        def report(index: int, output: Output) -> None:
            if on_reply:
                self._require_same_weights()
                on_reply(index, output)

        self.load(batch)
        self._require_same_weights()
        outcomes = run_or_halve(self._run, batch, report, self._explain, self._recover)
        self._require_same_weights()
        return outcomes

    @abstractmethod
    def load(self, plan: Sequence[Prepared]) -> None: ...

    @abstractmethod
    def _generate(self, batch: Sequence[Prepared], report: OnReply) -> Sequence[Outcome]: ...

    @abstractmethod
    def _attribute(self, prepared: Prepared) -> Output: ...

    @abstractmethod
    def _explain(self, error: Exception) -> RequestError: ...

    @abstractmethod
    def _recover(self) -> None: ...

    @abstractmethod
    def _require_same_weights(self) -> None: ...

    def _run(self, batch: Sequence[Prepared], report: OnReply) -> Sequence[Outcome]:
        if isinstance(batch[0].request, Attribute):
            return list(map(self._attribute, batch))
        # Only the weights can tell that a model opens its own thinking, and `prepare` has none.
        prompts = (item.request.prompt for item in batch)
        if any(prompt.begun and not prompt.thought for prompt in prompts) and self._thinks:
            batch = [self._render(item.request, self._thinks) for item in batch]
        return self._generate(batch, report)

    def _render(self, request: Request, thinks: Markers | None = None) -> Prepared:
        text, tokens = self._renderer.render(request.prompt, thinks)
        _require_fit(request, len(tokens), self._context)
        return Prepared(request, text, tokens)

    @cached_property
    def _thinks(self) -> Markers | None:
        """The markers in which the model thinks when it is left to itself."""
        probe = Generate(Prompt(_WORTH_A_THOUGHT, _WORTH_A_THOUGHT), _TOKENS_FOR_A_MARKER)
        (reply,) = self._generate([self.prepare(probe)], lambda *_: None)
        thoughts = (
            split_reply(reply.text, reply.finish).thoughts if isinstance(reply, Output) else []
        )
        return thoughts[0].markers if thoughts else None


def reply_tokens(request: Request) -> int:
    return request.max_tokens if isinstance(request, Generate) else 1


def _require_fit(request: Request, prompt_tokens: int, context: int | None) -> None:
    reply = reply_tokens(request)
    if reply < 1:
        raise RequestError(f"the token limit is {reply}. Allow at least one token.")
    if context is not None and prompt_tokens + reply > context:
        raise RequestError(
            f"the prompt ({prompt_tokens:,} tokens) and the reply (up to {reply:,}) {TOO_LONG} "
            f"of {context:,} tokens. Shorten the prompt, lower "
            "--rc-max-tokens, or use a model with a longer context."
        )
