"""From a prompt to exactly the text and tokens that a local model is given."""

import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Collection
from datetime import datetime

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import ModelError, RequestError, first_line
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Prompt
from reasoncheck.models.prompting import (
    before_answer,
    chat_messages,
    opened_thinking,
    raw_text,
)
from reasoncheck.replies.thinking import FAMILIES, FIRST_KNOWN, Markers, left_open

# Some templates print today's date, which would change every prompt overnight.
TEMPLATE_DATE = datetime(2024, 7, 26)
_REPLY = "An example reply"
_SAMPLE = Prompt("Question", "Question", (("Example", _REPLY),))


class PromptRenderer(ABC):
    """A bad template or template argument is a `ModelError` from the constructor.

    `opening` is put before tokens that do not begin with it. `reserved` are the template's
    arguments that are not the user's to set.
    """

    def __init__(
        self, template: str, opening: list[int], reserved: Collection[str], options: ModelOptions
    ) -> None:
        self._template, self._opening, self._options = template, opening, options
        self.template_hash = digest(template)[:12] if template else None
        self._check_arguments(reserved)
        try:
            self._sample = self._text(_SAMPLE)
        except Exception as error:  # a template is a program, and can raise anything
            raise bad_template(f"fails: {first_line(error)}", options) from error
        if _SAMPLE.message not in self._sample:
            raise bad_template("leaves out the user's message", options)
        if options.system and options.system.strip() not in self._sample:
            raise bad_template("leaves out the system prompt", options)
        self._before_reply, after = self._around_a_reply()
        # The special token that closes a turn, which fine-tunes often omit from their end tokens.
        # Kimi's begins like the marker that closes a thought, so that is passed over.
        after = after.rpartition("<|sep|>")[2]
        self.turn_end = set(filter(self._is_special, self.tokenize(after.strip())[:1]))

    @property
    def own_markers(self) -> list[str]:
        """The markers of the template and the special tokens, on which a cached reply depends."""
        openings = (family.opening.strip() for family in FAMILIES if family not in FIRST_KNOWN)
        return [
            opening
            for opening in openings
            if opening in self._template or any(map(self._is_special, self.tokenize(opening)[:2]))
        ]

    @abstractmethod
    def tokenize(self, text: str) -> list[int]:
        """Special tokens are parsed, and none is added."""

    @abstractmethod
    def _is_special(self, token: int) -> bool: ...

    @abstractmethod
    def _chat(self, messages: list[dict[str, str]], *, open_reply: bool) -> str: ...

    def render(self, prompt: Prompt, thinks: Markers | None = None) -> tuple[str, "array[int]"]:
        """With the markers in which the model `thinks`, a begun reply follows an empty thought."""
        keeps_turns = all(turn in self._sample for turn in _SAMPLE.shots[0])
        if self._template and prompt.shots and not keeps_turns:
            raise RequestError(
                f"the chat template of {self._options.model} leaves out earlier turns, and so the "
                "shots. Prompt without it: --rc-raw."
            )
        try:
            text = self._text(prompt)
            if self._template and prompt.begun:
                text += self._before_begun(text, prompt, thinks) + prompt.begun
            text.encode()
            tokens = self.tokenize(text)
        except Exception as error:
            raise RequestError(
                f"cannot render the prompt: {first_line(error)}. Check the case's text."
            ) from error
        if prompt.system.strip() not in text:
            raise RequestError(
                f"the chat template of {self._options.model} leaves out the case's system turn. "
                "Prompt without it: --rc-raw."
            )
        if tokens[: len(self._opening)] != self._opening:
            tokens = self._opening + tokens
        if not tokens:
            raise RequestError("the prompt is empty. Give the model some text to continue.")
        return text, array("i", tokens)

    def _text(self, prompt: Prompt) -> str:
        if not self._template:
            return raw_text(prompt, self._options)
        return self._chat(chat_messages(prompt, self._options), open_reply=True)

    def _before_begun(self, text: str, prompt: Prompt, thinks: Markers | None) -> str:
        if prompt.thought:
            return before_answer(text, prompt)
        written = self._before_reply
        if opened_thinking(text, prompt):
            is_closed = written and not left_open(text + written)
            return written if written and is_closed else before_answer(text, prompt)
        if thinks and not (written or "").strip():
            return thinks.around("")
        return before_answer(text, prompt) if written is None else written

    def _around_a_reply(self) -> tuple[str | None, str]:
        """What the template writes between an opened turn and its reply, if known, and after."""
        turns = chat_messages(_SAMPLE, self._options)[:-1]
        try:
            closed = self._chat(turns, open_reply=False) if self._template else ""
            opened = self._chat(turns[:-1], open_reply=True) if self._template else ""
        except Exception:  # some templates insist that the user speaks last
            return None, ""
        before, found, after = closed.partition(_REPLY)
        return before[len(opened) :] if found and before.startswith(opened) else None, after

    def _check_arguments(self, reserved: Collection[str]) -> None:
        """Refuse an argument that would be ignored, or that would replace one of ours."""
        options = self._options
        for name in () if options.raw else options.template_kwargs or ():
            if not self._template:
                fault = f"{options.model} has no chat template"
            elif name in reserved:
                fault = "reasoncheck sets that itself"
            elif not re.search(rf"\b{re.escape(name)}\b", self._template):
                fault = f"the chat template of {options.model} never reads it"
            else:
                continue
            raise ModelError(f"--rc-template-kwargs sets {name}, but {fault}. Leave it out.")


def bad_template(fault: str, options: ModelOptions) -> ModelError:
    return ModelError(
        f"the chat template of {options.model} {fault}. "
        "Check --rc-system and --rc-template-kwargs, or prompt without it: --rc-raw."
    )
