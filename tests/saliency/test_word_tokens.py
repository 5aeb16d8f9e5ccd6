"""Words find their tokens in the rendered prompt, whatever the tokenizer and the template."""

import io
import json
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from reasoncheck.core.errors import RequestError
from reasoncheck.models.attribution import hf
from reasoncheck.models.attribution.layout import (
    Spelling,
    baseline_token,
    lay_out,
    question_span,
    spell_pieces,
    word_tokens,
)
from tests.saliency.cases import expectation
from tests.saliency.models import CORPUS, SPECIAL, TOKENIZER, Scorer, prepare, wrap
from tests.support import needs
from tests.support.tiny_models import BOS, CHAT_TEMPLATE, byte_tokenizer

CASES = {
    "plain": expectation(),
    "accents": expectation(
        "Which café of Zoë's opened {}, Éa Müller or 李明?",
        entities=("Éa Müller", "李明"),
        context="Éa Müller 🎉 opened before 李明.",
    ),
    "combining accents": expectation("Which cafe\u0301 opened {}, Ada Rook or Bo Finch?"),
    "two-word term": expectation(terms=("more recently", "earlier")),
    "term in the passage": expectation(context="Ada Rook was born earlier, and Bo Finch later."),
    "term in a name": expectation(
        "Of first for Women and Bo Finch, which came {}?",
        ("first", "last"),
        ("first for Women", "Bo Finch"),
    ),
    "entities that begin alike": expectation(
        "Who was born {}, Ada Rook or Ada Finch?", entities=("Ada Rook", "Ada Finch")
    ),
    "question in the passage": expectation(context=f"They ask: {expectation().question} Well."),
}


def sentencepiece_style():
    """Spaces become "▁", unknown characters fall back to bytes, and a BOS token is added."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    learner.train_from_iterator(CORPUS, trainers.BpeTrainer(show_progress=False))
    learned = json.loads(learner.to_str())["model"]
    names = [*SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), *learned["vocab"]]
    vocabulary = {name: at for at, name in enumerate(names)}
    core = Tokenizer(models.BPE(vocabulary, [*map(tuple, learned["merges"])], byte_fallback=True))
    core.pre_tokenizer = learner.pre_tokenizer
    core.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
    core.post_processor = processors.TemplateProcessing(f"{BOS} $A", special_tokens=[(BOS, 0)])
    core.add_special_tokens(SPECIAL)
    return wrap(core)


def without_offsets(folder):
    """A real SentencePiece model, behind a tokenizer class that keeps no offsets."""
    needs.module("sentencepiece")
    import sentencepiece
    from transformers import GPTSw3Tokenizer

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        model_type="bpe",
        vocab_size=360,
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    tokenizer = GPTSw3Tokenizer(str(folder / "spiece.model"), eos_token="</s>", pad_token="<unk>")
    tokenizer.chat_template = CHAT_TEMPLATE
    assert not tokenizer.is_fast
    return tokenizer


@pytest.fixture(
    scope="module", params=["byte-level", "bytes", "sentencepiece", "no offsets", "gguf pieces"]
)
def vocabulary(request, tmp_path_factory):
    """A tokenizer, and the reader that attribution makes of it."""
    if request.param == "gguf pieces":
        return TOKENIZER, Scorer(None)
    tokenizer = {
        "byte-level": lambda: TOKENIZER,
        "bytes": byte_tokenizer,
        "sentencepiece": sentencepiece_style,
        "no offsets": lambda: without_offsets(tmp_path_factory.mktemp("tokenizer")),
    }[request.param]()
    return tokenizer, hf._Reader(tokenizer, None)


def plain(text):
    return unicodedata.normalize("NFC", text).strip()


def decode(tokenizer, tokens):
    return plain(tokenizer.decode(tokens, skip_special_tokens=True))


def check_layout(case, tokenizer, reader, **settings):
    prepared = prepare(case, tokenizer, **settings)
    layout = lay_out(prepared.request, prepared, reader)
    assert layout.tokens[: len(prepared.tokens)] == list(prepared.tokens)
    for word, feature in zip(case.words, layout.feature_of, strict=True):
        assert (feature is None) == (word.partition == "entity")
        if feature is not None:
            own = layout.features[feature]
            # A token may hold a word's comma too, and a tokenizer may compose accents.
            spelled = decode(tokenizer, [layout.tokens[at] for at in own])
            assert spelled.removesuffix(",") == plain(word.text)
            before = decode(tokenizer, layout.tokens[: own[0]])
            assert before.endswith(plain(f"Question: {case.question[: word.start]}"))


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_each_word_gets_its_own_tokens_in_the_question(vocabulary, name, raw):
    check_layout(CASES[name], *vocabulary, raw=raw)


@given(st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=6))
def test_any_word_gets_its_own_tokens(word):
    case = expectation(f"Which {word} came {{}}, Ada Rook or Bo Finch?")
    check_layout(case, TOKENIZER, hf._Reader(TOKENIZER, None))
    check_layout(case, TOKENIZER, Scorer(None))


def test_a_passage_after_the_question_may_quote_it():
    template = "Question: {question} Context: {context} Answer:"
    case = CASES["question in the passage"]
    check_layout(case, TOKENIZER, hf._Reader(TOKENIZER, None), pair_template=template)


def test_so_may_one_that_the_template_puts_on_one_line():
    case = expectation(context=f"They ask:\n{expectation().question}")
    prepared = prepare(case, pair_template="Q: {question} Context: {context} A:", raw=True)
    assert question_span(prepared.request, prepared.text)[0] == len("Q: ")


def test_a_system_prompt_may_quote_the_question():
    case = CASES["plain"]
    check_layout(case, TOKENIZER, hf._Reader(TOKENIZER, None), system=case.question)


def test_the_placeholder_is_the_underscore(vocabulary):
    tokenizer, reader = vocabulary
    assert tokenizer.decode([baseline_token("placeholder", reader)]).strip() == "_"


def test_a_template_may_trim_the_question():
    request = replace(prepare(CASES["plain"]).request, question="  Who? ", words=((2, 5),))
    assert word_tokens(request, spell_pieces([b"<u>", b"Who", b"?"])) == [[1]]


def test_a_token_across_two_words_goes_to_the_one_it_shares_most_with():
    request = replace(prepare(CASES["plain"]).request, question="a born", words=((0, 1), (2, 6)))
    assert word_tokens(request, Spelling("a born", [(0, 6)])) == [[], [0]]


def test_a_template_that_rewrites_the_question_is_an_error():
    tokenizer = byte_tokenizer(chat_template="{{ messages[-1].content | replace('Who', 'WHO') }}")
    prepared = prepare(CASES["plain"], tokenizer)
    with pytest.raises(RequestError, match="--rc-raw"):
        lay_out(prepared.request, prepared, hf._Reader(tokenizer, None))
