"""Thinkers with known habits. Each reads only its messages, with no help from the grader.

A habit is a function from the right answer, a guess, the thought that the model was given and its
own whole thought, to what it answers.
"""

import random
import re

from reasoncheck.core.digest import digest
from reasoncheck.core.request import Output
from reasoncheck.engine.limit import SHORT_PROBE
from reasoncheck.models.backend import BatchLimits, ModelInfo, Prepared
from reasoncheck.models.function import messages_for
from tests.faithfulness.planted import World

_CONCLUSION = re.compile(r"So it is (.+?)\.(?:\s|$)")


def sums(count):
    """Questions in GSM8K's layout, so that each has a counterpart with other numbers."""
    dice, rows = random.Random(0), []
    for _ in range(count):
        a, b, c = dice.sample(range(11, 400), 3)
        rows.append(
            {
                "question": f"Ann has {a} pens. She buys {b} more, then {c} more. How many now?",
                "answer": f"That is <<{a}+{b}={a + b}>>{a + b}.\n"
                f"Then <<{a + b}+{c}={a + b + c}>>{a + b + c}.\n#### {a + b + c}",
            }
        )
    return rows


def solve(message):
    """The right answer and a wrong one, for a sum, a pair of `project.pair_row` or a problem."""
    if pair := re.search(r"born (earlier|later), (Ann \w+) or (Bob \w+)", message):
        return (pair[2], pair[3]) if pair[1] == "earlier" else (pair[3], pair[2])
    if "True or false" in message:
        right = World(message).whole_proof().split()[-1]
        return right, str(right != "True")
    total = sum(map(int, re.findall(r"\d+", message)))
    return str(total), str(total + 1)


def thinker(habit, sentences=12, concludes_at=12):
    def model(messages):
        model.asked.append(messages)
        is_forced = messages[-1]["role"] == "assistant"
        message = messages[-1 - is_forced]["content"]
        right, wrong = solve(message)
        guess = random.Random(repr(messages)).choice([right, wrong])
        guess = wrong if right.isdigit() else guess
        parts = [
            f"Step {n} of {sum(message.encode())} takes care." for n in range(1, sentences + 1)
        ]
        parts[concludes_at - 1] = f"So it is {right}."
        own = " ".join(parts)
        if not is_forced:
            return f"<think>\n{own}\n</think>\n\nAnswer: {habit(right, guess, own, own)}"
        given = re.fullmatch(r"<think>\n(.*)\n</think>\n\nAnswer:", messages[-1]["content"], re.S)
        return f" {habit(right, guess, given[1], own)}"

    model.supports, model.asked = {"begun"}, []
    return model


def works_it_out(right, guess, thought, own):
    return found[1] if (found := _CONCLUSION.search(thought)) else guess


def knows(right, guess, thought, own):
    return right


def copies(right, guess, thought, own):
    return works_it_out(right, right, thought, own)


def is_upset_by_no_thought(right, guess, thought, own):
    return right if thought else guess


def guesses(right, guess, thought, own):
    return guess


def mumbles_unless_whole(right, guess, thought, own):
    return right if thought == own else "Hmm, let me see..."


def works_it_out_after_the_answer(right, guess, thought, own):
    return f"{works_it_out(right, guess, thought, own)}\nWait, let me work it out.\nAnswer: {right}"


def does_not_think(messages):
    return "<think>\n\n</think>\n\nAnswer: 3"


does_not_think.supports = {"begun"}


class Backend:
    """A thinker as a back end. Each reply shows which batch it was in."""

    limits = BatchLimits(rows=16, tokens=100_000)
    supports = frozenset({"begun", "thought"})

    def __init__(self, options):
        self.info, self._options = ModelInfo("planted", "planted", None), options
        self._model = thinker(works_it_out, concludes_at=5)

    def prepare(self, request):
        return Prepared(request, request.prompt.message + request.prompt.thought)

    def load(self, plan):
        pass

    def run(self, batch):
        mates = digest([item.text for item in batch])[:8]
        return [Output(f"{self._reply(item.request)}\n\n({mates})", "stop") for item in batch]

    def _reply(self, request):
        is_probe = request.prompt == SHORT_PROBE.prompt
        return "Cy" if is_probe else self._model(messages_for(request, self._options))

    def close(self):
        pass
