"""All contact with spaCy, which is imported only when a record first needs it."""

import importlib.metadata
import importlib.util
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reasoncheck.checks.counterfactual.options import DEFAULT_PIPELINE
from reasoncheck.checks.counterfactual.words import keys_of, without_qualifier, words_of
from reasoncheck.core.digest import digest, file_digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Span
from reasoncheck.core.threads import import_threaded

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.vocab import Vocab

_NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


class Pipeline:
    """Title matching, which needs no trained model, and NER, which needs the one named."""

    def __init__(self, name: str | None) -> None:
        self._name = name or DEFAULT_PIPELINE
        if name and self.version is None:
            raise self._missing()

    @cached_property
    def version(self) -> str | None:
        """The pipeline's name and version, or None if it is not installed. Imports nothing."""
        folder = Path(self._name)
        if (folder / "config.cfg").is_file():
            files = sorted(path for path in folder.rglob("*") if path.is_file())
            return f"{folder.resolve().name} {digest([file_digest(path) for path in files])[:12]}"
        if not self._name.isidentifier() or importlib.util.find_spec(self._name) is None:
            return None
        try:
            return f"{self._name} {importlib.metadata.version(self._name)}"
        except importlib.metadata.PackageNotFoundError:
            return None

    def titles_in(self, question: str, titles: Sequence[str]) -> list[Span]:
        """Where the question has a title, with or without its qualifier; the longest of each."""
        forms = {keys_of(form) for title in titles for form in (title, without_qualifier(title))}
        forms.discard(())
        if not forms:
            return []
        import_threaded("spacy")  # which imports torch
        from spacy.matcher import PhraseMatcher
        from spacy.tokens import Doc
        from spacy.util import filter_spans

        # Our own words stand in for spaCy's tokens, which split "Inc.?" and "Inc." differently.
        words = [word for word in words_of(question) if word.key]
        matcher = PhraseMatcher(self._vocab)
        matcher.add("title", [Doc(self._vocab, words=[k for k in form if k]) for form in forms])
        found = matcher(Doc(self._vocab, words=[word.key for word in words]), as_spans=True)
        return [(words[s.start].start, words[s.end - 1].end) for s in filter_spans(found)]

    def names_in(self, question: str) -> list[Span]:
        """The named entities, other than dates and numbers."""
        text = question.encode("utf-8", "replace").decode()  # spaCy refuses lone surrogates
        found = self._language(text).ents
        return [(name.start_char, name.end_char) for name in found if name.label_ not in _NOT_NAMES]

    @cached_property
    def _vocab(self) -> "Vocab":
        from spacy.vocab import Vocab

        return Vocab()

    @cached_property
    def _language(self) -> "Language":
        if self.version is None:
            raise self._missing()
        spacy = import_threaded("spacy")
        try:
            language: Language = spacy.load(self._name)
        except Exception as error:  # a pipeline's own code can raise anything
            cause = " ".join(str(error).split())[:200]
            raise UsageError(
                f"The spaCy pipeline {self._name} cannot be loaded: {cause} Install it again, or "
                "use --rc-pair-entities=rules."
            ) from None
        if not any("doc.ents" in language.get_pipe_meta(p).assigns for p in language.pipe_names):
            raise UsageError(
                f"The spaCy pipeline {self._name} finds no named entities. Name one that does "
                "with --rc-spacy-pipeline."
            )
        return language

    def _missing(self) -> UsageError:
        return UsageError(
            f"The spaCy pipeline {self._name} is neither an installed package nor a folder. "
            f"Install it (python -m spacy download {self._name}), or name another with "
            "--rc-spacy-pipeline."
        )
