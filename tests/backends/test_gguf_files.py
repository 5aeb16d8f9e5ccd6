"""Finding, identifying and loading a GGUF model's files."""

import shutil
import sys

import pytest

from reasoncheck.core.errors import ModelError
from reasoncheck.models.llama import library
from tests.backends.asking import ask, request
from tests.support import tiny_models
from tests.support.hub_stand_in import HubStandIn


@pytest.fixture(scope="module")
def other_folder(tmp_path_factory):
    return tiny_models.save_llama(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture
def hub(stack, monkeypatch, tmp_path):
    server = stack.enter_context(HubStandIn("owner/repo", {"main": {}}))
    server.replace_the_hub(monkeypatch, tmp_path / "hub")
    return server


def test_a_model_is_described_and_prompted_without_its_weights(backend, export):
    path = export(dtype="float16")
    opened = backend(path, gpu_layers=0)
    assert opened.prepare(request("Q")).tokens
    assert opened._runtime is None
    info = opened.info
    assert (info.dtype, info.device, info.size_bytes) == ("F16", "cpu", path.stat().st_size)
    assert info.parameters == 35_296


def test_identity_follows_the_content_and_not_the_name(backend, export, other_folder):
    path = export()
    before = backend(path).info.identity
    assert backend(shutil.copy(path, path.with_name("ünï copy.GGUF"))).info.identity == before
    assert backend(path, reference=True).info.identity != before
    assert backend(export(folder=other_folder)).info.identity != before


def test_weights_that_change_after_they_were_identified_are_refused(backend, export, other_folder):
    opened = backend(export())
    export(folder=other_folder, template=None)
    with pytest.raises(ModelError, match="changed during the run"):
        opened.load([])


def test_loaded_weights_may_be_replaced_but_not_overwritten(backend, export, other_folder):
    kept, overwritten = backend(export("a.gguf")), backend(path := export("b.gguf"))
    before = ask(kept, "Q")
    assert ask(overwritten, "Q") == before
    export("new.gguf", folder=other_folder).replace(path.with_name("a.gguf"))
    assert ask(kept, "Q") == before
    export("b.gguf", folder=other_folder, template=None)
    with pytest.raises(ModelError, match="changed during the run"):
        ask(overwritten, "Q")


def test_a_split_model_is_one_model(backend, export):
    whole, first = backend(export()), export("split.gguf", split_tensors=8)
    last = first.with_name("split-00003-of-00003.gguf")
    split = backend(last)
    assert ask(split, "Q") == ask(whole, "Q")
    assert split.info.parameters == whole.info.parameters
    split.close()
    last.write_bytes(last.read_bytes()[:-4] + bytes(4))
    assert backend(first).info.identity != split.info.identity
    last.unlink()
    with pytest.raises(ModelError, match=r"00003-of-00003\.gguf, a part of a split model"):
        backend(first)


@pytest.mark.parametrize("kept", [0, 3, 100, -100])
def test_a_damaged_file_is_refused(backend, export, kept):
    path = export()
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match="cannot read") as caught:
        backend(path)
    assert "no reason" not in str(caught.value)


def test_a_missing_file_is_named(backend, export, tmp_path):
    with pytest.raises(ModelError, match=r"no file .*typo\.gguf"):
        backend(tmp_path / "typo.gguf")


def test_a_missing_extra_says_what_to_install(backend, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    library.llama.cache_clear()
    with pytest.raises(ModelError, match=r'pip install "\.\[llama\]"'):
        backend("model.gguf")


@pytest.mark.parametrize("options", [{"gpu_layers": 5}, {"device": "cuda"}])
def test_a_gpu_that_is_not_there_is_refused(backend, export, monkeypatch, options):
    monkeypatch.setattr(library.llama(), "llama_supports_gpu_offload", lambda: False)
    with pytest.raises(ModelError, match="GGML_CUDA"):
        backend(export(), **options)


def test_gpu_layers_reach_llama_cpp(backend, export, monkeypatch):
    lib, asked = library.llama(), []
    load = lib.llama_model_load_from_file
    monkeypatch.setattr(lib, "llama_supports_gpu_offload", lambda: True)
    monkeypatch.setattr(
        lib,
        "llama_model_load_from_file",
        lambda path, params: asked.append(params.n_gpu_layers) or load(path, params),
    )
    opened = backend(export(), gpu_layers=1)
    opened.load([])
    assert (asked, opened.info.device) == ([0, 1], "gpu")


def test_a_file_comes_from_the_hub_at_a_revision(backend, export, hub, other_folder):
    paths = {"main": export(), "v1": export("old.gguf", folder=other_folder)}
    hub.revisions = {name: {"m.gguf": path.read_bytes()} for name, path in paths.items()}
    for revision, name in ((None, "main"), ("v1", "v1")):
        fetched, local = backend("owner/repo:m.gguf", revision=revision), backend(paths[name])
        assert (fetched.info.identity, fetched.info.revision) == (
            local.info.identity,
            hub.commit(name),
        )
        assert ask(fetched, "Q") == ask(local, "Q")


def test_every_part_comes_from_the_hub_and_then_from_its_cache(backend, export, hub):
    first = export("split.gguf", split_tensors=8)
    hub.revisions["main"] = {f"Q4/{p.name}": p.read_bytes() for p in first.parent.glob("split*")}
    spec, expected = f"owner/repo:Q4/{first.name}", ask(backend(first), "Q")
    assert ask(backend(spec), "Q") == expected
    hub.stop()
    assert ask(backend(spec), "Q") == expected


@pytest.mark.parametrize(
    ("spec", "revision", "cause"),
    [
        ("owner/typo:m.gguf", None, "no such repository"),
        ("owner/repo:typo.gguf", None, "no such file"),
        ("owner/repo:m.gguf", "typo", "no revision typo"),
    ],
)
def test_what_the_hub_lacks_is_named(backend, export, hub, spec, revision, cause):
    with pytest.raises(ModelError, match=cause):
        backend(spec, revision=revision)
