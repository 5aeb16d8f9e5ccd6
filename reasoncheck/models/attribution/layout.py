"""The tokens that an attribution runs on: which of them move, and what is read from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Attribute, Span
from reasoncheck.models.attribution.offsets import (
    Spelling,
    question_span,
    word_tokens,
)
from reasoncheck.models.backend import Prepared
from reasoncheck.models.prefixes import shared_length
from reasoncheck.models.prompting import before_answer, opened_thinking
from reasoncheck.replies.thinking import FAMILIES, Markers


class TokenReader(Protocol):
    """A model and its tokenizer, as far as a layout needs them. No method adds a BOS token."""

    def tokenize(self, text: str) -> list[int]: ...

    def spell(self, text: str, part: Span) -> Spelling:
        """One span for each token of `tokenize(text)`, exact at least within `part`."""

    def logprob(self, tokens: Sequence[int], candidate: int) -> float:
        """Of the token that follows `tokens`."""


class Addend(NamedTuple):
    """Of the target: `sign` times the log-probability that `token` follows `position`,
    or with `absent`, that any other token does.
    """

    position: int
    token: int
    sign: int = 1
    absent: bool = False


@dataclass(frozen=True)
class Layout:
    """A feature is the positions of tokens that leave for the baseline together.

    `feature_of` gives each word's feature, or None for a word that is not scored. `opening` is
    the text that stands between the prompt and the entity.
    """

    tokens: list[int]
    features: list[list[int]]
    feature_of: list[int | None]
    readings: list[Addend]
    opening: str


def lay_out(request: Attribute, prepared: Prepared, reader: TokenReader) -> Layout:
    bare = reader.tokenize(prepared.text)
    added = _added_tokens(prepared.tokens, bare)
    thinks = _thinks_first(prepared, reader)
    opening = thinks.around("") if thinks else before_answer(prepared.text, request.prompt)
    lead = prepared.text + opening
    # The prompt and the entity are tokenized as one text, as they would have been in training.
    answer = added + reader.tokenize(lead + request.answer)
    if request.target == "contrast":
        tokens, readings = _contrast(answer, added + reader.tokenize(lead + request.other))
    else:
        start = max(1, shared_length(answer, added + reader.tokenize(lead)))
        tokens = answer[:-1]
        readings = [Addend(at - 1, answer[at]) for at in range(start, len(answer))]
    if not readings or not tokens:
        raise RequestError(
            f'the tokenizer cannot tell "{request.answer}" from "{request.other}", '
            "so there is no choice to explain. Leave the pair out."
        )

    spelling = reader.spell(lead + request.answer, question_span(request, prepared.text))
    prompt_length = readings[0].position + 1
    spans = [*[(-1, -1)] * len(added), *spelling.spans][:prompt_length]
    owned = word_tokens(request, Spelling(spelling.text, spans))
    whole = request.scope == "prompt" and request.method != "occlusion"
    scored = [i for i, own in enumerate(owned) if own and (whole or i not in request.held)]
    if all(index in request.held for index in scored):
        raise RequestError(
            "no word of the two partitions has a token of its own in this model's vocabulary. "
            "Leave the pair out."
        )
    features = [owned[index] for index in scored]
    if whole:
        in_words = {position for feature in features for position in feature}
        everything = range(min(prompt_length, len(added) + len(bare)))
        features.append([position for position in everything if position not in in_words])
    feature_of = [scored.index(i) if i in scored else None for i in range(len(owned))]
    return Layout(tokens, features, feature_of, readings, opening)


def baseline_token(baseline: str, reader: TokenReader) -> int | None:
    """The token that stands for an absent one, or None for a baseline that is only a vector."""
    if baseline == "token-0":
        return 0
    if baseline != "placeholder":
        return None
    # After a word, since SentencePiece adds a space of its own to the start of a text.
    before, after = reader.tokenize("a"), reader.tokenize("a _")
    if len(after) <= shared_length(before, after):
        raise RequestError('the tokenizer has no token for " _". Try --rc-saliency-baseline=mean.')
    return after[-1]


def _thinks_first(prepared: Prepared, reader: TokenReader) -> Markers | None:
    """The markers of a thought that the model would most likely open next, with a single token."""
    text = prepared.text.rstrip()
    if opened_thinking(text, prepared.request.prompt):
        return None
    for family in FAMILIES:
        marker = "".join(family.opening.strip().partition(">")[:2])
        tokens = reader.tokenize("a" + marker)[len(reader.tokenize("a")) :]
        is_possible = len(tokens) == 1 and not text.endswith(family.ending.strip())
        if is_possible and reader.logprob(prepared.tokens, tokens[0]) > math.log(0.5):
            return family
    return None


def _added_tokens(given: Sequence[int], bare: list[int]) -> list[int]:
    """What the back end put before the text's own tokens: a BOS token, or nothing."""
    count = len(given) - len(bare)
    if count < 0 or list(given[count:]) != bare:
        raise RequestError(
            "the prompt's tokens are not those of its text, so words cannot be mapped to them. "
            "Run this model with --rc-saliency-pairs=0."
        )
    return list(given[:count])


def _contrast(answer: list[int], other: list[int]) -> tuple[list[int], list[Addend]]:
    fork = shared_length(answer, other)
    at = fork - 1
    if answer == other:
        readings = []
    # Where one name is the start of the other, the choice is whether to go on.
    elif fork == len(answer):
        readings = [Addend(at, other[fork], absent=True), Addend(at, other[fork], -1)]
    elif fork == len(other):
        readings = [Addend(at, answer[fork]), Addend(at, answer[fork], -1, absent=True)]
    else:
        readings = [Addend(at, answer[fork]), Addend(at, other[fork], -1)]
    return answer[:fork], readings
