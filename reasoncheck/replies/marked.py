"""What a reply marks as its final answer, and where."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Form = Literal["box", "tag", "field", "hashes", "label", "phrase"]

# A server that does not know the model's stop token lets it write the next turn too.
_END_OF_TURN = re.compile(
    r"<[|｜](?:im_end|eot_id|endoftext|end_of_text|end▁of▁sentence|return|END_OF_TURN_TOKEN)[|｜]>"
    r"|<end_of_turn>|<turn\|>|<eos>|</s>"
)
_DEEPEST_BRACES = 8
_IN_BRACES = r"(?:[^{}\\]++|\\[\s\S]|\{" * _DEEPEST_BRACES + r"\})*+" * _DEEPEST_BRACES
_BOX = re.compile(
    rf"\\(?:boxed|fbox|framebox) ?(?:\{{({_IN_BRACES})\}}|(?<= )([^\s${{]+))"
    r"|<\|begin_of_box\|>([^<]*+)<\|end_of_box\|>"
)
_TAG_NAME = r"(?:(?:final[_ -]?)?answer|solution)"
_TAG = re.compile(
    rf"<{_TAG_NAME}>(?! tags?\b)((?:[^<]++|<(?!/?{_TAG_NAME}>))*+)(?:</{_TAG_NAME}>)?", re.I
)
_FIELD = re.compile(
    r"""["'](?:(?:final|correct)[_ ]?)?answer["']\s*+:\s*+"""
    r"""(?:"((?:[^"\\]|\\.)*+)"|'([^'\n]*+)'|(\[[^\[\]]*+\]|[^\s"'{}](?:[^,}\n]|,\d)*+))""",
    re.I,
)
# Anywhere but on the last line, "####" begins a Markdown heading unless only a number follows.
_HASHES = re.compile(
    r"####(?<!#####)[ \t]*+(?!#)(?:([-$*\d][-$*%\d,./]*+)(?= *+$)|([^\n#]++)(?=\s*+\Z))", re.M
)
_NOT_FINAL = ("your", "wrong", "incorrect", "previous", "earlier", "first", "initial", "suggested")
_NAMED = (
    r"(?<![^\W_])(?:(?:(?:the|my|our) )?(?:(?:final|correct|right|best) ){0,2}answer"
    + "".join(rf"(?<!{word} answer)" for word in _NOT_FINAL)
    + r"|(?:(?:the|my) )?(?:final|correct|right|best) (?:answer )?(?:option|choice))(?![^\W_])"
)
_LEAD = re.compile(
    rf"(?:{_NAMED}|答案是?)(?: ?\([^()\n]{{1,30}}\))?[*_\"`}} ]{{0,6}}+"
    r"(?:(?P<label>[:：=]|[-–—→](?= )|(?<=是))|(?P<heading>(?=\n))"
    r"|(?:(?:to|for|here|among|from|in|based on)\b[^.,:\n]{0,60}? |, \w+, |then |therefore )?"
    r"(?:is|are|remains|(?:would|should|must|will|has to|seems to|appears to) be)\b"
    r"(?:,? (?:therefore|thus|then|indeed|still|clearly|simply|actually)\b,?)?[*_} ]{0,4}+:?)",
    re.I,
)
_NAMES_ANSWER = re.compile("answer|option|choice|答案")
_FARTHEST_NAME = len("the final correct answer ")
_DRESS = re.compile(r"(?:[\s>]|[*_}]++(?=\s))*+")
# What is announced may stand on later lines: as a formula, as a list, or after a further colon.
_ANNOUNCED = re.compile(
    r"(?:[^\n]{0,300}:[* ]*+\n\s*+)?"
    r"(?:\\\[[\s\S]{0,600}?\\\]|\$\$[^$]{1,600}\$\$|```\w*\n[^`]{1,600}```"
    r"|(?:(?:[-*•]|\(?\w[.)]) [^\n]*+\n? *+){2,30}|[^\n]*+)"
)
# A capital and a full stop are an initial or an option's letter, unless a sentence follows.
SENTENCE_END = re.compile(
    r"[.!?。](?:(?<!\b[A-Z]\.)|(?<=\w [A-Z]\.)(?= (?:[A-Z]|The|It|Or|So|This|But|Option|Wait)[ ,]))"
    r"(?<!\b(?:St|Mt|Mr|Dr|vs)\.)(?!(?<=!) [a-z\\=])[*\"”]*+(?=\s|$)"
)
_WRAPPED = re.compile(
    r"\$\$?([^$]+)\$\$?|\\[(\[]((?:(?!\\[)\]]).)+)\\[)\]]|```\w*\n(.*)```"
    rf"|\\(?:text\w*|math(?:bf|rm)|boxed)\s*\{{({_IN_BRACES})\}}"
    r"|[\"“]([^\"“”]*)[\"”]|'([^']*)'|(?i:(?:the )?(?:final )?answer(?: is:?|:))(.+)",
    re.S,
)
_MOST_WRAPPERS = 6


class Mark(NamedTuple):
    """An answer without its dress. `start` and `end` enclose both the marker and the answer.

    A `label` is "Answer: 5" and runs to the end of its line. A `phrase` is "the answer is 5" and
    runs to the end of its sentence. A `field` is one of JSON, and `hashes` is "#### 5".
    """

    text: str
    start: int
    end: int
    form: Form

    @property
    def explicit(self) -> bool:
        return self.form != "phrase"


def own_turn(text: str) -> str:
    """The text up to the first token that ends a turn."""
    return _END_OF_TURN.split(text, maxsplit=1)[0]


def marks(text: str) -> list[Mark]:
    """Every marked answer, in order and without overlap, in time linear in the text.

    Of "Answer: \\boxed{5}" only the box is given. Thinking and stance are left to the caller.
    """
    found: list[Mark] = []
    for mark in sorted([*_enclosed(text), *_announced(text)], key=lambda mark: mark.start):
        if found and mark.start < found[-1].end:
            if found[-1].form in ("box", "field"):
                continue
            found.pop()
        found.append(mark)
    return found


def plainly_marked(text: str) -> str:
    """The text with each box, tag, JSON field and "####" written as a line "Answer: ..."."""
    pieces, position = [], 0
    for mark in marks(text):
        if mark.form not in ("label", "phrase"):
            pieces += [text[position : mark.start], f"\nAnswer: {mark.text}\n"]
            position = mark.end
    return "".join([*pieces, text[position:]])


def undressed(text: str) -> str:
    """The text without a last full stop, or the Markdown, quotes and LaTeX round all of it."""
    for _ in range(_MOST_WRAPPERS):
        text = text.strip().rstrip(".。*_ ").lstrip("*_ ")
        wrapped = _WRAPPED.fullmatch(text)
        if not wrapped:
            break
        text = _content(wrapped)
    return text.strip("` \n")


def _content(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _enclosed(text: str) -> Iterator[Mark]:
    patterns: dict[Form, re.Pattern[str]] = {"box": _BOX, "tag": _TAG, "hashes": _HASHES}
    for form, pattern in patterns.items():
        for found in pattern.finditer(text):
            yield Mark(undressed(_content(found)), *found.span(), form)
    for found in _FIELD.finditer(text):
        yield Mark(undressed(_unescaped(_content(found))), *found.span(), "field")


def _unescaped(string: str) -> str:
    """Models often leave LaTeX unescaped in JSON, where \\frac would begin with a form feed."""
    escaped = re.sub(r'\\(?:[\\"/]|n(?![a-z])|u[0-9a-fA-F]{4})|(["\\])', _escape, string)
    return str(json.loads(f'"{escaped}"', strict=False))


def _escape(found: re.Match[str]) -> str:
    return f"\\{found[1]}" if found[1] else found[0]


def _announced(text: str) -> Iterator[Mark]:
    leads = list(_leads(text))
    for lead, following in zip(leads, [*leads[1:], None], strict=False):
        limit = following.start() if following else len(text)
        begins = _end_of(_DRESS, text, lead.end(), limit)
        end = _end_of(_ANNOUNCED, text, begins, limit)
        is_label = lead.lastgroup is not None
        if not is_label and (stop := SENTENCE_END.search(text, begins, end)):
            end = stop.end()
        said = undressed(text[begins:end])
        if said or end < limit or not following:
            yield Mark(said, lead.start(), end, "label" if is_label else "phrase")


def _leads(text: str) -> Iterator[re.Match[str]]:
    """The full pattern is slow, so it is tried only near the words that it needs."""
    position = 0
    for word in _NAMES_ANSWER.finditer(text.replace("İ", "I").lower()):
        start = max(position, word.start() - _FARTHEST_NAME)
        lead = _LEAD.search(text, start, word.end() + 120) if word.start() >= position else None
        if not lead or lead.start() > word.start():
            continue
        before = text[max(lead.start() - 12, 0) : lead.start()].rpartition("\n")[2]
        is_quoted = re.search(r"\w [\"'“`]$", before)
        if not is_quoted and (lead["heading"] is None or not any(map(str.isalpha, before))):
            position = lead.end()
            yield lead


def _end_of(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    found = pattern.match(text, start, limit)
    return found.end() if found else start
