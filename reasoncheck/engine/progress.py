"""How a run is getting on. The model's side counts, and the side that the user started shows it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TextIO

from reasoncheck.core.printable import printable
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json
from reasoncheck.models.backend import ModelInfo, Outcome

_SECONDS_TO_THE_FIRST_LINE = 15
_MOST_SECONDS_BETWEEN_LINES = 300
_BAR = 20
# The first batches warm the model up and hold the longest prompts, so they foretell little. The
# time left is given after this share of the outputs, or after so many of them and so many seconds.
_TELLING_SHARE, _TELLING_OUTPUTS, _TELLING_SECONDS = 0.2, 30, 300


class Progress:
    """Counts a run's requests, tokens and model loads, for its progress bar and its summary.

    It lives beside the model, which may be in another process than the user's terminal. So it
    shows nothing itself, and hands its facts as JSON values to `tell`, which leads to a `Meter`.
    """

    def __init__(self, tell: Callable[[Json], None], model: str) -> None:
        self._tell, self.model = tell, model
        self._lock = threading.RLock()
        self._loads = self._cached = self._computed = self._to_compute = 0
        self._tokens: Counter[str] = Counter()

    def tell(self, **facts: object) -> None:
        with self._lock:
            requests = {"computed": self._computed, "cached": self._cached}
            counts = {"model_loads": self._loads, "requests": requests, "due": self._to_compute}
            # A total that lacks some replies would understate the cost.
            whole = self._tokens and not self._tokens["uncounted"]
            tokens = {kind: self._tokens[kind] for kind in ("prompt", "reply") if whole}
            self._tell(counts | {"tokens": tokens} | facts)

    def say(self, text: str) -> None:
        self.tell(say=text)

    def warn(self, text: str) -> None:
        self.tell(say=f"warning: {text}")

    def planned(self, *, cached: Collection[Output], to_compute: int) -> None:
        with self._lock:
            self._cached += len(cached)
            self._to_compute += to_compute
            self._count(cached)
            self.tell()

    def replanned(self) -> None:
        with self._lock:
            self._cached, self._to_compute = 0, self._computed
            self._tokens.clear()

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """What is asked within is no output of the run's. Nothing else may be running."""
        kept = self._cached, self._computed, self._to_compute, self._tokens.copy()
        yield
        self._cached, self._computed, self._to_compute, self._tokens = kept
        self.tell()

    def announce(self) -> None:
        if self._cached + (due := self._to_compute - self._computed):
            self.say(f"{due:,} outputs to compute, {self._cached:,} from the cache")

    @contextmanager
    def loading(self) -> Iterator[None]:
        self.tell(say=f"loading {self.model}", doing=f"loading {self.model}")
        yield
        with self._lock:
            self._loads += 1
            self.tell(doing=None)

    def computed(
        self, outcomes: Collection[Outcome], info: ModelInfo, in_flight: int | None
    ) -> None:
        with self._lock:
            self._computed += len(outcomes)
            self._count(outcomes)
            # Loading and running can add to what is known of a model, such as its size.
            self.tell(model=asdict(info), in_flight=in_flight)

    def _count(self, outcomes: Collection[Outcome]) -> None:
        for output in outcomes:
            if isinstance(output, Output) and output.attribution is None:
                self._tokens.update(
                    prompt=output.prompt_tokens or 0, reply=output.reply_tokens or 0
                )
                self._tokens["uncounted"] += output.reply_tokens is None


class Meter:
    """Shows the user what `Progress` reports, and keeps the latest of it in `facts`.

    It draws one bar on a `screen`. Without one, as in a log, it `say`s ever fewer lines.
    """

    def __init__(self, say: Callable[[str], None], screen: TextIO | None = None) -> None:
        self.facts: Json = {}
        self._say, self._screen = say, screen
        self._lock = threading.RLock()
        self._since = self._said = time.monotonic()
        self._pause = _SECONDS_TO_THE_FIRST_LINE
        self._drawn = ""
        self._untimed = 0

    def update(self, facts: Json) -> None:
        with self.aside():
            now = time.monotonic()
            # Follow-ups are unlike the replies before them, whose pace says nothing of theirs.
            if self._done and facts.get("due", 0) > 2 * self.facts["due"]:
                self._since, self._untimed = now, self._done
            self.facts |= facts
            if "doing" in facts:
                self._since = self._said = now
            if "say" in facts:
                self._say(printable(facts["say"]))
            elif (
                not self._screen and now - self._said >= self._pause and (status := self._status())
            ):
                self._said, self._pause = now, min(2 * self._pause, _MOST_SECONDS_BETWEEN_LINES)
                self._say(status)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Take the bar away while something else is written."""
        with self._lock:
            self._draw("")
            yield
            if self._screen:
                self._draw(self._status())

    def close(self) -> None:
        with self._lock:
            self._draw("")
            self._screen = None

    @property
    def _done(self) -> int:
        return int(self.facts.get("requests", {}).get("computed", 0))

    def _status(self) -> str:
        seconds = time.monotonic() - self._since
        if doing := self.facts.get("doing"):
            return printable(f"still {doing} ({seconds:.0f} s)")
        done, due = self._done, self.facts.get("due", 0)
        if done >= due:
            return ""
        parts = [f"{done:,} of {due:,} outputs"]
        timed = done - self._untimed
        has_settled = timed >= _TELLING_OUTPUTS and seconds >= _TELLING_SECONDS
        if seconds and (timed >= _TELLING_SHARE * (due - self._untimed) or has_settled):
            rate = timed / seconds
            parts.append(f"{rate:,.1f} a second" if rate >= 1 else f"{1 / rate:,.1f} s each")
            parts.append(f"about {_duration((due - done) / rate)} left")
        if in_flight := self.facts.get("in_flight"):
            parts.append(f"{in_flight} at a time")
        model = self.facts.get("model", {})
        parts += filter(None, [model.get("device") or model.get("backend")])
        bar = f"[{'#' * (_BAR * done // due):-<{_BAR}}] " if self._screen else ""
        return printable(bar + ", ".join(parts))

    def _draw(self, text: str) -> None:
        if not self._screen or text == self._drawn:
            return
        if not self._screen.isatty():
            code = f"\r{text:<{len(self._drawn)}}\r"  # a notebook
        elif text:
            # On the line below the cursor and without wrapping, so that an open line stays whole.
            code = f"\x1bD\x1bM\x1b7\x1b[B\r\x1b[?7l{text}\x1b[?7h\x1b8"
        else:
            code = "\x1b[J"
        self._drawn = text
        with suppress(OSError, ValueError):
            self._screen.write(code)
            self._screen.flush()


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
