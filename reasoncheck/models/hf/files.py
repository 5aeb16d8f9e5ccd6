"""Finding a model's files in a folder or on the hub, and fetching only those that are needed."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi, errors, hf_hub_download, snapshot_download
from safetensors import SafetensorError, safe_open

from reasoncheck.core.errors import ModelError, first_line
from reasoncheck.core.row import Json
from reasoncheck.core.screen import no_download_bars_in_logs

ADAPTER_CONFIG = "adapter_config.json"
TEKKEN = "tekken.json"  # Mistral's own form of a tokenizer
_SETTINGS = (
    "config.json",
    "generation_config.json",
    ADAPTER_CONFIG,
    "*.index.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    TEKKEN,
    "*.model",
    "*.tiktoken",
    "chat_template.*",
)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")


@dataclass(frozen=True)
class ModelFolder:
    """A folder with a model's or an adapter's settings. `commit` is set if it is from the hub."""

    name: str
    folder: Path
    commit: str | None
    patterns: tuple[str, ...]

    @property
    def is_adapter(self) -> bool:
        return (self.folder / ADAPTER_CONFIG).is_file()

    @property
    def has_tokenizer(self) -> bool:
        return any(any(self.folder.glob(name)) for name in ("tokenizer*", "vocab.*", TEKKEN))

    def settings_files(self) -> list[Path]:
        found = {path for pattern in self.patterns for path in self.folder.glob(pattern)}
        return sorted(path for path in found if path.is_file())

    def read(self, name: str) -> Json:
        """A JSON file of the folder, or {} if there is none."""
        path = self.folder / name
        try:
            value = json.loads(path.read_bytes()) if path.exists() else {}
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot read {path}: {error}. Save the model again.") from None
        if not isinstance(value, dict):
            raise ModelError(f"{path} does not hold a JSON object. Save the model again.")
        return value

    def weight_files(self) -> list[Path]:
        """The files that transformers will load, downloaded if need be."""
        kinds = _ADAPTER_WEIGHTS if self.is_adapter else _WEIGHTS
        named = None if self.is_adapter else self.read("config.json").get("transformers_weights")
        for kind in [str(named).removesuffix(".index.json")] if named else kinds:
            shards = sorted(set(self.read(f"{kind}.index.json").get("weight_map", {}).values()))
            names = shards if shards and not (self.folder / kind).is_file() else [kind]
            paths = [self.folder / name for name in names]
            if self.commit and not all(path.is_file() for path in paths):
                _download(self.name, self.commit, names)
            missing = [path.name for path in paths if not path.is_file()]
            if not missing:
                return paths
            if shards:
                raise ModelError(
                    f"{self.name} lacks the weights file {missing[0]}. Copy or download it again."
                )
        raise ModelError(
            f"{self.name} has no weights: found neither {' nor '.join(kinds)}. "
            "Save the model with save_pretrained, or go online to download it."
        )


def locate(name: str, revision: str | None, *, with_code: bool) -> ModelFolder:
    """A local folder, or a hub repository with all but its weights downloaded."""
    patterns = (*_SETTINGS, "*.py") if with_code else _SETTINGS
    path = Path(name).expanduser()
    if path.is_dir():
        source = ModelFolder(name, path.resolve(), None, patterns)
    elif path.exists():
        raise ModelError(f"{name} is a file. Give --rc-model the model's folder, or a .gguf file.")
    else:
        folder = _download(name, revision, patterns)
        source = ModelFolder(name, folder, folder.name, patterns)
    if not source.is_adapter and not (source.folder / "config.json").is_file():
        raise ModelError(
            f"{name} is not a transformers model: it has no config.json. Give --rc-model what "
            "save_pretrained wrote, or name a GGUF file as FILE.gguf or owner/repo:FILE.gguf."
        )
    if source.is_adapter and (whole := _whole_weights(source)):
        raise ModelError(
            f"{name} holds both an adapter and a whole model ({whole}), and either could be the "
            "one that you mean. Give --rc-model a folder with only one of them: without the "
            "adapter_* files for a merged model."
        )
    return source


def locate_base(adapter: ModelFolder, *, with_code: bool) -> ModelFolder:
    config = adapter.read(ADAPTER_CONFIG)
    remedy = f"Set base_model_name_or_path in {adapter.folder / ADAPTER_CONFIG}."
    name = config.get("base_model_name_or_path")
    if not name:
        raise ModelError(f"the adapter {adapter.name} does not name its base model. {remedy}")
    try:
        base = locate(str(name), config.get("revision"), with_code=with_code)
    except ModelError as error:
        raise ModelError(f"the adapter {adapter.name} needs its base: {error} {remedy}") from None
    if base.is_adapter:
        raise ModelError(f"the base of the adapter {adapter.name} is an adapter too. {remedy}")
    return base


def count_parameters(weights: Sequence[Path]) -> int | None:
    """From the files' headers, which also shows whether one was cut short."""
    total = 0
    for path in weights:
        if path.suffix != ".safetensors":
            return None
        try:
            with safe_open(path, "pt") as file:
                names = file.keys()
                total += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        except (SafetensorError, OSError) as error:
            raise ModelError(f"{path} is damaged: {error}. Copy or download it again.") from None
    return total


def _whole_weights(source: ModelFolder) -> str | None:
    names = {path.name for path in source.folder.iterdir()}
    if source.commit and "config.json" in names:
        with suppress(Exception):  # offline, what was downloaded is all that can be known
            names.update(HfApi().list_repo_files(source.name, revision=source.commit))
    found = (name for kind in _WEIGHTS for name in (kind, f"{kind}.index.json") if name in names)
    return next(found, None)


def _commit_of(name: str, revision: str | None) -> str | None:
    """The commit that `from_pretrained` would take. A mirror's index may name one that it lacks."""
    for file in ("config.json", ADAPTER_CONFIG):
        with suppress(errors.EntryNotFoundError):
            return Path(hf_hub_download(name, file, revision=revision)).parent.name
    return revision


def _download(name: str, revision: str | None, patterns: Sequence[str]) -> Path:
    nested = None if any("/" in pattern for pattern in patterns) else ["*/*"]
    try:
        with no_download_bars_in_logs():
            commit = _commit_of(name, revision)
            folder = snapshot_download(
                name, revision=commit, allow_patterns=list(patterns), ignore_patterns=nested
            )
        return Path(folder)
    except errors.HFValidationError:
        problem = "there is no such folder, and it is not a hub id. Check --rc-model."
    except errors.GatedRepoError:
        problem = "it is gated. Accept its licence on the hub, then run `hf auth login`."
    except errors.RevisionNotFoundError:
        problem = f"it has no revision {revision}. Check --rc-revision."
    except errors.RepositoryNotFoundError:
        problem = (
            "there is no such folder, and the hub has no such model. "
            "Check --rc-model, or run `hf auth login` if the model is private."
        )
    except Exception as error:  # the hub's HTTP client has errors of its own
        problem = (
            f"there is no such folder, and it could not be downloaded ({first_line(error)}). "
            "Check --rc-model, the network, HF_HUB_OFFLINE and the free disk space."
        )
    raise ModelError(f"cannot find the model {name}: {problem}")
