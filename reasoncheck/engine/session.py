"""The model of one run, with its cache: what the host serves, and what `evaluate` calls."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property
from itertools import chain
from typing import Any

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.check import Case, Check
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.folders import cache_folder
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine import limit
from reasoncheck.engine.cache import OutputCache
from reasoncheck.engine.cost import cost_lines
from reasoncheck.engine.grading import attempts, requests_for
from reasoncheck.engine.options import OptionTable
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.progress import Progress
from reasoncheck.engine.rounds import rounds, watched
from reasoncheck.engine.scheduler import Scheduler
from reasoncheck.engine.workload import Workload
from reasoncheck.models.backend import Backend, Outcome
from reasoncheck.models.secrets import public_spec
from reasoncheck.models.spec import on_hub, open_backend
from reasoncheck.replies.thinking import Markers
from reasoncheck.results import opened_thinking
from reasoncheck.results.catalog import Catalog

Opener = Callable[[ModelOptions], Sequence[Backend]]


class Session:
    """Opens the model that the settings name, or what `opener` gives. Weights load when needed.

    `tell` gets the facts of `Progress`. A lone local model runs in the caller's own thread,
    unless it is `shared` by callers in several threads.
    """

    def __init__(
        self,
        settings: Settings,
        tell: Callable[[Json], None],
        opener: Opener | None = None,
        *,
        shared: bool = False,
    ) -> None:
        options = settings.of(ModelOptions)
        self.settings = settings
        self.progress = progress = Progress(tell, public_spec(options.model))
        wait = " (a model from the hub is downloaded on first use)" * on_hub(options.model)
        progress.tell(say=f"opening {progress.model}{wait}", doing=f"opening {progress.model}")
        self._open = opener or (lambda options: [open_backend(options)])
        runners = self._open(options)
        progress.tell(model=asdict(runners[0].info), doing=None)
        run = settings.of(RunOptions)
        self._is_function = runners[0].info.backend == "function"
        self._has_unseen_template = runners[0].info.chat_template == "server"
        if run.repeats > 1 and not (options.is_sampled or self._is_function):
            for runner in runners:
                runner.close()
            raise UsageError(
                "--rc-repeats samples each case again, and at temperature 0 every sample is the "
                "same. Add --rc-temperature."
            )
        folder = cache_folder(run)
        why = getattr(runners[0], "why_uncached", None)
        if folder and why and not runners[0].info.identity:
            progress.warn(why)
        self._cache = OutputCache(folder, progress.warn) if folder else None
        self._is_unnamed = bool(why or self._is_function) and not runners[0].info.identity
        self._scheduler = Scheduler(runners, options, self._cache, progress)
        self._scheduler.needs_counts = any("reply_tokens" in gate for gate in run.gate)
        if not run.dry_run:
            self._scheduler.require_same_model()
        if shared or runners[1:] or hasattr(runners[0], "slots"):
            self._scheduler.start()

    def start(self, catalog: Catalog, plan: Plan, store: CaseStore) -> None:
        """Choose the token limit, batch the plan's requests, and start on them.

        `settings` then has the limit. A dry run only tells its `cost`.
        """
        work = Workload(catalog, plan, store, self.settings)
        reply = self._scheduler.known if work.options.dry_run else self._reply
        first = self._plan(work)
        given = limit.was_given(OptionTable(catalog.checks.values()), self.settings)
        # A user's own tests ask what no plan lists.
        unplanned = bool(plan.users_checks or plan.open_ended or not plan.cases)
        may_choose = (unplanned or bool(first)) and not self._is_function and not given
        if may_choose and self._thinks(first, reply):
            may_choose = False
            self._allow_for_thinking(work, reply)
            work = replace(work, settings=self.settings)
            first = self._plan(work)
        if work.options.dry_run:
            may_think = may_choose and not any(map(reply, [limit.SHORT_PROBE, *first[:2]]))
            self.progress.tell(cost=list(cost_lines(work, self._scheduler, may_think=may_think)))
            return
        if not watched(work):
            self._scheduler.run_ahead()
        limit.require_finished_thinking(first, reply)

    def _thinks(self, first: Sequence[Generate], reply: limit.Lookup) -> bool:
        if self.settings.of(RunOptions).dry_run and (probed := limit.probe(reply)):
            return limit.thinks(probed[0])
        # A run that the cache can serve loads no model for a probe.
        if self._scheduler.outstanding()[0] or not first:
            with self.progress.uncounted():
                if limit.thinks(reply(limit.SHORT_PROBE)):
                    return True
        return any(limit.thinks(reply(request)) for request in first[:2])

    def _plan(self, work: Workload) -> list[Generate]:
        """Plan afresh, and give the first requests on which the model may think."""
        self._scheduler.drop_plan()
        first: list[Generate] = []
        for units in rounds(work):
            requests = work.requests(chain(*units))
            self._scheduler.plan(requests)
            first = list(dict.fromkeys(first + limit.free_to_think(requests)))[: limit.HANDFUL]
        if not work.options.dry_run:
            self.progress.announce()
        return first

    def _allow_for_thinking(self, work: Workload, reply: limit.Lookup) -> None:
        with self.progress.uncounted():
            probed = limit.probe(reply)
        # From every shard's cases, so that all of them choose alike.
        requests = limit.free_to_think(work.requests(work.plan.cases)) or [limit.SHORT_PROBE]
        if most := limit.allowance(probed, requests, self._scheduler.fits, self.settings):
            self.settings = self.settings.but(max_tokens=most)
            said = f"the model thinks, so a reply may take {most:,} tokens (--rc-max-tokens)"
            self.progress.tell(say=said, max_tokens=most)

    def _reply(self, request: Request) -> Outcome:
        return self.ask([request])[0]

    def ask(self, requests: Sequence[Request], *, again: bool = False) -> Sequence[Outcome]:
        """Each request is run once a run, or `again` if it was an error."""
        if again:
            self._scheduler.forget_errors(requests)
        return list(map(self._reopened, requests, self._scheduler.outcomes(requests)))

    def _reopened(self, request: Request, outcome: Outcome) -> Outcome:
        """A server is probed only once a reply has been cut off with no thinking to be seen."""
        is_cut = isinstance(outcome, Output) and outcome.finish == "length"
        is_free = self._has_unseen_template and not request.prompt.begun
        if is_cut and is_free and opened_thinking.may_be_cut_thinking(outcome):
            return opened_thinking.reopened(outcome, self._opened_by_template)
        return outcome

    @cached_property
    def _opened_by_template(self) -> Markers | None:
        """The markers that a server's template opens, as its reply to a fixed question shows."""
        probed: Outcome | None = self._scheduler.outcomes([limit.SHORT_PROBE])[0]
        if opened_thinking.may_be_cut_thinking(probed):
            probed, _ = limit.probe(lambda r: self._scheduler.outcomes([r])[0]) or (None, None)
        return opened_thinking.only_closed(probed) if isinstance(probed, Output) else None

    def grade(self, check: Check[Any], cases: Sequence[Case]) -> list[Record]:
        """Run cases that are in no plan, batched together. Each has a record for each repeat."""
        self.ask([r for case in cases for r in requests_for(check, case, self.settings)])
        return [a.record for case in cases for a in attempts(check, case, self.settings, self.ask)]

    def keep_replies(self) -> None:
        """Cache a server's or a function's replies under a new revision, and tell it as `kept_as`.

        Their weights cannot be identified, so only a run that names this revision gets them back.
        """
        if not (self._is_unnamed and self._cache):
            return
        options = replace(self.settings.of(ModelOptions), revision=f"kept-{secrets.token_hex(4)}")
        try:
            with closing(self._open(options)[0]) as named:
                if self._scheduler.keep(self._cache, named.info):
                    self._cache.put(self._scheduler.note_of_model(named.info))
                    self.progress.tell(kept_as=options.revision)
        except ReasoncheckError as error:
            self.progress.warn(f"the replies so far could not be kept: {error}")

    def close(self, *, cut_short: bool = False) -> None:
        try:
            if cut_short:
                self.keep_replies()
        finally:
            self._scheduler.close()
