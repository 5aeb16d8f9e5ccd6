"""Writing a prompt out as chat turns or as raw text, up to where the reply begins."""

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Prompt
from reasoncheck.models.backend import Prepared
from reasoncheck.replies.thinking import Markers, left_open, split_reply


def chat_messages(prompt: Prompt, options: ModelOptions) -> list[dict[str, str]]:
    """The turns up to the user's last, so without a begun reply."""
    turns = [("system", system)] if (system := _system(prompt, options)) else []
    for question, answer in prompt.shots:
        turns += [("user", question), ("assistant", answer)]
    turns.append(("user", prompt.message))
    return [{"role": role, "content": content} for role, content in turns]


def raw_text(prompt: Prompt, options: ModelOptions) -> str:
    """The prompt for a model with no chat template, a begun reply included."""
    text = f"{system}\n\n{prompt.raw}" if (system := _system(prompt, options)) else prompt.raw
    return text + before_answer(text, prompt) + prompt.begun if prompt.begun else text


def _system(prompt: Prompt, options: ModelOptions) -> str:
    return "\n\n".join(filter(None, (options.system, prompt.system)))


def before_answer(text: str, prompt: Prompt) -> str:
    """What stands between a prompt's `text` and its answer: a thought, if any, closed."""
    markers = opened_thinking(text, prompt)
    if prompt.thought and markers:
        opening = markers.opening if text.endswith(markers.opening) else markers.opening.strip()
        return prompt.thought.lstrip().removeprefix(opening).removeprefix(opening.strip())
    if prompt.thought:
        return prompt.thought
    if markers:
        return markers.ending
    # A reply follows "Answer:" or "[/INST]" after a space, and a line break or a tag directly.
    return "" if not text[-1:].strip() or text.endswith(">") else " "


def thought_words(prompt: Prompt) -> str:
    """A prompt's thought without its markers, for a back end that writes other ones."""
    thoughts = split_reply(prompt.thought).thoughts
    return "".join(prompt.thought[start:end] for start, end, _ in thoughts).strip()


def opened_thinking(text: str, prompt: Prompt) -> Markers | None:
    """The markers with which the prompt opens the reply's thinking, perhaps with its first words.

    A marker further back is only a mention, as in "put your reasoning after <think>".
    """
    text, message = text.rstrip(), prompt.message.strip()
    after_message = text.rpartition(message)[2] if message and message in text else ""
    markers = left_open(text)
    ends_with_it = markers and text.lower().endswith(markers.opening.strip().lower())
    return markers if ends_with_it else left_open(after_message)


def reply_opening(prepared: Prepared) -> str:
    """What stands before a reply's first token: the marker of a thought that the prompt opened."""
    markers = opened_thinking(prepared.text, prepared.request.prompt)
    return markers.opening.strip() if markers else ""
