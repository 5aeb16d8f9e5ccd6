"""Evaluating during training with transformers' `Trainer`."""

import inspect
import logging
import os
from pathlib import Path
from types import FrameType
from typing import Any

from accelerate.utils import broadcast_object_list
from transformers import Trainer, TrainerCallback, TrainerState, TrainingArguments

from reasoncheck.api.evaluation import Evaluation
from reasoncheck.api.running import configured, evaluate
from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.models.hf.borrowed import unwrap

_LOG = logging.getLogger("reasoncheck")
_NOT_IN_TRAINING = {"model", "replay", "replicas", "shard", "dry_run", "stop_early"}


class ReasoningCallback(TrainerCallback):
    """Evaluates the model at each of the Trainer's evaluation steps. Training is not changed.

    Each metric is logged through the Trainer as `eval_NAME`, so
    `metric_for_best_model="counterfactual.consistency"` works. With gates, `eval_gates_passed` is
    1 or 0. List this callback before one that reads the metrics, such as early stopping.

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
        configured(options.get("checks"), flags)
        self.latest: Evaluation | None = None
        self._tokenizer, self._out, self._options = tokenizer, out, options
        self._training = False
        self._call: FrameType | None = None

    def on_train_begin(self, *_: Any, **kwargs: Any) -> None:
        self._require_ready(kwargs)
        self._training = True

    def on_train_end(self, *_: Any, **kwargs: Any) -> None:
        self._training, self._call = False, None

    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any
    ) -> None:
        trainer, call = _evaluating_trainer()
        if call is self._call:
            return  # With several data sets, one evaluation comes here once for each.
        self._call = call
        self._require_ready(kwargs)
        found: list[Any] = [None]
        try:
            if state.is_world_process_zero:
                found[0] = self._evaluate(state, kwargs)
        except Exception as error:
            found[0] = f"{type(error).__name__}: {error}"
            raise
        finally:
            # Every process must choose the same best model, and none may be left waiting.
            broadcast_object_list(found)
        if isinstance(found[0], str):
            raise ModelError(f"the main process could not evaluate: {found[0]}")
        kwargs["metrics"].update(found[0])
        trainer.log(dict(found[0]))

    def _require_ready(self, given: dict[str, Any]) -> None:
        unwrap(given["model"])
        if self._tokenizer is None and given.get("processing_class") is None:
            raise UsageError(
                "the callback needs the tokenizer. Give the Trainer processing_class=, or the "
                "callback tokenizer=."
            )

    def _evaluate(self, state: TrainerState, given: dict[str, Any]) -> dict[str, float]:
        step = f"step {state.global_step}" if self._training or not state.global_step else "final"
        label = " ".join(filter(None, [self._options.get("label"), step]))
        self.latest = run = evaluate(
            given["model"],
            tokenizer=given.get("processing_class") if self._tokenizer is None else self._tokenizer,
            out=self._out and Path(self._out, step.replace(" ", "-")),
            **{**self._options, "label": label},
        )
        for fault in run.summary["faults"]:
            _LOG.warning("%s: %s", step, fault["message"])
        if errors := [case for case in run.cases if case["status"] == "error"]:
            _LOG.warning(
                "%s: %d cases could not be run: %s", step, len(errors), errors[0]["explanation"]
            )
        values = {name: row["value"] for name, row in run.summary["metrics"].items()}
        if run.summary["gates"]:
            values["gates_passed"] = run.passed
        return {f"eval_{name}": float(value) for name, value in values.items() if value is not None}


def _evaluating_trainer() -> tuple[Trainer, FrameType]:
    """A callback is not handed its Trainer, and only that can log. Gives its outer call too."""
    frame, found = inspect.currentframe(), None
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "evaluate" and isinstance(frame.f_locals.get("self"), Trainer):
            found = frame.f_locals["self"], frame
    if found is None:
        raise UsageError("ReasoningCallback works only within Trainer.evaluate(). Use evaluate().")
    return found
