"""What the back ends that hold a model's weights have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Attribute, Generate, Output, Prompt, Request
from reasoncheck.models.backend import (
    BEGUN,
    PROGRESS,
    THOUGHT,
    OnReply,
    Outcome,
    Prepared,
    run_or_halve,
)
from reasoncheck.models.batching import Budget
from reasoncheck.models.rendering import PromptRenderer
from reasoncheck.models.weights import FileWatch
from reasoncheck.replies.thinking import Markers, split_reply

TOO_LONG = "do not fit the model's context"
_WORTH_A_THOUGHT = "Is 91 a prime number?"
_TOKENS_FOR_A_MARKER = 32


class LocalBackend(ABC):
    """A subclass runs batches that may fail as a whole, and says what a failure means."""

    supports = frozenset({BEGUN, PROGRESS, THOUGHT})
    _renderer: PromptRenderer
    _context: int | None
    _budget: Budget
    _mapped = FileWatch(())  # the files that loaded weights are still read from

    def prepare(self, request: Request) -> Prepared:
        return self._render(request)

    def run(self, batch: Sequence[Prepared], on_reply: OnReply | None = None) -> Sequence[Outcome]:
        def report(index: int, output: Output) -> None:
            if on_reply:
                self._mapped.require_not_overwritten()
                on_reply(index, output)

        self.load(batch)
        self._mapped.require_not_overwritten()
        outcomes = run_or_halve(self._run, batch, report, self._explain, self._recover)
        self._mapped.require_not_overwritten()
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

    def _run(self, batch: Sequence[Prepared], report: OnReply) -> Sequence[Outcome]:
        if isinstance(batch[0].request, Attribute):
            self._budget.tried = 0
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
