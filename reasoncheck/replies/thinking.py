"""Telling a model's thinking from its answer, by the markers of every family that we know."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

Span = tuple[int, int]


@dataclass(frozen=True)
class Markers:
    """How one family of models writes a thought, with the spacing of its chat template.

    `answer` is what the family writes after `closing` to begin its answer. A thought of the kind
    "working" is one that fine-tunes are rewarded for showing, so it may stand as their proof. A
    "phrase" is ordinary English, and marks a thought only at the start of a reply.
    """

    opening: str
    closing: str
    answer: str = ""
    kind: Literal["thinking", "working", "phrase"] = "thinking"

    @property
    def ending(self) -> str:
        """What ends an open thought, so that the answer comes next."""
        return self.closing + self.answer

    def around(self, thought: str) -> str:
        return self.opening + thought + self.ending


THINK = Markers("<think>\n", "\n</think>\n\n")  # DeepSeek, Qwen, GLM and most others
_GPT_OSS = Markers(
    "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"
)
_GRANITE = Markers("Here is my thought process:\n", "\n\nHere is my response:\n", kind="phrase")
# Every release has read these, so a cached reply that holds no others can be trusted.
FIRST_KNOWN = (
    THINK,
    Markers("<thinking>\n", "\n</thinking>\n\n"),
    Markers("[THINK]", "[/THINK]"),  # Mistral
)
FAMILIES = (
    *FIRST_KNOWN,
    _GPT_OSS,
    _GRANITE,
    Markers("<thought>\n", "\n</thought>\n\n"),  # EXAONE Deep
    Markers("<|channel>thought\n", "<channel|>"),  # Gemma 4
    Markers("<seed:think>", "</seed:think>"),  # Seed-OSS
    Markers("<mm:think>", "</mm:think>"),  # MiniMax M3
    Markers("◁think▷", "◁/think▷"),  # Kimi-VL and Kimi-Dev
    Markers("<|open|>think<|sep|>", "<|close|>think<|sep|>", "<|open|>response<|sep|>"),  # Kimi K3
    Markers("<|START_THINKING|>", "<|END_THINKING|>", "<|START_RESPONSE|>"),  # Cohere
    Markers("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    # Sky-T1 and OpenThinker
    Markers("<|begin_of_thought|>\n", "\n<|end_of_thought|>\n", "<|begin_of_solution|>\n"),
    # The usual GRPO recipes
    Markers("<reasoning>\n", "\n</reasoning>\n", kind="working"),
    Markers("<start_working_out>", "<end_working_out>", kind="working"),
)
OPEN, CLOSE = THINK.opening.strip(), THINK.closing.strip()

_OPENINGS = {family.opening.strip(): family for family in FAMILIES if family.kind != "phrase"}
_CLOSINGS = {family.closing.strip(): family for family in FAMILIES} | {
    "<|channel|>final<|message|>": _GPT_OSS,
    "assistantfinal": _GPT_OSS,  # all that is left where special tokens were stripped
    "Here's my response:": _GRANITE,
}
# Openings that count only as a reply's first words. In prose, a space follows "analysis".
_BARE_ANALYSIS = re.compile(r"\s*(?:assistant)?analysis(?=[A-Z0-9\"“]|[^\W\x00-\x7f])")
_PHRASE = re.compile(r"[\s*#]*Here(?: is|'s) my thought process:")
_PHRASE_END = re.compile("Here(?: is|'s) my response:")
# What some families put around the answer. It is part of neither the thinking nor the answer.
_WRAPPERS = (
    *(family.answer.strip() for family in FAMILIES if family.answer),
    *("<|start|>assistant", "<|end|>", "<|return|>"),
    *("<|close|>response<|sep|>", "<|close|>message<|sep|>"),
    *("<|END_RESPONSE|>", "<|START_TEXT|>", "<|END_TEXT|>", "<|end_of_solution|>"),
)
# These say what the final answer is, so they stay in it.
_ANSWER_TAGS = ("<answer>", "</answer>", "<SOLUTION>", "</SOLUTION>")
_ANSWER_TAG = re.compile("|".join(_ANSWER_TAGS[::2]))

_SPELLINGS = sorted({*_OPENINGS, *_CLOSINGS, *_WRAPPERS}, key=len, reverse=True)
_MARKER = re.compile(
    "|".join(f"<(?ai:{re.escape(s[1:])})" if s[0] == "<" else re.escape(s) for s in _SPELLINGS)
)
_OPENED_BY = {spelling.lower(): family for spelling, family in _OPENINGS.items()}
_CLOSED_BY = {spelling.lower(): family for spelling, family in _CLOSINGS.items()}
_TOKEN = re.compile(r"<[^<>]+>|\[[^]]+]|◁[^▷]+▷")
# The special tokens that markers are made of, which a back end must leave in a reply's text.
MARKER_TOKENS = frozenset(_TOKEN.findall(" ".join([*_SPELLINGS, *_ANSWER_TAGS])))


class Thought(NamedTuple):
    """Where a thought's words are in the reply, without the markers around them."""

    start: int
    end: int
    markers: Markers


class Parts(NamedTuple):
    """Where a reply's answer and its thoughts are, and whether the last thought is unfinished."""

    answer: list[Span]
    thoughts: list[Thought]
    still_thinking: bool


class Reply(NamedTuple):
    answer: str
    still_thinking: bool


def without_thinking(text: str, finish: str | None = None) -> Reply:
    """The text outside the thoughts, and whether the last one was left open."""
    parts = split_reply(text, finish)
    return Reply("".join(text[start:end] for start, end in parts.answer), parts.still_thinking)


def with_working(text: str, finish: str | None = None) -> Reply:
    """As `without_thinking`, but working such as a `<reasoning>` block stays, less its markers."""
    parts = split_reply(text, finish)
    working = [thought[:2] for thought in parts.thoughts if thought.markers.kind == "working"]
    spans = sorted(parts.answer + working)
    return Reply(("\n" if working else "").join(text[a:b] for a, b in spans), parts.still_thinking)


def split_reply(text: str, finish: str | None = None) -> Parts:
    """Take a reply apart, in time that is linear in its length.

    A closing marker with no opening one ends a thought that the chat template began. `finish` is
    "length" if the token limit cut the reply off, which tells Granite's phrase from prose.
    """
    answer: list[Span] = []
    thoughts: list[Thought] = []
    inside, position = _first_words(text, finish)
    for marker in _MARKER.finditer(text, position):
        closed = _CLOSED_BY.get(marker[0].lower())
        if inside:
            if not closed or closed.kind != inside.kind:
                continue  # a thought may mention other markers
            thoughts.append(Thought(position, marker.start(), inside))
        elif closed and closed.kind == "phrase":
            continue
        else:
            answer.append((position, marker.start()))
            if closed and not (closed.kind == "working" and thoughts):
                thoughts += [Thought(start, end, closed) for start, end in answer if start < end]
                answer.clear()
        inside, position = _OPENED_BY.get(marker[0].lower()), marker.end()

    # A fine-tune may forget to close its working, and still tag its answer.
    if inside and inside.kind == "working" and (tag := _ANSWER_TAG.search(text, position)):
        thoughts.append(Thought(position, tag.start(), inside))
        inside, position = None, tag.start()
    if inside:
        thoughts.append(Thought(position, len(text), inside))
    else:
        answer.append((position, len(text)))
    return Parts(answer, sorted(thoughts, key=lambda thought: thought.start), bool(inside))


def left_open(prompt: str) -> Markers | None:
    """The markers of a thought that the last marker in a prompt's text opens."""
    last = "".join(_MARKER.findall(prompt)[-1:])
    return _OPENED_BY.get(last.lower())


def _first_words(text: str, finish: str | None) -> tuple[Markers | None, int]:
    """The markers that the first words open, if any, and where the thought then starts."""
    if found := _BARE_ANALYSIS.match(text):
        return _GPT_OSS, found.end()
    if (found := _PHRASE.match(text)) and (finish == "length" or _PHRASE_END.search(text)):
        return _GRANITE, found.end()
    return None, 0
