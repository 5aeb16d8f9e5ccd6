"""The prompt of a question."""

import re

from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.settings import Settings

_RAW = "Context: {context}\nQuestion: {question}\nAnswer:"
_MESSAGE = "{context}\n\nQuestion: {question}\nAnswer with the name only."
# A base model goes on to invent the next exercise.
_STOPS = ("\nQuestion:", "\nContext:")
_FIELD = re.compile(r"\{(context|question)\}")
_CONTEXT_AND_LABEL = re.compile(r"(?:\b\w+:\s*)?\{context\}\s*")


def question_request(pair: Pair, flipped: bool, settings: Settings) -> Generate:
    """The request for one question of a pair. Its prompt holds the question unchanged."""
    options = settings.of(PairOptions)
    own = _own_template(settings)
    fields = {"context": shown_passage(pair, settings), "question": pair.wording(flipped)}
    return Generate(
        Prompt(raw=_fill(own or _RAW, fields), message=_fill(own or _MESSAGE, fields)),
        max_tokens=settings.of(ModelOptions).max_tokens or _token_limit(pair, options),
        stop=("\n",) if options.pair_first_line else _STOPS,
        chat_stop=None if options.pair_first_line else (),
    )


def shown_passage(pair: Pair, settings: Settings) -> str:
    """The pair's passage as its prompts hold it: a template of one line puts it on one line."""
    own = _own_template(settings)
    return pair.context.replace("\n", " ") if own and "\n" not in own else pair.context


def _token_limit(pair: Pair, options: PairOptions) -> int:
    """Unless a limit was set, a chain leaves room to list its passage and walk it both ways."""
    if pair.chain_length and options.pair_max_tokens == PairOptions.pair_max_tokens:
        return 384 + 128 * pair.chain_length
    return options.pair_max_tokens


def _own_template(settings: Settings) -> str:
    return (settings.of(PairOptions).pair_template or "").replace(r"\n", "\n")


def _fill(template: str, fields: dict[str, str]) -> str:
    if not fields["context"]:
        template = _CONTEXT_AND_LABEL.sub("", template)
    return _FIELD.sub(lambda field: fields[field[1]], template)
