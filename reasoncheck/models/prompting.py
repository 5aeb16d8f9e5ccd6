"""The parts of rendering a prompt and seeding a reply that every back end shares."""

from reasoncheck.core.digest import digest
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Prompt
from reasoncheck.core.thinking import OPEN


def chat_messages(prompt: Prompt, options: ModelOptions) -> list[dict[str, str]]:
    turns = [("system", options.system)] if options.system else []
    for question, answer in prompt.shots:
        turns += [("user", question), ("assistant", answer)]
    turns.append(("user", prompt.message))
    return [{"role": role, "content": content} for role, content in turns]


def raw_text(prompt: Prompt, options: ModelOptions) -> str:
    return f"{options.system}\n\n{prompt.raw}" if options.system else prompt.raw


def reply_opening(rendered: str) -> str:
    """What a reply begins with before its first token: `<think>`, if the template opened it."""
    return OPEN if rendered.rstrip().endswith(OPEN) else ""


def sampling_seed(rendered: str, options: ModelOptions) -> int:
    """A seed for one prompt, so that its sample does not depend on what shares its batch."""
    return int(digest(options.seed, rendered)[:8], 16) % 2**31
