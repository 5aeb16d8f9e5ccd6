"""What is explained: the choice between the entities, at the place where the model makes it."""

import pytest
import torch

from reasoncheck.core.errors import RequestError
from reasoncheck.models.attribution import gguf
from tests.saliency.cases import expectation
from tests.saliency.models import (
    TOKENIZER,
    Scorer,
    attribute,
    build,
    byte_level_bpe,
    prepare,
    shared_model,
)


def logprobs_after(text, model=None, tokenizer=TOKENIZER):
    logits = (model or shared_model())(torch.tensor([tokenizer.encode(text)])).logits
    found = logits[0, -1].log_softmax(dim=0)
    return lambda token: found[tokenizer.convert_tokens_to_ids(token)]


def value(case, **settings):
    return pytest.approx(attribute(shared_model(), case, **settings)["value"], abs=1e-4)


def test_the_flipped_question_explains_the_other_entity():
    case = expectation(flipped=True)
    logprob = logprobs_after(prepare(case, raw=True).text)
    assert (logprob("ĠBo") - logprob("ĠAda")).item() == value(case, raw=True)


def test_a_reply_in_a_chat_turn_begins_without_a_space():
    case = expectation()
    logprob = logprobs_after(prepare(case).text)
    assert (logprob("Ada") - logprob(TOKENIZER.tokenize("Bo")[0])).item() == value(case)


def test_entities_that_begin_alike_are_told_apart_where_they_differ():
    case = expectation(
        "Who was born {}, Ada Rook or Ada Finch?", entities=("Ada Rook", "Ada Finch")
    )
    logprob = logprobs_after(prepare(case, raw=True).text + " Ada")
    assert (logprob("ĠRook") - logprob("ĠFinch")).item() == value(case, raw=True)


@pytest.mark.parametrize(("flipped", "sign"), [(False, 1), (True, -1)])
def test_a_name_that_begins_the_other_is_chosen_by_not_going_on(flipped, sign):
    question, entities = "Which came {}, Rocky or Rocky II?", ("Rocky", "Rocky II")
    case = expectation(question, entities=entities, flipped=flipped)
    goes_on = logprobs_after(prepare(case, raw=True).text + " Rocky")("ĠII")
    assert sign * ((1 - goes_on.exp()).log() - goes_on).item() == value(case, raw=True)


def test_the_answer_target_sums_every_token_of_the_right_answer():
    case = expectation()
    text = prepare(case, raw=True).text
    expected = logprobs_after(text)("ĠAda") + logprobs_after(text + " Ada")("ĠRook")
    assert expected.item() == value(case, raw=True, saliency_target="answer")


def test_entities_with_the_same_tokens_are_an_error():
    class Blind(Scorer):
        def tokenize(self, text):
            return super().tokenize(text.replace(">Bo Finch", ">Ada Rook"))

    prepared = prepare(expectation(), saliency_method="occlusion")
    with pytest.raises(RequestError, match='cannot tell "Ada Rook" from "Bo Finch"'):
        gguf.attribute(Blind(shared_model()), prepared)


def test_thinking_that_the_template_opens_is_closed_before_the_entities():
    case, thinking = expectation(), {"template_kwargs": {"enable_thinking": True}}
    text = prepare(case, **thinking).text
    assert text.endswith("<think>\n")
    logprob = logprobs_after(text + "\n</think>\n\n")
    assert (logprob("Ada") - logprob(TOKENIZER.tokenize("Bo")[0])).item() == value(case, **thinking)


@pytest.mark.parametrize(("bias", "opening"), [(50, "<think>\n\n</think>\n\n"), (-50, "")])
def test_thinking_that_the_model_would_open_is_closed_too(bias, opening):
    tokenizer = byte_level_bpe()
    tokenizer.add_tokens(["<think>", "</think>"])
    model = build(tokenizer=tokenizer)
    model.lm_head.bias = torch.nn.Parameter(torch.zeros(len(tokenizer)), requires_grad=False)
    model.lm_head.bias[tokenizer.convert_tokens_to_ids("<think>")] = bias
    assert attribute(model, expectation(), tokenizer)["opening"] == opening


def test_a_think_tag_in_the_passage_opens_nothing():
    case = expectation(context="<think> is a tag.")
    assert attribute(shared_model(), case)["opening"] == ""
