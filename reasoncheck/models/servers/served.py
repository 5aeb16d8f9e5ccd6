"""Which model a server serves, and whether a reply came from the one that was asked for."""

import re
from pathlib import PureWindowsPath

from reasoncheck.core.row import Json

# What leaves a model's name to be resolved: a release, or OpenRouter's choice of a provider.
_ALIAS = re.compile(r"[-:@]latest$|:(free|nitro|floor|exacto)$")
# As in gpt-4o-2024-08-06, claude-3-haiku-20240307, gpt-4-0613, mistral-large-2407, gemini-pro-002.
_RELEASE = re.compile(
    r"[-@](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|(0[1-9]|1[0-2])-?[0-3]\d|2\d(0[1-9]|1[0-2])|00\d)$"
)


class ServedModels:
    """A server's list of its models. `asked` is the name to send: the user's, or the only one."""

    def __init__(self, listed: object, named: str | None) -> None:
        self.entries: dict[str, Json] = {
            str(entry["id"]): entry
            for entry in (listed if isinstance(listed, list) else ())
            if isinstance(entry, dict) and "id" in entry
        }
        self._only = next(iter(self.entries.values())) if len(self.entries) == 1 else None
        self.asked = named or (str(self._only["id"]) if self._only else None)
        self.entry = self.entries.get(self.asked or "") or next(
            (entry for entry in self.entries.values() if self.asked in _names(entry)), None
        )
        self._has_answered_as_asked = False

    @property
    def description(self) -> str | None:
        """What is served for the name, in words that change with it. None if nothing is listed."""
        if entry := self.entry or self._only:
            # Under --served-model-name, vLLM gives the checkpoint as the root.
            root = entry.get("root") or entry["id"]
            return str(root) if root == entry["id"] else f"{entry['id']} from {root}"
        return "other models" if self.entries else None

    def is_another(self, answered: str, *, by_deployment: bool) -> bool:
        """Whether a reply under this name is known to come from a model that was not asked for.

        A name that the server does not list may be its inner name for the right one. So may any
        name where requests go `by_deployment`, as on Azure, which lists what one may deploy.
        """
        if self.asked is None or _resolves_to(self.asked, answered) or self._is_alias(answered):
            self._has_answered_as_asked = True
            return False
        is_listed = any(_resolves_to(name, answered) for name in self.entries)
        return self._has_answered_as_asked or (is_listed and not by_deployment)

    def _is_alias(self, name: str) -> bool:
        ours, theirs = self.entry or {"id": self.asked}, self.entries.get(name, {})
        # vLLM lists each name of one checkpoint, and answers under the first.
        has_one_root = ours.get("root") and ours.get("root") == theirs.get("root")
        is_adapter = ours.get("parent") or theirs.get("parent")
        return name in _names(ours) or bool(has_one_root and not is_adapter)


def _resolves_to(asked: str, answered: str) -> bool:
    """A provider's name in front may be added or left out, and so may a release after an alias."""
    alias, name = f"/{_ALIAS.sub('', asked.lower())}", f"/{_ALIAS.sub('', answered.lower())}"
    return any(n.endswith(alias) or alias.endswith(n) for n in (name, _RELEASE.sub("", name)))


def _names(entry: Json) -> list[str]:
    """A model that is listed by its file's path may be named by the file."""
    name, aliases = str(entry["id"]), entry.get("aliases")
    file = PureWindowsPath(name).name  # which takes either slash
    return [name, file, file.removesuffix(".gguf"), *(aliases if isinstance(aliases, list) else ())]
