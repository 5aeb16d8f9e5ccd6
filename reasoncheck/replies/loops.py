"""Whether a text ends by repeating itself.

A loop says the same word for word, or with a number that changes, or goes round a few sentences
in no fixed order. A text that repeats itself and then moves on does not end in a loop.
"""

import re
from bisect import bisect_left
from collections import Counter
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from reasoncheck.replies.thinking import split_reply

# In characters. A reply of 64 tokens has room for the second, and one token over and over may
# reach only the first.
_SHORTEST, _CONVINCING = 48, 120
_LONGEST_ENDING = 2000

# A number that ends a name, as in "x12", tells one name from another.
_NUMBER = re.compile(r"(?<![A-Za-z_\d])(\d+(?:,\d{3})*(?:\.\d+)?)(?:(?:st|nd|rd|th)\b)?")
_ANY_NUMBER = "\ue000"
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]+")  # and no LaTeX command
_RULE_OR_DIGITS = re.compile(r"[-=_*#~─═\d]")
_SENTENCE_END = re.compile(r"[.!?][ \n]\s*|[。\n]\s*")
_SECOND_THOUGHT = re.compile(r"\b(?:wait|hmm+|however|again|actually|maybe|let me)\b", re.I)
_FAILURE = re.compile(r"\b(?:no|not|fails)\b|n't\b", re.I)
_SENTENCE_END_AND_NUMBER = re.compile(rf"(?:{_SENTENCE_END.pattern})(?:(?:Step )?\d+[.:)] )?")


class Loop(NamedTuple):
    """`text[start:end]` is what repeats, as it was first said, and the rest of the text repeats it.

    `rounds` is how often it is said. Unless the loop is `exact`, the rounds differ a little.
    """

    start: int
    end: int
    rounds: int
    exact: bool


def find_loop(text: str) -> Loop | None:
    """The loop that a text ends in, even in mid-round or inside its thinking. Time is linear."""
    if len(text) < _SHORTEST:
        return None
    start, end = _last_part(text)
    # The limit can cut a character in two.
    said = text[:end].rstrip().rstrip(" \n.…\ufffd")
    # A final answer may well say again what the thinking said.
    loop = _word_for_word(said) or _with_other_numbers(said) or _in_any_order(said[start:], start)
    return loop or (_word_for_word(text) if len(text) - len(said) >= _SHORTEST else None)


def without_repeats(text: str) -> str:
    """The text with its loop said once, even where a short ending follows the loop."""
    for length in (len(text), len(text) - _LONGEST_ENDING):
        loop = find_loop(text[:length]) if length > 0 else None
        if loop and loop.exact:
            return text[: loop.end] + text[length - (length - loop.end) % (loop.end - loop.start) :]
        if loop:
            return text[: loop.end] + _each_once(text[loop.end : length]) + text[length:]
    return text


def _each_once(text: str) -> str:
    """Rounds that differ may hold something new, so only sentences that recur are left out."""
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    sentences: dict[str, str] = {}
    for start, end in pairwise(starts):
        sentences.setdefault(_NUMBER.sub("0", text[start:end]), text[start:end])
    return "".join(sentences.values())


def _last_part(text: str) -> tuple[int, int]:
    """Where the last thought or answer is that is not blank."""
    parts = split_reply(text)
    spans = [*parts.answer, *(thought[:2] for thought in parts.thoughts)]
    return max((span for span in spans if text[slice(*span)].strip()), default=(0, 0))


def _word_for_word(text: str) -> Loop | None:
    for start, period in _periodic_ends(text):
        length = len(text) - start
        long = length >= max(_CONVINCING, 2 * period + min(period, _CONVINCING))
        often = length >= max(_SHORTEST, 8 * period) and not _RULE_OR_DIGITS.search(text[-period:])
        if long or often:
            start = _natural_start(text, start, period)
            return Loop(start, start + period, round((len(text) - start) / period), exact=True)
    return None


def _with_other_numbers(text: str) -> Loop | None:
    if len(text) < _CONVINCING:
        return None
    # The last word may be half of a number, as in "1," or "2n".
    text = text[: max(text.rfind(" "), len(text) - 8)]
    pattern = _NUMBER.sub(_ANY_NUMBER, text)
    for start, period in _periodic_ends(pattern):
        start = _natural_start(pattern, start, period)
        rounds, each_round = (len(pattern) - start) // period, pattern[start : start + period]
        if rounds < 6 or _ANY_NUMBER not in each_round:
            continue
        numbers = _NUMBER.findall(text)[pattern.count(_ANY_NUMBER, 0, start) :]
        if _gets_nowhere(each_round, numbers, rounds):
            first, second = (_place(text, pattern, at) for at in (start, start + period))
            return Loop(first, second, rounds, exact=False)
    return None


def _gets_nowhere(each_round: str, numbers: list[str], rounds: int) -> bool:
    """An honest list or table also differs only in its numbers, but each row works one out."""
    if "\n|" in each_round * 2:
        return False
    if _SECOND_THOUGHT.search(each_round):
        return True
    width = each_round.count(_ANY_NUMBER)
    columns = {tuple(numbers[at::width][: rounds - 1]) for at in range(width)}
    if sum(len(set(column)) > 1 for column in columns) <= 1:  # it only counts
        return rounds >= (10 if _letters(each_round) * rounds >= _CONVINCING else 500)
    return rounds >= 15 and (len(each_round) >= _CONVINCING or bool(_FAILURE.search(each_round)))


def _letters(text: str) -> int:
    return sum(map(len, _WORD.findall(text)))


def _place(text: str, pattern: str, at: int) -> int:
    """Where a position in `pattern`, which has one sign for each number of `text`, is in `text`."""
    earlier = islice(_NUMBER.finditer(text), pattern.count(_ANY_NUMBER, 0, at))
    return at + sum(len(number[0]) - 1 for number in earlier)


def _in_any_order(text: str, offset: int) -> Loop | None:
    """Finds the ending that most outweighs what is new with what was said three times before."""
    if len(text) < 4 * _CONVINCING or text.count(text[-8:]) < 3:
        return None
    starts = [0, *(end.end() for end in _SENTENCE_END_AND_NUMBER.finditer(text))]
    *sentences, unfinished = _SENTENCE_END_AND_NUMBER.split(text)
    times: Counter[str] = Counter()
    staleness = []
    for sentence in sentences:
        weight = (-6, 0, 0, 1)[min(times[sentence], 3)]
        # Rows of figures and closing brackets recur in any long working.
        staleness.append(weight * (_letters(sentence) if weight > 0 else len(sentence)))
        times[sentence] += 1
    totals = list(accumulate(reversed(staleness)))
    if len(totals) < 10 or (best := max(totals)) < 2 * _CONVINCING or totals[2] <= 0:
        return None
    again = len(totals) - 1 - totals.index(best)
    while staleness[again - 1] >= 0:
        again -= 1
    if unfinished not in text[: starts[-1]]:
        return None
    repeated = set(sentences[again:])
    first = again - 1
    while first and sentences[first - 1] in repeated:
        first -= 1
    rounds = (len(sentences) - first) // len(repeated)
    return Loop(offset + starts[first], offset + starts[again], max(rounds, 4), exact=False)


def _periodic_ends(text: str) -> list[tuple[int, int]]:
    """Each ending that has a period and holds it twice, as its start and period, longest first."""
    backwards = text[::-1]
    found = {}
    size = 8
    while size < len(text):
        period = backwards.find(backwards[:size], 1, 2 * size)
        if period > 0:
            matched = _common_start(backwards, backwards[period:])
            found[len(text) - matched - period] = period
            size = matched + 1
        else:
            size += size // 4
    return sorted(found.items())


def _common_start(text: str, other: str) -> int:
    return bisect_left(range(len(other)), True, key=lambda at: not text.startswith(other[: at + 1]))


def _natural_start(text: str, start: int, period: int) -> int:
    """The start of the first sentence, or else word, of an ending that may begin in mid-word."""
    if start == 0:
        return 0
    for boundary in (_SENTENCE_END, re.compile(r"\s+")):
        found = boundary.search(text, max(start - 2, 0))
        if found and start <= found.end() < start + period:
            return found.end()
    return start
