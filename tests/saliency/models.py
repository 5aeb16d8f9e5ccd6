"""Tiny models and tokenizers in memory, and attribution on them as the back end asks for it."""

from functools import cache

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.settings import Settings
from reasoncheck.models.attribution import hf
from reasoncheck.models.attribution.layout import spell_pieces
from reasoncheck.models.backend import Prepared
from reasoncheck.models.hf.rendering import Renderer
from tests.saliency.cases import PASSAGE
from tests.support.tiny_models import BOS, CHAT_TEMPLATE, EOS, LLAMA_SHAPE, ROLES

CORPUS = [
    PASSAGE,
    "Question: Who was born earlier, later or more recently? a _ Which came first or last?",
    "Context: Answer with the name only. Ada Rook, Rocky II",
]
SPECIAL = [BOS, EOS, *ROLES]
SHAPES = {"gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4}}


def wrap(core, *, chat=True):
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, bos_token=BOS, eos_token=EOS)
    tokenizer.chat_template = CHAT_TEMPLATE if chat else None
    return tokenizer


def byte_level_bpe():
    """Words of the corpus are one token each, and any other is cut, down to its bytes."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(CORPUS, trainer)
    return wrap(core)


TOKENIZER = byte_level_bpe()


def build(model_type="llama", *, tokenizer=TOKENIZER, seed=0, **config):
    defaults = {
        **SHAPES.get(model_type, LLAMA_SHAPE),
        "vocab_size": len(tokenizer),
        "initializer_range": 0.2,
        "bos_token_id": 0,
        "eos_token_id": 1,
        "pad_token_id": None,
    }
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(
            AutoConfig.for_model(model_type, **defaults | config)
        )
    return model.eval().requires_grad_(False)


shared_model = cache(build)


def prepare(case, tokenizer=TOKENIZER, **values):
    settings = Settings(values)
    request = CHECK.requests(case, settings)[1]
    return Prepared(request, *Renderer(tokenizer, settings.of(ModelOptions)).render(request.prompt))


def attribute(model, case, tokenizer=TOKENIZER, *, reference=False, **values):
    prepared = prepare(case, tokenizer, **values)
    return hf.attribute(model, tokenizer, prepared, reference=reference).attribution


def scored(found):
    return torch.tensor([score for score in found["scores"] if score is not None])


def gap(found, expected):
    """The summed difference of the scores, as a share of the total absolute score."""
    assert expected.abs().sum() > 0.01
    return ((scored(found) - expected).abs().sum() / expected.abs().sum()).item()


class Scorer:
    """A transformers model behind the interface of a GGUF one."""

    def __init__(self, model, tokenizer=TOKENIZER):
        self.model, self.tokenizer = model, tokenizer

    def tokenize(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def spell(self, text, part):
        return spell_pieces([self.piece(token) for token in self.tokenize(text)])

    def piece(self, token):
        name = self.tokenizer.convert_ids_to_tokens(token)
        # The byte-level alphabet keeps printable bytes, and numbers the others from 256.
        printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
        moved = [byte for byte in range(256) if byte not in printable]
        return bytes(ord(c) if ord(c) < 256 else moved[ord(c) - 256] for c in name)

    def logprobs(self, tokens, candidates):
        logits = self.model(torch.tensor([tokens])).logits[0, -1]
        return logits.log_softmax(dim=0)[list(candidates)].tolist()
