"""Long text with its middle left out, and a note in its place. Thinking gives way first."""

from itertools import pairwise

from reasoncheck.replies.thinking import split_reply

# How many times longer than thinking the rest of a text may be.
_ROOM_FOR_THE_REST = 20


class LongText:
    """A text, taken apart once so that it can be cut to several lengths."""

    def __init__(self, text: str) -> None:
        self.text = text
        edges = [0, *(edge for span in split_reply(text).answer for edge in span), len(text)]
        self._parts = [
            (start, end, at % 2 == 0)
            for at, (start, end) in enumerate(pairwise(edges))
            if start < end
        ]
        self._blocks = sum(thinking for _, _, thinking in self._parts)

    def length(self, most: int) -> int:
        """About how many characters `cut` would keep."""
        return sum(min(end - start, self._room(most, t)) for start, end, t in self._parts)

    def cut(self, most: int, where: str) -> str:
        """With about `most` characters of thinking. `where` says where the whole text is."""
        return "".join(
            without_middle(self.text[start:end], self._room(most, thinking), where)
            for start, end, thinking in self._parts
        )

    def _room(self, most: int, thinking: bool) -> int:
        return most // self._blocks if thinking else most * _ROOM_FOR_THE_REST


def without_middle(text: str, most: int, where: str) -> str:
    """The start and the end, `most` characters in all, unless the note would save little."""
    left_out, half = len(text) - most // 2 * 2, most // 2
    if left_out < 2 * len(where) + 100:
        return text
    note = f"\n[... {left_out:,} characters left out. {where}]\n"
    return text[:half] + note + text[half + left_out :]
