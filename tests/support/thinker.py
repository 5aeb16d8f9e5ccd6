"""A back end that answers the pairs of `project.py` after thinking, one word to a token.

Beside the keys of `ScriptedBackend`, its script has `thinks`, the number of words; `context`; and
`slips`, the share of samples that are wrong.
"""

import random
import string

from reasoncheck.core.dice import Dice
from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Output
from tests.support.scripted_backend import ScriptedBackend, is_probe

THINKER = "python:tests.support.thinker:Thinker"


def musing(words):
    """Words in which there is no loop."""
    draw = random.Random(0)
    return ["".join(draw.choices(string.ascii_lowercase, k=5)) for _ in range(words)]


class Thinker(ScriptedBackend):
    def prepare(self, request):
        if request.max_tokens >= self.script.get("context", 10**9):
            raise RequestError("it does not fit")
        return super().prepare(request)

    def run(self, batch):
        self.log("probe" if is_probe(batch) else "batch", prompts=[item.text for item in batch])
        return [self.output(item) for item in batch]

    def output(self, item):
        thinks, limit = self.script.get("thinks", 0), item.request.max_tokens
        answer = self.reply(item.text).removeprefix("<think>hm</think>")
        if Dice(item.text, item.request.sample).fraction() < self.script.get("slips", 0):
            answer = "Nobody"
        words = ["<think>", *musing(thinks), "</think>"] * bool(thinks) + answer.split()
        finish = "length" if len(words) > limit else "stop"
        counts = {"prompt_tokens": len(item.text.split()), "reply_tokens": len(words[:limit])}
        return Output(" ".join(words[:limit]), finish, item.text, **counts)
