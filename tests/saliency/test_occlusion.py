"""Occlusion, on transformers and on a model that gives only log-probabilities."""

from contextlib import closing

import pytest
import torch

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.core.errors import UnsupportedError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.settings import Settings
from reasoncheck.models.attribution import gguf
from reasoncheck.models.spec import open_backend
from tests.saliency.cases import expectation
from tests.saliency.models import TOKENIZER, Scorer, attribute, gap, prepare, scored, shared_model
from tests.support import needs
from tests.support.gguf_export import export_gguf
from tests.support.tiny_models import LLAMA_SHAPE, save_model

OCCLUSION = {"saliency_method": "occlusion"}


def test_a_words_score_is_the_fall_in_the_log_odds_when_it_is_blanked():
    model, case = shared_model(), expectation()
    text = prepare(case, raw=True).text
    right, other = TOKENIZER.convert_tokens_to_ids(["ĠAda", "ĠBo"])

    def odds(question):
        logits = model(torch.tensor([TOKENIZER.encode(text.replace(case.question, question))]))[0]
        return logits[0, -1, right] - logits[0, -1, other]

    words = ["Who", "was", "born", "earlier", " or"]
    blanked = [case.question.replace(word, " _" if word[0] == " " else "_") for word in words]
    expected = torch.stack([odds(case.question) - odds(question) for question in blanked])
    assert gap(attribute(model, case, raw=True, **OCCLUSION), expected) < 1e-3


@pytest.mark.parametrize("target", ["contrast", "answer"])
@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("question", "entities"),
    [
        ("Who was born {}, Ada Rook or Bo Finch?", ("Ada Rook", "Bo Finch")),
        ("Which café opened {}, Rocky or Rocky II?", ("Rocky", "Rocky II")),
    ],
)
def test_log_probabilities_alone_give_the_same_scores(question, entities, flipped, target):
    model, case = shared_model(), expectation(question, entities=entities, flipped=flipped)
    prepared = prepare(case, saliency_target=target, **OCCLUSION)
    output = gguf.attribute(Scorer(model), prepared)
    expected = attribute(model, case, saliency_target=target, **OCCLUSION)
    assert output.prompt == prepared.text
    assert output.attribution["value"] == pytest.approx(expected["value"], abs=1e-3)
    assert gap(output.attribution, scored(expected)) < 1e-3


def test_a_baseline_that_needs_embeddings_is_unsupported():
    prepared = prepare(expectation(), saliency_baseline="mean", **OCCLUSION)
    with pytest.raises(UnsupportedError, match="--rc-saliency-baseline=placeholder"):
        gguf.attribute(Scorer(shared_model()), prepared)


def test_a_gguf_file_scores_as_the_model_that_it_was_made_from(tmp_path):
    needs.module("llama_cpp")
    folder = save_model(tmp_path / "model", "llama", tokenizer=TOKENIZER, **LLAMA_SHAPE)
    # No digits, which the exported tokenizer cuts differently.
    case = expectation("Which café opened {}, Ada Rook or Bo Finch?", context="Ada Rook is old.")
    request = CHECK.requests(case, Settings(OCCLUSION))[1]

    def attribution(spec):
        with closing(open_backend(ModelOptions(model=str(spec)))) as backend:
            batch = [backend.prepare(request)]
            backend.load(batch)
            return backend.run(batch)[0].attribution

    exported = export_gguf(folder, tmp_path / "model.gguf")
    assert gap(attribution(exported), scored(attribution(folder))) < 0.02
