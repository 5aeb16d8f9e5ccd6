"""Models from a loopback stand-in for the hub: only needed files, and offline once cached."""

import hashlib
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants, utils

from reasoncheck.core.errors import ModelError
from tests.hf.running import TEXTS, open_model, run
from tests.support.hub_stand_in import HubStandIn
from tests.support.stand_in import Response
from tests.support.tiny_models import save_llama

REPO = "someone/tiny"
UNNEEDED = ("pytorch_model.bin", "training_args.bin", "onnx/config.json", "model.gguf", "own.py")


class ListingHub(HubStandIn):
    """Also answers the two calls that list a repository."""

    indexed_commit = None

    def respond(self, received):
        path = urlsplit(received.path).path
        if not path.startswith("/api/models/"):
            return super().respond(received)
        owner, name, *rest = path.removeprefix("/api/models/").split("/")
        if f"{owner}/{name}" != self.repo:
            return Response(404, headers={"X-Error-Code": "RepoNotFound"})
        call, asked = rest or ("revision", "main")
        revision = next((r for r in self.revisions if asked in (r, self.commit(r))), None)
        if revision is None:
            return Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        files = self.revisions[revision]
        if call == "revision":
            siblings = [{"rfilename": name} for name in files]
            commit = self.indexed_commit or self.commit(revision)
            return Response(200, {"id": REPO, "sha": commit, "siblings": siblings})
        listing = [
            {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for name, data in files.items()
        ]
        return Response(200, listing)


@pytest.fixture
def hub(llama, tmp_path, monkeypatch):
    def files(folder):
        found = {path.name: path.read_bytes() for path in folder.iterdir()}
        return found | {name: name.encode() for name in UNNEEDED}

    revisions = {"main": files(llama), "step2": files(save_llama(tmp_path / "step2", seed=2))}
    with ListingHub(REPO, revisions) as stand_in:
        stand_in.replace_the_hub(monkeypatch, tmp_path / "hub")
        yield stand_in


def test_no_bar_is_drawn_in_a_log_and_the_callers_own_bars_stay_on(hub, capsys):
    capsys.readouterr()
    run(open_model(REPO), TEXTS[:1])
    assert "%|" not in capsys.readouterr().err
    assert not utils.are_progress_bars_disabled()


def test_only_needed_files_are_fetched_and_then_it_works_offline(hub, llama, tmp_path, monkeypatch):
    online, local = open_model(REPO), open_model(llama)
    assert online.info.revision == hub.commit("main")
    fetched = {path.name for path in tmp_path.glob("hub/*/snapshots/*/*")}
    assert fetched == {path.name for path in llama.iterdir()}

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    offline = open_model(REPO)
    assert offline.info.identity == online.info.identity == local.info.identity
    assert run(offline, TEXTS) == run(local, TEXTS)
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        open_model(REPO, revision="step2")


def test_a_mirror_whose_index_names_a_commit_that_it_lacks_still_serves(hub):
    hub.indexed_commit = hub.commit("elsewhere")
    assert open_model(REPO).info.revision == hub.commit("main")


def test_a_revision_is_its_own_model(hub, tmp_path):
    backend = open_model(REPO, revision="step2")
    assert backend.info.identity == open_model(tmp_path / "step2").info.identity
    assert backend.info.identity != open_model(REPO).info.identity


def test_an_unknown_model_or_revision_is_named(hub):
    with pytest.raises(ModelError, match=r"someone/else.*no such model.*--rc-model"):
        open_model("someone/else")
    with pytest.raises(ModelError, match=r"no revision step3.*--rc-revision"):
        open_model(REPO, revision="step3")


def test_a_repository_with_an_adapter_and_a_whole_model_is_refused(hub):
    hub.revisions["main"]["adapter_config.json"] = b"{}"
    with pytest.raises(ModelError, match="both an adapter and a whole model"):
        open_model(REPO)
