"""Mistral's own tokenizers are taken, and one that garbles text is refused."""

import base64
import json

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.hf.borrowed import BorrowedBackend
from reasoncheck.models.hf.rendering import Renderer
from tests.hf.running import ask, open_model, run
from tests.support.tiny_models import LLAMA_SHAPE, byte_tokenizer, save_model

SPECIAL = ["<unk>", "<s>", "</s>", "[INST]", "[/INST]", "<pad>"]
SPECIAL += ["[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CALLS]", "[TOOL_CONTENT]"]
SPECIAL += ["[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]", "[/TOOL_RESULTS]"]
SPECIAL += ["[PREFIX]", "[MIDDLE]", "[SUFFIX]"]


@pytest.fixture
def mistral(tmp_path):
    """A folder whose only tokenizer is tekken.json, in which each byte is a token."""
    size = len(SPECIAL) + 256
    save_model(tmp_path, "mistral", **LLAMA_SHAPE, vocab_size=size, bos_token_id=1, eos_token_id=2)
    for file in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("chat_template*")]:
        file.unlink()
    sizes = {"default_vocab_size": size, "default_num_special_tokens": len(SPECIAL)}
    tekken = {
        "config": {"pattern": r"\S+|\s+", "num_vocab_tokens": 256, "version": "v7", **sizes},
        "vocab": [
            {"rank": at, "token_bytes": base64.b64encode(bytes([at])).decode(), "token_str": None}
            for at in range(256)
        ],
        "special_tokens": [
            {"rank": at, "token_str": name, "is_control": True} for at, name in enumerate(SPECIAL)
        ],
    }
    (tmp_path / "tekken.json").write_text(json.dumps(tekken))
    return tmp_path


def test_a_folder_with_only_tekken_json_runs(mistral):
    spelled = [len(SPECIAL) + byte for byte in b"Hi"]
    assert list(open_model(mistral, raw=True).prepare(ask("Hi")).tokens) == [1, *spelled]
    (mistral / "chat_template.jinja").write_text("<s>[INST]{{ messages[-1].content }}[/INST]")
    backend = open_model(mistral)
    assert list(backend.prepare(ask("Hi")).tokens) == [1, 3, *spelled, 4]
    assert run(backend, ["Hi"])[0].reply_tokens


def test_mistral_commons_tokenizer_gives_the_same_tokens_in_memory(mistral):
    # It is no dev dependency, since it needs an older NumPy than the one that we pin.
    pytest.importorskip("mistral_common", minversion="1.11.5")
    tokenizer = AutoTokenizer.from_pretrained(mistral)
    assert type(tokenizer).__name__ == "MistralCommonBackend"
    wanted = tokenizer.apply_chat_template([{"role": "user", "content": "Hi"}])["input_ids"]
    model = AutoModelForCausalLM.from_pretrained(mistral)
    backend = BorrowedBackend(model, tokenizer, ModelOptions("memory:"))
    assert list(backend.prepare(ask("Hi")).tokens) == wanted
    assert run(backend, ["Hi"]) == run(open_model(mistral), ["Hi"])


def test_a_tokenizer_that_drops_spaces_is_refused():
    tokenizer = byte_tokenizer()  # as a SentencePiece class reads a byte-level vocabulary
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    with pytest.raises(ModelError, match='into "theanswerisanameinthequestion"'):
        Renderer(tokenizer, ModelOptions("distill"))


def test_a_small_vocabulary_is_taken_and_an_empty_one_is_not():
    def renderer(*words):
        core = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
        core.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, unk_token="<unk>")
        return Renderer(tokenizer, ModelOptions("toy"))

    assert renderer("<unk>", "is").tokenize("it is") == [0, 1]
    with pytest.raises(ModelError, match="would not get its prompts"):
        renderer("<unk>")
