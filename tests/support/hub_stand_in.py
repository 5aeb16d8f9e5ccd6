"""A loopback stand-in for the hub's file downloads."""

import hashlib

from tests.support.stand_in import Response, StandIn


class HubStandIn(StandIn):
    """`revisions` maps a revision's name to its files, as {path in the repository: bytes}."""

    def __init__(self, repo, revisions):
        super().__init__()
        self.repo, self.revisions = repo, revisions

    def replace_the_hub(self, monkeypatch, cache):
        from huggingface_hub import constants

        template = self.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    @staticmethod
    def commit(revision):
        return hashlib.sha1(revision.encode()).hexdigest()

    def respond(self, received):
        repo, _, rest = received.path[1:].partition("/resolve/")
        asked, _, name = rest.partition("/")
        if repo != self.repo:
            return _missing("RepoNotFound")
        revision = next((r for r in self.revisions if asked in (r, self.commit(r))), None)
        if revision is None:
            return _missing("RevisionNotFound")
        data = self.revisions[revision].get(name)
        if data is None:
            return _missing("EntryNotFound")
        etag = hashlib.sha256(data).hexdigest()
        return Response(200, data, {"X-Repo-Commit": self.commit(revision), "ETag": f'"{etag}"'})


def _missing(code):
    return Response(404, headers={"X-Error-Code": code})
