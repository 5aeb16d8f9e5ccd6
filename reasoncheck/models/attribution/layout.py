"""The tokens that an attribution runs on: which spell each word, which move, and what is read."""

import codecs
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Attribute, Span
from reasoncheck.models.backend import Prepared
from reasoncheck.models.batching import shared_length
from reasoncheck.models.prompting import before_answer, opened_thinking
from reasoncheck.replies.thinking import FAMILIES, Markers

_LONGEST_TOKEN = 16  # characters


class Spelling(NamedTuple):
    """A text as its tokens spell it, and the characters that each token covers."""

    text: str
    spans: Sequence[Span]


def spell_pieces(pieces: Sequence[bytes]) -> Spelling:
    """For tokens given as UTF-8. Every token that holds part of a character covers it."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    text = ""
    spans = []
    for piece in pieces:
        start = len(text)
        text += decoder.decode(piece)
        unfinished = bool(decoder.getstate()[0])
        spans.append((start, len(text) + unfinished))
    return Spelling(text, spans)


def spell_by_cutting(text: str, part: Span, tokenize: Callable[[str], list[int]]) -> Spelling:
    """For a tokenizer that keeps no offsets. Only tokens in or near `part` get their own span.

    Tokens end wherever the text can be cut without changing the tokens before the cut.
    """
    tokens = tokenize(text)
    spans: list[Span] = []
    start = 0
    for cut in range(max(part[0] - _LONGEST_TOKEN, 0), min(part[1] + _LONGEST_TOKEN, len(text))):
        before = tokenize(text[:cut])
        if len(before) > len(spans) and before == tokens[: len(before)]:
            spans += [(start, cut)] * (len(before) - len(spans))
            start = cut
    return Spelling(text, spans + [(start, len(text))] * (len(tokens) - len(spans)))


def word_tokens(request: Attribute, spelling: Spelling) -> list[list[int]]:
    """The positions of each word's tokens.

    A token that reaches into two words belongs to the one that it shares most characters with,
    so a word can be left with none.
    """
    origin, question_end = question_span(request, spelling.text)
    owned: list[list[int]] = [[] for _ in request.words]
    for position, (start, end) in enumerate(spelling.spans):
        if end <= origin or start >= question_end:
            continue
        shared = [min(end - origin, b) - max(start - origin, a) for a, b in request.words]
        if max(shared, default=0) > 0:
            owned[shared.index(max(shared))].append(position)
    return owned


def question_span(request: Attribute, text: str) -> Span:
    """Where a prompt asks the question: its last occurrence outside the passage."""
    # Chat templates trim a message, and system prompts and shots come before it.
    question = request.question.strip()
    passage = request.passage.strip()
    found = text.rfind(question)
    quoted = text.find(passage) if passage else -1
    if quoted >= 0 and quoted <= found and found + len(question) <= quoted + len(passage):
        found = max(text.rfind(question, 0, quoted), found if passage == question else -1)
    if found < 0:
        raise RequestError(
            "the question is not in the prompt as it was written, so its words cannot be scored. "
            "The chat template or the tokenizer rewrites it: try --rc-raw, or leave the pair out."
        )
    origin = found - request.question.index(question)
    return origin, origin + len(request.question)


class TokenReader(Protocol):
    """A model and its tokenizer, as far as a layout needs them. No method adds a BOS token."""

    def tokenize(self, text: str) -> list[int]: ...

    def spell(self, text: str, part: Span) -> Spelling:
        """One span for each token of `tokenize(text)`, exact at least within `part`."""

    def logprobs(self, tokens: Sequence[int], candidates: Sequence[int]) -> list[float]:
        """Of each candidate as the token after `tokens`."""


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
        if is_possible and reader.logprobs(prepared.tokens, tokens)[0] > math.log(0.5):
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
