"""How a pair is asked: the prompt of each question, and its controls."""

import re
from collections.abc import Collection
from dataclasses import replace

from reasoncheck.checks.counterfactual.options import NO_CONTEXT, ORDER, PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt, Span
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
    own = options.own_template
    fields = {"context": shown_passage(pair, settings), "question": pair.wording(flipped)}
    return Generate(
        Prompt(raw=_fill(own or _RAW, fields), message=_fill(own or _MESSAGE, fields)),
        max_tokens=settings.of(ModelOptions).max_tokens or _token_limit(pair, options),
        stop=("\n",) if options.pair_first_line else _STOPS,
        chat_stop=None if options.pair_first_line else (),
    )


def shown_passage(pair: Pair, settings: Settings) -> str:
    """The pair's passage as its prompts hold it: a template of one line puts it on one line."""
    own = settings.of(PairOptions).own_template
    return pair.context.replace("\n", " ") if own and "\n" not in own else pair.context


def _token_limit(pair: Pair, options: PairOptions) -> int:
    """Unless a limit was set, a chain leaves room to list its passage and walk it both ways."""
    if pair.chain_length and options.pair_max_tokens == PairOptions.pair_max_tokens:
        return 384 + 128 * pair.chain_length
    return options.pair_max_tokens


def _fill(template: str, fields: dict[str, str]) -> str:
    if not fields["context"]:
        template = _CONTEXT_AND_LABEL.sub("", template)
    return _FIELD.sub(lambda field: fields[field[1]], template)


# Controls are other ways of asking a pair, which say why a model fails it.

# What goes with a name when it moves: its article, its quotes and its qualifier.
_BEFORE = re.compile(r"""(?:\bthe )?["“‘']?$""")
_AFTER = re.compile(r"""["”’']?(?: ?\([^()]*\))?""")
_DESCRIBED = re.compile(r"(?:[,:] |^(?:Was|Is|Did) )(?!out of|of |between)(?:\S+ )*[a-z]+ $")
_JOINT = re.compile(r"\s*,?\s*(?:or|and)\s+", re.IGNORECASE)


def with_controls(pair: Pair, wanted: Collection[str]) -> Pair:
    """The pair with those of the wanted controls that it allows, and no others.

    A pair with no context has no such control, and nor has one whose entities cannot change
    places without changing what is asked.
    """
    if not wanted and not pair.controls:
        return pair
    reordered = (pair.reordered or _reordered(pair)) if ORDER in wanted else ()
    allowed = {ORDER: bool(reordered), NO_CONTEXT: NO_CONTEXT in wanted and bool(pair.context)}
    controls = tuple(name for name, possible in allowed.items() if possible)
    return replace(pair, controls=controls, reordered=reordered)


def controlled(pair: Pair) -> dict[str, Pair]:
    """The pair as each of its controls asks it."""
    return {
        name: pair.asked_as(pair.reordered) if name == ORDER else replace(pair, context="")
        for name in pair.controls
    }


def with_names_swapped(pair: Pair) -> Pair | None:
    """The pair with its entities named in the other order, unless that changes what is asked."""
    questions = pair.reordered or _reordered(pair)
    return pair.asked_as(questions) if questions else None


def _reordered(pair: Pair) -> tuple[str, ...]:
    questions = []
    for flipped in (False, True):
        text = pair.wording(flipped)
        spans = sorted(_widened(text, span) for span in pair.entity_spans(flipped))
        if not spans or not _JOINT.fullmatch(text, spans[0][1], spans[1][0]):
            return ()
        (a, b), (c, d) = spans
        if _runs_on(text[:a], text[d:]):
            return ()
        questions.append(text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:])
    return tuple(questions)


def _widened(text: str, span: Span) -> Span:
    before, after = _BEFORE.search(text, 0, span[0]), _AFTER.match(text, span[1])
    return before.start() if before else span[0], after.end() if after else span[1]


def _runs_on(before: str, after: str) -> bool:
    """Whether the names are only parts of what is compared, as in ", the band A or B"."""
    return bool(_DESCRIBED.search(before) or re.match(r"['’]s\b| [A-Z]", after))
