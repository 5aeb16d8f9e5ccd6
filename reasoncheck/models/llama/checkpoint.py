"""A GGUF model without its weights: its metadata, its tokenizer, and where its files are."""

import ctypes
import os
import re
from pathlib import Path

from reasoncheck.core.errors import ModelError
from reasoncheck.core.screen import no_download_bars_in_logs
from reasoncheck.models.llama.library import last_error, llama

_FILE_TYPE_PREFIXES = ("LLAMA_FTYPE_ALL_", "LLAMA_FTYPE_MOSTLY_")
_ON_HUB = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+):(?P<name>.+)")
_PART = re.compile(r"(?P<stem>.*)-\d{5}-of-(?P<parts>\d{5})\.gguf")


class GgufHeader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._llama = lib = llama()
        params = lib.llama_model_default_params()
        params.vocab_only = True
        params.n_gpu_layers = 0
        self._model = lib.llama_model_load_from_file(os.fsencode(path), params)
        if not self._model:
            raise ModelError(
                f"llama.cpp cannot read {path}: {last_error()}. Fetch or convert the file again; "
                "if its architecture is new, upgrade llama-cpp-python."
            )
        self._vocab = lib.llama_model_get_vocab(self._model)
        self._pieces: dict[int, bytes] = {}
        self.architecture = self.metadata("general.architecture")
        self.context = int(self.metadata(f"{self.architecture}.context_length") or 0) or None
        self.parameters: int = lib.llama_model_n_params(self._model)
        self.vocabulary_size: int = lib.llama_vocab_n_tokens(self._vocab)
        self.bos: int = lib.llama_vocab_bos(self._vocab)
        self.eos: int = lib.llama_vocab_eos(self._vocab)
        self.adds_bos: bool = self.bos >= 0 and lib.llama_vocab_get_add_bos(self._vocab)
        if not lib.llama_vocab_type(self._vocab):
            self.close()
            raise ModelError(f"{path} has no tokenizer. Give --rc-model a whole language model.")

    @property
    def quantization(self) -> str | None:
        """As in "Q4_K_M" or "F16"."""
        number = self.metadata("general.file_type")
        for name, value in vars(self._llama).items():
            for prefix in _FILE_TYPE_PREFIXES:
                if name.startswith(prefix) and str(value) == number:
                    return str(name).removeprefix(prefix)
        return None

    @property
    def short_context(self) -> int | None:
        """The context size past which LongRoPE models, such as Phi-3, place tokens differently."""
        scaling = f"{self.architecture}.rope.scaling"
        if self.metadata(f"{scaling}.type") not in ("", "longrope"):
            return None
        return int(self.metadata(f"{scaling}.original_context_length") or 0) or None

    def metadata(self, key: str) -> str:
        """A value as text, or "" if the file has none."""
        read = self._llama.llama_model_meta_val_str
        size = read(self._model, key.encode(), None, 0)
        if size <= 0:
            return ""
        buffer = ctypes.create_string_buffer(size + 1)
        read(self._model, key.encode(), buffer, size + 1)
        return buffer.value.decode(errors="replace")

    def tokenize(self, text: str) -> list[int]:
        """Special tokens are parsed, and none is added."""
        data = text.encode()
        room = len(data) + 8
        while True:
            tokens = (ctypes.c_int32 * room)()
            size = self._llama.llama_tokenize(
                self._vocab, data, len(data), tokens, room, False, True
            )
            if size >= 0:
                return list(tokens[:size])
            room = -size

    def piece(self, token: int) -> bytes:
        """A token's bytes, special tokens spelled out."""
        if token < 0:
            return b""
        if token not in self._pieces:
            write = self._llama.llama_token_to_piece
            size = -write(self._vocab, token, None, 0, 0, True)
            buffer = ctypes.create_string_buffer(size)
            write(self._vocab, token, buffer, size, 0, True)
            self._pieces[token] = buffer.raw
        return self._pieces[token]

    def is_special(self, token: int) -> bool:
        return bool(self._llama.llama_vocab_is_control(self._vocab, token))

    def is_end(self, token: int) -> bool:
        return bool(self._llama.llama_vocab_is_eog(self._vocab, token))

    def close(self) -> None:
        self._llama.llama_model_free(self._model)
        del self._model, self._vocab  # a later call raises, where a freed pointer would crash


def locate(spec: str, revision: str | None) -> tuple[list[Path], str | None]:
    """A model's parts, from the one that llama.cpp opens on, and their commit if on the hub."""
    local = Path(spec).expanduser()
    if not local.is_file() and (on_hub := _ON_HUB.fullmatch(spec)):
        return _download(on_hub["repo"], _parts(on_hub["name"]), revision)
    paths = [Path(name) for name in _parts(str(local))]
    for path in paths:
        if not path.is_file():
            part = ", a part of a split model" if len(paths) > 1 else ""
            raise ModelError(
                f"there is no file {path}{part}. "
                "Give --rc-model a GGUF file, or owner/repo:FILE.gguf for one on the hub."
            )
    return paths, None


def _download(repo: str, names: list[str], revision: str | None) -> tuple[list[Path], str | None]:
    from huggingface_hub import hf_hub_download

    paths, commit = [], None
    for name in names:
        try:
            with no_download_bars_in_logs():
                paths.append(Path(hf_hub_download(repo, name, revision=commit or revision)))
        except Exception as error:  # the hub's client passes on its HTTP library's errors
            raise ModelError(
                f"cannot get {name} from {repo} on the hub: {_hub_fault(error, revision)}"
            ) from None
        commit = paths[-1].parents[name.count("/")].name  # all parts come from one commit
    return paths, commit


def _parts(name: str) -> list[str]:
    split = _PART.fullmatch(name)
    if split is None or not int(split["parts"]):
        return [name]
    numbers = range(1, int(split["parts"]) + 1)
    return [f"{split['stem']}-{number:05}-of-{split['parts']}.gguf" for number in numbers]


def _hub_fault(error: Exception, revision: str | None) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.RepositoryNotFoundError):
        return "there is no such repository, or it is closed to you. Check it, or set HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"it has no revision {revision}. Check --rc-revision."
    if isinstance(error, errors.LocalEntryNotFoundError):
        return "the hub cannot be reached, and the file is not cached. Check the connection."
    if isinstance(error, errors.EntryNotFoundError):
        return "it has no such file. Give the file's whole path within the repository."
    return " ".join(str(error).split())[:300] or type(error).__name__
