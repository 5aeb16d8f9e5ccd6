"""The passage runs once, steps run in chunks, and only the needed logits are computed."""

import pytest
import torch

from reasoncheck.models.attribution.hf import CHUNK_TOKENS
from tests.saliency.cases import PASSAGE, expectation
from tests.saliency.models import attribute, build, gap, prepare, scored

LONG = expectation(context=" ".join([PASSAGE] * 80))
STEPS = {"saliency_steps": 32, "saliency_max_steps": 32}


def watch(module):
    """The rows and tokens of each call to a module."""
    shapes = []
    module.register_forward_hook(lambda _, inputs, output: shapes.append(output.shape[:2]))
    return shapes


@pytest.mark.parametrize("method", ["integrated-gradients", "occlusion"])
def test_a_long_passage_runs_once_and_the_rest_in_chunks(method):
    model = build()
    layers, head = watch(model.model.norm), watch(model.lm_head)
    attribute(model, LONG, saliency_method=method, **STEPS)
    length = len(prepare(LONG).tokens)
    assert length > 1024
    passage = [tokens for rows, tokens in layers if tokens > 40]
    assert length - 40 < sum(passage) < length
    assert max(passage) <= 1024
    assert 1 < max(rows for rows, _ in layers) <= CHUNK_TOKENS // (length // 8)
    assert {tokens for _, tokens in head} == {1}


def test_a_passage_run_in_pieces_scores_as_a_whole_one():
    model, few = build(), {"saliency_steps": 2, "saliency_max_steps": 2}
    expected = attribute(model, LONG, reference=True, **few)
    assert gap(attribute(model, LONG, **few), scored(expected)) < 1e-3


def test_reference_mode_runs_the_whole_prompt_one_step_at_a_time():
    model, case = build(), expectation()
    layers = watch(model.model.norm)
    attribute(model, case, reference=True)
    assert set(layers) == {(1, len(prepare(case).tokens))}


def fails_above(model, most_rows):
    def allocate(module, inputs):
        if len(inputs[0]) > most_rows:
            raise torch.OutOfMemoryError("CUDA out of memory")

    model.model.norm.register_forward_pre_hook(allocate)
    return model


def test_chunks_shrink_when_memory_runs_out():
    case = expectation()
    expected = attribute(build(), case, **STEPS)
    assert gap(attribute(fails_above(build(), 3), case, **STEPS), scored(expected)) < 1e-3


def test_a_prompt_that_never_fits_in_memory_raises():
    with pytest.raises(torch.OutOfMemoryError):
        attribute(fails_above(build(), 0), expectation())
