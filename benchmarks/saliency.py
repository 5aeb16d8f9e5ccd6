"""Integrated Gradients with the default settings, against captum as the comparison study ran it.

The study moved every token from token 0 in 20 steps, once for each token of the right answer.
"""

from functools import partial

from captum.attr import LayerIntegratedGradients, LLMGradientAttribution, TextTokenInput
from transformers import AutoTokenizer

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import model_name, pairs, run_plan, scaled, spread, whole
from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.expectation import Expectation
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Attribute
from reasoncheck.core.settings import Settings
from reasoncheck.models.hf.backend import TransformersBackend

STUDY_STEPS = 20
# All 20 at once, as the study ran them, take over 20 GB on a real passage. The work is the same.
STEPS_AT_ONCE = 2
_FEW, _MORE = 2, 8


def measure(scale: float = 1.0) -> list[Ratio]:
    # captum takes minutes on each question, so those few are spread over the range of sizes.
    count = scaled(1, scale)
    by_size = sorted(pairs(max(32, count)), key=lambda pair: len(pair.context) * len(pair.answer))
    requests = [
        request
        for pair in spread(by_size, count)
        for request in CHECK.requests(Expectation(pair, False), Settings())
        if isinstance(request, Attribute)
    ]
    backend = TransformersBackend(ModelOptions(model=model_name()))
    backend.load([])
    outputs, ours = timed(partial(run_plan, backend, requests))

    tokenizer = AutoTokenizer.from_pretrained(model_name())
    gradients = LayerIntegratedGradients(backend.model, backend.model.get_input_embeddings())
    study = LLMGradientAttribution(gradients, tokenizer)

    def seconds_for(steps: int) -> float:
        run = partial(study.attribute, n_steps=steps, internal_batch_size=STEPS_AT_ONCE)
        return sum(
            timed(partial(run, TextTokenInput(output.prompt, tokenizer), request.answer))[1]
            for request, output in zip(requests, outputs, strict=True)
        )

    if whole():
        theirs = seconds_for(STUDY_STEPS)
    else:  # along a line, since some of its passes do not grow with the steps
        few, more = seconds_for(_FEW), seconds_for(_MORE)
        theirs = few + (more - few) * (STUDY_STEPS - _FEW) / (_MORE - _FEW)

    steps = ", ".join(str((output.attribution or {})["steps"]) for output in outputs)
    against = "captum's `LLMGradientAttribution`"
    note = f"mean of {count}; steps taken: {steps}"
    note += f"; theirs scaled up to {STUDY_STEPS} from {_FEW} and {_MORE}" * (not whole())
    return [Ratio("saliency, per question", against, ours / count, theirs / count, 10, note)]
