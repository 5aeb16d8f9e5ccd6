"""How a question is put to the model."""

import re
from string import ascii_uppercase

from reasoncheck.checks.questions.question import Question
from reasoncheck.core.request import Generate, Prompt

_WANTED = {
    "choice": "the letter of the right option",
    "number": "the number",
    "yes_no": "yes or no",
    "math": "the expression",
    "text": "the answer in a few words",
}
_PLACE = re.compile(r"\{(question|context|choices)\}")


def request_for(case: Question, template: str, max_tokens: int) -> Generate:
    """`template` is the user's, or "" for ours. What it has no place for goes with the question."""
    if template:
        message = _filled(template, case)
        raw = "\n\n".join([*(f"{asked}\n{reply}" for asked, reply in case.shots), message])
        return Generate(Prompt(raw, message, case.shots, system=case.system), max_tokens)
    is_truth = case.type == "yes_no" and case.answer.lower() in ("true", "false")
    asked = "true or false" if is_truth and "?" not in case.question else _WANTED[case.type]
    message = _filled("{question}", case)
    message += f'\n\nWork it out, then end with a last line "Answer: ..." that gives {asked}.'
    turns = [*case.shots, (message, "")]
    raw = "\n\n".join(f"Problem: {asked}\nSolution: {reply}".rstrip() for asked, reply in turns)
    prompt = Prompt(raw, message, case.shots, system=case.system)
    # A base model would go on to make up another problem, and answer that.
    return Generate(prompt, max_tokens, stop=("\nProblem:",), chat_stop=())


def _filled(template: str, case: Question) -> str:
    options = zip(ascii_uppercase, case.choices, strict=False)
    parts = {
        "context": case.context,
        "question": case.question,
        "choices": "\n".join(f"{letter}. {text}" for letter, text in options),
    }
    unplaced = (
        text for name, text in parts.items() if name == "question" or f"{{{name}}}" not in template
    )
    parts["question"] = "\n\n".join(filter(None, unplaced))
    # Only these three names are filled in, so that braces such as \boxed{} need no escaping.
    return _PLACE.sub(lambda place: parts[place[1]], template)
