"""Running the plan: each request once, and first whichever batch is being waited on."""

import re
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import (
    ModelError,
    ReasoncheckError,
    RequestError,
    UnsupportedError,
    as_model_error,
    as_request_error,
)
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output, Request, require_known_kind
from reasoncheck.engine.batches import form_batches
from reasoncheck.engine.cache import OutputCache, cache_key
from reasoncheck.engine.progress import Progress
from reasoncheck.models.backend import (
    BEGUN,
    THOUGHT,
    Backend,
    BatchLimits,
    ModelInfo,
    Outcome,
    Prepared,
    ReplicaLostError,
    run_apart,
    supports,
)

_TRIES_FOR_A_BATCH = 3
# What is left of a reply when a stop string cuts it at the start of a word.
_MAY_BE_CUT = re.compile(r"(?:^|\s)[*_#(\[\"]*\Z")


@dataclass(eq=False)
class _Job:
    """A batch, or, while `batch` is None, requests outside the plan that a test has just made."""

    requests: Sequence[Request]
    batch: Sequence[Prepared] | None = None
    taken: bool = False
    tries: int = 0


class Scheduler:
    """Batches depend on the plan alone. Only their order depends on who asks first.

    The first of `runners` also renders the prompts. Until `start` is called there is no thread, and
    whoever waits for a request runs it. The plan runs unasked only after `run_ahead`. With
    `needs_counts`, a cached reply whose tokens were not counted is computed again.
    """

    def __init__(
        self,
        runners: Sequence[Backend],
        options: ModelOptions,
        cache: OutputCache | None,
        progress: Progress,
    ) -> None:
        self._runners, self._options, self._progress = runners, options, progress
        self._backend = runners[0]
        self._cache = cache if self._backend.info.identity else None
        info = self._backend.info
        self._chat = not options.raw and bool(info.chat_template or info.backend == "function")
        self._preparing = threading.Lock()
        self._loading = {id(runner): threading.Lock() for runner in runners}
        self._changed = threading.Condition()
        self._outcomes: dict[Request, Outcome] = {}
        self._jobs: dict[Request, _Job] = {}
        self._planned: deque[_Job] = deque()
        self._awaited: deque[_Job] = deque()
        self._plan: list[Prepared] = []
        self._unnamed: list[tuple[Prepared, Output]] = []
        self._loaded: set[int] = set()
        self._threads: dict[int, list[threading.Thread]] = {}
        self._ahead = self.needs_counts = False
        self._failure: ReasoncheckError | None = None

    def require_same_model(self) -> None:
        """Refuse a server that says it has another model than the one whose replies are cached."""
        if not (self._cache and (note := self.note_of_model(self._backend.info))):
            return
        self._progress.tell(model=asdict(self._backend.info))
        (before,), (now,) = self._cache.get(list(note)), note.values()
        if before is None:
            self._cache.put(note)
        elif before != now:
            raise ModelError(
                f"the replies that are kept under --rc-revision={self._options.revision} came from "
                f"{before.text}, but the server now has {now.text}. Give this model a revision of "
                "its own, or serve the earlier one again."
            )

    def note_of_model(self, named: ModelInfo) -> dict[str, Output]:
        """What a server says that it serves, to cache beside the replies under that identity."""
        served = getattr(self._backend, "served", lambda: None)()
        return {digest("served", named.identity): Output(served)} if served else {}

    def plan(self, requests: Iterable[Request]) -> None:
        """Add what the cache lacks to the plan. These requests share batches with no others."""
        jobs = self._batch(self._unknown(requests))
        with self._changed:
            self._planned.extend(jobs)
            self._plan += [prepared for job in jobs for prepared in job.batch or ()]

    def drop_plan(self) -> None:
        """Forget a plan that is not running ahead, and that nobody is waiting on."""
        with self._changed:
            for kept in (self._planned, self._awaited, self._jobs, self._plan, self._outcomes):
                kept.clear()
        self._progress.replanned()

    def outstanding(self) -> tuple[list[Prepared], int, list[str]]:
        """Before anything has run: what is to compute, the number cached, and each refusal."""
        refused = [str(out) for out in self._outcomes.values() if isinstance(out, RequestError)]
        return self._plan, len(self._outcomes) - len(refused), refused

    def keep(self, cache: OutputCache, info: ModelInfo) -> bool:
        """Cache the outputs that had no identity to go by under this one. False if none had."""
        with self._changed:
            unnamed = list(self._unnamed)
        sent = ((_as_sent(item, self._chat), output) for item, output in unnamed)
        cache.put({cache_key(info, self._options, item): output for item, output in sent})
        return bool(unnamed)

    def known(self, request: Request) -> Output | None:
        """A request's output, if the cache has it."""
        with self._preparing, suppress(RequestError):
            return self._cached([self._prepare(request)]).get(request) if self._cache else None
        return None

    def fits(self, request: Request) -> bool:
        with self._preparing, suppress(RequestError):
            return bool(self._prepare(request))
        return False

    def start(self) -> None:
        """Give each runner a thread, or as many as it has `slots`, which may grow."""
        with self._changed:
            for runner in self._runners:
                self._add_threads(runner)

    def run_ahead(self) -> None:
        """Return once a runner has loaded the model, if the plan needs it."""
        with self._changed:
            self._ahead = True
            self._changed.notify_all()
            if self._threads and self._plan:
                self._changed.wait_for(lambda: self._loaded or self._failure)
            if self._failure:
                raise self._failure

    def outcomes(self, requests: Sequence[Request]) -> list[Outcome]:
        """Wait for these requests. Raises if the model has failed for good."""
        with self._changed:
            unplanned = _Job(self._unknown(requests))
            self._jobs.update(dict.fromkeys(unplanned.requests, unplanned))
            self._awaited.extend(self._jobs[r] for r in requests if r not in self._outcomes)
            self._changed.notify_all()
            for request in requests:
                while request not in self._outcomes:
                    if self._failure:
                        raise self._failure
                    if self._threads:
                        self._changed.wait()
                    elif job := self._take():
                        self._do(self._backend, job)
            return [self._outcomes[request] for request in requests]

    def forget_errors(self, requests: Sequence[Request]) -> None:
        with self._changed:
            for request in requests:
                if isinstance(self._outcomes.get(request), RequestError):
                    del self._outcomes[request]
                    self._jobs.pop(request, None)

    def close(self) -> None:
        """Close the runners and end the threads. A local model first finishes its batch."""
        self._fail(ModelError("the run has ended"))
        if hasattr(self._backend, "slots"):
            self._backend.close()  # which ends the requests that its slots are waiting on
        for thread in chain.from_iterable(self._threads.values()):
            thread.join()
        for runner in self._runners:
            runner.close()

    def _unknown(self, requests: Iterable[Request]) -> list[Request]:
        return [
            r for r in dict.fromkeys(requests) if r not in self._jobs and r not in self._outcomes
        ]

    def _add_threads(self, runner: Backend) -> None:
        threads = self._threads.setdefault(id(runner), [])
        while len(threads) < getattr(runner, "slots", 1) and not self._failure:
            threads.append(threading.Thread(target=self._work, args=(runner,), daemon=True))
            threads[-1].start()

    def _work(self, runner: Backend) -> None:
        try:
            while job := self._take():
                self._do(runner, job)
        except BaseException as error:
            self._fail(error)

    def _take(self) -> _Job | None:
        with self._changed:
            while not self._failure:
                if queue := self._awaited or (self._ahead and self._planned):
                    job = queue.popleft()
                    if not job.taken:
                        job.taken = True
                        return job
                else:
                    self._changed.wait()
        return None

    def _do(self, runner: Backend, job: _Job) -> None:
        if job.batch is None:
            self._hurry(self._batch(job.requests))
            return
        try:
            self._run(runner, job.batch)
        except ReplicaLostError as error:
            self._loaded.discard(id(runner))
            job.tries += 1
            if job.tries == _TRIES_FOR_A_BATCH:
                raise ModelError(f"{error} That happened {job.tries} times to one batch.") from None
            self._progress.warn(f"{error} Its batch will be run again.")
            self._hurry([job])

    def _hurry(self, jobs: Sequence[_Job]) -> None:
        with self._changed:
            for job in reversed(jobs):
                job.taken = False
                self._awaited.appendleft(job)
            self._changed.notify_all()

    def _batch(self, requests: Sequence[Request]) -> list[_Job]:
        """Settle what is cached or cannot be run, and make jobs of the rest."""
        settled: dict[Request, Outcome] = {}
        ready = []
        with self._preparing:
            for request in requests:
                try:
                    ready.append(self._prepare(request))
                except ModelError:
                    raise
                except Exception as error:
                    settled[request] = as_request_error(error)
        cached = self._cached(ready)
        missing = [item for item in ready if item.request not in cached]
        limits = BatchLimits(1, 1) if hasattr(self._backend, "slots") else self._backend.limits
        batches = [[missing[i] for i in rows] for rows in form_batches(missing, limits)]
        jobs = [_Job([item.request for item in batch], batch) for batch in batches]
        self._progress.planned(cached=cached.values(), to_compute=len(missing))
        with self._changed:
            self._jobs.update((request, job) for job in jobs for request in job.requests)
            self._outcomes.update(settled | cached)
            self._changed.notify_all()
        return jobs

    def _cached(self, ready: Sequence[Prepared]) -> dict[Request, Output]:
        stored = self._stored(self._cache, ready) if self._cache else ()
        return {
            item.request: out
            for item, out in zip(ready, stored, strict=False)
            if out and not (self.needs_counts and out.reply_tokens is None and not out.attribution)
        }

    def _stored(self, cache: OutputCache, ready: Sequence[Prepared]) -> list[Output | None]:
        """Older caches hold chat replies under a raw prompt's stop strings. Whole ones serve."""
        stored = cache.get([self._key(item, chat=self._chat) for item in ready])
        lacking = [at for at, out in enumerate(stored) if self._chat and out is None]
        older = cache.get([self._key(ready[at], chat=False) for at in lacking]) if lacking else ()
        for at, out in zip(lacking, older, strict=True):
            if out and (out.finish == "length" or not _MAY_BE_CUT.search(out.text[-20:])):
                stored[at] = out
        return stored

    def _prepare(self, request: Request) -> Prepared:
        require_known_kind(request)
        if request.prompt.begun and not supports(self._backend, BEGUN):
            raise UnsupportedError("this back end cannot go on from a reply that is already begun")
        if request.prompt.thought and not request.prompt.begun:
            raise RequestError('a thought needs a begun answer after it, such as begun="Answer:".')
        if request.prompt.thought and not supports(self._backend, THOUGHT):
            raise UnsupportedError("this back end cannot go on from a thought that it is given")
        return self._backend.prepare(request)

    def _run(self, runner: Backend, batch: Sequence[Prepared]) -> None:
        with self._loading[id(runner)]:
            if self._failure:
                raise self._failure
            if id(runner) not in self._loaded:
                with self._progress.loading():
                    runner.load([_as_sent(item, self._chat) for item in self._plan or batch])
                self.require_same_model()  # a server may have come up only now
                with self._changed:
                    self._loaded.add(id(runner))
                    self._changed.notify_all()
        if self._threads:
            with self._changed:
                self._add_threads(runner)
        due = dict(enumerate(batch))

        def on_reply(at: int, output: Output) -> None:
            if at in due:
                self._settle([(due.pop(at), output)])

        outcomes = run_apart(runner, [_as_sent(item, self._chat) for item in batch], on_reply)
        self._settle([(item, outcomes[at]) for at, item in due.items()])

    def _settle(self, new: Sequence[tuple[Prepared, Outcome]]) -> None:
        if self._cache and new:
            outputs = ((item, out) for item, out in new if isinstance(out, Output))
            self._cache.put({self._key(item, chat=self._chat): out for item, out in outputs})
        in_flight = getattr(self._backend, "in_flight", None)
        self._progress.computed([outcome for _, outcome in new], self._backend.info, in_flight)
        with self._changed:
            self._outcomes.update((item.request, outcome) for item, outcome in new)
            if not self._cache:
                self._unnamed += [(item, out) for item, out in new if isinstance(out, Output)]
            self._changed.notify_all()

    def _key(self, prepared: Prepared, *, chat: bool) -> str:
        return cache_key(self._backend.info, self._options, _as_sent(prepared, chat))

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            self._failure = self._failure or as_model_error(error)
            self._changed.notify_all()


def _as_sent(item: Prepared, chat: bool) -> Prepared:
    if isinstance(item.request, Generate) and item.request.chat_stop is not None:
        return replace(item, request=item.request.as_sent(chat=chat))
    return item
