"""Prompts for a transformers tokenizer, and making sure that it can write them."""

import inspect
import re
from pathlib import Path
from typing import Any

from reasoncheck.core.errors import ModelError, first_line
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.rendering import TEMPLATE_DATE, PromptRenderer, bad_template

_DATE_FIELDS = {f"%{code}": TEMPLATE_DATE.strftime(f"%{code}") for code in "aAbBdHIjmMpSyY"}
_DATE_FIELDS |= {"%-d": str(TEMPLATE_DATE.day), "%F": TEMPLATE_DATE.date().isoformat()}
# A macro, since transformers hands a template only plain data, and no function of ours.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('{code}', '{value}')" for code, value in _DATE_FIELDS.items())
    + " }}{% endmacro %}\n"
)
_ALLOWED_ARGUMENTS = {"tools", "documents"}
_PLAIN_SENTENCE = "the answer is a name in the question"


class Renderer(PromptRenderer):
    """A chat template writes its own BOS. Raw text gets one if the tokenizer adds one."""

    def __init__(self, tokenizer: Any, options: ModelOptions) -> None:
        self._tokenizer = tokenizer
        self._require_round_trip(options)
        try:
            template = tokenizer.chat_template and not options.raw and tokenizer.get_chat_template()
        except ValueError as error:  # there are several, and none is the default
            raise bad_template(f"fails: {first_line(error)}", options) from error
        taken = {"messages", *inspect.signature(tokenizer.apply_chat_template).parameters}
        opening = [] if template else self._added_at_start()
        super().__init__(template or "", opening, taken - _ALLOWED_ARGUMENTS, options)

    def _is_special(self, token: int) -> bool:
        return getattr(self._tokenizer.added_tokens_decoder.get(token), "special", False)

    def _chat(self, messages: list[dict[str, str]], *, open_reply: bool) -> str:
        text: str = self._tokenizer.apply_chat_template(
            messages,
            chat_template=f"{_FIXED_CLOCK}{self._template}",
            tokenize=False,
            add_generation_prompt=open_reply,
            **self._options.template_kwargs or {},
        )
        return text

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        encoded = self._tokenizer(text, add_special_tokens=special, truncation=False, verbose=False)
        return list(encoded["input_ids"])

    def _require_round_trip(self, options: ModelOptions) -> None:
        """A small vocabulary may lack some of the words, but no tokenizer may garble them."""
        tokens = self.tokenize(_PLAIN_SENTENCE)
        back = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        unknown = re.escape(str(self._tokenizer.unk_token))
        pattern = " ".join(f"(?:{word}|{unknown})" for word in _PLAIN_SENTENCE.split())
        has_a_word = set(back.split()) & set(_PLAIN_SENTENCE.split())
        if not (has_a_word and re.fullmatch(pattern, back.strip())):
            raise ModelError(
                f'the tokenizer of {options.model} turns "{_PLAIN_SENTENCE}" into "{back}", so the '
                "model would not get its prompts. Upgrade transformers, or set tokenizer_class to "
                "PreTrainedTokenizerFast in tokenizer_config.json."
            )

    def _added_at_start(self) -> list[int]:
        """Only the start: a tokenizer saved for training may also add an end token."""
        bare, full = self.tokenize("a"), self.tokenize("a", special=True)
        return full[: full.index(bare[0])] if bare and bare[0] in full else []


def standard_tokenizer(tokenizer: Any) -> Any:
    """mistral-common's tokenizer reads no special token from text, so it is converted."""
    if type(tokenizer).__name__ != "MistralCommonBackend":
        return tokenizer
    converted = from_tekken(tokenizer._tokenizer_path)
    if not converted.chat_template:
        raise ModelError(
            "this version of transformers cannot write mistral-common's chat format as a "
            "template. Upgrade both packages."
        )
    return converted


def from_tekken(path: Path) -> Any:
    """A tokenizer with the same tokens as Mistral's own, and with its chat template in Jinja."""
    from transformers.integrations.mistral.tokenizer import convert_tekken_tokenizer

    try:
        tokenizer: Any = convert_tekken_tokenizer(str(path))
    except Exception as error:
        raise ModelError(
            f"cannot convert Mistral's tokenizer {path}: {first_line(error)}. Install "
            "mistral-common and the latest transformers, or give the model a tokenizer.json."
        ) from error
    tokenizer.add_bos_token = True  # as Mistral's own does
    return tokenizer
