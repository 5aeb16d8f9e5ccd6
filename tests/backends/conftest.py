from contextlib import ExitStack, closing

import pytest

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.runtime import Runtime
from reasoncheck.models.servers import connection
from reasoncheck.models.spec import open_backend
from tests.support import needs, tiny_models
from tests.support.gguf_export import export_gguf
from tests.support.openai_stand_in import OpenAIStandIn
from tests.support.scripted_model import save_scripted


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(connection, "FIRST_WAIT_S", 0.001)


@pytest.fixture(scope="package")
def one_torch_thread():
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Starts a stand-in, by default for OpenAI's API."""

    def started(*script, kind=OpenAIStandIn, **options):
        return stack.enter_context(kind(*script, **options))

    return started


@pytest.fixture
def backend(stack):
    """Opens back ends, and closes them after the test."""

    def opened(model, **options):
        return stack.enter_context(closing(open_backend(ModelOptions(str(model), **options))))

    return opened


@pytest.fixture(scope="package")
def scripted_folder(tmp_path_factory, one_torch_thread):
    return save_scripted(tmp_path_factory.mktemp("scripted"))


@pytest.fixture(scope="package")
def scripted_gguf(scripted_folder, tmp_path_factory):
    needs.module("gguf")
    path = tmp_path_factory.mktemp("gguf") / "scripted.gguf"
    return export_gguf(scripted_folder, path, add_bos=True)


@pytest.fixture(scope="package")
def random_folder(tmp_path_factory, one_torch_thread):
    return tiny_models.save_llama(tmp_path_factory.mktemp("random"))


@pytest.fixture
def export(random_folder, tmp_path):
    """Exports the random model, with `export_gguf`'s options."""
    needs.module("gguf")
    needs.module("llama_cpp")

    def exported(name="random.gguf", folder=random_folder, **options):
        return export_gguf(folder, tmp_path / name, **{"add_bos": True, **options})

    return exported


@pytest.fixture
def work(monkeypatch):
    """Each call to llama.cpp, as its number of tokens and, if it gave any, its logits."""
    calls, feed, step = [], Runtime.feed, Runtime.step

    def counted(method):
        def call(self, spans):
            logits = method(self, spans)
            size = sum(len(span.tokens) for span in spans)
            calls.append((size, None if logits is None else logits.tobytes()))
            return logits

        return call

    monkeypatch.setattr(Runtime, "feed", counted(feed))
    monkeypatch.setattr(Runtime, "step", counted(step))
    return calls
