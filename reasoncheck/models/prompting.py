"""The parts of rendering a prompt and seeding a reply that every back end shares."""

from reasoncheck.core.digest import digest
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Prompt
from reasoncheck.core.thinking import OPEN, open_tag
from reasoncheck.models.backend import Prepared


def chat_messages(prompt: Prompt, options: ModelOptions) -> list[dict[str, str]]:
    turns = [("system", options.system)] if options.system else []
    for question, answer in prompt.shots:
        turns += [("user", question), ("assistant", answer)]
    turns.append(("user", prompt.message))
    return [{"role": role, "content": content} for role, content in turns]


def raw_text(prompt: Prompt, options: ModelOptions) -> str:
    return f"{options.system}\n\n{prompt.raw}" if options.system else prompt.raw


def opened_thinking(prepared: Prepared) -> str | None:
    """The tag with which the prompt opens the reply's thinking, perhaps with its first words.

    A tag further back is only a mention, as in "put your reasoning after <think>".
    """
    text, message = prepared.text.rstrip(), prepared.request.prompt.message.strip()
    tag = open_tag(text)
    after_message = text.rpartition(message)[2] if message and message in text else ""
    return tag if tag and (text.endswith(tag) or tag in after_message) else None


def reply_opening(prepared: Prepared) -> str:
    """What a reply begins with before its first token: `<think>`, if the prompt opened it."""
    return OPEN if opened_thinking(prepared) else ""


def sampling_seed(rendered: str, options: ModelOptions) -> int:
    """A seed for one prompt, so that its sample does not depend on what shares its batch."""
    return int(digest(options.seed, rendered)[:8], 16) % 2**31
