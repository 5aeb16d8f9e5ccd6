"""What a check asks of a model, and what comes back."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from reasoncheck.core.errors import RequestError
from reasoncheck.core.row import Json

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Prompt:
    """One question in both of the forms that a model may take.

    A model with a chat template gets `shots` as earlier user and assistant turns, then `message`.
    Any other model, or any model under `--rc-raw`, continues `raw`, which holds the shots too.

    `begun` is the start of the model's own reply, with no space before or after it. The model goes
    on from its last character, and the output holds only what the model added.

    `system` is the question's own system prompt. It follows that of `--rc-system`.

    `thought` goes before `begun`, and needs one. It is one closed thought as an `Output` holds it,
    from the reply's first character to where the answer starts: "<think>\\nSo 7.\\n</think>\\n\\n".
    """

    raw: str
    message: str
    shots: tuple[tuple[str, str], ...] = ()
    begun: str = ""
    system: str = ""
    thought: str = ""


@dataclass(frozen=True, slots=True)
class Generate:
    """Continue a prompt until the end token, a stop string outside any thinking, or the limit.

    Requests that differ only in `sample` are sampled with different seeds. `chat_stop`, if
    given, takes the place of `stop` for a model that is asked in a chat, and so ends its own turn.
    """

    prompt: Prompt
    max_tokens: int
    stop: tuple[str, ...] = ()
    sample: int = 0
    chat_stop: tuple[str, ...] | None = None

    def as_sent(self, *, chat: bool) -> "Generate":
        """The request as a back end gets it, with only the stop strings that apply."""
        stop = self.chat_stop if chat and self.chat_stop is not None else self.stop
        return replace(self, stop=stop, chat_stop=None)


@dataclass(frozen=True, slots=True)
class Attribute:
    """Score `words`, which are character spans of `question`, by how they move the answer.

    `held` indexes the words that are in neither partition, such as the entities'. `passage` is
    given only when it quotes the question, so that the quotation is not taken for the question.
    """

    prompt: Prompt
    question: str
    words: tuple[Span, ...]
    held: tuple[int, ...]
    answer: str
    other: str
    method: str
    baseline: str
    target: str
    scope: str
    rule: str
    steps: int
    max_steps: int
    tolerance: float
    passage: str = ""


Request = Generate | Attribute


@dataclass(frozen=True, slots=True)
class Output:
    """A model's reply to one request.

    `text` stops short of any stop string, and holds any thinking in the model's own markers, or in
    `<think>` tags. `finish` is "length" when the token limit cut it off, and None when that is
    not known, as in a log. `prompt` is exactly what the model was given. `attribution` answers
    an `Attribute` request, in plain JSON values. `reply_tokens` includes thinking; it and
    `prompt_tokens` are None where the back end did not count. `request` is what was asked, and is
    set only for `Check.follow_up`.
    """

    text: str = ""
    finish: Literal["stop", "length"] | None = None
    prompt: str = ""
    attribution: Json | None = None
    prompt_tokens: int | None = field(default=None, compare=False)
    reply_tokens: int | None = field(default=None, compare=False)
    request: Request | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> Json:
        counts = {"prompt_tokens": self.prompt_tokens, "reply_tokens": self.reply_tokens}
        return {
            "text": self.text,
            "finish": self.finish,
            "prompt": self.prompt,
            "attribution": self.attribution,
            **{name: count for name, count in counts.items() if count is not None},
        }


def require_known_kind(request: object) -> None:
    if type(request) not in (Generate, Attribute):
        raise RequestError(
            f"{type(request).__name__} is not a kind of request. Ask with Generate or Attribute."
        )


def request_to_json(request: Request) -> Json:
    """Cache keys hash this, so a field newer than format 1 is left out while it has its default."""
    require_known_kind(request)
    data = {"kind": type(request).__name__, **asdict(request)}
    for name in ("begun", "system", "thought"):
        if not data["prompt"][name]:
            del data["prompt"][name]
    if data.get("sample") == 0:
        del data["sample"]
    if data.get("chat_stop") is None:
        data.pop("chat_stop", None)
    return data


def request_from_json(data: Json) -> Request:
    fields = {key: _frozen(value) for key, value in data.items() if key != "kind"}
    fields["prompt"] = Prompt(**{key: _frozen(value) for key, value in data["prompt"].items()})
    return Generate(**fields) if data["kind"] == "Generate" else Attribute(**fields)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
