"""reasoncheck: a pytest suite that tells whether a language model reasons or matches patterns.

Each name here is imported on first use, so importing the package loads no model library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reasoncheck.api.callback import ReasoningCallback
    from reasoncheck.api.evaluation import Evaluation, load
    from reasoncheck.api.rewards import Task, tasks
    from reasoncheck.api.running import evaluate
    from reasoncheck.checks.counterfactual.pair import Pair
    from reasoncheck.checks.proofs.problem import Problem
    from reasoncheck.core.check import Check, Grade, SimpleCase
    from reasoncheck.core.errors import ModelError, ReasoncheckError, UsageError
    from reasoncheck.core.metric import Breakdown, Findings, Metric, each
    from reasoncheck.core.options import option
    from reasoncheck.core.request import Generate, Output, Prompt

__version__ = "0.1.0"
__all__ = [
    "Breakdown", "Check", "Evaluation", "Findings", "Generate", "Grade", "Metric", "ModelError",
    "Output", "Pair", "Problem", "Prompt", "ReasoncheckError", "ReasoningCallback", "SimpleCase",
    "Task", "UsageError", "each", "evaluate", "load", "option", "tasks",
]  # fmt: skip

_HOMES = {
    "api.callback": "ReasoningCallback",
    "api.evaluation": "Evaluation load",
    "api.running": "evaluate",
    "api.rewards": "Task tasks",
    "checks.counterfactual.pair": "Pair",
    "checks.proofs.problem": "Problem",
    "core.check": "Check Grade SimpleCase",
    "core.errors": "ModelError ReasoncheckError UsageError",
    "core.metric": "Breakdown Findings Metric each",
    "core.options": "option",
    "core.request": "Generate Output Prompt",
}


def __getattr__(name: str) -> Any:
    if name == "strategies":  # not in `__all__`, since it needs Hypothesis
        return import_module(f"{__name__}.strategies")
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
