"""A back end that follows `script.json` in the current folder, and logs to `backend.log`.

It knows the pairs of `project.py`: Ann is always older than Bob. The script's keys:
`wrong` (pairs, by number, that always get Ann), `crash` and `too_long` (text in a prompt that
makes `run` raise, or `prepare` refuse), `block_after` (batches to finish before it waits for the
file `go`), `fatal` (then fail for good), `die_once` (exit in the first batch) and
`weights` (its identity).
"""

import json
import os
import re
import time
from pathlib import Path

from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError
from reasoncheck.core.request import Generate, Output
from reasoncheck.engine.limit import SHORT_PROBE
from reasoncheck.models.backend import BatchLimits, ModelInfo, Prepared


def is_probe(batch):
    """The question that finds out whether a model thinks is no part of any script."""
    return batch[0].request.prompt == SHORT_PROBE.prompt


class ScriptedBackend:
    limits = BatchLimits(rows=4, tokens=100_000)

    def __init__(self, options):
        self.folder = Path(os.environ.get("SCRIPT_FOLDER", "."))
        self.script = json.loads((self.folder / "script.json").read_text())
        self.info = ModelInfo("scripted", "scripted", self.script.get("weights", "v1"))
        self.batches = 0

    def log(self, event, **details):
        with (self.folder / "backend.log").open("a") as file:
            file.write(json.dumps({"event": event, "pid": os.getpid(), **details}) + "\n")

    def prepare(self, request):
        if not isinstance(request, Generate):
            raise UnsupportedError("this back end only generates")
        if self.script.get("too_long", "\0") in request.prompt.message:
            raise RequestError("the prompt is too long")
        return Prepared(request, request.prompt.message)

    def load(self, plan):
        self.log("load")

    def run(self, batch):
        if is_probe(batch):
            return [Output("Cy", "stop", batch[0].text)]
        if self.script.get("die_once") and not (self.folder / "died").exists():
            (self.folder / "died").touch()
            os._exit(1)
        if self.batches == self.script.get("block_after"):
            self.log("blocked")
            deadline = time.monotonic() + 120
            while not (self.folder / "go").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
        if self.script.get("fatal"):
            raise ModelError("the weights are gone")
        if any(self.script.get("crash", "\0") in item.text for item in batch):
            raise RuntimeError("the kernel failed")
        self.batches += 1
        self.log("batch", prompts=[item.text for item in batch])
        return [Output(self.reply(item.text), "stop", item.text) for item in batch]

    def reply(self, text):
        asked = re.search(r"born (earlier|later), (Ann \w+?(\d+)) or (Bob \w+)", text)
        if not asked:
            return f"<think>hm</think>echo: {text}"
        stuck = int(asked[3]) in self.script.get("wrong", ())
        return asked[2] if stuck or asked[1] == "earlier" else asked[4]

    def close(self):
        pass
