"""Cutting a plan into batches whose prompts share as much as they can."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from reasoncheck.core.request import Generate
from reasoncheck.models.backend import BatchLimits, Prepared
from reasoncheck.models.batching import WORTH_SHARING, shared_length

_CHARACTERS_A_TOKEN = 3  # a low estimate, for prompts that a server tokenizes
_LARGE_FAMILY = 8
_LONG_REPLY = 128


@dataclass(frozen=True, slots=True)
class _Planned:
    index: int
    prepared: Prepared
    max_tokens: int

    @property
    def length(self) -> int:
        return len(self.prepared.tokens) or len(self.prepared.text) // _CHARACTERS_A_TOKEN

    def shared_with(self, other: "_Planned") -> int:
        if self.prepared.tokens:
            return shared_length(self.prepared.tokens, other.prepared.tokens)
        return shared_length(self.prepared.text, other.prepared.text) // _CHARACTERS_A_TOKEN


def form_batches(prepared: Sequence[Prepared], limits: BatchLimits) -> list[list[int]]:
    """Indexes into `prepared`, each in exactly one batch. The order of `prepared` does not matter.

    A batch costs the prefix that all its rows share, and for each row as much again as the longest
    needs for the rest of its prompt and its reply. Only a request that is alone can exceed
    `limits`. Attribution runs alone. Long replies seldom reach their limit, so a back end that
    refills rows gets those as longer queues, whatever they might cost.
    """
    rows, alone = [], []
    for index, item in enumerate(prepared):
        if isinstance(item.request, Generate):
            rows.append(_Planned(index, item, item.request.max_tokens))
        else:
            alone.append(index)
    rows.sort(key=_order)
    alone.sort(key=lambda index: (prepared[index].text, repr(prepared[index].request)))

    forced = _thought_batches([row for row in rows if row.prepared.request.prompt.thought], limits)
    rows = [row for row in rows if not row.prepared.request.prompt.thought]
    queued = []
    if limits.waves:
        long = [row for row in rows if row.max_tokens >= _LONG_REPLY]
        queued = _batches(long, BatchLimits(limits.rows * limits.waves, sys.maxsize))
        rows = [row for row in rows if row.max_tokens < _LONG_REPLY]
    batches = _batches(rows, limits) + queued + forced
    return [[row.index for row in batch] for batch in batches] + [[index] for index in alone]


def _batches(rows: Sequence[_Planned], limits: BatchLimits) -> list[list[_Planned]]:
    small, batches = [], []
    for family in _families(rows):
        if len(family) < _LARGE_FAMILY:
            small.append(family)
        else:  # a stranger in the batch would cost every row its shared prefix
            batches += _even_batches(_branches(family), limits)
    small.sort(key=lambda family: (family[0].max_tokens, family[0].length))
    return _even_batches(small, limits) + batches


def _thought_batches(rows: Sequence[_Planned], limits: BatchLimits) -> list[list[_Planned]]:
    """Keep the thoughts that follow one question together, so that each word is computed once.

    Cuts of a thought that fit no batch run one by one, since a model keeps the prefix of its last.
    """
    whole, parted = [], []
    for _, alike in groupby(rows, key=lambda row: row.prepared.request.prompt.message):
        case = list(alike)
        if len(_fill([case], limits)) == 1:
            whole.append(case)
        elif all(len(_fill([cuts], limits)) == 1 for cuts in _branches(case)):
            parted += _fill(_branches(case), limits)
        else:
            parted += [[row] for row in case]
    return _even_batches(whole, limits) + parted


def _branches(family: Sequence[_Planned]) -> list[list[_Planned]]:
    """The groups in a family that go on alike past what all of it shares, such as twins."""
    return list(_families(family, family[0].shared_with(family[-1]) + WORTH_SHARING))


def _order(row: _Planned) -> tuple[str, int, tuple[str, ...], int]:
    request = row.prepared.request
    assert isinstance(request, Generate)
    return row.prepared.text, row.max_tokens, request.stop, request.sample


def _families(rows: Sequence[_Planned], past: int = 0) -> Iterator[list[_Planned]]:
    """Runs of sorted prompts that each share half of their text from `past` on with the last."""
    family: list[_Planned] = []
    for row in rows:
        half = (past + min(row.length, family[-1].length)) / 2 if family else 0
        if family and row.shared_with(family[-1]) < max(past, half):
            yield family
            family = []
        family.append(row)
    if family:
        yield family


def _even_batches(groups: Sequence[list[_Planned]], limits: BatchLimits) -> list[list[_Planned]]:
    """The fewest batches, of like size if that takes no more: 20 + 20 rows, not 32 + 8."""
    full = _fill(groups, limits)
    if len(full) < 2:
        return full
    rows = math.ceil(sum(map(len, groups)) / len(full)) + max(map(len, groups)) - 1
    if rows >= max(map(len, full)):
        return full
    even = _fill(groups, BatchLimits(rows, limits.tokens))
    return even if len(even) == len(full) else full


def _fill(groups: Sequence[list[_Planned]], limits: BatchLimits) -> list[list[_Planned]]:
    """Fill batches in order, splitting only a group that is too large for any batch."""
    batches: list[_Batch] = []
    for group in groups:
        if batches and batches[-1].take(group, limits):
            continue
        batches.append(_Batch(group[0]))
        for row in group[1:]:
            if not batches[-1].take([row], limits):
                batches.append(_Batch(row))
    return [batch.rows for batch in batches]


class _Batch:
    def __init__(self, first: _Planned) -> None:
        self.rows = [first]
        self._shared = first.length
        self._width = first.length + first.max_tokens

    def take(self, group: Sequence[_Planned], limits: BatchLimits) -> bool:
        """Add the whole group if it fits."""
        count = len(self.rows) + len(group)
        if count > limits.rows:
            return False
        shared = min(self._shared, *(row.shared_with(self.rows[0]) for row in group))
        width = max(self._width, *(row.length + row.max_tokens for row in group))
        if shared + count * (width - shared) > limits.tokens:
            return False
        self.rows += group
        self._shared, self._width = shared, width
        return True
