"""A question that is written as the turns of a chat."""

from typing import Any, NamedTuple

from reasoncheck.cases.keys import part
from reasoncheck.core.row import Row

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "example_user"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "example_assistant"), "assistant"),
}


class Chat(NamedTuple):
    """`reply` is a last turn of the assistant's, which is never sent."""

    question: str
    system: str = ""
    shots: tuple[tuple[str, str], ...] = ()
    reply: str = ""


def chat_of(turns: list[Any], row: Row) -> Chat:
    """Turns have `role` and `content`, or `from` and `value`. A run of one role is one turn."""
    system: list[str] = []
    exchanges: list[dict[str, list[str]]] = []
    for number, item in enumerate(turns, 1):
        turn = part(row, f"turn {number}", item)
        named = turn.text("role", "") or turn.text("from", "")
        # OpenAI's evals give their shots as system turns with such names.
        example = turn.text("name", "")
        role = _ROLES.get(example if example.startswith("example_") else named.lower())
        if role is None:
            raise turn.error(f'its role is "{named[:40]}". Use system, user or assistant.')
        text = _text(turn.fields.get("content", turn.fields.get("value")), turn)
        if role == "system":
            system.append(text)
            continue
        if not exchanges or (role == "user" and exchanges[-1]["assistant"]):
            exchanges.append({"user": [], "assistant": []})
        exchanges[-1][role].append(text)
    said = [("\n\n".join(each["user"]), "\n\n".join(each["assistant"])) for each in exchanges]
    question, reply = said.pop() if said else ("", "")
    if not question and system:
        question = system.pop()
    return Chat(question, "\n\n".join(system), tuple(said), reply)


def _text(content: Any, turn: Row) -> str:
    if isinstance(content, list):
        return "\n".join(_text(c.get("text") if isinstance(c, dict) else c, turn) for c in content)
    if not isinstance(content, str | int | float):
        raise turn.error("it holds something other than text. Leave this question out.")
    return str(content).strip()
