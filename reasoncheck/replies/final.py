"""Which answer a reply ends on, if any, and which it gave up on the way."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from reasoncheck.replies import stance
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.marked import SENTENCE_END, Mark, marks
from reasoncheck.replies.thinking import split_reply

_ONLY_WEIGHS = re.compile(
    r"\b(?:would|seems|appears|[Mm]aybe|[Pp]erhaps|[Pp]robably|possibly|guess|first|think)\b|\?"
)
_CUT = re.compile(rf"{SENTENCE_END.pattern}|\n")
_OFFERS_BOTH = re.compile(r"\W*+(?:or|and)\W*+")
_BARE_OPENING = re.compile(r"\s*+((?:(?!is )[^\s.,!?]{1,30} ?){1,4}+)[.,!\n]\s*+\S")
# These keep the cost bounded for a reply that marks thousands of answers.
_MOST_MARKS, _LONGEST_SENTENCE, _MOST_SENTENCES = 40, 200, 40


def final_mark(text: str) -> Mark | None:
    """The last answer that is marked outright, if it stands alone and is not reconsidered."""
    last = [mark for mark, _ in islice(_asserted_marks(text), 2)]
    if not last or not last[0].explicit:
        return None
    mark, *earlier = last
    if earlier and _OFFERS_BOTH.fullmatch(text, earlier[0].end, mark.start):
        return None
    rest = SENTENCE_END.split(text[mark.start :], maxsplit=_MOST_SENTENCES)
    for sentence in (sentence[:_LONGEST_SENTENCE] for sentence in rest):
        if stance.takes_back(sentence) or stance.reconsiders(re.findall(r"\w+", sentence.lower())):
            return None
    return mark


def wavers(text: str, answer_in: Callable[[str], object]) -> bool:
    """Whether a text ends in a loop between answers, so that only the cut decides its last one."""
    loop = find_loop(text)
    if loop is None:
        return False
    each_round = text[loop.start : loop.end]
    ends = [0, *(end.end() for end in _CUT.finditer(each_round)), len(each_round)]
    # A sentence that seems to answer when read alone is tried again as the end of the loop.
    cuts = {answer_in(each_round[a:b]): b for a, b in pairwise(ends[-_MOST_SENTENCES:])}
    cuts.pop(None, None)
    endings = (answer_in(each_round + each_round[:cut]) for cut in cuts.values())
    return len(cuts) > 1 and len(set(endings) - {None}) > 1


def abandoned_at(reply: str, is_right: Callable[[str], bool]) -> int | None:
    """Where a reply that ends on the wrong one of two answers last put the right one forward.

    Thinking weighs both as a matter of course. So an answer counts only if it is marked as one
    with no hedge, or is all that the reply's first sentence after its thinking says.
    """
    parts = split_reply(reply)
    offered = [
        (start + mark.start, SENTENCE_END.split(mark.text, maxsplit=1)[0])
        for start, end in (*(thought[:2] for thought in parts.thoughts), *parts.answer)
        for mark, before in _asserted_marks(reply[start:end])
        if not _ONLY_WEIGHS.search(
            before + reply[start + mark.start : start + mark.end][:_LONGEST_SENTENCE]
        )
    ]
    for start, end in parts.answer[-1:]:
        if opening := _BARE_OPENING.match(reply, start, end):
            offered.append((opening.start(1), opening[1]))
    return next((at for at, said in sorted(offered, reverse=True) if is_right(said)), None)


def _asserted_marks(text: str) -> Iterator[tuple[Mark, str]]:
    """The marks that are asserted, last first, each with the words before it in its sentence."""
    for mark in islice(reversed(marks(text)), _MOST_MARKS):
        line = text[max(mark.start - _LONGEST_SENTENCE, 0) : mark.start].rpartition("\n")[2]
        before = SENTENCE_END.split(line)[-1]
        if stance.is_asserted(before):
            yield mark, before
