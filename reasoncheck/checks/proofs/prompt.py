"""What the model is asked."""

from reasoncheck.checks.proofs.options import PROVE, TRUE_OR_FALSE
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.checks.proofs.shots import shots_of
from reasoncheck.core.request import Generate, Prompt

_TASK = "Write a proof in short sentences. State each fact and rule you use, and what follows."
_INSTRUCTIONS = {TRUE_OR_FALSE: f"{_TASK} End with True or False.", PROVE: _TASK}

# Invented words take about this many characters a token; common ones take more.
_CHARACTERS_A_TOKEN = 3
_LIMIT_STEP = 64


def request_for(problem: Problem, max_tokens: int | None, ways: int = 1) -> Generate:
    """The raw prompt is the LLaMa study's. A chat also opens with one line of instruction.

    Unless `max_tokens` is given, the reply has room to try as many `ways` as long as the proof.
    """
    shots = shots_of(problem)
    examples = "".join(f"Q: {shot.question}\nA: {shot.reply}\n\n" for shot in shots)
    questions = [*(shot.question for shot in shots), problem.question]
    questions[0] = f"{_INSTRUCTIONS[problem.form]}\n\n{questions[0]}"
    prompt = Prompt(
        raw=f"{examples}Q: {problem.question}\nA:",
        message=questions[-1],
        shots=tuple(zip(questions, (shot.reply for shot in shots), strict=False)),
    )
    limit = max_tokens or ways * token_limit(problem, bool(shots))
    return Generate(prompt, limit, stop=("Q:",), chat_stop=())


def token_limit(problem: Problem, has_shots: bool) -> int:
    """Room for the gold proof twice over and a little more. With no shots, replies run longer."""
    needed = 2 * len(problem.gold_proof) // _CHARACTERS_A_TOKEN + 96
    limit = -(-needed // _LIMIT_STEP) * _LIMIT_STEP
    return limit if has_shots else 2 * limit
