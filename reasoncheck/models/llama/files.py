"""Finding the parts of a GGUF model, on disk or on the hub."""

import re
from pathlib import Path

from reasoncheck.core.errors import ModelError
from reasoncheck.core.screen import no_download_bars_in_logs

_ON_HUB = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+):(?P<name>.+)")
_PART = re.compile(r"(?P<stem>.*)-\d{5}-of-(?P<parts>\d{5})\.gguf")


class Files:
    """`paths` starts with the part that llama.cpp opens. `commit` is set for the hub's files."""

    def __init__(self, spec: str, revision: str | None) -> None:
        local = Path(spec).expanduser()
        on_hub = None if local.is_file() else _ON_HUB.fullmatch(spec)
        self.commit: str | None = None
        if on_hub:
            self.paths = [
                self._download(on_hub["repo"], name, revision) for name in _parts(on_hub["name"])
            ]
        else:
            self.paths = [Path(name) for name in _parts(str(local))]
        for path in self.paths:
            if not path.is_file():
                part = ", a part of a split model" if len(self.paths) > 1 else ""
                raise ModelError(
                    f"there is no file {path}{part}. "
                    "Give --rc-model a GGUF file, or owner/repo:FILE.gguf for one on the hub."
                )

    def _download(self, repo: str, name: str, revision: str | None) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            with no_download_bars_in_logs():
                path = Path(hf_hub_download(repo, name, revision=self.commit or revision))
        except Exception as error:  # the hub's client passes on its HTTP library's errors
            raise ModelError(
                f"cannot get {name} from {repo} on the hub: {_hub_fault(error, revision)}"
            ) from None
        self.commit = path.parents[name.count("/")].name  # all parts come from one commit
        return path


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
