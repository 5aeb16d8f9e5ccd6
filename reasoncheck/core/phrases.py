"""Counts, lists and quotations, as a sentence for the user has them."""

import json
from collections import Counter
from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(items: Iterable[object]) -> str:
    """Such as "1, 2 and 4". There is at least one item."""
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def tallied(reasons: Counter[str]) -> str:
    """Such as "no term to flip: 12; no answer: 3", with the commonest first."""
    return "; ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())


def quoted(text: str, most: int = 60) -> str:
    """Up to `most` characters on one line, in quotes, with control characters escaped."""
    line = " ".join(text.encode(errors="replace").decode().split())
    return json.dumps(line[:most] + "…" * (len(line) > most), ensure_ascii=False)
