"""Between a GGUF model's tokens and text. Its chat template runs in Jinja's sandbox."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.checkpoint import GgufHeader
from reasoncheck.models.rendering import TEMPLATE_DATE, PromptRenderer
from reasoncheck.replies.thinking import MARKER_TOKENS

# transformers' own tag, which marks the text to train on and writes nothing.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})")
_RESERVED = ("messages", "add_generation_prompt")


class GgufRenderer(PromptRenderer):
    """A BOS is added if the file asks for one and the text does not begin with it.

    It is also the `Detokenizer` of replies.
    """

    def __init__(self, header: GgufHeader, options: ModelOptions) -> None:
        self._header = header
        template = "" if options.raw else header.metadata("tokenizer.chat_template")
        super().__init__(template, [header.bos] * header.adds_bos, _RESERVED, options)

    def tokenize(self, text: str) -> list[int]:
        return self._header.tokenize(text)

    def ends_reply(self, token: int) -> bool:
        return token in self.turn_end or self._header.is_end(token)

    def shows(self, token: int) -> bool:
        text = self.text([token])
        return bool(text) and (text in MARKER_TOKENS or not self._is_special(token))

    def text(self, shown: Sequence[int]) -> str:
        return b"".join(map(self._header.piece, shown)).decode(errors="replace")

    def _is_special(self, token: int) -> bool:
        return self._header.is_special(token)

    def _chat(self, messages: list[dict[str, str]], *, open_reply: bool) -> str:
        arguments = self._options.template_kwargs or {}
        return self._compiled.render(arguments, messages=messages, add_generation_prompt=open_reply)

    @cached_property
    def _compiled(self) -> Template:
        """With what templates written for transformers expect to find."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        bos, eos = self.text([self._header.bos]), self.text([self._header.eos])
        environment.globals.update(bos_token=bos, eos_token=eos, tools=None, documents=None)
        environment.globals.update(raise_exception=_refuse, strftime_now=TEMPLATE_DATE.strftime)
        return environment.from_string(_GENERATION_TAG.sub(r"\1with\2", self._template))


def _to_json(value: object, ensure_ascii: bool = False, **style: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **style)  # Jinja's own escapes HTML


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
