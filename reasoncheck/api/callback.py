"""Evaluating during training with transformers' `Trainer`."""

import difflib
import inspect
import logging
import math
import os
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

from accelerate.utils import broadcast_object_list
from transformers import (
    EarlyStoppingCallback,
    Trainer,
    TrainerCallback,
    TrainerState,
    TrainingArguments,
)

from reasoncheck.api.evaluation import Evaluation
from reasoncheck.api.running import configured, evaluate
from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.run_options import RunOptions
from reasoncheck.models.hf.borrowed import unwrap
from reasoncheck.models.local import TOO_LONG
from reasoncheck.results.gate_syntax import gates_for

_LOG = logging.getLogger("reasoncheck")
_NOT_IN_TRAINING = {"model", "replay", "replicas", "shard", "dry_run", "stop_early"}
_GATES_PASSED = "gates_passed"


class ReasoningCallback(TrainerCallback):
    """Evaluates the model at each of the Trainer's evaluation steps. Training is not changed.

    Each metric is logged through the Trainer as `eval_NAME`, so
    `metric_for_best_model="counterfactual.consistency"` works. With gates, `eval_gates_passed` is
    1 or 0. List this callback before one that reads the metrics, such as early stopping.

    Whatever can be refused is refused before the first step. An evaluation that fails later is
    logged as a warning: training goes on, and that step cannot be the best.

    Args:
        tokenizer: Needed only if the Trainer has no `processing_class`.
        out: A folder in which each step gets a run folder, `step-N`. Evaluating after training
            writes `final`.
        **options: As for `reasoncheck.evaluate`, such as `checks`, `suite`, `limit` and `gate`.

    Attributes:
        latest: The last run, in the one process that evaluates.
    """

    def __init__(
        self,
        *,
        tokenizer: object = None,
        out: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        # A slip in these would otherwise show only at the first evaluation, perhaps hours in.
        flags = {key: value for key, value in options.items() if key not in ("checks", "progress")}
        if refused := sorted(flags.keys() & _NOT_IN_TRAINING):
            raise UsageError(
                f"the callback scores the Trainer's model on every case. Leave out {refused[0]}."
            )
        self._catalog, self._checks, settings = configured(options.get("checks"), flags)
        self._has_gates = bool(gates_for(self._catalog, settings.of(RunOptions)))
        self.latest: Evaluation | None = None
        self._tokenizer, self._out, self._options = tokenizer, out, options
        self._training = False
        self._chosen_by: str | None = None  # `metric_for_best_model`, if it is one of ours
        self._call: FrameType | None = None

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any
    ) -> None:
        self._require_ready(kwargs)
        self._choose_by(args, _calling_trainer("train")[0])
        _in_main_process(state, lambda: self._rehearse(kwargs))
        self._training = True

    def on_train_end(self, *_: Any, **kwargs: Any) -> None:
        self._training, self._call = False, None

    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any
    ) -> None:
        trainer, call = _calling_trainer("evaluate")
        if call is self._call:
            return  # With several data sets, one evaluation comes here once for each.
        self._call = call
        self._require_ready(kwargs)
        step = f"step {state.global_step}" if self._training or not state.global_step else "final"
        try:
            found = _in_main_process(state, lambda: self._evaluate(step, kwargs))
        except Exception as error:
            if not self._training:
                raise
            _LOG.warning("%s could not be evaluated: %s: %s", step, type(error).__name__, error)
            found = {}
        if found:
            kwargs["metrics"].update(found)
            trainer.log(dict(found))
        if self._training and self._chosen_by and f"eval_{self._chosen_by}" not in found:
            _LOG.warning("%s has no sound %s, so it cannot be the best.", step, self._chosen_by)
            kwargs["metrics"][f"eval_{self._chosen_by}"] = math.nan
            for stopping in _early_stopping(trainer.callback_handler.callbacks):
                stopping.early_stopping_patience_counter -= 1  # which it is about to add again

    def _choose_by(self, args: TrainingArguments, trainer: Trainer) -> None:
        """If the best model is chosen by a metric of ours, make sure that it can be."""
        name = (args.metric_for_best_model or "").removeprefix("eval_")
        self._chosen_by = name if self._is_meant_for_us(name, trainer) else None
        if not self._chosen_by:
            return
        callbacks = trainer.callback_handler.callbacks
        if _early_stopping(callbacks[: callbacks.index(self)]):
            raise UsageError(
                f"EarlyStoppingCallback would look for {name} before it is measured, and never "
                "stop. List it after ReasoningCallback."
            )
        if name == _GATES_PASSED:
            if not self._has_gates:
                raise UsageError(f"metric_for_best_model is {name}. Give the callback a gate=.")
            return
        try:
            entry = self._catalog.find(name, users_checks=())
        except UsageError as error:
            raise UsageError(f"check metric_for_best_model: {error}") from None
        if entry.check not in self._checks:
            raise UsageError(
                f"metric_for_best_model is {name}. Add {entry.check} to the callback's checks=."
            )
        # The Trainer takes higher for better, unless a name ends in "loss".
        if entry.metric.better == "lower" and args.greater_is_better:
            _LOG.warning("a lower %s is better, so greater_is_better is now False.", name)
            args.greater_is_better = False

    def _is_meant_for_us(self, name: str, trainer: Trainer) -> bool:
        """Whether a name is one of our metrics, or more likely a slip than the Trainer's own."""
        catalog = self._catalog
        ours = [metric.name for check in catalog.checks for metric in catalog.metrics_of(check)]
        if name.partition(".")[0] in catalog.checks:
            return True
        if difflib.get_close_matches(name, [*ours, _GATES_PASSED], cutoff=0.85):
            return True
        ending = "." + name.rpartition(".")[2]
        return not trainer.compute_metrics and any(metric.endswith(ending) for metric in ours)

    def _require_ready(self, given: dict[str, Any]) -> None:
        unwrap(given["model"])
        if self._tokenizer is None and given.get("processing_class") is None:
            raise UsageError(
                "the callback needs the tokenizer. Give the Trainer processing_class=, or the "
                "callback tokenizer=."
            )

    def _rehearse(self, given: dict[str, Any]) -> None:
        """A dry run reads the cases and the baseline, and renders every prompt."""
        run = self._run(given, dry_run=True, progress=False)
        for fault in run.summary["faults"]:
            raise UsageError(f"the callback cannot evaluate: {fault['message']}")

    def _evaluate(self, step: str, given: dict[str, Any]) -> dict[str, float]:
        label = " ".join(filter(None, [self._options.get("label"), step]))
        out = self._out and Path(self._out, step.replace(" ", "-"))
        self.latest = run = self._run(given, out=out, label=label)
        for fault in run.summary["faults"]:
            _LOG.warning("%s: %s", step, fault["message"])
        if errors := [case for case in run.cases if case["status"] == "error"]:
            _LOG.warning(
                "%s: %d cases could not be run: %s", step, len(errors), errors[0]["explanation"]
            )
        values = {name: row["value"] for name, row in run.summary["metrics"].items()}
        if run.summary["gates"]:
            values[_GATES_PASSED] = run.passed
        if self._training and (name := self._chosen_by):
            if name in run.metrics:  # which has groups too
                values[name] = run.metrics[name].value
            # A score on the cases that were left is no match for the other steps' scores. Only a
            # prompt that is too long is missing from all of them alike.
            lost = {case["check"] for case in errors if TOO_LONG not in case["explanation"]}
            if run.summary["faults"] or name.partition(".")[0] in lost:
                values[name] = None
        return {f"eval_{name}": float(value) for name, value in values.items() if value is not None}

    def _run(self, given: dict[str, Any], **changes: Any) -> Evaluation:
        tokenizer = given.get("processing_class") if self._tokenizer is None else self._tokenizer
        return evaluate(given["model"], tokenizer=tokenizer, **self._options | changes)


def _in_main_process(state: TrainerState, work: Callable[[], Any]) -> Any:
    """Every process gets the result or an error, so that all choose alike and none waits."""
    shared: list[Any] = [None, None]
    try:
        if state.is_world_process_zero:
            shared[0] = work()
    except Exception as error:
        shared[1] = f"{type(error).__name__}: {error}"
        raise
    finally:
        broadcast_object_list(shared)
    if shared[1]:
        raise ModelError(f"the main process could not evaluate: {shared[1]}")
    return shared[0]


def _early_stopping(callbacks: list[TrainerCallback]) -> list[EarlyStoppingCallback]:
    return [callback for callback in callbacks if isinstance(callback, EarlyStoppingCallback)]


def _calling_trainer(method: str) -> tuple[Trainer, FrameType]:
    """A callback is not handed its Trainer, and only that can log. Gives its outer call too."""
    frame, found = inspect.currentframe(), None
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == method and isinstance(frame.f_locals.get("self"), Trainer):
            found = frame.f_locals["self"], frame
    if found is None:
        raise UsageError(f"ReasoningCallback works only within Trainer.{method}(). Use evaluate().")
    return found
